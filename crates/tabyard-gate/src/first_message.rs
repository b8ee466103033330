//! The first message that a browser sends on a connection, which shows what the connection is for.

use std::io;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

const LONGEST_HEAD: usize = 256 << 10;
const TLS_HANDSHAKE: u8 = 0x16;
const TLS_HEADER_BYTES: usize = 5;
const ALPN_EXTENSION: [u8; 2] = [0, 16];

pub(crate) enum FirstMessage {
    /// The head of a plain HTTP request, which may be a WebSocket's.
    Http(String),
    /// The record that holds a TLS `ClientHello`.
    Tls(Vec<u8>),
    /// Another protocol, such as WebRTC's. Nothing of it has been read.
    Other,
}

impl FirstMessage {
    pub(crate) async fn read(client: &mut TcpStream) -> io::Result<Self> {
        let mut first = [0];
        if client.peek(&mut first).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(match first {
            [TLS_HANDSHAKE] => Self::Tls(read_record(client).await?),
            [byte] if byte.is_ascii_alphabetic() => Self::Http(read_head(client).await?),
            _ => Self::Other,
        })
    }

    /// What has been read, and must be passed on.
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Http(head) => head.as_bytes(),
            Self::Tls(record) => record,
            Self::Other => &[],
        }
    }

    /// Has a plain HTTP server close the connection after its answer.
    pub(crate) fn ask_to_close(&mut self) {
        if let Self::Http(head) = self {
            *head = head.replacen("\r\nConnection: keep-alive\r\n", "\r\nConnection: close\r\n", 1);
        }
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let Self::Http(head) = self else { return None };
        let mut headers = head.lines().skip(1).filter_map(|line| line.split_once(':'));
        headers.find(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    /// Whether ordinary requests follow. A browser offers HTTP/2 for those, and not for a WebSocket or WebRTC.
    pub(crate) fn is_for_requests(&self) -> bool {
        match self {
            Self::Http(_) => self.header("upgrade").is_none(),
            Self::Tls(record) => offers_http2(record) == Some(true),
            Self::Other => false,
        }
    }
}

async fn read_record(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut header = [0; TLS_HEADER_BYTES];
    stream.read_exact(&mut header).await?;
    let mut record = header.to_vec();
    record.resize(TLS_HEADER_BYTES + usize::from(u16::from_be_bytes([header[3], header[4]])), 0);
    stream.read_exact(&mut record[TLS_HEADER_BYTES..]).await?;
    Ok(record)
}

/// Reads up to the empty line, and not a byte further.
pub(crate) async fn read_head(stream: &mut TcpStream) -> io::Result<String> {
    let (mut head, mut waiting) = (Vec::new(), [0; 4096]);
    while !head.ends_with(b"\r\n\r\n") {
        let count = stream.peek(&mut waiting).await?;
        let line = waiting[..count].iter().position(|byte| *byte == b'\n').map_or(count, |at| at + 1);
        if line == 0 || head.len() > LONGEST_HEAD {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        stream.read_exact(&mut waiting[..line]).await?;
        head.extend_from_slice(&waiting[..line]);
    }
    Ok(String::from_utf8_lossy(&head).into_owned())
}

/// Follows RFC 8446, section 4.1.2, to the list of RFC 7301. `None` if there is no such list.
fn offers_http2(record: &[u8]) -> Option<bool> {
    const TYPE_LENGTH_VERSION_AND_RANDOM: usize = 38;
    let mut hello = record.get(TLS_HEADER_BYTES + TYPE_LENGTH_VERSION_AND_RANDOM..)?;
    // The session's id, the cipher suites and the compression methods.
    [1, 2, 1].into_iter().try_for_each(|width| take_counted(&mut hello, width).map(drop))?;
    let mut extensions = take_counted(&mut hello, 2)?;
    loop {
        let (kind, mut contents) = (extensions.split_off(..2)?, take_counted(&mut extensions, 2)?);
        if kind == ALPN_EXTENSION {
            let mut protocols = take_counted(&mut contents, 2)?;
            return Some(std::iter::from_fn(|| take_counted(&mut protocols, 1)).any(|name| name == b"h2"));
        }
    }
}

/// Takes a length of `width` bytes, and that many bytes after it.
fn take_counted<'a>(bytes: &mut &'a [u8], width: usize) -> Option<&'a [u8]> {
    let length = bytes.split_off(..width)?.iter().fold(0, |length, byte| length << 8 | usize::from(*byte));
    bytes.split_off(..length)
}
