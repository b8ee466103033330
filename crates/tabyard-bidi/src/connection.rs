//! One Firefox: its WebDriver session, and the way from each event to its tab.

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode, Result, Secret, TabId};
use tabyard_engine::{Attempt, Fault, LONGEST_BODY, SessionList};
use tabyard_page::Reason;
use tabyard_system::Scratch;
use tabyard_transport::{Line, Transport};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::Traits;
use crate::client::{Client, Event};
use crate::downloads::Arriving;
use crate::realm::World;
use crate::remote::{Evaluated, Remote, data, text};
use crate::scripts::{self, CALL_HOOK, Hook};
use crate::session::Session;
use crate::tab::{BidiTab, Exchange};

const EVENTS: [&str; 5] = ["browsingContext", "input", "log", "network", "script.message"];
/// A new tab's first request may come before the tab is announced.
const ANNOUNCEMENT_PATIENCE: Duration = Duration::from_secs(1);

/// What a session needs to know of its browser.
pub(crate) struct Link {
    pub(crate) client: Client,
    pub(crate) traits: Traits,
    pub(crate) is_mac: bool,
    /// Where downloads land, on the browser's disk.
    pub(crate) download_folder: String,
    pub(crate) arriving: Arriving,
    /// The tab that has the focus, if that is known.
    pub(crate) front: Mutex<Option<TabId>>,
    /// The tab in which a mouse button is down, and the time of its latest input. To lose the focus would end its drag.
    pub(crate) dragging: watch::Sender<Option<(TabId, tokio::time::Instant)>>,
    /// Held while a tab takes the focus and gets its input.
    pub(crate) input_turn: tokio::sync::Mutex<()>,
    /// By the id of each frame, the top ones included.
    pub(crate) tabs: watch::Sender<HashMap<String, Weak<BidiTab>>>,
    hook_key: Secret,
    pub(crate) sessions: SessionList<Session>,
}

/// A live connection to a Firefox. Dropping it disconnects, and blocks until that is done.
pub struct Connection {
    pub(crate) link: Arc<Link>,
    // Fields drop in this order: the line is cut, the browser ends, its files go.
    line: Line,
    owner: Option<Box<dyn Any + Send + Sync>>,
    _downloads: Scratch,
}

/// A tab or a frame.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Context {
    pub(crate) context: String,
    pub(crate) parent: Option<String>,
    pub(crate) original_opener: Option<String>,
    pub(crate) user_context: String,
}

/// One that has ended. It has no user context any more if that was removed with it.
#[derive(Deserialize)]
struct Destroyed {
    context: String,
    parent: Option<String>,
}

/// Where an event is from.
#[derive(Deserialize)]
struct Source {
    context: Option<String>,
    source: Option<Box<Self>>,
}

impl Connection {
    /// Dials, on the connection's own runtime, and takes the browser's one WebDriver session. No other program can drive
    /// the browser from then on. The caller bounds the wait.
    pub async fn open(dial: impl Future<Output = Result<Transport>> + Send + 'static, traits: Traits) -> Result<Self> {
        let downloads =
            Scratch::new().map_err(|error| Error::disk("make a folder for files", "the temporary folder", &error))?;
        let (line, client) = Line::start::<Client>(dial).await?;
        if !traits.has_session {
            begin_session(&client).await?;
        }
        client.outbox().expect_answers();
        let link = Arc::new(Link {
            is_mac: if traits.has_session { is_on_a_mac(&client).await? } else { cfg!(target_os = "macos") },
            download_folder: traits
                .remote_folder
                .clone()
                .unwrap_or_else(|| downloads.path().to_string_lossy().into_owned()),
            client,
            traits,
            arriving: Arriving::default(),
            front: Mutex::default(),
            dragging: watch::Sender::default(),
            input_turn: tokio::sync::Mutex::default(),
            tabs: watch::Sender::default(),
            hook_key: Secret::random()?,
            sessions: SessionList::default(),
        });
        let listening = Arc::downgrade(&link);
        link.client.listen(move |event| listening.upgrade()?.route(event));
        link.set_up().await?;
        Ok(Self { link, line, owner: None, _downloads: downloads })
    }

    /// Makes the browser ours to close. `owner` is dropped once it has been told to.
    #[must_use]
    pub fn owning(mut self, owner: impl Any + Send + Sync) -> Self {
        self.line.close_browser_at_the_end();
        self.owner = Some(Box::new(owner));
        self
    }

    /// What a WebDriver session must be begun with.
    pub fn capabilities() -> Value {
        json!({ "unhandledPromptBehavior": { "default": "ignore", "beforeUnload": "ignore", "file": "dismiss" } })
    }
}

/// It asks for no `webSocketUrl`, so the session has no address that a second socket could join it by.
async fn begin_session(client: &Client) -> Result<()> {
    match client.send("session.new", json!({ "capabilities": { "alwaysMatch": Connection::capabilities() } })).await {
        Err(Fault::Rejected(rejection)) if rejection.text.contains("active sessions") => Err(Error::new(
            ErrorCode::Unavailable,
            "Another program has taken its debugging port",
            "Find out which, and try again",
        )),
        begun => Ok(begun?),
    }
}

async fn is_on_a_mac(client: &Client) -> Attempt<bool> {
    let tree: Value = client.ask("browsingContext.getTree", json!({ "maxDepth": 0 })).await?;
    let target = World::Sandbox.of(tree["contexts"][0]["context"].as_str().unwrap_or_default());
    let script =
        json!({ "expression": "navigator.platform.startsWith('Mac')", "target": target, "awaitPromise": false });
    Ok(client.ask::<Evaluated>("script.evaluate", script).await?.into_result().is_ok_and(|is_mac| is_mac.value == true))
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("traits", &self.link.traits).finish_non_exhaustive()
    }
}

impl Link {
    /// BiDi cannot hold requests by their kind, so all are held for the sake of the navigations.
    async fn set_up(&self) -> Attempt<()> {
        let channel = json!({ "type": "channel", "value": { "channel": "tabyard" } });
        let downloads = json!({ "type": "allowed", "destinationFolder": self.download_folder });
        let commands = [
            ("session.subscribe", json!({ "events": EVENTS })),
            ("network.addIntercept", json!({ "phases": ["beforeRequestSent", "authRequired"] })),
            (
                "network.addDataCollector",
                json!({ "dataTypes": ["request", "response"], "maxEncodedDataSize": 8 * LONGEST_BODY }),
            ),
            (
                "script.addPreloadScript",
                json!({ "functionDeclaration": scripts::hooks(self.hook_key.expose()), "arguments": [channel] }),
            ),
            ("browser.setDownloadBehavior", json!({ "downloadBehavior": downloads })),
        ];
        for (method, params) in commands {
            self.client.send(method, params).await?;
        }
        Ok(())
    }

    /// Takes a step of the hooks in a frame's present document. The command is sent at once.
    pub(crate) fn hook(
        &self,
        context: &str,
        step: Hook,
        arguments: Vec<Value>,
    ) -> impl Future<Output = Attempt<Remote>> + use<> {
        let arguments = [vec![text(self.hook_key.expose()), data(&json!(step))], arguments].concat();
        let call = json!({ "functionDeclaration": CALL_HOOK, "arguments": arguments, "target": World::Page.of(context), "awaitPromise": true });
        let answer = self.client.ask::<Evaluated>("script.callFunction", call);
        async move {
            match answer.await {
                Err(Fault::Rejected(_) | Fault::Detached) => Err(Reason::Gone.into()),
                // A page can break the hooks, and is then taken for one that has nothing to show.
                answer => Ok(answer?.into_result().unwrap_or_default()),
            }
        }
    }

    /// Whether all that its clipboard can hold is from its one session.
    pub(crate) fn has_own_clipboard(&self) -> bool {
        !self.traits.shares_clipboard && self.sessions.has_had_only_one()
    }

    pub(crate) fn tab_of(&self, context: &str) -> Option<Arc<BidiTab>> {
        self.tabs.borrow().get(context)?.upgrade()
    }

    fn route(self: Arc<Self>, event: &Event<'_>) -> Option<()> {
        match event.method {
            "browsingContext.contextCreated" => self.on_created(&event.read()?),
            "browsingContext.contextDestroyed" => self.on_destroyed(&event.read()?),
            "browsingContext.downloadEnd" => self.on_download_ended(event.read()?),
            "network.beforeRequestSent" => self.on_request(event.read()?),
            method => {
                let Source { context, source } = event.read()?;
                let found =
                    context.or(source.and_then(|source| source.context)).and_then(|id| Some((self.tab_of(&id)?, id)));
                match found {
                    Some((tab, context)) => tab.handle(context, event),
                    None => (method == "network.authRequired")
                        .then(|| event.read().map(|exchange| self.cancel_challenge(&exchange)))?,
                }
            }
        }
    }

    fn on_created(&self, created: &Context) -> Option<()> {
        match &created.parent {
            Some(parent) => self.tab_of(parent)?.on_frame_created(&created.context, parent),
            None => {
                *lock(&self.front) = None;
                self.sessions.all().iter().find_map(|session| session.claim(created))?;
            }
        }
        Some(())
    }

    fn on_destroyed(&self, Destroyed { context, parent }: &Destroyed) -> Option<()> {
        let tab = self.tab_of(context)?;
        if parent.is_some() {
            tab.forget_frame(context);
        } else {
            *lock(&self.front) = None;
            self.sessions.all().iter().for_each(|session| session.forget(&tab));
        }
        Some(())
    }

    fn on_request(self: Arc<Self>, exchange: Exchange) -> Option<()> {
        if let Some(tab) = self.tab_of(&exchange.context) {
            tab.on_request(exchange);
            return Some(());
        }
        exchange.is_blocked.then_some(())?;
        tokio::spawn(async move {
            let mut tabs = self.tabs.subscribe();
            let _ = timeout(ANNOUNCEMENT_PATIENCE, tabs.wait_for(|tabs| tabs.contains_key(&exchange.context))).await;
            // What is no session's is left to the gate, or else refused.
            let method = if self.traits.egress.is_some() { "network.continueRequest" } else { "network.failRequest" };
            match self.tab_of(&exchange.context) {
                Some(tab) => tab.on_request(exchange),
                None => self.client.post(method, json!({ "request": exchange.request.id })),
            }
        });
        Some(())
    }

    pub(crate) fn cancel_challenge(&self, exchange: &Exchange) {
        self.client.post("network.continueWithAuth", json!({ "request": exchange.request.id, "action": "cancel" }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_a_tab_is_read_after_its_user_context_is_removed() {
        let event = json!({ "context": "a", "parent": null, "userContext": null });
        assert_eq!(Destroyed::deserialize(event).unwrap().context, "a");
    }
}
