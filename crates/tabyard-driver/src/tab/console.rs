//! Console messages, uncaught errors and failed requests, on their way to the event log.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Deserialize;
use serde_json::json;
use tabyard_core::ErrorCode;
use tabyard_core::event::EventKind;
use tabyard_core::policy::displayed_url;

use super::Tab;
use crate::cdp::Channel;
use crate::remote::{Exception, RemoteObject};

/// The page keeps each logged object alive for us until we let go.
const OBJECTS_BETWEEN_RELEASES: usize = 500;

#[derive(Default)]
pub(super) struct Console {
    objects_logged: AtomicUsize,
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
                }
            },
            (_, level) => {
                let words = self.shared.explain_failure("", &entry.text).unwrap_or(entry.text);
                self.log(EventKind::Console, format!("{level}: {words}"));
            }
        }
    }
}
