//! As much of SOCKS5 (RFC 1928) as a browser speaks: no authentication, and `CONNECT`.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use url::Host;

const VERSION: u8 = 5;
const NO_AUTHENTICATION: u8 = 0;
const CONNECT: u8 = 1;
const IPV4: u8 = 1;
const NAME: u8 = 3;
const IPV6: u8 = 4;

#[derive(Clone, Copy)]
pub(crate) enum SocksReply {
    Connected = 0,
    Failed = 1,
}

/// Where the client wants to go.
pub(crate) async fn read_request(client: &mut TcpStream) -> io::Result<(Host, u16)> {
    let malformed = || io::Error::from(io::ErrorKind::InvalidData);
    if client.read_u8().await? != VERSION || !read_counted(client).await?.contains(&NO_AUTHENTICATION) {
        return Err(malformed());
    }
    client.write_all(&[VERSION, NO_AUTHENTICATION]).await?;
    let host = match client.read_u32().await?.to_be_bytes() {
        [VERSION, CONNECT, _, IPV4] => Host::Ipv4(Ipv4Addr::from(client.read_u32().await?)),
        [VERSION, CONNECT, _, IPV6] => Host::Ipv6(Ipv6Addr::from(client.read_u128().await?)),
        [VERSION, CONNECT, _, NAME] => {
            // Chromium sends addresses as names too, and IPv6 ones without brackets.
            let name = String::from_utf8(read_counted(client).await?).map_err(|_| malformed())?;
            name.parse().map(Host::Ipv6).or_else(|_| Host::parse(&name)).map_err(|_| malformed())?
        }
        _ => return Err(malformed()),
    };
    Ok((host, client.read_u16().await?))
}

pub(crate) async fn reply(client: &mut TcpStream, reply: SocksReply) -> io::Result<()> {
    client.write_all(&[VERSION, reply as u8, 0, IPV4, 0, 0, 0, 0, 0, 0]).await
}

async fn read_counted(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}
