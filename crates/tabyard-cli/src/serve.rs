//! `tabyard serve`: the host in the foreground, with MCP over streamable HTTP.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{Method, StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tabyard::config::Setting;
use tabyard::host::{Address, Caller, Host, Listener};
use tabyard::{Config, Error, ErrorCode, Result, Secret};
use tokio::net::TcpListener;

use crate::ending::until_told_to_end;
use crate::live;
use crate::mcp::incoming::{Incoming, MAX_MESSAGE_BYTES};
use crate::mcp::{FolderFlag, LongCalls, Server, ToolsFlag};

const SHORTEST_TOKEN: usize = 16;
/// How long a client is remembered. Some do not connect again when they are told that they have been forgotten.
const IDLE_CLIENT: Duration = Duration::from_hours(7 * 24);

static PORT: Setting<u16> = Setting::new("serve.port", "The loopback port of `tabyard serve`. With 0, any free one.")
    .env(&["TABYARD_SERVE_PORT"])
    .default_value("9226");
static TOKEN: Setting<Secret> = Setting::new(
    "serve.token",
    "The bearer token of `tabyard serve`, of at least 16 characters. Without it, each start makes and prints one.",
)
.env(&["TABYARD_SERVE_TOKEN"]);

tabyard::register_settings!(PORT, TOKEN);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The port on 127.0.0.1; with 0, any free one [default: 9226]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    folder: FolderFlag,
    #[command(flatten)]
    view: live::Flag,
    #[command(flatten)]
    tools: ToolsFlag,
}

pub(crate) async fn run(options: Options, config: Config, caller: Caller) -> Result<()> {
    let caller = options.tools.setting().into_iter().fold(caller, |caller, (key, sets)| caller.set(key, sets));
    let (port, given) = (options.port.map_or_else(|| config.require(&PORT), Ok)?, config.get(&TOKEN)?);
    let token = given.clone().map_or_else(Secret::random, usable)?;
    let (folder, address) = (options.folder.folder()?, Address::of(&config)?);
    let host = Arc::new(Host::new(&address).with_notifier(live::local_notifier()));
    let listener = Listener::claim(&address).await?;
    let (toolbox, shared_host) = (host.stand_by(&caller).await?, Some((host.clone(), caller)));
    let long_calls = Arc::new(LongCalls::from_config(&config)?);
    let server = move || Ok(Server::new(toolbox.clone(), shared_host.clone(), folder.clone(), long_calls.clone()));

    let taken = |error| {
        Error::new(ErrorCode::Unavailable, format!("Port {port} cannot be used: {error}"), "Give another with --port")
    };
    let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(taken)?;
    let url = format!("http://{}/mcp", socket.local_addr().map_err(taken)?);
    let shown = if given.is_some() { "the value of `serve.token`" } else { token.expose() };
    crate::print(format!("MCP is served at {url}\nAuthorization: Bearer {shown}"));

    let shown = host.clone();
    let view_opener = live::view_opener(move || shown.toolboxes());
    options.view.announce(&view_opener, &config).await?;

    let guard = from_fn(move |request, next| require_token(token.clone(), request, next));
    let routes =
        axum::Router::new().route_service("/mcp", service(server)).layer(from_fn(require_message)).layer(guard);
    let serving = async {
        tokio::select! {
            () = host.serve(listener, &view_opener) => {}
            _ = axum::serve(socket, routes).into_future() => {}
        }
    };
    until_told_to_end(config, serving, host.close()).await
}

fn service<S: ServerHandler>(
    server: impl Fn() -> std::io::Result<S> + Send + Sync + 'static,
) -> StreamableHttpService<S, LocalSessionManager> {
    // No origin is listed, so that no web page gets in. The `Host` header must name loopback.
    let config = StreamableHttpServerConfig::default()
        .enforce_origin_validation()
        .with_max_request_body_bytes(MAX_MESSAGE_BYTES);
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(IDLE_CLIENT);
    StreamableHttpService::new(server, Arc::new(sessions), config)
}

async fn require_token(token: Secret, request: Request, next: Next) -> Response {
    let offered = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let is_right = |(scheme, given): (&str, &str)| scheme.eq_ignore_ascii_case("bearer") && token.matches(given.trim());
    if offered.is_some_and(is_right) {
        return next.run(request).await;
    }
    let words = "Send the token that `tabyard serve` printed, as `Authorization: Bearer TOKEN`.\n";
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], words).into_response()
}

/// Answers a body that is no usable message, and passes on any other.
async fn require_message(request: Request, next: Next) -> Response {
    if request.method() != Method::POST {
        return next.run(request).await;
    }
    let (head, body) = request.into_parts();
    let (mut parts, mut incoming) = (body.into_data_stream(), Incoming::default());
    while let Some(Ok(part)) = parts.next().await {
        incoming.push(&part);
    }
    let Err(refusal) = incoming.parse() else {
        return next.run(Request::from_parts(head, Body::from(incoming.bytes().to_vec()))).await;
    };
    // Clients hand an answer to the call that waits for it only under a status of success.
    let status = if refusal.has_id() { StatusCode::OK } else { StatusCode::BAD_REQUEST };
    let answer = serde_json::json!(refusal.into_answer()).to_string();
    (status, [(header::CONTENT_TYPE, "application/json")], answer).into_response()
}

fn usable(token: Secret) -> Result<Secret> {
    if token.expose().len() >= SHORTEST_TOKEN && token.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(token);
    }
    let hint = format!("Give at least {SHORTEST_TOKEN} ASCII characters without spaces, or leave it out");
    Err(Error::invalid("`serve.token` cannot be the value that it has", hint))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    struct Bare;

    impl ServerHandler for Bare {}

    #[tokio::test(start_paused = true)]
    async fn a_client_that_has_been_idle_over_a_weekend_is_still_known() {
        let service = service(|| Ok(Bare));
        let post = async |session: Option<&header::HeaderValue>, message: Value| {
            let request = Request::post("/mcp").header("host", "127.0.0.1").header("content-type", "application/json");
            let request = session.into_iter().fold(request, |request, id| request.header("mcp-session-id", id));
            let request = request.header("accept", "application/json, text/event-stream");
            service.handle(request.body(Body::from(message.to_string())).unwrap()).await
        };
        let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
        let greeted = post(None, json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client })).await;
        let session = greeted.headers().get("mcp-session-id");
        post(session, json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
        tokio::time::sleep(Duration::from_hours(72)).await;
        let pinged = post(session, json!({ "jsonrpc": "2.0", "id": 2, "method": "ping" })).await;
        assert_eq!(pinged.status(), StatusCode::OK);
    }
}
