//! Times the same checked steps through tabyard and its peers, on one browser and one loopback shop (Linux).

mod client;
mod commands;
mod firefox;
mod live;
mod product;
mod replay;
mod scale;
mod shop;
mod steps;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::product::{Product, Rig};
use self::shop::Shop;
use self::steps::Step;
use crate::shell::{Run, cargo, root};

/// What to measure.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Part {
    /// Each step beside the peers, against its target
    Peers,
    /// Snapshots of ever larger pages
    Rows,
    /// 1, 10 and 50 sessions
    Sessions,
    /// A shell command beside the same call over MCP
    Shell,
    /// A flow beside the same calls in a batch
    Replay,
    /// From a key in the live view to its picture
    Live,
    /// Firefox beside Chromium, and beside bare BiDi
    Firefox,
}

pub(crate) fn run(only: Option<Part>, rounds: usize, program: Option<PathBuf>) -> Result<()> {
    let build = || cargo("build --release --locked --package tabyard-cli").run();
    let tabyard = match program {
        Some(given) => given.canonicalize()?,
        None => build().map(|()| root().join("target/release/tabyard"))?,
    };
    let is_wanted = |part| only.is_none_or(|only| only == part);
    let (rig, shop) = (Rig::prepare(tabyard, is_wanted(Part::Peers))?, Shop::open()?);
    let mut missed = Vec::new();
    if is_wanted(Part::Peers) {
        missed.extend(compare(&rig, &shop, rounds)?);
    }
    if is_wanted(Part::Rows) {
        missed.extend(scale::rows(&rig, &shop)?);
    }
    if is_wanted(Part::Sessions) {
        scale::sessions(&rig, &shop)?;
    }
    if is_wanted(Part::Shell) {
        missed.extend(commands::overhead(&rig, &shop)?);
    }
    if is_wanted(Part::Replay) {
        missed.extend(replay::overhead(&rig, &shop)?);
    }
    if is_wanted(Part::Live) {
        missed.extend(live::latency(&rig, &shop)?);
    }
    if is_wanted(Part::Firefox) {
        missed.extend(firefox::compare(&rig, &shop, rounds)?);
    }
    ensure!(missed.is_empty(), "these targets were missed: {}", missed.join("; "));
    Ok(())
}

/// Products take turns, so that a slow spell of the machine's falls on all. Gives the steps that miss their
/// target, or that some product never completed.
fn compare(rig: &Rig, shop: &Shop, rounds: usize) -> Result<Vec<&'static str>> {
    let mut samples = BTreeMap::<(Step, Product), Vec<f64>>::new();
    for product in Product::ALL.repeat(rounds) {
        let record = &mut |step, figure| samples.entry((step, product)).or_default().push(figure);
        match steps::round(rig.command(product)?, product, shop, record) {
            Err(error) if product != Product::Tabyard => eprintln!("{product} lost the rest of a round: {error:#}"),
            done => done?,
        }
    }
    println!(
        "\n| Step | {} | Ratio | Target |\n|---|{}",
        Product::ALL.map(|each| each.to_string()).join(" | "),
        "--:|".repeat(6)
    );
    let mut missed = Vec::new();
    for (step, name, target) in Step::TARGETS {
        let figures = Product::ALL.map(|product| samples.remove(&(step, product)).map_or(f64::NAN, median));
        let ratio = figures[0] / figures[1..].iter().copied().fold(f64::NAN, f64::min);
        println!("| {name} | {} | {ratio:.2} | {target} |", figures.map(|figure| format!("{figure:.1}")).join(" | "));
        missed.extend((figures.iter().any(|figure| figure.is_nan()) || ratio > target).then_some(name));
    }
    Ok(missed)
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[(figures.len() - 1) / 2].midpoint(figures[figures.len() / 2])
}

/// Gives the milliseconds too.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let began = std::time::Instant::now();
    Ok((work()?, began.elapsed().as_secs_f64() * 1000.0))
}
