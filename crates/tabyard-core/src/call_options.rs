//! What a caller asks of any action, beside its arguments.

record! {
    /// How a [`Browser`](crate::Browser) handle's actions are to be carried out.
    #[derive(Copy)]
    pub struct CallOptions {}
    with {
        /// Whether the outcome tells how the page has changed.
        observe: Observe = Observe::Off,
        /// Whether the caller has chosen the timeout. If not, an action whose element is not ready gives up early on
        /// a page where nothing is under way.
        waits_in_full: bool = false,
        /// Whether the outcome tells what the action has found to act on.
        describe: Describe = Describe::Off,
    }
}

named! {
    /// An action's part in observing the page. An observation ends in an [`Effect::Changed`](crate::Effect::Changed).
    pub enum Observe {
        /// None.
        Off = "off",
        /// One begins and ends with the action.
        Whole = "whole",
        /// One begins with the action, and goes on over later ones.
        Begin = "begin",
        /// The action ends the one that is under way, or else tells what has changed since the last.
        End = "end",
    }
}

impl Observe {
    /// Whether an observation begins before the action.
    pub fn begins(self) -> bool {
        matches!(self, Self::Whole | Self::Begin)
    }

    /// Whether one ends after it.
    pub fn ends(self) -> bool {
        matches!(self, Self::Whole | Self::End)
    }
}

named! {
    /// What an [`Effect::Targeted`](crate::Effect::Targeted) holds.
    pub enum Describe {
        /// There is none.
        Off = "off",
        /// Words.
        InWords = "in_words",
        /// Also a picture, for an action that handles the element.
        WithPicture = "with_picture",
    }
}
