//! What the tests share.

mod agent;
pub(crate) mod camofox;
mod common_browser;
mod model;
mod person;
mod program;
mod server;
mod shell;
#[path = "../../../crates/tabyard/examples/demo/shop.rs"]
mod shop;
mod site;
mod tls;

use std::time::Duration;

pub(crate) use agent::{Agent, QUIET_SWITCH, light, on_firefox, on_the_shell, quiet, unfenced};
pub(crate) use model::{Asked, ScriptedModel};
pub(crate) use person::{PersonsBrowser, UNATTENDED};
pub(crate) use program::{Home, is_running, processes_with, run, run_with_input, workspace};
pub(crate) use server::Server;
pub(crate) use shell::Shell;
pub(crate) use shop::Shop;
pub(crate) use site::{Page, Site, serve_routes};
pub(crate) use tls::Certificates;

/// Only ever reached by a test that is failing.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) async fn in_time<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Waits for a state that announces itself to nobody, such as the end of another's process.
pub(crate) async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    in_time(what, async {
        while !holds().await {
            // A whole pause each time, since a check that blocks would otherwise leave other tasks no time.
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}

pub(crate) fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Moves this test's clock on. It runs between the jumps, since a real browser needs real time.
pub(crate) async fn let_pass(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub(crate) fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

/// The value that follows `name=` in a reply.
#[track_caller]
pub(crate) fn value_of(text: &str, name: &str) -> String {
    let (_, rest) = text.split_once(&format!("{name}=")).unwrap_or_else(|| panic!("no {name} in:\n{text}"));
    rest.split([' ', '\n', ']']).next().unwrap().trim_end_matches('.').to_owned()
}

/// Each route to a browser places this same order.
#[track_caller]
pub(crate) fn assert_ordered(shop: &Shop) {
    let order = serde_json::json!({
        "items": "sencha", "email": "buyer@example.test", "address": "1 Loop Road, Zürich",
        "card": "4242424242424242", "delivery": "express", "terms": "on",
    });
    assert_eq!(serde_json::json!(shop.orders()), serde_json::json!([order]));
}
