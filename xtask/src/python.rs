//! The Python tools that tests and lints use.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::{Run, program, root};

const PACKAGE: &str = "crates/tabyard-script/python";

/// Installs them where `tests/e2e/python.rs` looks, and gives the folder of their programs.
pub(crate) fn install() -> Result<PathBuf> {
    let (folder, list) = (root().join("target/tools/python"), root().join("tests/python/requirements.txt"));
    let (wanted, installed) = (fs::read(&list)?, folder.join("installed.txt"));
    if fs::read(&installed).ok().as_ref() != Some(&wanted) {
        program("python3", "-m venv --clear").arg(&folder).run().context("the tests need Python 3 with venv")?;
        program(folder.join("bin/python"), "-m pip install --quiet --requirement").arg(list).run()?;
        fs::write(installed, wanted)?;
    }
    Ok(folder.join("bin"))
}

pub(crate) fn lint() -> Result<()> {
    let programs = install()?;
    for words in ["format --check", "check"] {
        program(programs.join("ruff"), words).args(["--no-cache", "--config", "tests/python/ruff.toml", "."]).run()?;
    }
    let mut mypy = program(programs.join("mypy"), "--package tabyard --cache-dir");
    mypy.arg(root().join("target/tools/mypy-cache")).current_dir(root().join(PACKAGE)).run()
}
