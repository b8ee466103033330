//! What the server's failures mean.

use reqwest::StatusCode;
use serde::Deserialize;
use tabyard_core::{Error, ErrorCode};
use tabyard_engine::{Attempt, Fault, Rejection};
use tokio::task::JoinError;

/// What an error response means on any route. `scrub` takes the server's keys out of its text.
///
/// [`Fault::Detached`] says that the server does not know the tab, and nothing of whether it knows the others.
pub(crate) fn fault_of_response(status: StatusCode, body: &str, scrub: impl FnOnce(String) -> String) -> Fault {
    #[derive(Default, Deserialize)]
    struct Body {
        error: String,
        code: Option<String>,
    }
    let Body { error: text, code } = serde_json::from_str(body).unwrap_or_default();
    let (text, code) = (scrub(text), code.unwrap_or_default());
    let full = |message| Error::new(ErrorCode::QuotaExceeded, message, "Close a tab or a session, or try later");
    let ended = |message| Error::new(ErrorCode::TabDestroyed, message, "Navigate, or use another tab");
    match (status.as_u16(), code.as_str()) {
        (410, "page_crashed") => ended("The tab has crashed, and its page and refs were lost").into(),
        (410, "tab_timeout") | (503, "tab_unresponsive") => {
            ended("The tab stopped answering, and the Camofox server closed it").into()
        }
        // An unknown route is a 404 too, but in HTML. A 410 blames a restart for any unknown tab.
        (404 | 410, _) if !text.is_empty() => Fault::Detached,
        (503, "session_expired") => Error::lost("was closed by the Camofox server").into(),
        (503, "admission_rejected") => full("The Camofox server has no room for another session").into(),
        (429, _) => full("The Camofox server has no room for another tab").into(),
        (number, _) => {
            let error = unexpected(status, &text);
            Fault::Rejected(Box::new(Rejection { status: Some(number), code, text, error }))
        }
    }
}

/// Only the text's first line is shown, since Playwright's log follows it and may quote typed text.
fn unexpected(status: StatusCode, text: &str) -> Error {
    let (code, hint) = match status.as_u16() {
        300..=399 => (ErrorCode::ProviderError, "Set CAMOFOX_URL to its final address: none is followed"),
        404 => (ErrorCode::ProviderError, "Check that CAMOFOX_URL names a server of version 1.17 or later"),
        409 | 422 => (ErrorCode::NotActionable, "Take a snapshot before trying again"),
        503 => (ErrorCode::Unavailable, "Try again shortly, or read the server's log"),
        _ => (ErrorCode::ProviderError, "Look at the page before trying again, or read the server's log"),
    };
    let headline: String = text.lines().next().unwrap_or_default().chars().take(300).collect();
    Error::new(code, format!("The Camofox server answered {status}"), hint).with_page_text(headline)
}

/// For an answer that is not what the route gives. The answer itself may be anything, so it is not quoted.
pub(crate) fn unintelligible() -> Error {
    Error::new(
        ErrorCode::ProviderError,
        "The Camofox server's answer could not be read",
        "Check that CAMOFOX_URL names a Camofox server of version 1.17 or later",
    )
}

/// The result of a request that was given a task of its own.
pub(crate) async fn joined<T>(request: impl Future<Output = Result<Attempt<T>, JoinError>>) -> Attempt<T> {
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
            let error = Error::from(fault_of_response(StatusCode::from_u16(status).unwrap(), body, |text| text));
            assert_eq!(error.code(), code, "{status} {body}");
            assert!(!error.to_string().contains("canary"));
        }
    }
}
