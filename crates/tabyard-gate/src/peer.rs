//! Whose program a connection comes from. Any user of the machine can dial a loopback port, and a browser offers
//! a SOCKS proxy no password.

use std::io;

use tokio::net::TcpStream;

/// Whether a program of this process's user holds the other end.
pub(crate) async fn is_own_user(client: &TcpStream) -> io::Result<bool> {
    system::is_own_user(client.peer_addr()?, client.local_addr()?).await
}

/// Asks the kernel about one socket, as `sock_diag(7)` describes. Reading `/proc/net/tcp` takes 100 times as long.
#[cfg(target_os = "linux")]
mod system {
    use std::io;
    use std::net::SocketAddr;

    use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink};

    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const NLM_F_REQUEST: u16 = 1;
    const AF_INET: u8 = 2;
    const IPPROTO_TCP: u8 = 6;
    const TCP_ESTABLISHED: u8 = 1;
    const REQUEST_BYTES: u32 = 72;
    /// Offsets in the answer: an `nlmsghdr`, then an `inet_diag_msg`.
    const KIND_AT: usize = 4;
    const STATE_AT: usize = 17;
    const USER_AT: usize = 80;

    pub(super) async fn is_own_user(peer: SocketAddr, gate: SocketAddr) -> io::Result<bool> {
        Ok(owner(peer, gate)? == Some(rustix::process::geteuid().as_raw()))
    }

    pub(super) fn owner(peer: SocketAddr, gate: SocketAddr) -> io::Result<Option<u32>> {
        let (SocketAddr::V4(peer), SocketAddr::V4(gate)) = (peer, gate) else { return Ok(None) };
        let request = [
            &REQUEST_BYTES.to_ne_bytes()[..],
            &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
            &NLM_F_REQUEST.to_ne_bytes(),
            &[0; 8], // sequence number and port id
            &[AF_INET, IPPROTO_TCP, 0, 0],
            &[0xff; 4], // in any state
            &peer.port().to_be_bytes(),
            &gate.port().to_be_bytes(),
            &peer.ip().octets(),
            &[0; 12],
            &gate.ip().octets(),
            &[0; 16],   // the rest of that address, and any interface
            &[0xff; 8], // no cookie
        ];
        let socket = net::socket_with(
            AddressFamily::NETLINK,
            SocketType::DGRAM,
            SocketFlags::CLOEXEC,
            Some(netlink::SOCK_DIAG),
        )?;
        net::send(&socket, &request.concat(), SendFlags::empty())?;
        // The kernel has answered by the time that `send` returns.
        let mut answer = [0; 512];
        net::recv(&socket, &mut answer, RecvFlags::DONTWAIT)?;
        // A socket that its program has closed reads as root's.
        let is_open =
            answer[KIND_AT..].starts_with(&SOCK_DIAG_BY_FAMILY.to_ne_bytes()) && answer[STATE_AT] == TCP_ESTABLISHED;
        Ok(answer[USER_AT..].first_chunk().copied().map(u32::from_ne_bytes).filter(|_| is_open))
    }
}

/// These systems name the program behind a socket only to its own user, and to an administrator.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::io;
    use std::net::SocketAddr;

    pub(super) async fn is_own_user(peer: SocketAddr, _: SocketAddr) -> io::Result<bool> {
        let search = move || {
            let sockets = listeners::get_all().map_err(|error| io::Error::other(error.to_string()))?;
            let is_the_peer =
                |each: &&listeners::Listener| each.socket == peer && each.protocol == listeners::Protocol::TCP;
            Ok(sockets.iter().filter(is_the_peer).any(|each| !each.process.path.is_empty()))
        };
        tokio::task::spawn_blocking(search).await?
    }
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use std::net::{TcpListener, TcpStream};

    #[test]
    fn an_open_socket_has_its_owner_and_a_closed_one_has_none() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let gate = listener.local_addr().unwrap();
        let client = TcpStream::connect(gate).unwrap();
        let (_accepted, peer) = listener.accept().unwrap();
        assert_eq!(super::system::owner(peer, gate).unwrap(), Some(rustix::process::geteuid().as_raw()));
        client.shutdown(std::net::Shutdown::Both).unwrap();
        assert_eq!(super::system::owner(peer, gate).unwrap(), None);
    }
}
