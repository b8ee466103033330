//! A Selenium Grid's hub, behind Basic authentication.

use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::{Value, json};
use tabyard::action::Bytes;

use super::{Call, KEY, Phase, Service, json};

pub(super) fn is_authorized(headers: &HeaderMap) -> bool {
    let expected = format!("Basic {}", Bytes::from(KEY.as_bytes().to_vec()).to_base64());
    headers.get("authorization").is_some_and(|given| *given == expected)
}

pub(super) async fn answer(service: &Service, call: &Call<'_>) -> Response {
    if !is_authorized(call.headers) {
        return json(401, Value::Null);
    }
    let session = call.path.get(1).and_then(|id| service.find(id)).filter(|session| session.phase() == Phase::Running);
    match (call.method, call.path, session) {
        ("POST", ["session"], _) => create(service, call.body).await,
        ("GET", ["session", _, "url"], Some(_)) => json(200, json!({ "value": "data:," })),
        ("DELETE", ["session", _], Some(session)) => {
            session.end(Phase::Released);
            json(200, json!({ "value": null }))
        }
        _ => refuse(404, "invalid session id", "Unable to find session"),
    }
}

async fn create(service: &Service, order: &Value) -> Response {
    /// The server drops a request's future when its client hangs up.
    struct Queued<'a>(&'a Service);
    impl Drop for Queued<'_> {
        fn drop(&mut self) {
            self.0.books().queued -= 1;
        }
    }
    let wanted = &order["capabilities"]["alwaysMatch"];
    if wanted["browserName"] != "chrome" || !wanted["goog:chromeOptions"]["args"].is_array() {
        return refuse(500, "session not created", "Could not start a new session. New session request timed out");
    }
    service.books().queued += 1;
    let _queued = Queued(service);
    while service.is_full() {
        let _ = service.latest().phase.subscribe().wait_for(|phase| *phase != Phase::Running).await;
    }
    let id = service.create(order).id.clone();
    // As a hub in a container does, it advertises a name that works only inside.
    let capabilities = json!({ "se:cdp": format!("ws://hub.invalid/session/{id}/se/cdp"), "chrome": { "userDataDir": "/tmp/scoped" } });
    json(200, json!({ "value": { "sessionId": id, "capabilities": capabilities } }))
}

fn refuse(status: u16, error: &str, message: &str) -> Response {
    json(status, json!({ "value": { "error": error, "message": message } }))
}
