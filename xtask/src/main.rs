//! The workspace's chores, run as `cargo xtask`.

mod apps;
mod bench;
mod compile;
mod cross;
mod dist;
mod docs;
mod features;
mod fuzz;
mod lightpanda;
mod lint;
mod npm;
mod parallel;
mod python;
mod setup;
mod shell;
mod tests;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use compile::Build;
use parallel::both;
use shell::{Run, cargo, program};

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
    /// Check formatting and lints, and run the crates' unit tests and the page library's data tests
    Check,
    /// Do all of `test` and `lint`
    Ci,
    /// Run the checks that build the crates again, or repeat a whole suite on a similar backend
    Thorough,
    /// Install what the tests need, then run them
    Test {
        /// Run only the tests whose names contain this
        filter: Option<String>,
    },
    /// Build the wheel, the npm tarballs and an archive under `target/dist`, and on Linux try each as a new user
    Dist {
        /// The server's name in the MCP registry, in a namespace that the publisher owns
        #[arg(long, value_name = "NAME", default_value = "com.example/tabyard")]
        mcp_name: String,
    },
    /// Make 10,000 mixed calls while browsers are killed, and check that nothing hangs, grows or is left (Linux)
    Soak,
    /// Work in Gitea, JupyterLab, Django, Vite, MUI, Element Plus, AG Grid, Leaflet, FullCalendar and editors, and check the results in each application (Linux)
    Apps {
        /// Only `client_certificate`, `django`, `flows`, `gitea`, `jupyter`, `orders`, `vendors`, `vite` or `widgets`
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
            tests::all(&tests::prepare()?, filter.as_deref())?;
        }
        Task::Check => {
            both(|| lint::rust(&Build::run()?), lint::javascript)?;
            tests::quick()?;
        }
        Task::Ci => {
            let build = tests::prepare()?;
            both(|| tests::all(&build, None), || in_spare_time(&build, "lint"))?;
        }
        Task::Thorough => {
            let build = tests::prepare()?;
            both(|| tests::thorough(&build), || lint::thorough(&build).and(features::check_each_alone(&build)))?;
        }
        Task::Dist { mcp_name } => dist::build(&mcp_name)?,
        Task::Soak => tests::soak()?,
        Task::Apps { filter } => apps::run(filter)?,
        Task::Bench { only, rounds, program } => bench::run(only, rounds, program)?,
        Task::Fuzz { target, seconds } => fuzz::run(&target, seconds)?,
        Task::Features => features::check_each_alone(&Build::run()?)?,
        Task::Lint => lint::everything(&Build::run()?)?,
        Task::Cross => cross::check()?,
        Task::Semver { release, package } => {
            let words = "semver-checks --all-features --release-type minor --baseline-rev";
            let crates = package.map_or("--workspace".to_owned(), |name| format!("--package={name}"));
            program(setup::cargo_semver_checks()?, words).args([release, crates]).run()?;
        }
        Task::Docs { check } => docs::generate(&Build::run()?, check)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Does a chore at the lowest priority, since many tests spend their time waiting.
fn in_spare_time(build: &Build, chore: &str) -> Result<()> {
    let xtask = build.target("bin", "xtask")?.file();
    let mut command = if cfg!(unix) { program("nice", "-n 19") } else { program(xtask, "") };
    command.args(cfg!(unix).then_some(xtask)).arg(chore).run_in_background()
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
