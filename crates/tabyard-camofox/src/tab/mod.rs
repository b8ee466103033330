//! One tab as the engine sees it.

mod documents;
mod input;
mod navigation;
mod polling;
mod protocol;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tabyard_core::TabId;
use tabyard_engine::{Attempt, Fault, Protocol, TabEvent, TabOwnership, TabState};

use crate::host::Host;
use crate::remote::{Ending, RemoteTab};
use crate::session::Session;

/// The pause between two questions about something that the server does not announce.
pub(crate) const POLL_PAUSE: Duration = Duration::from_millis(50);

pub(crate) struct CamofoxTab {
    /// Its id is the one that callers know, which stays when the server's tab has to be replaced.
    pub(crate) state: TabState,
    pub(crate) remote: RemoteTab,
    itself: Weak<Self>,
    session: Weak<Session>,
    host: Host,
    documents: Mutex<documents::Documents>,
    /// Locked for a whole look, so that looks are applied in the order in which they were taken.
    last_look: tokio::sync::Mutex<polling::LastLook>,
    /// When a link to a new tab was seen to be followed, until the session has waited for that tab.
    pub(crate) popup_announced: Mutex<Option<tokio::time::Instant>>,
    /// Whether input or a script may have set off a navigation since the server last said that none is under way.
    may_be_leaving: AtomicBool,
    /// Ends when every operation that was posted has been sent.
    posts: Mutex<Shared<BoxFuture<'static, ()>>>,
}

impl CamofoxTab {
    pub(crate) fn new(session: &Session, id: TabId, url: String, remote: RemoteTab) -> Arc<Self> {
        Arc::new_cyclic(|itself: &Weak<Self>| {
            let protocol: Weak<dyn Protocol> = itself.clone();
            Self {
                state: TabState::new(id, TabOwnership::Opened, url, protocol, session.engine.clone()),
                remote,
                itself: itself.clone(),
                session: session.itself.clone(),
                host: session.host.clone(),
                documents: Mutex::default(),
                last_look: tokio::sync::Mutex::default(),
                popup_announced: Mutex::default(),
                may_be_leaving: AtomicBool::new(false),
                posts: Mutex::new(async {}.boxed().shared()),
            }
        })
    }

    fn session(&self) -> Attempt<Arc<Session>> {
        self.session.upgrade().ok_or(Fault::Detached)
    }

    /// Awaits a request to the tab, which is how the closing of a popup comes to light.
    async fn noting_closure<T>(&self, request: impl Future<Output = Attempt<T>>) -> Attempt<T> {
        let answer = request.await;
        if self.remote.ending() == Some(Ending::ClosedItself) {
            self.state.apply(TabEvent::Closed);
        }
        answer
    }
}
