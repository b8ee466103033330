//! The workspace's chores, run as `cargo xtask`.

mod docs;
mod lightpanda;
mod setup;
mod shell;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use serde_json::Value;
use shell::{Run, cargo, program, root};

/// The workspace's chores.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Get a browser if there is none, then order from a bundled shop or print a URL's snapshot
    Demo { url: Option<String> },
    /// Build tabyard and print its doctor report
    Doctor {
        /// Diagnose a build with only these backends, such as `local,cdp`
        #[arg(long, value_delimiter = ',')]
        features: Option<Vec<String>>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Install what the tests need, then run them
    Test {
        /// Run only the tests whose names contain this
        filter: Option<String>,
    },
    /// Install the linters, then check formatting, lints, docs, licences and the JavaScript
    Lint,
    /// Write the references for tools and settings from the code
    Docs {
        /// Only check that they are current
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<ExitCode> {
    match Task::parse() {
        Task::Demo { url } => {
            setup::browser()?;
            return cargo("run --quiet --package tabyard --example demo --").args(url).hand_over();
        }
        Task::Doctor { features, json } => return doctor(features, json),
        Task::Test { filter } => {
            setup::browser()?;
            setup::node_packages()?;
            lightpanda::install()?;
            cargo("test --workspace --locked --no-fail-fast").args(filter).run()?;
        }
        Task::Lint => lint()?,
        Task::Docs { check } => docs::generate(check)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn doctor(features: Option<Vec<String>>, json: bool) -> Result<ExitCode> {
    let mut command = cargo("run --quiet --package tabyard-cli");
    if let Some(wanted) = features {
        let metadata: Value = serde_json::from_str(&cargo("metadata --no-deps --format-version 1").read()?)?;
        let cli =
            metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "tabyard-cli");
        let (known, unknown): (Vec<_>, Vec<_>) =
            wanted.into_iter().partition(|name| cli.is_some_and(|cli| cli["features"].get(name).is_some()));
        for name in unknown {
            eprintln!("warning: this workspace has no feature `{name}`, so the build below lacks it");
        }
        command.args(["--no-default-features", "--features", &known.join(",")]);
    }
    command.args(["--", "doctor"]).args(json.then_some("--json")).hand_over()
}

fn lint() -> Result<()> {
    cargo("fmt --all --check").run()?;
    cargo("clippy --workspace --all-targets --locked -- -D warnings").run()?;
    cargo("clippy --package tabyard-cli --no-default-features --locked -- -D warnings").run()?;
    cargo("doc --workspace --no-deps --locked").env("RUSTDOCFLAGS", "-D warnings").run()?;
    docs::generate(true)?;
    program(setup::cargo_deny()?, "check licenses bans sources").run()?;

    let modules = setup::node_packages()?;
    program("node", "")
        .arg(modules.join("prettier/bin/prettier.cjs"))
        .args(["--config", "tests/js/prettier.json", "--check", "crates/*/js/*.js", "tests/js/*.mjs"])
        .run()?;
    program("node", "")
        .arg(modules.join("eslint/bin/eslint.js"))
        .args(["--config", "tests/js/eslint.config.mjs", "--max-warnings", "0", "crates", "tests"])
        .run()?;
    program("node", "")
        .arg(modules.join("typescript/bin/tsc"))
        .arg("--checkJs")
        .arg("--project")
        .arg(root().join("tests/js"))
        .run()
}
