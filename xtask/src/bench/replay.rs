//! What replaying a flow costs beyond its calls.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use super::client::Client;
use super::product::{Product, Rig};
use super::shop::{FIELDS, Shop};
use super::steps::WARM_UP;
use super::{median, timed};

const HIGHEST_RATIO: f64 = 1.2;
const SAMPLES: usize = 40;

/// Names the target if it is missed.
pub(super) fn overhead(rig: &Rig, shop: &Shop) -> Result<Option<&'static str>> {
    let step = |tool: &str, arguments| json!({ "tool": format!("browser_{tool}"), "arguments": arguments });
    let mut steps = vec![step("navigate", json!({ "url": shop.url }))];
    steps
        .extend(FIELDS.map(|(name, text)| step("type", json!({ "selector": format!("[name={name}]"), "text": text }))));
    steps.push(step("select_option", json!({ "selector": "select", "value": "Fast" })));
    steps.extend(["[name=Gift]", "form button"].map(|selector| step("click", json!({ "selector": selector }))));
    let batch = json!({ "steps": steps });

    let mut client = Client::start(rig.command(Product::Tabyard)?)?;
    client.call("browser_batch", batch.clone())?;
    let order = shop.orders.recv_timeout(Duration::from_secs(5))?;
    client.call("browser_flow", json!({ "action": "save", "path": "order.json" }))?;
    std::thread::sleep(WARM_UP);

    let mut time_of = |tool, arguments| {
        let (_, time) = timed(|| client.call(tool, arguments))?;
        ensure!(shop.orders.try_recv()? == order, "{tool} has sent another order");
        Ok(time)
    };
    let both = |_| {
        Ok((
            time_of("browser_batch", batch.clone())?,
            time_of("browser_flow", json!({ "action": "run", "path": "order.json" }))?,
        ))
    };
    let (batches, replays) = (0..SAMPLES).map(both).collect::<Result<(Vec<_>, Vec<_>)>>()?;
    let (batch, replay) = (median(batches), median(replays));
    println!("\n| Steps | As a batch (ms) | As a flow (ms) | Ratio |\n|--:|--:|--:|--:|");
    println!("| {} | {batch:.1} | {replay:.1} | {:.2} |", steps.len(), replay / batch);
    Ok((replay > HIGHEST_RATIO * batch).then_some("a flow within 20% of a batch"))
}
