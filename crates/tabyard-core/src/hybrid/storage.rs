//! Cookies and storage, each on its way to the side of its site.

use std::collections::BTreeMap;

use url::Url;

use super::call::RoutedCall;
use super::{Routing, Side};
use crate::action::{Cookie, ImportState, SetCookies, SiteState, StorageState};
use crate::{Action, Outcome, Output, Result, TabId};

impl RoutedCall<'_> {
    pub(super) async fn on_storage(&self, named: Option<TabId>, action: Action) -> Result<Outcome> {
        if self.session.routing != Routing::ByAddress {
            // No address tells the side, and the person's cookies must not mix with the others.
            return self.send(self.locate(named).await?.0, None, action).await;
        }
        match action {
            Action::SetCookies(set) => {
                self.store(StorageState::new().cookies(set.cookies), |part| SetCookies::new(part.cookies).into()).await
            }
            Action::ImportState(import) => self.store(import.state, |part| ImportState::new(part).into()).await,
            Action::GetCookies(ref get) if let Some(url) = &get.url => {
                self.send(self.session.side_of(url).await, None, action).await
            }
            names_no_site => self.on_both(names_no_site).await,
        }
    }

    async fn store(&self, state: StorageState, action_for: fn(StorageState) -> Action) -> Result<Outcome> {
        let cookies = self.by_side(state.cookies, Cookie::site).await;
        let sites = self.by_side(state.sites, SiteState::site).await;
        let mut merged = Outcome::new(Output::None);
        for ((side, cookies), sites) in Side::BOTH.into_iter().zip(cookies).zip(sites) {
            if !(cookies.is_empty() && sites.is_empty()) {
                let action = action_for(StorageState { cookies, sites });
                merged.notices.extend(self.send(side, None, action).await?.notices);
            }
        }
        Ok(merged)
    }

    /// In the order of [`Side::BOTH`].
    async fn by_side<T>(&self, items: Vec<T>, site_of: fn(&T) -> Option<Url>) -> [Vec<T>; 2] {
        let (mut sides, mut local, mut public) = (BTreeMap::new(), Vec::new(), Vec::new());
        for item in items {
            let site = site_of(&item);
            if let Some(url) = site.as_ref().filter(|_| !sides.contains_key(&site)) {
                sides.insert(site.clone(), self.session.side_of(url).await);
            }
            if sides.get(&site) == Some(&Side::Public) { &mut public } else { &mut local }.push(item);
        }
        [local, public]
    }
}
