//! The one build of the workspace that the tests and the lints share.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{Run, cargo, program};

/// Cargo with clippy as the compiler of our own crates, so that linting them takes no second compilation.
pub(crate) fn cargo_with_clippy(words: &str) -> Command {
    let mut command = cargo(words);
    command.env("RUSTC_WORKSPACE_WRAPPER", in_toolchain("clippy-driver"));
    command
}

fn in_toolchain(name: &str) -> PathBuf {
    let beside_cargo = Path::new(env!("CARGO")).with_file_name(name).with_extension(env::consts::EXE_EXTENSION);
    if beside_cargo.exists() { beside_cargo } else { name.into() }
}

/// Every target of the workspace, built.
pub(crate) struct Build {
    /// Cargo's `compiler-artifact` messages, less those of test harnesses.
    artifacts: Vec<Value>,
    metadata: Value,
    warnings: usize,
}

impl Build {
    /// Compiles what is out of date. Cargo repeats the warnings of what is not.
    pub(crate) fn run() -> Result<Self> {
        let mut build = cargo_with_clippy("build --workspace --all-targets --locked --message-format json");
        let output = build.stderr(Stdio::inherit()).output()?;
        let messages: Vec<Value> =
            String::from_utf8(output.stdout)?.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let mut diagnostics: Vec<_> = messages.iter().filter_map(|each| each["message"]["rendered"].as_str()).collect();
        // A library is compiled a second time for its tests.
        diagnostics.sort_unstable();
        diagnostics.dedup();
        diagnostics.iter().for_each(|text| eprint!("{text}"));
        ensure!(output.status.success(), "the workspace does not build");
        let metadata = cargo("metadata --locked --format-version 1 --filter-platform host-tuple").read()?;
        Ok(Self {
            warnings: diagnostics.len(),
            metadata: serde_json::from_str(&metadata)?,
            artifacts: messages.into_iter().filter(|message| message["profile"]["test"] == false).collect(),
        })
    }

    pub(crate) fn deny_warnings(&self) -> Result<()> {
        ensure!(self.warnings == 0, "rustc and clippy gave {} warnings", self.warnings);
        Ok(())
    }

    /// The workspace's own libraries, programs and examples.
    pub(crate) fn targets(&self) -> impl Iterator<Item = Target<'_>> {
        let is_ours = |artifact: &&Value| items(&self.metadata["workspace_members"]).contains(&artifact["package_id"]);
        self.artifacts.iter().filter(is_ours).map(|artifact| Target { build: self, artifact })
    }

    pub(crate) fn target(&self, kind: &str, name: &str) -> Result<Target<'_>> {
        let found = self.targets().find(|target| target.kind() == kind && target.name() == name);
        found.with_context(|| format!("the {kind} `{name}` was not built"))
    }

    /// The file of a package's library. A copy that build scripts use has fewer features than ours.
    fn library(&self, package: &Value) -> Option<&str> {
        let is_library =
            |artifact: &&Value| artifact["executable"].is_null() && artifact["target"]["kind"][0] != "custom-build";
        let copies = self.artifacts.iter().filter(|artifact| artifact["package_id"] == *package).filter(is_library);
        copies.max_by_key(|artifact| items(&artifact["features"]).len())?["filenames"][0].as_str()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    build: &'a Build,
    artifact: &'a Value,
}

impl<'a> Target<'a> {
    pub(crate) fn name(self) -> &'a str {
        text(&self.artifact["target"]["name"])
    }

    /// `lib`, `bin` or `example`.
    pub(crate) fn kind(self) -> &'a str {
        text(&self.artifact["target"]["kind"][0])
    }

    pub(crate) fn is_documented(self) -> bool {
        self.artifact["target"]["doc"] == true
    }

    pub(crate) fn file(self) -> &'a Path {
        Path::new(text(&self.artifact["filenames"][0]))
    }

    pub(crate) fn features(self) -> impl Iterator<Item = &'a str> {
        items(&self.artifact["features"]).iter().map(text)
    }

    /// `rustc` or `rustdoc` on this target's source, with no feature on. Cargo would compile its dependencies again.
    pub(crate) fn source_in(self, tool: &str) -> Command {
        let (target, metadata) = (&self.artifact["target"], &self.build.metadata);
        let mut command = program(in_toolchain(tool), "--crate-name");
        command.arg(self.name().replace('-', "_")).arg(text(&target["src_path"]));
        command.args(["--edition", text(&target["edition"]), "--crate-type", text(&target["crate_types"][0])]);
        command.arg(format!("-Ldependency={}/debug/deps", text(&metadata["target_directory"])));
        let package = self.entry_in(&metadata["packages"]);
        command.env("CARGO_PKG_NAME", text(&package["name"])).env("CARGO_PKG_VERSION", text(&package["version"]));
        command.env("CARGO", env!("CARGO")).env("CARGO_MANIFEST_DIR", self.package_folder());
        command
    }

    /// The `--extern` arguments for the libraries that it may use, as they were built.
    pub(crate) fn externs(self) -> Vec<String> {
        let applies = |need: &Value| need["kind"].is_null() || (need["kind"] == "dev" && self.kind() == "example");
        let node = self.entry_in(&self.build.metadata["resolve"]["nodes"]);
        let needed = items(&node["deps"]).iter().filter(|needed| items(&needed["dep_kinds"]).iter().any(applies));
        let own = self.build.targets().filter(|other| other.artifact["package_id"] == node["id"]);
        let own = own.filter(|other| other.kind() == "lib" && self.kind() != "lib");
        let libraries = needed.map(|needed| (text(&needed["name"]), &needed["pkg"]));
        libraries
            .chain(own.map(|library| (library.name(), &node["id"])))
            .filter_map(|(name, package)| Some(format!("--extern={name}={}", self.build.library(package)?)))
            .collect()
    }

    fn package_folder(self) -> &'a Path {
        Path::new(text(&self.artifact["manifest_path"])).parent().expect("a manifest lies in a folder")
    }

    fn entry_in(self, list: &'a Value) -> &'a Value {
        let found = items(list).iter().find(|entry| entry["id"] == self.artifact["package_id"]);
        found.expect("the metadata has every package")
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
