//! Follows navigations and loading from the `Page` domain's events.

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::WaitUntil;
use tabyard_page::note_secrets_in;

use super::network::Fetching;
use super::state::Loaded;
use super::{Health, Navigation, State, Tab};
use crate::cdp::{Channel, Event};
use crate::fault::Step;
use crate::lock;

const MAX_ANNOUNCED_POPUPS: usize = 20;

/// The fields of the events used here; each event has only some.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Fields {
    frame_id: String,
    frame: Frame,
    loader_id: String,
    url: String,
    name: String,
    reason: String,
    disposition: String,
    navigation_type: String,
    delay: f64,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Frame {
    id: String,
    loader_id: String,
    url: String,
    url_fragment: String,
    security_origin: String,
    unreachable_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Framed {
    frame_tree: Tree,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tree {
    frame: Frame,
    #[serde(default)]
    child_frames: Vec<Self>,
}

impl Tab {
    pub(super) fn on_loading_event(&self, channel: &Channel, event: &Event<'_>) -> Option<()> {
        let fields: Fields = event.read()?;
        let opens_tab = matches!(fields.disposition.as_str(), "newTab" | "newWindow");
        if fields.reason == "formSubmissionGet" {
            note_secrets_in(&fields.url, &self.shared.secrets);
        }
        match event.method {
            "Page.frameNavigated" => self.on_commit(channel, fields),
            "Page.frameAttached" => drop(lock(&self.frames).attached.insert(fields.frame_id)),
            "Page.frameDetached" => {
                // A frame that moves to another process is detached only from the one that it leaves.
                self.forget_documents(|document| document.frame == fields.frame_id && document.channel == *channel);
                if fields.reason != "swap" {
                    lock(&self.frames).attached.remove(&fields.frame_id);
                    lock(&self.frames).worlds.remove(&fields.frame_id);
                    self.update(|state| state.recent.loading_frames.remove(&fields.frame_id));
                }
            }
            method if method == "Page.windowOpen" || opens_tab => self.update(|state| {
                if state.recent.popups_announced.len() < MAX_ANNOUNCED_POPUPS {
                    state.recent.popups_announced.push(fields.url);
                    state.recent.has_link_for_new_tab |= opens_tab;
                }
            }),
            method if fields.frame_id == self.id.as_str() => {
                self.update(|state| follow_top_frame(state, method, fields))
            }
            method => self.update(|state| follow_inner_frame(state, method, fields)),
        }
        Some(())
    }

    /// Learns of the page that a tab already had when it was attached.
    pub(crate) async fn take_stock(&self) -> Step<()> {
        let Framed { frame_tree } = self.channel.ask("Page.getFrameTree", json!({})).await?;
        let Tree { frame: top, child_frames: mut unvisited } = frame_tree;
        while let Some(Tree { frame, child_frames }) = unvisited.pop() {
            lock(&self.frames).attached.insert(frame.id);
            unvisited.extend(child_frames);
        }
        self.update(|state| {
            if state.loaded.loader.is_empty() && !matches!(top.url.as_str(), "" | ":" | "about:blank") {
                state.url = top.unreachable_url.clone().unwrap_or(top.url + &top.url_fragment);
                (state.loaded.loader, state.loaded.unreachable) = (top.loader_id, top.unreachable_url);
            }
            self.note_page(state, top.security_origin);
        });
        Ok(())
    }

    fn on_commit(&self, channel: &Channel, Fields { frame, kind, .. }: Fields) {
        if self.is_root_of(&frame.id, channel) {
            self.note_root_document(channel, &frame.url);
        }
        let is_top = frame.id == self.id.as_str();
        self.forget_documents(|document| is_top || document.frame == frame.id);
        if !is_top {
            return self.shared.note_visit(&frame.security_origin, false);
        }
        self.unmute();
        let is_from_cache = kind == "BackForwardCacheRestore";
        self.inherit_scripts(is_from_cache);
        if tabyard_page::is_made_by_script(&frame.url)
            && lock(&self.shared.memory.scripted_origins).contains(&frame.security_origin)
        {
            self.note_script(&[&frame.security_origin], false);
        }
        self.update(|state| {
            self.note_page(state, frame.security_origin);
            state.url = frame.unreachable_url.clone().unwrap_or(frame.url + &frame.url_fragment);
            state.loaded = Loaded { unreachable: frame.unreachable_url, ..Loaded::committed(frame.loader_id) };
            if state.fetching.loader == state.loaded.loader {
                state.loaded.status = state.fetching.status;
                if state.fetching.has_failed {
                    state.loaded.unreachable = Some(state.url.clone());
                }
            }
            // A page that comes back from the cache fires no load events.
            if is_from_cache {
                (state.loaded.stage, state.loaded.has_input) = (WaitUntil::NetworkIdle, true);
            }
            (state.navigation, state.health) = (Navigation::None, Health::Alive);
            state.recent.commits += 1;
            // What was refused before this page arrived was another navigation.
            state
                .recent
                .blocked
                .take()
                .into_iter()
                .for_each(|earlier| state.report(tabyard_core::Effect::Blocked(earlier)));
        });
    }
}

fn follow_top_frame(state: &mut State, method: &str, fields: Fields) {
    let requested = match method {
        "Page.frameRequestedNavigation" => fields.disposition == "currentTab",
        // A `<meta>` refresh without delay is a redirect.
        "Page.frameScheduledNavigation" => fields.delay == 0.0 && fields.reason.ends_with("Refresh"),
        _ => false,
    };
    match method {
        _ if requested && state.navigation == Navigation::None => state.navigation = Navigation::Requested,
        "Page.frameStartedNavigating" if !fields.navigation_type.ends_with("ameDocument") => {
            state.navigation = Navigation::InFlight;
            state.fetching = Fetching { loader: fields.loader_id, ..Fetching::default() };
        }
        // An answer of 204, a download and a refusal all end this way.
        "Page.frameStoppedLoading" if state.navigation != Navigation::Requested => {
            state.navigation = Navigation::None;
            state.loaded.stage = state.loaded.stage.max(WaitUntil::Load);
        }
        "Page.navigatedWithinDocument" => {
            if state.navigation == Navigation::Requested {
                state.navigation = Navigation::None;
            }
            state.recent.moves += u32::from(fields.url != state.url || fields.navigation_type != "historyApi");
            state.url = fields.url;
        }
        "Page.lifecycleEvent" => {
            let stage = match fields.name.as_str() {
                "DOMContentLoaded" => WaitUntil::DomContentLoaded,
                "load" => WaitUntil::Load,
                "networkIdle" => WaitUntil::NetworkIdle,
                _ => return,
            };
            // The document that a tab was attached with has had no commit of ours.
            if state.loaded.loader.is_empty() || state.loaded.loader == fields.loader_id {
                state.loaded.stage = state.loaded.stage.max(stage);
            }
        }
        _ => {}
    }
}

fn follow_inner_frame(state: &mut State, method: &str, fields: Fields) {
    if method == "Page.frameRequestedNavigation" && fields.reason != "initialFrameNavigation" {
        state.recent.loading_frames.insert(fields.frame_id);
    } else if matches!(method, "Page.frameStoppedLoading" | "Page.navigatedWithinDocument")
        || fields.name == "DOMContentLoaded"
    {
        state.recent.loading_frames.remove(&fields.frame_id);
    }
}
