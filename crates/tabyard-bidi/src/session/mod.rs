//! One scope's share of a Firefox: its user context and its tabs.

mod cookies;
mod protocol;
mod tabs;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::json;
use tabyard_core::internal::lock;
use tabyard_core::{Result, SessionSpec};
use tabyard_engine::{
    Attempt, Guard, Health, MediaTypes, Profile, SessionContext, SessionMemory, SessionRun, SessionState,
};
use tokio::time::timeout;

use crate::client::Client;
use crate::connection::Link;
use crate::tab::BidiTab;

/// How long the browser gets to close a session's tabs.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(10);
const PROFILES_OWN_CONTEXT: &str = "default";

pub(crate) struct Session {
    pub(crate) shared: Arc<Shared>,
    state: SessionState,
    tabs: Mutex<tabs::TabList>,
}

/// What a session's tabs have in common.
pub(crate) struct Shared {
    pub(crate) link: Arc<Link>,
    pub(crate) engine: Arc<SessionContext>,
    pub(crate) guard: Guard,
    pub(crate) user_context: String,
    pub(crate) media_types: Mutex<MediaTypes>,
}

impl Shared {
    pub(crate) fn memory(&self) -> &SessionMemory {
        &self.engine.memory
    }

    /// Its own tabs, and those of the sessions that share its cookies and storage.
    pub(crate) fn tabs_on_profile(&self) -> Vec<Arc<BidiTab>> {
        let sessions =
            self.link.sessions.all().into_iter().filter(|session| session.shared.user_context == self.user_context);
        sessions.flat_map(|session| session.own_tabs()).collect()
    }

    /// Every request is held already.
    pub(crate) async fn separate_senders(&self, expects_public_page: bool) {
        self.guard.separate_senders(expects_public_page, async {}).await;
    }
}

impl Session {
    /// Boxed, or each backend's crate would take seconds to prove it `Send`.
    pub(crate) fn open(link: Arc<Link>, spec: SessionSpec, profile: Profile) -> BoxFuture<'static, Result<Arc<Self>>> {
        Box::pin(async move {
            let earlier = spec.kept.get::<SessionMemory>();
            let (has_had_a_browser, engine) =
                (earlier.is_some(), SessionContext::new(&spec, earlier.unwrap_or_default()));
            let guard = Guard::new(engine.clone(), link.traits.egress.as_deref())?;
            let user_context = match link.traits.shares_profile {
                true => PROFILES_OWN_CONTEXT.to_owned(),
                false => make_user_context(&link.client, guard.passage().and_then(|passage| passage.proxy())).await?,
            };
            engine.memory.downloads.write_off_unfinished();
            spec.kept.set(engine.memory.clone());

            let state = SessionState::new(engine.clone(), profile);
            link.traits.notice.iter().for_each(|notice| state.tell(notice.clone()));
            let shared =
                Arc::new(Shared { link: link.clone(), engine, guard, user_context, media_types: Mutex::default() });
            // A kept profile may hold a public site's service worker, and another session's pages.
            shared.separate_senders(link.traits.shares_profile).await;
            let session = Arc::new(Self { shared, state, tabs: Mutex::default() });
            link.sessions.add(&session);
            SessionRun::new(&*session).restore(has_had_a_browser).await;
            SessionRun::start_copying(&session);
            Ok(session)
        })
    }

    pub(crate) fn client(&self) -> &Client {
        &self.shared.link.client
    }

    /// Sends the commands at once. The future ends when they have taken effect.
    fn close_tabs(&self) -> impl Future<Output = ()> + use<> {
        self.shared.memory().downloads.abandon().iter().for_each(|download| self.shared.link.discard(&download.id));
        lock(&self.tabs).has_ended = true;
        let tabs = self.own_tabs();
        let commands = match self.shared.link.traits.shares_profile {
            true => tabs.iter().map(|tab| tab.close()).collect(),
            false => vec![
                self.client().send("browser.removeUserContext", json!({ "userContext": self.shared.user_context })),
            ],
        };
        let closed = async move {
            if join_all(commands).await.iter().all(Attempt::is_ok) {
                join_all(tabs.iter().map(|tab| tab.state.until(|status| status.health == Health::Closed))).await;
            }
        };
        async { timeout(CLOSING_TIMEOUT, closed).await.unwrap_or_default() }
    }
}

async fn make_user_context(client: &Client, gate: Option<String>) -> Attempt<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Created {
        user_context: String,
    }
    let proxy = |gate: String| json!({ "proxyType": "manual", "socksProxy": gate.trim_start_matches("socks5://"), "socksVersion": 5 });
    let params = gate.map_or(json!({}), |gate| json!({ "proxy": proxy(gate) }));
    Ok(client.ask::<Created>("browser.createUserContext", params).await?.user_context)
}
