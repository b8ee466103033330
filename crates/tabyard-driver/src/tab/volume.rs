//! Counts a kind of events. Sessions share a connection, so a page that floods it would hold up the others.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use tabyard_core::internal::lock;

use crate::cdp::Channel;

const PERIOD: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Volume(Mutex<Count>);

#[derive(Default)]
struct Count {
    since: Option<Instant>,
    bytes: usize,
    muted: Vec<Channel>,
}

pub(super) enum Admission {
    Admitted,
    /// This event is one too many, and the caller should switch its source off.
    JustExceeded,
    Muted,
}

impl Volume {
    /// Counts an event of `size` bytes against the `most` that one period may have.
    pub(super) fn admit(&self, channel: &Channel, size: usize, most: usize) -> Admission {
        let mut count = lock(&self.0);
        if count.muted.contains(channel) {
            return Admission::Muted;
        }
        if count.since.is_none_or(|since| since.elapsed() > PERIOD) {
            (count.since, count.bytes) = (Some(Instant::now()), 0);
        }
        count.bytes += size;
        if count.bytes <= most {
            return Admission::Admitted;
        }
        count.muted.push(channel.clone());
        Admission::JustExceeded
    }

    /// Starts afresh. Says whether this channel had been muted.
    pub(super) fn reset(&self, channel: &Channel) -> bool {
        std::mem::take(&mut *lock(&self.0)).muted.contains(channel)
    }
}
