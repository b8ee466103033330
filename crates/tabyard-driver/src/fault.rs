//! Failures inside the driver, before it is known whether they end the call.

use tabyard_core::{Error, ErrorCode};
use tabyard_page::{Reason, Refusal, Setback};

pub(crate) type Step<T> = Result<T, Fault>;

#[derive(Debug)]
pub(crate) enum Fault {
    /// The page cannot do it, for good or for now.
    Refused(Refusal),
    /// The call's error, unless trying again works.
    NotYet(Error),
    /// The browser rejected a command, or its answer made no sense.
    Protocol { method: &'static str, message: String },
    /// The tab or frame that a command was for has gone.
    Detached,
    /// The page cannot be made to answer, and nothing has been done.
    Hung,
    /// The call's error.
    Final(Error),
}

impl Fault {
    /// For the end of a tab or a browser, says whether the action may have reached it first.
    pub(crate) fn cut_short(self, may_have_happened: bool) -> Self {
        match self {
            Self::Detached => Self::Final(self.into()).cut_short(may_have_happened),
            Self::Final(end) if matches!(end.code(), ErrorCode::SessionLost | ErrorCode::TabDestroyed) => {
                Self::Final(end.cut_short(may_have_happened))
            }
            fault => fault,
        }
    }

    pub(crate) fn disk(doing: &str, error: &std::io::Error) -> Self {
        Self::Final(Error::disk(doing, "the temporary folder", error))
    }

    pub(crate) fn is_gone(&self) -> bool {
        matches!(self, Self::Refused(Refusal { reason: Reason::Gone, .. }))
    }
}

impl Setback for Fault {
    fn not_yet(error: Error) -> Self {
        Self::NotYet(error)
    }

    fn as_not_yet(&self) -> Option<&Error> {
        if let Self::NotYet(error) = self { Some(error) } else { None }
    }

    fn as_refusal(&self) -> Option<&Refusal> {
        if let Self::Refused(refusal) = self { Some(refusal) } else { None }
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
            Fault::NotYet(error) | Fault::Final(error) => error,
            Fault::Protocol { method, message } => Self::new(
                ErrorCode::CdpError,
                format!("The browser refused {method}: {message}"),
                "Try again; if that fails too, navigate afresh",
            ),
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
