//! How each product is started, at its fastest, and what it calls each step.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fmt, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::client::Client;
use crate::shell::{Run, program, root};
use crate::{npm, setup};

/// Every product launches this, so that all have one browser and none reaches the network.
const BROWSER: &str = r#"#!/bin/sh
[ "$(id -u)" = 0 ] && set -- --no-sandbox "$@"
exec "$BENCH_BROWSER" --disable-gpu --disable-quic --no-first-run --disable-sync --disable-component-update \
    --disable-background-networking '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*' "$@"
"#;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Product {
    Tabyard,
    AgentBrowser,
    Playwright,
    DevTools,
}

pub(super) enum Deed<'a> {
    Open(&'a str),
    Snapshot,
    Click(&'a str),
    Fill(&'a str, &'a str),
    Select(&'a str, &'a str),
    Evaluate(&'a str),
    Screenshot,
}

/// What is installed for a run.
pub(super) struct Rig {
    tabyard: PathBuf,
    browser: PathBuf,
    wrapper: PathBuf,
    peers: Option<npm::Installed>,
}

impl Rig {
    pub(super) fn prepare(tabyard: PathBuf, with_peers: bool) -> Result<Self> {
        let wrapper = root().join("target/tools/quiet-chromium");
        fs::create_dir_all(root().join("target/tools"))?;
        fs::write(&wrapper, BROWSER)?;
        program("chmod", "+x").arg(&wrapper).run()?;
        Ok(Self {
            tabyard,
            browser: setup::browser()?,
            wrapper,
            peers: with_peers.then(|| npm::install("peers")).transpose()?,
        })
    }

    pub(super) fn tabyard(&self, words: &str) -> Command {
        let mut command = program(&self.tabyard, words);
        command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path))).env("BENCH_BROWSER", &self.browser);
        command.env("TABYARD_PROVIDER", "local").env("TABYARD_EXECUTABLE", &self.wrapper);
        command
    }

    pub(super) fn command(&self, product: Product) -> Result<Command> {
        let peer = |path: &str, words: &str| {
            let peers = self.peers.as_ref().context("the peers are not installed")?;
            let mut command = program(peers.folder.join("node_modules").join(path), words);
            command.env_clear().env("PATH", &peers.path);
            anyhow::Ok(command)
        };
        let mut command;
        match product {
            Product::Tabyard => command = self.tabyard("mcp"),
            Product::AgentBrowser => {
                let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
                command = peer(&format!("agent-browser/bin/agent-browser-linux-{arch}"), "mcp --tools core")?;
                // Its install script, which is not run, would do this.
                Command::new("chmod").arg("+x").arg(command.get_program()).status()?;
                command.env("AGENT_BROWSER_EXECUTABLE_PATH", &self.wrapper).env("AGENT_BROWSER_NO_VERSION_CHECK", "1");
            }
            Product::Playwright => {
                let words =
                    "--headless --isolated --timeout-settle 0 --snapshot-mode none --codegen none --executable-path";
                command = peer(".bin/playwright-mcp", words)?;
                command.arg(&self.wrapper);
            }
            Product::DevTools => {
                let words = "--headless --isolated --viewport 1280x720 --no-usage-statistics --no-performance-crux -e";
                command = peer(".bin/chrome-devtools-mcp", words)?;
                command.arg(&self.wrapper).env("CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS", "1");
            }
        }
        command.env("BENCH_BROWSER", &self.browser);
        Ok(command)
    }
}

impl Product {
    pub(super) const ALL: [Self; 4] = [Self::Tabyard, Self::AgentBrowser, Self::Playwright, Self::DevTools];

    pub(super) fn perform(self, client: &mut Client, deed: Deed<'_>) -> Result<String> {
        let (tool, mut arguments) = match self {
            Self::Tabyard => tabyard(deed),
            Self::AgentBrowser => agent_browser(deed),
            Self::Playwright => playwright(deed),
            Self::DevTools => devtools(deed),
        };
        if self == Self::DevTools {
            arguments["pageId"] = 1.into();
        }
        client.call(tool, arguments)
    }

    /// The ref on the first line of a snapshot that has this role and name.
    pub(super) fn find<'a>(self, snapshot: &'a str, role: &str, name: &str) -> Result<&'a str> {
        let lead = if self == Self::DevTools { "uid=" } else { "ref=" };
        let mut lines = snapshot.lines().filter(|line| line.contains(&format!("{role} \"")) && line.contains(name));
        let (_, rest) = lines.find_map(|line| line.split_once(lead)).with_context(|| format!("no ref for {name}"))?;
        Ok(rest.split([' ', ',', ']']).next().unwrap_or(rest))
    }
}

fn tabyard(deed: Deed<'_>) -> (&'static str, Value) {
    match deed {
        Deed::Open(url) => ("browser_navigate", json!({ "url": url })),
        Deed::Snapshot => ("browser_snapshot", json!({ "maxChars": 5_000_000, "maxNodes": 200_000 })),
        Deed::Click(target) => ("browser_click", json!({ "selector": target })),
        Deed::Fill(target, text) => ("browser_type", json!({ "selector": target, "text": text })),
        Deed::Select(target, label) => ("browser_select_option", json!({ "selector": target, "value": label })),
        Deed::Evaluate(script) => ("browser_evaluate", json!({ "expression": script })),
        Deed::Screenshot => ("browser_screenshot", json!({ "includeImage": true })),
    }
}

fn agent_browser(deed: Deed<'_>) -> (&'static str, Value) {
    let at = |target| format!("@{target}");
    match deed {
        Deed::Open(url) => ("agent_browser_open", json!({ "url": url })),
        Deed::Snapshot => ("agent_browser_snapshot", json!({ "interactive": false })),
        Deed::Click(target) => ("agent_browser_click", json!({ "selector": at(target) })),
        Deed::Fill(target, text) => ("agent_browser_fill", json!({ "selector": at(target), "text": text })),
        Deed::Select(target, label) => ("agent_browser_select", json!({ "selector": at(target), "values": [label] })),
        Deed::Evaluate(script) => ("agent_browser_eval", json!({ "script": script })),
        Deed::Screenshot => ("agent_browser_screenshot", json!({ "format": "png" })),
    }
}

fn playwright(deed: Deed<'_>) -> (&'static str, Value) {
    match deed {
        Deed::Open(url) => ("browser_navigate", json!({ "url": url })),
        Deed::Snapshot => ("browser_snapshot", json!({})),
        Deed::Click(target) => ("browser_click", json!({ "target": target })),
        Deed::Fill(target, text) => ("browser_type", json!({ "target": target, "text": text })),
        Deed::Select(target, label) => ("browser_select_option", json!({ "target": target, "values": [label] })),
        Deed::Evaluate(script) => ("browser_evaluate", json!({ "function": format!("() => ({script})") })),
        Deed::Screenshot => ("browser_take_screenshot", json!({ "type": "png", "scale": "css" })),
    }
}

fn devtools(deed: Deed<'_>) -> (&'static str, Value) {
    match deed {
        Deed::Open(url) => ("navigate_page", json!({ "type": "url", "url": url })),
        Deed::Snapshot => ("take_snapshot", json!({})),
        Deed::Click(target) => ("click", json!({ "uid": target })),
        Deed::Fill(target, text) | Deed::Select(target, text) => ("fill", json!({ "uid": target, "value": text })),
        Deed::Evaluate(script) => {
            ("evaluate_script", json!({ "function": format!("() => ({script})"), "waitForStableDom": false }))
        }
        Deed::Screenshot => ("take_screenshot", json!({ "format": "png" })),
    }
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tabyard => "tabyard",
            Self::AgentBrowser => "agent-browser",
            Self::Playwright => "Playwright MCP",
            Self::DevTools => "DevTools MCP",
        })
    }
}
