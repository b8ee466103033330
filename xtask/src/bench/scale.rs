//! How tabyard's costs grow with a page's rows and with the number of sessions.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::client::Client;
use super::product::{Product, Rig};
use super::shop::Shop;
use super::steps::WARM_UP;
use super::{median, timed};

const MOST_GROWTH: f64 = 12.0;
const CALLS: usize = 1000;

/// Names the target if it is missed.
pub(super) fn rows(rig: &Rig, shop: &Shop) -> Result<Option<&'static str>> {
    let mut client = Client::start(rig.command(Product::Tabyard)?)?;
    client.call("browser_navigate", json!({ "url": shop.url }))?;
    std::thread::sleep(WARM_UP);
    println!("\n| Rows | Whole snapshot (ms) | Default snapshot (ms) |\n|--:|--:|--:|");
    let mut wholes = Vec::new();
    for rows in [200, 2000, 20_000] {
        let mut measure = |options: Value, proof: &str| {
            let once = |load| {
                let url = format!("{}/stock?{rows}&{load}", shop.url);
                client.call("browser_navigate", json!({ "url": url, "waitUntil": "load" }))?;
                // Laying the page out is the browser's cost, whoever asks first.
                client.call("browser_evaluate", json!({ "expression": "new Promise(requestAnimationFrame)" }))?;
                let (page, took) = timed(|| client.call("browser_snapshot", options.clone()))?;
                ensure!(page.contains(proof), "the snapshot lacks {proof}");
                Ok(took)
            };
            (0..3).map(once).collect::<Result<_>>().map(median)
        };
        let whole = measure(json!({ "maxChars": 5_000_000, "maxNodes": 200_000 }), &format!("Take {rows}"))?;
        println!("| {rows} | {whole:.0} | {:.0} |", measure(json!({}), "Take 1")?);
        wholes.push(whole);
    }
    let is_steep = wholes.windows(2).any(|pair| pair[1] > MOST_GROWTH * pair[0]);
    Ok(is_steep.then_some("ten times the rows in twelve times the time"))
}

pub(super) fn sessions(rig: &Rig, shop: &Shop) -> Result<()> {
    println!(
        "\n| Sessions | Each is a | Snapshots a second | Own memory (MiB) | Browsers' memory (MiB) |\n|--:|---|--:|--:|--:|"
    );
    for (count, has_process) in [(1, false), (10, false), (50, false), (10, true), (50, true)] {
        let mut command = rig.command(Product::Tabyard)?;
        command.env("TABYARD_PROCESS_PER_SESSION", has_process.to_string());
        let mut client = Client::start(command)?;
        for session in 0..count {
            client.call("browser_navigate", json!({ "url": shop.url, "session": session.to_string() }))?;
        }
        std::thread::sleep(WARM_UP);
        let (own, browsers) = client.memory();
        let calls: Vec<_> = (0..count).map(|session| json!({ "session": session.to_string() })).collect();
        let wave = |_| {
            let pages = client.call_at_once("browser_snapshot", calls.clone())?;
            ensure!(pages.iter().all(|page| page.contains("Send order")), "a snapshot is empty");
            Ok(())
        };
        let ((), took) = timed(|| (0..CALLS / count).try_for_each(wave))?;
        let kind = if has_process { "process" } else { "context" };
        println!("| {count} | {kind} | {:.0} | {own:.0} | {browsers:.0} |", CALLS as f64 * 1000.0 / took);
    }
    Ok(())
}
