//! A session's cookies and storage: setting, clearing, exporting and importing them.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use futures_util::future::join_all;
use tabyard_core::action::{ClearState, Cookie, SiteState, StorageState};
use tabyard_core::event::EventFilter;
use tabyard_core::{Error, Outcome, Output};
use tabyard_page::{Call, SiteStorage, StoreKind};
use tokio::time::Instant;
use url::Url;

use super::site_data::{FOR_EXPORT, read_storage};
use super::{SessionProtocol, SessionRun};
use crate::{ActionRun, Attempt, OnDrop, Protocol};

impl<S: SessionProtocol> SessionRun<'_, S> {
    /// Stops at the first that the browser refuses.
    pub async fn set_cookies(&self, cookies: &[Cookie]) -> Attempt<()> {
        for cookie in cookies {
            if !self.protocol.set_cookie(cookie).await? {
                let message = format!("The browser refused the cookie `{}`; those before it were set", cookie.name);
                let hint = "Check its characters, size and domain; `SameSite=None` and the `__Host-` and `__Secure-` prefixes need `secure`";
                return Err(Error::invalid(message, hint).into());
            }
        }
        Ok(())
    }

    pub(super) async fn clear_state(&self, clear: &ClearState) -> Attempt<Outcome> {
        let mut outcome = Outcome::new(Output::None);
        if clear.cookies {
            self.protocol.clear_cookies().await?;
        }
        if clear.storage {
            outcome.notices.extend(self.protocol.clear_storage().await?.map(str::to_owned));
        }
        if clear.events {
            self.memory.events.read(&EventFilter::new(), 0, true);
            self.memory.requests.clear();
        }
        Ok(outcome)
    }

    pub(super) async fn export_state(&self, deadline: Instant) -> Attempt<Outcome> {
        let (cookies, partitioned) = self.protocol.unpartitioned_cookies().await?;
        let mut unread = self.memory.sites.of_tabs();
        let surplus = unread.drain(..unread.len().saturating_sub(StorageState::MOST_SITES)).len();
        let mut stored = Vec::new();
        for site in join_all(self.own_tabs().iter().map(|tab| read_storage(tab.state(), FOR_EXPORT)))
            .await
            .into_iter()
            .flatten()
        {
            // A person's tab may show a site that is not the session's.
            if let Some(at) = unread.iter().position(|origin| origin.origin().ascii_serialization() == site.origin) {
                unread.remove(at);
                stored.push(site);
            }
        }
        let read = |tab: Arc<S::Tab>, _| async move { Ok(read_storage(tab.state(), FOR_EXPORT).await) };
        let visited = self.in_empty_pages(&unread, deadline, read).await?;
        let unreadable = surplus + visited.iter().filter(|site| site.is_none()).count();
        stored.extend(visited.into_iter().flatten());
        let parts = stored.iter().flat_map(|site| &site.parts);
        let too_large = parts.filter(|part| part.kind == StoreKind::Database && part.saved.is_none()).count();
        let sites = stored.into_iter().filter_map(site_state).collect();
        let mut outcome = Outcome::new(Output::State(StorageState::new().cookies(cookies).sites(sites)));
        outcome.notices = counted([
            (partitioned, "partitioned cookie(s) of frames are left out."),
            (unreadable, "site(s) could not be read, and are left out."),
            (
                too_large,
                "database(s) are left out, for being over 16 MiB or holding a key that cannot leave the browser.",
            ),
        ]);
        Ok(outcome)
    }

    pub(super) async fn import_state(
        &self,
        StorageState { cookies, sites, .. }: StorageState,
        deadline: Instant,
    ) -> Attempt<Outcome> {
        // Setting a cookie that has expired would delete a newer one of its name.
        let (expired, cookies): (Vec<_>, Vec<_>) = cookies.into_iter().partition(has_expired);
        let mut refused = 0;
        for cookie in cookies {
            refused += usize::from(!self.protocol.set_cookie(&cookie).await?);
        }
        let origins: Vec<_> = sites.iter().filter_map(|site| Url::parse(site.origin.as_str()).ok()).collect();
        let write = |tab: Arc<S::Tab>, at: usize| {
            let is_in_use = tab.neighbours().iter().any(|other| other.state().shows_origin_of(&origins[at]));
            let call = Call::replace_storage(&sites[at], is_in_use);
            async move { tab.state().top_document().call(call).await }
        };
        let unwritten = self.in_empty_pages(&origins, deadline, write).await?.into_iter().sum();
        let mut outcome = Outcome::new(Output::None);
        outcome.notices = counted([
            (expired.len(), "cookie(s) have expired, so a site may ask to sign in again."),
            (refused, "cookie(s) were refused by the browser."),
            (unwritten, "database(s) could not be replaced. Close their sites' tabs, and load again."),
        ]);
        Ok(outcome)
    }

    /// Works on an empty page of each origin in turn, in a tab that no caller hears of. `work` gets the origin's index.
    pub async fn in_empty_pages<T, F: Future<Output = Attempt<T>>>(
        &self,
        origins: &[Url],
        deadline: Instant,
        work: impl Fn(Arc<S::Tab>, usize) -> F,
    ) -> Attempt<Vec<T>> {
        if origins.is_empty() {
            return Ok(Vec::new());
        }
        // A profile drops its session cookies with its last tab.
        self.tab(None).await?;
        let (tab, mut results) = (self.protocol.create_tab().await?, Vec::new());
        let closed_if_cancelled = OnDrop(|| drop(self.protocol.give_up(&tab)));
        for (at, origin) in origins.iter().enumerate() {
            ActionRun::new(&*tab, deadline).show_empty_page(origin).await.map_err(|fault| {
                let error = Error::from(fault);
                Error::new(
                    error.code(),
                    format!("A site's storage could not be reached. {}", error.message()),
                    "Allow more time",
                )
            })?;
            results.push(work(tab.clone(), at).await?);
        }
        std::mem::forget(closed_if_cancelled);
        self.remove(&tab).await.map(|()| results)
    }
}

/// `None` if it holds nothing.
fn site_state(SiteStorage { origin, local, parts }: SiteStorage) -> Option<SiteState> {
    let databases = parts.into_iter().filter(|part| part.kind == StoreKind::Database);
    let databases = databases.filter_map(|part| Some((part.name, part.saved?))).collect();
    let site = SiteState::new(origin.parse().ok()?).local_storage(local).databases(databases);
    (site.local_storage.is_some() || !site.databases.is_empty()).then_some(site)
}

fn counted(losses: [(usize, &str); 3]) -> Vec<String> {
    losses.into_iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{count} {words}")).collect()
}

/// Whether setting it would only delete another of its name.
pub fn has_expired(cookie: &Cookie) -> bool {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    cookie.expires.is_some_and(|expires| (0.0..now).contains(&expires))
}
