//! Chromium's CDP.

use std::time::Duration;

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tabyard_core::action::WaitUntil;
use tabyard_core::{Detail, async_trait};
use tabyard_engine::Attempt;
use tabyard_page::Reason;

use super::{Dialect, preload, unseen};
use crate::cdp::Channel;
use crate::realm::{Library, Realm};
use crate::session::Session;
use crate::tab::CdpTab;

const STORAGE_TYPES: &str = "local_storage,indexeddb,cache_storage,service_workers,file_systems";
/// Time for a page that has just woken to get to the tasks that are waiting.
const WAKING_TIME: Duration = Duration::from_millis(100);

pub(crate) struct Chromium;

#[async_trait]
impl Dialect for Chromium {
    fn lacks(&self) -> &'static [Detail] {
        &[]
    }

    fn cache_passes_gate(&self) -> bool {
        true
    }

    fn name_cause(&self, words: &str, cause: &str) -> String {
        words.replace("net::ERR_SOCKS_CONNECTION_FAILED", cause)
    }

    /// Before its first answer, a browser may be starting or waiting for a person's consent.
    fn on_connected(&self, browser: &Channel) {
        browser.expect_answers();
    }

    fn on_tab_attached(&self, tab: &CdpTab) {
        preload::register(&tab.channel, tab.state.id.as_str());
    }

    /// The download of an `<a download>` counts as a document too, but only one of those is held at a time.
    fn response_pattern(&self) -> Option<Value> {
        Some(json!({ "resourceType": "Document", "requestStage": "Response" }))
    }

    async fn load_library(&self, realm: &Realm, isolated: i64) -> Attempt<Library> {
        let mut object = None;
        if realm.owner.is_none() {
            object = realm.evaluate(&preload::take(), isolated).await?.into_object()?;
        }
        if object.is_none() {
            object = realm.evaluate(&preload::load(), isolated).await?.into_object()?;
        }
        Ok(Library { object: object.ok_or(Reason::Gone)?, context: Some(isolated) })
    }

    async fn reveal(&self, realm: &Realm) -> Attempt<bool> {
        unseen::reveal(realm).await
    }

    /// Terminating with no script running would end the next one, and crashes a renderer that is only slow to start.
    /// Unlike a ping, this command is answered from within a script.
    async fn until_interruptible(&self, tab: &CdpTab) {
        let interrupt = || tab.channel.send("Performance.getMetrics", json!({}));
        let _ = interrupt().await;
        // A page that has just woken may answer that command before the ping.
        tokio::time::sleep(WAKING_TIME).await;
        let _ = interrupt().await;
    }

    /// While the old page still loads, no event marks a navigation that leads nowhere. But the page answers again
    /// once the navigation is over.
    async fn navigation_lapsed(&self, tab: &CdpTab) {
        if !(tab.state.read(|status| status.page.stage < WaitUntil::Load) && tab.ping().await.is_ok()) {
            std::future::pending().await
        }
    }

    async fn clear_storage(&self, session: &Session) -> Attempt<Option<&'static str>> {
        let channel = &session.tab(None).await?.channel;
        let clear = |origin| {
            channel.send("Storage.clearDataForOrigin", json!({ "origin": origin, "storageTypes": STORAGE_TYPES }))
        };
        try_join_all(
            session.shared.memory.engine.sites.all().iter().map(|site| clear(site.origin().ascii_serialization())),
        )
        .await?;
        // Session storage belongs to a tab, and can be reached only while its site is shown there.
        for tab in session.own_tabs() {
            if !tab.state.read(|status| status.is_interrupted()) {
                // An extension has no `DOMStorage`. The script throws where there is no storage, as on an error page.
                let script = json!({ "expression": "sessionStorage.clear()", "silent": true });
                let _ = tab.channel.send("Runtime.evaluate", script).await;
            }
        }
        Ok(None)
    }
}
