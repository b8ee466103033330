//! Stand-ins for the services that rent out browsers, none of which can run here. Each enforces its
//! service's documented contract and hands out a real Chromium.

mod browser_use;
mod browserbase;
pub(crate) mod chromium;
mod firecrawl;
mod grid;
pub(crate) mod models;
mod socket;

use std::collections::VecDeque;
use std::ops::Deref;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::Value;
use tabyard::Config;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::Instant;

pub(crate) use self::browser_use::PROFILE;
use crate::support::{Home, in_time};

/// In the key and in every address that gives control of a browser.
pub(crate) const CANARY: &str = "canary";
pub(crate) const KEY: &str = "key:canary";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Browserbase,
    BrowserUse,
    Firecrawl,
    Grid,
}

impl Kind {
    pub(crate) const ALL: [Self; 4] = [Self::Browserbase, Self::BrowserUse, Self::Firecrawl, Self::Grid];
    pub(crate) const PAID: [Self; 3] = [Self::Browserbase, Self::BrowserUse, Self::Firecrawl];

    /// Its provider's id, the variables for its address and its key, and the path of its API.
    pub(crate) fn facts(self) -> [&'static str; 4] {
        match self {
            Self::Browserbase => ["browserbase", "BROWSERBASE_BASE_URL", "BROWSERBASE_API_KEY", ""],
            Self::BrowserUse => ["browser_use", "BROWSER_USE_BASE_URL", "BROWSER_USE_API_KEY", "/api/v4"],
            Self::Firecrawl => ["firecrawl", "FIRECRAWL_API_URL", "FIRECRAWL_API_KEY", "/"],
            Self::Grid => ["grid", "TABYARD_GRID_URL", "TABYARD_GRID_CREDENTIALS", ""],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Running,
    Released,
    TimedOut,
}

pub(crate) struct Session {
    pub(crate) id: String,
    /// The body that it was asked for with.
    pub(crate) order: Value,
    phase: watch::Sender<Phase>,
    /// Started by the first connection.
    browser: tokio::sync::OnceCell<chromium::Chromium>,
    /// Its downloads' names and bytes, and whether the store shows them yet.
    stored: Mutex<Vec<(String, Vec<u8>, bool)>>,
}

impl Session {
    pub(crate) fn phase(&self) -> Phase {
        *self.phase.borrow()
    }

    pub(crate) fn end(&self, end: Phase) {
        self.phase.send_modify(|phase| *phase = if *phase == Phase::Running { end } else { *phase });
        self.browser.get().inspect(|browser| browser.kill());
    }
}

/// What goes wrong with a request.
pub(crate) enum Mishap {
    Answer(Response),
    /// It is carried out, and the connection breaks before the whole answer.
    LostAnswer,
}

/// What a test arranges, and what it can look at afterwards.
#[derive(Default)]
pub(crate) struct Books {
    pub(crate) sessions: Vec<Arc<Session>>,
    /// Each REST request as `METHOD path body`, with its time.
    pub(crate) requests: Vec<(String, Instant)>,
    /// Each CDP command.
    pub(crate) commands: Vec<String>,
    /// These befall the next requests, in order.
    pub(crate) mishaps: VecDeque<Mishap>,
    /// The fields of an order that the plan refuses.
    pub(crate) refused_features: Vec<&'static str>,
    pub(crate) refuses_sockets: bool,
    /// Browserbase serves downloads only one by one.
    pub(crate) has_no_archives: bool,
    /// The next CDP command with this text is carried out, and the socket cut.
    pub(crate) cuts_at: Option<&'static str>,
    pub(crate) seats: Option<usize>,
    pub(crate) queued: usize,
}

pub(crate) struct Service {
    kind: Kind,
    /// The browser that it hands out.
    program: std::path::PathBuf,
    address: String,
    /// The home of the tabyard that uses it.
    pub(crate) home: Home,
    books: Mutex<Books>,
    cuts: watch::Sender<()>,
}

/// A REST request.
struct Call<'a> {
    method: &'a str,
    path: &'a [&'a str],
    query: &'a str,
    headers: &'a HeaderMap,
    body: &'a Value,
}

impl Call<'_> {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

pub(crate) fn json(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

type Check<'a> = &'a dyn Fn(&Value) -> bool;

/// Whether a body is an object with only these fields, each of which passes its check if it is there.
fn conforms(body: &Value, fields: &[(&str, Check<'_>)]) -> bool {
    let is_known = |(name, value): (&String, _)| fields.iter().any(|(known, check)| known == name && check(value));
    body.as_object().is_some_and(|object| object.iter().all(is_known))
}

fn within(least: u64, most: u64) -> impl Fn(&Value) -> bool {
    move |value| value.as_u64().is_some_and(|number| (least..=most).contains(&number))
}

/// A service that refuses connections once this is dropped. A lease that outlasts its test would otherwise wait for an
/// answer from a runtime that has stopped.
pub(crate) struct Served {
    service: Arc<Service>,
    socket: OwnedFd,
}

impl Deref for Served {
    type Target = Arc<Service>;

    fn deref(&self) -> &Arc<Service> {
        &self.service
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = rustix::net::shutdown(&self.socket, rustix::net::Shutdown::Both);
    }
}

impl Service {
    /// One that hands out the headless shell, which takes half the time.
    pub(crate) async fn start(kind: Kind) -> Served {
        Self::start_with(kind, "chromium-headless-shell".into()).await
    }

    pub(crate) async fn start_with(kind: Kind, program: std::path::PathBuf) -> Served {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let service = Arc::new(Self {
            kind,
            program,
            address,
            home: Home::new(),
            books: Mutex::default(),
            cuts: watch::Sender::new(()),
        });
        let routes = Router::new()
            .route(&format!("/{CANARY}/{{id}}"), get(socket::upgrade))
            .route("/session/{id}/se/cdp", get(socket::upgrade))
            .fallback(answer);
        let socket = listener.as_fd().try_clone_to_owned().unwrap();
        let listener = axum::serve::ListenerExt::tap_io(listener, |stream| stream.set_nodelay(true).unwrap());
        tokio::spawn(axum::serve(listener, routes.with_state(service.clone())).into_future());
        Served { service, socket }
    }

    /// What a user sets to use it.
    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        let [id, address, key, path] = self.kind.facts();
        let all = [
            ("TABYARD_PROVIDER", id),
            (address, &format!("http://{}{path}", self.address)),
            (key, KEY),
            ("TABYARD_HOME", &self.home.path("tabyard").display().to_string()),
            ("TABYARD_TREAT_AS_PUBLIC", "127.0.0.2"),
            ("TABYARD_CHROMIUM_ARGS", crate::support::QUIET_SWITCH),
        ];
        all.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
    }

    pub(crate) fn config(&self) -> Config {
        Config::from_variables(self.variables()).unwrap().set("local.executable", "chromium-headless-shell")
    }

    pub(crate) fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }

    pub(crate) fn running(&self) -> usize {
        self.books().sessions.iter().filter(|session| session.phase() == Phase::Running).count()
    }

    pub(crate) fn phases(&self) -> Vec<Phase> {
        self.books().sessions.iter().map(|session| session.phase()).collect()
    }

    pub(crate) fn latest(&self) -> Arc<Session> {
        self.books().sessions.last().unwrap().clone()
    }

    pub(crate) async fn until_released(&self) {
        let mut phase = self.latest().phase.subscribe();
        in_time("the release", phase.wait_for(|phase| *phase == Phase::Released)).await.unwrap();
    }

    /// Drops every open socket, as a network would.
    pub(crate) fn cut_sockets(&self) {
        self.cuts.send_replace(());
    }

    /// The text of each file in its user's ledger.
    pub(crate) fn ledger(&self) -> Vec<String> {
        let files =
            std::fs::read_dir(self.home.path("tabyard/leases").join(self.kind.facts()[0])).into_iter().flatten();
        files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()).collect()
    }

    fn create(&self, order: &Value) -> Arc<Session> {
        let mut books = self.books();
        let session = Arc::new(Session {
            id: format!("00000000-0000-4000-8000-{:012}", books.sessions.len() + 1),
            order: order.clone(),
            phase: watch::Sender::new(Phase::Running),
            browser: tokio::sync::OnceCell::new(),
            stored: Mutex::default(),
        });
        books.sessions.push(session.clone());
        session
    }

    fn is_full(&self) -> bool {
        let seats = self.books().seats;
        seats.is_some_and(|seats| self.running() >= seats)
    }

    fn find(&self, id: &str) -> Option<Arc<Session>> {
        self.books().sessions.iter().find(|session| session.id == id).cloned()
    }

    fn signed_url(&self, scheme: &str, session: &Session) -> String {
        format!("{scheme}://{}/{CANARY}/{}", self.address, session.id)
    }
}

async fn answer(
    State(service): State<Arc<Service>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let is_json = headers.get("content-type").is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
    let body = serde_json::from_slice(&body).ok().filter(|_| is_json).unwrap_or_default();
    let path: Vec<_> = uri.path().split('/').skip(1).collect();
    let call = Call {
        method: method.as_str(),
        path: &path,
        query: uri.query().unwrap_or_default(),
        headers: &headers,
        body: &body,
    };
    service.books().requests.push((format!("{method} {uri} {body}"), Instant::now()));
    let mishap = service.books().mishaps.pop_front();
    if let Some(Mishap::Answer(response)) = mishap {
        return response;
    }
    let response = match service.kind {
        Kind::Browserbase => browserbase::answer(&service, &call),
        Kind::BrowserUse => browser_use::answer(&service, &call),
        Kind::Firecrawl => firecrawl::answer(&service, &call),
        Kind::Grid => grid::answer(&service, &call).await,
    };
    let broken = futures_util::stream::iter([Err::<Bytes, _>(std::io::Error::other("cut"))]);
    if mishap.is_some() { Body::from_stream(broken).into_response() } else { response }
}
