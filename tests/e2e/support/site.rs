//! A web server whose pages each test writes, and which hears what they report.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::in_time;

/// Starts every HTML page. `seen` gathers facts in order, real clicks among them; `tell` sends one to
/// the server, for pages that cannot be asked.
const PRELUDE: &str = r#"<!doctype html><meta charset=utf-8><link rel=icon href=data:,><script>
const seen = [], tell = fact => navigator.sendBeacon('/told/' + fact);
document.addEventListener('click', event => {
  const id = event.composedPath().find(node => node.id)?.id;
  if (id) seen.push(event.isTrusted ? id : 'untrusted ' + id);
}, true);
</script>"#;

/// A response. In its body and headers, `$HOME`, `$OTHER` and `$PUBLIC` are the site's three origins,
/// `$COOKIES` is what the request carried, and `$HEADERS` all of its headers.
#[derive(Clone)]
pub(crate) struct Page {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    is_held: bool,
    latency: std::time::Duration,
}

impl Page {
    pub(crate) fn html(body: &str) -> Self {
        Self::bytes(format!("{PRELUDE}{body}")).header("content-type", "text/html")
    }

    pub(crate) fn bytes(body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: Vec::new(), body: body.into(), is_held: false, latency: Default::default() }
    }

    pub(crate) fn redirect(to: &str) -> Self {
        Self::bytes("").status(302).header("location", to)
    }

    pub(crate) fn attachment(name: &str, body: &str) -> Self {
        Self::bytes(body).header("content-disposition", &format!("attachment; filename=\"{name}\""))
    }

    pub(crate) fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// Takes this long to answer, as a real server does.
    pub(crate) fn slow(self, ms: u64) -> Self {
        Self { latency: std::time::Duration::from_millis(ms), ..self }
    }

    /// Is not answered until [`Site::release`].
    pub(crate) fn held(self) -> Self {
        Self { is_held: true, ..self }
    }
}

impl From<&str> for Page {
    fn from(html: &str) -> Self {
        Self::html(html)
    }
}

#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) home: String,
    /// The same server as another site, which a browser puts in another process.
    pub(crate) other: String,
    /// The same server at the address that the tests' settings treat as public.
    pub(crate) public: String,
    pages: Arc<Mutex<HashMap<String, Page>>>,
    requests: watch::Sender<Vec<String>>,
    released: watch::Sender<bool>,
}

impl Site {
    pub(crate) async fn start() -> Self {
        let (private, public) =
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), TcpListener::bind("127.0.0.2:0").await.unwrap());
        let port = private.local_addr().unwrap().port();
        let site = Self {
            home: format!("http://127.0.0.1:{port}"),
            other: format!("http://localhost:{port}"),
            public: format!("http://{}", public.local_addr().unwrap()),
            pages: Arc::default(),
            requests: watch::Sender::default(),
            released: watch::Sender::default(),
        };
        for listener in [private, public] {
            let site = site.clone();
            let routes = axum::Router::new().fallback(async move |request| site.answer(request).await);
            tokio::spawn(axum::serve(listener, routes).into_future());
        }
        site
    }

    /// Serves a page, and gives its address.
    pub(crate) fn serve(&self, name: &str, page: impl Into<Page>) -> String {
        self.pages.lock().unwrap().insert(name.to_owned(), page.into());
        format!("{}/{name}", self.home)
    }

    pub(crate) fn release(&self) {
        self.released.send_replace(true);
    }

    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.borrow().clone()
    }

    pub(crate) fn hits(&self, name: &str) -> usize {
        self.requests.borrow().iter().filter(|request| *request == name).count()
    }

    pub(crate) async fn requested(&self, name: &str) {
        let mut requests = self.requests.subscribe();
        in_time(name, requests.wait_for(|requests| requests.iter().any(|request| request == name))).await.unwrap();
    }

    pub(crate) async fn told(&self, fact: &str) {
        self.requested(&format!("told/{fact}")).await;
    }

    async fn answer(&self, request: Request) -> Response {
        // As a proxy it is sent whole URLs, and these are logged whole.
        let (uri, name) = (request.uri(), request.uri().path().trim_start_matches('/').to_owned());
        self.requests
            .send_modify(|requests| requests.push(if uri.host().is_some() { uri.to_string() } else { name.clone() }));
        let missing = || Page::html("Not here").status(if name.starts_with("told/") { 200 } else { 404 });
        let page = self.pages.lock().unwrap().get(&name).cloned().unwrap_or_else(missing);
        if page.is_held {
            let _ = self.released.subscribe().wait_for(|released| *released).await;
        }
        if !page.latency.is_zero() {
            tokio::time::sleep(page.latency).await;
        }
        let cookies = request.headers().get("cookie").map_or("", |cookies| cookies.to_str().unwrap_or_default());
        let fill = |text: &str| {
            text.replace("$HOME", &self.home)
                .replace("$OTHER", &self.other)
                .replace("$PUBLIC", &self.public)
                .replace("$COOKIES", cookies)
                .replace("$HEADERS", &format!("{:?}", request.headers()))
        };
        let response = page.headers.iter().fold(Response::builder().status(page.status), |response, (name, value)| {
            response.header(*name, fill(value))
        });
        response
            .body(
                String::from_utf8(page.body)
                    .map_or_else(|binary| Body::from(binary.into_bytes()), |text| fill(&text).into()),
            )
            .unwrap()
    }
}

/// Serves routes that a [`Site`] cannot, and gives their origin.
pub(crate) async fn serve_routes(routes: axum::Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    origin
}
