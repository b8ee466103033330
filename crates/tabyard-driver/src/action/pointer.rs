//! Clicking and hovering, with real mouse events that are watched as they land.

use std::sync::Arc;

use futures_util::future::try_join_all;
use tabyard_core::action::{Aim, Click, Modifier, MouseButton};
use tabyard_core::outcome::Point;
use tabyard_core::{Error, ErrorCode, Selector};
use tabyard_page::{Call, Gesture, GestureStage, Reason, Subject};

use super::keyboard::HeldKeys;
use super::mouse::Mouse;
use super::{ActionRun, unknown};
use crate::Gap;
use crate::document::{Document, Element};
use crate::fault::Step;

/// The browser routes events to other processes by the last frame drawn, which may lag by a few.
const ROUTING_TRIES: usize = 4;

/// Watches a gesture in an element's document and in those around it, until dropped.
pub(super) struct Watch {
    /// The element's own first.
    documents: Vec<Arc<Document>>,
    /// Whether the element's own has been told to stop.
    has_ended: bool,
}

impl Watch {
    pub(super) async fn begin(element: &Element) -> Step<Self> {
        let around = element.frames().map(|frame| frame.document.clone());
        let watch =
            Self { documents: [element.document.clone()].into_iter().chain(around).collect(), has_ended: false };
        let calls: Vec<_> = watch
            .documents
            .iter()
            .enumerate()
            .map(|(at, document)| document.call(Call::watch_gesture((at == 0).then_some(element.id))))
            .collect();
        try_join_all(calls).await?;
        Ok(watch)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.documents.iter().skip(self.has_ended.into()).for_each(|document| document.post(Call::end_gesture()));
    }
}

impl ActionRun {
    pub(super) async fn click(&self, click: &Click) -> Step<()> {
        match &click.aim {
            Aim::Element(selector) => {
                let attempt = |tries| async move { self.click_element(self.find(selector).await?, click, tries).await };
                self.progress.retry(Subject::Element(selector), attempt).await
            }
            Aim::Point(point) => self.click_point(*point, click).await,
            _ => Err(unknown("this aim")),
        }
    }

    async fn click_point(&self, point: Point, click: &Click) -> Step<()> {
        self.require_no_paste(Some(click.button))?;
        self.require_in_viewport(point).await?;
        let keys = HeldKeys::press(&self.tab, &click.modifiers).await?;
        let mut mouse = Mouse::new(&self.tab.channel, keys.mask());
        drop(mouse.move_to(point));
        self.progress.deliver();
        for count in 1..=click.count {
            mouse.press(click.button, count).await?;
            mouse.release(count).await?;
        }
        self.let_page_react(&self.tab.top_document()).await
    }

    /// Events outside the viewport are accepted and hit nothing.
    pub(super) async fn require_in_viewport(&self, Point { x, y, .. }: Point) -> Step<()> {
        let visible = self
            .progress
            .retry(Subject::Page, |_| async { self.tab.top_document().call(Call::viewport()).await })
            .await?
            .visible;
        if (0.0..visible.width).contains(&x) && (0.0..visible.height).contains(&y) {
            return Ok(());
        }
        let message = format!("The point {x},{y} lies outside the viewport of {} by {}", visible.width, visible.height);
        Err(Error::invalid(message, "Scroll first, or name the element with a selector").into())
    }

    /// One try. A press that lands elsewhere is kept from the page, so it may be tried again.
    pub(super) async fn click_element(&self, element: Element, click: &Click, tries: u32) -> Step<()> {
        let would_paste = self.would_paste(Some(click.button));
        if would_paste && element.document.call(Call::is_in_a_link(element.id)).await? {
            let for_new_tab = click.clone().button(MouseButton::Left).modifiers(vec![Modifier::ControlOrMeta]);
            return Box::pin(self.click_element(element, &for_new_tab, tries)).await;
        }
        if would_paste || self.is_beyond_the_mouse(&element, &click.modifiers) {
            return self.imitate_click(&element, click).await;
        }
        let (inner, point) = self.aim(&element, true, tries).await?;
        let mut watch = Watch::begin(&element).await?;
        let keys = HeldKeys::press(&self.tab, &click.modifiers).await?;
        let mut mouse = Mouse::new(&self.tab.channel, keys.mask());
        self.approach(&mut mouse, &element, point).await?;

        self.progress.deliver();
        mouse.press(click.button, 1).await?;
        let follow = if self.tab.shared.lacks(Gap::Layout) { Call::follow_press_blind } else { Call::follow_press };
        if let Some(shift) = self.verify(&element.document, follow(inner)).await? {
            mouse.state.position = Point::new(point.x + shift.x, point.y + shift.y);
        }
        mouse.release(1).await?;
        for count in 2..=click.count {
            mouse.press(click.button, count).await?;
            mouse.release(count).await?;
        }
        watch.has_ended = true;
        let Some(gesture) = self.verify(&element.document, Call::end_gesture()).await? else {
            return Ok(());
        };
        self.judge_press(&gesture, &watch).await?;
        gesture.effects().for_each(|effect| self.report(effect));
        Ok(())
    }

    pub(super) async fn judge_press(&self, gesture: &Gesture, watch: &Watch) -> Step<()> {
        let failure = |message, hint| Err(Error::new(ErrorCode::NotActionable, message, hint).into());
        let mut missed = gesture.stage == GestureStage::Missed;
        match gesture.stage {
            GestureStage::Slipped => {
                return failure(
                    "The element moved away between press and release, so it was not clicked",
                    "Click again when it rests",
                );
            }
            GestureStage::Missed | GestureStage::Unseen | GestureStage::Hovered => {}
            _ => return Ok(()),
        }
        for around in &watch.documents[1..] {
            missed |= self
                .verify(around, Call::gesture_state())
                .await?
                .is_some_and(|seen| seen.stage == GestureStage::Missed);
        }
        if !missed {
            return failure(
                "The press was sent, but was not seen to reach the element",
                "Take a snapshot before trying again",
            );
        }
        self.progress.retract();
        Err(Reason::Moving.into())
    }

    pub(super) async fn hover(&self, selector: &Selector) -> Step<()> {
        self.on_element(selector, |element, tries| async move {
            if self.is_beyond_the_mouse(&element, &[]) {
                return self.imitate_hover(&element).await;
            }
            let (_, point) = self.aim(&element, false, tries).await?;
            let _watch = Watch::begin(&element).await?;
            self.move_until_seen(&mut Mouse::new(&self.tab.channel, 0), &element, point).await?;
            self.progress.deliver();
            self.let_page_react(&element.document).await
        })
        .await
    }

    /// A point at which the pointer reaches the element: in its own frame's viewport, and in the tab's.
    pub(super) async fn aim(&self, element: &Element, must_be_enabled: bool, tries: u32) -> Step<(Point, Point)> {
        if self.tab.shared.lacks(Gap::Layout) {
            return element
                .document
                .call(Call::aim_blind(element.id, must_be_enabled))
                .await
                .map(|point| (point, point));
        }
        // A frame cannot see what covers it or that it is off screen, so later tries scroll regardless.
        let alignment = tries.checked_sub(1).filter(|_| element.document.owner.is_some());
        let inner = element.document.call(Call::aim(element.id, must_be_enabled, alignment)).await?;
        let mut point = inner;
        for frame in element.frames() {
            point = frame.document.call(Call::aim_through(frame.id, point)).await?;
        }
        Ok((inner, point))
    }

    /// Brings the mouse to the point, ready to press.
    pub(super) async fn approach(&self, mouse: &mut Mouse<'_>, element: &Element, point: Point) -> Step<()> {
        if element.frames().all(|frame| frame.document.channel == element.document.channel) {
            // A move is answered only with the next frame, unless a press follows it.
            drop(mouse.move_to(point));
            return Ok(());
        }
        self.move_until_seen(mouse, element, point).await
    }

    async fn move_until_seen(&self, mouse: &mut Mouse<'_>, element: &Element, point: Point) -> Step<()> {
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
