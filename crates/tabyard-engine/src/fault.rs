//! Failures, before it is known whether they end the call.

use tabyard_core::{Error, ErrorCode};
use tabyard_page::{Reason, Refusal};

/// The result of one part of an action.
pub type Attempt<T> = Result<T, Fault>;

/// Why a part of an action has failed. One that is built from an [`Error`] ends the call without a retry.
#[derive(Debug)]
pub enum Fault {
    /// The page cannot do it, for good or for now, and has done nothing.
    Refused(Refusal),
    /// The document went away while it had the request, which it may have carried out.
    Overtaken,
    /// The call's error, unless trying again works.
    NotYet(Error),
    /// The browser or its server failed a command. What that means depends on the command.
    Rejected(Box<Rejection>),
    /// The browser no longer knows the tab or frame.
    Detached,
    /// The page cannot be made to answer, and nothing has been done.
    Hung,
    /// The call's error.
    Final(Error),
}

/// A failed command, in the protocol's own terms.
#[derive(Debug)]
pub struct Rejection {
    /// The HTTP status, in a protocol that has one.
    pub status: Option<u16>,
    /// The protocol's name for the failure.
    pub code: String,
    /// Its description, which may quote typed text.
    pub text: String,
    /// What the caller is told, unless the adapter knows better.
    pub error: Error,
}

impl Fault {
    /// For the end of a tab or a browser, adds whether the action may have reached it first.
    #[must_use]
    pub fn cut_short(self, may_have_happened: bool) -> Self {
        match self {
            Self::Detached => Self::Final(self.into()).cut_short(may_have_happened),
            Self::Final(end) if matches!(end.code(), ErrorCode::SessionLost | ErrorCode::TabDestroyed) => {
                Self::Final(end.cut_short(may_have_happened))
            }
            fault => fault,
        }
    }

    /// Whether the element, or its whole document, is no longer there.
    pub fn is_gone(&self) -> bool {
        self.is_for(Reason::Gone)
    }

    pub(crate) fn is_for(&self, reason: Reason) -> bool {
        self.refusal().is_some_and(|refusal| refusal.reason == reason)
    }

    pub(crate) fn refusal(&self) -> Option<Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal.clone()),
            Self::Overtaken => Some(Reason::Gone.into()),
            _ => None,
        }
    }

    pub(crate) fn unsupported(what: &str, hint: &str) -> Self {
        Error::new(ErrorCode::Unsupported, format!("This provider cannot {what}"), hint).into()
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl From<Reason> for Fault {
    fn from(reason: Reason) -> Self {
        Self::Refused(reason.into())
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused(refusal) => refusal.explain("The element", None),
            Fault::Overtaken => Fault::from(Reason::Gone).into(),
            Fault::NotYet(error) | Fault::Final(error) => error,
            Fault::Rejected(rejection) => rejection.error,
            Fault::Hung => Self::new(
                ErrorCode::Timeout,
                "The page does not answer and cannot be stopped, so nothing was done",
                "Navigate to a URL",
            ),
            Fault::Detached => {
                Self::new(ErrorCode::TabDestroyed, "The tab was closed or has crashed", "Navigate, or use another tab")
            }
        }
    }
}
