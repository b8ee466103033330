//! Console messages, uncaught errors and failed requests, on their way to the event log.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Deserialize;
use serde_json::json;
use tabyard_core::ErrorCode;
use tabyard_core::event::{EventKind, Level};
use tabyard_core::policy::displayed_url;

use super::CdpTab;
use super::volume::{Admission, Volume};
use crate::cdp::{Channel, Event};
use crate::remote::{Exception, RemoteObject, StackTrace};

/// The page keeps each logged object alive for us until we let go.
const OBJECTS_BETWEEN_RELEASES: usize = 500;
/// In the period that [`Volume`] counts.
const MOST_BYTES: usize = 8 << 20;
const MUTED: &str = "warning: The page floods its console, which is not recorded again until the tab loads another page. \
    Earlier refs are stale.";

#[derive(Default)]
pub(super) struct Console {
    objects_logged: AtomicUsize,
    volume: Volume,
}

#[derive(Deserialize)]
struct Logged {
    #[serde(rename = "type")]
    level: String,
    args: Vec<Argument>,
    #[serde(rename = "stackTrace", default)]
    stack: StackTrace,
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
struct Thrown {
    exception_details: Exception,
    timestamp: Option<f64>,
}

#[derive(Deserialize)]
struct Added {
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

fn level_of(name: &str) -> Level {
    match name {
        "debug" | "verbose" => Level::Debug,
        "warning" | "warn" => Level::Warning,
        "error" | "assert" => Level::Error,
        _ => Level::Info,
    }
}

impl CdpTab {
    pub(super) fn on_report(&self, channel: &Channel, event: &Event<'_>) -> Option<()> {
        match (self.console.volume.admit(channel, event.size, MOST_BYTES), event.method) {
            (Admission::JustExceeded, _) => self.mute_console(channel),
            (Admission::Muted, _) => {}
            (_, "Runtime.consoleAPICalled") => self.on_console(channel, &event.read()?),
            (_, "Runtime.exceptionThrown") => self.on_exception(&event.read()?),
            _ => self.on_log_entry(event.read()?),
        }
        Some(())
    }

    fn mute_console(&self, channel: &Channel) {
        // This also takes away every handle that we have in the page.
        channel.post("Runtime.disable", json!({}));
        // Its workers' messages come this way.
        channel.post("Log.disable", json!({}));
        self.end_realms(|realm| realm.channel == *channel);
        self.state.log_console(Level::Warning, MUTED.to_owned());
    }

    /// A new page is listened to again.
    pub(super) fn unmute_console(&self) {
        if self.console.volume.reset(&self.channel) {
            self.channel.post("Runtime.enable", json!({}));
            self.channel.post("Log.enable", json!({}));
        }
    }

    fn on_console(&self, channel: &Channel, logged: &Logged) {
        let words: Vec<_> = logged.args.iter().map(Argument::words).collect();
        if self.shared.is_news(logged.timestamp) {
            let (level, words) = (level_of(&logged.level), words.join(" "));
            let words =
                if level == Level::Error || logged.level == "trace" { logged.stack.after(words) } else { words };
            self.state.log_console(level, format!("{}: {words}", logged.level));
        }
        let has_object = logged.args.iter().any(|argument| argument.object.object_id.is_some());
        if has_object
            && (self.console.objects_logged.fetch_add(1, Ordering::Relaxed) + 1)
                .is_multiple_of(OBJECTS_BETWEEN_RELEASES)
        {
            channel.post("Runtime.releaseObjectGroup", json!({ "objectGroup": "console" }));
        }
    }

    fn on_exception(&self, thrown: &Thrown) {
        if self.shared.is_news(thrown.timestamp) {
            self.state.log(EventKind::PageError, thrown.exception_details.words_with_place());
        }
    }

    fn on_log_entry(&self, Added { entry }: Added) {
        match (entry.source.as_str(), entry.level.as_str()) {
            (_, level) if level == "verbose" || !self.shared.is_news(entry.timestamp) => {}
            ("network", _) => match self.shared.explain_failure(&entry.url, &entry.text) {
                // The gate has told of it.
                Err(refusal) if refusal.code() == ErrorCode::Blocked => {}
                words => {
                    let words = words.unwrap_or_else(|refusal| refusal.headline());
                    self.state.log(EventKind::RequestFailed, format!("{} {words}", displayed_url(&entry.url)));
                }
            },
            (_, level) => {
                let words = self.shared.explain_failure("", &entry.text).unwrap_or(entry.text);
                self.state.log_console(level_of(level), format!("{level}: {words}"));
            }
        }
    }
}
