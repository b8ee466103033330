//! Dialogs as requests, for browsers whose own dialogs are dismissed before we can answer.
//!
//! A script makes each dialog a synchronous request, which blocks the page as a dialog does. We hold
//! that request, and the answer is its response.

use std::sync::Arc;

use serde_json::{Value, json};
use tabyard_core::Named;
use tabyard_core::action::Bytes;
use tabyard_core::outcome::DialogKind;
use url::Url;

use super::dialogs::Opening;
use super::{Paused, Tab};
use crate::cdp::Channel;
use crate::fault::Step;
use crate::lock;

/// The path that `dialog-bridge.js` asks for.
const PATH: &str = "/__tabyard_dialog__";

/// Puts the script into the target's documents, and gives the pattern of its requests.
pub(super) fn install(channel: &Channel) -> Value {
    let source = format!("({})()", tabyard_page::dialog_bridge_source());
    channel.post("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source, "runImmediately": true }));
    json!({ "urlPattern": format!("*{PATH}*"), "resourceType": "XHR" })
}

pub(super) struct Held {
    channel: Channel,
    request_id: String,
}

impl Held {
    pub(super) fn answer(self, accept: bool, text: &str) -> impl Future<Output = Step<()>> + use<> {
        let body = Bytes::from(json!({ "accept": accept, "text": text }).to_string().into_bytes());
        let headers = [
            ("content-type", "application/json; charset=utf-8"),
            ("access-control-allow-origin", "*"),
            ("cache-control", "no-store"),
        ];
        let headers = headers.map(|(name, value)| json!({ "name": name, "value": value }));
        let response =
            json!({ "requestId": self.request_id, "responseCode": 200, "responseHeaders": headers, "body": body });
        self.channel.send("Fetch.fulfillRequest", response)
    }
}

impl Tab {
    /// Opens the dialog that a request stands for, and says whether it stands for one.
    pub(super) fn take_bridged_dialog(self: &Arc<Self>, channel: &Channel, paused: &Paused) -> bool {
        let Some(opening) = dialog_in(paused) else { return false };
        let held = Held { channel: channel.clone(), request_id: paused.request_id.clone() };
        if self.read(|state| state.dialog.is_some()) {
            // A tab shows one dialog at a time, and a frame in another process is not blocked by it.
            drop(held.answer(false, ""));
        } else {
            *lock(&self.bridged) = Some(held);
            self.on_dialog_opened(opening);
        }
        true
    }
}

fn dialog_in(paused: &Paused) -> Option<Opening> {
    let url = Url::parse(&paused.request.url).ok().filter(|url| paused.resource_type == "XHR" && url.path() == PATH)?;
    let field = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
    let kind = DialogKind::from_name(&field("kind")?).filter(|kind| *kind != DialogKind::BeforeUnload)?;
    Some(Opening { kind, message: field("message")?, default_prompt: field("offered")? })
}
