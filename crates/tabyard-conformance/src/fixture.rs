//! The web server that cases write pages for, and that hears what those pages report.

use std::collections::HashMap;
use std::io;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use tabyard_core::internal::lock;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

/// Starts every page. `tell` sends a fact to the server, and `when` does so once a condition holds.
const PRELUDE: &str = r#"<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script>
function tell(fact) { fetch('/told?fact=' + encodeURIComponent(fact)); }
function when(holds, fact) { holds() ? tell(fact) : setTimeout(when, 20, holds, fact); }
</script>"#;

type Responder = Box<dyn Fn() -> Response + Send>;

/// What the server has seen.
#[derive(Default)]
pub(crate) struct Heard {
    /// What pages told it, and for each other request `GET`, the path and query, and any cookies.
    pub(crate) facts: Vec<String>,
    /// How many requests for `/held` are open.
    pub(crate) held: usize,
    /// Whether `/held` is answered.
    pub(crate) is_released: bool,
}

#[derive(Default)]
struct Site {
    answers: Mutex<HashMap<String, Responder>>,
    heard: watch::Sender<Heard>,
}

pub(crate) struct Fixture {
    /// The origin that pages are served from.
    pub(crate) home: String,
    /// Another origin of the same server.
    pub(crate) other: String,
    site: Arc<Site>,
    _servers: JoinSet<io::Result<()>>,
}

impl Fixture {
    pub(crate) async fn start(address: IpAddr) -> io::Result<Self> {
        let (site, mut servers) = (Arc::<Site>::default(), JoinSet::new());
        let routes = Router::new()
            .route("/told", get(told))
            .route("/held", get(held))
            .route("/guarded", get(guarded))
            .fallback(page);
        let mut listen = async || {
            let listener = TcpListener::bind((address, 0)).await?;
            let origin = format!("http://{}", listener.local_addr()?);
            servers.spawn(axum::serve(listener, routes.clone().with_state(site.clone())).into_future());
            io::Result::Ok(origin)
        };
        Ok(Self { home: listen().await?, other: listen().await?, site, _servers: servers })
    }

    /// Serves a response at a path of its own, and gives that path.
    pub(crate) fn serve(&self, response: impl IntoResponse + Clone + Send + 'static) -> String {
        let mut answers = lock(&self.site.answers);
        let path = format!("/{}", answers.len() + 1);
        answers.insert(path.clone(), Box::new(move || response.clone().into_response()));
        path
    }

    /// [`serve`](Self::serve) for a page that can `tell`.
    pub(crate) fn page(&self, html: &str) -> String {
        self.serve(Html(format!("{PRELUDE}{html}")))
    }

    pub(crate) fn heard(&self) -> &watch::Sender<Heard> {
        &self.site.heard
    }
}

async fn told(State(site): State<Arc<Site>>, Query(mut query): Query<HashMap<String, String>>) -> impl IntoResponse {
    site.heard.send_modify(|heard| heard.facts.extend(query.remove("fact")));
    [(header::CACHE_CONTROL, "no-store")]
}

/// Takes any HTTP login, which it hears as a fact.
async fn guarded(State(site): State<Arc<Site>>, headers: HeaderMap) -> Response {
    let Some(login) = headers.get(header::AUTHORIZATION).and_then(|login| login.to_str().ok()) else {
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Basic realm=\"fixture\"")], "Sign in")
            .into_response();
    };
    site.heard.send_modify(|heard| heard.facts.push(login.to_owned()));
    Html("Signed in").into_response()
}

/// Stays unanswered until released. The server drops this future when the browser hangs up.
async fn held(State(site): State<Arc<Site>>) -> impl IntoResponse {
    struct Holding<'a>(&'a Site);
    impl Drop for Holding<'_> {
        fn drop(&mut self) {
            self.0.heard.send_modify(|heard| heard.held -= 1);
        }
    }
    site.heard.send_modify(|heard| heard.held += 1);
    let _holding = Holding(&site);
    let _ = site.heard.subscribe().wait_for(|heard| heard.is_released).await;
    ([(header::CACHE_CONTROL, "no-store")], Html("Released"))
}

async fn page(State(site): State<Arc<Site>>, headers: HeaderMap, request: Request) -> Response {
    let cookies = headers.get(header::COOKIE).and_then(|cookies| cookies.to_str().ok()).unwrap_or_default();
    let cookies = cookies.split("; ").filter(|cookie| !cookie.is_empty()).map(|cookie| format!("Cookie {cookie}"));
    site.heard.send_modify(|heard| heard.facts.extend(cookies.chain([format!("GET {}", request.uri())])));
    let answers = lock(&site.answers);
    answers
        .get(request.uri().path())
        .map_or_else(|| (StatusCode::NOT_FOUND, "Not here").into_response(), |answer| answer())
}
