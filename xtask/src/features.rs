//! The cargo features of the workspace's crates.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::compile::Build;
use crate::shell::{Run, cargo, program, root};

/// The facade's features that are no backend.
const OTHERS: [&str; 12] = [
    "agent",
    "default",
    "flow",
    "host",
    "javascript",
    "live",
    "pdf",
    "python",
    "real_profile",
    "tools",
    "toolsets",
    "vault",
];

pub(crate) fn of(package: &str) -> Result<Vec<String>> {
    let metadata: Value = serde_json::from_str(&cargo("metadata --no-deps --format-version 1").read()?)?;
    let found = metadata["packages"].as_array().into_iter().flatten().find(|each| each["name"] == package);
    Ok(found.and_then(|found| found["features"].as_object()).context("no such package")?.keys().cloned().collect())
}

/// Sees that each backend compiles with only the features that it asks for, and that a program with it alone has
/// exactly its id.
pub(crate) fn check_each_alone(build: &Build) -> Result<()> {
    for feature in of("tabyard")?.into_iter().filter(|feature| !OTHERS.contains(&feature.as_str())) {
        let ids = ids_with(build, &check_alone(&feature)?)?;
        ensure!(ids.trim() == feature, "the feature `{feature}` alone registers `{}`", ids.trim());
        eprintln!("The feature `{feature}` builds alone and registers exactly its id.");
    }
    Ok(())
}

/// Type-checks a program with this feature of the facade, and gives all of the facade's that this turns on.
fn check_alone(feature: &str) -> Result<Vec<String>> {
    let words = "check --quiet --locked --package tabyard-linked --message-format json-render-diagnostics --features";
    let said = cargo(words).arg(format!("tabyard/{feature}")).read()?;
    let mut messages = said.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut facade = messages.find(|each| each["target"]["name"] == "tabyard").context("the facade was not checked")?;
    Ok(serde_json::from_value(facade["features"].take())?)
}

/// Links the facade with these features to the crates as the tests built them, and asks it for its ids.
fn ids_with(build: &Build, features: &[String]) -> Result<String> {
    let folder = root().join("target/linked");
    let facade = build.target("lib", "tabyard")?;
    let switches = features.iter().map(|name| format!("--cfg=feature={name:?}"));
    facade.source_in("rustc").args(facade.externs()).args(switches).arg("--out-dir").arg(&folder).read()?;
    let mut link = build.target("bin", "tabyard-linked")?.source_in("rustc");
    link.arg(format!("--extern=tabyard={}", folder.join("libtabyard.rlib").display()));
    link.arg("--out-dir").arg(&folder).read()?;
    program(folder.join("tabyard_linked"), "").read()
}
