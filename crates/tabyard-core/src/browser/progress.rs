//! Spans and progress events. They hold no URL, selector, expression, typed text, path or page text.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde::Serialize;
use tokio::sync::broadcast;
use tokio::time::Instant;
use url::Url;

use crate::event::Feed;
use crate::{Action, ActionKind, Browser, ErrorCode};

const BACKLOG: usize = 256;

/// A call's start or end.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// The session's name.
    pub session: String,
    /// What was asked for.
    pub action: ActionKind,
    /// A navigation's host, hashed with a key that lives only in this process.
    pub host: Option<String>,
    /// How far the call is.
    pub stage: Stage,
    /// How long it has taken.
    pub elapsed: Duration,
}

/// How far a call is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// It began.
    Started,
    /// It worked.
    Succeeded,
    /// It gave this error.
    Failed(ErrorCode),
    /// The caller dropped it.
    Cancelled,
}

pub(super) struct Reporter {
    events: broadcast::Sender<Progress>,
    host_key: RandomState,
}

impl Default for Reporter {
    fn default() -> Self {
        Self { events: broadcast::Sender::new(BACKLOG), host_key: RandomState::new() }
    }
}

impl Reporter {
    pub(super) fn subscribe(&self) -> Feed<Progress> {
        Feed(self.events.subscribe())
    }

    pub(super) fn begin(&self, browser: &Browser, action: &Action) -> RunningCall<'_> {
        let url = action.destination().map(|to| &to.url);
        let host = url.and_then(Url::host_str).map(|host| format!("{:016x}", self.host_key.hash_one(host)));
        let (session, action) = (browser.scope.session.clone(), action.kind());
        let span = tracing::info_span!("call", provider = browser.provider(), session, %action, host);
        let progress = Progress { session, action, host, stage: Stage::Started, elapsed: Duration::ZERO };
        let _ = self.events.send(progress.clone());
        RunningCall {
            reporter: self,
            span,
            began: Instant::now(),
            progress: Progress { stage: Stage::Cancelled, ..progress },
        }
    }
}

/// A running call, which reports its end when dropped.
pub(super) struct RunningCall<'a> {
    reporter: &'a Reporter,
    span: tracing::Span,
    began: Instant,
    progress: Progress,
}

impl RunningCall<'_> {
    pub(super) fn span(&self) -> tracing::Span {
        self.span.clone()
    }

    pub(super) fn end(mut self, error: Option<ErrorCode>) {
        self.progress.stage = error.map_or(Stage::Succeeded, Stage::Failed);
    }
}

impl Drop for RunningCall<'_> {
    fn drop(&mut self) {
        let elapsed = self.began.elapsed();
        tracing::info!(parent: &self.span, stage = ?self.progress.stage, ?elapsed, "call ended");
        let _ = self.reporter.events.send(Progress { elapsed, ..self.progress.clone() });
    }
}
