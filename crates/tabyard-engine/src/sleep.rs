//! Keeping a session's tabs while it has no browser, and bringing them back.

use std::fmt::{self, Write};
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use tabyard_core::action::{Navigate, Resize};
use tabyard_core::internal::lock;
use tabyard_core::outcome::Size;
use tabyard_core::policy::Route;
use tabyard_core::{Provenance, Secret, TabId};
use tabyard_page::Call;
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use crate::action::Drafts;
use crate::{ActionRun, Attempt, Protocol, Roster, StoredPage, TabOwnership};

/// A page that is stuck keeps only its address.
const PAGE_PATIENCE: Duration = Duration::from_secs(15);
const DOWNLOAD_TIME: Duration = Duration::from_secs(10);

/// A sleeping session's tabs.
#[derive(Debug)]
pub struct SavedTabs {
    /// Oldest first.
    pub tabs: Vec<SavedTab>,
    /// The id of the active one.
    pub active: Option<TabId>,
}

/// One tab of a sleeping session.
pub struct SavedTab {
    /// Its id as callers know it.
    pub id: TabId,
    size: Option<Size>,
    /// Without a page it is left as it is, and this says why.
    page: Result<SavedPage, TabRestored>,
}

struct SavedPage {
    url: Url,
    /// Stands in for the request, if that was a POST.
    response: Option<StoredPage>,
    session_storage: Option<Secret>,
    drafts: Option<Drafts>,
}

impl SavedTabs {
    /// Keeps the tabs and the unclaimed downloads in the session's memory. The tabs are then fit only to be closed.
    pub fn save<T: Protocol>(roster: &Roster<T>) -> impl Future<Output = ()> + use<T> {
        let (open, active) = (roster.open.clone(), roster.activated.last().cloned());
        async move {
            let Some(last) = open.last() else { return };
            let memory = &last.state().session.memory;
            let tabs = join_all(open.iter().map(|tab| SavedTab::of(&**tab))).await;
            *lock(&memory.saved_tabs) = Some(Self { tabs, active: active.map(|id| memory.aliases.known(&id)) });
            let _ =
                timeout(DOWNLOAD_TIME, ActionRun::new(&**last, Instant::now() + DOWNLOAD_TIME).keep_downloads()).await;
        }
    }
}

impl SavedTab {
    async fn of(protocol: &dyn Protocol) -> Self {
        let (id, memory) = (&protocol.state().id, &protocol.state().session.memory);
        let size = lock(&memory.viewports).get(id).copied();
        Self { id: memory.aliases.known(id), size, page: save_page(protocol).await }
    }

    /// Whether it is a person's tab, which is to be adopted again rather than opened.
    pub fn is_adopted(&self) -> bool {
        matches!(self.page, Err(TabRestored::Adopted))
    }

    /// Brings it back in this tab.
    pub fn restore(self, protocol: &dyn Protocol, deadline: Instant) -> BoxFuture<'_, TabRestored> {
        Box::pin(async move {
            let run = || ActionRun::new(protocol, deadline);
            if let Some(size) = self.size {
                let _ = run().perform(Resize::new(size).into()).await;
            }
            let SavedPage { url, response, session_storage, drafts } = match self.page {
                Ok(page) => page,
                Err(fate) => return fate,
            };
            if load(protocol, url, response, session_storage, deadline).await.is_err() {
                return TabRestored::Failed;
            }
            let Some(drafts) = drafts else { return TabRestored::Unread };
            let changed = drafts.changed_fields();
            let fields = timeout_at(deadline, run().restore_drafts(drafts)).await.unwrap_or_default();
            TabRestored::Loaded { fields, missing: changed.saturating_sub(fields) }
        })
    }
}

async fn save_page(protocol: &dyn Protocol) -> Result<SavedPage, TabRestored> {
    let (tab, run) = (protocol.state(), ActionRun::new(protocol, Instant::now() + PAGE_PATIENCE));
    if tab.ownership == TabOwnership::Adopted {
        return Err(TabRestored::Adopted);
    }
    let read = async {
        if let Some(dialog) = tab.read(|status| status.dialog.clone()) {
            let _ = tab.answer_dialog(&dialog, false, None).await;
        }
        let drafts = run.save_drafts().await.ok();
        // A page that answered a POST is shown again only for the sake of what was entered in it.
        let needs_response =
            tab.read(|status| status.was_posted()) && drafts.iter().any(|all| all.changed_fields() > 0);
        let response = if needs_response { protocol.stored_page().await } else { None };
        (drafts, response, tab.top_document().call(Call::save_session_storage()).await.ok().flatten())
    };
    let (drafts, response, session_storage) = timeout(PAGE_PATIENCE, read).await.unwrap_or_default();
    match tab.read(|status| (Url::parse(&status.url), status.was_posted())) {
        (_, true) if response.is_none() => Err(TabRestored::NotResent),
        (Ok(url), _) if tab.session.secrets.are_in(url.as_str(), Provenance::Found) => Err(TabRestored::SecretAddress),
        (Ok(url), _) if url.scheme() != "about" => Ok(SavedPage { url, response, session_storage, drafts }),
        _ => Err(TabRestored::Loaded { fields: 0, missing: 0 }),
    }
}

async fn load(
    protocol: &dyn Protocol,
    url: Url,
    response: Option<StoredPage>,
    session_storage: Option<Secret>,
    deadline: Instant,
) -> Attempt<()> {
    let (tab, run) = (protocol.state(), || ActionRun::new(protocol, deadline));
    tab.session.policy.check_url(&url, Route::Auto).await?;
    if let Some(saved) = session_storage.filter(|_| url.has_host())
        && run().show_empty_page(&url).await?
    {
        tab.top_document().call(Call::restore_session_storage(&saved)).await?;
    }
    match response {
        Some(response) => drop(run().show_stored_page(url, response).await?),
        None => drop(run().perform(Navigate::new(url).into()).await?),
    }
    let _ = protocol.clear_history().await;
    Ok(())
}

impl fmt::Debug for SavedTab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SavedTab").field(&self.id).finish()
    }
}

/// What became of one tab when its session woke.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TabRestored {
    /// Its page was loaded again.
    Loaded {
        /// The fields that hold again what was entered.
        fields: usize,
        /// Those that do not.
        missing: usize,
    },
    /// Its page was loaded again. It had not answered when it was asked what was entered in it.
    Unread,
    /// It is blank, since loading its page would have sent a form again.
    NotResent,
    /// It is blank, since its address held a secret.
    SecretAddress,
    /// Its page did not load.
    Failed,
    /// It is a user's, and is driven again as it is now.
    Adopted,
    /// It is gone.
    Closed,
}

/// What a reply says of the tabs that a session has woken with.
pub fn words_of_waking(tabs: &[(TabId, TabRestored)]) -> String {
    let mut words = "The session was asleep, and has woken.".to_owned();
    for (id, restored) in tabs {
        let fate = match *restored {
            TabRestored::Loaded { fields: 0, missing: 0 } => "was loaded again".to_owned(),
            TabRestored::Loaded { missing: 0, .. } => "was loaded again, with what was entered".to_owned(),
            TabRestored::Loaded { fields, missing } => format!(
                "was loaded again, but {missing} of {} changed fields must be entered anew (secrets and files always must)",
                fields + missing
            ),
            TabRestored::Unread => "was loaded again, without anything that was entered".to_owned(),
            TabRestored::NotResent => "is blank, since loading its page would have sent a form again".to_owned(),
            TabRestored::SecretAddress => "is blank, since its address held a secret".to_owned(),
            TabRestored::Failed => "did not load again".to_owned(),
            TabRestored::Adopted => "is the user's, and is as they have left it".to_owned(),
            TabRestored::Closed => "is gone".to_owned(),
        };
        let _ = write!(words, " targetId={id} {fate}.");
    }
    if !tabs.is_empty() {
        words += " Refs, history, dialogs and what pages held only in memory are gone.";
    }
    words
}
