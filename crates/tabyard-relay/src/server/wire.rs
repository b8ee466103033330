//! The messages on both sides of the relay. What only passes through stays raw JSON.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// A tab's id, as CDP has it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Target(pub(super) String);

/// The browser's number for a download.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct DownloadId(pub(super) u64);

/// What an extension says of itself.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Hello {
    /// The same for as long as the browser runs, however often its worker is stopped.
    pub(super) instance: String,
    pub(super) browser: String,
    pub(super) user_agent: String,
    /// The tabs that it still holds.
    pub(super) targets: Vec<Target>,
}

/// What a client is told before CDP begins.
#[derive(Serialize, Deserialize)]
pub(crate) struct Welcome {
    /// `None` if no extension is connected, and the socket then closes.
    pub(crate) browser: Option<String>,
}

/// What the relay asks of the extension.
#[derive(Serialize)]
#[serde(tag = "call", content = "args", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum ToExtension<'a> {
    List,
    Open,
    Attach { target: &'a Target, is_popup: bool },
    Release { target: &'a Target },
    Send { target: &'a Target, session: Option<&'a str>, method: &'a str, params: &'a RawValue },
    CancelDownload { id: DownloadId },
    ForgetDownload { id: DownloadId },
}

/// What the extension tells the relay. Raw values cannot be read out of a tagged enum, so each kind is
/// read from the text once this has told which it is.
#[derive(Deserialize)]
pub(super) struct FromExtension {
    pub(super) kind: ReportKind,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum ReportKind {
    Answer,
    Event,
    Lost,
    Popup,
    DownloadBegan,
    DownloadWent,
}

#[derive(Deserialize)]
pub(super) struct ExtensionAnswer<'a> {
    pub(super) id: u64,
    #[serde(borrow)]
    pub(super) result: Option<&'a RawValue>,
    pub(super) error: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Event<'a> {
    pub(super) target: Target,
    /// That of a frame or worker in another process.
    pub(super) session: Option<&'a str>,
    pub(super) method: &'a str,
    #[serde(borrow)]
    pub(super) params: Option<&'a RawValue>,
}

/// The browser has detached the extension from a tab.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Lost {
    pub(super) target: Target,
    pub(super) is_alive: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Popup {
    pub(super) opener: Target,
    pub(super) target: Target,
    pub(super) url: String,
    /// Whether the extension has taken it, as it does at once if a client opened its opener.
    #[serde(default)]
    pub(super) is_held: bool,
}

#[derive(Deserialize)]
pub(super) struct DownloadBegan {
    pub(super) id: DownloadId,
    pub(super) target: Target,
    pub(super) name: String,
    #[serde(default)]
    pub(super) url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DownloadWent {
    pub(super) id: DownloadId,
    pub(super) size: u64,
    pub(super) has_ended: bool,
    /// Where it is, if it is whole.
    pub(super) path: Option<PathBuf>,
}

/// One line of the answer to [`ToExtension::List`].
#[derive(Deserialize)]
pub(super) struct ListedTab {
    pub(super) target: Target,
    pub(super) url: String,
    pub(super) title: String,
    pub(super) active: bool,
}

/// A client's CDP command.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Command<'a> {
    pub(super) id: u64,
    pub(super) method: &'a str,
    #[serde(borrow)]
    pub(super) params: &'a RawValue,
    pub(super) session_id: Option<&'a str>,
}

/// A CDP event or answer, for a client.
#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(super) enum Outgoing<'a, T: Serialize + ?Sized> {
    Event {
        method: &'a str,
        params: &'a T,
        #[serde(skip_serializing_if = "Option::is_none")]
        session_id: Option<&'a str>,
    },
    Success {
        id: u64,
        result: &'a T,
    },
    Failure {
        id: u64,
        error: &'a T,
    },
}
