//! The workspace's chores, run as `cargo xtask`.

mod apps;
mod bench;
mod cross;
mod docs;
mod features;
mod fuzz;
mod lightpanda;
mod npm;
mod python;
mod setup;
mod shell;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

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
    /// Check formatting and lints, and run the crates' unit tests
    Check,
    /// Install what the tests need, then run them
    Test {
        /// Run only the tests whose names contain this
        filter: Option<String>,
    },
    /// Make 10,000 mixed calls while browsers are killed, and check that nothing hangs, grows or is left (Linux)
    Soak,
    /// Work in Gitea, JupyterLab, MUI and editors, and check the results in each application (Linux)
    Apps {
        /// Only `gitea`, `jupyter` or `widgets`
        filter: Option<String>,
    },
    /// Measure time, size and memory beside the peers, and fail if a target is missed (Linux)
    Bench {
        only: Option<bench::Part>,
        /// How often each product takes its turn
        #[arg(long, default_value_t = 3)]
        rounds: usize,
        /// Measure this `tabyard` rather than building one
        #[arg(long, value_name = "PATH")]
        program: Option<std::path::PathBuf>,
    },
    /// Fuzz the CDP envelope or the URL classifier (needs a C++ compiler)
    Fuzz {
        #[arg(value_parser = ["envelope", "address"])]
        target: String,
        /// For how long
        #[arg(long, default_value_t = 600)]
        seconds: u32,
    },
    /// Check that each backend's feature builds alone and registers exactly its id
    Features,
    /// Install the linters, then check formatting, lints, docs, licences, the Python and the JavaScript
    Lint,
    /// Type-check the command for Windows and macOS (needs micromamba)
    Cross,
    /// Check that a program written against a release still builds
    Semver {
        /// The release's commit or tag
        release: String,
        /// Only this crate. Each takes minutes, since it is built by itself, twice
        #[arg(long, short)]
        package: Option<String>,
    },
    /// Write the references for tools, settings and backends from the code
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
            // Installing is mostly waiting, so the build goes on meanwhile.
            let mut build = cargo("test --workspace --locked --no-run").spawn()?;
            let installed = install_for_tests();
            anyhow::ensure!(build.wait()?.success(), "the tests do not build");
            installed?;
            // Many tests spend their time waiting for a deadline.
            let threads = std::env::var("RUST_TEST_THREADS")
                .unwrap_or((std::thread::available_parallelism()?.get() + 2).to_string());
            cargo("test --workspace --locked --no-fail-fast").args(&filter).env("RUST_TEST_THREADS", threads).run()?;
            test_real_services(filter.as_deref())?;
        }
        Task::Check => check()?,
        Task::Soak => soak()?,
        Task::Apps { filter } => apps::run(filter)?,
        Task::Bench { only, rounds, program } => bench::run(only, rounds, program)?,
        Task::Fuzz { target, seconds } => fuzz::run(&target, seconds)?,
        Task::Features => features::check_each_alone()?,
        Task::Lint => lint()?,
        Task::Cross => cross::check()?,
        Task::Semver { release, package } => {
            let words = "semver-checks --all-features --release-type minor --baseline-rev";
            let crates = package.map_or("--workspace".to_owned(), |name| format!("--package={name}"));
            program(setup::cargo_semver_checks()?, words).args([release, crates]).run()?;
        }
        Task::Docs { check } => docs::generate(check)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn install_for_tests() -> Result<()> {
    setup::browser()?;
    setup::node_packages()?;
    setup::headless_shell()?;
    npm::install("camofox")?;
    lightpanda::install()?;
    python::install().map(drop)
}

/// These tests are otherwise ignored, since they cost money or need a program that we cannot install.
fn test_real_services(filter: Option<&str>) -> Result<()> {
    for (variable, test) in [
        ("BROWSERBASE_API_KEY", "hosted::real::browserbase"),
        ("BROWSER_USE_API_KEY", "hosted::real::browser_use"),
        ("FIRECRAWL_API_KEY", "hosted::real::firecrawl"),
        ("SELENIUM_SERVER_JAR", "hosted::real::grid"),
    ] {
        if std::env::var_os(variable).is_some_and(|value| !value.is_empty())
            && filter.is_none_or(|filter| test.contains(filter))
        {
            cargo("test --workspace --locked --test e2e -- --ignored --exact").arg(test).run()?;
        }
    }
    Ok(())
}

fn soak() -> Result<()> {
    setup::browser()?;
    cargo("test --workspace --locked --test e2e --no-run").run()?;
    let folder = std::env::temp_dir().join(format!("soak-{}", std::process::id()));
    std::fs::create_dir(&folder)?;
    cargo("test --workspace --locked --test e2e -- --ignored --nocapture --exact soak::soak")
        .env("TMPDIR", &folder)
        .run()?;
    Ok(std::fs::remove_dir(folder)?)
}

fn doctor(features: Option<Vec<String>>, json: bool) -> Result<ExitCode> {
    let mut command = cargo("run --quiet --package tabyard-cli");
    if let Some(wanted) = features {
        let offered = features::of("tabyard-cli")?;
        let (known, unknown): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|name| offered.contains(name));
        for name in unknown {
            eprintln!("warning: this workspace has no feature `{name}`, so the build below lacks it");
        }
        command.args(["--no-default-features", "--features", &known.join(",")]);
    }
    command.args(["--", "doctor"]).args(json.then_some("--json")).hand_over()
}

fn check() -> Result<()> {
    lint_rust()?;
    lint_javascript()?;
    cargo("test --workspace --locked --lib --bins --no-fail-fast --quiet").run()
}

fn lint_rust() -> Result<()> {
    cargo("fmt --all --check").run()?;
    cargo("clippy --workspace --all-targets --features tabyard-fuzz/targets --locked -- -D warnings").run()
}

fn lint() -> Result<()> {
    lint_rust()?;
    cargo("clippy --package tabyard-cli --no-default-features --locked -- -D warnings").run()?;
    // With the examples, dependencies have the same features as above, so they are not checked again.
    cargo("doc --workspace --lib --bin xtask --examples --features tabyard-fuzz/targets --no-deps --locked")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    docs::generate(true)?;
    cargo("package --quiet --offline --no-verify --allow-dirty").run()?;
    program(setup::cargo_deny()?, "check licenses bans sources").run()?;

    python::lint()?;
    lint_javascript()
}

fn lint_javascript() -> Result<()> {
    let modules = setup::node_packages()?;
    program("node", "")
        .arg(modules.join("prettier/bin/prettier.cjs"))
        .args([
            "--config",
            "tests/js/prettier.json",
            "--check",
            "crates/*/js/*.js",
            "crates/*/{extension,page}/*.{js,html,css}",
            "tests/*/*.mjs",
        ])
        .run()?;
    program("node", "")
        .arg(modules.join("eslint/bin/eslint.js"))
        .args(["--config", "tests/js/eslint.config.mjs", "--max-warnings", "0", "crates", "tests"])
        .run()?;
    ["tsconfig.json", "tsconfig.extension.json"].into_iter().try_for_each(|project| {
        program("node", "")
            .arg(modules.join("typescript/bin/tsc"))
            .args(["--checkJs", "--project"])
            .arg(root().join("tests/js").join(project))
            .run()
    })
}
