//! What pages report between calls, kept within bounds.

use std::collections::VecDeque;
use std::sync::Mutex;

use tokio::sync::broadcast;

use crate::internal::lock;
use crate::{SessionSecrets, TabId};

/// The most events that a session keeps, and that a subscriber may fall behind by.
pub const MAX_EVENTS: usize = 512;
/// The longest text of one event, in bytes.
#[doc(hidden)]
pub const MAX_EVENT_TEXT: usize = 2000;

named! {
    /// What an [`Event`] is about.
    pub enum EventKind {
        /// A console message.
        Console = "console",
        /// An uncaught exception.
        PageError = "page_error",
        /// A dialog opened or closed.
        Dialog = "dialog",
        /// A request failed or got an error status.
        RequestFailed = "request_failed",
        /// The policy stopped a request.
        RequestBlocked = "request_blocked",
    }
}

named! {
    /// How much an [`Event`] matters. The least comes first.
    pub enum Level {
        /// `console.debug`.
        Debug = "debug",
        /// `console.log` and its like, and dialogs.
        Info = "info",
        /// `console.warn`, and the browser's own warnings.
        Warning = "warning",
        /// `console.error`, uncaught exceptions, and failed or blocked requests.
        Error = "error",
    }
}

impl EventKind {
    fn usual_level(self) -> Level {
        if matches!(self, Self::Console | Self::Dialog) { Level::Info } else { Level::Error }
    }
}

record! {
    /// Something that a page did.
    pub struct Event {
        /// The tab that it happened in.
        tab: TabId,
        /// What it is about.
        kind: EventKind,
        /// The page's words. Untrusted.
        text: String,
    }
    with {
        /// A console message's level.
        level: Option<Level> = None,
        /// When it was heard of, in milliseconds since 1970.
        time_ms: u64 = 0,
    }
}

record! {
    /// The newest events of a session.
    pub struct RecentEvents {
        /// Oldest first.
        events: Vec<Event>,
        /// How many earlier ones are not included.
        omitted: u64,
    }
}

record! {
    /// Which events a subscriber wants.
    pub struct EventFilter {}
    with {
        /// Only this tab's.
        tab: Option<TabId> = None,
        /// Only these kinds. Empty means all.
        kinds: Vec<EventKind> = Vec::new(),
        /// Only those of this level and above.
        level: Level = Level::Debug,
    }
}

impl EventFilter {
    fn admits(&self, event: &Event) -> bool {
        self.tab.as_ref().is_none_or(|tab| *tab == event.tab)
            && (self.kinds.is_empty() || self.kinds.contains(&event.kind))
            && event.level.unwrap_or(event.kind.usual_level()) >= self.level
    }
}

/// What a subscriber gets next.
#[derive(Debug, Clone, PartialEq)]
pub enum Delivery<T> {
    /// The next item.
    Item(T),
    /// The reader fell behind, and this many old items were dropped.
    Missed(u64),
}

/// A bounded stream: a slow reader loses old items and is told how many.
#[derive(Debug)]
pub struct Feed<T>(pub(crate) broadcast::Receiver<T>);

impl<T: Clone> Feed<T> {
    /// Waits for the next delivery. `None` once the source is gone.
    pub async fn next(&mut self) -> Option<Delivery<T>> {
        match self.0.recv().await {
            Ok(item) => Some(Delivery::Item(item)),
            Err(broadcast::error::RecvError::Lagged(count)) => Some(Delivery::Missed(count)),
            Err(broadcast::error::RecvError::Closed) => None,
        }
    }
}

/// A [`Feed`] of the events that pass a filter.
#[derive(Debug)]
pub struct Events {
    /// Numbered, so that a gap tells how many were lost, here or on the way here.
    feed: Feed<(u64, Event)>,
    last_number: u64,
    /// Waits while the gap before it is reported.
    held: Option<Event>,
    filter: EventFilter,
    secrets: SessionSecrets,
}

impl Events {
    /// A stream that has already ended, for backends without events.
    pub fn none() -> Self {
        EventLog::default().subscribe(EventFilter::new())
    }

    pub(crate) fn scrubbed(self, secrets: SessionSecrets) -> Self {
        Self { secrets, ..self }
    }

    /// Waits for the next delivery. `None` once the session is gone.
    pub async fn next(&mut self) -> Option<Delivery<Event>> {
        loop {
            if let Some(mut event) = self.held.take().filter(|event| self.filter.admits(event)) {
                self.secrets.clean(&mut event.text);
                return Some(Delivery::Item(event));
            }
            let Delivery::Item((number, event)) = self.feed.next().await? else { continue };
            let missed = number.wrapping_sub(self.last_number).wrapping_sub(1);
            (self.last_number, self.held) = (number, Some(event));
            if missed > 0 {
                return Some(Delivery::Missed(missed));
            }
        }
    }
}

/// A session's event buffer, which also feeds its subscribers. For use by backends.
#[derive(Debug)]
pub struct EventLog {
    buffer: Mutex<Buffer>,
    live: broadcast::Sender<(u64, Event)>,
}

#[derive(Debug, Default)]
struct Buffer {
    events: VecDeque<Event>,
    dropped: u64,
    /// Wraps, since a peer may claim any gap.
    last_number: u64,
}

impl Default for EventLog {
    fn default() -> Self {
        Self { buffer: Mutex::default(), live: broadcast::Sender::new(MAX_EVENTS) }
    }
}

impl EventLog {
    /// Records an event, cutting long text and dropping the oldest event if the log is full.
    pub fn record(&self, mut event: Event) {
        if event.text.len() > MAX_EVENT_TEXT {
            event.text = format!("{}…", &event.text[..event.text.floor_char_boundary(MAX_EVENT_TEXT)]);
        }
        let mut buffer = lock(&self.buffer);
        buffer.last_number = buffer.last_number.wrapping_add(1);
        if self.live.receiver_count() > 0 {
            let _ = self.live.send((buffer.last_number, event.clone()));
        }
        if buffer.events.len() == MAX_EVENTS {
            buffer.events.pop_front();
            buffer.dropped += 1;
        }
        buffer.events.push_back(event);
    }

    /// Counts events that were lost on their way to this log. Subscribers are told before the next one.
    #[doc(hidden)]
    pub fn skip(&self, missed: u64) {
        let mut buffer = lock(&self.buffer);
        buffer.last_number = buffer.last_number.wrapping_add(missed);
    }

    /// The newest `limit` events that pass the filter. With `clear`, all that pass it are forgotten.
    pub fn read(&self, filter: &EventFilter, limit: usize, clear: bool) -> RecentEvents {
        let mut buffer = lock(&self.buffer);
        let admitted: Vec<_> = buffer.events.iter().filter(|event| filter.admits(event)).collect();
        let skipped = admitted.len().saturating_sub(limit);
        let events = admitted[skipped..].iter().copied().cloned().collect();
        let recent = RecentEvents::new(events, buffer.dropped + skipped as u64);
        if clear {
            buffer.events.retain(|event| !filter.admits(event));
            buffer.dropped = 0;
        }
        recent
    }

    /// The events recorded from now on.
    pub fn subscribe(&self, filter: EventFilter) -> Events {
        let buffer = lock(&self.buffer);
        Events {
            feed: Feed(self.live.subscribe()),
            last_number: buffer.last_number,
            held: None,
            filter,
            secrets: SessionSecrets::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn console(text: impl ToString) -> Event {
        Event::new("tab".into(), EventKind::Console, text.to_string())
    }

    #[tokio::test]
    async fn a_flood_costs_old_events_and_says_how_many() {
        let log = EventLog::default();
        let mut slow_reader = log.subscribe(EventFilter::new());
        (0..MAX_EVENTS + 10).for_each(|n| log.record(console(n)));

        assert_eq!(slow_reader.next().await, Some(Delivery::Missed(10)));
        assert_eq!(slow_reader.next().await, Some(Delivery::Item(console(10))));
        let newest = log.read(&EventFilter::new(), 1, true);
        assert_eq!(newest, RecentEvents::new(vec![console(MAX_EVENTS + 9)], MAX_EVENTS as u64 + 9));
        assert_eq!(log.read(&EventFilter::new(), 1, false), RecentEvents::new(vec![], 0));
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        let log = EventLog::default();
        log.record(console("東".repeat(MAX_EVENT_TEXT)));
        let text = &log.read(&EventFilter::new(), 1, false).events[0].text;
        assert_eq!(*text, "東".repeat(MAX_EVENT_TEXT / 3) + "…");
    }
}
