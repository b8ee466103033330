//! The npm tarballs: the launcher with its client, and this platform's program.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{VERSION, folder_with, write_json};
use crate::setup;
use crate::shell::{Run, program, root};

/// A system and a processor.
type Platform = (&'static str, &'static str);

/// Rust's names for each, and Node's.
const PLATFORMS: [(Platform, Platform); 5] = [
    (("linux", "x86_64"), ("linux", "x64")),
    (("linux", "aarch64"), ("linux", "arm64")),
    (("macos", "x86_64"), ("darwin", "x64")),
    (("macos", "aarch64"), ("darwin", "arm64")),
    (("windows", "x86_64"), ("win32", "x64")),
];

pub(super) fn pack(tabyard: &Path, mcp_name: &str, dist: &Path) -> Result<()> {
    let (work, source) = (tempfile::tempdir()?, root().join("packages/npm"));
    let mut manifest: Value = serde_json::from_slice(&fs::read(source.join("package.json"))?)?;
    let name_of = |(os, cpu): Platform| format!("tabyard-{os}-{cpu}");

    let (_, here) = PLATFORMS
        .into_iter()
        .find(|(known, _)| *known == (OS, ARCH))
        .context("npm has no package for this platform")?;
    let platform = folder_with(&work.path().join("platform"), [tabyard.to_owned()])?;
    let description = format!("The tabyard program for {} on {}", here.0, here.1);
    write_json(
        &platform.join("package.json"),
        &json!({ "name": name_of(here), "version": VERSION, "description": description, "license": manifest["license"], "os": [here.0], "cpu": [here.1] }),
    )?;

    let sources = fs::read_dir(&source)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let launcher = folder_with(&work.path().join("launcher"), sources.into_iter().chain([root().join("README.md")]))?;
    manifest["version"] = VERSION.into();
    manifest["mcpName"] = mcp_name.into();
    manifest["optionalDependencies"] = PLATFORMS.into_iter().map(|(_, node)| (name_of(node), VERSION)).collect();
    write_json(&launcher.join("package.json"), &manifest)?;
    let mut tsc = program("node", "");
    tsc.arg(setup::node_packages()?.join("typescript/bin/tsc")).args(["--project", "tests/js/tsconfig.npm.json"]);
    tsc.args(["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--outDir"]).arg(&launcher).run()?;

    program(which::which("npm")?, "pack --silent").args([launcher, platform]).current_dir(dist).run()
}
