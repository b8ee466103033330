//! The mouse at points that the caller gives.

use tabyard_core::Error;
use tabyard_core::action::{MouseEvent, MouseStep, OperateMouse};
use tabyard_core::outcome::Point;
use tabyard_page::Call;

use super::mouse::Mouse;
use super::{ActionRun, unknown};
use crate::progress::Subject;
use crate::{Attempt, MouseInput};

impl ActionRun<'_> {
    pub(super) async fn operate_mouse(&self, operate: &OperateMouse) -> Attempt<Point> {
        let (input, OperateMouse { step, button, .. }) = (self.events()?, operate);
        let (resting_at, held) = input.pointer();
        match (step, held) {
            (MouseStep::Down | MouseStep::Path(_), Some(held)) => {
                return Err(Error::invalid(format!("The {held} button is already down"), "Let it up first").into());
            }
            (MouseStep::Up, None) => {
                return Err(Error::invalid("No button is down", "Press one first, or click").into());
            }
            (MouseStep::Down | MouseStep::Path(_), None) => self.require_no_paste(Some(*button))?,
            _ => {}
        }
        let (first, later) = self.points_in_viewport(operate, resting_at, held.is_some()).await?;
        let last = later.last().copied().unwrap_or(first);
        if operate.spare_secrets && matches!(step, MouseStep::Up | MouseStep::Path(_)) {
            self.spare_secrets_at(last).await?;
        }
        let keys = self.hold_keys(&operate.modifiers).await?;
        let mut mouse = Mouse::resumed(input, keys.modifiers());
        self.progress.deliver();
        if held.is_some() {
            mouse.glide_to(first).await?
        } else {
            mouse.move_to(first).await?
        }
        match step {
            MouseStep::Move => {}
            MouseStep::Down => mouse.press(*button, 1).await?,
            MouseStep::Up => self.let_go(&mut mouse).await?,
            MouseStep::Wheel(delta) => {
                let (event, modifiers) = (MouseEvent::Wheel, keys.modifiers());
                input
                    .send_mouse(MouseInput { event, at: first, button: None, count: 0, modifiers, delta: *delta })
                    .await?;
            }
            MouseStep::Path(_) => {
                mouse.press(*button, 1).await?;
                for point in later {
                    mouse.glide_to(point).await?;
                }
                self.let_go(&mut mouse).await?;
            }
            _ => return Err(unknown("this step")),
        }
        mouse.leave_as_it_is();
        self.let_page_react(&self.tab.top_document()).await.map(|()| last)
    }

    /// The first point, and those of a path. All are checked before the mouse moves.
    async fn points_in_viewport(
        &self,
        operate: &OperateMouse,
        resting_at: Option<Point>,
        is_held: bool,
    ) -> Attempt<(Point, Vec<Point>)> {
        let (corner, usual) = match &operate.within {
            Some(selector) => {
                let measure = |element, tries| async move {
                    let area = self.in_viewport(&element, Call::bounds).await?;
                    // What is being dragged may well cover the element.
                    let middle = if is_held { area.centre() } else { self.aim(&element, false, tries).await?.in_tab };
                    // Aiming may have scrolled.
                    let area = self.in_viewport(&element, Call::bounds_as_they_are).await?;
                    Ok((Point::new(area.x, area.y), Some(middle)))
                };
                self.on_element(selector, measure).await?
            }
            None => (Point::default(), resting_at),
        };
        let shift = |point: &Point| Point::new(corner.x + point.x, corner.y + point.y);
        let first = operate.at.as_ref().map(shift).or(usual).ok_or_else(|| {
            Error::invalid("The pointer has not been anywhere in this tab yet", "Give `x` and `y`, or a selector")
        })?;
        let later =
            if let MouseStep::Path(points) = &operate.step { points.iter().map(shift).collect() } else { Vec::new() };
        self.require_in_viewport(&[&[first], &later[..]].concat()).await.map(|()| (first, later))
    }

    pub(super) async fn spare_secrets_at(&self, point: Point) -> Attempt<()> {
        let top = self.tab.top_document();
        let spared = self.once_revealed(&top, || top.call(Call::spare_secrets_at(point)));
        spared.await.map_err(|fault| Subject::Page.explain(fault))
    }

    async fn let_go(&self, mouse: &mut Mouse<'_>) -> Attempt<()> {
        self.tab.verify(&self.tab.top_document(), Call::come_to_rest()).await?;
        mouse.release(1).await
    }
}
