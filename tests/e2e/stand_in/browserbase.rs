//! Browserbase's REST API.

use std::collections::HashMap;
use std::io::{Cursor, Write};

use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use super::{Call, KEY, Phase, Service, Session, conforms, json, within};

const REGIONS: [&str; 4] = ["us-west-2", "us-east-1", "eu-central-1", "ap-southeast-1"];

pub(super) fn answer(service: &Service, call: &Call<'_>) -> Response {
    if call.header("x-bb-api-key") != KEY {
        return refuse(401, &format!("Invalid API key {}", call.header("x-bb-api-key")));
    }
    let session = call.path.get(2).and_then(|id| service.find(id));
    match (call.method, call.path, session) {
        ("POST", ["v1", "sessions"], _) => create(service, call.body),
        ("GET", ["v1", "sessions", _], Some(session)) => json(200, describe(service, &session)),
        ("POST", ["v1", "sessions", _], Some(session)) if call.body["status"] == "REQUEST_RELEASE" => {
            session.end(Phase::Released);
            json(200, describe(service, &session))
        }
        ("GET", ["v1", "sessions", _, "debug"], Some(session)) => {
            let view = service.signed_url("http", &session);
            json(200, json!({ "debuggerUrl": view, "debuggerFullscreenUrl": view + "/view", "pages": [] }))
        }
        ("GET", ["v1", "sessions", _, "downloads"], _) if service.books().has_no_archives => refuse(404, "Not found"),
        ("GET", ["v1", "downloads"], _) => list_downloads(service, call.query),
        ("GET", ["v1", "downloads", id], _) if call.header("accept") == "application/octet-stream" => {
            service.latest().stored.lock().unwrap()[id.parse::<usize>().unwrap()].1.clone().into_response()
        }
        ("GET", ["v1", "sessions", _, "downloads"], Some(session)) if call.header("accept") == "application/zip" => {
            archive(&session).into_response()
        }
        (_, _, None) => refuse(404, "Not found"),
        _ => refuse(400, "Bad request"),
    }
}

fn create(service: &Service, order: &Value) -> Response {
    let context = |context: &Value| {
        context["id"].is_string() && conforms(context, &[("id", &|_| true), ("persist", &Value::is_boolean)])
    };
    let settings = |settings: &Value| {
        conforms(
            settings,
            &[
                ("context", &context),
                ("verified", &Value::is_boolean),
                ("recordSession", &Value::is_boolean),
                ("logSession", &Value::is_boolean),
            ],
        )
    };
    let is_valid = conforms(
        order,
        &[
            ("projectId", &Value::is_string),
            ("timeout", &within(60, 21_600)),
            ("keepAlive", &Value::is_boolean),
            ("proxies", &Value::is_boolean),
            ("region", &|region| REGIONS.iter().any(|known| region == known)),
            ("browserSettings", &settings),
        ],
    );
    let refused = service.books().refused_features.iter().copied().find(|field| order[field] == true);
    match refused {
        _ if !is_valid => refuse(400, "The body is not valid"),
        Some("keepAlive") => refuse(403, "Keep alive sessions are not supported on the FREE plan"),
        Some(_) => refuse(402, "Proxies are not included in the FREE plan"),
        None if service.is_full() => refuse(429, "Too many concurrent sessions"),
        None => json(201, describe(service, &service.create(order))),
    }
}

fn describe(service: &Service, session: &Session) -> Value {
    let status = match session.phase() {
        Phase::Running => "RUNNING",
        Phase::Released => "COMPLETED",
        Phase::TimedOut => "TIMED_OUT",
    };
    json!({ "id": session.id, "status": status, "connectUrl": service.signed_url("ws", session) })
}

/// Copies arrive late: each is missing from the first archive that is asked for after it.
fn archive(session: &Session) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes, has_arrived) in session.stored.lock().unwrap().iter_mut().rev() {
        if std::mem::replace(has_arrived, true) {
            zip.start_file(&*name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
                .unwrap();
            zip.write_all(bytes).unwrap();
        }
    }
    zip.finish().unwrap().into_inner()
}

/// Newest first, and named without the time that the store adds.
fn list_downloads(service: &Service, query: &str) -> Response {
    let query = HashMap::<_, _>::from_iter(url::form_urlencoded::parse(query.as_bytes()));
    let Some(session) = query.get("sessionId").and_then(|id| service.find(id)) else {
        return refuse(400, "Bad request");
    };
    let stored = session.stored.lock().unwrap();
    let downloads = stored.iter().enumerate().rev().filter_map(|(at, (name, ..))| {
        let (stem, stamped) = name.rsplit_once('-')?;
        let name = stem.to_owned() + stamped.trim_start_matches(|c: char| c.is_ascii_digit());
        let entry =
            json!({ "id": at.to_string(), "filename": name, "createdAt": format!("2026-01-01T00:00:{at:02}Z") });
        query.get("filename").is_none_or(|wanted| *wanted == name).then_some(entry)
    });
    json(200, json!({ "downloads": Value::from_iter(downloads) }))
}

fn refuse(status: u16, message: &str) -> Response {
    json(status, json!({ "statusCode": status, "message": message }))
}
