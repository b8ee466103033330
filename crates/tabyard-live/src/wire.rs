//! What crosses the socket: JSON, and each picture as one binary message. Only the bundled page uses it.

use std::collections::VecDeque;

use axum::extract::ws::Message;
use serde::{Deserialize, Serialize};
use tabyard_core::action::{CoveredField, Modifier, MouseButton, MouseEvent, Picker, Scene};
use tabyard_core::outcome::{Dialog, Point, Size, Tab};
use tabyard_core::{Secret, TabId};
use tabyard_tools::{Control, Step};
use tokio::sync::mpsc;

use crate::state::Ending;

#[derive(Serialize, PartialEq)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum ToViewer {
    /// Which sessions there are, and what goes on in the one that is shown.
    Activity {
        sessions: Vec<ListedSession>,
        session: Option<String>,
        presence: Presence,
        control: Control,
        /// Why the model wants help.
        reason: Option<String>,
        sensitive_input: bool,
        steps: VecDeque<Step>,
    },
    /// What its browser shows, beside the picture.
    Browser {
        tabs: Vec<Tab>,
        dialog: Option<Dialog>,
        viewport: Option<Size>,
        covered: Vec<CoveredField>,
    },
    /// Why it shows nothing.
    Blank {
        why: String,
    },
    /// Why an input was refused.
    Refusal {
        why: String,
    },
    Picker(Picker),
    Copied {
        text: String,
    },
    Ended {
        why: Ending,
    },
}

#[derive(Serialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListedSession {
    pub(crate) name: String,
    pub(crate) is_paused: bool,
    pub(crate) wants_help: bool,
}

/// How the session that is shown stands.
#[derive(Serialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Presence {
    Open,
    Asleep,
    /// It was open while this viewer watched.
    Closed,
    Unknown,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum FromViewer {
    /// The last picture has been drawn.
    Next,
    Take,
    Resume,
    Decline,
    #[serde(untagged)]
    Input(Input),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Input {
    Mouse {
        kind: MouseEvent,
        at: Point,
        button: Option<MouseButton>,
        count: u32,
        modifiers: Vec<Modifier>,
        delta: Point,
        /// What the viewer had drawn when this arrived.
        #[serde(skip)]
        shown: Option<Scene>,
    },
    Key {
        key: String,
        modifiers: Vec<Modifier>,
    },
    Text {
        text: Secret,
    },
    Paste {
        text: Secret,
    },
    /// Without a value, the picker is cancelled.
    Pick {
        value: Option<String>,
    },
    Tab {
        id: TabId,
    },
    Dialog {
        accept: bool,
        text: Option<Secret>,
    },
    Back,
    Forward,
    Reload,
}

impl ToViewer {
    pub(crate) fn to_message(&self) -> Message {
        serde_json::json!(self).to_string().into()
    }
}

/// Sends a message only if it differs from the last one. Sending waits for a slow viewer.
pub(crate) struct ChangeSender<'a> {
    outbox: &'a mpsc::Sender<Message>,
    last: Option<ToViewer>,
}

impl<'a> ChangeSender<'a> {
    pub(crate) fn new(outbox: &'a mpsc::Sender<Message>) -> Self {
        Self { outbox, last: None }
    }

    pub(crate) async fn send(&mut self, message: ToViewer) {
        if self.last.as_ref() != Some(&message) {
            let _ = self.outbox.send(message.to_message()).await;
            self.last = Some(message);
        }
    }
}
