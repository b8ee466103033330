//! Hands each of a tab's CDP events to the part that reads it.

use serde::Deserialize;
use serde_json::Value;
use tabyard_core::outcome::DialogKind;
use tabyard_engine::{DialogOpening, TabEvent};

use super::{CdpTab, Detached};
use crate::cdp::{Channel, Event};
use crate::realm::BackendNode;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DialogOpened {
    #[serde(rename = "type")]
    kind: DialogKind,
    message: String,
    #[serde(default)]
    default_prompt: String,
}

impl From<DialogOpened> for DialogOpening {
    fn from(DialogOpened { kind, message, default_prompt }: DialogOpened) -> Self {
        Self { kind, message, default_text: default_prompt }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChooserOpened {
    frame_id: String,
    backend_node_id: BackendNode,
}

impl CdpTab {
    pub(super) fn handle(&self, channel: &Channel, event: &Event<'_>) -> Option<()> {
        self.journal.record(event);
        let field = |name: &str| event.read::<Value>()?.get_mut(name).map(Value::take);
        match event.method {
            _ if self.shared.link.dialect().take_event(self, event) => {}
            "Runtime.executionContextCreated" => self.on_world_created(channel, event.read()?),
            "Target.attachedToTarget" => self.on_child_attached(channel, &event.read()?),
            "Target.detachedFromTarget" => {
                self.on_child_detached(&channel.child(&event.read::<Detached>()?.session_id))
            }
            "Inspector.targetCrashed" => self.on_crash(channel),
            "Fetch.requestPaused" => self.on_request_held(channel, event.read()?),
            "Fetch.authRequired" => self.on_auth_required(channel, event.read()?),
            "Security.certificateError" => self.on_certificate_error(event.read()?),
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Log.entryAdded" => {
                self.on_report(channel, event)?
            }
            "Page.javascriptDialogOpening" => {
                self.state.apply(TabEvent::DialogOpened(event.read::<DialogOpened>()?.into()))
            }
            "Page.javascriptDialogClosed" => self.state.apply(TabEvent::DialogClosed(field("result")?.as_bool()?)),
            "Page.fileChooserOpened" => {
                let ChooserOpened { frame_id, backend_node_id } = event.read()?;
                self.details.send_modify(|details| details.chooser = Some((frame_id, backend_node_id)));
            }
            "Page.downloadWillBegin" if self.leaves_downloads_to_owner() => {
                self.state.apply(TabEvent::DownloadLeftToOwner(field("suggestedFilename")?.as_str()?.to_owned()));
            }
            "Page.screencastFrame" if self.details.borrow().is_streaming => self.on_screencast_frame(event.read()?),
            "Input.dragIntercepted" => self.state.apply(TabEvent::DragBegan(field("data")?)),
            method if method.starts_with("Network.") => self.on_network_event(channel, event)?,
            method if method.starts_with("Page.") => self.on_loading_event(channel, event)?,
            _ => {}
        }
        Some(())
    }

    fn on_crash(&self, channel: &Channel) {
        if *channel == self.channel {
            self.state.apply(TabEvent::Crashed);
        }
        self.end_realms(|realm| realm.channel == *channel);
        channel.fail_waiting();
    }
}
