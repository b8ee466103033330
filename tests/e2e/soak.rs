//! Many mixed calls while the browser keeps being killed. `cargo xtask soak` runs it, alone in its
//! process and with an empty temporary folder, since it measures both.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::join_all;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tabyard::ErrorCode;

use crate::support::{Agent, Page, eventually, is_running, processes_with};

const CALLS: u64 = 10_000;
const WARM_UP: u64 = 1000;
const SESSIONS: u64 = 8;
/// A kill comes once in so many calls, on average.
const KILL_ONE_IN: u64 = 300;
const MOST_GROWTH_KIB: u64 = 10 << 10;
const PAGE: &str =
    "<title>Soak</title><input id=name aria-label=Name><input id=file type=file><select><option>A<option>B</select>
    <button id=log onclick='console.log(Math.random())'>Log</button><a id=get href=rows>Rows</a>
    <iframe src=$OTHER/inner></iframe><div style='height: 3000px'></div>";

/// The same scrambled number for the same call, run after run.
fn chance(call: u64) -> u64 {
    let mixed = (call ^ (call >> 7)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 24
}

fn step(number: u64, url: &str) -> (&'static str, Value) {
    match number % 20 {
        0 | 1 => ("navigate", json!({ "url": url })),
        2..=4 => ("snapshot", json!({})),
        5..=7 => ("click", json!({ "selector": "#log" })),
        8 | 9 => ("type", json!({ "selector": "#name", "text": number.to_string() })),
        10 => ("select_option", json!({ "selector": "select", "value": "B" })),
        11 => ("evaluate", json!({ "expression": "'word '.repeat(10000)" })),
        12 => ("get_content", json!({})),
        13 => ("events", json!({})),
        14 => ("tabs", json!({})),
        15 => ("scroll", json!({ "deltaY": 200 })),
        16 => ("press", json!({ "key": "Tab" })),
        17 => ("screenshot", json!({})),
        18 => ("upload_file", json!({ "selector": "#file", "path": "note.txt" })),
        _ => ("download", json!({ "selector": "#get" })),
    }
}

fn resident_kib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

fn count(folder: impl AsRef<std::path::Path>) -> usize {
    std::fs::read_dir(folder).unwrap().count()
}

#[tokio::test]
#[ignore = "takes minutes: run `cargo xtask soak`"]
async fn soak() {
    let (temporary, descriptors) = (std::env::temp_dir(), count("/proc/self/fd"));
    let our_profile = format!("--user-data-dir={}/", temporary.display());
    let agent = Agent::new().await;
    let listening = count("/proc/self/fd") - descriptors;
    let url = agent.site.serve("index", PAGE);
    agent.site.serve("inner", "<button>Inside</button>");
    agent.site.serve("rows", Page::attachment("rows.csv", "a,b"));
    std::fs::write(agent.path("note.txt"), "note").unwrap();

    let (calls, warm, results) = (AtomicU64::new(0), AtomicU64::new(0), Mutex::new(BTreeMap::<_, u64>::new()));
    let note = |result: &str| *results.lock().unwrap().entry(result.to_owned()).or_default() += 1;
    let work = async |session: u64| {
        let mut has_page = false;
        while let call @ ..CALLS = calls.fetch_add(1, Ordering::Relaxed) {
            if call == WARM_UP {
                warm.store(resident_kib(), Ordering::Relaxed);
            }
            if chance(!call).is_multiple_of(KILL_ONE_IN) {
                for (id, _) in
                    processes_with(&our_profile).into_iter().filter(|(_, command)| !command.contains("--type="))
                {
                    let _ = kill_process(Pid::from_raw(id as i32).unwrap(), Signal::KILL);
                    note("kills");
                }
            }
            let (tool, mut arguments) = step(if has_page { chance(call) } else { 0 }, &url);
            arguments["session"] = session.to_string().into();
            let reply = agent.call(tool, arguments).await;
            assert!(matches!(reply.error, None | Some(ErrorCode::SessionLost)), "call {call}, {tool}: {}", reply.text);
            has_page = reply.error.is_none();
            note(if has_page { "succeeded" } else { "SESSION_LOST" });
        }
    };
    join_all((0..SESSIONS).map(work)).await;
    let (warm, end) = (warm.into_inner(), resident_kib());
    println!("{:?}; memory {warm} KiB after {WARM_UP} calls and {end} KiB at the end", results.lock().unwrap());
    let count_of = |result: &str| results.lock().unwrap().get(result).copied().unwrap_or_default();
    assert!(count_of("kills") >= CALLS / KILL_ONE_IN / 2 && count_of("succeeded") >= CALLS * 9 / 10);
    assert!(end <= warm + MOST_GROWTH_KIB);

    agent.tools.close().await.unwrap();
    drop(agent);
    eventually("every browser process to end", async || !is_running(&temporary.to_string_lossy())).await;
    eventually("every descriptor to close", async || count("/proc/self/fd") <= descriptors + listening).await;
    let left: Vec<_> = std::fs::read_dir(&temporary).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(left.is_empty(), "{left:?}");
}
