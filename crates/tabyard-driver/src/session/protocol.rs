//! The engine's protocol for a session, in CDP.

use std::sync::Arc;

use serde_json::json;
use tabyard_core::action::{Cookie, Emulation, ReadCdpEvents, TabScope};
use tabyard_core::internal::lock;
use tabyard_core::{Action, Error, Outcome, TabId, async_trait, outcome};
use tabyard_engine::{Attempt, Fault, Roster, Sent, SessionProtocol, SessionState, StoredCookie, TabOwnership};
use tokio::time::Instant;
use url::Url;

use super::Session;
use super::ownership::blame_sleep;
use crate::tab::CdpTab;

#[async_trait]
impl SessionProtocol for Session {
    type Tab = CdpTab;

    fn state(&self) -> &SessionState {
        &self.state
    }

    fn with_roster<T>(&self, work: impl FnOnce(&mut Roster<CdpTab>) -> T) -> T {
        work(&mut lock(&self.tabs).roster)
    }

    fn has_ended(&self) -> bool {
        lock(&self.tabs).has_ended
    }

    fn is_connected(&self) -> bool {
        self.shared.link.browser.is_open()
    }

    async fn disconnected(&self) -> Error {
        self.shared.link.browser.closed().await;
        self.shared.link.browser.silence().into()
    }

    async fn close(&self) {
        self.close_tabs().await;
    }

    fn abandon(&self) {
        drop(self.send_closing_commands());
    }

    async fn prepare_for(&self, action: &Action) -> Attempt<()> {
        self.shared.separate_senders(false).await;
        self.shared.link.dialect().require_ready(self, action)
    }

    fn take_notices(&self) -> Vec<String> {
        self.shared.link.download_redirect.take_notices()
    }

    async fn read_raw_events(&self, tab: Option<&TabId>, read: &ReadCdpEvents, deadline: Instant) -> Attempt<Outcome> {
        self.cdp_events(tab, read, deadline).await
    }

    fn has_tabs(&self) -> bool {
        self.shared.link.has_tabs()
    }

    async fn create_tab(&self) -> Attempt<Arc<CdpTab>> {
        self.open_blank_tab().await
    }

    async fn prepare_to_close(&self, tab: &CdpTab) -> Attempt<()> {
        match tab.state.ownership {
            TabOwnership::Opened => self.keep_browser_open(std::slice::from_ref(&tab.state.id)).await,
            TabOwnership::Adopted => Ok(()),
        }
    }

    fn give_up(&self, tab: &CdpTab) -> Sent {
        Box::pin(tab.give_up())
    }

    async fn raise(&self, tab: &CdpTab) -> Attempt<()> {
        let link = &self.shared.link;
        if link.traits.may_raise_tabs {
            link.browser.send("Target.activateTarget", json!({ "targetId": tab.state.id })).await?;
        }
        Ok(())
    }

    async fn describe(&self, tabs: &[Arc<CdpTab>]) -> Attempt<Vec<outcome::Tab>> {
        self.describe_tabs(tabs).await
    }

    async fn list_tabs(&self, scope: TabScope) -> Attempt<Vec<outcome::Tab>> {
        self.tabs_in_sight(scope).await
    }

    async fn explain_missing(&self, id: &TabId) -> Fault {
        self.explain_unknown(id).await
    }

    async fn adopt(&self, id: &TabId) -> Attempt<Arc<CdpTab>> {
        if self.shared.link.traits.sharing.is_some() {
            self.take_over(id).await
        } else {
            Err(self.explain_unknown(id).await)
        }
    }

    async fn vet(&self, tab: &CdpTab) -> Attempt<()> {
        Ok(tab.vet_if_adopted().await?)
    }

    fn explain(&self, tab: &CdpTab, error: Error) -> Error {
        blame_sleep(tab, error)
    }

    async fn prepare_to_act(&self, _: &CdpTab) {
        if let Some(active_tabs) = &self.shared.link.active_tabs {
            active_tabs.remember(&self.shared.link.browser).await;
        }
    }

    async fn placed(&self, popup: &CdpTab) {
        let _ = popup.details.subscribe().wait_for(|details| !details.is_arriving).await;
    }

    async fn cookies(&self, url: Option<&Url>) -> Attempt<Vec<Cookie>> {
        self.plain_cookies(url).await
    }

    async fn unpartitioned_cookies(&self) -> Attempt<(Vec<Cookie>, usize)> {
        self.cookies_of_top_pages().await
    }

    async fn set_cookie(&self, cookie: &Cookie) -> Attempt<bool> {
        self.store_cookie(cookie).await
    }

    async fn copy_cookies(&self) -> Attempt<Vec<StoredCookie>> {
        self.cookies_in_full().await
    }

    fn restore_cookie(&self, cookie: StoredCookie) -> Sent {
        self.store_in_full(cookie)
    }

    async fn clear_cookies(&self) -> Attempt<()> {
        self.delete_cookies().await
    }

    async fn clear_storage(&self) -> Attempt<Option<&'static str>> {
        self.shared.link.dialect().clear_storage(self).await
    }

    fn limits_of(&self, changes: &Emulation) -> Vec<String> {
        self.emulation_limits(changes)
    }

    fn emulate_in(&self, tab: &CdpTab, before: &Emulation) -> Sent {
        tab.emulate_instead_of(before)
    }

    async fn emulate_instead_of(&self, before: &Emulation) -> Attempt<()> {
        self.emulate_in_context(before).await
    }

    async fn renew_interception(&self) {
        self.shared.renew_interception().await;
    }
}
