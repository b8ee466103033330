//! Dialogs as requests, for browsers whose own dialogs are dismissed before we can answer.
//!
//! A script makes each dialog a synchronous request, which blocks the page as a dialog does. We hold
//! that request, and the answer is its response.

use serde_json::{Value, json};
use tabyard_core::Named;
use tabyard_core::internal::lock;
use tabyard_core::outcome::DialogKind;
use tabyard_engine::{DialogOpening, Sent, TabEvent};
use url::Url;

use super::{CdpTab, HeldRequest, Verdict};
use crate::cdp::Channel;

/// The path that `dialog-bridge.js` asks for.
const PATH: &str = "/__tabyard_dialog__";

/// Puts the script into the target's documents.
pub(super) fn install(channel: &Channel) {
    let source = format!("({})()", tabyard_page::dialog_bridge_source());
    channel.post("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source, "runImmediately": true }));
}

/// The pattern of that script's requests.
pub(super) fn pattern() -> Value {
    json!({ "urlPattern": format!("*{PATH}*"), "resourceType": "XHR" })
}

impl CdpTab {
    /// Opens the dialog that a request stands for, if it stands for one.
    pub(super) fn open_bridged_dialog(&self, channel: &Channel, request: &HeldRequest) -> Option<Verdict> {
        let opening = dialog_in(request)?;
        if self.state.read(|status| status.dialog.is_some()) {
            // A tab shows one dialog at a time, and a frame in another process is not blocked by it.
            drop(answer(channel, request, false, ""));
        } else {
            *lock(&self.bridged) = Some((channel.clone(), request.clone()));
            self.state.apply(TabEvent::DialogOpened(opening));
        }
        Some(Verdict::Kept)
    }

    /// `None` if the open dialog is the browser's own.
    pub(super) fn answer_bridged_dialog(&self, accept: bool, text: &str) -> Option<Sent> {
        let (channel, request) = lock(&self.bridged).take()?;
        self.state.apply(TabEvent::DialogClosed(accept));
        Some(answer(&channel, &request, accept, text))
    }
}

fn answer(channel: &Channel, request: &HeldRequest, accept: bool, text: &str) -> Sent {
    let headers = [
        ("content-type", "application/json; charset=utf-8"),
        ("access-control-allow-origin", "*"),
        ("cache-control", "no-store"),
    ];
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned()));
    Box::pin(request.answer(
        channel,
        200,
        &headers,
        &json!({ "accept": accept, "text": text }).to_string().into_bytes().into(),
    ))
}

fn dialog_in(request: &HeldRequest) -> Option<DialogOpening> {
    (request.resource_type == "XHR").then_some(())?;
    let url = Url::parse(request.url()).ok().filter(|url| url.path() == PATH)?;
    let field = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
    let kind = DialogKind::from_name(&field("kind")?).filter(|kind| *kind != DialogKind::BeforeUnload)?;
    Some(DialogOpening { kind, message: field("message")?, default_text: field("offered")? })
}
