//! Failures, before it is known whether they end the call.

use reqwest::StatusCode;
use serde::Deserialize;
use tabyard_core::{Error, ErrorCode};
use tabyard_page::{Reason, Refusal, Setback};
use tokio::task::JoinError;

pub(crate) type Step<T> = Result<T, Fault>;

#[derive(Debug)]
pub(crate) enum Fault {
    /// The page cannot do it, for good or for now.
    Refused(Refusal),
    /// The document went away while the request was with it, so what was asked may have been done.
    Overtaken(Refusal),
    /// The call's error, unless trying again works.
    NotYet(Error),
    /// Our script failed in the page, with these words.
    Disturbed(String),
    /// The server failed the request, and what that means depends on the route.
    Rejected(Rejection),
    /// The server does not know the tab. It does not say whether it knows the others.
    TabUnknown,
    /// This tab alone has ended.
    TabEnded(Fate),
    /// The call's error.
    Final(Error),
}

#[derive(Debug)]
pub(crate) enum Fate {
    ClosedItself,
    Crashed,
    Hung,
}

/// An error as the server words it. In production, its text says nothing.
#[derive(Debug)]
pub(crate) struct Rejection {
    pub(crate) status: StatusCode,
    pub(crate) code: String,
    /// After its first line comes Playwright's log, which may quote typed text.
    pub(crate) text: String,
}

impl Fault {
    /// What an error response means on any route.
    pub(crate) fn of_response(status: StatusCode, body: &str) -> Self {
        #[derive(Default, Deserialize)]
        struct Body {
            error: String,
            code: Option<String>,
        }

        let Body { error: text, code } = serde_json::from_str(body).unwrap_or_default();
        let code = code.unwrap_or_default();
        let full = |message| Error::new(ErrorCode::QuotaExceeded, message, "Close a tab or a session, or try later");
        match (status.as_u16(), code.as_str()) {
            (410, "page_crashed") => Self::TabEnded(Fate::Crashed),
            (410, "tab_timeout") | (503, "tab_unresponsive") => Self::TabEnded(Fate::Hung),
            // An unknown route is a 404 too, but in HTML. A 410 blames a restart for any unknown tab.
            (404 | 410, _) if !text.is_empty() => Self::TabUnknown,
            (503, "session_expired") => Error::lost("was closed by the Camofox server").into(),
            (503, "admission_rejected") => full("The Camofox server has no room for another session").into(),
            (429, _) => full("The Camofox server has no room for another tab").into(),
            _ => Self::Rejected(Rejection { status, code, text }),
        }
    }

    /// Whether the element, or its whole document, is no longer there.
    pub(crate) fn is_gone(&self) -> bool {
        matches!(self.as_refusal(), Some(Refusal { reason: Reason::Gone, .. }))
    }
}

/// For an answer that is not what the route gives. The answer itself may be anything, so it is not quoted.
pub(crate) fn unintelligible() -> Error {
    Error::new(
        ErrorCode::ProviderError,
        "The Camofox server's answer could not be read",
        "Check that CAMOFOX_URL names a Camofox server of version 1.17 or later",
    )
}

impl Setback for Fault {
    fn not_yet(error: Error) -> Self {
        Self::NotYet(error)
    }

    fn as_not_yet(&self) -> Option<&Error> {
        if let Self::NotYet(error) = self { Some(error) } else { None }
    }

    fn as_refusal(&self) -> Option<&Refusal> {
        if let Self::Refused(refusal) | Self::Overtaken(refusal) = self { Some(refusal) } else { None }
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
        let ended =
            |fate| Self::new(ErrorCode::TabDestroyed, format!("The tab {fate}"), "Navigate, or use another tab");
        match fault {
            Fault::Refused(refusal) | Fault::Overtaken(refusal) => refusal.explain("The element", None),
            Fault::NotYet(error) | Fault::Final(error) => error,
            Fault::Disturbed(words) => Self::new(
                ErrorCode::ProviderError,
                "tabyard's script failed in this page, which may have replaced parts of JavaScript",
                "Navigate afresh, or use another provider for this site",
            )
            .with_page_text(words),
            Fault::TabUnknown => ended("was closed by the Camofox server, and its page and refs were lost"),
            Fault::TabEnded(Fate::ClosedItself) => ended("has closed itself"),
            Fault::TabEnded(Fate::Crashed) => ended("has crashed, and its page and refs were lost"),
            Fault::TabEnded(Fate::Hung) => ended("stopped answering, and the Camofox server closed it"),
            Fault::Rejected(Rejection { status, text, .. }) => {
                let (code, hint) = match status.as_u16() {
                    300..=399 => (ErrorCode::ProviderError, "Set CAMOFOX_URL to its final address: none is followed"),
                    404 => (ErrorCode::ProviderError, "Check that CAMOFOX_URL names a server of version 1.17 or later"),
                    409 | 422 => (ErrorCode::NotActionable, "Take a snapshot before trying again"),
                    503 => (ErrorCode::Unavailable, "Try again shortly, or read the server's log"),
                    _ => (ErrorCode::ProviderError, "Look at the page before trying again, or read the server's log"),
                };
                let headline: String = text.lines().next().unwrap_or_default().chars().take(300).collect();
                Self::new(code, format!("The Camofox server answered {status}"), hint).with_page_text(headline)
            }
        }
    }
}

/// The result of a request that was given a task of its own.
pub(crate) async fn joined<T>(request: impl Future<Output = Result<Step<T>, JoinError>>) -> Step<T> {
    request.await.unwrap_or_else(|_| Err(Error::lost("was let go as the program ended").into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn responses_are_sorted_by_status_and_code() {
        for (status, body, code) in [
            (404, r#"{"error":"Tab not found"}"#, ErrorCode::TabDestroyed),
            (404, "<html>", ErrorCode::ProviderError),
            (410, r#"{"error":"x","code":"page_crashed"}"#, ErrorCode::TabDestroyed),
            (429, r#"{"error":"x"}"#, ErrorCode::QuotaExceeded),
            (503, r#"{"error":"x","code":"admission_rejected"}"#, ErrorCode::QuotaExceeded),
            (503, r#"{"error":"x","code":"session_expired"}"#, ErrorCode::SessionLost),
            (503, r#"{"error":"x","code":"tab_unresponsive"}"#, ErrorCode::TabDestroyed),
            (503, r#"{"error":"x","code":"browser_launch_timeout"}"#, ErrorCode::Unavailable),
            (500, r#"{"error":"Timeout\n  - fill(\"canary\")"}"#, ErrorCode::ProviderError),
        ] {
            let error = Error::from(Fault::of_response(StatusCode::from_u16(status).unwrap(), body));
            assert_eq!(error.code(), code, "{status} {body}");
            assert!(!error.to_string().contains("canary"));
        }
    }
}
