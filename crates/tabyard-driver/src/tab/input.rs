//! Mouse and keyboard events, as the `Input` domain takes them.

use serde_json::{Value, json};
use tabyard_core::Named;
use tabyard_core::action::{Key, Modifier, MouseButton, MouseEvent};
use tabyard_core::internal::lock;
use tabyard_core::outcome::Point;
use tabyard_engine::{DragStage, EventInput, KeyInput, MouseInput, Sent};

use super::CdpTab;

const ALT: u8 = 1;
pub(super) const CONTROL: u8 = 2;
pub(super) const META: u8 = 4;
pub(super) const SHIFT: u8 = 8;

impl EventInput for CdpTab {
    fn send_mouse(&self, MouseInput { event, at, button, count, modifiers, delta }: MouseInput<'_>) -> Sent {
        let (kind, held) = match event {
            MouseEvent::Down => ("mousePressed", button),
            MouseEvent::Up => ("mouseReleased", None),
            MouseEvent::Wheel => ("mouseWheel", None),
            _ => ("mouseMoved", button),
        };
        if event != MouseEvent::Wheel {
            *lock(&self.pointer) = (Some(at), held);
        }
        let buttons = held.map_or(0, |held| match held {
            MouseButton::Right => 2,
            MouseButton::Middle => 4,
            _ => 1,
        });
        let mut params = json!({
            "type": kind,
            "x": at.x,
            "y": at.y,
            "button": button.map_or("none", Named::name),
            "buttons": buttons,
            "clickCount": count,
            "modifiers": mask_of(modifiers),
        });
        if event == MouseEvent::Wheel {
            (params["deltaX"], params["deltaY"]) = (delta.x.into(), delta.y.into());
        }
        Box::pin(self.channel.send("Input.dispatchMouseEvent", params))
    }

    fn pointer(&self) -> (Option<Point>, Option<MouseButton>) {
        *lock(&self.pointer)
    }

    fn send_key(&self, KeyInput { key, is_down, modifiers }: KeyInput<'_>) -> Sent {
        let mask = mask_of(modifiers) | if key.shifted { SHIFT } else { 0 };
        let text = if key.value == "Enter" { Some("\r") } else { key.text() }.filter(|_| mask & !SHIFT == 0);
        let is_modifier = Modifier::from_name(&key.value).is_some();
        let mut event = json!({
            "type": "keyUp",
            "key": key.value,
            "code": key.code,
            "windowsVirtualKeyCode": key.key_code,
            "modifiers": mask,
            "isKeypad": key.code.starts_with("Numpad"),
            "location": if is_modifier { 1 + u8::from(key.code.ends_with("Right")) } else { 0 },
        });
        if is_down {
            event["type"] = if text.is_some() { "keyDown" } else { "rawKeyDown" }.into();
            event["text"] = text.unwrap_or_default().into();
        }
        if is_down && self.shared.link.is_mac {
            event["commands"] = mac_command(key, mask).into_iter().collect();
        }
        Box::pin(self.channel.send("Input.dispatchKeyEvent", event))
    }

    fn intercept_drags(&self, is_on: bool) -> Sent {
        Box::pin(self.channel.send("Input.setInterceptDrags", json!({ "enabled": is_on })))
    }

    fn send_drag(&self, stage: DragStage, at: Point, data: &Value) -> Sent {
        let kind = match stage {
            DragStage::Enter => "dragEnter",
            DragStage::Over => "dragOver",
            DragStage::Drop => "drop",
        };
        Box::pin(
            self.channel.send("Input.dispatchDragEvent", json!({ "type": kind, "x": at.x, "y": at.y, "data": data })),
        )
    }

    fn cancel_drag(&self) {
        self.channel.post("Input.cancelDragging", json!({}));
    }
}

fn mask_of(modifiers: &[Modifier]) -> u8 {
    let bit = |modifier: &Modifier| match modifier {
        Modifier::Alt => ALT,
        Modifier::Shift => SHIFT,
        Modifier::Meta => META,
        _ => CONTROL,
    };
    modifiers.iter().map(bit).fold(0, |mask, bit| mask | bit)
}

/// On macOS the system, not the page's engine, turns these shortcuts into edits.
fn mac_command(key: &Key, modifiers: u8) -> Option<&'static str> {
    Some(match (modifiers, key.code.as_str()) {
        (META, "KeyA") => "selectAll",
        (META, "KeyC") => "copy",
        (META, "KeyV") => "paste",
        (META, "KeyX") => "cut",
        (META, "KeyZ") => "undo",
        (modifiers, "KeyZ") if modifiers == META | SHIFT => "redo",
        _ => return None,
    })
}
