//! The engine's protocol for a session, in BiDi.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tabyard_core::action::{Cookie, Emulation, Permission};
use tabyard_core::internal::lock;
use tabyard_core::{Action, Error, ErrorCode, TabId, async_trait, outcome};
use tabyard_engine::{Attempt, Fault, Roster, Sent, SessionProtocol, SessionRun, SessionState, StoredCookie};
use tokio::time::Instant;
use url::Url;

use super::Session;
use super::cookies::in_bidis_terms;
use crate::tab::BidiTab;

/// The call's own deadline comes first.
const CLEARING_TIME: Duration = Duration::from_secs(600);

#[async_trait]
impl SessionProtocol for Session {
    type Tab = BidiTab;

    fn state(&self) -> &SessionState {
        &self.state
    }

    fn with_roster<T>(&self, work: impl FnOnce(&mut Roster<BidiTab>) -> T) -> T {
        work(&mut lock(&self.tabs).roster)
    }

    fn has_ended(&self) -> bool {
        lock(&self.tabs).has_ended
    }

    fn is_connected(&self) -> bool {
        self.client().outbox().is_open()
    }

    async fn disconnected(&self) -> Error {
        self.client().outbox().closed().await;
        self.client().outbox().loss()
    }

    async fn close(&self) {
        self.close_tabs().await;
    }

    fn abandon(&self) {
        drop(self.close_tabs());
    }

    async fn prepare_for(&self, _: &Action) -> Attempt<()> {
        self.shared.separate_senders(false).await;
        Ok(())
    }

    async fn create_tab(&self) -> Attempt<Arc<BidiTab>> {
        self.open_blank_tab().await
    }

    fn give_up(&self, tab: &BidiTab) -> Sent {
        tab.close()
    }

    async fn raise(&self, tab: &BidiTab) -> Attempt<()> {
        tab.take_focus().await;
        Ok(())
    }

    async fn describe(&self, tabs: &[Arc<BidiTab>]) -> Attempt<Vec<outcome::Tab>> {
        Ok(join_all(tabs.iter().map(|tab| tab.describe())).await)
    }

    async fn explain_missing(&self, id: &TabId) -> Fault {
        if self.shared.link.tab_of(id.as_str()).is_some_and(|tab| tab.state.id == *id) {
            let message = format!("The tab {id} does not belong to this session");
            return Error::new(ErrorCode::NotOwner, message, "List the tabs and use one of this session's").into();
        }
        lock(&self.tabs).roster.explain_missing(id).into()
    }

    async fn prepare_to_act(&self, tab: &BidiTab) {
        tab.take_focus().await;
    }

    async fn cookies(&self, url: Option<&Url>) -> Attempt<Vec<Cookie>> {
        self.cookies_for(url).await
    }

    async fn set_cookie(&self, cookie: &Cookie) -> Attempt<bool> {
        match self.store(in_bidis_terms(cookie)).await {
            Err(Fault::Rejected(_)) => Ok(false),
            stored => stored.map(|()| true),
        }
    }

    async fn copy_cookies(&self) -> Attempt<Vec<StoredCookie>> {
        self.stored_cookies().await
    }

    fn restore_cookie(&self, cookie: StoredCookie) -> Sent {
        self.store(cookie.into())
    }

    async fn clear_cookies(&self) -> Attempt<()> {
        self.delete_cookies().await
    }

    async fn clear_storage(&self) -> Attempt<Option<&'static str>> {
        let clear = |tab: Arc<BidiTab>, _| async move { tab.top_realm().command("clearStorage", Vec::new()).await };
        SessionRun::new(self)
            .in_empty_pages(&self.shared.memory().sites.all(), Instant::now() + CLEARING_TIME, clear)
            .await?;
        // Session storage belongs to a tab, and can be reached only while its site is shown there.
        for tab in self.own_tabs().iter().filter(|tab| !tab.state.read(|status| status.is_interrupted())) {
            let _ = tab.glimpse("sessionStorage.clear()").await;
        }
        Ok(None)
    }

    fn limits_of(&self, changes: &Emulation) -> Vec<String> {
        let limits = [
            (changes.offline == Some(true), "In this browser, service workers stay online."),
            (
                changes.permissions.contains_key(&Permission::ClipboardRead),
                "`clipboard-read` has no effect, since Firefox has no such permission.",
            ),
        ];
        limits.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.to_owned()).collect()
    }

    fn emulate_in(&self, tab: &BidiTab, before: &Emulation) -> Sent {
        tab.emulate_instead_of(before)
    }

    async fn emulate_instead_of(&self, before: &Emulation) -> Attempt<()> {
        let sites = self.shared.memory().sites.all();
        join_all(sites.iter().map(|site| self.shared.set_permissions(site, before))).await;
        Ok(())
    }

    async fn renew_interception(&self) {
        join_all(self.own_tabs().iter().map(|tab| tab.bypass_cache_for_mocks())).await;
    }
}
