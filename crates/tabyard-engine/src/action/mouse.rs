//! The mouse's events.

use tabyard_core::action::{Modifier, MouseButton, MouseEvent};
use tabyard_core::outcome::Point;
use tabyard_core::{Error, ErrorCode};

use super::ActionRun;
use crate::{Attempt, EventInput, Fault, Input, MouseInput, Sent};

const MOST_STEPS: f64 = 6.0;
const SHORTEST_STEP: f64 = 8.0;

/// The tab's mouse. A button that is still down when it is dropped is released.
pub(super) struct Mouse<'a> {
    pub(super) position: Point,
    input: &'a dyn EventInput,
    modifiers: &'a [Modifier],
    held: Option<MouseButton>,
}

impl<'a> Mouse<'a> {
    pub(super) fn new(input: &'a dyn EventInput, modifiers: &'a [Modifier]) -> Self {
        Self { position: Point::default(), input, modifiers, held: None }
    }

    /// The mouse as an earlier action has left it.
    pub(super) fn resumed(input: &'a dyn EventInput, modifiers: &'a [Modifier]) -> Self {
        let (position, held) = input.pointer();
        Self { position: position.unwrap_or_default(), input, modifiers, held }
    }

    /// Keeps a button down for a later action.
    pub(super) fn leave_as_it_is(mut self) {
        self.held = None;
    }

    /// Moves there in a few steps, since a page takes the first moves of a drag only as its start.
    pub(super) async fn glide_to(&mut self, to: Point) -> Attempt<()> {
        let from = self.position;
        let steps = ((to.x - from.x).hypot(to.y - from.y) / SHORTEST_STEP).ceil().min(MOST_STEPS);
        for step in 1..=steps as u32 {
            let part = f64::from(step) / steps;
            self.move_to(Point::new(from.x + (to.x - from.x) * part, from.y + (to.y - from.y) * part)).await?;
        }
        Ok(())
    }

    pub(super) fn move_to(&mut self, point: Point) -> Sent {
        self.position = point;
        self.send(MouseEvent::Move, self.held, 0)
    }

    pub(super) fn press(&mut self, button: MouseButton, count: u32) -> Sent {
        self.held = Some(button);
        self.send(MouseEvent::Down, self.held, count)
    }

    pub(super) fn release(&mut self, count: u32) -> Sent {
        let button = self.held.take();
        self.send(MouseEvent::Up, button, count)
    }

    /// `None` unless these are several clicks, and the protocol takes them only as a whole.
    pub(super) fn click_series(&self, button: MouseButton, count: u32) -> Option<Sent> {
        (count > 1).then(|| self.input.send_clicks(self.event(MouseEvent::Down, Some(button), count)))?
    }

    fn send(&self, event: MouseEvent, button: Option<MouseButton>, count: u32) -> Sent {
        self.input.send_mouse(self.event(event, button, count))
    }

    fn event(&self, event: MouseEvent, button: Option<MouseButton>, count: u32) -> MouseInput<'a> {
        let Self { position: at, modifiers, .. } = *self;
        MouseInput { event, at, button, count, modifiers, delta: Point::default() }
    }
}

impl Drop for Mouse<'_> {
    fn drop(&mut self) {
        if self.held.is_some() {
            drop(self.release(1));
        }
    }
}

impl<'a> ActionRun<'a> {
    /// For what cannot be done with whole clicks and keystrokes.
    pub(super) fn events(&self) -> Attempt<&'a dyn EventInput> {
        match self.protocol.input() {
            Input::Events(input) => Ok(input),
            Input::Commands(_) => Err(Fault::unsupported("hold a button or a key", "Click an element plainly")),
        }
    }

    pub(super) fn would_paste(&self, button: Option<MouseButton>) -> bool {
        button == Some(MouseButton::Middle) && self.abilities.middle_click_pastes
    }

    pub(super) fn require_no_paste(&self, button: Option<MouseButton>) -> Attempt<()> {
        if !self.would_paste(button) {
            return Ok(());
        }
        let message = "In this browser the middle button would paste what someone else has selected";
        Err(Error::new(ErrorCode::Blocked, message, "Name the element with a selector").into())
    }
}
