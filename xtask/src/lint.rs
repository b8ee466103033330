//! The checks that run none of the code.

use anyhow::Result;

use crate::compile::{Build, Target};
use crate::parallel::{both, on_each_core};
use crate::shell::{Run, cargo, program, root};
use crate::{docs, python, setup};

pub(crate) fn everything(build: &Build) -> Result<()> {
    rust(build)?;
    both(|| command_without_features(build).and_then(|()| packages()), || docs::generate(build, true))?;
    both(python::lint, javascript)
}

pub(crate) fn thorough(build: &Build) -> Result<()> {
    reduced_builds()?;
    eprintln!("$ rustdoc -D warnings");
    on_each_core(build.targets().filter(|target| target.is_documented() || target.kind() == "example"), rustdoc)
}

pub(crate) fn rust(build: &Build) -> Result<()> {
    cargo("fmt --all --check").run()?;
    build.deny_warnings()
}

/// Against the libraries as they were built, which takes seconds where cargo would check them all again.
fn command_without_features(build: &Build) -> Result<()> {
    let command = build.target("bin", "tabyard")?;
    let mut clippy = command.source_in("clippy-driver");
    clippy.args(command.externs()).args(["--emit=metadata", "-D", "warnings", "--out-dir"]);
    clippy.arg(root().join("target/reduced")).read().map(drop)
}

/// What the shared build cannot hold: the command with no feature, and the fuzz targets, which do not link.
fn reduced_builds() -> Result<()> {
    let words = "clippy --locked --package tabyard-cli --package tabyard-fuzz --no-default-features";
    cargo(words).args(["--features", "tabyard-fuzz/targets", "--", "-D", "warnings"]).run()
}

fn packages() -> Result<()> {
    cargo("package --quiet --offline --no-verify --allow-dirty").run()?;
    program(setup::cargo_deny()?, "check licenses bans sources").run()
}

fn rustdoc(target: Target<'_>) -> Result<()> {
    let mut rustdoc = target.source_in("rustdoc");
    rustdoc.args(target.externs()).args(target.features().map(|name| format!("--cfg=feature={name:?}")));
    if target.kind() != "lib" {
        rustdoc.args(["--document-private-items", "-Arustdoc::private-intra-doc-links"]);
    }
    rustdoc
        .args(["-D", "warnings", "--out-dir"])
        .arg(root().join("target/rustdoc").join(target.name()))
        .read()
        .map(drop)
}

pub(crate) fn javascript() -> Result<()> {
    let modules = setup::node_packages()?;
    program("node", "")
        .arg(modules.join("prettier/bin/prettier.cjs"))
        .args([
            "--config",
            "tests/js/prettier.json",
            "--check",
            "crates/*/js/*.js",
            "crates/*/{extension,page}/*.{js,html,css}",
            "packages/npm/*.js",
            "tests/*/*.{mjs,mts}",
            "tests/apps/notes/*",
        ])
        .run()?;
    program("node", "")
        .arg(modules.join("eslint/bin/eslint.js"))
        .args(["--config", "tests/js/eslint.config.mjs", "--max-warnings", "0", "crates", "packages", "tests"])
        .run()?;
    ["tsconfig.json", "tsconfig.extension.json", "tsconfig.npm.json"].into_iter().try_for_each(|project| {
        program("node", "")
            .arg(modules.join("typescript/bin/tsc"))
            .args(["--checkJs", "--project"])
            .arg(root().join("tests/js").join(project))
            .run()
    })
}
