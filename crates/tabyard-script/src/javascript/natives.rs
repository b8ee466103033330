//! The few functions that a script's side has from Rust. `js/natives.js` describes them.

use rquickjs::{Ctx, Exception, Function, Object};
use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::action::{Bytes, SendCdp};
use url::{Url, quirks};

use super::engine::Outbox;

pub(super) fn natives<'js>(ctx: &Ctx<'js>, outbox: Outbox) -> rquickjs::Result<Object<'js>> {
    let post = move |ctx: Ctx<'js>, message: String| {
        let message = serde_json::from_str(&message)
            .map_err(|error| Exception::throw_type(&ctx, &format!("An argument is of the wrong kind: {error}")))?;
        // Once nobody listens, the script is about to be stopped.
        let _ = outbox.blocking_send(message);
        Ok::<_, rquickjs::Error>(())
    };
    let text_of = |base64: String| {
        Bytes::deserialize(Value::from(base64))
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .unwrap_or_default()
    };
    let natives = Object::new(ctx.clone())?;
    natives.set("domains", SendCdp::domains())?;
    natives.set("post", Function::new(ctx.clone(), post)?)?;
    natives.set("textOf", Function::new(ctx.clone(), text_of)?)?;
    natives.set("parseUrl", Function::new(ctx.clone(), parse_url)?)?;
    natives.set("changeUrl", Function::new(ctx.clone(), change_url)?)?;
    natives.set("parseQuery", Function::new(ctx.clone(), parse_query)?)?;
    Ok(natives)
}

fn parse_url(text: String, base: Option<String>) -> Option<String> {
    let base = base.as_deref().map(Url::parse).transpose().ok()?;
    let url = Url::options().base_url(base.as_ref()).parse(&text).ok()?;
    let parts = json!({
        "href": quirks::href(&url),
        "origin": quirks::origin(&url),
        "protocol": quirks::protocol(&url),
        "username": quirks::username(&url),
        "password": quirks::password(&url),
        "host": quirks::host(&url),
        "hostname": quirks::hostname(&url),
        "port": quirks::port(&url),
        "pathname": quirks::pathname(&url),
        "search": quirks::search(&url),
        "hash": quirks::hash(&url),
    });
    Some(parts.to_string())
}

/// As in a browser, a value that the part cannot take changes nothing.
fn change_url(href: String, part: String, value: String) -> String {
    let Ok(mut url) = Url::parse(&href) else { return href };
    match part.as_str() {
        "protocol" => _ = quirks::set_protocol(&mut url, &value),
        "username" => _ = quirks::set_username(&mut url, &value),
        "password" => _ = quirks::set_password(&mut url, &value),
        "host" => _ = quirks::set_host(&mut url, &value),
        "hostname" => _ = quirks::set_hostname(&mut url, &value),
        "port" => _ = quirks::set_port(&mut url, &value),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => {}
    }
    url.into()
}

fn parse_query(query: String) -> Vec<Vec<String>> {
    url::form_urlencoded::parse(query.as_bytes()).map(|(name, value)| vec![name.into(), value.into()]).collect()
}
