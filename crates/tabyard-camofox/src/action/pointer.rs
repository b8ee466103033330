//! Clicking and hovering. The server moves the mouse, and the page library watches where it lands.

use tabyard_core::action::MouseButton;
use tabyard_core::{Effect, Error, ErrorCode, Selector};
use tabyard_page::{Call, Gesture, GestureStage, Reason};

use super::ActionRun;
use crate::api::Command;
use crate::fault::{Fault, Rejection, Step};
use crate::host::{Element, Operation};

impl ActionRun<'_> {
    pub(super) async fn click(&self, selector: &Selector) -> Step<()> {
        self.on_element(selector, |element, tries| self.click_element(element, tries)).await
    }

    /// One try. A press that lands elsewhere is kept from the page, so it may be tried again.
    pub(super) async fn click_element(&self, element: Element, tries: u32) -> Step<()> {
        let Some(selector) = self.aim(&element, true, tries).await? else {
            let checked =
                self.change(&element.document, Call::imitate_click(element.id, MouseButton::Left, 1, 0)).await;
            return match checked {
                Err(Fault::Overtaken(_)) => Ok(()),
                checked => checked.map(|checked| self.report(checked.map(Effect::Checked))),
            };
        };
        let rejection = self.point(Command::Click { selector }).await?;
        let Some(gesture) = self.end_gesture(&element).await? else {
            // The server fails a click whose navigation is slow. Unless it is in production, its log tells.
            return match rejection {
                Some(Rejection { text, .. }) if !text.contains("click action done") => Err(not_actionable(
                    "The page began to change during the click, which may or may not have reached the element",
                    "Take a snapshot before trying again",
                )),
                _ => Ok(()),
            };
        };
        match (gesture.stage, rejection) {
            (GestureStage::Missed, _) | (GestureStage::Unseen | GestureStage::Hovered, Some(_)) => {
                self.progress.retract();
                Err(Reason::Moving.into())
            }
            (GestureStage::Unseen | GestureStage::Hovered, None) => Err(not_actionable(
                "The press was sent, but was not seen to reach the element",
                "Take a snapshot before trying again",
            )),
            (GestureStage::Slipped, _) => Err(not_actionable(
                "The element moved away between press and release, so it was not clicked",
                "Click again when it rests",
            )),
            (GestureStage::Unobservable, Some(rejection)) => Err(Fault::Rejected(rejection)),
            _ => {
                self.report(gesture.effects());
                Ok(())
            }
        }
    }

    pub(super) async fn hover(&self, selector: &Selector) -> Step<()> {
        self.on_element(selector, |element, tries| async move {
            let Some(selector) = self.aim(&element, false, tries).await? else {
                return self.change(&element.document, Call::imitate_hover(element.id)).await;
            };
            let rejection = self.point(Command::Hover { selector }).await?;
            match self.end_gesture(&element).await? {
                Some(Gesture { stage: GestureStage::Unseen, .. }) if rejection.is_some() => {
                    self.progress.retract();
                    Err(Reason::Covered.into())
                }
                Some(Gesture { stage: GestureStage::Hovered, .. }) => Ok(()),
                _ => rejection.map_or(Ok(()), |rejection| Err(Fault::Rejected(rejection))),
            }
        })
        .await
    }

    /// Waits for a point at which the pointer reaches the element, starts the watch, and gives a
    /// selector for that point. `None` if the events must be made by script.
    async fn aim(&self, element: &Element, to_click: bool, tries: u32) -> Step<Option<String>> {
        let Element { document, id } = element;
        // A frame cannot see what covers it or that it is off screen, so later tries scroll regardless.
        let alignment = tries.checked_sub(1).filter(|_| document.owner.is_some());
        let inner = self.call(document, Call::aim(*id, to_click, alignment)).await?;
        let mut point = inner;
        for frame in document.frames() {
            point = self.call(&frame.document, Call::aim_through(frame.id, point)).await?;
        }
        let Some(selector) = self.call(document, Operation::mark_point(*id, inner, to_click)).await? else {
            return Ok(None);
        };
        if let Err(fault) = self.call(document, Call::watch_gesture(Some(*id))).await {
            self.verify(document, Operation::unmark()).await?;
            return Err(fault);
        }
        for frame in document.frames() {
            self.call(&frame.document, Call::watch_gesture(None)).await?;
        }
        Ok(Some(selector))
    }

    /// Whether the server's complaint about the element is true is for the watch to say.
    async fn point(&self, command: Command) -> Step<Option<Rejection>> {
        match self.send(command).await {
            Err(Fault::Rejected(rejection)) if matches!(rejection.status.as_u16(), 409 | 422) => Ok(Some(rejection)),
            sent => sent.map(|()| None),
        }
    }

    /// What the watch saw in the element's document and in those around it. `None` if the page is going.
    async fn end_gesture(&self, Element { document, .. }: &Element) -> Step<Option<Gesture>> {
        let mut gesture = self.verify(document, Call::end_gesture()).await?;
        let mut outermost = document;
        for frame in document.frames() {
            let around = self.verify(&frame.document, Call::end_gesture()).await?;
            if let (Some(gesture), Some(Gesture { stage: GestureStage::Missed, .. })) = (&mut gesture, around) {
                gesture.stage = GestureStage::Missed;
            }
            outermost = &frame.document;
        }
        self.verify(outermost, Operation::unmark()).await?;
        Ok(gesture)
    }
}

fn not_actionable(message: &str, hint: &str) -> Fault {
    Error::new(ErrorCode::NotActionable, message, hint).into()
}
