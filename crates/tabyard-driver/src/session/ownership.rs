//! How a tab comes to be a session's, and why one is not.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Result, Role, TabId};
use tabyard_engine::{Attempt, Fault, OnDrop, TabEvent, TabOwnership, shown_url};
use tokio::time::timeout;

use super::Session;
use super::popups::{opener_among, receive};
use super::tab_list::TabList;
use crate::Jar;
use crate::tab::{Attached, CdpTab, TargetInfo};

/// In a browser that is not shared.
const MAX_TABS: usize = 50;
const LIST_THEM: &str = "List the tabs and use one of this session's";
/// A tab that is asleep or shows a dialog does not answer.
const FINDING_TIMEOUT: Duration = Duration::from_secs(3);

impl Session {
    /// Takes a newly attached page if it is this session's.
    pub(crate) fn claim(&self, attached: &Attached) -> bool {
        let (info, link) = (&attached.target_info, &self.shared.link);
        let id = &info.target_id;
        let mut tabs = lock(&self.tabs);
        let in_our_context = match &self.shared.browser_context {
            Some(context) => info.browser_context_id.as_ref() == Some(context),
            None => link.traits.jar == Jar::Whole,
        };
        let expected = tabs.expected.remove(id);
        let is_ours_anyway = in_our_context || expected.is_some();
        let may_be_popup =
            expected.is_none_or(|ownership| ownership == TabOwnership::Opened && info.opener_id.is_some());
        let opener = opener_among(&tabs.roster.open, info, in_our_context).cloned().filter(|_| may_be_popup);
        if tabs.roster.get(id).is_some() || !(is_ours_anyway || opener.is_some()) {
            return false;
        }
        if !tabs.claims.contains_key(id) {
            match link.claims.take(id, TabOwnership::Opened) {
                Some(claim) => drop(tabs.claims.insert(id.clone(), claim)),
                // Another session is adopting what the person once opened from a tab that is now ours.
                None if !is_ours_anyway => return false,
                None => {}
            }
        }
        if let Some(opener) = &opener {
            opener.state.apply(TabEvent::PopupOpened { id: id.clone(), url: info.url.clone() });
        }

        let tab =
            CdpTab::start(self.shared.clone(), attached, opener.as_deref(), expected.unwrap_or(TabOwnership::Opened));
        let admission = self.admit_tab(&tabs);
        if let Some(opener) = opener.filter(|_| link.traits.sharing.is_some() || admission.is_err()) {
            let is_guarded = attached.waiting_for_debugger || info.url == "about:blank";
            receive(tab.clone(), opener, is_guarded, admission);
        }
        // A link that a script opens with a modifier key names no opener, which would be told otherwise.
        let is_new = self.shared.browser_context.is_some() || attached.waiting_for_debugger;
        if tabs.has_ended || (is_new && tab.opener.is_none() && tabs.roster.open.len() >= self.most_tabs()) {
            drop(tab.give_up());
        }
        tabs.roster.open.push(tab);
        true
    }

    fn most_tabs(&self) -> usize {
        self.shared.link.traits.sharing.as_ref().map_or(MAX_TABS, |sharing| sharing.max_tabs)
    }

    fn admit_tab(&self, tabs: &TabList) -> Result<()> {
        let most = self.most_tabs();
        let hint = match &self.shared.link.traits.sharing {
            Some(_) => "Close one first, or have the provider's `max_tabs` raised",
            None => "Close one first",
        };
        if tabs.roster.open.len() + tabs.coming < most {
            return Ok(());
        }
        let message = format!("A session may have {most} tabs in this browser, and this would be one more");
        Err(Error::new(ErrorCode::QuotaExceeded, message, hint))
    }

    /// Holds a place for one more tab until dropped, so that concurrent calls cannot pass the quota together.
    pub(super) fn reserve_place(&self) -> Result<impl Drop + Send + '_> {
        let mut tabs = lock(&self.tabs);
        self.admit_tab(&tabs)?;
        tabs.coming += 1;
        Ok(OnDrop(|| lock(&self.tabs).coming -= 1))
    }

    /// Whether the page is any session's, in this program or another.
    pub(super) fn is_claimed(&self, page: &TargetInfo) -> bool {
        page.claimed || self.shared.link.claims.is_taken(&page.target_id)
    }

    pub(super) fn require_main(&self, event: &str) -> Result<()> {
        if self.role == Role::Main {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::AdoptNotAllowed,
            format!("A child session may not {event}"),
            "Open a tab of your own",
        ))
    }

    /// The error for a call that names a tab which the session does not have.
    pub(super) async fn explain_unknown(&self, id: &TabId) -> Fault {
        match self.users_page(id).await {
            Ok(_) => Error::new(ErrorCode::NotOwner, format!("The tab {id} is the user's"), LIST_THEM).into(),
            Err(fault) => fault,
        }
    }

    /// The page of this id, if it exists and is no session's.
    async fn users_page(&self, id: &TabId) -> Attempt<TargetInfo> {
        let page = self.pages().await?.into_iter().find(|page| page.target_id == *id);
        match page {
            Some(page) if self.is_claimed(&page) || self.shared.browser_context.is_some() => Err(not_owner(id).into()),
            Some(page) if !page.is_restricted() => Ok(page),
            _ => Err(lock(&self.tabs).roster.explain_missing(id).into()),
        }
    }

    pub(super) async fn take_over(&self, id: &TabId) -> Attempt<Arc<CdpTab>> {
        let page = self.users_page(id).await?;
        self.require_main("take over one of the user's tabs")?;
        let place = self.reserve_place()?;
        // Naming it is like navigating there, and opens a private address in the same way.
        if let Some(url) = shown_url(&page.url) {
            self.shared.policy.admit(&url).await?;
            // Its frames were loaded unseen, and may be from anywhere.
            self.shared.separate_senders(true).await;
        }
        let link = &self.shared.link;
        let claim = link.claims.take(id, TabOwnership::Adopted).ok_or_else(|| not_owner(id))?;
        {
            let mut tabs = lock(&self.tabs);
            tabs.expected.insert(id.clone(), TabOwnership::Adopted);
            tabs.claims.insert(id.clone(), claim);
        }
        let _unless_attached = OnDrop(|| {
            let mut tabs = lock(&self.tabs);
            if tabs.expected.remove(id).is_some() {
                tabs.claims.remove(id);
            }
        });
        match link.browser.send("Target.attachToTarget", json!({ "targetId": id, "flatten": true })).await {
            Err(Fault::Rejected(rejection)) => {
                // It may have closed, or gone to another program, since it was listed.
                self.users_page(id).await?;
                let message = format!("The browser does not let the tab {id} be driven: {}", rejection.text);
                return Err(Error::new(ErrorCode::Blocked, message, "Open its address in a tab of your own").into());
            }
            attached => attached?,
        }
        drop(place);
        let tab = self.own_tab(id).ok_or(Fault::Detached)?;
        self.state.tell(format!("Adopted the user's tab targetId={id}. It stays open when this session ends."));
        // It goes on after the wait, or the call, has ended: the page is not known without it.
        let finding = tokio::spawn({
            let tab = tab.clone();
            async move { tab.find_present_page().await }
        });
        let _ = timeout(FINDING_TIMEOUT, finding).await;
        Ok(tab)
    }

    /// Closes the tabs that a killed program opened in this browser.
    pub(super) async fn close_abandoned_tabs(&self) -> Attempt<()> {
        let link = &self.shared.link;
        let mut abandoned = link.claims.abandoned();
        if abandoned.is_empty() {
            return Ok(());
        }
        let pages = self.pages().await?;
        abandoned.retain(|id| pages.iter().any(|page| page.target_id == *id));
        self.keep_browser_open(&abandoned).await?;
        let close = async |id: &TabId| {
            let _claim = link.claims.take(id, TabOwnership::Opened)?;
            link.browser.send("Target.closeTarget", json!({ "targetId": id })).await.ok()
        };
        join_all(abandoned.iter().map(close)).await;
        Ok(())
    }
}

/// Explains a timeout in an adopted tab that has never told of its page.
pub(super) fn blame_sleep(tab: &CdpTab, error: Error) -> Error {
    let is_silent = tab.state.ownership == TabOwnership::Adopted && !tab.details.borrow().has_page;
    if error.code() != ErrorCode::Timeout || !is_silent {
        return error;
    }
    let message = "The user's tab does not answer: the browser has put it to sleep, or it shows a dialog";
    Error::new(error.code(), message, "Ask the user to look at it, or open its address in a tab of your own")
}

fn not_owner(id: &TabId) -> Error {
    Error::new(ErrorCode::NotOwner, format!("The tab {id} does not belong to this session"), LIST_THEM)
}
