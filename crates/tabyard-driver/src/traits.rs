//! The ways in which a backend varies the driver.

use std::fmt;
use std::sync::Arc;

use tabyard_core::{ActionKind, Capabilities, GuardDepth, Named, Result, async_trait};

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
    /// Something for each session's first reply to say.
    pub notice: Option<String>,
}

impl Traits {
    /// Traits that keep tabs in the background, leave dialogs native and have no notice.
    pub fn new(jar: Jar, disk: Disk) -> Self {
        Self { jar, disk, may_raise_tabs: false, bridges_dialogs: false, notice: None }
    }

    /// What the driver can do on such a browser.
    pub fn capabilities(&self) -> Capabilities {
        Capabilities::of(ActionKind::ALL.iter().copied())
            .isolated_cookies(matches!(self.jar, Jar::PerSession | Jar::Whole))
            .guard(GuardDepth::Documents)
    }
}
