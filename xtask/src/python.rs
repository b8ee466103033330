//! The Python tools that tests and lints use.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::{Run, program, root};

const PACKAGE: &str = "crates/tabyard-script/python";

/// Installs them where `tests/e2e/python.rs` looks, and gives the folder of their programs.
pub(crate) fn install() -> Result<PathBuf> {
    install_in("python", &fs::read_to_string(root().join("tests/python/requirements.txt"))?)
}

/// Makes an environment of this name with these requirements, unless it is there.
pub(crate) fn install_in(name: &str, requirements: &str) -> Result<PathBuf> {
    let folder = root().join("target/tools").join(name);
    let programs = folder.join(if cfg!(windows) { "Scripts" } else { "bin" });
    let installed = folder.join("installed.txt");
    if fs::read_to_string(&installed).ok().as_deref() != Some(requirements) {
        program("python3", "-m venv --clear").arg(&folder).run().context("the tests need Python 3 with venv")?;
        // Compiling every module of the SDKs takes longer than the tests that import a few.
        program(programs.join("python"), "-m pip install --quiet --no-compile").args(requirements.lines()).run()?;
        fs::write(installed, requirements)?;
    }
    Ok(programs)
}

pub(crate) fn lint() -> Result<()> {
    let programs = install()?;
    for words in ["format --check", "check"] {
        program(programs.join("ruff"), words).args(["--no-cache", "--config", "tests/python/ruff.toml", "."]).run()?;
    }
    let mut mypy = program(programs.join("mypy"), "--package tabyard --cache-dir");
    mypy.arg(root().join("target/tools/mypy-cache")).current_dir(root().join(PACKAGE)).run()
}
