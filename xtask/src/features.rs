//! The cargo features of the workspace's crates.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{Run, cargo};

/// The facade's features that are no backend.
const OTHERS: [&str; 9] =
    ["agent", "default", "host", "javascript", "live", "python", "real_profile", "tools", "vault"];

pub(crate) fn of(package: &str) -> Result<Vec<String>> {
    let metadata: Value = serde_json::from_str(&cargo("metadata --no-deps --format-version 1").read()?)?;
    let found = metadata["packages"].as_array().into_iter().flatten().find(|each| each["name"] == package);
    Ok(found.and_then(|found| found["features"].as_object()).context("no such package")?.keys().cloned().collect())
}

/// Builds a program with each backend alone, and sees that it has exactly that id.
pub(crate) fn check_each_alone() -> Result<()> {
    for feature in of("tabyard")?.into_iter().filter(|feature| !OTHERS.contains(&feature.as_str())) {
        let ids = cargo("run --quiet --locked --package tabyard-linked --features")
            .arg(format!("tabyard/{feature}"))
            .read()?;
        ensure!(ids.trim() == feature, "the feature `{feature}` alone registers `{}`", ids.trim());
        eprintln!("The feature `{feature}` builds alone and registers exactly its id.");
    }
    Ok(())
}
