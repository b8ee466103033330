//! What an action gives back. Every title, URL and text in here came from a page and is untrusted.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::action::{
    ActiveMock, Bytes, Candidates, CdpAnswer, CdpEvents, Cookie, ElementReading, Emulation, Fields, File, ImageFormat,
    PageTool, Picker, RequestList, Rows, StorageState, Target, View, Vitals,
};
pub use crate::changes::{ChangeKind, Changes, Differences, LateRequest};
use crate::event::RecentEvents;

/// A browser's id for one tab.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TabId(String);

impl TabId {
    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for TabId {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}

impl fmt::Display for TabId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// An action's result and what else it caused.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome<T = Output> {
    /// The result proper.
    pub value: T,
    /// The tab that was acted on.
    pub tab: Option<TabId>,
    /// What the page did in response.
    pub effects: Vec<Effect>,
    /// What tabyard itself has to say, such as that it started a new browser.
    pub notices: Vec<String>,
}

impl Outcome {
    /// An outcome with no tab, effects or notices.
    pub fn new(value: Output) -> Self {
        Self { value, tab: None, effects: Vec::new(), notices: Vec::new() }
    }
}

/// The result of any action. [`Browser::run`](crate::Browser::run) unwraps it to its type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Output {
    /// The action has no result, or a dialog interrupted it.
    None,
    /// Where a tab is now.
    Page(Page),
    /// A list of tabs.
    Tabs(Vec<Tab>),
    /// A page's outline.
    Snapshot(Snapshot),
    /// A page's text or markup.
    Content(Content),
    /// The rows of a table or a list.
    Rows(Rows),
    /// The labels of the options now selected.
    Selected(Vec<String>),
    /// How far a pane moved.
    Scrolled(Scrolled),
    /// A page's fields.
    Fields(Fields),
    /// A finished download, or a printed page.
    File(File),
    /// A script's value.
    Value(serde_json::Value),
    /// Buffered events.
    Events(RecentEvents),
    /// Cookies.
    Cookies(Vec<Cookie>),
    /// A screenshot.
    Image(Image),
    /// A session as it is.
    View(View),
    /// Where in the viewport the pointer is.
    Pointer(Point),
    /// A tab's requests.
    Requests(RequestList),
    /// A session's mock rules, in the order in which they are tried.
    Mocks(Vec<ActiveMock>),
    /// What a session emulates.
    Emulation(Emulation),
    /// A session's cookies and storage.
    State(StorageState),
    /// The elements that a description may mean.
    Candidates(Candidates),
    /// How an element stands.
    Element(ElementReading),
    /// A page's Web Vitals.
    Vitals(Vitals),
    /// The tools that a page offers.
    PageTools(Vec<PageTool>),
    /// The answer to a raw command.
    Cdp(CdpAnswer),
    /// Raw events.
    CdpEvents(CdpEvents),
}

/// Something that an action caused.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// The tab is at a new address, or has reloaded.
    Navigated(Page),
    /// The page was loaded again, to end a script of the caller's before a secret is filled in.
    Reloaded,
    /// The action would have loaded the page again in a person's browser, and has not.
    NotReloaded(NoReload),
    /// This origin's certificate is not trusted, and was accepted since it is on loopback or in `trust_hosts`.
    CertificateAccepted(String),
    /// This origin asks for HTTP credentials, and the session has none for it.
    CredentialsNeeded(String),
    /// This origin has refused the session's HTTP credentials.
    CredentialsRefused(String),
    /// A navigation began, and its server has not answered yet.
    NavigationPending,
    /// The tab tried to load this URL and shows an error page.
    NavigationFailed(String),
    /// The policy stopped a navigation, for this reason.
    Blocked(crate::Error),
    /// A dialog is open and waits for an answer.
    DialogOpened(Dialog),
    /// A dialog was accepted without the caller: by the settings, a person or the browser's host.
    DialogAccepted(Dialog),
    /// A dialog was dismissed without the caller: by the settings, a person or the browser's host.
    DialogDismissed(Dialog),
    /// A new tab opened. It does not become active.
    TabOpened(Tab),
    /// The tab closed itself.
    TabClosed,
    /// The tab is a person's, so it was given back rather than closed.
    TabReleased,
    /// A download with this name began.
    DownloadStarted(String),
    /// A download with this name began, and goes where the browser's owner keeps theirs.
    DownloadLeftToOwner(String),
    /// The field holds this in place of what was typed. A sensitive field reads `[hidden]`.
    ValueAltered(String),
    /// The box that was clicked is now checked, or not.
    Checked(bool),
    /// The box that was clicked is still checked, or still not.
    StillChecked(bool),
    /// The text was sent to an editor that does not tell what it holds.
    ValueUnknown,
    /// No chooser opened, so the files were dropped on the element. What the page did with them is not known.
    FilesDropped,
    /// The browser's validation stopped a submit, at this field and for this reason.
    SubmitStopped(String),
    /// A request that the action caused was answered with this error status.
    RequestFailed(u16, String),
    /// A request to this address that the action caused got no answer.
    RequestUnanswered(String),
    /// A request that an earlier action caused has failed, or has ended after it was named as pending.
    LateRequest(LateRequest),
    /// The wait for what the action caused has ended before that did. Holds the method and address of each request
    /// that is under way, and nothing if only the page's scripts are.
    Pending(Vec<String>),
    /// How the page has changed. Only an [observing](crate::Browser::observing) handle gets this.
    Changed(Box<Changes>),
    /// What the action has found to act on. Only a handle that [describes](crate::CallOptions#structfield.describe) gets this.
    Targeted(Box<Target>),
    /// A person's input has opened one of the browser's pickers. It is closed again, for them to be asked instead.
    PickerOpened(Box<Picker>),
    /// A person's keys have copied this text.
    Copied(String),
}

named! {
    /// Why a page was not loaded again.
    pub enum NoReload {
        /// Only the address's fragment has changed.
        SameDocument = "same_document",
        /// The page has taken the key for itself.
        KeyTaken = "key_taken",
        /// The page has answered a POST, which would be sent again.
        Posted = "posted",
    }
}

record! {
    /// Where a tab is.
    pub struct Page {
        /// Its address.
        url: String,
        /// Its title.
        title: String,
    }
    with {
        /// The HTTP status that its document came with.
        status: Option<u16> = None,
        /// Whether it is usable but some of it has not arrived.
        loading: bool = false,
        /// Whether the action has put it in place of another document, and not only changed the address.
        replaced: bool = false,
    }
}

record! {
    /// One line of a tab list.
    pub struct Tab {
        /// Its id.
        id: TabId,
        /// Its address.
        url: String,
        /// Its title.
        title: String,
    }
    with {
        /// Whether calls that name no tab go to it.
        active: bool = false,
        /// Whether it is this session's. A main session adopts any other by naming it.
        owned: bool = true,
        /// Whether it is a person's, which this session drives but will not close.
        adopted: bool = false,
        /// Whether its window shows it. Told only in a list of all tabs.
        front: bool = false,
        /// The browser that it is in, if that is shared with others.
        browser: Option<String> = None,
    }
}

record! {
    /// A page's roles, names and refs. `Display` gives the text that a model reads.
    pub struct Snapshot {
        /// The page's address.
        url: String,
        /// The page's title.
        title: String,
        /// One node a line, indented by depth.
        outline: String,
    }
    with {
        /// What was left out, and why. These are tabyard's words.
        notes: Vec<String> = Vec::new(),
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} | {}\n{}", self.title, self.url, self.outline)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

record! {
    /// A page, or part of one, as text.
    pub struct Content {
        /// The page's address.
        url: String,
        /// The page's title.
        title: String,
    }
    with {
        /// Its rendered text, with headings, links, lists and tables.
        markdown: Option<String> = None,
        /// Its markup, without scripts, styles, handlers and sensitive values.
        html: Option<String> = None,
        /// The PDF that takes the place of both, if one was asked for.
        pdf: Option<File> = None,
    }
}

record! {
    /// A pair of CSS pixel values: a point or a distance.
    #[derive(Copy, Default)]
    pub struct Point {
        /// Rightwards.
        x: f64,
        /// Downwards.
        y: f64,
    }
}

record! {
    /// A width and a height.
    #[derive(Copy, Eq)]
    pub struct Size {
        /// Across.
        width: u32,
        /// Down.
        height: u32,
    }
}

record! {
    /// The result of scrolling.
    pub struct Scrolled {
        /// How far the content moved.
        moved: Point,
        /// Where the pane is now.
        position: Point,
        /// The furthest that it can go.
        limit: Point,
    }
    with {
        /// Whether the page has taken the wheel for itself. It may then move what it draws, and no pane.
        by_wheel: bool = false,
    }
}

record! {
    /// A screenshot.
    pub struct Image {
        /// The encoded picture.
        bytes: Bytes,
        /// Its encoding.
        format: ImageFormat,
        /// Its size in its own pixels.
        size: Size,
        /// The viewport's size in CSS pixels.
        viewport: Size,
        /// Image pixels to one CSS pixel, measured from the image.
        pixel_ratio: f64,
    }
}

named! {
    /// Which of the browser's dialogs a page opened.
    pub enum DialogKind {
        /// `alert()`.
        Alert = "alert",
        /// `confirm()`.
        Confirm = "confirm",
        /// `prompt()`.
        Prompt = "prompt",
        /// The question before leaving a page.
        BeforeUnload = "beforeunload",
    }
}

record! {
    /// A dialog that a page opened.
    pub struct Dialog {
        /// Its number in the session.
        id: u64,
        /// Which dialog it is.
        kind: DialogKind,
        /// What it says.
        message: String,
    }
    with {
        /// The text that a prompt offers.
        default_text: String = String::new(),
    }
}

impl fmt::Display for Dialog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.kind, self.message)?;
        match self.default_text.as_str() {
            "" => Ok(()),
            text => write!(f, " (default {text:?})"),
        }
    }
}
