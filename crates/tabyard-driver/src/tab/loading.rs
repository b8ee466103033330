//! Follows navigations and loading from the `Page` domain's events.

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::WaitUntil;
use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, Commit, Navigation, TabEvent};

use super::CdpTab;
use crate::cdp::{Channel, Event};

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

impl From<&Frame> for Commit {
    fn from(frame: &Frame) -> Self {
        let (url, origin) = (format!("{}{}", frame.url, frame.url_fragment), frame.security_origin.clone());
        Self { url, origin, unreachable: frame.unreachable_url.clone(), ..Self::default() }
    }
}

impl CdpTab {
    pub(super) fn on_loading_event(&self, channel: &Channel, event: &Event<'_>) -> Option<()> {
        let fields: Fields = event.read()?;
        let is_link = matches!(fields.disposition.as_str(), "newTab" | "newWindow");
        if fields.reason == "formSubmissionGet" {
            self.state.apply(TabEvent::FormSentInAddress(fields.url.clone()));
        }
        match event.method {
            "Page.frameNavigated" => self.on_commit(channel, fields.frame, fields.kind == "BackForwardCacheRestore"),
            "Page.frameAttached" => drop(lock(&self.frames).attached.insert(fields.frame_id)),
            "Page.frameDetached" => {
                // A frame that moves to another process is detached only from the one that it leaves.
                self.end_realms(|realm| realm.frame == fields.frame_id && realm.channel == *channel);
                if fields.reason != "swap" {
                    lock(&self.frames).attached.remove(&fields.frame_id);
                    lock(&self.frames).worlds.remove(&fields.frame_id);
                    self.state.apply(TabEvent::FrameLoaded(fields.frame_id));
                }
            }
            method if method == "Page.windowOpen" || is_link => {
                self.state.apply(TabEvent::PopupAnnounced { url: fields.url, is_link });
            }
            method if self.is_top_frame(&fields.frame_id) => self.follow_top_frame(method, fields)?,
            method => self.state.apply(inner_frame_event(method, fields)?),
        }
        Some(())
    }

    /// Learns of the page that a tab already had when it was attached.
    pub(crate) async fn find_present_page(&self) -> Attempt<()> {
        let Framed { frame_tree } = self.channel.ask("Page.getFrameTree", json!({})).await?;
        let Tree { frame: top, child_frames: mut unvisited } = frame_tree;
        while let Some(Tree { frame, child_frames }) = unvisited.pop() {
            lock(&self.frames).attached.insert(frame.id);
            unvisited.extend(child_frames);
        }
        let found = Commit::from(&top);
        // A commit since the answer has been noted in its own right.
        if self.state.read(|status| !status.page.is_committed) {
            self.note_page(&found.origin, found.unreachable.as_ref().unwrap_or(&found.url));
            if !matches!(top.url.as_str(), "" | ":" | "about:blank") {
                self.details.send_modify(|details| details.loader = top.loader_id);
                self.state.apply(TabEvent::Found(found));
            }
        }
        Ok(())
    }

    fn on_commit(&self, channel: &Channel, frame: Frame, is_from_cache: bool) {
        if self.is_root_of(&frame.id, channel) {
            self.note_root_document(channel, &frame.url);
        }
        let is_top = self.is_top_frame(&frame.id);
        self.end_realms(|realm| is_top || realm.frame == frame.id);
        if !is_top {
            return self.shared.note_visit(&frame.security_origin, false);
        }
        self.unmute_console();
        if self.request_volume.reset(&self.channel) {
            self.follow_requests(&self.channel);
        }
        let mut commit = Commit { is_from_cache, ..Commit::from(&frame) };
        // Not every browser marks its error page, or tells a page its status.
        self.state.read(|status| {
            if let Some(request) = status.request(&frame.loader_id).filter(|_| !is_from_cache) {
                commit.http_status = request.http_status;
                commit.unreachable = commit.unreachable.take().or(request.has_failed.then(|| commit.url.clone()));
            }
        });
        self.note_page(&commit.origin, commit.unreachable.as_ref().unwrap_or(&commit.url));
        self.details.send_modify(|details| (details.loader, details.hung_since) = (frame.loader_id, None));
        self.state.apply(TabEvent::Committed(commit));
    }

    fn follow_top_frame(&self, method: &str, fields: Fields) -> Option<()> {
        let is_requested = self.state.read(|status| status.navigation == Navigation::Requested);
        let event = match method {
            "Page.frameRequestedNavigation" if fields.disposition == "currentTab" => TabEvent::NavigationRequested,
            // A `<meta>` refresh without delay is a redirect.
            "Page.frameScheduledNavigation" if fields.delay == 0.0 && fields.reason.ends_with("Refresh") => {
                TabEvent::NavigationRequested
            }
            "Page.frameStartedNavigating" if !fields.navigation_type.ends_with("ameDocument") => {
                self.details.send_modify(|details| details.next_loader = fields.loader_id);
                TabEvent::NavigationStarted
            }
            // An answer of 204, a download and a refusal all end this way.
            "Page.frameStoppedLoading" if !is_requested => {
                self.state.apply(TabEvent::Reached(WaitUntil::Load));
                TabEvent::NavigationEnded
            }
            "Page.navigatedWithinDocument" => {
                if fields.navigation_type != "historyApi" || self.state.read(|status| status.url != fields.url) {
                    self.state.apply(TabEvent::Moved(fields.url));
                }
                is_requested.then_some(TabEvent::NavigationEnded)?
            }
            "Page.lifecycleEvent" if ["", &fields.loader_id].contains(&self.details.borrow().loader.as_str()) => {
                TabEvent::Reached(match fields.name.as_str() {
                    "DOMContentLoaded" => WaitUntil::DomContentLoaded,
                    "load" => WaitUntil::Load,
                    "networkIdle" => WaitUntil::NetworkIdle,
                    _ => return None,
                })
            }
            _ => return None,
        };
        self.state.apply(event);
        Some(())
    }
}

fn inner_frame_event(method: &str, fields: Fields) -> Option<TabEvent> {
    match method {
        "Page.frameRequestedNavigation" if fields.reason != "initialFrameNavigation" => {
            Some(TabEvent::FrameLoading(fields.frame_id))
        }
        "Page.frameStoppedLoading" | "Page.navigatedWithinDocument" => Some(TabEvent::FrameLoaded(fields.frame_id)),
        _ => (fields.name == "DOMContentLoaded").then_some(TabEvent::FrameLoaded(fields.frame_id)),
    }
}
