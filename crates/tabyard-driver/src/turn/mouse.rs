//! The mouse's events.

use serde_json::{Value, json};
use tabyard_core::action::{MouseButton, MouseDeed, UseMouse};
use tabyard_core::outcome::Point;

use super::Turn;
use super::keyboard::on_this_keyboard;
use crate::cdp::Channel;
use crate::fault::Step;

/// The tab's mouse. A button that is still down when it is dropped is released.
pub(super) struct Mouse<'a> {
    channel: &'a Channel,
    modifiers: u8,
    pub(super) position: Point,
    held: Option<MouseButton>,
}

impl<'a> Mouse<'a> {
    pub(super) fn new(channel: &'a Channel, modifiers: u8) -> Self {
        Self { channel, modifiers, position: Point::default(), held: None }
    }

    pub(super) fn move_to(&mut self, point: Point) -> impl Future<Output = Step<()>> + use<> {
        self.position = point;
        self.dispatch("mouseMoved", self.held, 0)
    }

    pub(super) fn press(&mut self, button: MouseButton, count: u32) -> impl Future<Output = Step<()>> + use<> {
        self.held = Some(button);
        self.dispatch("mousePressed", Some(button), count)
    }

    pub(super) fn release(&mut self, count: u32) -> impl Future<Output = Step<()>> + use<> {
        let button = self.held.take();
        self.dispatch("mouseReleased", button, count)
    }

    fn dispatch(&self, kind: &str, button: Option<MouseButton>, count: u32) -> impl Future<Output = Step<()>> + use<> {
        self.channel.send("Input.dispatchMouseEvent", self.event(kind, button, count))
    }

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

impl Drop for Mouse<'_> {
    fn drop(&mut self) {
        if self.held.is_some() {
            drop(self.release(1));
        }
    }
}

impl Turn {
    pub(super) async fn use_mouse(
        &self,
        UseMouse { deed, at, button, count, modifiers, delta, .. }: &UseMouse,
    ) -> Step<()> {
        let mask = modifiers.iter().fold(0, |mask, modifier| mask | on_this_keyboard(&self.tab, *modifier).1);
        let (mut mouse, changed) = (Mouse::new(&self.tab.channel, mask), button.or(Some(MouseButton::Left)));
        let (kind, button, held, count) = match deed {
            MouseDeed::Down => ("mousePressed", changed, changed, *count),
            MouseDeed::Up => ("mouseReleased", changed, None, *count),
            MouseDeed::Wheel => ("mouseWheel", None, None, 0),
            _ => ("mouseMoved", *button, *button, 0),
        };
        (mouse.position, mouse.held) = (*at, held);
        let mut event = mouse.event(kind, button, count);
        // The person releases it, in a later action.
        mouse.held = None;
        if *deed == MouseDeed::Wheel {
            (event["deltaX"], event["deltaY"]) = (delta.x.into(), delta.y.into());
        }
        self.effort.deliver();
        self.tab.channel.send("Input.dispatchMouseEvent", event).await
    }
}
