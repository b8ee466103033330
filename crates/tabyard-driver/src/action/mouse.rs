//! The mouse's events.

use serde_json::{Value, json};
use tabyard_core::action::{MouseButton, MouseDeed, UseMouse};
use tabyard_core::outcome::Point;
use tabyard_core::{Error, ErrorCode};

use super::ActionRun;
use super::keyboard::on_this_keyboard;
use crate::cdp::Channel;
use crate::fault::Step;

/// The tab's mouse. A button that is still down when it is dropped is released.
pub(super) struct Mouse<'a> {
    channel: &'a Channel,
    pub(super) state: State,
}

impl<'a> Mouse<'a> {
    pub(super) fn new(channel: &'a Channel, modifiers: u8) -> Self {
        Self { channel, state: State { position: Point::default(), modifiers, held: None } }
    }

    pub(super) fn move_to(&mut self, point: Point) -> impl Future<Output = Step<()>> + use<> {
        self.state.position = point;
        self.dispatch("mouseMoved", self.state.held, 0)
    }

    pub(super) fn press(&mut self, button: MouseButton, count: u32) -> impl Future<Output = Step<()>> + use<> {
        self.state.held = Some(button);
        self.dispatch("mousePressed", Some(button), count)
    }

    pub(super) fn release(&mut self, count: u32) -> impl Future<Output = Step<()>> + use<> {
        let button = self.state.held.take();
        self.dispatch("mouseReleased", button, count)
    }

    fn dispatch(&self, kind: &str, button: Option<MouseButton>, count: u32) -> impl Future<Output = Step<()>> + use<> {
        self.channel.send("Input.dispatchMouseEvent", self.state.event(kind, button, count))
    }
}

impl Drop for Mouse<'_> {
    fn drop(&mut self) {
        if self.state.held.is_some() {
            drop(self.release(1));
        }
    }
}

/// What every event tells the page.
pub(super) struct State {
    pub(super) position: Point,
    modifiers: u8,
    held: Option<MouseButton>,
}

impl State {
    fn event(&self, kind: &str, button: Option<MouseButton>, count: u32) -> Value {
        let buttons = self.held.map_or(0, |held| match held {
            MouseButton::Right => 2,
            MouseButton::Middle => 4,
            _ => 1,
        });
        json!({
            "type": kind,
            "x": self.position.x,
            "y": self.position.y,
            "button": button.map_or(json!("none"), |button| json!(button)),
            "buttons": buttons,
            "clickCount": count,
            "modifiers": self.modifiers,
        })
    }
}

impl ActionRun {
    /// On Linux the middle button pastes what was selected last, in any tab or program.
    pub(super) fn would_paste(&self, button: Option<MouseButton>) -> bool {
        button == Some(MouseButton::Middle) && self.tab.shared.link.middle_click_pastes
    }

    pub(super) fn require_no_paste(&self, button: Option<MouseButton>) -> Step<()> {
        if !self.would_paste(button) {
            return Ok(());
        }
        let message = "In this browser the middle button would paste what someone else has selected";
        Err(Error::new(ErrorCode::Blocked, message, "Name the element with a selector").into())
    }

    pub(super) async fn use_mouse(
        &self,
        UseMouse { deed, at, button, count, modifiers, delta, .. }: &UseMouse,
    ) -> Step<()> {
        self.require_no_paste(*button)?;
        let mask = modifiers.iter().fold(0, |mask, modifier| mask | on_this_keyboard(&self.tab, *modifier).1);
        let changed = button.or(Some(MouseButton::Left));
        let (kind, button, held, count) = match deed {
            MouseDeed::Down => ("mousePressed", changed, changed, *count),
            MouseDeed::Up => ("mouseReleased", changed, None, *count),
            MouseDeed::Wheel => ("mouseWheel", None, None, 0),
            _ => ("mouseMoved", *button, *button, 0),
        };
        let mut event = State { position: *at, modifiers: mask, held }.event(kind, button, count);
        if *deed == MouseDeed::Wheel {
            (event["deltaX"], event["deltaY"]) = (delta.x.into(), delta.y.into());
        }
        self.progress.deliver();
        self.tab.channel.send("Input.dispatchMouseEvent", event).await
    }
}
