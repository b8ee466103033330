//! Dragging, for pages that follow the pointer and for those that use the browser's own drag and drop.

use std::time::Duration;

use serde_json::Value;
use tabyard_core::action::{Drag, MouseButton};
use tabyard_core::outcome::Point;
use tabyard_core::{Error, ErrorCode};
use tabyard_page::Call;
use tokio::time::timeout;

use super::ActionRun;
use super::mouse::Mouse;
use super::pointer::Watch;
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, DragStage, OnDrop};

/// Far enough to pass the threshold at which browsers and libraries begin a drag.
const NUDGES: [f64; 2] = [6.0, 12.0];
const STEPS: u32 = 6;
/// How long the browser may take to hand over a drag that the page has begun.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(2);

impl ActionRun<'_> {
    pub(super) async fn drag(&self, drag: &Drag) -> Attempt<()> {
        // The target is checked first, so that nothing is picked up that cannot be put down.
        let target = self
            .on_element(&drag.to, |target, tries| async move { self.aim(&target, false, tries).await.map(|_| target) })
            .await?;
        if drag.spare_secrets {
            let spared =
                self.once_revealed(&target.document, || target.document.call(Call::spare_secrets_in(target.id)));
            spared.await.map_err(|fault| Subject::Element(&drag.to).explain(fault))?;
        }
        let input = self.events()?;
        let _stop_intercepting = OnDrop(|| drop(input.intercept_drags(false)));
        input.intercept_drags(true).await?;

        let (source, watch, mut mouse) =
            self.on_element(&drag.from, |source, tries| self.pick_up(source, tries)).await?;
        let start = mouse.position;
        for distance in NUDGES {
            mouse.move_to(Point::new(start.x + if start.x > 20.0 { -distance } else { distance }, start.y)).await?;
        }
        let is_native = source.document.call(Call::gesture_state()).await?.dragging
            && timeout(HANDOVER_TIMEOUT, self.tab.until(|status| status.recent.drag.is_some())).await.is_ok();
        drop(watch);

        let carried = match self.tab.update(|status| status.recent.drag.take()).filter(|_| is_native) {
            Some(data) => self.carry_native(&mut mouse, &target, data).await,
            None => self.carry(&mut mouse, &target).await,
        };
        carried.map_err(|fault| Subject::Element(&drag.to).explain(fault))?;
        mouse.release(1).await?;
        self.let_page_react(&target.document).await
    }

    async fn pick_up(&self, source: Element, tries: u32) -> Attempt<(Element, Watch, Mouse<'_>)> {
        let point = self.aim(&source, true, tries).await?.in_tab;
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

    async fn carry(&self, mouse: &mut Mouse<'_>, target: &Element) -> Attempt<()> {
        let (from, to) = (mouse.position, self.destination(target).await?);
        for step in 1..=STEPS {
            let part = f64::from(step) / f64::from(STEPS);
            mouse.move_to(Point::new(from.x + (to.x - from.x) * part, from.y + (to.y - from.y) * part)).await?;
        }
        // Libraries often note where the pointer is only with the next frame.
        target.document.call(Call::painted()).await
    }

    async fn carry_native(&self, mouse: &mut Mouse<'_>, target: &Element, data: Value) -> Attempt<()> {
        let input = self.events()?;
        let _cancel = OnDrop(|| input.cancel_drag());
        let to = self.destination(target).await?;
        let _watch = Watch::begin(target).await?;
        for stage in [DragStage::Enter, DragStage::Over, DragStage::Over, DragStage::Drop] {
            input.send_drag(stage, to, &data).await?;
            self.tab.verify(&target.document, Call::painted()).await?;
        }
        mouse.position = to;
        if self.tab.verify(&target.document, Call::gesture_state()).await?.is_some_and(|gesture| !gesture.dropped) {
            let message = "The element was dragged over the target, which did not accept the drop";
            return Err(
                Error::new(ErrorCode::NotActionable, message, "Take a snapshot, and drag it to a drop zone").into()
            );
        }
        Ok(())
    }

    /// What is being dragged may well cover the target, so this point is not hit-tested.
    async fn destination(&self, target: &Element) -> Attempt<Point> {
        Ok(self.in_viewport(target, Call::part_in_view).await?.centre())
    }
}
