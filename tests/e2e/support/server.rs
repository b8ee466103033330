//! A running `tabyard mcp`, spoken to in plain JSON-RPC.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use super::in_time;

pub(crate) struct Server {
    pub(crate) process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Server {
    /// Starts it, with no handshake.
    pub(crate) fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    pub(crate) async fn start(command: &mut Command) -> Self {
        Self::start_with(command, json!({})).await
    }

    /// Starts it for a client with these capabilities.
    pub(crate) async fn start_with(command: &mut Command, capabilities: Value) -> Self {
        let mut server = Self::spawn(command);
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": { "name": "test", "version": "1" } });
        server.request("initialize", hello).await;
        server.write(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#).await;
        server
    }

    pub(crate) async fn write(&mut self, line: impl std::fmt::Display) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    pub(crate) async fn read(&mut self) -> Value {
        let line = in_time("the server's next message", self.output.next_line()).await.unwrap();
        serde_json::from_str(&line.expect("the server ended")).unwrap()
    }

    pub(crate) async fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).await;
        loop {
            let mut message = self.read().await;
            if message["id"] == 1 {
                return message["result"].take();
            }
        }
    }

    /// The words of a reply.
    pub(crate) async fn say(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).await["content"][0]["text"].as_str().unwrap().to_owned()
    }

    pub(crate) async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": format!("browser_{tool}"), "arguments": arguments })).await
    }
}
