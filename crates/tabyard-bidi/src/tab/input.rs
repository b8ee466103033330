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
use tabyard_engine::{Attempt, DragStage, EventInput, Fault, KeyInput, MouseInput, Sent};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::BidiTab;
use super::keys::name_of;
use crate::remote::data;
use crate::scripts::Hook;

/// A tab that hangs or shows a dialog keeps other sessions' input waiting no longer than this.
const LONGEST_TURN: Duration = Duration::from_secs(1);
/// Firefox makes no move to where the pointer is, although the page may be a new one.
const UNSEEN_SHIFT: f64 = 0.01;
const MOST_NESTED_FRAMES: usize = 20;

pub(super) struct InputQueue {
    queue: mpsc::UnboundedSender<(Step, oneshot::Sender<Result<()>>)>,
    /// Where the pointer is, and the button that is down.
    pointer: Mutex<(Option<Point>, Option<MouseButton>)>,
}

enum Step {
    /// Actions of one device, during which these keys are held.
    Pointer {
        device: Device,
        actions: Vec<Value>,
        modifiers: Vec<String>,
    },
    Key {
        name: String,
        is_down: bool,
    },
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
    last_move: Value,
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
            match tab
                .in_turn(|| {
                    tab.client().send("input.performActions", json!({ "context": context, "actions": [source] }))
                })
                .await
            {
                Err(Fault::Rejected(rejection)) if rejection.code != "unknown error" => {
                    return Err(Fault::Rejected(rejection));
                }
                // The event has taken its document away.
                Err(Fault::Rejected(_) | Fault::Detached) => {}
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
            Step::Pointer { device, actions, mut modifiers } => {
                let top = tab.context();
                modifiers.retain(|name| !self.keys.iter().any(|(held, context)| held == name && context == top));
                to.extend(modifiers.iter().map(|name| key(top, "keyDown", name)));
                to.extend(actions.into_iter().map(|action| (top.to_owned(), device, self.made_noticeable(action))));
                to.extend(modifiers.iter().map(|name| key(top, "keyUp", name)));
            }
        }
    }

    fn made_noticeable(&mut self, mut action: Value) -> Value {
        if action["type"] == "pointerMove" {
            if action == self.last_move {
                action["x"] = (action["x"].as_f64().unwrap_or_default() + UNSEEN_SHIFT).into();
            }
            self.last_move = action.clone();
        }
        action
    }
}

impl BidiTab {
    /// A page gets focus events only while its tab is the browser's frontmost.
    pub(crate) async fn take_focus(&self) {
        let _ = self.in_turn(|| ready(Ok(())).boxed()).await;
    }

    async fn in_turn(&self, send: impl FnOnce() -> Sent) -> Attempt<()> {
        let link = &self.shared.link;
        let turn = link.input_turn.lock().await;
        if lock(&link.front).replace(self.state.id.clone()).as_ref() != Some(&self.state.id) {
            let _ = timeout(
                LONGEST_TURN,
                link.client.send("browsingContext.activate", json!({ "context": self.context() })),
            )
            .await;
        }
        let mut sent = send();
        let in_time = timeout(LONGEST_TURN, &mut sent).await;
        drop(turn);
        match in_time {
            Ok(result) => result,
            Err(_) => sent.await,
        }
    }

    /// Queues a mouse's actions, after a move if the pointer is elsewhere.
    fn push_mouse(
        &self,
        MouseInput { event, at, button, modifiers, .. }: MouseInput<'_>,
        kinds: &[&str],
        held: Option<MouseButton>,
    ) -> Sent {
        let (before, _) = std::mem::replace(&mut *lock(&self.input.pointer), (Some(at), held));
        let moving = (event == MouseEvent::Move || before != Some(at))
            .then(|| json!({ "type": "pointerMove", "x": at.x, "y": at.y }));
        let number = match button {
            Some(MouseButton::Middle) => 1,
            Some(MouseButton::Right) => 2,
            _ => 0,
        };
        let actions =
            moving.into_iter().chain(kinds.iter().map(|kind| json!({ "type": kind, "button": number }))).collect();
        self.input.push(Step::Pointer { device: Device::Mouse, actions, modifiers: names_of(modifiers) })
    }

    fn in_every_frame(&self, hook: Hook, arguments: &[Value]) -> BoxFuture<'static, ()> {
        let answers =
            join_all(self.contexts().iter().map(|context| self.shared.link.hook(context, hook, arguments.to_vec())));
        // Another site's frame may hang.
        timeout(LONGEST_TURN, answers).map(drop).boxed()
    }

    async fn drag_at(self: Arc<Self>, kind: &str, mut at: Point, carried: Value) -> Attempt<()> {
        let mut context = self.context().to_owned();
        for _ in 0..MOST_NESTED_FRAMES {
            let step = data(&json!({ "type": kind, "x": at.x, "y": at.y, "data": carried }));
            let over = self.shared.link.hook(&context, Hook::DragAt, vec![step]).await?.into_items();
            let [frame, x, y] = over.as_slice() else { break };
            context = frame.context().filter(|frame| self.has_frame(frame)).unwrap_or_default().to_owned();
            at = Point::new(x.value.as_f64().unwrap_or_default(), y.value.as_f64().unwrap_or_default());
        }
        Ok(())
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
            MouseEvent::Wheel => {
                let [x, y, across, down] = [at.x, at.y, delta.x, delta.y].map(|number| number.round() as i64);
                let actions = vec![json!({ "type": "scroll", "x": x, "y": y, "deltaX": across, "deltaY": down })];
                self.input.push(Step::Pointer { device: Device::Wheel, actions, modifiers: names_of(modifiers) })
            }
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
