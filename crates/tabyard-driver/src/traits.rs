//! The ways in which a backend varies the driver.

use std::fmt;
use std::sync::Arc;

use tabyard_core::policy::Egress;
use tabyard_core::{ActionKind, Capabilities, Detail, GuardDepth, Named, Result, async_trait};

use crate::Sharing;

/// Whose cookies and storage a session works with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Jar {
    /// Its own, in a browser context that ends with it.
    PerSession,
    /// Those of a profile that is kept for tabyard, shared with its other sessions.
    Profile,
    /// A person's. Only the sites that the session has visited are read or cleared, and downloads
    /// are taken over only while one is asked for.
    Borrowed,
    /// Those of a browser that is the session's alone, as is every page in it. For a
    /// [`SoleSession`](crate::SoleSession).
    Whole,
}

/// Whether the browser and tabyard see the same files. Where they may not, uploads travel as bytes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Disk {
    /// They do, so uploads go by path and the page hears of them from the browser itself.
    Shared,
    /// They may. A download that is not on our disk is read back through the browser.
    Unknown,
    /// They do not. Downloads land in this folder of the browser's, and are read back through it.
    Remote(String),
    /// They do not, and a service keeps the downloads.
    Stored(Arc<dyn DownloadStore>),
}

/// A service's copies of what its browser has downloaded.
#[async_trait]
pub trait DownloadStore: fmt::Debug + Send + Sync {
    /// The folder that the browser must be told to download to.
    fn folder(&self) -> &str;

    /// Waits for the download of this name that finished after `earlier` others of the same name.
    /// The caller bounds the wait.
    async fn fetch(&self, name: &str, earlier: usize) -> Result<Vec<u8>>;
}

/// Something that Chromium has, and another engine or an extension may not. The driver works around it where it can,
/// and declares less where it cannot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gap {
    /// Its boxes are made up. They lead the pointer to an element of the top document, and no further.
    Layout,
    /// It has one page at a time. A window that the page opens could not be driven, so it is not loaded.
    SecondPage,
    /// It dismisses its own dialogs as they open, and answers no command while a bridged one is open.
    WaitingDialogs,
    /// An event that an isolated world causes runs the page's handlers in that world, so the page
    /// library has to share the page's.
    Isolation,
    /// It does not point out listeners and closed shadow roots.
    Inspection,
    /// Only its `Network` events tell a document's status, and that a navigation has failed.
    LoadReports,
    /// It forgets what sites stored only together with its page. For [`Jar::Whole`].
    StorageClearing,
    /// It ignores a link that has `download` set.
    DownloadLinks,
    /// Its mouse events carry no modifier keys.
    MouseModifiers,
    /// Its cache is shared with other sessions, and what comes from there passes no gate.
    OwnCache,
    /// It takes our navigations for a page's own, which may not lead to `data:`.
    DataUrls,
}

/// The ways in which a backend varies the driver.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Traits {
    /// Whose cookies sessions use.
    pub jar: Jar,
    /// How files travel.
    pub disk: Disk,
    /// Whether tabs may be brought to the front, which takes the focus from whoever sits at the browser.
    pub may_raise_tabs: bool,
    /// Whether `alert`, `confirm` and `prompt` become requests that wait for the answer, for a
    /// browser whose own dialogs are dismissed before we can answer.
    pub bridges_dialogs: bool,
    /// What the browser's connections go through.
    pub egress: Option<Arc<dyn Egress>>,
    /// The terms on which sessions use a browser that is a person's.
    pub sharing: Option<Sharing>,
    /// Something for each session's first reply to say.
    pub notice: Option<String>,
    /// Where the engine falls short of Chromium.
    pub gaps: &'static [Gap],
    /// Whether no person or other program uses the browser's clipboard, as none does a headless browser's.
    pub has_own_clipboard: bool,
    /// Whether the browser was started without Linux's clipboard for the selection.
    pub lacks_selection_clipboard: bool,
    /// Whether shortcuts are those of macOS, for a browser whose user agent does not tell.
    pub is_mac: Option<bool>,
}

impl Traits {
    /// Traits that keep tabs in the background, leave dialogs native and have no notice or gap.
    pub fn new(jar: Jar, disk: Disk) -> Self {
        Self {
            jar,
            disk,
            may_raise_tabs: false,
            bridges_dialogs: false,
            egress: None,
            sharing: None,
            notice: None,
            gaps: &[],
            has_own_clipboard: jar == Jar::Whole,
            lacks_selection_clipboard: false,
            is_mac: None,
        }
    }

    /// What the driver can do on such a browser.
    pub fn capabilities(&self) -> Capabilities {
        let is_served = |kind: &ActionKind| match kind {
            ActionKind::Screenshot | ActionKind::Glance | ActionKind::Drag | ActionKind::UseMouse => {
                !self.lacks(Gap::Layout)
            }
            ActionKind::OpenTab | ActionKind::ActivateTab => !self.lacks(Gap::SecondPage),
            ActionKind::AnswerDialog => self.bridges_dialogs || !self.lacks(Gap::WaitingDialogs),
            _ => true,
        };
        let lost_to = |gap: &Gap| match gap {
            Gap::Layout => [Detail::Layout, Detail::Points].as_slice(),
            Gap::SecondPage => &[Detail::Popups],
            Gap::DataUrls => &[Detail::DataUrls],
            Gap::Inspection => &[Detail::ClosedShadowRoots],
            _ => &[],
        };
        Capabilities::of(ActionKind::ALL.iter().copied().filter(is_served))
            .lacks(self.gaps.iter().flat_map(lost_to).copied().collect())
            .isolated_cookies(matches!(self.jar, Jar::PerSession | Jar::Whole))
            .guard(GuardDepth::Requests)
    }

    /// Whether all that a page loads has come through a gate.
    pub(crate) fn is_gated(&self) -> bool {
        self.egress.is_some() && !self.lacks(Gap::OwnCache)
    }

    pub(crate) fn lacks(&self, gap: Gap) -> bool {
        self.gaps.contains(&gap)
    }
}
