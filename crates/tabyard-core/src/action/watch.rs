//! Actions for the live view: watching a session, and passing on the viewer's mouse.

use super::{LoggedRequest, Modifier, MouseButton, require_within};
use crate::Result;
use crate::event::Event;
use crate::outcome::{Dialog, Image, Point, Tab};

record! {
    /// Shows a session as it is, for a person who watches.
    ///
    /// Whoever drives must not notice it. It opens no session and no tab, takes no effect or notice that a later
    /// outcome would tell, and does not keep a session from being idle.
    pub struct Glance {}
    with {
        /// Whether to take a picture.
        picture: bool = true,
        /// Whether to give the requests and the errors that the session's logs hold.
        logs: bool = false,
    }
}

record! {
    /// What a [`Glance`] sees.
    pub struct View {
        /// The session's tabs. The one that is shown, by default the active one, is marked `active`.
        tabs: Vec<Tab>,
    }
    with {
        /// Its viewport, with every sensitive field covered. `None` if no such picture can be had just now.
        image: Option<Image> = None,
        /// The dialog that blocks it.
        dialog: Option<Dialog> = None,
        /// The requests of all tabs, without their contents.
        requests: Vec<LoggedRequest> = Vec::new(),
        /// The events of the level `error`.
        errors: Vec<Event> = Vec::new(),
    }
}

named! {
    /// What a mouse does.
    pub enum MouseEvent {
        /// It moves.
        Move = "move",
        /// A button goes down.
        Down = "down",
        /// A button comes up.
        Up = "up",
        /// Its wheel turns.
        Wheel = "wheel",
    }
}

record! {
    /// Passes on one event of a person's mouse. Nothing is waited for or checked, and a button stays down until the
    /// caller sends its release.
    pub struct UseMouse {
        /// What the mouse does.
        #[serde(rename = "deed")]
        event: MouseEvent,
        /// Where, in the viewport.
        at: Point,
    }
    with {
        /// The button that goes down or up, or is held during a move.
        button: Option<MouseButton> = None,
        /// Which click of a series that is, up to 3.
        count: u32 = 1,
        /// The keys held meanwhile.
        modifiers: Vec<Modifier> = Vec::new(),
        /// How far the wheel asks to scroll.
        delta: Point = Point::default(),
    }
}

impl UseMouse {
    pub(super) fn validate(&self) -> Result<()> {
        require_within("The click count", self.count, 1, 3)?;
        [self.at, self.delta].into_iter().try_for_each(super::mouse::require_sane)
    }
}
