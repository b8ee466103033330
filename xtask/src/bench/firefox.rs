//! Each step on `firefox` beside `local`, and two of them beside the bare BiDi commands that they need.

use std::collections::BTreeMap;

use anyhow::Result;

use super::client::Client;
use super::median;
use super::product::{Deed, Product, Rig};
use super::shop::Shop;
use super::steps::{self, REPEATS, Step};
use crate::setup;
use crate::shell::{Run, program, root};

const HIGHEST_RATIO: f64 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Column {
    Local,
    Firefox,
    Bare,
}

/// Gives the steps that miss their target.
pub(super) fn compare(rig: &Rig, shop: &Shop, rounds: usize) -> Result<Vec<&'static str>> {
    let mut samples = BTreeMap::<(Step, Column), Vec<f64>>::new();
    for _ in 0..rounds {
        for (column, provider) in [(Column::Local, "local"), (Column::Firefox, "firefox")] {
            let mut command = rig.tabyard("mcp");
            command.env("TABYARD_PROVIDER", provider);
            steps::round(command, Product::Tabyard, shop, &mut |step, figure| {
                samples.entry((step, column)).or_default().push(figure)
            })?;
        }
        let mut bare = bare_times(rig, shop)?;
        for (step, name) in [(Step::Snapshot, "snapshot"), (Step::Click, "click")] {
            samples.entry((step, Column::Bare)).or_default().extend(bare.remove(name).unwrap_or_default());
        }
    }
    println!("\n| Step | `local` | `firefox` | Bare BiDi | Ratio to that |\n|---|--:|--:|--:|--:|");
    let mut missed = Vec::new();
    for (step, name, _) in Step::TARGETS.into_iter().filter(|(_, name, _)| name.ends_with("(ms)")) {
        let [local, firefox, bare] =
            [Column::Local, Column::Firefox, Column::Bare].map(|column| samples.remove(&(step, column)).map(median));
        let ratio = firefox.zip(bare).map(|(ours, bare)| ours / bare);
        let cells =
            [local, firefox, bare, ratio].map(|figure| figure.map(|figure| format!("{figure:.1}")).unwrap_or_default());
        println!("| {name} | {} |", cells.join(" | "));
        missed.extend((ratio > Some(HIGHEST_RATIO)).then_some(name));
    }
    Ok(missed)
}

/// On a profile that tabyard has made, so that both have the same preferences.
fn bare_times(rig: &Rig, shop: &Shop) -> Result<BTreeMap<String, Vec<f64>>> {
    let (profile, mut command) = (tempfile::tempdir()?, rig.tabyard("mcp"));
    command.env("TABYARD_PROVIDER", "firefox").env("TABYARD_FIREFOX_PROFILE", profile.path());
    Product::Tabyard.perform(&mut Client::start(command)?, Deed::Snapshot)?;

    let mut script = program("node", "--experimental-websocket --no-warnings");
    script.arg(root().join("tests/bench/bare-bidi.mjs")).arg(setup::firefox()?).arg(profile.path());
    Ok(serde_json::from_str(&script.arg(&shop.url).arg(REPEATS.to_string()).read()?)?)
}
