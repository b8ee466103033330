//! The addresses of the hosts that a session's pages have asked for lately.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabyard_core::internal::{lock, look_up};
use tokio::sync::OnceCell;
use tokio::time::Instant;

/// A page asks one host for many things, and each would otherwise wait for a look-up of its own.
const KEPT_FOR: Duration = Duration::from_secs(30);
const MOST_KEPT: usize = 1024;

type Addresses = Arc<OnceCell<Vec<IpAddr>>>;

#[derive(Default)]
pub(crate) struct Names(Mutex<HashMap<String, (Instant, Addresses)>>);

impl Names {
    pub(super) async fn resolve(&self, name: &str) -> Vec<IpAddr> {
        let answer = {
            let mut names = lock(&self.0);
            let has_room = names.len() < MOST_KEPT;
            names.retain(|_, (asked, _)| has_room && asked.elapsed() < KEPT_FOR);
            names.entry(name.to_owned()).or_insert_with(|| (Instant::now(), Addresses::default())).1.clone()
        };
        answer.get_or_init(|| look_up(name)).await.clone()
    }
}
