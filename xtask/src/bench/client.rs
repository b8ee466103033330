//! An MCP server on standard input and output, and the processes that it starts.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(super) struct Client {
    process: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
    /// Whether the latest reply held a PNG.
    pub(super) has_given_a_picture: bool,
    /// Its home and working folder. Every process that it starts names this.
    folder: TempDir,
}

impl Client {
    pub(super) fn start(mut command: Command) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        confine(&mut command, folder.path());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let output = BufReader::new(process.stdout.take().context("no output")?);
        let mut client = Self { process, output, last_id: 0, has_given_a_picture: false, folder };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "bench", "version": "1" } });
        client.request("initialize", hello)?;
        client.write(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(client)
    }

    /// Runs a command in the server's folder, and gives its output. What it leaves running ends with the server.
    pub(super) fn run_beside(&self, mut command: Command) -> Result<String> {
        confine(&mut command, self.folder.path());
        let output = command.output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    pub(super) fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(method, params)?;
        self.next_result()
    }

    pub(super) fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        Ok(self.call_at_once(tool, vec![arguments])?.remove(0))
    }

    /// Gives the replies' texts in the order of their arrival.
    pub(super) fn call_at_once(&mut self, tool: &str, calls: Vec<Value>) -> Result<Vec<String>> {
        calls
            .iter()
            .try_for_each(|arguments| self.send("tools/call", json!({ "name": tool, "arguments": arguments })))?;
        let reply = |_| {
            let result = self.next_result()?;
            let is_png = |part: &Value| part["data"].as_str().is_some_and(|data| data.starts_with("iVBORw0KGgo"));
            self.has_given_a_picture = result["content"].as_array().is_some_and(|parts| parts.iter().any(is_png));
            let texts = result["content"].as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
            let text = texts.collect::<Vec<_>>().join("\n");
            ensure!(result["isError"] != true, "{tool} failed: {text}");
            Ok(text)
        };
        calls.iter().map(reply).collect()
    }

    fn send(&mut self, method: &str, params: Value) -> Result<()> {
        self.last_id += 1;
        self.write(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }))
    }

    fn write(&mut self, message: Value) -> Result<()> {
        Ok(self.process.stdin.as_mut().context("no input")?.write_all(format!("{message}\n").as_bytes())?)
    }

    fn next_result(&mut self) -> Result<Value> {
        loop {
            let mut line = String::new();
            ensure!(self.output.read_line(&mut line)? > 0, "the server ended");
            let mut message: Value = serde_json::from_str(&line)?;
            ensure!(message["error"].is_null(), "{}", message["error"]);
            if message["method"].is_null() {
                return Ok(message["result"].take());
            }
        }
    }

    /// The proportional set size in MiB of its own processes, and that of its browsers'.
    pub(super) fn memory(&self) -> (f64, f64) {
        let is_browser = |process: &PathBuf| {
            fs::read_link(process.join("exe"))
                .is_ok_and(|program| program.file_name().is_some_and(|name| name.to_string_lossy().contains("chrom")))
        };
        let (browsers, own): (Vec<_>, Vec<_>) = self.processes().into_iter().partition(is_browser);
        let mib =
            |processes: Vec<PathBuf>| processes.iter().filter_map(|process| pss_kib(process)).sum::<f64>() / 1024.0;
        (mib(own), mib(browsers))
    }

    /// Their folders in `/proc`. A browser writes over its environment, but names the folder in its switches.
    fn processes(&self) -> Vec<PathBuf> {
        let is_ours = |process: &PathBuf| {
            let mark = self.folder.path().to_string_lossy();
            let names_it =
                |part| fs::read(process.join(part)).is_ok_and(|text| String::from_utf8_lossy(&text).contains(&*mark));
            names_it("environ") || names_it("cmdline")
        };
        fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_ours).collect()
    }
}

fn confine(command: &mut Command, folder: &Path) {
    command.current_dir(folder).env("HOME", folder).env("TMPDIR", folder);
}

fn pss_kib(process: &Path) -> Option<f64> {
    fs::read_to_string(process.join("smaps_rollup")).ok()?.split_once("Pss:")?.1.split_whitespace().next()?.parse().ok()
}

impl Drop for Client {
    /// One peer leaves a daemon.
    fn drop(&mut self) {
        let ids: Vec<_> = self.processes().iter().filter_map(|process| Some(process.file_name()?.to_owned())).collect();
        let _ = Command::new("kill").arg("-KILL").args(ids).stderr(Stdio::null()).status();
        let _ = self.process.wait();
    }
}
