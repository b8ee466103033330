//! Browser Use Cloud's REST API.

use axum::response::Response;
use serde_json::{Value, json};

use super::{CANARY, Call, KEY, Phase, Service, Session, conforms, json, within};

pub(crate) const PROFILE: &str = "11111111-1111-4111-8111-111111111111";

pub(super) fn answer(service: &Service, call: &Call<'_>) -> Response {
    let (path, key) = (call.path, call.header("x-browser-use-api-key"));
    match (call.method, path, path.iter().find_map(|id| service.find(id))) {
        // The browser's own address is another host, which must not be sent the key.
        ("GET", [CANARY, _, "json", "version"], Some(session)) if key.is_empty() => {
            json(200, json!({ "webSocketDebuggerUrl": service.signed_url("ws", &session) }))
        }
        _ if !path.starts_with(&["api", "v4", "browsers"]) => refuse(404, "Not Found"),
        _ if key != KEY => refuse(401, "Invalid API key"),
        ("POST", [_, _, _], _) => create(service, call.body),
        ("GET", [_, _, _, _], Some(session)) => json(200, describe(service, &session)),
        // What the service makes of a second stop is not known, so this takes the harder case.
        ("PATCH", [_, _, _, _], Some(session)) if session.phase() != Phase::Running => refuse(400, "Already stopped"),
        ("PATCH", [_, _, _, _], Some(session)) if *call.body == json!({ "action": "stop" }) => {
            session.end(Phase::Released);
            json(200, describe(service, &session))
        }
        (_, _, None) => refuse(404, "Session not found"),
        _ => refuse(422, "Validation error"),
    }
}

fn create(service: &Service, order: &Value) -> Response {
    let is_country = |code: &str| code.len() == 2 && code != "gb" && code == code.to_lowercase();
    let is_valid = conforms(
        order,
        &[
            ("timeout", &within(1, u64::MAX)),
            ("proxyCountryCode", &|code| code.is_null() || code.as_str().is_some_and(is_country)),
            ("profileId", &|id| id.as_str().is_some_and(|id| id.len() == PROFILE.len())),
            ("allowResizing", &Value::is_boolean),
        ],
    );
    match order.get("profileId") {
        _ if !is_valid => json(422, json!({ "detail": [{ "loc": ["body"], "msg": "Invalid" }] })),
        _ if order["timeout"].as_u64() > Some(240) => refuse(403, "The timeout is above 4 hours"),
        Some(profile) if profile != PROFILE => refuse(404, "Profile not found"),
        _ if service.is_full() => refuse(429, "Too many concurrent active sessions"),
        _ => json(201, describe(service, &service.create(order))),
    }
}

fn describe(service: &Service, session: &Session) -> Value {
    let url = (session.phase() == Phase::Running).then(|| service.signed_url("http", session));
    let status = if url.is_some() { "active" } else { "stopped" };
    json!({ "id": session.id, "status": status, "cdpUrl": url, "liveUrl": url.map(|url| url + "/view"), "browserCost": "0.01" })
}

fn refuse(status: u16, detail: &str) -> Response {
    json(status, json!({ "detail": detail }))
}
