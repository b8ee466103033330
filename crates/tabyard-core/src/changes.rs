//! What an action has done to its page, and what it has left under way.

record! {
    /// How a page has changed.
    pub struct Changes {
        /// What `now` holds.
        kind: ChangeKind,
    }
    with {
        /// The screen, or else what the action has changed.
        now: Differences = Differences::new(),
        /// What had changed before the action began.
        earlier: Differences = Differences::new(),
        /// The messages that have come up and gone again.
        messages: Vec<String> = Vec::new(),
        /// The action before this one, such as `click @e5`.
        earlier_action: Option<String> = None,
    }
}

record! {
    /// The lines that matter most of a screen or a change. They are a snapshot's, with refs.
    pub struct Differences {}
    with {
        /// A new or changed line comes after `+`, below the lines that say where it is.
        lines: Vec<String> = Vec::new(),
        /// How many more there are.
        omitted: usize = 0,
        /// The first few of the lines that have gone with nothing in their place, in short.
        gone: Vec<String> = Vec::new(),
        /// How many have gone in all.
        gone_count: usize = 0,
    }
}

impl Changes {
    /// A reply shows about this many characters of a line, and lines are chosen to fit with that in mind. They are
    /// whole here, since a secret is recognized only whole.
    pub const LONGEST_LINE: usize = 240;
}

named! {
    /// What the lines of [`Changes`] are.
    pub enum ChangeKind {
        /// There are none, since the page could not be read or need not be.
        Unknown = "unknown",
        /// What is on the screen, since there is nothing to compare it with.
        Screen = "screen",
        /// The same for a page that an action has loaded again, less most of what was there before.
        ScreenAgain = "screenAgain",
        /// What has changed. Without lines, nothing has.
        Changes = "changes",
        /// What a modal that has opened shows.
        ModalOpened = "modalOpened",
        /// What has changed under a modal that has closed.
        ModalClosed = "modalClosed",
    }
}

record! {
    /// How a request has ended, after the reply to the action that caused it.
    pub struct LateRequest {
        /// That action, such as `click @e5`.
        action: String,
        /// The request's address.
        url: String,
        /// Its HTTP status. `None` if it got no answer.
        status: Option<u16>,
    }
}
