//! Clicking and hovering, with real mouse events that are watched as they land.

use std::sync::Arc;

use futures_util::future::try_join_all;
use tabyard_core::action::{Aim, Click, Modifier, MouseButton};
use tabyard_core::outcome::Point;
use tabyard_core::{Effect, Error, ErrorCode, Selector};
use tabyard_page::{Call, GestureStage, Reason};

use super::mouse::Mouse;
use super::{ActionRun, unknown};
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, Document, EventInput, Fault, Input, PointerCommand, PointerResult};

/// The browser routes events to other processes by the last frame drawn, which may lag by a few frames.
const ROUTING_TRIES: usize = 4;
const LOOK_FIRST: &str = "Take a snapshot before trying again";

/// How a click is made.
#[derive(Clone, Copy)]
pub(super) struct Buttons<'a> {
    pub(super) button: MouseButton,
    pub(super) count: u32,
    pub(super) modifiers: &'a [Modifier],
}

impl Buttons<'_> {
    pub(super) const PLAIN: Self = Self { button: MouseButton::Left, count: 1, modifiers: &[] };
}

/// Where the pointer reaches an element.
#[derive(Clone, Copy)]
pub(super) struct Target {
    in_document: Point,
    pub(super) in_tab: Point,
}

/// Watches a gesture in an element's document and in those around it, until dropped.
pub(super) struct Watch {
    /// The element's own comes first.
    documents: Vec<Arc<Document>>,
    /// Whether the element's own document has been told to stop.
    has_ended: bool,
}

impl Watch {
    pub(super) async fn of_any_press(document: &Arc<Document>) -> Attempt<Self> {
        let watch = Self { documents: vec![document.clone()], has_ended: false };
        document.call(Call::watch_gesture(None)).await.map(|()| watch)
    }

    pub(super) async fn begin(element: &Element) -> Attempt<Self> {
        let around = element.document.frames().map(|frame| frame.document.clone());
        let watch =
            Self { documents: [element.document.clone()].into_iter().chain(around).collect(), has_ended: false };
        let targets = [Some(element.id)].into_iter().chain(std::iter::repeat(None));
        let calls = watch.documents.iter().zip(targets).map(|(each, target)| each.call(Call::watch_gesture(target)));
        try_join_all(calls.collect::<Vec<_>>()).await?;
        Ok(watch)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.documents.iter().skip(self.has_ended.into()).for_each(|document| document.post(Call::end_gesture()));
    }
}

impl ActionRun<'_> {
    pub(super) async fn click(&self, click: &Click) -> Attempt<()> {
        let buttons = Buttons { button: click.button, count: click.count, modifiers: &click.modifiers };
        match &click.aim {
            Aim::Element(selector) => self.click_selector(selector, buttons).await,
            Aim::Point(point) => self.click_point(*point, buttons).await,
            _ => Err(unknown("this aim")),
        }
    }

    pub(super) async fn click_selector(&self, selector: &Selector, buttons: Buttons<'_>) -> Attempt<()> {
        let attempt = |tries| async move { self.click_element(&self.find(selector).await?, buttons, tries).await };
        self.progress.retry(Subject::Element(selector), attempt).await
    }

    async fn click_point(&self, point: Point, buttons: Buttons<'_>) -> Attempt<()> {
        self.require_no_paste(Some(buttons.button))?;
        self.require_in_viewport(&[point]).await?;
        let keys = self.hold_keys(buttons.modifiers).await?;
        let mut mouse = Mouse::new(self.events()?, keys.modifiers());
        drop(mouse.move_to(point));
        self.progress.deliver();
        if let Some(series) = mouse.click_series(buttons.button, buttons.count) {
            series.await?;
        } else {
            for count in 1..=buttons.count {
                mouse.press(buttons.button, count).await?;
                mouse.release(count).await?;
            }
        }
        self.let_page_react(&self.tab.top_document()).await
    }

    /// Events outside the viewport are accepted and hit nothing.
    pub(super) async fn require_in_viewport(&self, points: &[Point]) -> Attempt<()> {
        let visible = self.viewport().await?.visible;
        let is_inside =
            |point: &&Point| (0.0..visible.width).contains(&point.x) && (0.0..visible.height).contains(&point.y);
        let Some(Point { x, y, .. }) = points.iter().find(|point| !is_inside(point)) else { return Ok(()) };
        let message = format!("The point {x},{y} lies outside the viewport of {} by {}", visible.width, visible.height);
        Err(Error::invalid(message, "Scroll first, or name the element with a selector").into())
    }

    /// One try. A press that lands elsewhere is kept from the page, so it may be tried again.
    pub(super) async fn click_element(&self, element: &Element, mut buttons: Buttons<'_>, tries: u32) -> Attempt<()> {
        if self.would_paste(Some(buttons.button)) && element.document.call(Call::is_in_a_link(element.id)).await? {
            (buttons.button, buttons.modifiers) = (MouseButton::Left, &[Modifier::ControlOrMeta]);
        }
        if self.would_paste(Some(buttons.button)) || self.is_beyond_the_mouse(element, buttons.modifiers) {
            return self.imitate_click(element, buttons).await;
        }
        let (target, mut watch) = match self.aim_and_watch(element, true, tries).await {
            Err(fault) if fault.is_for(Reason::ForScreenReaders) => return self.dispatch_click(element, buttons).await,
            aimed => aimed?,
        };
        let doubt = match self.protocol.input() {
            Input::Events(input) => self.press_and_release(input, element, target, buttons).await.map(|()| None)?,
            Input::Commands(_) => match self.command_pointer(element, target, PointerCommand::Click).await? {
                PointerResult::Made => None,
                PointerResult::Doubted(fault) => Some(fault),
                PointerResult::Impossible => {
                    drop(watch);
                    return self.imitate_click(element, buttons).await;
                }
            },
        };

        watch.has_ended = true;
        match self.tab.verify(&element.document, Call::end_gesture()).await? {
            Some(gesture) => {
                self.judge_press(gesture.stage, &watch, doubt).await?;
                self.note_box(element, gesture.ticked);
                self.tab.report(gesture.stopped_submit.map(Effect::SubmitStopped));
                Ok(())
            }
            None if doubt.is_some() => {
                let message =
                    "The page began to change during the click, which may or may not have reached the element";
                Err(not_actionable(message, LOOK_FIRST))
            }
            None => Ok(()),
        }
    }

    async fn press_and_release(
        &self,
        input: &dyn EventInput,
        element: &Element,
        Target { in_document, in_tab }: Target,
        buttons: Buttons<'_>,
    ) -> Attempt<()> {
        let keys = self.hold_keys(buttons.modifiers).await?;
        let mut mouse = Mouse::new(input, keys.modifiers());
        self.approach(&mut mouse, element, in_tab).await?;
        self.progress.deliver();
        if let Some(series) = mouse.click_series(buttons.button, buttons.count) {
            return series.await;
        }
        mouse.press(buttons.button, 1).await?;
        let follow = if self.abilities.has_layout { Call::follow_press } else { Call::follow_press_blind };
        if let Some(shift) = self.tab.verify(&element.document, follow(in_document)).await? {
            mouse.position = Point::new(in_tab.x + shift.x, in_tab.y + shift.y);
        }
        mouse.release(1).await?;
        for count in 2..=buttons.count {
            mouse.press(buttons.button, count).await?;
            mouse.release(count).await?;
        }
        Ok(())
    }

    async fn command_pointer(
        &self,
        element: &Element,
        target: Target,
        wanted: PointerCommand,
    ) -> Attempt<PointerResult> {
        let Input::Commands(input) = self.protocol.input() else { return Ok(PointerResult::Impossible) };
        self.progress.deliver();
        let result = input.point_at(element.document.id, element.id, target.in_document, wanted).await;
        if matches!(result, Ok(PointerResult::Impossible) | Err(Fault::Refused(_))) {
            self.progress.retract();
        }
        result
    }

    /// Fails unless the watch has seen the press reach the element. `doubt` is what the protocol has said against it.
    pub(super) async fn judge_press(&self, stage: GestureStage, watch: &Watch, doubt: Option<Fault>) -> Attempt<()> {
        match (stage, doubt) {
            (GestureStage::Slipped, _) => {
                let message = "The element moved away between press and release, so it was not clicked";
                return Err(not_actionable(message, "Click again when it rests"));
            }
            (GestureStage::Unobservable, Some(doubt)) => return Err(doubt),
            (GestureStage::Missed, _) | (GestureStage::Unseen | GestureStage::Hovered, Some(_)) => {}
            (GestureStage::Unseen | GestureStage::Hovered, None) => {
                if !self.was_stopped_around(watch).await? {
                    return Err(not_actionable(
                        "The press was sent, but was not seen to reach the element",
                        LOOK_FIRST,
                    ));
                }
            }
            _ => return Ok(()),
        }
        self.progress.retract();
        Err(Reason::Moving.into())
    }

    /// Whether the press has landed in a document around the element's, and was kept from the page there.
    async fn was_stopped_around(&self, watch: &Watch) -> Attempt<bool> {
        for around in &watch.documents[1..] {
            if self
                .tab
                .verify(around, Call::gesture_state())
                .await?
                .is_some_and(|seen| seen.stage == GestureStage::Missed)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) async fn hover(&self, selector: &Selector) -> Attempt<()> {
        self.on_element(selector, |element, tries| async move { self.hover_element(&element, tries).await }).await
    }

    async fn hover_element(&self, element: &Element, tries: u32) -> Attempt<()> {
        if self.is_beyond_the_mouse(element, &[]) {
            return self.imitate_hover(element).await;
        }
        let (target, watch) = self.aim_and_watch(element, false, tries).await?;
        match self.protocol.input() {
            Input::Events(input) => self.move_until_seen(&mut Mouse::new(input, &[]), element, target.in_tab).await?,
            Input::Commands(_) => match self.command_pointer(element, target, PointerCommand::Hover).await? {
                PointerResult::Made => {}
                PointerResult::Doubted(doubt) => match element.document.call(Call::gesture_state()).await?.stage {
                    GestureStage::Hovered => {}
                    GestureStage::Unseen => {
                        self.progress.retract();
                        return Err(Reason::Covered.into());
                    }
                    _ => return Err(doubt),
                },
                PointerResult::Impossible => {
                    drop(watch);
                    return self.imitate_hover(element).await;
                }
            },
        }
        self.progress.deliver();
        self.let_page_react(&element.document).await
    }

    async fn aim_and_watch(&self, element: &Element, must_be_enabled: bool, tries: u32) -> Attempt<(Target, Watch)> {
        let Element { document, id } = element;
        if document.owner.is_some() || !self.abilities.has_layout {
            return Ok((self.aim(element, must_be_enabled, tries).await?, Watch::begin(element).await?));
        }
        let watch = Watch { documents: vec![document.clone()], has_ended: false };
        let point = document.call(Call::aim(*id, must_be_enabled, None).then(Call::watch_gesture(Some(*id)))).await?;
        Ok((Target { in_document: point, in_tab: point }, watch))
    }

    pub(super) async fn aim(&self, element: &Element, must_be_enabled: bool, tries: u32) -> Attempt<Target> {
        let Element { document, id } = element;
        if !self.abilities.has_layout {
            let point = document.call(Call::aim_blind(*id, must_be_enabled)).await?;
            return Ok(Target { in_document: point, in_tab: point });
        }
        // A frame cannot see what covers it or that it is off screen, so later tries scroll regardless.
        let alignment = tries.checked_sub(1).filter(|_| document.owner.is_some());
        let in_document = document.call(Call::aim(*id, must_be_enabled, alignment)).await?;
        let mut in_tab = in_document;
        for frame in document.frames() {
            in_tab = frame.document.call(Call::aim_through(frame.id, in_tab)).await?;
        }
        Ok(Target { in_document, in_tab })
    }

    /// Brings the mouse to the point, ready to press.
    pub(super) async fn approach(&self, mouse: &mut Mouse<'_>, element: &Element, point: Point) -> Attempt<()> {
        if element.document.is_in_top_process() {
            // A move is answered only with the next frame, unless a press follows it.
            drop(mouse.move_to(point));
            return Ok(());
        }
        self.move_until_seen(mouse, element, point).await
    }

    async fn move_until_seen(&self, mouse: &mut Mouse<'_>, element: &Element, point: Point) -> Attempt<()> {
        for _ in 0..ROUTING_TRIES {
            mouse.move_to(point).await?;
            if element.document.call(Call::gesture_state()).await?.stage != GestureStage::Unseen {
                return Ok(());
            }
            self.tab.top_document().call(Call::painted()).await?;
        }
        Err(Reason::Moving.into())
    }
}

fn not_actionable(message: &str, hint: &str) -> Fault {
    Error::new(ErrorCode::NotActionable, message, hint).into()
}
