//! The gate in a world where names resolve from a script, and dials are recorded and not made.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use tabyard_core::policy::Policy;
use tabyard_core::{Config, async_trait};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::{Failure, Gate, Member, Network, Upstream};

const PUBLIC: &str = "198.51.100.7";

/// Only the address of a test's own listener is really dialled.
#[derive(Default)]
struct Scripted {
    answers: Mutex<VecDeque<&'static [&'static str]>>,
    log: Mutex<Vec<String>>,
    listener: Option<SocketAddr>,
}

#[async_trait]
impl Network for Scripted {
    async fn resolve(&self, name: &str) -> Vec<IpAddr> {
        self.log.lock().unwrap().push(format!("resolve {name}"));
        let answer = self.answers.lock().unwrap().pop_front().unwrap_or_default();
        answer.iter().map(|address| address.parse().unwrap()).collect()
    }

    async fn dial(&self, address: SocketAddr) -> io::Result<TcpStream> {
        self.log.lock().unwrap().push(format!("dial {address}"));
        if Some(address) == self.listener {
            TcpStream::connect(address).await
        } else {
            Err(io::ErrorKind::ConnectionRefused.into())
        }
    }
}

struct Rig {
    gate: Gate,
    network: Arc<Scripted>,
    member: Option<Member>,
}

impl Rig {
    fn new(config: &Config, listener: Option<SocketAddr>, upstream: Option<Upstream>) -> Self {
        let network = Arc::new(Scripted { listener, ..Scripted::default() });
        let (gate, heard) = (Gate::start(network.clone(), upstream).unwrap(), network.clone());
        let policy = Arc::new(Policy::from_config(config).unwrap());
        let member = gate.admit(policy, move |refusal| heard.log.lock().unwrap().push(refusal.code().to_string()));
        Self { gate, network, member: Some(member) }
    }

    /// The connection if the gate made it, and what happened on the way.
    async fn connect(&self, host: &str, port: u16, answer: &'static [&'static str]) -> (Option<TcpStream>, String) {
        *self.network.answers.lock().unwrap() = [answer].into();
        let mut client = TcpStream::connect(self.gate.address()).await.unwrap();
        let request = [&[5, 1, 0, 5, 1, 0, 3, host.len() as u8], host.as_bytes(), &port.to_be_bytes()].concat();
        client.write_all(&request).await.unwrap();
        let mut replies = [0; 12];
        let is_connected = client.read_exact(&mut replies).await.is_ok() && replies[3] == 0;
        (is_connected.then_some(client), std::mem::take(&mut *self.network.log.lock().unwrap()).join(", "))
    }

    fn failure(&self, url: &str) -> String {
        match self.gate.failure(&url.parse().unwrap()).unwrap() {
            Failure::Network(code) => code.to_owned(),
            Failure::Refused(error) => error.to_string(),
        }
    }
}

#[tokio::test]
async fn a_name_is_resolved_once_and_only_a_checked_address_is_dialled() {
    let rig = Rig::new(&Config::new(), None, None);
    assert_eq!(rig.connect("flip.test", 80, &[PUBLIC]).await.1, format!("resolve flip.test, dial {PUBLIC}:80"));
    assert_eq!(rig.failure("http://flip.test"), "net::ERR_CONNECTION_REFUSED");
    for changed in [&["10.0.0.7"][..], &[PUBLIC, "127.0.0.1"], &["::ffff:192.168.0.1"], &["169.254.169.254"]] {
        assert_eq!(rig.connect("flip.test", 80, changed).await.1, "resolve flip.test, BLOCKED");
        assert!(rig.failure("http://flip.test").starts_with("[BLOCKED] flip.test is a"));
    }
    assert_eq!(rig.connect("none.test", 80, &[]).await.1, "resolve none.test");
    assert_eq!(rig.failure("http://none.test"), "net::ERR_NAME_NOT_RESOLVED");
}

#[tokio::test]
async fn an_address_is_judged_in_any_spelling_and_metadata_whatever_the_settings() {
    let (wary, open) =
        (Rig::new(&Config::new(), None, None), Rig::new(&Config::new().set("network", "any"), None, None));
    for host in ["10.0.0.7", "0xa000007", "::1", "[fe80::1]", "::ffff:a00:7"] {
        assert_eq!(wary.connect(host, 80, &[]).await.1, "BLOCKED", "{host}");
        assert!(open.connect(host, 80, &[]).await.1.starts_with("dial"), "{host}");
    }
    for host in ["169.254.169.254", "2852039166", "fd00:ec2::254", "METADATA.google.internal."] {
        assert_eq!(open.connect(host, 80, &[PUBLIC]).await.1, "BLOCKED", "{host}");
    }
}

#[tokio::test]
async fn a_refused_name_is_not_looked_up_and_the_browsers_own_are_not_reported() {
    let config = Config::new()
        .set("allow_hosts", "shop.test")
        .set("allow_resource_hosts", "*.cdn.test")
        .set("deny_hosts", "ads.cdn.test");
    let mut rig = Rig::new(&config, None, None);
    for host in ["data.elsewhere.test", "ads.cdn.test"] {
        assert_eq!(rig.connect(host, 443, &[PUBLIC]).await.1, "BLOCKED");
    }
    assert!(rig.connect("img.cdn.test", 443, &[PUBLIC]).await.1.contains("dial"));
    assert_eq!(rig.connect("update.googleapis.com", 443, &[PUBLIC]).await.1, "");
    rig.member = None;
    assert_eq!(rig.connect("shop.test", 443, &[PUBLIC]).await.1, "");
}

#[tokio::test]
async fn the_next_address_is_tried_and_bytes_go_both_ways() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let rig = Rig::new(&Config::new().set("network", "any"), Some(address), None);
    let mut client = rig.connect("app.test", address.port(), &["::1", "127.0.0.1"]).await.0.unwrap();
    let mut server = listener.accept().await.unwrap().0;
    client.write_u8(1).await.unwrap();
    server.write_u8(2).await.unwrap();
    assert_eq!((server.read_u8().await.unwrap(), client.read_u8().await.unwrap()), (1, 2));
    drop(rig);
    assert!(client.read_u8().await.is_err());
}

#[tokio::test]
async fn a_connection_ends_with_the_browsers_side_although_the_server_keeps_its_own() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let rig = Rig::new(&Config::new().set("network", "any"), Some(address), None);
    let mut kept = Vec::new();
    for _ in 0..=crate::gate::MAX_CONNECTIONS {
        let mut client = rig.connect("127.0.0.1", address.port(), &[]).await.0.unwrap();
        client.write_u8(7).await.unwrap();
        drop(client);
        let (mut server, mut sent) = (listener.accept().await.unwrap().0, Vec::new());
        server.read_to_end(&mut sent).await.unwrap();
        assert_eq!(sent, [7]);
        kept.push(server);
    }
}

#[tokio::test]
async fn what_is_not_socks_is_hung_up_on() {
    let rig = Rig::new(&Config::new(), None, None);
    for bytes in [
        &b"GET /json/version HTTP/1.1\r\n\r\n"[..],
        &[5, 1, 2],
        &[5, 1, 0, 5, 3, 0, 1],
        &[5, 1, 0, 5, 1, 0, 3, 1, 0xff],
    ] {
        let (mut client, mut heard) = (TcpStream::connect(rig.gate.address()).await.unwrap(), Vec::new());
        client.write_all(bytes).await.unwrap();
        let _ = client.read_to_end(&mut heard).await;
        assert!(heard.len() <= 2 && rig.network.log.lock().unwrap().is_empty());
    }
}

#[tokio::test]
async fn a_company_proxy_gets_tunnels_and_plain_requests_with_its_credentials() {
    const CREDENTIALS: &str = "Proxy-Authorization: Basic YWRhOnBAc3M=\r\n";
    const TLS_RECORD: &str = "\x16\x03\x01\x00\x05hello";
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let exceptions = [".direct.test", "other.test:8443", "203.0.113.0/24", "<local>"].map(str::to_owned);
    let upstream = Upstream::new(&format!("ada:p%40ss@{address}").into(), &exceptions).unwrap();
    assert!(!format!("{upstream:?}").contains("YWRh"));
    let rig = Rig::new(&Config::new(), Some(address), Some(upstream));
    let expect = async |proxy: &mut TcpStream, text: &str| {
        let mut heard = vec![0; text.len()];
        proxy.read_exact(&mut heard).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&heard), text);
    };
    let begin = async |port, first: &str| {
        let mut client = rig.connect("shop.test", port, &[]).await.0.unwrap();
        client.write_all(first.as_bytes()).await.unwrap();
        (client, listener.accept().await.unwrap().0)
    };

    let (_client, mut proxy) =
        begin(80, "POST /a?b HTTP/1.1\r\nConnection: keep-alive\r\nHost: shop.test\r\n\r\nbody").await;
    let request = format!(
        "POST http://shop.test:80/a?b HTTP/1.1\r\n{CREDENTIALS}Connection: close\r\nHost: shop.test\r\n\r\nbody"
    );
    expect(&mut proxy, &request).await;

    let connect = format!("CONNECT shop.test:443 HTTP/1.1\r\nHost: shop.test:443\r\n{CREDENTIALS}\r\n");
    for first in [TLS_RECORD, "GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n"] {
        let (mut client, mut proxy) = begin(443, first).await;
        expect(&mut proxy, &connect).await;
        proxy.write_all(b"HTTP/1.1 200 OK\r\n\r\nback").await.unwrap();
        expect(&mut proxy, first).await;
        expect(&mut client, "back").await;
    }

    let (mut client, mut proxy) = begin(443, TLS_RECORD).await;
    expect(&mut proxy, &connect).await;
    proxy.write_all(b"HTTP/1.1 407 No\r\n\r\n").await.unwrap();
    assert!(client.read_u8().await.is_err());
    assert!(rig.failure("https://shop.test").contains("wants other credentials"));

    for (host, port, answer, is_direct) in [
        ("direct.test", 443, &[PUBLIC], true),
        ("a.direct.test", 443, &[PUBLIC], true),
        ("other.test", 8443, &[PUBLIC], true),
        ("other.test", 443, &[PUBLIC], false),
        ("ranged.test", 443, &["203.0.113.5"], true),
    ] {
        assert_eq!(rig.connect(host, port, answer).await.1.ends_with(&format!(":{port}")), is_direct, "{host}:{port}");
    }
    assert_eq!(rig.connect("inside.test", 443, &["10.0.0.7"]).await.1, "resolve inside.test, BLOCKED");
    assert!(
        Upstream::new(&"socks5://canary@proxy".into(), &[]).is_err_and(|error| !error.to_string().contains("canary"))
    );
}

/// A `ClientHello` that offers these protocols, behind a server name that spells `h2` too.
fn client_hello(protocols: &[&str]) -> Vec<u8> {
    let counted =
        |width: usize, bytes: &[u8]| [&bytes.len().to_be_bytes()[size_of::<usize>() - width..], bytes].concat();
    let list: Vec<_> = protocols.iter().flat_map(|name| counted(1, name.as_bytes())).collect();
    let extensions = [&[0, 0][..], &counted(2, b"\x02h2"), &[0, 16], &counted(2, &counted(2, &list))].concat();
    let hello = [&[1; 38][..], &counted(1, &[7; 32]), &counted(2, &[0x13, 1]), &[1, 0], &counted(2, &extensions)];
    [&[0x16, 3, 1][..], &counted(2, &hello.concat())].concat()
}

#[tokio::test]
async fn beside_a_public_page_a_private_server_gets_only_what_a_private_page_wants() {
    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, network) = (server.local_addr().unwrap(), Arc::new(crate::System));
    let (gate, policy) = (Gate::start(network, None).unwrap(), Arc::new(Policy::from_config(&Config::new()).unwrap()));
    policy.admit(&"http://localhost:1".parse().unwrap()).await.unwrap();
    let rig = Rig { member: Some(gate.admit(policy, |_| {})), gate, network: Arc::default() };
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = server.accept().await {
            tokio::spawn(async move {
                stream.read_u8().await?;
                stream.write_u8(1).await.and(stream.read_to_end(&mut Vec::new()).await)
            });
        }
    });
    let arrives = async |first_message: &[u8]| {
        let mut client = rig.connect("127.0.0.1", address.port(), &[]).await.0.unwrap();
        client.write_all(first_message).await.unwrap();
        client.read_u8().await.is_ok()
    };
    let socket =
        |origin: &str| format!("GET / HTTP/1.1\r\nUpgrade: websocket\r\nOrigin: {origin}\r\n\r\n").into_bytes();
    let (request, secure, secure_socket) =
        (b"GET / HTTP/1.1\r\n\r\n", client_hello(&["h2", "http/1.1"]), client_hello(&["http/1.1"]));
    let vouch = |scheme| rig.gate.private_requests().add(&format!("{scheme}://{address}").parse().unwrap());

    rig.gate.private_requests().require();
    assert!(!arrives(request).await && !arrives(&secure).await && arrives(&socket("http://localhost:1")).await);
    vouch("http");
    assert!(arrives(request).await && arrives(&secure).await);
    assert!(!arrives(&socket(&format!("http://{PUBLIC}"))).await && !arrives(&[0, 3]).await);
    vouch("wss");
    assert!(arrives(&secure_socket).await && !arrives(&secure_socket).await);
}
