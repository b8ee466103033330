//! What a shell command costs beyond its call.

use anyhow::{Result, ensure};
use serde_json::json;

use super::client::Client;
use super::product::{Product, Rig};
use super::shop::Shop;
use super::steps::WARM_UP;
use super::{median, timed};

const MOST_EXTRA_MS: f64 = 15.0;
const SAMPLES: usize = 100;

/// Names the target if it is missed.
pub(super) fn overhead(rig: &Rig, shop: &Shop) -> Result<Option<&'static str>> {
    let mut client = Client::start(rig.command(Product::Tabyard)?)?;
    client.call("browser_navigate", json!({ "url": shop.url }))?;
    client.run_beside(rig.tabyard(&format!("open {}", shop.url)))?;
    std::thread::sleep(WARM_UP);
    println!("\n| Call | Over MCP (ms) | As a shell command (ms) |\n|---|--:|--:|");
    let mut is_slow = false;
    for (words, tool, arguments, proof) in [
        ("eval document.title", "browser_evaluate", json!({ "expression": "document.title" }), "Shop"),
        ("snapshot", "browser_snapshot", json!({}), "Send order"),
    ] {
        let both = |_| {
            let (direct, call) = timed(|| client.call(tool, arguments.clone()))?;
            let (printed, command) = timed(|| client.run_beside(rig.tabyard(words)))?;
            ensure!(direct.contains(proof) && printed.contains(proof), "a reply lacks {proof}");
            Ok((call, command))
        };
        let (calls, commands) = (0..SAMPLES).map(both).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let (call, command) = (median(calls), median(commands));
        println!("| `{words}` | {call:.1} | {command:.1} |");
        is_slow |= command - call > MOST_EXTRA_MS;
    }
    client.run_beside(rig.tabyard("stop"))?;
    Ok(is_slow.then_some("a shell command within 15 ms of its call"))
}
