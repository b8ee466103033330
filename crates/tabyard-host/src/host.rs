//! Which settings each session runs with, and how long the host lives.

use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use serde_json::Value;
use tabyard_core::config::Home;
use tabyard_core::internal::lock;
use tabyard_core::{Config, Error, Registry, Result};
use tabyard_tools::{Draft, Notifier, Reply, Toolbox};
use tokio::time::sleep;

use crate::session_markers::SessionMarkers;
use crate::settings::{IDLE_TIMEOUT, SESSION, shapes_a_session};
use crate::status::Counters;
use crate::toolset::{Given, Toolset};
use crate::{Address, Call, Caller, Listener, Request, ViewOpener};

/// The tools that may begin a piece of work, and so need nothing of a session's earlier state.
const FRESH_STARTS: [&str; 12] = [
    "browser_navigate",
    "browser_tab_open",
    "browser_batch",
    "browser_exec",
    "browser_execute",
    "browser_agent",
    "browser_emulate",
    "browser_mock",
    "browser_state",
    "browser_flow",
    "browser_flow_step",
    "browser_trace",
];
/// How long a sleeping session keeps the host from exiting.
const LONGEST_SLEEP: Duration = Duration::from_hours(24);

/// Keeps sessions for callers who each bring their own folder and settings.
pub struct Host {
    home: Home,
    session_markers: SessionMarkers,
    counters: Counters,
    notifier: Arc<dyn Notifier>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    toolsets: Vec<Arc<Toolset>>,
    assignments: HashMap<String, Arc<SessionToolset>>,
    /// A toolset that stays even without sessions, and keeps the host from exiting.
    permanent: Option<Arc<Toolset>>,
    /// The idle timeout of the latest caller.
    idle_timeout: Option<Duration>,
}

/// A session's use of a toolset. Each running call holds it too.
struct SessionToolset {
    toolset: Arc<Toolset>,
    has_opened: AtomicBool,
}

impl Host {
    /// A host with no session yet.
    pub fn new(address: &Address) -> Self {
        Self {
            home: address.home.clone(),
            session_markers: SessionMarkers::of(address),
            counters: Counters::new(),
            notifier: Arc::new(()),
            state: Mutex::default(),
        }
    }

    /// Reaches a person through this.
    #[must_use]
    pub fn with_notifier(self, notifier: Arc<dyn Notifier>) -> Self {
        Self { notifier, ..self }
    }

    /// Readies this caller's provider now, and keeps the host from exiting when idle. Gives the caller's tools, to
    /// list them; call them through [`call`](Self::call).
    pub async fn stand_by(&self, caller: &Caller) -> Result<Toolbox> {
        let given = self.read(caller)?.1;
        let toolset = lock(&self.state).toolset_for(given, &self.home);
        lock(&self.state).permanent = Some(toolset.clone());
        toolset.toolbox().await.cloned()
    }

    /// Answers clients until one asks it to stop, or it has been idle. Call [`close`](Self::close) afterwards.
    pub async fn serve(&self, listener: Listener, view_opener: &impl ViewOpener) {
        let (listener, mut running) = (&listener, FuturesUnordered::new());
        loop {
            let patience = lock(&self.state).idle_timeout.or_else(|| Config::new().require(&IDLE_TIMEOUT).ok());
            tokio::select! {
                connection = listener.accept() => running.push(async move {
                    let mut is_last = false;
                    connection.answer(|request| {
                        is_last = matches!(request, Request::Stop);
                        self.answer(request, listener, view_opener)
                    }).await;
                    is_last
                }),
                Some(is_last) = running.next() => if is_last {
                    return;
                },
                () = sleep(patience.unwrap_or_default()), if running.is_empty() => if lock(&self.state).is_idle() && !view_opener.is_watched() {
                    return;
                },
            }
        }
    }

    async fn answer(&self, request: Request, listener: &Listener, view_opener: &impl ViewOpener) -> Reply {
        let draft = match request {
            Request::Call(call) => return self.call(call).await,
            Request::Watch { session, caller } => {
                let url = async { view_opener.open(&self.read(&caller)?.0, session.as_deref()).await }.await;
                url.map(|url| Draft::new().say(url.expose()).with_value(url.expose()))
            }
            Request::Status => Ok(self.counters.report(&self.toolsets()).await),
            Request::Close { session } => self.close_session(&session).await,
            Request::Stop => {
                listener.withdraw();
                self.session_markers.clear();
                self.close().await.map(|()| Draft::new().say("The host has stopped, and its sessions are closed."))
            }
        };
        draft.unwrap_or_else(|error| Draft::failure(&error)).finish()
    }

    /// Calls a tool in the caller's folder. Settings that differ from the running session's are an error.
    pub async fn call(&self, call: Call) -> Reply {
        self.call_with_notifier(call, self.notifier.clone()).await
    }

    /// [`call`](Self::call), for a caller with a way of its own to reach a person.
    pub async fn call_with_notifier(&self, mut call: Call, notifier: Arc<dyn Notifier>) -> Reply {
        let settings = self.read(&call.caller).and_then(|(config, given)| Ok((config.require(&SESSION)?, given)));
        let named = call.arguments["session"].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
        let session = named.or_else(|| Some(settings.as_ref().ok()?.0.clone())).unwrap_or_default();
        // Arguments or a `session` of the wrong kind are left for the tool to refuse.
        if matches!(call.arguments, Value::Null | Value::Object(_))
            && matches!(call.arguments["session"], Value::Null | Value::String(_))
        {
            call.arguments["session"] = session.as_str().into();
        }
        let tool = call.tool.clone();
        let replied = async { self.call_in(&session, settings?.1, call, notifier).await };
        let reply = replied.await.unwrap_or_else(|error| Draft::failure(&error).finish());
        self.counters.count(&session, &tool, &reply);
        reply
    }

    async fn call_in(&self, session: &str, given: Given, call: Call, notifier: Arc<dyn Notifier>) -> Result<Reply> {
        let assign = lock(&self.state).assign(session, given, &self.home)?;
        let toolbox = assign
            .toolset
            .toolbox()
            .await?
            .in_folder(call.project.unwrap_or(call.caller.folder))
            .with_notifier(notifier);
        let toolbox = if call.by_program { toolbox.for_programs() } else { toolbox };
        let was_lost = !assign.has_opened.load(Ordering::Relaxed) && self.session_markers.take(session);
        let loss = was_lost.then(|| Error::lost("was released, with its cookies and storage, when its host ended"));
        if let Some(loss) = loss.clone().filter(|_| !FRESH_STARTS.contains(&call.tool.as_str())) {
            return Err(loss);
        }
        let mut reply = toolbox.call(&call.tool, call.arguments).await;
        if assign.toolset.has(session) && !assign.has_opened.swap(true, Ordering::Relaxed) {
            self.session_markers.leave(session);
        }
        loss.iter().for_each(|loss| reply.text += &format!("\n{}", loss.message()));
        Ok(reply)
    }

    fn read(&self, caller: &Caller) -> Result<(Config, Given)> {
        let (config, registry) = (caller.config(&self.home)?, Registry::linked());
        registry.check(&config)?;
        lock(&self.state).idle_timeout = Some(config.require(&IDLE_TIMEOUT)?);
        let mut given = config.given(&registry.settings(), &caller.folder);
        given.retain(|key, _| shapes_a_session(key));
        Ok((config, given))
    }

    async fn close_session(&self, session: &str) -> Result<Draft> {
        let toolsets = self.toolsets();
        let was_open = toolsets.iter().any(|toolset| toolset.has(session));
        lock(&self.state).assignments.remove(session);
        self.session_markers.take(session);
        // A lost session is closed too, so that its next call does not report the loss.
        for toolset in &toolsets {
            if let Some(browser) = toolset.browser() {
                browser.session(session).close().await?;
            }
        }
        drop(toolsets);
        lock(&self.state).prune();
        let line = if was_open {
            format!("Closed the session `{session}`.")
        } else {
            format!("The session `{session}` is not open.")
        };
        Ok(Draft::new().say(line))
    }

    /// Ends every session and waits until their browsers are released.
    pub async fn close(&self) -> Result<()> {
        let toolsets = self.toolsets();
        join_all(toolsets.iter().filter_map(|toolset| toolset.browser()).map(|browser| browser.close_all()))
            .await
            .into_iter()
            .collect()
    }

    /// What [`Request::Close`] and [`Request::Stop`] come to when no host is running.
    pub fn forget(address: &Address, session: Option<&str>) {
        match session {
            Some(session) => drop(SessionMarkers::of(address).take(session)),
            None => SessionMarkers::of(address).clear(),
        }
    }

    /// The tools for each set of settings that is in use.
    pub fn toolboxes(&self) -> Vec<Toolbox> {
        lock(&self.state).toolsets.iter().filter_map(|toolset| toolset.ready_toolbox().cloned()).collect()
    }

    fn toolsets(&self) -> Vec<Arc<Toolset>> {
        lock(&self.state).toolsets.clone()
    }
}

impl State {
    /// A session keeps its settings while it runs, and afterwards until a caller asks for others.
    fn assign(&mut self, session: &str, given: Given, home: &Home) -> Result<Arc<SessionToolset>> {
        if let Some(assign) = self.assignments.get(session) {
            let is_running = Arc::strong_count(assign) > 1 || assign.toolset.has(session);
            match assign.toolset.admit(session, &given) {
                Ok(()) if is_running || assign.has_opened.load(Ordering::Relaxed) => return Ok(assign.clone()),
                Err(conflict) if is_running => return Err(conflict),
                _ => {}
            }
        }
        // A step of another session's batch may have opened it.
        let toolset = match self.toolsets.iter().find(|toolset| toolset.has(session)) {
            Some(toolset) => toolset.admit(session, &given).map(|()| toolset.clone())?,
            None => self.toolset_for(given, home),
        };
        let assign = Arc::new(SessionToolset { toolset, has_opened: AtomicBool::new(false) });
        self.assignments.insert(session.to_owned(), assign.clone());
        self.prune();
        Ok(assign)
    }

    fn toolset_for(&mut self, given: Given, home: &Home) -> Arc<Toolset> {
        self.toolsets.iter().find(|toolset| toolset.given == given).cloned().unwrap_or_else(|| {
            let toolset = Arc::new(Toolset::new(given, home.clone()));
            self.toolsets.push(toolset.clone());
            toolset
        })
    }

    fn prune(&mut self) {
        self.assignments.retain(|_, assign| Arc::strong_count(assign) > 1 || assign.has_opened.load(Ordering::Relaxed));
        self.toolsets.retain(|toolset| Arc::strong_count(toolset) > 1 || toolset.is_in_use(Duration::MAX));
    }

    fn is_idle(&self) -> bool {
        self.permanent.is_none() && !self.toolsets.iter().any(|toolset| toolset.is_in_use(LONGEST_SLEEP))
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("home", &self.home).finish_non_exhaustive()
    }
}
