//! The ways in which a backend varies the driver.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use tabyard_core::internal::Egress;
use tabyard_core::{ActionKind, Capabilities, Detail, GuardDepth, Result, WaitDepth, async_trait};

use crate::Sharing;
use crate::dialect::{Chromium, Dialect, Lightpanda};

/// Named one by one, so that a new kind is not declared before it is served.
const ACTIONS: [ActionKind; 51] = {
    use ActionKind::*;
    [
        Navigate,
        Traverse,
        ListTabs,
        OpenTab,
        ActivateTab,
        CloseTab,
        TakeSnapshot,
        ReadContent,
        WaitFor,
        ReadEvents,
        Click,
        Type,
        Press,
        Hover,
        Drag,
        SelectOption,
        SetValue,
        SubmitForm,
        ReadRows,
        Scroll,
        UseMouse,
        UseKeyboard,
        AnswerPicker,
        FindFields,
        FillSecret,
        Upload,
        Download,
        Evaluate,
        AnswerDialog,
        GetCookies,
        SetCookies,
        ClearState,
        Screenshot,
        Glance,
        Resize,
        Reload,
        Authenticate,
        ReadRequests,
        Mock,
        Emulate,
        ExportState,
        ImportState,
        PrintPdf,
        OperateMouse,
        FindCandidates,
        ReadElement,
        ReadVitals,
        ListPageTools,
        CallPageTool,
        SendCdp,
        ReadCdpEvents,
    ]
};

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

/// The program at the other end, which decides the dialect of CDP.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Product {
    /// Chromium, or a browser that is built on it.
    Chromium,
    /// Lightpanda, which has one page and no layout. For [`Jar::Whole`].
    Lightpanda,
}

/// The ways in which a backend varies the driver.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Traits {
    /// Whose cookies sessions use.
    pub jar: Jar,
    /// How files travel.
    pub disk: Disk,
    /// Where the folder for downloads is made, for a browser that cannot see the system's temporary folder.
    pub temporary_folder: Option<std::path::PathBuf>,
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
    /// Which browser it is.
    pub product: Product,
    /// Whether it loads `data:` URLs, which an extension's debugger may not.
    pub loads_data_urls: bool,
    /// Whether no person or other program uses the browser's clipboard, as none does a headless browser's.
    pub has_own_clipboard: bool,
    /// Whether the browser was started without Linux's clipboard for the selection.
    pub lacks_selection_clipboard: bool,
    /// Whether shortcuts are those of macOS, for a browser whose user agent does not tell.
    pub is_mac: Option<bool>,
}

impl Traits {
    /// The traits of a Chromium that keeps tabs in the background and leaves dialogs native.
    pub fn new(jar: Jar, disk: Disk) -> Self {
        Self {
            jar,
            disk,
            temporary_folder: None,
            may_raise_tabs: false,
            bridges_dialogs: false,
            egress: None,
            sharing: None,
            notice: None,
            product: Product::Chromium,
            loads_data_urls: true,
            has_own_clipboard: jar == Jar::Whole,
            lacks_selection_clipboard: false,
            is_mac: None,
        }
    }

    /// What the driver can do on such a browser.
    pub fn capabilities(&self) -> Capabilities {
        let mut lacks: BTreeSet<_> = self.dialect().lacks().iter().copied().collect();
        lacks.extend((!self.loads_data_urls).then_some(Detail::DataUrls));
        let is_served = |kind: &ActionKind| {
            // A saved state would replace what a person's own sites have stored.
            let is_withheld = *kind == ActionKind::ImportState && self.jar == Jar::Borrowed;
            !(is_withheld
                || self.dialect().unserved().contains(kind)
                || kind.needs().iter().any(|it| lacks.contains(it)))
        };
        Capabilities::of(ACTIONS.into_iter().filter(is_served))
            .lacks(lacks)
            .isolated_cookies(matches!(self.jar, Jar::PerSession | Jar::Whole))
            .guard(GuardDepth::Requests)
            .waits(WaitDepth::Requests)
            .observes(true)
    }

    /// Whether all that a page loads has come through a gate.
    pub(crate) fn is_gated(&self) -> bool {
        self.egress.is_some() && self.dialect().cache_passes_gate()
    }

    pub(crate) fn dialect(&self) -> &'static dyn Dialect {
        match self.product {
            Product::Chromium => &Chromium,
            Product::Lightpanda => &Lightpanda,
        }
    }
}
