//! What the engine needs of an adapter, for one tab.

use std::sync::Arc;

use serde_json::Value;
use tabyard_core::action::{Bytes, File, ImageFormat, Navigate, PrintPdf};
use tabyard_core::outcome::{Dialog, Size};
use tabyard_core::{Action, Output, Result, async_trait};
use tabyard_page::{Area, ElementId, Rested, WorkStep};

use crate::{ActionRun, Attempt, DocumentId, Download, Fault, Frame, Input, Sent, TabState};

/// One tab, in the terms of any protocol. A method with a body is one that a protocol may lack.
///
/// The engine reads the tab's state as soon as a method has returned. So by then the adapter must have
/// [applied](TabState::apply) every event that happened before the browser's answer, or must do so in
/// [`poll`](Self::poll). Any future may be dropped at any point.
#[async_trait]
pub trait Protocol: Send + Sync + 'static {
    /// What the events have said of the tab.
    fn state(&self) -> &TabState;

    /// What the browser can do just now.
    fn abilities(&self) -> Abilities;

    /// Applies the events that the browser does not announce by itself. The engine calls it before and after an
    /// action, and again and again while it waits, if the protocol [is polled](Abilities::is_polled).
    async fn poll(&self, _topic: Topic) -> Attempt<()> {
        Ok(())
    }

    /// Resolves if the connection ends, with the reason.
    async fn disconnected(&self) -> Fault {
        std::future::pending().await
    }

    /// The other tabs that share this one's cookies and storage.
    fn neighbours(&self) -> Vec<Arc<dyn Protocol>>;

    /// The other tabs whose scripts may hold this tab's window: its opener, its popups, and theirs.
    fn relatives(&self) -> Vec<Arc<dyn Protocol>>;

    // Documents

    /// The top frame's present document.
    fn top_document(&self) -> DocumentId;

    /// The document inside a frame element. `None` if the protocol cannot reach it.
    async fn enter_frame(&self, document: DocumentId, frame: ElementId) -> Attempt<Option<Frame>>;

    /// Passes a call's JSON to the `answer` method of the document's page library, which is loaded on first use.
    /// While a navigation is in flight, the answer waits for its end.
    async fn answer(&self, document: DocumentId, call: String) -> Attempt<String>;

    /// Sends a call without waiting for it, but ahead of any later one.
    fn post(&self, document: DocumentId, call: String);

    /// Loads the page library before it is needed. The next call meets any failure again.
    async fn load_library(&self, _document: DocumentId) {}

    /// The document's origin, read where no script of the page's can have changed it. No later call for this
    /// document may reach a page of another origin.
    async fn origin(&self, document: DocumentId) -> Attempt<String>;

    /// Tells the page library of pointer listeners and closed shadow roots. Says whether it has learnt something.
    async fn reveal(&self, _document: DocumentId) -> Attempt<bool> {
        Ok(false)
    }

    /// Whether an inner frame may have one of these origins.
    fn may_frame(&self, _origins: &[&str]) -> bool {
        true
    }

    /// Runs the caller's script in the top document's own world. Gives its value, or the words of what it threw.
    async fn run_script(&self, top: DocumentId, source: &str) -> Attempt<Result<Value, String>>;

    /// Ends a script that has outlasted its call, now or before the next action.
    fn stop_script(&self);

    /// Takes a step of the script that [`work_watch_source`](tabyard_page::work_watch_source) gives, which is made on
    /// first use in the document's own world. Without it, an action does not wait for the page's timers.
    async fn watch_work(&self, _document: DocumentId, _step: WorkStep) -> Attempt<Rested> {
        Ok(Rested::AtOnce)
    }

    /// Sends that script a step without waiting for it, but ahead of any later call. `false` if the script has yet to
    /// be made.
    fn post_work_step(&self, _document: DocumentId, _step: &WorkStep) -> bool {
        false
    }

    // Navigation

    /// Sends the tab to an address.
    async fn navigate(&self, navigate: &Navigate) -> Attempt<Departure>;

    /// Goes one step through the tab's history. `None` if there is no page in that direction.
    async fn traverse(&self, forward: bool) -> Attempt<Option<Departure>>;

    /// Loads the page again. `None` if the protocol cannot go past every cache and service worker, as asked.
    async fn reload(&self, ignore_cache: bool) -> Attempt<Option<Departure>>;

    /// Has the session's tabs answer the challenges of each origin that [`HttpLogins`](crate::HttpLogins) has now.
    async fn expect_challenges(&self) {}

    /// Ends the navigation under way, now or before the next action.
    fn stop_loading(&self);

    /// Ends an endless script that would hold up a navigation. Fails with [`Fault::Hung`] if only a new tab helps.
    async fn make_responsive(&self) -> Attempt<()> {
        Ok(())
    }

    /// Resolves if the navigation in flight has led nowhere, where no event would say so.
    async fn navigation_lapsed(&self) {
        std::future::pending().await
    }

    /// The browser's code for a failed request as it would be without a gate, or the gate's refusal.
    fn explain_failure(&self, _address: &str, code: &str) -> Result<String> {
        Ok(code.to_owned())
    }

    /// The tab's history, if the protocol tells.
    async fn history(&self) -> Attempt<Option<History>> {
        Ok(None)
    }

    /// Leaves only the present page in the history.
    async fn clear_history(&self) -> Attempt<()> {
        Ok(())
    }

    /// The response that the present page came with, if that can be had without a request.
    async fn stored_page(&self) -> Option<StoredPage> {
        None
    }

    /// The PDF that the top frame shows, if its server would not send it again.
    fn kept_pdf(&self) -> Option<Bytes> {
        None
    }

    /// Answers the top frame's next request for a page with this one, so that neither a server nor a service worker
    /// hears of it. `None` withdraws it. Says whether the protocol can.
    fn substitute_next_page(&self, _page: Option<StoredPage>) -> bool {
        false
    }

    // Requests

    /// Lets what the page has already reported arrive.
    async fn catch_up(&self) {}

    /// A body of the request that was [logged](TabState::log_traffic) under this key, if the browser still has it.
    async fn read_body(&self, _key: &str, _part: BodyOf) -> Option<Bytes> {
        None
    }

    // Input

    /// The tab's mouse and keyboard.
    fn input(&self) -> Input<'_>;

    /// Whether the top document may have a listener for keys on its focused field, or around that.
    async fn hears_keys(&self) -> bool {
        true
    }

    /// Puts text in place of the selection as one edit. `replaces_all` says that the whole field is selected.
    async fn insert_text(&self, document: DocumentId, text: &str, replaces_all: bool) -> Attempt<()>;

    /// Answers the open dialog. A protocol that reports none as open is never asked to.
    fn answer_dialog(&self, _dialog: &Dialog, _accept: bool, _text: &str) -> Sent {
        Box::pin(async { Ok(()) })
    }

    // Pictures

    /// Takes a picture. A protocol with only one format may give that.
    async fn capture(&self, capture: Capture) -> Attempt<(Bytes, ImageFormat)>;

    /// Has the browser [send](TabState::add_frame) its present frame, and each later one until no more are wanted.
    fn start_stream(&self) {}

    /// Whether it does so now.
    fn is_streaming(&self) -> bool {
        false
    }

    /// Prints the page to a PDF.
    async fn print(&self, _print: &PrintPdf) -> Attempt<Bytes> {
        Err(Fault::unsupported("print", "Take a screenshot"))
    }

    /// Changes the viewport.
    async fn set_viewport(&self, size: Size) -> Attempt<()>;

    // Files

    /// Keeps file choosers from opening, for a click in this document.
    async fn intercept_choosers(&self, document: DocumentId) -> Attempt<()>;

    /// Lets file choosers open again.
    fn release_choosers(&self, document: DocumentId);

    /// Waits for an intercepted chooser, and has the page library note its input. Gives that input's document.
    async fn opened_chooser(&self, clicked_in: DocumentId) -> Attempt<DocumentId>;

    /// Gives files to the noted input as the browser's own chooser would. Says whether the protocol can.
    async fn give_files(&self, _document: DocumentId, _files: &[File]) -> Attempt<bool> {
        Ok(false)
    }

    /// Gets the browser ready for a download that the caller asks for, until the guard is dropped.
    async fn accept_downloads(&self, _is_to_be_clicked: bool) -> Attempt<Box<dyn Send + Sync>> {
        Ok(Box::new(()))
    }

    /// The contents of a completed download.
    async fn read_download(&self, download: &Download) -> Attempt<Vec<u8>>;

    /// Removes a download that is no longer needed.
    fn discard_download(&self, _download: &Download) {}

    /// Carries out an action that only this protocol has, such as a raw command.
    async fn act(&self, _run: &ActionRun<'_>, action: Action) -> Attempt<Output> {
        Err(Fault::unsupported(&format!("do `{}`", action.kind()), "Use another action"))
    }
}

/// What the engine must know of a browser before it acts.
#[derive(Debug, Clone, Copy)]
pub struct Abilities {
    /// Whether events come only through [`Protocol::poll`].
    pub is_polled: bool,
    /// Whether it can [stream](Protocol::start_stream) its frames.
    pub streams: bool,
    /// Whether what it prints shows the effect of animations.
    pub prints_animations: bool,
    /// Whether its requests come as events.
    pub reports_requests: bool,
    /// Whether it answers HTTP challenges from the session's logins, rather than from a URL.
    pub answers_challenges: bool,
    /// Whether elements have real boxes. Made-up ones lead the pointer to an element of the top document only.
    pub has_layout: bool,
    /// Whether frames of another origin can be entered.
    pub reaches_foreign_frames: bool,
    /// Whether [`Protocol::stop_loading`] leaves the present page in place.
    pub stops_loading_in_place: bool,
    /// Whether shortcuts are those of macOS.
    pub is_mac: bool,
    /// Whether mouse events carry the modifier keys that are held.
    pub has_mouse_modifiers: bool,
    /// Whether all that the browser's clipboard can hold is from this session.
    pub has_own_clipboard: bool,
    /// Whether keys reach the browser's own list of a `<select>` while that is open.
    pub has_keys_in_lists: bool,
    /// Whether the middle button pastes what was selected last, in any tab or program.
    pub middle_click_pastes: bool,
    /// Whether a link that has `download` set starts a download.
    pub follows_download_links: bool,
    /// Whether the profile is a person's, whose service workers may hold subscriptions and offline work.
    pub is_persons_profile: bool,
    /// The most bytes of a file that one message carries.
    pub part_bytes: usize,
}

/// What a poll asks about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// The tab's page.
    Page,
    /// The session's downloads. Asking must not touch a page, which may be stuck.
    Downloads,
}

/// One of the two bodies of an exchange.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BodyOf {
    /// What was sent.
    Request,
    /// What was received.
    Response,
}

/// How a navigation has set out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Departure {
    /// A new document has been committed, or will be.
    ToNewDocument,
    /// Only events will tell whether it leads anywhere, as for a step within a document.
    Unconfirmed,
    /// It has become a download.
    ToDownload,
    /// It has failed, and the tab is where it was. Holds the browser's code for that.
    Aborted(String),
    /// It has failed with this code, and an error page may follow.
    Failed(String),
}

/// A tab's history.
#[derive(Debug, Clone)]
pub struct History {
    /// The index of the present page.
    pub position: usize,
    /// Oldest first.
    pub addresses: Vec<String>,
}

/// The response to a request for a page.
#[derive(Debug, Clone)]
pub struct StoredPage {
    /// Its headers, by name and value.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub body: Bytes,
    /// Whether it has answered a POST.
    pub was_posted: bool,
}

impl StoredPage {
    /// The answer to a POST, from the text that a browser has decoded. `None` for a page in another encoding than UTF-8,
    /// which would send its form in the wrong one.
    pub fn posted(mut headers: Vec<(String, String)>, body: Bytes, encoding: &str) -> Option<Self> {
        /// These describe the response's transfer, or would take effect a second time.
        const UNREPEATED: [&str; 6] =
            ["clear-site-data", "content-encoding", "content-length", "refresh", "set-cookie", "transfer-encoding"];
        headers.retain(|(name, _)| !UNREPEATED.contains(&name.to_lowercase().as_str()));
        (body.is_ascii() || encoding == "UTF-8").then_some(Self { headers, body, was_posted: true })
    }
}

/// What to take a picture of.
#[derive(Debug, Clone, Copy)]
pub struct Capture {
    /// The encoding.
    pub format: ImageFormat,
    /// By default, the viewport as it is.
    pub clip: Option<Clip>,
    /// Whether it is for an onlooker, so that it must not raise the tab and may be of lower quality.
    pub is_for_onlooker: bool,
}

/// A part of a page.
#[derive(Debug, Clone, Copy)]
pub struct Clip {
    /// In the page's coordinates.
    pub area: Area,
    /// At most 1.
    pub scale: f64,
    /// Whether some of it is out of view.
    pub is_beyond_viewport: bool,
}
