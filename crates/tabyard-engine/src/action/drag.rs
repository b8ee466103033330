//! Dragging, for pages that follow the pointer and for those that use the browser's own drag and drop.

use std::time::Duration;

use serde_json::Value;
use tabyard_core::action::{Drag, DragTarget, MouseButton};
use tabyard_core::outcome::Point;
use tabyard_core::{Error, ErrorCode};
use tabyard_page::{Area, Call};
use tokio::time::timeout;

use super::mouse::Mouse;
use super::pointer::Watch;
use super::{ActionRun, unknown};
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, DragStage, OnDrop};

/// Far enough to pass the threshold at which browsers and libraries begin a drag.
const NUDGES: [f64; 2] = [6.0, 12.0];
/// How long the browser may take to hand over a drag that the page has begun.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(2);

/// Where a drag ends.
enum End {
    /// In the element's middle, or so far from its corner.
    On(Element, Option<Point>),
    At(Point),
    By(Point),
}

impl End {
    fn distance(&self) -> Option<Point> {
        if let Self::By(distance) = self { Some(*distance) } else { None }
    }

    fn nudges(&self, start: Point) -> [Point; 2] {
        let leftwards = Point::new(if start.x > 20.0 { -1.0 } else { 1.0 }, 0.0);
        let way = match self {
            Self::On(..) => leftwards,
            Self::At(point) => Point::new(point.x - start.x, point.y - start.y),
            Self::By(distance) => *distance,
        };
        let (way, length) =
            Some((way, way.x.hypot(way.y))).filter(|(_, length)| *length > 0.0).unwrap_or((leftwards, 1.0));
        NUDGES.map(|far| Point::new((start.x + way.x / length * far).round(), (start.y + way.y / length * far).round()))
    }
}

impl ActionRun<'_> {
    pub(super) async fn drag(&self, drag: &Drag) -> Attempt<()> {
        // The end is checked first, so that nothing is picked up that cannot be put down.
        let end = self.end_of(drag).await?;
        let input = self.events()?;
        let _stop_intercepting = OnDrop(|| drop(input.intercept_drags(false)));
        input.intercept_drags(true).await?;

        let (source, watch, mut mouse) = self
            .on_element(&drag.from, |source, tries| self.pick_up(source, end.distance(), drag.spare_secrets, tries))
            .await?;
        let start = mouse.position;
        for nudge in end.nudges(start) {
            mouse.move_to(nudge).await?;
        }
        // An adapter may intercept a drag by cancelling it, and the page then shows none.
        let patience =
            if source.document.call(Call::gesture_state()).await?.dragging { HANDOVER_TIMEOUT } else { Duration::ZERO };
        let is_native = timeout(patience, self.tab.until(|status| status.recent.drag.is_some())).await.is_ok();
        drop(watch);
        let (target, subject) = match (&end, &drag.to) {
            (End::On(target, _), DragTarget::Element(named) | DragTarget::Within(named, _)) => {
                (Some(target), Subject::Element(named))
            }
            _ => (None, Subject::Page),
        };
        let carrying = async {
            let to = self.destination(&end, start).await?;
            match self.tab.update(|status| status.recent.drag.take()).filter(|_| is_native) {
                Some(data) => self.carry_native(&mut mouse, to, target, data).await,
                None => {
                    mouse.glide_to(to).await?;
                    // Libraries often note where the pointer is only with the next frame.
                    let wait = if matches!(end, End::On(_, None)) { Call::painted() } else { Call::come_to_rest() };
                    target.unwrap_or(&source).document.call(wait).await
                }
            }
        };
        carrying.await.map_err(|fault| subject.explain(fault))?;
        mouse.release(1).await?;
        self.let_page_react(&target.unwrap_or(&source).document).await
    }

    async fn end_of(&self, drag: &Drag) -> Attempt<End> {
        let (selector, offset) = match &drag.to {
            DragTarget::Element(selector) => (selector, None),
            DragTarget::Within(selector, offset) => (selector, Some(*offset)),
            DragTarget::Point(point) => {
                return self.require_open_point(*point, drag.spare_secrets).await.map(|()| End::At(*point));
            }
            DragTarget::By(distance) => return Ok(End::By(*distance)),
            _ => return Err(unknown("this target")),
        };
        // A calendar's slots lie under other layers, and a point that is given needs no hit test.
        let reach = |target, tries| async move {
            match offset {
                Some(_) => self.in_viewport(&target, Call::part_in_view).await.map(|_| target),
                None => self.aim(&target, false, tries).await.map(|_| target),
            }
        };
        let target = self.on_element(selector, reach).await?;
        if drag.spare_secrets {
            let spared =
                self.once_revealed(&target.document, || target.document.call(Call::spare_secrets_in(target.id)));
            spared.await.map_err(|fault| Subject::Element(selector).explain(fault))?;
        }
        if let Some(Point { x, y, .. }) = offset {
            let Area { width, height, .. } = self.in_viewport(&target, Call::bounds_as_they_are).await?;
            if !((0.0..=width).contains(&x) && (0.0..=height).contains(&y)) {
                let message =
                    format!("The point {x},{y} lies outside `{selector}`, which is {width:.0} by {height:.0}");
                return Err(Error::invalid(message, "Count from its top left corner").into());
            }
        }
        Ok(End::On(target, offset))
    }

    async fn require_open_point(&self, point: Point, spares_secrets: bool) -> Attempt<()> {
        self.require_in_viewport(&[point]).await?;
        if spares_secrets { self.spare_secrets_at(point).await } else { Ok(()) }
    }

    async fn pick_up(
        &self,
        source: Element,
        distance: Option<Point>,
        spares_secrets: bool,
        tries: u32,
    ) -> Attempt<(Element, Watch, Mouse<'_>)> {
        let point = self.aim(&source, true, tries).await?.in_tab;
        if let Some(distance) = distance {
            self.require_open_point(Point::new(point.x + distance.x, point.y + distance.y), spares_secrets).await?;
        }
        let watch = Watch::begin(&source).await?;
        let mut mouse = Mouse::new(self.events()?, &[]);
        self.approach(&mut mouse, &source, point).await?;
        self.progress.deliver();
        mouse.press(MouseButton::Left, 1).await?;
        let gesture = source.document.call(Call::gesture_state()).await?;
        if let Err(fault) = self.judge_press(gesture.stage, &watch, None).await {
            // Released while the watch still keeps it from the page.
            mouse.release(1).await?;
            return Err(fault);
        }
        Ok((source, watch, mouse))
    }

    async fn carry_native(
        &self,
        mouse: &mut Mouse<'_>,
        to: Point,
        target: Option<&Element>,
        data: Value,
    ) -> Attempt<()> {
        let input = self.events()?;
        let _cancel = OnDrop(|| input.cancel_drag());
        let document = target.map_or_else(|| self.tab.top_document(), |target| target.document.clone());
        let _watch = match target {
            Some(target) => Watch::begin(target).await?,
            None => Watch::of_any_press(&document).await?,
        };
        for stage in [DragStage::Enter, DragStage::Over, DragStage::Over, DragStage::Drop] {
            input.send_drag(stage, to, &data).await?;
            self.tab.verify(&document, Call::painted()).await?;
        }
        mouse.position = to;
        if self.tab.verify(&document, Call::gesture_state()).await?.is_some_and(|gesture| !gesture.dropped) {
            let message = "The element was dragged over the target, which did not accept the drop";
            return Err(
                Error::new(ErrorCode::NotActionable, message, "Take a snapshot, and drag it to a drop zone").into()
            );
        }
        Ok(())
    }

    /// What is being dragged may well cover the target, so this point is not hit-tested.
    async fn destination(&self, end: &End, start: Point) -> Attempt<Point> {
        match end {
            End::On(target, None) => Ok(self.in_viewport(target, Call::part_in_view).await?.centre()),
            End::On(target, Some(offset)) => {
                self.in_viewport(target, Call::part_in_view).await?;
                let area = self.in_viewport(target, Call::bounds_as_they_are).await?;
                let point = Point::new(area.x + offset.x, area.y + offset.y);
                self.require_in_viewport(&[point]).await.map(|()| point)
            }
            End::At(point) => Ok(*point),
            End::By(distance) => Ok(Point::new(start.x + distance.x, start.y + distance.y)),
        }
    }
}
