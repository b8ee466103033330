//! The record that each session keeps of its calls.

mod call;
mod logs;

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

pub use call::RecordedCall;
pub(crate) use call::{Picture, Typed};
pub(crate) use logs::Logs;
use tabyard_core::action::{Glance, View};
use tabyard_core::event::Event;
use tabyard_core::{Browser, Result, SessionSecrets};
use tabyard_tools::Toolbox;

const GLANCE_PATIENCE: Duration = Duration::from_secs(5);
const MOST_CALLS: usize = 1000;
const MOST_TEXT_BYTES: usize = 16 << 20;
const MOST_PICTURE_BYTES: usize = 64 << 20;
const MOST_REQUESTS_A_CALL: usize = 100;
const MOST_ERRORS_A_CALL: usize = 20;

/// A session's latest 1,000 calls. It outlasts the session's end, until another of that name begins.
#[derive(Clone, Default)]
pub struct Recording {
    pub(crate) session: String,
    pub(crate) calls: VecDeque<RecordedCall>,
    /// How many earlier calls there was no room for.
    pub(crate) dropped: usize,
    /// How many of the calls so far, dropped ones included, came before the flow began.
    pub(crate) before_flow: usize,
    /// What has been typed into sensitive fields, or given for a secret variable.
    pub(crate) secrets: SessionSecrets,
}

impl Recording {
    /// That of this handle's session, as it is now.
    pub async fn of(toolbox: &Toolbox, browser: &Browser) -> Result<Self> {
        let log = toolbox.service(Logs::from_config)?.of(browser);
        let view = look(browser, false).await;
        Ok(log.update(|recording| {
            view.into_iter().for_each(|view| recording.take_logs(view));
            recording.clone()
        }))
    }

    /// The calls, oldest first.
    pub fn calls(&self) -> impl Iterator<Item = &RecordedCall> {
        self.calls.iter()
    }

    /// The oldest pictures go before any call does.
    fn add(&mut self, call: RecordedCall) {
        self.calls.push_back(call);
        let mut text: usize = self.calls.iter().map(|call| call.size).sum();
        while self.calls.len() > MOST_CALLS || (text > MOST_TEXT_BYTES && self.calls.len() > 1) {
            text -= self.calls.pop_front().map_or(0, |oldest| oldest.size);
            self.dropped += 1;
        }
        let mut bytes = 0;
        for call in self.calls.iter_mut().rev() {
            bytes += call.pictures.iter().map(|picture| picture.image.bytes.len()).sum::<usize>();
            if bytes > MOST_PICTURE_BYTES {
                call.pictures.clear();
            }
        }
    }

    /// Gives each request and error to the latest call that had begun by then.
    fn take_logs(&mut self, View { requests, errors, .. }: View) {
        let starts = Vec::from_iter(self.calls.iter().map(|call| call.started_ms));
        let place = |time_ms: u64| starts.iter().rposition(|start| *start <= time_ms);
        for request in requests {
            let Some(known) = place(request.started_ms).map(|at| &mut self.calls[at].requests) else { continue };
            let is_routine = request.kind.is_static() && !request.has_failed();
            match known.iter().position(|it| (it.id, it.started_ms) == (request.id, request.started_ms)) {
                Some(at) => known[at] = request,
                None if known.len() < MOST_REQUESTS_A_CALL && !is_routine => known.push(request),
                None => {}
            }
        }
        for error in errors {
            let Some(known) = place(error.time_ms).map(|at| &mut self.calls[at].errors) else { continue };
            let is_known = |it: &Event| *it == error;
            if known.len() < MOST_ERRORS_A_CALL && !known.iter().any(is_known) {
                known.push(error);
            }
        }
    }
}

/// Looks as an onlooker does, which neither opens the session nor takes anything from its next reply.
async fn look(browser: &Browser, with_picture: bool) -> Option<View> {
    let glance = Glance::new().picture(with_picture).logs(true);
    browser.with_timeout(GLANCE_PATIENCE).run(glance).await.ok().map(|outcome| outcome.value)
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording")
            .field("session", &self.session)
            .field("calls", &self.calls.len())
            .finish_non_exhaustive()
    }
}
