//! How long a person in the live view waits to see a key.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::client::Client;
use super::median;
use super::product::{Product, Rig};
use super::shop::Shop;
use super::steps::WARM_UP;

const MOST_MS: f64 = 100.0;
const SAMPLES: usize = 40;

/// Runs in the view's page. It types a wide letter, and looks after each frame for more ink in the field than a caret has.
const MEASURE: &str = "(async () => {
    const context = document.querySelector('canvas').getContext('2d');
    const ink = () => context.getImageData(0, 0, 1280, 100).data.filter((shade, at) => at % 4 === 1 && shade < 100).length;
    const times = [];
    for (let at = 0; at < SAMPLES; at++) {
        await new Promise((resolve) => setTimeout(resolve, 200 + (at * 37) % 150));
        const [before, began] = [ink(), performance.now()];
        keys.dispatchEvent(new KeyboardEvent('keydown', { key: at % 2 ? 'Backspace' : 'M' }));
        let drawn = began;
        while (Math.abs(ink() - before) < 300) drawn = await new Promise((resolve) => {
            context.drawImage = (...given) => (delete context.drawImage, context.drawImage(...given), resolve(performance.now()));
        });
        times.push(Math.round(drawn - began));
    }
    return `times ${times.join(' ')} end`;
})()";

/// Names the target if it is missed.
pub(super) fn latency(rig: &Rig, shop: &Shop) -> Result<Option<&'static str>> {
    let mut person = Client::start(rig.command(Product::Tabyard)?)?;
    person.run_beside(rig.tabyard(&format!("open {}/field", shop.url)))?;
    person.call("browser_navigate", json!({ "url": person.run_beside(rig.tabyard("watch"))?.trim() }))?;
    for selector in ["#take", "text=Pause and take over", "canvas[data-drawn]"] {
        person.call("browser_click", json!({ "selector": selector }))?;
    }
    std::thread::sleep(WARM_UP);
    let expression = MEASURE.replace("SAMPLES", &SAMPLES.to_string());
    let reply = person.call("browser_evaluate", json!({ "expression": expression, "timeoutMs": 120_000 }))?;
    let words = reply.split_once("times ").and_then(|(_, rest)| rest.split_once(" end")).context("no times")?.0;
    let times = words.split(' ').map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    ensure!(times.len() == SAMPLES, "some keys were not timed");
    let (slowest, usual) = (times.iter().copied().fold(0.0, f64::max), median(times));
    println!(
        "\n| Keys | Median to the picture (ms) | Slowest (ms) |\n|--:|--:|--:|\n| {SAMPLES} | {usual:.0} | {slowest:.0} |"
    );
    person.run_beside(rig.tabyard("stop"))?;
    Ok((usual > MOST_MS).then_some("a key's picture within 100 ms"))
}
