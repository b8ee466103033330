//! Dragging, and the mouse step by step.

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{self, DragTarget, Modifier, MouseButton, MouseStep, OperateMouse};
use tabyard_core::outcome::Point;
use tabyard_core::{ActionKind, Error, Output, Result, named};

use crate::arguments::{Choice, optional_selector};
use crate::{Context, Draft, Job, Reach, Tool, ToolSet};

/// Drags an element onto another, to a point or by a distance.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Drag {
    selector: String,
    /// The target's selector.
    to: Option<String>,
    /// From the corner of `to`, or of the viewport.
    x: Option<f64>,
    y: Option<f64>,
    delta_x: Option<f64>,
    delta_y: Option<f64>,
}

impl Tool for Drag {
    const NAME: &str = "browser_drag";
    const NEEDS: &[ActionKind] = &[ActionKind::Drag];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("drag selector to");

    fn plan(self, context: Context) -> Result<Job> {
        let to = match (optional_selector(self.to)?, point(self.x, self.y)?, distance(self.delta_x, self.delta_y)) {
            (Some(element), None, None) => DragTarget::Element(element),
            (Some(element), Some(offset), None) => DragTarget::Within(element, offset),
            (None, Some(point), None) => DragTarget::Point(point),
            (None, None, Some(distance)) => DragTarget::By(distance),
            _ => {
                let hint = "Give `to`, `x` and `y`, all three, or else only `deltaX` and `deltaY`";
                return Err(Error::invalid("browser_drag needs one place to let go", hint));
            }
        };
        let drag = action::Drag::new(self.selector.parse()?, to);
        let line = format!("Dragged {} {}.", drag.from, drag.to);
        context.act_and_say(drag, line)
    }
}

named! {
    enum MouseAction {
        Move = "move",
        Down = "down",
        Up = "up",
        Wheel = "wheel",
        Path = "path",
    }
}

/// Moves the pointer, presses or releases a button, turns the wheel, or drags along a path: for maps, sliders and
/// canvases.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Mouse {
    action: Choice<MouseAction>,
    /// Points count from its top left corner, and not from the viewport's.
    selector: Option<String>,
    /// With y, where to act. Default: the element's middle, or where the pointer is.
    x: Option<f64>,
    y: Option<f64>,
    delta_x: Option<f64>,
    /// For wheel: pixels down. Negative is up, which zooms a map in.
    delta_y: Option<f64>,
    /// For path: [[x, y], …]. The button goes down at the first and up at the last.
    points: Option<Vec<[f64; 2]>>,
    button: Option<Choice<MouseButton>>,
    modifiers: Option<Vec<Choice<Modifier>>>,
}

impl Tool for Mouse {
    const NAME: &str = "browser_mouse";
    const NEEDS: &[ActionKind] = &[ActionKind::OperateMouse];
    const REACH: Reach = Reach::ActsOnPage;
    const SET: Option<ToolSet> = Some(ToolSet::Mouse);
    const USAGE: Option<&str> = Some("mouse action selector");

    fn plan(self, context: Context) -> Result<Job> {
        let (at, turn) = (point(self.x, self.y)?, distance(self.delta_x, self.delta_y));
        let points = Vec::from_iter(self.points.into_iter().flatten().map(|[x, y]| Point::new(x, y)));
        let (step, at, lead) = match (self.action.0, turn, &points[..]) {
            (MouseAction::Move, None, []) => (MouseStep::Move, at, "Moved the pointer"),
            (MouseAction::Down, None, []) => (MouseStep::Down, at, "The button is down"),
            (MouseAction::Up, None, []) => (MouseStep::Up, at, "Released the button"),
            (MouseAction::Wheel, Some(turn), []) => (MouseStep::Wheel(turn), at, "Turned the wheel"),
            (MouseAction::Path, None, [first, later @ ..]) if at.is_none() && !later.is_empty() => {
                (MouseStep::Path(later.to_vec()), Some(*first), "Dragged along the path")
            }
            (action, ..) => {
                let hint = "wheel needs `deltaY` or `deltaX`, path needs two or more `points` and no `x`, and the others take neither";
                return Err(Error::invalid(format!("These parameters do not fit `{action}`"), hint));
            }
        };
        let operate = OperateMouse::new(step)
            .within(optional_selector(self.selector)?)
            .at(at)
            .button(Choice::or(self.button, MouseButton::Left))
            .modifiers(self.modifiers.into_iter().flatten().map(|choice| choice.0).collect());
        context.act(operate, move |output| match output {
            Output::Pointer(Point { x, y, .. }) => {
                Draft::new().say(format!("{lead}. The pointer is at {x:.0},{y:.0} of the viewport."))
            }
            _ => Draft::new().say(format!("{lead}.")),
        })
    }
}

fn point(x: Option<f64>, y: Option<f64>) -> Result<Option<Point>> {
    match (x, y) {
        (Some(x), Some(y)) => Ok(Some(Point::new(x, y))),
        (None, None) => Ok(None),
        _ => Err(Error::invalid("Only one of `x` and `y` was given", "Give both")),
    }
}

/// Models fill in zeros when they mean none.
fn distance(x: Option<f64>, y: Option<f64>) -> Option<Point> {
    Some(Point::new(x.unwrap_or(0.0), y.unwrap_or(0.0))).filter(|distance| *distance != Point::default())
}
