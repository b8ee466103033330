//! Work in software that others wrote, through refs alone, checked in that software. `cargo xtask apps` runs it.

mod client_certificate;
mod django;
mod flows;
mod gitea;
mod jupyter;
mod orders;
mod vendors;
mod vite;
mod widgets;

use std::path::PathBuf;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::support::{Agent, eventually, free_port, quiet, value_of, workspace};

fn installed(path: &str) -> PathBuf {
    workspace().join("target/tools").join(path)
}

/// An application's server, which ends with all that it has started when this is dropped.
struct Running(Child);

impl Running {
    async fn on(port: u16, command: &mut Command) -> Self {
        let server = Self(command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually("the application to listen", async || TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
        server
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_raw(self.0.id().unwrap() as i32).unwrap(), Signal::KILL);
    }
}

/// Knows a page only by its snapshots, as a model does. An element is named by a part of its line.
struct Model(Agent);

impl Model {
    async fn new() -> Self {
        Self(Agent::with(quiet().set("allow_hosts", "127.0.0.1")).await)
    }

    async fn open(&self, url: &str) {
        self.0.ok("navigate", json!({ "url": url })).await;
    }

    /// Looks until a line has these words, and gives the snapshot from that line on.
    async fn sees(&self, words: &str) -> String {
        let limit = tokio::time::Instant::now() + tabyard::Browser::DEFAULT_TIMEOUT;
        loop {
            let page = self.0.outline(json!({ "maxChars": 100_000 })).await;
            match page.find(words) {
                Some(at) => return page[page[..at].rfind('\n').unwrap_or(0)..].to_owned(),
                None => assert!(tokio::time::Instant::now() < limit, "no {words:?} in:\n{page}"),
            }
        }
    }

    /// Acts on the first ref on or after the line that has these words.
    async fn act(&self, tool: &str, words: &str, mut arguments: Value) -> String {
        arguments["selector"] = value_of(&self.sees(words).await, "ref").into();
        self.0.ok(tool, arguments).await
    }

    /// The ref of what holds this text.
    async fn around(&self, text: &str) -> String {
        self.sees(&format!("- text: {text}\n")).await;
        let page = self.0.outline(json!({ "maxChars": 100_000 })).await;
        page.split_once(&format!("- text: {text}\n"))
            .unwrap()
            .0
            .rsplit_once("[ref=")
            .unwrap()
            .1
            .split(']')
            .next()
            .unwrap()
            .to_owned()
    }

    async fn click(&self, words: &str) -> String {
        self.act("click", words, json!({})).await
    }

    /// The reply must have nothing to add: not that the text was altered, nor that it is unknown.
    async fn write(&self, words: &str, text: &str) {
        let reply = self.act("type", words, json!({ "text": text, "observe": false })).await;
        assert_eq!(reply.lines().count(), 1, "{words}: {reply}");
    }

    async fn upload(&self, words: &str, name: &str, text: &str) {
        std::fs::write(self.0.path(name), text).unwrap();
        self.act("upload_file", words, json!({ "path": name })).await;
    }
}

/// Knows a page only by the replies to its actions, and never takes a snapshot.
struct ReplyReader {
    agent: Agent,
    told: String,
}

impl ReplyReader {
    async fn at(url: &str) -> Self {
        let agent = Model::new().await.0;
        Self { told: agent.ok("navigate", json!({ "url": url })).await, agent }
    }

    /// The ref on the latest line that has these words, or on the first line after it that has one.
    fn ref_for(&self, words: &str) -> String {
        let at = self.told.rfind(words).unwrap_or_else(|| panic!("no reply has {words:?}:\n{}", self.told));
        value_of(&self.told[at..], "ref")
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.agent.ok(tool, arguments).await;
        self.told += &format!("\n{reply}");
        reply
    }

    async fn click(&mut self, words: &str) -> String {
        self.call("click", json!({ "selector": self.ref_for(words) })).await
    }

    async fn fill(&mut self, values: &[(&str, &str)], submit: Option<&str>) -> String {
        let field = |(words, value): &(&str, &str)| json!({ "selector": self.ref_for(words), "value": value });
        let fields: Vec<_> = values.iter().map(field).collect();
        self.call("fill_form", json!({ "fields": fields, "submit": submit.map(|words| self.ref_for(words)) })).await
    }
}

/// What an editor would indent, close or complete if it came as keys.
const CODE: &str = "def total(items):\n    if (items[\"a\"]):\n        return 'é'\n\treturn {\n  1: 2}\n\n# done\n";
