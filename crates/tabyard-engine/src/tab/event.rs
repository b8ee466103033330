//! What an adapter reports of a tab, and what follows from that.

use serde_json::Value;
use tabyard_core::action::WaitUntil;
use tabyard_core::internal::lock;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Effect, Error, TabId, outcome};

use super::{DialogOpening, Health, Navigation, PageRequest, ResponseHead, ShownPage, Status, TabState};
use crate::{DocumentId, Download};

const MAX_ANNOUNCED_POPUPS: usize = 20;

/// Something that has happened in a tab. Navigations are the top frame's.
#[derive(Debug)]
pub enum TabEvent {
    /// The page has asked for a navigation.
    NavigationRequested,
    /// The browser has started one.
    NavigationStarted,
    /// It has ended without a new document.
    NavigationEnded,
    /// The policy has refused it.
    NavigationBlocked(Error),
    /// The top frame asks a server for a document.
    PageRequested {
        /// Its address.
        url: String,
        /// Whether it asks by POST.
        is_post: bool,
    },
    /// A form in any frame is being sent by GET, to this address.
    FormSentInAddress(String),
    /// The top frame shows a new document.
    Committed(Commit),
    /// The top frame showed this document already when the adapter came to the tab.
    Found(Commit),
    /// The top document has a new place in the history, or a new address.
    Moved(String),
    /// The top document has loaded this far.
    Reached(WaitUntil),
    /// An inner frame, named by any id, has been sent to another page.
    FrameLoading(String),
    /// That frame has its page, or has gone.
    FrameLoaded(String),
    /// A document has ended, and with it those inside it.
    DocumentEnded(DocumentId),
    /// The page has asked for a new tab.
    PopupAnnounced {
        /// What it is to show.
        url: String,
        /// Whether a link was clicked with a modifier key.
        is_link: bool,
    },
    /// A tab that the page has opened is now the session's.
    PopupOpened {
        /// Its id.
        id: TabId,
        /// Its address, which may be empty so far.
        url: String,
    },
    /// A dialog blocks the page.
    DialogOpened(DialogOpening),
    /// A dialog has been answered, by anyone. Holds whether it was accepted.
    DialogClosed(bool),
    /// The browser has dismissed a dialog as it opened.
    DialogDismissed(DialogOpening),
    /// A download has begun, or is already done.
    DownloadBegan(Download),
    /// A download of this name has gone where a person's own go.
    DownloadLeftToOwner(String),
    /// An intercepted native drag has begun, with data that only the adapter reads.
    DragBegan(Value),
    /// A request has been sent.
    RequestSent(PageRequest),
    /// The request of this id has been answered.
    RequestAnswered(String, ResponseHead),
    /// So many more bytes of its body have arrived.
    RequestProgressed(String, u64),
    /// All of it has, or the page has called the request off.
    RequestEnded(String),
    /// The request of this id has failed without an answer, or during one.
    RequestFailed(String),
    /// Something that the next reply must tell.
    Effect(Effect),
    /// The tab's process has ended.
    Crashed,
    /// The tab has gone.
    Closed,
}

/// A document in the top frame.
#[derive(Debug, Default)]
pub struct Commit {
    /// Its address.
    pub url: String,
    /// Its origin.
    pub origin: String,
    /// The address that did not load, if this is the browser's error page.
    pub unreachable: Option<String>,
    /// Its HTTP status.
    pub http_status: Option<u16>,
    /// Whether it comes back from the back/forward cache.
    pub is_from_cache: bool,
}

impl TabState {
    /// Takes in an event. It does not block.
    pub fn apply(&self, event: TabEvent) {
        match event {
            TabEvent::FormSentInAddress(address) => self.session.note_secrets_in(&address),
            TabEvent::DocumentEnded(id) => self.end_documents(|document| document.id == id),
            TabEvent::DialogOpened(opening) => self.on_dialog_opened(opening),
            TabEvent::DialogClosed(accept) => self.on_dialog_closed(accept),
            TabEvent::DialogDismissed(opening) => self.on_dialog_dismissed(opening),
            TabEvent::DownloadBegan(download) => self.on_download(download),
            TabEvent::Committed(commit) => {
                self.reset_scripts(&commit);
                self.update(|status| status.commit(commit));
            }
            TabEvent::Crashed => self.end(Health::Crashed),
            TabEvent::Closed => {
                lock(&self.session.memory.viewports).remove(&self.id);
                self.end(Health::Closed);
            }
            event => self.update(|status| status.follow(event)),
        }
    }

    fn on_download(&self, download: Download) {
        let name = download.name.clone();
        let excess = self
            .session
            .memory
            .downloads
            .add(download, self.read(|status| status.cause.as_ref().is_some_and(|cause| cause.input.is_some())));
        if let Some(protocol) = self.protocol.upgrade() {
            excess.iter().for_each(|download| protocol.discard_download(download));
        }
        self.update(|status| {
            status.report(Effect::DownloadStarted(name));
            status.recent.is_downloading = true;
        });
    }

    fn end(&self, health: Health) {
        self.update(|status| (status.health, status.dialog, status.navigation) = (health, None, Navigation::None));
        self.end_documents(|_| true);
    }
}

impl Status {
    /// Takes in an event that changes nothing but the status.
    fn follow(&mut self, event: TabEvent) {
        match event {
            TabEvent::NavigationRequested if self.navigation == Navigation::None => {
                self.navigation = Navigation::Requested;
            }
            TabEvent::NavigationStarted => self.navigation = Navigation::InFlight,
            TabEvent::NavigationEnded => self.navigation = Navigation::None,
            TabEvent::NavigationBlocked(refusal) => self.recent.blocked = Some(refusal),
            TabEvent::PageRequested { url, is_post } => {
                (self.recent.has_requested_page, self.challenger, self.told_challenger) = (true, None, None);
                self.posted = if is_post { Some(url) } else { self.posted.take().filter(|posted| *posted != url) };
            }
            TabEvent::Found(Commit { url, unreachable, .. }) if !self.page.is_committed => {
                self.url = unreachable.clone().unwrap_or(url);
                (self.page.is_committed, self.page.unreachable) = (true, unreachable);
            }
            TabEvent::Moved(url) => {
                self.recent.moves += 1;
                self.url = url;
            }
            TabEvent::Reached(stage) => self.page.stage = self.page.stage.max(stage),
            TabEvent::FrameLoading(frame) => drop(self.recent.loading_frames.insert(frame)),
            TabEvent::FrameLoaded(frame) => drop(self.recent.loading_frames.remove(&frame)),
            TabEvent::PopupAnnounced { url, is_link } if self.recent.popups_announced.len() < MAX_ANNOUNCED_POPUPS => {
                self.recent.popups_announced.push(url);
                self.recent.has_link_for_new_tab |= is_link;
            }
            TabEvent::PopupOpened { id, url } => {
                let url = displayed_url(self.awaited_popup().unwrap_or(&url));
                self.report(Effect::TabOpened(outcome::Tab::new(id, url, String::new())));
                self.recent.popups_arrived += 1;
            }
            TabEvent::DownloadLeftToOwner(name) => {
                self.report(Effect::DownloadLeftToOwner(name));
                self.recent.is_downloading = true;
            }
            TabEvent::DragBegan(data) => self.recent.drag = Some(data),
            TabEvent::RequestSent(request) => self.on_request_sent(request),
            TabEvent::RequestAnswered(id, head) => self.on_request_answered(&id, head),
            TabEvent::RequestProgressed(id, bytes) => self.on_request_progressed(&id, bytes),
            TabEvent::RequestEnded(id) => self.on_request_ended(&id, false),
            TabEvent::RequestFailed(id) => self.on_request_ended(&id, true),
            TabEvent::Effect(effect) => self.report(effect),
            _ => {}
        }
    }

    fn commit(&mut self, Commit { url, unreachable, http_status, is_from_cache, .. }: Commit) {
        self.url = unreachable.clone().unwrap_or(url);
        self.page = ShownPage { unreachable, http_status, ..ShownPage::new(true) };
        // A page that comes back from the cache fires no load events.
        if is_from_cache {
            (self.page.stage, self.page.has_input) = (WaitUntil::NetworkIdle, true);
        }
        (self.navigation, self.health) = (Navigation::None, Health::Alive);
        self.requests.end_all();
        self.recent.commits += 1;
        self.report_refusal();
    }
}
