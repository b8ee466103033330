//! The two kinds of mouse and keyboard that protocols offer.

use std::fmt;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tabyard_core::action::{Key, KeyChord, Modifier, MouseButton, MouseEvent};
use tabyard_core::async_trait;
use tabyard_core::outcome::Point;
use tabyard_page::ElementId;

use crate::{Attempt, DocumentId, Fault};

/// The answer to a command that is already on its way. Dropping it does not call the command off.
pub type Sent = BoxFuture<'static, Attempt<()>>;

/// A tab's mouse and keyboard.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// The engine composes each gesture of single events.
    Events(&'a dyn EventInput),
    /// The protocol takes only whole clicks and keystrokes.
    Commands(&'a dyn CommandInput),
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Events(_)) { "Events" } else { "Commands" })
    }
}

/// Single trusted events, which reach the page in the order of the calls.
pub trait EventInput: Sync {
    /// Sends one event of the mouse.
    fn send_mouse(&self, event: MouseInput<'_>) -> Sent;

    /// Makes as many clicks as `press` counts, if the protocol takes a double click only as a whole.
    fn send_clicks(&self, _press: MouseInput<'_>) -> Option<Sent> {
        None
    }

    /// Where the latest event has left the pointer, and the button that is down.
    fn pointer(&self) -> (Option<Point>, Option<MouseButton>);

    /// Sends one event of the keyboard.
    fn send_key(&self, event: KeyInput<'_>) -> Sent;

    /// While this is on, a native drag is reported as [`DragBegan`](crate::TabEvent::DragBegan), and the system
    /// does not get it.
    fn intercept_drags(&self, is_on: bool) -> Sent;

    /// Moves an intercepted drag on, with the data that it began with.
    fn send_drag(&self, stage: DragStage, at: Point, data: &Value) -> Sent;

    /// Ends an intercepted drag.
    fn cancel_drag(&self);
}

/// One event of the mouse.
#[derive(Debug, Clone, Copy)]
pub struct MouseInput<'a> {
    /// What the mouse does.
    pub event: MouseEvent,
    /// Where, in the tab's viewport.
    pub at: Point,
    /// The button that goes down or up, or is held during a move.
    pub button: Option<MouseButton>,
    /// Which click of a series this is.
    pub count: u32,
    /// The keys that are held. `ControlOrMeta` is never among them.
    pub modifiers: &'a [Modifier],
    /// How far the wheel asks to scroll.
    pub delta: Point,
}

/// One event of the keyboard.
#[derive(Debug, Clone, Copy)]
pub struct KeyInput<'a> {
    /// The key.
    pub key: &'a Key,
    /// Whether it goes down rather than up.
    pub is_down: bool,
    /// The keys that are held. `ControlOrMeta` is never among them.
    pub modifiers: &'a [Modifier],
}

/// How far a native drag is at its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DragStage {
    /// It arrives.
    Enter,
    /// It moves within.
    Over,
    /// It is let go.
    Drop,
}

/// Whole clicks and keystrokes.
#[async_trait]
pub trait CommandInput: Sync {
    /// Clicks or hovers on an element, as near as it can to this point of the element's own document.
    async fn point_at(
        &self,
        document: DocumentId,
        element: ElementId,
        at: Point,
        wanted: PointerCommand,
    ) -> Attempt<PointerResult>;

    /// Presses and releases keys.
    async fn press(&self, chord: &KeyChord) -> Attempt<()>;

    /// Types characters, a key each.
    async fn type_keys(&self, characters: &str) -> Attempt<()>;
}

/// What the pointer is to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PointerCommand {
    /// One click of the left button.
    Click,
    /// A move.
    Hover,
}

/// What a protocol says of a pointer command. The page library's watch has the last word.
#[derive(Debug)]
pub enum PointerResult {
    /// It was made.
    Made,
    /// The protocol reports a failure, which need not be true.
    Doubted(Fault),
    /// Nothing was sent, since the protocol's pointer cannot be used on this element.
    Impossible,
}
