//! Watching a session.

use super::LoggedRequest;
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
        /// Whether the person may click on what they see, so that the view needs its [`Scene`].
        for_input: bool = false,
        /// Has the browser stream its frames, if it can, and waits a moment for a later one than this.
        after_frame: Option<u64> = None,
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
        /// What that picture is of.
        scene: Option<Scene> = None,
        /// Its place in the tab's stream, if it is from one.
        frame: Option<u64> = None,
        /// The fields that it covers, and that have text or the focus.
        covered: Vec<CoveredField> = Vec::new(),
        /// The dialog that blocks it.
        dialog: Option<Dialog> = None,
        /// The requests of all tabs, without their contents.
        requests: Vec<LoggedRequest> = Vec::new(),
        /// The events of the level `error`.
        errors: Vec<Event> = Vec::new(),
    }
}

record! {
    /// Which document a picture shows, and as of when.
    #[derive(Copy)]
    pub struct Scene {
        /// When the document began to load, which tells it from any other.
        document: f64,
        /// The picture has all that had happened by then, on the browser's clock.
        time_ms: f64,
    }
}

record! {
    /// A sensitive field that a picture has covered.
    pub struct CoveredField {
        /// Its top left and bottom right corners, in the viewport.
        corners: [Point; 2],
        /// How many dots stand for its text. Only for what a person has typed is that the true length.
        dots: usize,
        /// Whether keys go to it.
        has_focus: bool,
    }
}
