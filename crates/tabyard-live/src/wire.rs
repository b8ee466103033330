//! What crosses the socket: JSON, and each picture as one binary message. Only the bundled page uses it.

use std::collections::VecDeque;

use axum::extract::ws::Message;
use serde::{Deserialize, Serialize};
use tabyard_core::action::{Modifier, MouseButton, MouseEvent};
use tabyard_core::outcome::{Dialog, Point, Size, Tab};
use tabyard_core::{Secret, TabId};
use tabyard_tools::{Control, Step};
use tokio::sync::mpsc;

#[derive(Serialize, PartialEq)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum ToViewer {
    /// Which sessions there are, and what goes on in the one that is shown.
    Activity { sessions: Vec<String>, session: Option<String>, is_open: bool, control: Control, steps: VecDeque<Step> },
    /// What its browser shows, beside the picture.
    Browser { tabs: Vec<Tab>, dialog: Option<Dialog>, viewport: Option<Size> },
    /// Why it shows nothing.
    Blank { why: String },
    /// Why an input was refused.
    Refusal { why: String },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum FromViewer {
    /// The last picture has been drawn.
    Next,
    Take,
    Resume,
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
    },
    Key {
        key: String,
        modifiers: Vec<Modifier>,
    },
    Text {
        text: Secret,
    },
    Tab {
        id: TabId,
    },
    Dialog {
        accept: bool,
        text: Option<Secret>,
    },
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
            let _ = self.outbox.send(serde_json::json!(message).to_string().into()).await;
            self.last = Some(message);
        }
    }
}
