//! One browser: the thread that talks to it, and the sessions that share it.

use std::any::Any;
use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::json;
use tabyard_core::{Detail, Result};
use tabyard_engine::SessionList;
use tabyard_system::Scratch;
use tabyard_transport::{Line, Transport};

use crate::active_tabs::ActiveTabs;
use crate::cdp::{Channel, Event};
use crate::claims::Claims;
use crate::dialect::Dialect;
use crate::download_redirect::DownloadRedirect;
use crate::session::Session;
use crate::tab::Attached;
use crate::{Coordinator, Jar, Traits};

/// What a session needs to know of its browser.
pub(crate) struct Link {
    pub(crate) browser: Channel,
    pub(crate) traits: Traits,
    pub(crate) is_mac: bool,
    pub(crate) middle_click_pastes: bool,
    /// Such as `156`.
    pub(crate) major_version: String,
    /// What tab lists call a shared browser.
    pub(crate) name: Option<String>,
    pub(crate) claims: Claims,
    /// Where it falls to the driver to keep a person's tabs in front.
    pub(crate) active_tabs: Option<ActiveTabs>,
    /// Where downloads land and uploads wait.
    pub(crate) staging: Box<Path>,
    pub(crate) download_redirect: DownloadRedirect,
    /// The ids of the downloads there that a session has a use for.
    pub(crate) downloads: Mutex<HashSet<String>>,
    pub(crate) sessions: SessionList<Session>,
}

/// A live connection to a browser. Dropping it disconnects, and blocks until that is done.
pub struct Connection {
    pub(crate) link: Arc<Link>,
    // Fields drop in this order: the line is cut, the browser ends, its files go.
    line: Line,
    owner: Option<Box<dyn Any + Send + Sync>>,
    staging: Scratch,
}

impl Connection {
    /// Dials, on the connection's own runtime, and waits for the browser's first answer. The caller
    /// bounds the wait.
    pub async fn open(dial: impl Future<Output = Result<Transport>> + Send + 'static, traits: Traits) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Version {
            user_agent: String,
            #[serde(default)]
            product: String,
        }

        let staging = Scratch::inside(traits.temporary_folder.as_deref())
            .map_err(|error| crate::disk_failure("make a folder for files", &error))?;
        let (line, browser) = Line::start::<Channel>(dial).await?;
        let version: Version = browser.ask("Browser.getVersion", json!({})).await?;
        traits.dialect().on_connected(&browser);
        let (is_coordinator, state) = match traits.sharing.as_ref().map(|sharing| &sharing.coordinator) {
            Some(Coordinator::Driver(folder)) => (true, folder.clone()),
            _ => (false, None),
        };
        let link = Arc::new(Link {
            name: traits.sharing.as_ref().map(|sharing| format!("{} {}", version.product, sharing.place)),
            active_tabs: is_coordinator.then(ActiveTabs::default),
            claims: Claims::new(state.as_ref().map(|state| state.join("tabs"))),
            browser: browser.clone(),
            is_mac: traits.is_mac.unwrap_or_else(|| version.user_agent.contains("Macintosh")),
            middle_click_pastes: version.user_agent.contains("X11") && !traits.lacks_selection_clipboard,
            major_version: version.product.split(['/', '.']).nth(1).unwrap_or_default().to_owned(),
            traits,
            staging: staging.path().into(),
            download_redirect: DownloadRedirect::new(state.map(|state| state.join("downloads"))),
            downloads: Mutex::default(),
            sessions: SessionList::default(),
        });
        let listening = Arc::downgrade(&link);
        browser.listen(move |_, event| listening.upgrade()?.route(event));
        // In a person's profile, a download that is no session's is theirs.
        if link.traits.jar != Jar::Borrowed {
            tokio::spawn(crate::stray_downloads::keep_removing(Arc::downgrade(&link)));
        }
        if link.traits.is_gated() {
            link.prepare_interception();
        }
        // New pages wait for us, so that a popup's first request and first dialog are not missed.
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{ "type": "page" }] });
        browser.send("Target.setAutoAttach", attach).await?;
        Ok(Self { link, line, owner: None, staging })
    }

    /// Makes the browser ours to close. `owner` is dropped once it has been told to.
    #[must_use]
    pub fn owning(mut self, owner: impl Any + Send + Sync) -> Self {
        self.owner = Some(Box::new(owner));
        self.line.close_browser_at_the_end();
        self
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.link.download_redirect.has_stray_in(self.staging.path()) {
            tracing::warn!(folder = ?self.staging.path(), "a download of the user's is left in a temporary folder");
            self.staging.keep();
        }
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("traits", &self.link.traits).finish_non_exhaustive()
    }
}

impl Link {
    pub(crate) fn dialect(&self) -> &'static dyn Dialect {
        self.traits.dialect()
    }

    /// Whether it can have a second tab.
    pub(crate) fn has_tabs(&self) -> bool {
        !self.dialect().lacks().contains(&Detail::Popups)
    }

    pub(crate) fn has_peer_as_coordinator(&self) -> bool {
        self.traits.sharing.as_ref().is_some_and(|sharing| sharing.coordinator == Coordinator::Peer)
    }

    /// Whether all that its clipboard can hold is from its one session.
    pub(crate) fn has_own_clipboard(&self) -> bool {
        self.traits.has_own_clipboard && self.sessions.has_had_only_one()
    }

    /// Hands a browser-wide event to the session that it concerns.
    fn route(self: &Arc<Self>, event: &Event<'_>) -> Option<()> {
        if event.method == "Fetch.requestPaused" {
            tokio::spawn(self.clone().judge_held_request(event.read()?));
            return Some(());
        }
        let sessions = self.sessions.all();
        if event.method != "Target.attachedToTarget" {
            let taken = sessions.iter().find_map(|session| session.notice(event));
            return taken.or_else(|| (self.traits.jar == Jar::Borrowed).then(|| self.follow_stray(event))?);
        }
        let attached: Attached = event.read()?;
        // Whoever attached to a tab as a whole leaves it again.
        if attached.target_info.kind != "tab" && !sessions.iter().any(|session| session.claim(&attached)) {
            attached.release(&self.browser);
        }
        Some(())
    }
}
