//! The tabs that a session may see.

use std::sync::Arc;

use tabyard_core::action::TabScope;
use tabyard_core::internal::lock;
use tabyard_core::outcome;
use tabyard_core::policy::displayed_url;
use tabyard_engine::{Attempt, TabOwnership};

use super::Session;
use crate::tab::{CdpTab, TargetInfo, targets};

impl Session {
    /// Every page in the browser.
    pub(crate) async fn pages(&self) -> Attempt<Vec<TargetInfo>> {
        targets(&self.shared.link.browser, "page").await
    }

    pub(super) async fn describe_tabs(&self, tabs: &[Arc<CdpTab>]) -> Attempt<Vec<outcome::Tab>> {
        // A person's tab may have gone to a page that the session must not see.
        for tab in tabs.iter().filter(|tab| tab.state.ownership == TabOwnership::Adopted) {
            tab.vet().await?;
        }
        let pages = self.pages().await?;
        let shown = tabs.iter().filter_map(|tab| pages.iter().find(|page| page.target_id == tab.state.id));
        Ok(shown
            .map(|page| outcome::Tab::new(page.target_id.clone(), displayed_url(&page.url), page.title.clone()))
            .collect())
    }

    pub(super) async fn tabs_in_sight(&self, scope: TabScope) -> Attempt<Vec<outcome::Tab>> {
        let link = &self.shared.link;
        let sees_users = scope == TabScope::All && self.shared.browser_context.is_none();
        if sees_users {
            self.require_main("list the user's tabs")?;
        }
        let active_tabs = match &link.active_tabs {
            Some(active_tabs) if sees_users => active_tabs.look(&link.browser).await,
            _ => Vec::new(),
        };
        let pages = self.pages().await?;
        self.run().replace_closed_active_tab();
        let tabs = lock(&self.tabs);
        let describe = |page: &TargetInfo, ownership: Option<TabOwnership>| {
            outcome::Tab::new(page.target_id.clone(), displayed_url(&page.url), page.title.clone())
                .active(tabs.roster.is_active(&page.target_id))
                .owned(ownership.is_some())
                .adopted(ownership == Some(TabOwnership::Adopted))
                .front(sees_users && (page.embedder_data.tab_active || active_tabs.contains(&page.target_id)))
                .browser(link.name.clone())
        };
        let own = tabs.roster.open.iter().filter_map(|tab| {
            Some(describe(pages.iter().find(|page| page.target_id == tab.state.id)?, Some(tab.state.ownership)))
        });
        let users = pages.iter().filter(|page| sees_users && !page.is_restricted() && !self.is_claimed(page));
        Ok(own.chain(users.map(|page| describe(page, None))).collect())
    }
}
