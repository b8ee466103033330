//! A copy of a session's cookies and storage, so that its next browser is still signed in.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tabyard_core::action::ClearState;
use tabyard_core::internal::lock;
use tabyard_page::{Call, SiteStorage, StoreKind};
use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use url::Url;

use super::{Profile, SessionProtocol, SessionRun, StoredCookie, blank_page};
use crate::{ActionRun, Attempt, Health, Navigation, OnDrop, Protocol, TabState};

/// After an action, a copy is made at each of these times, since a sign-in's answer comes later. The last repeats.
const PAUSES: [Duration; 3] = [Duration::from_millis(400), Duration::from_secs(2), Duration::from_secs(30)];
/// A quick series of actions has its cookies copied no more often than this.
const COOKIE_PAUSE: Duration = Duration::from_millis(100);
/// While pages are in use, a copy takes only small stores and no caches, and passes over a busy page.
const IN_USE: Allowance = Allowance { bytes: 1 << 20, has_caches: false, time: Duration::from_secs(2) };
const AT_REST: Allowance = Allowance { bytes: 16 << 20, has_caches: true, time: Duration::from_secs(10) };
pub(super) const FOR_EXPORT: Allowance = Allowance { has_caches: false, ..AT_REST };
const MOST_BYTES: usize = 64 << 20;
/// Each costs a page load to read or to write.
const MOST_ORIGINS: usize = 50;

/// What reading one page's storage may take.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    bytes: usize,
    has_caches: bool,
    time: Duration,
}

/// A copy of cookies and storage. Sessions on one profile share it.
#[derive(Default)]
pub struct SiteData {
    saved: Mutex<Saved>,
    /// The origins that have had input since their storage was last read, each with the time of the latest.
    uncopied: std::sync::Mutex<HashMap<String, Instant>>,
}

impl fmt::Debug for SiteData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SiteData").finish_non_exhaustive()
    }
}

impl SiteData {
    /// Once the guard is dropped, the storage of the page that the tab shows now counts as changed.
    pub(super) fn expect_input(&self, tab: &TabState) -> impl Drop + use<'_> {
        let shown = tab.read(|status| Url::parse(&status.url)).ok().filter(|url| url.scheme().starts_with("http"));
        let origin = shown.map(|url| url.origin().ascii_serialization());
        OnDrop(move || lock(&self.uncopied).extend(origin.clone().zip(Some(Instant::now()))))
    }
}

#[derive(Default)]
struct Saved {
    cookies: Vec<StoredCookie>,
    /// The one read last comes first.
    storage: Vec<KeptSite>,
    /// Whether a whole site could not be kept.
    is_partial: bool,
    /// Whether the browser was left in good order, so that a profile on disk has all that it would keep.
    is_flushed: bool,
    /// The browser that holds all this now, for a profile that several sessions use.
    holder: Option<Weak<dyn Any + Send + Sync>>,
}

struct KeptSite {
    storage: SiteStorage,
    /// Whether every part was read the last time. One that was not may be here as it was before.
    is_current: bool,
}

impl KeptSite {
    fn size(&self) -> usize {
        let parts = self.storage.parts.iter().filter_map(|part| part.saved.as_ref());
        parts.chain(&self.storage.local).map(|text| text.expose().len()).sum()
    }
}

impl Saved {
    fn keep(&mut self, mut read: SiteStorage) {
        let at = self.storage.iter().position(|site| site.storage.origin == read.origin);
        let is_current = read.parts.iter().all(|part| part.saved.is_some());
        for old in at.into_iter().flat_map(|at| self.storage.remove(at).storage.parts) {
            let same = read.parts.iter_mut().find(|part| (part.kind, &part.name) == (old.kind, &old.name));
            if let Some(unread) = same.filter(|part| part.saved.is_none()) {
                *unread = old;
            }
        }
        if read.local.is_some() || !read.parts.is_empty() {
            self.storage.insert(0, KeptSite { storage: read, is_current });
        }
        while self.storage.len() > MOST_ORIGINS || self.storage.iter().map(KeptSite::size).sum::<usize>() > MOST_BYTES {
            self.storage.pop();
            self.is_partial = true;
        }
    }
}

/// Copies what the session's actions may have changed, until the session ends.
pub(super) async fn keep_copying<S: SessionProtocol>(session: Weak<S>, acted: Arc<Notify>) -> Option<()> {
    let live = || session.upgrade().filter(|session| !session.has_ended());
    let (mut round, mut due) = (PAUSES.len() - 1, Instant::now() + PAUSES[PAUSES.len() - 1]);
    loop {
        if timeout_at(due, acted.notified()).await.is_ok() && Instant::now() < due {
            (round, due) = (0, due.min(Instant::now() + PAUSES[0]));
            SessionRun::new(&*live()?).copy_site_data(&[], IN_USE).await;
            sleep(COOKIE_PAUSE).await;
        } else {
            let session = live()?;
            let run = SessionRun::new(&*session);
            run.copy_site_data(&run.own_tabs(), IN_USE).await;
            round = (round + 1).min(PAUSES.len() - 1);
            due = Instant::now() + PAUSES[round];
        }
    }
}

impl<S: SessionProtocol> SessionRun<'_, S> {
    /// A person's own profile keeps its data by itself.
    pub(super) fn keeps_site_data(&self) -> bool {
        !matches!(self.state.profile, Profile::Persons)
    }

    async fn copy_site_data(&self, tabs: &[Arc<S::Tab>], allowance: Allowance) {
        // Held throughout, so that what was read before a clearing cannot be kept after it.
        let mut saved = self.state.site_data.saved.lock().await;
        let began = Instant::now();
        let read = join_all(tabs.iter().map(|tab| read_storage(tab.state(), allowance))).await;
        for site in read.into_iter().flatten() {
            lock(&self.state.site_data.uncopied).retain(|origin, input| *origin != site.origin || *input > began);
            saved.keep(site);
        }
        // A profile drops its session cookies with its last tab, so what is read after the end is not the session's.
        if let Ok(cookies) = self.protocol.copy_cookies().await
            && !self.protocol.has_ended()
        {
            (saved.cookies, saved.is_flushed) = (cookies, false);
        }
    }

    /// A page that has had input may hold a sign-in that no copy has yet.
    pub(super) async fn copy_before_leaving(&self, tab: &Arc<S::Tab>, destination: &Url) {
        if self.keeps_site_data()
            && tab.state().read(|status| status.page.has_input)
            && !tab.state().shows_origin_of(destination)
        {
            let _ = timeout(COOKIE_PAUSE, self.copy_site_data(std::slice::from_ref(tab), IN_USE)).await;
        }
    }

    pub(super) async fn clear_with_copy<T>(&self, clear: &ClearState, clearing: impl Future<Output = T>) -> T {
        let mut saved = self.state.site_data.saved.lock().await;
        if clear.cookies {
            saved.cookies.clear();
        }
        if clear.storage {
            (saved.storage, saved.is_partial) = (Vec::new(), false);
            lock(&self.state.site_data.uncopied).clear();
        }
        clearing.await
    }

    /// Makes the last copy. It visits each origin that a tab has shown, so the session's tabs must be done with.
    pub(super) async fn save_site_data(&self, deadline: Instant) {
        let mut saved = self.state.site_data.saved.lock().await;
        let mut unread = self.memory.sites.of_tabs();
        let read_all = async {
            saved.cookies = self.protocol.copy_cookies().await.ok()?;
            for site in join_all(self.own_tabs().iter().map(|tab| read_storage(tab.state(), AT_REST)))
                .await
                .into_iter()
                .flatten()
            {
                unread.retain(|origin| origin.origin().ascii_serialization() != site.origin);
                saved.keep(site);
            }
            if unread.is_empty() {
                return Some(true);
            }
            let tab =
                if self.protocol.has_tabs() { self.protocol.create_tab().await } else { self.tab(None).await }.ok()?;
            let mut has_all = unread.len() <= MOST_ORIGINS;
            for origin in &unread[unread.len().saturating_sub(MOST_ORIGINS)..] {
                let read = async {
                    ActionRun::new(&*tab, deadline)
                        .show_empty_page(origin)
                        .await
                        .ok()
                        .and(read_storage(tab.state(), AT_REST).await)
                };
                has_all &= read.await.map(|site| saved.keep(site)).is_some();
            }
            Some(has_all)
        };
        let has_all = timeout_at(deadline, read_all).await == Ok(Some(true));
        (saved.is_partial, saved.is_flushed) = (saved.is_partial || !has_all, true);
        lock(&self.state.site_data.uncopied).clear();
    }

    /// Gives a new browser what the last one held, and says how that went. Nothing if there is nothing to tell.
    pub(super) async fn restore_site_data(&self, deadline: Instant) -> Option<&'static str> {
        let mut saved = self.state.site_data.saved.lock().await;
        if let Profile::Shared { browser, .. } = &self.state.profile
            && saved.holder.replace(browser.clone()).is_some_and(|holder| holder.ptr_eq(browser))
        {
            return None;
        }
        let restore =
            async { self.restore_cookies(&saved).await & self.restore_storage(&saved.storage, deadline).await };
        let is_current = std::mem::take(&mut *lock(&self.state.site_data.uncopied)).is_empty();
        let is_whole = timeout_at(deadline, restore).await == Ok(true) && is_current;
        // A fill may empty the caches because a script has written to them, and they must not come back after that.
        saved.storage.iter_mut().for_each(|site| site.storage.parts.retain(|part| part.kind != StoreKind::Cache));
        Some(match is_whole && !saved.is_partial && saved.storage.iter().all(|site| site.is_current) {
            true => "Its cookies and storage are back.",
            false => "Its cookies and storage are back but for some, so a site may ask to sign in again.",
        })
    }

    async fn restore_cookies(&self, saved: &Saved) -> bool {
        let identity = |cookie: &StoredCookie| {
            json!(["name", "domain", "path", "partitionKey"].map(|key| cookie.get(key))).to_string()
        };
        // Another program may have used the profile since, and what it left is newer.
        let present =
            if saved.is_flushed { self.protocol.copy_cookies().await.unwrap_or_default() } else { Vec::new() };
        let present: HashSet<_> = present.iter().map(identity).collect();
        let missing = saved.cookies.iter().filter(|cookie| !present.contains(&identity(cookie)));
        join_all(missing.map(|cookie| self.protocol.restore_cookie(cookie.clone()))).await.iter().all(Attempt::is_ok)
    }

    async fn restore_storage(&self, storage: &[KeptSite], deadline: Instant) -> bool {
        if storage.is_empty() {
            return true;
        }
        // The tab stays, since a profile drops its session cookies with its last window.
        let Ok(tab) = self.tab(None).await else { return false };
        let mut is_whole = true;
        for KeptSite { storage: site, .. } in storage {
            let restore = async {
                ActionRun::new(&*tab, deadline).show_empty_page(&Url::parse(&site.origin).ok()?).await.ok()?;
                let calls = site.local.iter().map(Call::restore_local_storage);
                let parts = site.parts.iter().filter(|part| part.saved.is_some());
                for call in calls.chain(parts.map(Call::restore_part)) {
                    tab.state().top_document().call(call).await.ok()?;
                }
                Some(())
            };
            is_whole &= restore.await.is_some();
        }
        let _ = ActionRun::new(&*tab, deadline).perform(blank_page().into()).await;
        let _ = tab.clear_history().await;
        is_whole
    }
}

fn answers(tab: &TabState) -> bool {
    tab.read(|status| {
        status.health == Health::Alive && status.dialog.is_none() && status.navigation == Navigation::None
    })
}

pub(super) async fn read_storage(
    tab: &TabState,
    Allowance { bytes, has_caches, time }: Allowance,
) -> Option<SiteStorage> {
    let is_a_site = tab.read(|status| status.url.starts_with("http") && status.page.unreachable.is_none());
    (is_a_site && answers(tab)).then_some(())?;
    let read = timeout(time, tab.top_document().call(Call::save_storage(bytes, has_caches))).await.ok()?.ok()?;
    // A sandboxed page has an origin of its own, and no storage.
    Url::parse(&read.origin).is_ok().then_some(read)
}
