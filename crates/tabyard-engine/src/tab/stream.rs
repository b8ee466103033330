//! The frames that a browser streams, while a person has control.

use std::time::Duration;

use tabyard_core::action::Bytes;
use tabyard_page::Stamp;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

/// A stream whose frames nobody has asked for in this time ends.
const LONGEST_UNASKED: Duration = Duration::from_secs(1);
/// A browser drops the frames that come while a few are on their way, and the last of a burst may be among those.
const FRAMES_OF_A_BURST: u32 = 3;

#[derive(Default)]
pub(crate) struct FrameStream(watch::Sender<State>);

#[derive(Default)]
struct State {
    /// The covers that were in place when it began, and the time then. An earlier frame may lack them.
    start: (Vec<Stamp>, f64),
    latest: Option<(Bytes, f64)>,
    number: u64,
    since_start: u32,
    asked: Option<Instant>,
}

pub(crate) struct StreamedFrame {
    pub(crate) bytes: Bytes,
    pub(crate) time_ms: f64,
    pub(crate) number: u64,
    /// It is safe only if these are still the page's covers.
    pub(crate) covers: Vec<Stamp>,
}

impl FrameStream {
    /// How long a frame is waited for.
    pub(crate) const PATIENCE: Duration = Duration::from_millis(250);

    /// Gives the number that the first frame will come after.
    pub(crate) fn begin(&self, covers: Vec<Stamp>, time_ms: f64) -> u64 {
        self.0.send_modify(|state| {
            *state = State {
                start: (covers, time_ms),
                number: state.number,
                asked: Some(Instant::now()),
                ..State::default()
            };
        });
        self.0.borrow().number
    }

    /// Says whether more are wanted.
    pub(crate) fn add(&self, bytes: Bytes, time_ms: f64) -> bool {
        self.0.send_if_modified(|state| {
            let is_covered = time_ms >= state.start.1;
            if is_covered {
                (state.latest, state.number) = (Some((bytes, time_ms)), state.number + 1);
                state.since_start += 1;
            }
            is_covered
        });
        self.0.borrow().asked.is_some_and(|asked| asked.elapsed() < LONGEST_UNASKED)
    }

    /// Ends the wait for a frame, after input that may have changed only what lies under a cover.
    pub(crate) fn repeat_frame(&self) {
        self.0.send_modify(|state| state.number += 1);
    }

    /// The latest frame, once there is one after this or the wait is over. `restart` has the browser send one anew.
    pub(crate) async fn next(&self, after: u64, restart: impl FnOnce()) -> Option<StreamedFrame> {
        self.0.send_if_modified(|state| state.asked.replace(Instant::now()).is_none());
        let is_new = |state: &State| state.number != after && state.latest.is_some();
        let is_quiet = timeout(Self::PATIENCE, self.0.subscribe().wait_for(is_new)).await.is_err();
        if is_quiet && self.0.borrow().since_start >= FRAMES_OF_A_BURST {
            self.0.send_modify(|state| state.since_start = 0);
            restart();
        }
        let state = self.0.borrow();
        let (bytes, time_ms) = state.latest.clone()?;
        Some(StreamedFrame { bytes, time_ms, number: state.number, covers: state.start.0.clone() })
    }
}
