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
    pub(crate) async fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { output: BufReader::new(process.stdout.take().unwrap()).lines(), process };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        server.request("initialize", hello).await;
        server.write(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#).await;
        server
    }

    pub(crate) async fn write(&mut self, line: impl std::fmt::Display) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    pub(crate) async fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).await;
        loop {
            let line = in_time(method, self.output.next_line()).await.unwrap().expect("the server ended");
            let mut message: Value = serde_json::from_str(&line).unwrap();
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
