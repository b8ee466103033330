//! Firecrawl's REST API.

use axum::response::Response;
use serde_json::{Value, json};

use super::{Call, KEY, Phase, Service, Session, conforms, json, within};

pub(super) fn answer(service: &Service, call: &Call<'_>) -> Response {
    if call.header("authorization") != format!("Bearer {KEY}") {
        return refuse(401, "Unauthorized: Invalid token");
    }
    match (call.method, call.path, call.path.get(2).and_then(|id| service.find(id))) {
        ("POST", ["v2", "browser"], _) => create(service, call.body),
        ("GET", ["v2", "browser"], _) => {
            let sessions = service.books().sessions.clone();
            let listed =
                sessions.iter().filter(|session| call.query != "status=active" || session.phase() == Phase::Running);
            json(
                200,
                json!({ "success": true, "sessions": listed.map(|session| describe(service, session)).collect::<Vec<_>>() }),
            )
        }
        ("DELETE", ["v2", "browser", _], Some(session)) => {
            session.end(Phase::Released);
            json(200, json!({ "success": true, "status": "stopped" }))
        }
        _ => refuse(404, "Not found"),
    }
}

fn create(service: &Service, order: &Value) -> Response {
    let is_name = |name: &Value| name.as_str().is_some_and(|name| (1..=128).contains(&name.len()));
    let is_valid = conforms(
        order,
        &[
            ("ttl", &within(30, 3600)),
            ("activityTtl", &within(10, 3600)),
            // The official SDK names itself in this field.
            ("origin", &Value::is_string),
            ("recordSession", &Value::is_boolean),
            ("profile", &|profile| conforms(profile, &[("name", &is_name), ("saveChanges", &Value::is_boolean)])),
        ],
    );
    let has_the_profile =
        |session: &Session| session.phase() == Phase::Running && session.order["profile"] == order["profile"];
    let is_taken = order["profile"]["saveChanges"] == true
        && service.books().sessions.iter().any(|session| has_the_profile(session));
    match is_valid {
        false => refuse(400, "Bad Request"),
        _ if is_taken => refuse(409, "Another session is writing to this profile"),
        _ if service.is_full() => refuse(429, "You have reached the maximum number of concurrent jobs (1)."),
        _ => json(200, describe(service, &service.create(order))),
    }
}

fn describe(service: &Service, session: &Session) -> Value {
    let (socket, view) = (service.signed_url("ws", session), service.signed_url("http", session) + "/view");
    json!({ "success": true, "id": session.id, "cdpUrl": socket, "liveViewUrl": view, "interactiveLiveViewUrl": "" })
}

fn refuse(status: u16, error: &str) -> Response {
    json(status, json!({ "success": false, "error": error }))
}
