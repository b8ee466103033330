//! The proxy between a client and a session's browser, with each service's habits.

use std::sync::Arc;

use axum::extract::ws::{Message, WebSocket};
use axum::extract::{Path, State, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message as Frame;

use super::chromium::Chromium;
use super::{Kind, Phase, Service, Session, grid};

/// The largest command that a Selenium Grid is known to pass on.
const LARGEST_COMMAND: usize = 2_000_000;
/// The id of the proxy's own commands.
const OWN_ID: u32 = 1 << 30;

pub(super) async fn upgrade(
    State(service): State<Arc<Service>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    let is_on_record = service.ledger().iter().any(|record| record.contains(&id));
    let is_admitted = service.kind != Kind::Grid || grid::is_authorized(&headers);
    let is_open = |session: &Arc<Session>| session.phase() == Phase::Running && !service.books().refuses_sockets;
    // No service knows of the ledger. Refusing here makes every test check that the id is in it by now.
    let Some(session) = service.find(&id).filter(is_open).filter(|_| is_on_record && is_admitted) else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    upgrade.max_message_size(LARGEST_COMMAND).on_upgrade(async move |mut client| {
        let mut cuts = service.cuts.subscribe();
        tokio::select! {
            _ = relay(&service, &session, &mut client) => {}
            _ = cuts.changed() => {}
        }
        if service.kind == Kind::Browserbase && session.order["keepAlive"] != true {
            session.end(Phase::Released);
        }
        // A hub leaves the socket of an ended session open.
        while service.kind == Kind::Grid && session.phase() != Phase::Running && client.recv().await.is_some() {}
    })
}

async fn relay(service: &Service, session: &Session, client: &mut WebSocket) -> Option<()> {
    let browser = session.browser.get_or_init(|| Chromium::launch(service.program.clone())).await;
    let (mut socket, _) = tokio_tungstenite::connect_async_with_config(&browser.socket, None, true).await.ok()?;
    let (mut is_storing, mut last_command) = (false, Value::Null);
    loop {
        tokio::select! {
            message = client.recv() => {
                let text = message?.ok()?.into_text().ok()?;
                let mut command: Value = serde_json::from_str(&text).ok()?;
                if command["method"] == "Browser.setDownloadBehavior" {
                    is_storing = command["params"]["downloadPath"] == "downloads" && command["params"]["behavior"] == "allow";
                }
                if service.books().cuts_at.take_if(|words| text.contains(*words)).is_some() {
                    last_command = command["id"].clone();
                }
                service.books().commands.push(text.chars().take(10_000).collect());
                move_paths(&mut command["params"], browser);
                socket.send(Frame::text(command.to_string())).await.ok()?;
            }
            frame = socket.next() => {
                let text = frame?.ok()?.into_text().ok()?;
                let mut message: Value = serde_json::from_str(&text).unwrap();
                if !last_command.is_null() && message["id"] == last_command {
                    return None;
                }
                if service.kind == Kind::Browserbase && message["method"] == "Page.javascriptDialogOpening" {
                    socket.send(Frame::text(dismissal(&message).to_string())).await.ok()?;
                }
                if let Some(path) = message.pointer_mut("/params/filePath") {
                    let real = path.as_str().unwrap();
                    if is_storing {
                        store(session, real.as_ref());
                    }
                    *path = browser.apparent_path(real).into();
                }
                if message["id"] != OWN_ID {
                    client.send(Message::text(message.to_string())).await.ok()?;
                }
            }
        }
    }
}

fn move_paths(params: &mut Value, browser: &Chromium) {
    for pointer in ["/downloadPath", "/files/0", "/files/1"] {
        if let Some(Value::String(path)) = params.pointer_mut(pointer) {
            *path = browser.real_path(path).display().to_string();
        }
    }
}

fn dismissal(opening: &Value) -> Value {
    json!({ "id": OWN_ID, "sessionId": opening["sessionId"], "method": "Page.handleJavaScriptDialog", "params": { "accept": false } })
}

/// Moves a download into the service's store, with a time in its name.
fn store(session: &Session, file: &std::path::Path) {
    let mut stored = session.stored.lock().unwrap();
    let extension = file.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
    let name = format!("{}-{}{extension}", file.file_stem().unwrap().display(), 1_800_000_000_000 + stored.len());
    stored.push((name, std::fs::read(file).unwrap(), false));
    std::fs::remove_file(file).unwrap();
}
