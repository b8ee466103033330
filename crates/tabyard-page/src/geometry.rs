//! Boxes, and how they carry over from a frame to the document around it.

use serde::{Deserialize, Serialize};
use tabyard_core::outcome::Point;

/// An upright box in CSS pixels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Area {
    /// Its left edge.
    pub x: f64,
    /// Its top edge.
    pub y: f64,
    /// Its extent to the right.
    pub width: f64,
    /// Its extent downwards.
    pub height: f64,
}

impl Area {
    /// Its middle.
    pub fn centre(self) -> Point {
        Point::new(self.x + self.width / 2.0, self.y + self.height / 2.0)
    }

    /// Whether the other box lies wholly inside this one.
    pub fn encloses(self, other: Self) -> bool {
        let spans = |start: f64, length: f64, inner: f64, inner_length: f64| {
            start <= inner && inner + inner_length <= start + length
        };
        spans(self.x, self.width, other.x, other.width) && spans(self.y, self.height, other.y, other.height)
    }
}

/// An affine map, as CSS writes one in `matrix()`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct Transform([f64; 6]);

impl Transform {
    /// The point that becomes this one.
    pub fn undo(self, Point { x, y, .. }: Point) -> Point {
        let [a, b, c, d, e, f] = self.0;
        let (x, y, determinant) = (x - e, y - f, a * d - b * c);
        Point::new((d * x - c * y) / determinant, (a * y - b * x) / determinant)
    }

    /// The upright box around what this one becomes.
    pub fn apply(self, area: Area) -> Area {
        let [a, b, c, d, e, f] = self.0;
        let Point { x, y, .. } = area.centre();
        let width = (a * area.width).abs() + (c * area.height).abs();
        let height = (b * area.width).abs() + (d * area.height).abs();
        Area { x: a * x + c * y + e - width / 2.0, y: b * x + d * y + f - height / 2.0, width, height }
    }
}
