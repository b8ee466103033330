//! The routes, and who may use them.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, Request, State, WebSocketUpgrade};
use axum::http::{HeaderName, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::Deserialize;

use crate::connection;
use crate::state::ViewState;

/// Room for the longest paste, however it is escaped.
const MAX_MESSAGE_BYTES: usize = 8 << 20;
const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 10] = [
    ("", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("connection.js", SCRIPT, include_str!("../page/connection.js")),
    ("dom.js", SCRIPT, include_str!("../page/dom.js")),
    ("keyboard.js", SCRIPT, include_str!("../page/keyboard.js")),
    ("picture.js", SCRIPT, include_str!("../page/picture.js")),
    ("pointer.js", SCRIPT, include_str!("../page/pointer.js")),
    ("questions.js", SCRIPT, include_str!("../page/questions.js")),
    ("steps.js", SCRIPT, include_str!("../page/steps.js")),
    ("view.js", SCRIPT, include_str!("../page/view.js")),
];
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

#[derive(Deserialize)]
struct SocketQuery {
    session: Option<String>,
}

pub(crate) fn routes(state: Arc<ViewState>) -> Router {
    let add_file = |routes: Router<_>, (name, kind, text): (&str, &'static str, &'static str)| {
        routes.route(&format!("/{{token}}/{name}"), get((HEADERS, [(header::CONTENT_TYPE, kind)], text)))
    };
    let routes = FILES
        .into_iter()
        .fold(Router::new().route("/{token}", get(add_slash)).route("/{token}/socket", get(connect)), add_file);
    routes.layer(from_fn_with_state(state.clone(), admit)).with_state(state)
}

async fn admit(State(state): State<Arc<ViewState>>, request: Request, next: Next) -> Response {
    if is_welcome(&request, &state) {
        return next.run(request).await;
    }
    (StatusCode::FORBIDDEN, "Open the whole address that tabyard printed last.\n").into_response()
}

/// The port is not checked, since a tunnel may change it.
fn is_welcome(request: &Request, state: &ViewState) -> bool {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header(header::HOST).unwrap_or_default();
    // Another name for this address is a site that has pointed its name here.
    let is_loopback = matches!(host.rsplit_once(':').map_or(host, |(name, _)| name), "127.0.0.1" | "localhost");
    let is_our_page = header(header::ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host));
    let has_token = state.token.matches(request.uri().path().split('/').nth(1).unwrap_or_default());
    is_loopback && is_our_page && has_token && state.ending.borrow().is_none()
}

/// The page's files are named from its folder.
async fn add_slash(uri: Uri) -> Redirect {
    Redirect::temporary(&format!("{}/{}", uri.path(), uri.query().map(|query| format!("?{query}")).unwrap_or_default()))
}

async fn connect(
    State(state): State<Arc<ViewState>>,
    Query(query): Query<SocketQuery>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES);
    upgrade.on_upgrade(async move |socket| connection::serve(socket, &state, query.session).await)
}
