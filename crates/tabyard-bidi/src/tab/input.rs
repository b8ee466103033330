//! Mouse and keyboard events, as actions of `input.performActions`.
//!
//! Firefox may finish commands in any order, so a tab's events wait in a queue. Those that are queued together share a
//! command.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all, ready};
use serde_json::{Value, json};
use tabyard_core::action::{Key, Modifier, MouseButton, MouseEvent};
use tabyard_core::internal::lock;
use tabyard_core::outcome::Point;
use tabyard_core::{Error, ErrorCode, Named, Result};
use tabyard_engine::{Attempt, DragStage, EventInput, Fault, KeyInput, MouseInput, Sent, Status};
use tabyard_page::Transform;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::BidiTab;
use super::keys::name_of;
use crate::remote::data;
use crate::scripts::Hook;

/// Another site's frame may hang.
const FRAME_PATIENCE: Duration = Duration::from_secs(1);
/// Firefox makes no move to where the pointer is, although the page may be a new one.
const UNSEEN_SHIFT: f64 = 0.01;

pub(super) struct InputQueue {
    queue: mpsc::UnboundedSender<(Step, oneshot::Sender<Result<()>>)>,
    /// Where the pointer is, and the button that is down.
    pointer: Mutex<(Option<Point>, Option<MouseButton>)>,
}

enum Step {
    Pointer(PointerStep),
    Key { name: String, is_down: bool },
}

/// Actions of the mouse or its wheel, which have yet to be given their frame and their point in that.
struct PointerStep {
    device: Device,
    at: Point,
    /// Whether the pointer moves there even if it is there already.
    is_a_move: bool,
    actions: Vec<Value>,
    /// The keys that are held meanwhile.
    modifiers: Vec<String>,
    /// Whether a button is down afterwards.
    holds_button: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Device {
    Mouse,
    Wheel,
    Keyboard,
}

/// What Firefox has been told so far.
#[derive(Default)]
struct Devices {
    /// The keys that are down, each with the frame that has it so.
    keys: Vec<(String, String)>,
    /// The frame that the pointer is in, and its point there.
    pointer: Option<(String, Point)>,
    /// While a button is down: the frame that has had the press and gets all else, and the way to its points.
    pressed: Option<(String, Vec<Transform>)>,
}

impl InputQueue {
    pub(super) fn start(tab: Weak<BidiTab>) -> Self {
        let (queue, mut queued) = mpsc::unbounded_channel::<(Step, oneshot::Sender<Result<()>>)>();
        tokio::spawn(async move {
            let (mut devices, mut batch) = (Devices::default(), Vec::new());
            while queued.recv_many(&mut batch, usize::MAX).await > 0 {
                let (steps, senders): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                let result = devices.perform(&*tab.upgrade()?, steps).await.map_err(Error::from);
                senders.into_iter().for_each(|done| drop(done.send(result.clone())));
            }
            Some(())
        });
        Self { queue, pointer: Mutex::default() }
    }

    fn push(&self, step: Step) -> Sent {
        let (done, result) = oneshot::channel();
        let _ = self.queue.send((step, done));
        Box::pin(async { Ok(result.await.map_err(|_| Fault::Detached)??) })
    }
}

impl Devices {
    async fn perform(&mut self, tab: &BidiTab, steps: Vec<Step>) -> Attempt<()> {
        let mut actions = Vec::new();
        for step in steps {
            self.translate(tab, step, &mut actions).await;
        }
        for run in actions.chunk_by(|one, next| (&one.0, one.1) == (&next.0, next.1)) {
            let (context, device, _) = &run[0];
            let kind = match device {
                Device::Mouse => "pointer",
                Device::Wheel => "wheel",
                Device::Keyboard => "key",
            };
            let source =
                json!({ "type": kind, "id": kind, "actions": Vec::from_iter(run.iter().map(|(_, _, action)| action)) });
            let command = json!({ "context": context, "actions": [source] });
            let performing = async {
                tab.note_button(self.pressed.is_some());
                tab.client().send("input.performActions", command).await
            };
            match tab.with_focus(performing).await {
                // A drag has left the frame that it began in. Firefox takes no point outside, and the button must come up.
                Err(Fault::Rejected(rejection))
                    if rejection.code == "move target out of bounds" && context != tab.context() =>
                {
                    if self.pressed.is_none() {
                        tab.client().send("input.releaseActions", json!({ "context": context })).await?;
                    }
                }
                // The event has taken its document away.
                Err(Fault::Rejected(rejection))
                    if rejection.text.contains("AbortError") || tab.state.read(Status::is_leaving) => {}
                Err(Fault::Detached) => {}
                performed => performed?,
            }
        }
        Ok(())
    }

    async fn translate(&mut self, tab: &BidiTab, step: Step, to: &mut Vec<(String, Device, Value)>) {
        let key = |context: &str, kind, name: &str| {
            (context.to_owned(), Device::Keyboard, json!({ "type": kind, "value": name }))
        };
        match step {
            Step::Key { name, is_down: true } => {
                let context = tab.focused_frame().await;
                to.push(key(&context, "keyDown", &name));
                self.keys.retain(|(held, _)| *held != name);
                self.keys.push((name, context));
            }
            Step::Key { name, is_down: false } => {
                to.extend(
                    self.keys
                        .extract_if(.., |(held, _)| *held == name)
                        .map(|(_, context)| key(&context, "keyUp", &name)),
                );
            }
            Step::Pointer(mut step) => {
                let (context, way) = match self.pressed.take() {
                    Some(pressed) => pressed,
                    None => tab.frame_at(step.at).await,
                };
                let at = way.iter().fold(step.at, |at, transform| transform.undo(at));
                step.modifiers.retain(|name| !self.keys.contains(&(name.clone(), context.clone())));
                to.extend(step.modifiers.iter().map(|name| key(&context, "keyDown", name)));
                to.extend(self.placed(&mut step, &context, at).map(|action| (context.clone(), step.device, action)));
                to.extend(step.modifiers.iter().map(|name| key(&context, "keyUp", name)));
                self.pressed = step.holds_button.then_some((context, way));
            }
        }
    }

    /// The step's actions at this point of a frame.
    fn placed(&mut self, step: &mut PointerStep, context: &str, mut at: Point) -> impl Iterator<Item = Value> + use<> {
        let mut actions = std::mem::take(&mut step.actions);
        let is_there = |shift| {
            self.pointer
                .as_ref()
                .is_some_and(|(frame, point)| frame == context && *point == Point::new(at.x + shift, at.y))
        };
        if step.device == Device::Wheel {
            actions
                .iter_mut()
                .for_each(|scroll| (scroll["x"], scroll["y"]) = ((at.x as i64).into(), (at.y as i64).into()));
        } else if step.is_a_move || !(is_there(0.0) || is_there(UNSEEN_SHIFT)) {
            at.x += if is_there(0.0) { UNSEEN_SHIFT } else { 0.0 };
            actions.insert(0, json!({ "type": "pointerMove", "x": at.x, "y": at.y }));
            self.pointer = Some((context.to_owned(), at));
        }
        actions.into_iter()
    }
}

impl BidiTab {
    fn push_mouse(
        &self,
        MouseInput { event, at, button, modifiers, .. }: MouseInput<'_>,
        kinds: &[&str],
        held: Option<MouseButton>,
    ) -> Sent {
        *lock(&self.input.pointer) = (Some(at), held);
        let number = match button {
            Some(MouseButton::Middle) => 1,
            Some(MouseButton::Right) => 2,
            _ => 0,
        };
        self.input.push(Step::Pointer(PointerStep {
            device: Device::Mouse,
            at,
            is_a_move: event == MouseEvent::Move,
            actions: kinds.iter().map(|kind| json!({ "type": kind, "button": number })).collect(),
            modifiers: names_of(modifiers),
            holds_button: held.is_some(),
        }))
    }

    fn in_every_frame(&self, hook: Hook, arguments: &[Value]) -> BoxFuture<'static, ()> {
        let answers =
            join_all(self.contexts().iter().map(|context| self.shared.link.hook(context, hook, arguments.to_vec())));
        timeout(FRAME_PATIENCE, answers).map(drop).boxed()
    }

    async fn drag_at(self: Arc<Self>, kind: &str, at: Point, carried: Value) -> Attempt<()> {
        let (context, way) = self.frame_at(at).await;
        let Point { x, y, .. } = way.iter().fold(at, |at, transform| transform.undo(at));
        let step = data(&json!({ "type": kind, "x": x, "y": y, "data": carried }));
        match self.shared.link.hook(&context, Hook::DragAt, vec![step]).await {
            Ok(is_taken) if is_taken.value == false => {
                let message = "Firefox cannot finish a drag, so a script made the drop, and the page shows no sign of having taken it. It may ignore such a drop";
                Err(Error::new(
                    ErrorCode::NotActionable,
                    message,
                    "Check whether it took effect before trying another way",
                )
                .into())
            }
            // The drop has taken the page away.
            Err(fault) if fault.is_gone() && kind == "drop" => Ok(()),
            answer => answer.map(drop),
        }
    }
}

fn names_of(modifiers: &[Modifier]) -> Vec<String> {
    modifiers.iter().filter_map(|modifier| name_of(&modifier.name().parse::<Key>().ok()?)).collect()
}

impl EventInput for BidiTab {
    fn send_mouse(&self, input @ MouseInput { event, at, button, modifiers, delta, .. }: MouseInput<'_>) -> Sent {
        match event {
            MouseEvent::Down => self.push_mouse(input, &["pointerDown"], button),
            MouseEvent::Up => self.push_mouse(input, &["pointerUp"], None),
            MouseEvent::Wheel => self.input.push(Step::Pointer(PointerStep {
                device: Device::Wheel,
                at,
                is_a_move: false,
                actions: vec![
                    json!({ "type": "scroll", "deltaX": delta.x.round() as i64, "deltaY": delta.y.round() as i64 }),
                ],
                modifiers: names_of(modifiers),
                holds_button: self.pointer().1.is_some(),
            })),
            _ => self.push_mouse(input, &[], button),
        }
    }

    /// Firefox counts clicks only within one command.
    fn send_clicks(&self, press: MouseInput<'_>) -> Option<Sent> {
        Some(self.push_mouse(press, &["pointerDown", "pointerUp"].repeat(press.count as usize), None))
    }

    fn pointer(&self) -> (Option<Point>, Option<MouseButton>) {
        *lock(&self.input.pointer)
    }

    fn send_key(&self, KeyInput { key, is_down, .. }: KeyInput<'_>) -> Sent {
        let unknown = || {
            Error::new(
                ErrorCode::Unsupported,
                "Firefox cannot be sent this key",
                "Use another key, or another provider",
            )
        };
        name_of(key)
            .map_or_else(|| ready(Err(unknown().into())).boxed(), |name| self.input.push(Step::Key { name, is_down }))
    }

    fn intercept_drags(&self, is_on: bool) -> Sent {
        self.in_every_frame(Hook::InterceptDrags, &[data(&is_on.into())]).map(Ok).boxed()
    }

    fn send_drag(&self, stage: DragStage, at: Point, data: &Value) -> Sent {
        let kind = match stage {
            DragStage::Enter => "dragenter",
            DragStage::Over => "dragover",
            DragStage::Drop => "drop",
        };
        let (tab, carried) = (self.itself.upgrade(), data.clone());
        Box::pin(async move { tab.ok_or(Fault::Detached)?.drag_at(kind, at, carried).await })
    }

    fn cancel_drag(&self) {
        drop(self.in_every_frame(Hook::EndDrag, &[]));
    }
}
