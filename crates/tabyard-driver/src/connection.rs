//! One browser: the thread that talks to it, and the sessions that share it.

use std::any::Any;
use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::internal::lock;
use tabyard_core::{Detail, Error, ErrorCode, Result};
use tabyard_system::Scratch;
use tokio::sync::oneshot;

use crate::active_tabs::ActiveTabs;
use crate::cdp::{Channel, Event, Transport};
use crate::claims::Claims;
use crate::dialect::Dialect;
use crate::download_redirect::DownloadRedirect;
use crate::session::Session;
use crate::tab::Attached;
use crate::{Coordinator, Jar, Traits};

/// How long the last commands get to arrive before the connection is cut.
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);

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
    sessions: Mutex<Vec<Weak<Session>>>,
    /// How many it has had, those that have ended included.
    sessions_admitted: AtomicUsize,
}

/// A live connection to a browser. Dropping it disconnects, and blocks until that is done.
///
/// It runs on a thread of its own. A page that floods it cannot starve the caller's runtime, and a
/// session that is dropped as that runtime shuts down can still close its tabs.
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

        let staging = Scratch::new().map_err(|error| crate::disk_failure("make a folder for files", &error))?;
        let (line, browser) = Line::start(dial).await?;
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
            sessions: Mutex::default(),
            sessions_admitted: AtomicUsize::new(0),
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
        self.line.last_word = "Browser.close";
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
        self.traits.has_own_clipboard && self.sessions_admitted.load(Ordering::Relaxed) == 1
    }

    pub(crate) fn admit(&self, session: &Arc<Session>) {
        self.sessions_admitted.fetch_add(1, Ordering::Relaxed);
        let mut sessions = lock(&self.sessions);
        sessions.retain(|session| session.strong_count() > 0);
        sessions.push(Arc::downgrade(session));
    }

    pub(crate) fn sessions(&self) -> Vec<Arc<Session>> {
        lock(&self.sessions).iter().filter_map(Weak::upgrade).collect()
    }

    /// Hands a browser-wide event to the session that it concerns.
    fn route(self: &Arc<Self>, event: &Event<'_>) -> Option<()> {
        if event.method == "Fetch.requestPaused" {
            tokio::spawn(self.clone().judge_held_request(event.read()?));
            return Some(());
        }
        let sessions = self.sessions();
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

/// The thread that carries a connection's messages.
struct Line {
    /// The command whose answer shows that everything before it has arrived.
    last_word: &'static str,
    hang_up: Option<oneshot::Sender<&'static str>>,
    thread: Option<JoinHandle<()>>,
}

impl Line {
    async fn start(dial: impl Future<Output = Result<Transport>> + Send + 'static) -> Result<(Self, Channel)> {
        let failed = |why: &dyn fmt::Display| {
            Error::new(
                ErrorCode::ProviderError,
                format!("The connection's thread did not start: {why}"),
                "Check the process's limits",
            )
        };
        let (dialled, connected) = oneshot::channel();
        let (hang_up, mut hung_up) = oneshot::channel();
        let talk = async move {
            let transport = tokio::select! {
                transport = dial => transport,
                _ = &mut hung_up => return,
            };
            let (browser, traffic) = match transport {
                Ok(transport) => Channel::start(transport),
                Err(error) => return drop(dialled.send(Err(error))),
            };
            let _ = dialled.send(Ok(browser.clone()));
            let farewell = async {
                if let Ok(last_word) = hung_up.await {
                    let _ = tokio::time::timeout(FAREWELL_TIMEOUT, browser.send(last_word, json!({}))).await;
                }
            };
            tokio::select! {
                () = traffic => {}
                () = farewell => {}
            }
        };
        let run = move || {
            if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() {
                runtime.block_on(talk);
                // A name look-up may still be running, and nobody needs it.
                runtime.shutdown_background();
            }
        };
        let thread =
            std::thread::Builder::new().name("tabyard-cdp".to_owned()).spawn(run).map_err(|error| failed(&error))?;
        let line = Self { last_word: "Browser.getVersion", hang_up: Some(hang_up), thread: Some(thread) };
        Ok((line, connected.await.map_err(|error| failed(&error))??))
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        let _ = self.hang_up.take().map(|hang_up| hang_up.send(self.last_word));
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
