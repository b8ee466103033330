//! Tells the page library what only the protocol can see: pointer listeners and closed shadow roots.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::json;
use tabyard_core::internal::lock;
use tabyard_engine::Attempt;
use tabyard_page::Call;

use crate::realm::{BackendNode, Realm};

const POINTER_EVENTS: [&str; 10] = [
    "click",
    "dblclick",
    "contextmenu",
    "mousedown",
    "mouseup",
    "pointerdown",
    "pointerup",
    "mouseenter",
    "mouseover",
    "drop",
];
/// A framework's root listens for every kind of event on behalf of what is inside it.
const KINDS_OF_A_DELEGATE: usize = 30;
/// Each new listener costs a command, so a page gets no more than this many looked up at a time.
const MAX_NEW_LISTENERS: usize = 10_000;
const MAX_CLOSED_NESTING: usize = 20;

#[derive(Deserialize)]
struct Listeners {
    listeners: Vec<Listener>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listener {
    #[serde(rename = "type")]
    event: String,
    backend_node_id: Option<BackendNode>,
}

#[derive(Deserialize)]
struct Markup {
    #[serde(rename = "outerHTML")]
    html: String,
}

/// Says whether the library may have learnt something.
pub(super) async fn reveal(realm: &Realm) -> Attempt<bool> {
    let root = realm.root().await?;
    let (Listeners { listeners }, Markup { html }) = tokio::try_join!(
        realm.ask("DOMDebugger.getEventListeners", json!({ "objectId": root.id, "depth": -1, "pierce": true })),
        realm.ask("DOM.getOuterHTML", json!({ "objectId": root.id, "includeShadowDOM": true })),
    )?;
    // Asking each element for its root costs over ten times what serializing them all does, so the
    // markup decides whether there is anything to look for.
    let has_new_roots =
        reveal_closed_roots(realm, html.matches(r#"<template shadowrootmode="closed""#).count()).await?;
    Ok(reveal_listeners(realm, &listeners).await? || has_new_roots)
}

async fn reveal_closed_roots(realm: &Realm, present: usize) -> Attempt<bool> {
    let mut has_found_any = false;
    for _ in 0..MAX_CLOSED_NESTING {
        if present == 0 || realm.call(Call::count_closed_roots(), &[]).await? >= present {
            break;
        }
        let hosts = realm.describe_nodes(Call::possible_hosts()).await?;
        let roots = hosts.as_array().into_iter().flatten().map(|host| &host["value"]["shadowRoot"]["value"]);
        let closed: Vec<_> = roots
            .filter(|root| root["mode"] == "closed")
            .filter_map(|root| BackendNode::deserialize(&root["backendNodeId"]).ok())
            .collect();
        if closed.is_empty() {
            break;
        }
        realm.call(Call::note_closed_roots(), &realm.resolve(&closed).await?).await?;
        has_found_any = true;
    }
    Ok(has_found_any)
}

async fn reveal_listeners(realm: &Realm, listeners: &[Listener]) -> Attempt<bool> {
    let mut events: HashMap<BackendNode, HashSet<&str>> = HashMap::new();
    for Listener { event, backend_node_id } in listeners {
        if let Some(node) = backend_node_id {
            events.entry(*node).or_default().insert(event);
        }
    }
    events.retain(|_, kinds| {
        kinds.len() < KINDS_OF_A_DELEGATE && POINTER_EVENTS.iter().any(|event| kinds.contains(event))
    });
    let new: Vec<_> = {
        let mut known = lock(&realm.known_listeners);
        known.retain(|node| events.contains_key(node));
        events.keys().filter(|node| !known.contains(node)).take(MAX_NEW_LISTENERS).copied().collect()
    };
    let has_new = !new.is_empty();
    let (for_drops, others): (Vec<_>, Vec<_>) = new.into_iter().partition(|node| events[node].contains("drop"));
    for (nodes, are_for_drops) in
        [(for_drops, true), (others, false)].into_iter().filter(|(nodes, _)| !nodes.is_empty())
    {
        realm.call(Call::note_listeners(are_for_drops), &realm.resolve(&nodes).await?).await?;
        lock(&realm.known_listeners).extend(nodes);
    }
    Ok(has_new)
}
