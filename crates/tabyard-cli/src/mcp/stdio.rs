//! MCP on standard input and output, with an answer to each line that cannot be used.

use std::io::{self, BufRead, Read};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::incoming::Incoming;

const PART_BYTES: u64 = 1 << 20;

pub(super) struct Stdio {
    lines: mpsc::Receiver<Incoming>,
    /// Used only to write.
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
    /// The refusal that is being written. It is kept here because rmcp may drop a `receive` at any point.
    refusing: Option<JoinHandle<io::Result<()>>>,
}

impl Stdio {
    pub(super) fn open() -> Self {
        let (sender, lines) = mpsc::channel(1);
        tokio::task::spawn_blocking(move || {
            let mut input = io::stdin().lock();
            while read_line(&mut input).is_some_and(|line| sender.blocking_send(line).is_ok()) {}
        });
        Self { lines, output: AsyncRwTransport::new(tokio::io::empty(), tokio::io::stdout()), refusing: None }
    }
}

/// `None` once the input has ended.
fn read_line(input: &mut impl BufRead) -> Option<Incoming> {
    let (mut line, mut part) = (Incoming::default(), Vec::new());
    while !part.ends_with(b"\n") {
        part.clear();
        input.by_ref().take(PART_BYTES).read_until(b'\n', &mut part).ok().filter(|size| *size > 0)?;
        line.push(&part);
    }
    Some(line)
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(refusing) = &mut self.refusing {
                let _ = refusing.await;
                self.refusing = None;
            }
            let line = self.lines.recv().await?;
            match line.parse() {
                Ok(message) => return Some(message),
                Err(refusal) if refusal.expects_no_answer() || line.bytes().trim_ascii().is_empty() => {}
                Err(refusal) => self.refusing = Some(tokio::spawn(self.send(refusal.into_answer()))),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}
