//! One error type, sorted by what the caller does next.

use std::io;

use serde::{Deserialize, Serialize};

/// A result whose error is tabyard's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

named! {
    /// The kind of a failure. It is set where the failure happens and never derived from the text.
    pub enum ErrorCode {
        /// An argument, selector, URL, key name, path or setting is wrong.
        InvalidArgument = "INVALID_ARGUMENT",
        /// The provider is unknown, not compiled in, not ready or did not start.
        Unavailable = "UNAVAILABLE",
        /// The backend cannot do this.
        Unsupported = "UNSUPPORTED",
        /// The policy forbids this address or path.
        Blocked = "BLOCKED",
        /// The browser's endpoint cannot be reached.
        NotConnected = "NOT_CONNECTED",
        /// The browser could not load the page.
        NavigationFailed = "NAVIGATION_FAILED",
        /// The deadline passed.
        Timeout = "TIMEOUT",
        /// No such element, option, dialog, download or artifact.
        NotFound = "NOT_FOUND",
        /// Several things match where one was meant.
        Ambiguous = "AMBIGUOUS",
        /// The element is there but cannot take this action.
        NotActionable = "NOT_ACTIONABLE",
        /// The ref's element is gone or now stands for something else.
        StaleRef = "STALE_REF",
        /// A dialog blocks the page.
        DialogOpen = "DIALOG_OPEN",
        /// A script threw.
        ScriptError = "SCRIPT_ERROR",
        /// No tab has that id.
        TargetNotFound = "TARGET_NOT_FOUND",
        /// The tab was closed or has crashed.
        TabDestroyed = "TAB_DESTROYED",
        /// The browser is gone, and the session's tabs with it.
        SessionLost = "SESSION_LOST",
        /// The tab belongs to someone else.
        NotOwner = "NOT_OWNER",
        /// This session may not take over a user's tab.
        AdoptNotAllowed = "ADOPT_NOT_ALLOWED",
        /// The page is not as a check or a flow expects it.
        CheckFailed = "CHECK_FAILED",
        /// A stated limit was reached, or the disk is full.
        QuotaExceeded = "QUOTA_EXCEEDED",
        /// The backend, its service or this machine failed.
        ProviderError = "PROVIDER_ERROR",
        /// The browser refused a protocol command.
        CdpError = "CDP_ERROR",
    }
}

/// Whether an action had been sent to the page when its call was interrupted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivered {
    /// Nothing had been sent.
    No,
    /// It had, so it may have happened.
    Yes,
    /// The layer that reports the interruption cannot tell.
    Unknown,
}

impl From<bool> for Delivered {
    fn from(was_sent: bool) -> Self {
        if was_sent { Self::Yes } else { Self::No }
    }
}

impl Delivered {
    fn consequence(self) -> &'static str {
        match self {
            Self::No => "nothing was done",
            Self::Yes => "the action may have happened",
            Self::Unknown => "the action may or may not have happened",
        }
    }
}

/// A failure, shown as `[CODE] What happened. What to do next.`
///
/// Words that came from a page are kept apart, in [`page_text`](Self::page_text), so that an entry
/// point can mark them as untrusted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
#[error("{}{}", self.headline(), page_text.as_ref().map(|text| format!("\n{text}")).unwrap_or_default())]
pub struct Error {
    code: ErrorCode,
    message: String,
    hint: String,
    page_text: Option<String>,
    /// Whether a `SESSION_LOST` concerns only one of a session's browsers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    /// For a call that was cut short, whether its action may have reached the page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    may_have_happened: Option<bool>,
}

impl Error {
    /// An error that says what happened and what to do next. Full stops are added.
    pub fn new(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (sentence(message.into()), sentence(hint.into()));
        Self { code, message, hint, page_text: None, partial: false, may_have_happened: None }
    }

    /// An [`ErrorCode::InvalidArgument`].
    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidArgument, message, hint)
    }

    /// An [`ErrorCode::SessionLost`] for a browser that, say, "crashed" or "has expired".
    pub fn lost(fate: impl std::fmt::Display) -> Self {
        let message = format!("This session's browser {fate}, and its tabs and refs were lost");
        Self::new(ErrorCode::SessionLost, message, "Navigate to start a new one")
    }

    /// A failure to do something on this machine's disk. A full one is [`ErrorCode::QuotaExceeded`].
    pub fn disk(doing: &str, place: &str, error: &io::Error) -> Self {
        let message = format!("Could not {doing}: {error}");
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
                Self::new(ErrorCode::QuotaExceeded, message, format!("Make room on the disk of {place}"))
            }
            _ => Self::new(ErrorCode::ProviderError, message, format!("Check the permissions of {place}")),
        }
    }

    /// The error for a call that `cause` has interrupted, which says what may have become of its action.
    #[doc(hidden)]
    pub fn interrupted(code: ErrorCode, cause: &str, delivered: Delivered, hint: impl Into<String>) -> Self {
        Self::new(code, format!("{cause}, and {}", delivered.consequence()), hint)
    }

    /// Adds to an existing error whether the call that it ends may have reached the page, unless that is already said.
    /// A navigation that finds its browser gone, and did not, starts a new one.
    #[must_use]
    pub fn cut_short(self, may_have_happened: bool) -> Self {
        Self { may_have_happened: self.may_have_happened.or(Some(may_have_happened)), ..self }
    }

    /// Puts what a reply would have told as a notice ahead of the message.
    #[doc(hidden)]
    #[must_use]
    pub fn after(self, notice: &str) -> Self {
        Self { message: format!("{notice} {}", self.message), ..self }
    }

    /// Attaches words that came from a page.
    #[must_use]
    pub fn with_page_text(mut self, text: impl Into<String>) -> Self {
        self.page_text = Some(text.into()).filter(|text| !text.is_empty());
        self
    }

    /// Moves a host that a page has chosen among the page's words, if it could pass for words of ours.
    #[doc(hidden)]
    #[must_use]
    pub fn quoting(self, host: &url::Host) -> Self {
        const LONGEST_PLAIN_NAME: usize = 50;
        const LONGEST_REAL_NAME: usize = 254;
        let is_plain = |name: &str| {
            name.len() <= LONGEST_PLAIN_NAME && name.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
        };
        match host {
            url::Host::Domain(name) if !is_plain(name) => {
                let kept = &name[..name.floor_char_boundary(LONGEST_REAL_NAME)];
                let message = if kept == name {
                    self.message.replace(name, "(the host below)")
                } else {
                    "The host below has a longer name than any real one.".to_owned()
                };
                Self { message, ..self }.with_page_text(kept)
            }
            _ => self,
        }
    }

    /// The kind of failure.
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    /// What happened.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do next.
    pub fn hint(&self) -> &str {
        &self.hint
    }

    /// The page's own words that explain the failure. Treat them as untrusted.
    pub fn page_text(&self) -> Option<&str> {
        self.page_text.as_deref()
    }

    /// The code, message and hint, without the page's words.
    pub fn headline(&self) -> String {
        let consequence = self.may_have_happened.map_or(String::new(), |was_sent| {
            let (first, rest) = Delivered::from(was_sent).consequence().split_at(1);
            format!(" {}{rest}.", first.to_uppercase())
        });
        format!("[{}] {}{consequence} {}", self.code, self.message, self.hint)
    }

    pub(crate) fn did_nothing(&self) -> bool {
        self.may_have_happened == Some(false)
    }

    /// The error for later calls, which says nothing about the action that this one ended.
    pub(crate) fn for_later_calls(&self) -> Self {
        Self { may_have_happened: None, ..self.clone() }
    }

    /// Marks a lost browser as one of several that serve the session, which then goes on.
    #[doc(hidden)]
    #[must_use]
    pub fn into_partial(self) -> Self {
        Self { partial: true, ..self }
    }

    pub(crate) fn ends_session(&self) -> bool {
        self.code == ErrorCode::SessionLost && !self.partial
    }

    /// The same error with each of its texts changed.
    #[must_use]
    pub fn map_text(self, change: impl Fn(&str) -> String) -> Self {
        Self {
            message: change(&self.message),
            hint: change(&self.hint),
            page_text: self.page_text.as_deref().map(change),
            ..self
        }
    }
}

/// Ends the text with a full stop, and cuts out the middle of one that quotes a huge input.
fn sentence(mut text: String) -> String {
    const KEPT_AT_EACH_END: usize = 1000;
    if text.len() > 2 * KEPT_AT_EACH_END {
        let middle = text.floor_char_boundary(KEPT_AT_EACH_END)..text.ceil_char_boundary(text.len() - KEPT_AT_EACH_END);
        text.replace_range(middle, "…");
    }
    if !text.ends_with(['.', '?', '!']) {
        text.push('.');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_as_code_cause_and_next_step() {
        let error = Error::new(ErrorCode::StaleRef, "@e5 is gone", "Take a new snapshot").with_page_text("Pay");
        assert_eq!(error.to_string(), "[STALE_REF] @e5 is gone. Take a new snapshot.\nPay");
    }

    #[test]
    fn an_interrupted_call_says_what_may_have_become_of_its_action() {
        let late = Error::interrupted(ErrorCode::Timeout, "It is late", Delivered::No, "Wait");
        assert_eq!(late.to_string(), "[TIMEOUT] It is late, and nothing was done. Wait.");
        let lost = Error::new(ErrorCode::SessionLost, "It is gone", "Navigate").cut_short(true).cut_short(false);
        assert_eq!(lost.to_string(), "[SESSION_LOST] It is gone. The action may have happened. Navigate.");
    }

    #[test]
    fn stays_short_whatever_it_quotes() {
        let error = Error::invalid(format!("`{}` is no key", "é".repeat(100_000)), "Fix it");
        assert!(error.message().len() < 2100 && error.message().ends_with("is no key."));
    }
}
