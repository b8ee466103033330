//! Running the tests.

use std::process::Command;

use anyhow::Result;

use crate::compile::{Build, cargo_with_clippy};
use crate::parallel::{both, cores};
use crate::shell::Run;
use crate::{lightpanda, npm, python, setup};

/// `cargo test` on the shared build.
pub(crate) fn cargo_test(words: &str) -> Command {
    cargo_with_clippy(&format!("test --workspace --locked --no-fail-fast {words}"))
}

/// Installing is mostly waiting, so the build goes on meanwhile.
pub(crate) fn prepare() -> Result<Build> {
    both(Build::run, || {
        setup::browsers_for_tests()?;
        setup::firefox()?;
        setup::ffmpeg()?;
        setup::node_packages()?;
        npm::install("camofox")?;
        lightpanda::install()?;
        python::install().map(drop)
    })
}

pub(crate) fn all(build: &Build, filter: Option<&str>) -> Result<()> {
    // Many tests spend their time waiting for a deadline.
    let threads = std::env::var("RUST_TEST_THREADS").unwrap_or((cores() + 2).to_string());
    let program = build.target("bin", "tabyard")?.file();
    both(
        || cargo_test("--test e2e").args(filter).env("RUST_TEST_THREADS", threads).env("E2E_PROGRAM", program).run(),
        || cargo_test("--lib --bins").args(filter).run_in_background(),
    )?;
    real_services(filter)
}

pub(crate) fn thorough(build: &Build) -> Result<()> {
    setup::display_and_namespaces()?;
    let program = build.target("bin", "tabyard")?.file();
    cargo_test("--test e2e -- --ignored ::thorough_").env("E2E_PROGRAM", program).run().and(cargo_test("--doc").run())
}

/// The crates' unit tests, and the page library's data tests.
pub(crate) fn quick() -> Result<()> {
    setup::browsers_for_tests()?;
    both(
        || cargo_test("--quiet --lib --bins").run(),
        || cargo_test("--quiet --test e2e page_library::").run_in_background(),
    )
}

/// These tests are otherwise ignored, since they cost money or need a program that we cannot install.
fn real_services(filter: Option<&str>) -> Result<()> {
    for (variable, test) in [
        ("BROWSERBASE_API_KEY", "hosted::real::browserbase"),
        ("BROWSER_USE_API_KEY", "hosted::real::browser_use"),
        ("FIRECRAWL_API_KEY", "hosted::real::firecrawl"),
        ("SELENIUM_SERVER_JAR", "hosted::real::grid"),
        ("GECKODRIVER", "hosted::real::grid_with_firefox"),
    ] {
        if std::env::var_os(variable).is_some_and(|value| !value.is_empty())
            && filter.is_none_or(|filter| test.contains(filter))
        {
            cargo_test("--test e2e -- --ignored --exact").arg(test).run()?;
        }
    }
    Ok(())
}

pub(crate) fn soak() -> Result<()> {
    setup::browser()?;
    cargo_test("--test e2e --no-run").run()?;
    let folder = std::env::temp_dir().join(format!("soak-{}", std::process::id()));
    std::fs::create_dir(&folder)?;
    cargo_test("--test e2e -- --ignored --nocapture --exact soak::soak").env("TMPDIR", &folder).run()?;
    Ok(std::fs::remove_dir(folder)?)
}
