//! What the vendors' actions have in common.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabyard_core::{Error, ErrorCode, Result};

/// One thing to do.
pub(crate) enum Step {
    /// Calls a tool, with the place as its `selector`, or its `x` and `y`.
    Call {
        tool: &'static str,
        at: Option<Place>,
        arguments: Value,
    },
    /// Scrolls what is under the place, or else the page.
    Scroll {
        at: Option<Place>,
        by: Distance,
    },
    Drag {
        path: Vec<Place>,
        modifiers: Vec<String>,
    },
    /// Presses a chord.
    Press(String),
    /// Holds a modifier for later steps, or lets go of it.
    Hold {
        key: String,
        is_down: bool,
    },
    Type(String),
    Wait(f64),
    Screenshot,
    /// A region of the screenshot: left, top, right and bottom.
    Zoom([f64; 4]),
    TellPointer,
    ReadPage {
        arguments: Value,
        depth: Option<usize>,
    },
    Find(String),
}

#[derive(Clone)]
pub(crate) enum Place {
    /// In pixels of the latest screenshot.
    Pixels(f64, f64),
    /// In thousandths of the viewport.
    Thousandths(f64, f64),
    Ref(String),
    /// Where the pointer is.
    Pointer,
}

pub(crate) enum Distance {
    Notches(f64, f64),
    Pixels(f64, f64),
    Thousandths(f64, f64),
}

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    pub(crate) fn by(self, unit: fn(f64, f64) -> Distance, amount: f64) -> Distance {
        match self {
            Self::Up => unit(0.0, -amount),
            Self::Down => unit(0.0, amount),
            Self::Left => unit(-amount, 0.0),
            Self::Right => unit(amount, 0.0),
        }
    }
}

impl Step {
    pub(crate) fn call(tool: &'static str, arguments: Value) -> Self {
        Self::Call { tool, at: None, arguments }
    }

    pub(crate) fn click(at: Place, button: &str, count: u8, modifiers: Vec<String>) -> Self {
        let arguments = json!({ "button": button, "clickCount": count, "modifiers": modifiers });
        Self::Call { tool: "browser_click", at: Some(at), arguments }
    }

    /// `action` is `move`, `down` or `up`.
    pub(crate) fn mouse(action: &str, at: Place) -> Self {
        Self::Call { tool: "browser_mouse", at: Some(at), arguments: json!({ "action": action }) }
    }

    pub(crate) fn go(is_forward: bool) -> Self {
        Self::call("browser_back", json!({ "forward": is_forward }))
    }

    pub(crate) fn navigate(url: String) -> Self {
        Self::call("browser_navigate", json!({ "url": url }))
    }
}

/// The arguments of an action, as a model has given them.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a>(pub(crate) &'a Value);

impl Arguments<'_> {
    /// Ask for an `Option` if it may be left out.
    pub(crate) fn get<T: DeserializeOwned>(self, name: &str) -> Result<T> {
        // serde's own words would quote the value, which may be a password.
        T::deserialize(&self.0[name])
            .map_err(|_| Error::invalid(format!("`{name}` is missing, or of the wrong form"), "Call again with it"))
    }
}

pub(crate) fn unsupported(action: &str, hint: &str) -> Error {
    let action = tabyard_tools::internal::start_of(action, 100);
    Error::new(ErrorCode::Unsupported, format!("`{action}` cannot be done in this browser"), hint)
}
