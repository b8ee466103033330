//! The tabs that a session may see.

use tabyard_core::action::TabScope;
use tabyard_core::outcome;
use tabyard_core::policy::displayed_url;

use super::Session;
use crate::fault::Step;
use crate::lock;
use crate::tab::{TargetInfo, Tenure, targets};

impl Session {
    /// Every page in the browser.
    pub(super) async fn pages(&self) -> Step<Vec<TargetInfo>> {
        targets(&self.shared.link.browser, "page").await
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
