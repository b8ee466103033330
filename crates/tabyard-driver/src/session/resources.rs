//! Judging what a page loads, before a gate does or where there is none.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabyard_core::Result;
use tabyard_core::internal::{ResolvedHost, lock, look_up};
use tokio::sync::OnceCell;
use tokio::time::Instant;
use url::{Host, Url};

use super::Shared;
use crate::tab::{CdpTab, HeldRequest};

/// A page asks one host for many things, and each would otherwise wait for a look-up of its own.
const KEPT_FOR: Duration = Duration::from_secs(30);
const MOST_KEPT: usize = 1024;

type Addresses = Arc<OnceCell<Vec<IpAddr>>>;

#[derive(Default)]
pub(super) struct Names(Mutex<HashMap<String, (Instant, Addresses)>>);

impl Names {
    async fn resolve(&self, name: &str) -> Vec<IpAddr> {
        let answer = {
            let mut names = lock(&self.0);
            let has_room = names.len() < MOST_KEPT;
            names.retain(|_, (asked, _)| has_room && asked.elapsed() < KEPT_FOR);
            names.entry(name.to_owned()).or_insert_with(|| (Instant::now(), Addresses::default())).1.clone()
        };
        answer.get_or_init(|| look_up(name)).await.clone()
    }
}

impl Shared {
    pub(crate) async fn check_resource(&self, tab: Option<&CdpTab>, request: &HeldRequest, url: &Url) -> Result<()> {
        let Some(host) = url.host().map(|host| host.to_owned()) else { return Ok(()) };
        self.policy.check_name(&host)?;
        let addresses = if let Host::Domain(name) = &host { self.memory.names.resolve(name).await } else { Vec::new() };
        self.policy.check_connection(&host, &addresses)?;
        self.check_sender(tab, request, url, &ResolvedHost::new(host, &addresses)).await
    }
}
