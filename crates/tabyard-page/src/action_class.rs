//! How an action bears on its tab.

use tabyard_core::Action;

/// How an action bears on its tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ActionClass {
    /// It changes nothing.
    Reads,
    /// It uses the mouse or the keyboard, and may set off anything.
    Handles,
    /// It may set off anything, and may wait for what another action does.
    Scripts,
    /// It replaces the page and waits for the new one itself.
    Navigates,
}

impl ActionClass {
    /// The class of `action`.
    pub fn of(action: &Action) -> Self {
        match action {
            Action::TakeSnapshot(_) | Action::ReadContent(_) | Action::WaitFor(_) | Action::Screenshot(_) => {
                Self::Reads
            }
            Action::FindFields(find) if find.for_secret => Self::Navigates,
            Action::FindFields(_) => Self::Reads,
            Action::Download(download) if download.selector.is_none() => Self::Reads,
            Action::Navigate(_) | Action::Traverse(_) => Self::Navigates,
            Action::Evaluate(_) | Action::AnswerDialog(_) | Action::SendCdp(_) => Self::Scripts,
            _ => Self::Handles,
        }
    }

    /// Whether a tab takes such actions only one at a time.
    pub fn is_exclusive(self) -> bool {
        matches!(self, Self::Handles | Self::Navigates)
    }

    /// Whether a page that it sets loading is news to the caller.
    pub fn may_move_the_tab(self) -> bool {
        matches!(self, Self::Handles | Self::Scripts)
    }
}
