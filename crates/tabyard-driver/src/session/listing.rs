//! The tabs that a session may see.

use std::time::Duration;

use tabyard_core::action::{Glance, TabScope, View};
use tabyard_core::policy::displayed_url;
use tabyard_core::{TabId, outcome};
use tokio::time::Instant;

use super::Session;
use crate::action::ActionRun;
use crate::fault::Step;
use crate::lock;
use crate::tab::{TargetInfo, Tenure, targets};

/// Is kept back from a picture that does not come.
const LISTING_TIME: Duration = Duration::from_millis(500);

impl Session {
    /// Every page in the browser.
    pub(super) async fn pages(&self) -> Step<Vec<TargetInfo>> {
        targets(&self.shared.link.browser, "page").await
    }

    pub(super) async fn glance(&self, named: Option<&TabId>, glance: &Glance, deadline: Instant) -> Step<View> {
        let shown = {
            let tabs = lock(&self.tabs);
            let mut candidates = named.into_iter().chain(tabs.activated.iter().rev());
            candidates.find_map(|id| tabs.get(id)).or_else(|| tabs.opened().next_back().cloned())
        };
        let Some(shown) = shown else { return Ok(View::new(Vec::new())) };
        let mut image = None;
        if glance.picture {
            image = ActionRun::new(shown.clone(), deadline - LISTING_TIME).glance().await?;
        }
        // A person's tab may have gone to a page that the session must not see.
        for tab in self.own_tabs().iter().filter(|tab| tab.tenure == Tenure::Adopted) {
            tab.vet().await?;
        }
        let pages = self.pages().await?;
        let describe = |id: &TabId| {
            let page = pages.iter().find(|page| page.target_id == *id)?;
            Some(outcome::Tab::new(id.clone(), displayed_url(&page.url), page.title.clone()).active(*id == shown.id))
        };
        let tabs = self.own_tabs().iter().filter_map(|tab| describe(&tab.id)).collect();
        Ok(View::new(tabs).image(image).dialog(shown.read(|state| state.dialog.clone())))
    }

    pub(super) async fn list_tabs(&self, scope: TabScope) -> Step<Vec<outcome::Tab>> {
        let link = &self.shared.link;
        let sees_users = scope == TabScope::All && self.shared.context.is_none();
        if sees_users {
            self.require_main("list the user's tabs")?;
        }
        let fronts = match &link.fronts {
            Some(fronts) if sees_users => fronts.look(&link.browser).await,
            _ => Vec::new(),
        };
        let pages = self.pages().await?;
        self.replace_closed_active_tab();
        let tabs = lock(&self.tabs);
        let describe = |page: &TargetInfo, tenure: Option<Tenure>| {
            outcome::Tab::new(page.target_id.clone(), displayed_url(&page.url), page.title.clone())
                .active(tabs.activated.last() == Some(&page.target_id))
                .owned(tenure.is_some())
                .adopted(tenure == Some(Tenure::Adopted))
                .front(sees_users && (page.embedder_data.tab_active || fronts.contains(&page.target_id)))
                .browser(link.name.clone())
        };
        let own = tabs
            .open
            .iter()
            .filter_map(|tab| Some(describe(pages.iter().find(|page| page.target_id == tab.id)?, Some(tab.tenure))));
        let users = pages.iter().filter(|page| sees_users && !page.is_restricted() && !self.is_claimed(page));
        Ok(own.chain(users.map(|page| describe(page, None))).collect())
    }
}
