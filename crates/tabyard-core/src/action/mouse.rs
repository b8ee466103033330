//! Mouse actions that go by points, for maps, sliders and calendars.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Modifier, MouseButton, Selector, require_within};
use crate::outcome::Point;
use crate::{Error, Result};

record! {
    /// Drags an element.
    pub struct Drag {
        /// What to pick up.
        from: Selector,
        /// Where to let go.
        to: DragTarget,
    }
    with {
        /// Whether to refuse a target that is or holds a sensitive field.
        spare_secrets: bool = false,
    }
}

impl Drag {
    pub(super) fn validate(&self) -> Result<()> {
        match self.to {
            DragTarget::Element(_) => Ok(()),
            DragTarget::Within(_, point) | DragTarget::Point(point) | DragTarget::By(point) => require_sane(point),
        }
    }
}

/// Where a drag ends. Parse one as a [`Selector`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DragTarget {
    /// The middle of this element.
    Element(Selector),
    /// So far from this element's top left corner.
    Within(Selector, Point),
    /// This point of the viewport.
    Point(Point),
    /// So far from where it began.
    By(Point),
}

impl FromStr for DragTarget {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(Self::Element)
    }
}

/// As in "dragged it …".
impl fmt::Display for DragTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Element(selector) => write!(f, "onto {selector}"),
            Self::Within(selector, Point { x, y }) => write!(f, "to {x},{y} within {selector}"),
            Self::Point(Point { x, y }) => write!(f, "to {x},{y}"),
            Self::By(Point { x, y }) => write!(f, "by {x},{y}"),
        }
    }
}

/// What [`OperateMouse`] does once the pointer is at its point.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MouseStep {
    /// Nothing more.
    Move,
    /// The button goes down, and stays down.
    Down,
    /// The button that is down comes up.
    Up,
    /// The wheel asks to scroll this far.
    Wheel(Point),
    /// The button goes down, the pointer goes through these points, at most 200, and the button comes up.
    Path(Vec<Point>),
}

record! {
    /// Moves the pointer to a point, takes a step there, and waits for what that causes. It gives the point of the
    /// viewport at which the pointer ends.
    pub struct OperateMouse {
        /// The step.
        step: MouseStep,
    }
    with {
        /// The element from whose top left corner all points count. By default, the viewport's.
        within: Option<Selector> = None,
        /// The point. By default the element's middle, or else where the pointer is.
        at: Option<Point> = None,
        /// The button that goes down.
        button: MouseButton = MouseButton::Left,
        /// The keys held meanwhile.
        modifiers: Vec<Modifier> = Vec::new(),
        /// Whether to refuse to let go over a sensitive field.
        spare_secrets: bool = false,
    }
}

impl OperateMouse {
    pub(super) fn validate(&self) -> Result<()> {
        let points = match &self.step {
            MouseStep::Wheel(distance) => std::slice::from_ref(distance),
            MouseStep::Path(points) => {
                require_within("The number of points after the first", points.len(), 1, 200).map(|()| &points[..])?
            }
            _ => &[],
        };
        points.iter().chain(&self.at).copied().try_for_each(require_sane)
    }
}

pub(super) fn require_sane(Point { x, y }: Point) -> Result<()> {
    [x, y].into_iter().try_for_each(|number| require_within("A position or distance", number, -1e6, 1e6))
}
