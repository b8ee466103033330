//! A tab's latest raw events, for callers that speak CDP themselves.

use std::collections::{HashSet, VecDeque};

use serde_json::value::RawValue;
use tabyard_core::action::{CdpCursor, CdpEvent, CdpEvents, ReadCdpEvents};
use tokio::sync::watch;

use crate::cdp::Event;

/// Enough for the last few page loads, so that a tab which nobody reads in this way costs next to nothing.
const BYTES_UNTIL_USED: usize = 32 << 10;
const BYTES_IN_USE: usize = 8 << 20;
/// The domains that the driver has on for itself, and whose events a caller gets only on request.
pub(super) const ALWAYS_ON: [&str; 2] = ["Network", "Security"];

#[derive(Default)]
pub(crate) struct Journal(watch::Sender<Entries>);

#[derive(Default)]
struct Entries {
    entries: VecDeque<Entry>,
    bytes: usize,
    latest: u64,
    read_until: u64,
    is_in_use: bool,
    /// Those of [`ALWAYS_ON`] that the caller has switched on.
    wanted: HashSet<String>,
}

struct Entry {
    number: u64,
    size: usize,
    method: Box<str>,
    params: Box<RawValue>,
}

impl Journal {
    pub(super) fn record(&self, event: &Event<'_>) {
        // These tell of the guard's own work, and hold ids that no caller may use.
        if event.method.starts_with("Fetch.")
            || event.method.starts_with("Target.")
            || event.method == "Security.certificateError"
        {
            return;
        }
        let domain = event.method.split('.').next().unwrap_or_default();
        if ALWAYS_ON.contains(&domain) && !self.0.borrow().wanted.contains(domain) {
            return;
        }
        self.0.send_modify(|kept| {
            kept.latest += 1;
            let room = if kept.is_in_use { BYTES_IN_USE } else { BYTES_UNTIL_USED };
            if event.size > room {
                return;
            }
            let (number, size) = (kept.latest, event.size);
            kept.entries.push_back(Entry {
                number,
                size,
                method: event.method.into(),
                params: event.params.to_owned(),
            });
            kept.bytes += size;
            while kept.bytes > room {
                kept.bytes -= kept.entries.pop_front().map_or(kept.bytes, |oldest| oldest.size);
            }
        });
    }

    pub(super) fn keep_domain(&self, domain: &str, is_wanted: bool) {
        self.0.send_if_modified(|kept| {
            if is_wanted { kept.wanted.insert(domain.to_owned()) } else { kept.wanted.remove(domain) }
        });
    }

    /// Keeps more from now on.
    pub(crate) fn widen(&self) {
        self.0.send_if_modified(|kept| !std::mem::replace(&mut kept.is_in_use, true));
    }

    pub(crate) async fn read(&self, ReadCdpEvents { from, awaited, .. }: &ReadCdpEvents) -> CdpEvents {
        self.widen();
        let start = match *from {
            CdpCursor::Unread => self.0.borrow().read_until,
            CdpCursor::After(number) => number,
            _ => self.0.borrow().latest,
        };
        let (mut changes, mut searched_until) = (self.0.subscribe(), start);
        let found = loop {
            {
                let kept = changes.borrow_and_update();
                let since = |number| kept.entries.range(kept.entries.partition_point(|entry| entry.number <= number)..);
                let events: Vec<_> = match awaited {
                    Some(method) => since(searched_until).filter(|entry| *entry.method == **method).take(1).collect(),
                    None => since(start).collect(),
                };
                if awaited.is_none() || !events.is_empty() {
                    let missed = kept.latest.saturating_sub(start) - since(start).len() as u64;
                    break CdpEvents::new(events.into_iter().map(Entry::open).collect(), missed, kept.latest);
                }
                searched_until = searched_until.max(kept.latest);
            }
            let _ = changes.changed().await;
        };
        if *from == CdpCursor::Unread {
            let end = found.events.last().filter(|_| awaited.is_some()).map_or(found.latest, |event| event.number);
            self.0.send_modify(|kept| kept.read_until = end);
        }
        found
    }
}

impl Entry {
    fn open(&self) -> CdpEvent {
        CdpEvent::new(self.number, self.method.to_string(), serde_json::from_str(self.params.get()).unwrap_or_default())
    }
}
