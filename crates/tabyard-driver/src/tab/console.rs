//! Console messages, uncaught errors and failed requests, on their way to the event log.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;
use tabyard_core::event::EventKind;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Effect, ErrorCode};

use super::Tab;
use crate::cdp::Channel;
use crate::lock;
use crate::remote::{Exception, RemoteObject};

/// The page keeps each logged object alive for us until we let go.
const OBJECTS_BETWEEN_RELEASES: usize = 500;
/// Sessions share a connection, so a page that reports more than this in one period holds up the others.
const MOST_BYTES: usize = 8 << 20;
const PERIOD: Duration = Duration::from_secs(10);
const DECORATION: [&str; 9] = ["ico", "png", "jpg", "gif", "svg", "webp", "woff", "woff2", "map"];
const MUTED: &str = "warning: The page floods its console, which is not recorded again until the tab loads another page. \
    Earlier refs are stale.";

#[derive(Default)]
pub(super) struct Console {
    objects_logged: AtomicUsize,
    volume: Mutex<Volume>,
}

#[derive(Default)]
struct Volume {
    since: Option<Instant>,
    bytes: usize,
    muted: Vec<Channel>,
}

#[derive(Deserialize)]
pub(super) struct Logged {
    #[serde(rename = "type")]
    level: String,
    args: Vec<Argument>,
    timestamp: Option<f64>,
}

#[derive(Deserialize)]
struct Argument {
    preview: Option<Preview>,
    #[serde(flatten)]
    object: RemoteObject,
}

#[derive(Deserialize)]
struct Preview {
    subtype: Option<String>,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Thrown {
    exception_details: Exception,
    timestamp: Option<f64>,
}

#[derive(Deserialize)]
pub(super) struct Added {
    entry: Entry,
}

#[derive(Deserialize)]
struct Entry {
    source: String,
    level: String,
    text: String,
    #[serde(default)]
    url: String,
    timestamp: Option<f64>,
}

impl Argument {
    fn words(&self) -> String {
        let list = |preview: &Preview, item: fn(&Property) -> String| {
            preview.properties.iter().map(item).collect::<Vec<_>>().join(", ")
        };
        match self.preview.as_ref().map(|preview| (preview, preview.subtype.as_deref())) {
            Some((preview, None)) => {
                format!("{{{}}}", list(preview, |field| format!("{}: {}", field.name, field.value)))
            }
            Some((preview, Some("array"))) => {
                format!("[{}]", list(preview, |item| item.value.clone()))
            }
            _ => self.object.words(),
        }
    }
}

impl Tab {
    /// Counts a console message or error of this size, and silences a source of too many.
    pub(super) fn admits_report(&self, channel: &Channel, size: usize) -> bool {
        let mut volume = lock(&self.console.volume);
        if volume.muted.contains(channel) {
            return false;
        }
        if volume.since.is_none_or(|since| since.elapsed() > PERIOD) {
            (volume.since, volume.bytes) = (Some(Instant::now()), 0);
        }
        volume.bytes += size;
        if volume.bytes <= MOST_BYTES {
            return true;
        }
        volume.muted.push(channel.clone());
        drop(volume);
        // This also takes away every handle that we have in the page.
        channel.post("Runtime.disable", json!({}));
        // Its workers' messages come this way.
        channel.post("Log.disable", json!({}));
        self.forget_documents(|document| document.channel == *channel);
        self.log(EventKind::Console, MUTED.to_owned());
        false
    }

    /// Gives a new page a hearing.
    pub(super) fn unmute(&self) {
        let Volume { muted, .. } = std::mem::take(&mut *lock(&self.console.volume));
        if muted.contains(&self.channel) {
            self.channel.post("Runtime.enable", json!({}));
            self.channel.post("Log.enable", json!({}));
        }
    }

    pub(super) fn on_console(&self, channel: &Channel, logged: &Logged) {
        let words: Vec<_> = logged.args.iter().map(Argument::words).collect();
        if self.shared.is_news(logged.timestamp) {
            self.log(EventKind::Console, format!("{}: {}", logged.level, words.join(" ")));
        }
        let has_object = logged.args.iter().any(|argument| argument.object.object_id.is_some());
        if has_object
            && (self.console.objects_logged.fetch_add(1, Ordering::Relaxed) + 1)
                .is_multiple_of(OBJECTS_BETWEEN_RELEASES)
        {
            channel.post("Runtime.releaseObjectGroup", json!({ "objectGroup": "console" }));
        }
    }

    /// An application may show nothing of a save that its server has refused.
    fn blame_action(&self, url: &str, words: &str) -> Option<()> {
        let status = words.split_once("status of ")?.1.get(..3)?.parse().ok()?;
        let ending = url.split(['?', '#']).next()?.rsplit_once('.').map_or("", |(_, ending)| ending);
        self.update(|state| {
            let is_its_doing = state.recent.is_input && !state.recent.requested && !DECORATION.contains(&ending);
            // The first says enough, and the event log has the rest.
            state.recent.is_input &= !is_its_doing;
            is_its_doing.then(|| state.report(Effect::RequestFailed(status, displayed_url(url))))
        })
    }

    pub(super) fn on_exception(&self, thrown: &Thrown) {
        if self.shared.is_news(thrown.timestamp) {
            self.log(EventKind::PageError, thrown.exception_details.words());
        }
    }

    /// The browser's own log names each failed request, so the costly `Network` domain stays off.
    pub(super) fn on_log_entry(&self, Added { entry }: Added) {
        match (entry.source.as_str(), entry.level.as_str()) {
            (_, level) if level == "verbose" || !self.shared.is_news(entry.timestamp) => {}
            ("network", _) => match self.shared.explain_failure(&entry.url, &entry.text) {
                // The gate has told of it.
                Err(refusal) if refusal.code() == ErrorCode::Blocked => {}
                words => {
                    let words = words.unwrap_or_else(|refusal| refusal.headline());
                    self.log(EventKind::RequestFailed, format!("{} {words}", displayed_url(&entry.url)));
                    self.blame_action(&entry.url, &words);
                }
            },
            (_, level) => {
                let words = self.shared.explain_failure("", &entry.text).unwrap_or(entry.text);
                self.log(EventKind::Console, format!("{level}: {words}"));
            }
        }
    }
}
