//! Building what people install, for the platform that this runs on.

mod npm;

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::python;
use crate::shell::{Run, cargo, program, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
/// Each shell, and the name that it looks for.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "tabyard.bash"),
    ("zsh", "_tabyard"),
    ("fish", "tabyard.fish"),
    ("elvish", "tabyard.elv"),
    ("powershell", "_tabyard.ps1"),
];
const IS_LINUX: bool = cfg!(target_os = "linux");

pub(crate) fn build(mcp_name: &str) -> Result<()> {
    let dist = root().join("target/dist");
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    let tabyard = wheel(&dist)?;
    npm::pack(&tabyard, mcp_name, &dist)?;
    archive(&tabyard, &dist)?;
    write_json(&dist.join("server.json"), &registry_entry(mcp_name))?;
    fs::write(dist.join("SHA256SUMS"), checksums(&dist)?)?;
    if IS_LINUX {
        crate::setup::browser()?;
        program("python3", "-B tests/packages/check.py").arg(&dist).run()?;
    }
    eprintln!("The packages are in {}", dist.display());
    Ok(())
}

/// Gives the program that went into it.
fn wheel(dist: &Path) -> Result<PathBuf> {
    let tools =
        python::install_in("dist", &format!("maturin==1.17.3\n{}", if IS_LINUX { "ziglang==0.17.1" } else { "" }))?;
    let host = cargo("--version --verbose").read()?;
    let host = host.lines().find_map(|line| line.strip_prefix("host: ")).context("cargo names no host")?;
    let mut maturin = program(tools.join("maturin"), "build --release --target");
    maturin.arg(host).arg("--out").arg(dist).env("CARGO_TARGET_DIR", root().join("target"));
    if IS_LINUX {
        // Zig links against glibc 2.17, whichever this machine has.
        maturin
            .args(["--zig", "--compatibility", "manylinux2014"])
            .env("CARGO_ZIGBUILD_PYTHON_PATH", tools.join("python"));
    }
    maturin.run()?;
    Ok(root().join(format!("target/{host}/release/tabyard{EXE_SUFFIX}")))
}

fn archive(tabyard: &Path, dist: &Path) -> Result<()> {
    let (work, name) = (tempfile::tempdir()?, format!("tabyard-{VERSION}-{ARCH}-{OS}"));
    let folder = folder_with(&work.path().join(&name), [tabyard.to_owned(), root().join("README.md")])?;
    fs::create_dir(folder.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        fs::write(folder.join("completions").join(file), program(tabyard, "completions").arg(shell).read()?)?;
    }
    program("tar", "-czf").arg(dist.join(format!("{name}.tar.gz"))).arg(&name).current_dir(&work).run()
}

/// Makes a folder that has these files and the licences.
fn folder_with(folder: &Path, files: impl IntoIterator<Item = PathBuf>) -> Result<PathBuf> {
    fs::create_dir(folder)?;
    for file in files.into_iter().chain(LICENCES.map(|name| root().join(name))) {
        fs::copy(&file, folder.join(file.file_name().context("a file has no name")?))?;
    }
    Ok(folder.to_owned())
}

fn registry_entry(name: &str) -> Value {
    json!({
        "$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
        "name": name,
        "title": "tabyard",
        "description": "A browser for AI agents. Each action waits for what it caused, and its reply shows it.",
        "version": VERSION,
        "packages": [{
            "registryType": "npm",
            "identifier": "tabyard",
            "version": VERSION,
            "transport": { "type": "stdio" },
            "packageArguments": [{ "type": "positional", "value": "mcp" }],
        }],
    })
}

fn write_json(path: &Path, value: &Value) -> Result<()> {
    Ok(fs::write(path, format!("{value:#}\n"))?)
}

/// In the form that `sha256sum --check` reads.
fn checksums(dist: &Path) -> Result<String> {
    let mut names = fs::read_dir(dist)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    names.sort();
    names.iter().try_fold(String::new(), |mut sums, name| {
        Sha256::digest(fs::read(dist.join(name))?).iter().try_for_each(|byte| write!(sums, "{byte:02x}"))?;
        writeln!(sums, "  {}", name.display())?;
        Ok(sums)
    })
}
