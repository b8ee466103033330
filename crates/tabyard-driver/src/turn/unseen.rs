//! Tells the page library what only the protocol can see: pointer listeners and closed shadow roots.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::json;
use tabyard_page::Call;

use super::Turn;
use crate::document::{BackendNode, Document};
use crate::fault::Step;
use crate::{Gap, lock};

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

impl Turn {
    pub(super) async fn reveal(&self, document: &Document) -> Step<()> {
        if self.tab.shared.lacks(Gap::Inspection) {
            return Ok(());
        }
        let root = document.root().await?;
        let (Listeners { listeners }, Markup { html }) = tokio::try_join!(
            document.ask("DOMDebugger.getEventListeners", json!({ "objectId": root.id, "depth": -1, "pierce": true })),
            document.ask("DOM.getOuterHTML", json!({ "objectId": root.id, "includeShadowDOM": true })),
        )?;
        // Asking each element for its root costs over ten times what serializing them all does, so the
        // markup decides whether there is anything to look for.
        reveal_closed_roots(document, html.matches(r#"<template shadowrootmode="closed""#).count()).await?;
        reveal_listeners(document, &listeners).await
    }
}

async fn reveal_closed_roots(document: &Document, present: usize) -> Step<()> {
    for _ in 0..MAX_CLOSED_NESTING {
        if present == 0 || document.call(Call::count_closed_roots()).await? >= present {
            break;
        }
        let hosts = document.describe_nodes(Call::possible_hosts()).await?;
        let roots = hosts.as_array().into_iter().flatten().map(|host| &host["value"]["shadowRoot"]["value"]);
        let closed: Vec<_> = roots
            .filter(|root| root["mode"] == "closed")
            .filter_map(|root| BackendNode::deserialize(&root["backendNodeId"]).ok())
            .collect();
        if closed.is_empty() {
            break;
        }
        document.call_with(Call::note_closed_roots(), &document.resolve(&closed).await?).await?;
    }
    Ok(())
}

async fn reveal_listeners(document: &Document, listeners: &[Listener]) -> Step<()> {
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
        let mut known = lock(&document.known_listeners);
        known.retain(|node| events.contains_key(node));
        events.keys().filter(|node| !known.contains(node)).take(MAX_NEW_LISTENERS).copied().collect()
    };
    if !new.is_empty() {
        document.call_with(Call::note_listeners(), &document.resolve(&new).await?).await?;
        lock(&document.known_listeners).extend(new);
    }
    Ok(())
}
