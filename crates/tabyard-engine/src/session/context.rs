//! What the tabs of one session have in common.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};

use tabyard_core::action::{Emulation, Glance, View};
use tabyard_core::event::{EventFilter, EventLog, Level};
use tabyard_core::internal::lock;
use tabyard_core::outcome::Size;
use tabyard_core::{DialogPolicy, Policy, Provenance, SessionSecrets, SessionSpec, TabId};
use tabyard_page::{Entered, News};
use tokio::sync::RwLock;

use super::{SiteData, VisitedSites};
use crate::clipboard::Clipboard;
use crate::network::Names;
use crate::refs::Refs;
use crate::{Aliases, DeviceProfile, Downloads, HttpLogins, MockRules, RequestLog, SavedTabs};

/// The names under which forms send a secret.
const SECRET_PARAMETERS: [&str; 11] =
    ["cardnumber", "csc", "cvc", "cvv", "otp", "pass", "passcode", "passwd", "password", "pw", "pwd"];

/// What a session keeps from one browser to the next.
#[derive(Default)]
pub struct SessionMemory {
    /// What its pages have reported.
    pub events: EventLog,
    /// Its pages' requests.
    pub requests: RequestLog,
    /// What answers them in place of their servers.
    pub mocks: MockRules,
    /// What answers their servers' challenges.
    pub logins: HttpLogins,
    /// What its pages see in place of the browser's own.
    pub emulation: Mutex<Emulation>,
    /// Its downloads that no call has taken yet.
    pub downloads: Downloads,
    /// The ids of tabs that were brought back under others.
    pub aliases: Aliases,
    /// The sizes of the tabs that have been resized.
    pub viewports: Mutex<HashMap<TabId, Size>>,
    /// The tab that was acted on last, as callers know it.
    pub latest_tab: Mutex<Option<TabId>>,
    /// Its tabs while it sleeps.
    pub saved_tabs: Mutex<Option<SavedTabs>>,
    /// The sites that it has been to.
    pub sites: VisitedSites,
    pub(super) site_data: OnceLock<Arc<SiteData>>,
    pub(crate) names: Names,
    pub(crate) dialog_count: AtomicU64,
    pub(crate) clipboard: Clipboard,
    /// Where a script of the caller's may have left a service worker.
    pub(crate) scripted_origins: Mutex<BTreeSet<String>>,
}

impl SessionMemory {
    /// Adds what a glance has asked for of its logs.
    pub fn with_logs(&self, view: View, glance: &Glance) -> View {
        if !glance.logs {
            return view;
        }
        let errors = self.events.read(&EventFilter::new().level(Level::Error), usize::MAX, false).events;
        view.requests(self.requests.of_all_tabs()).errors(errors)
    }

    /// The phone or tablet that it emulates.
    pub fn device(&self) -> Option<DeviceProfile> {
        lock(&self.emulation).device.and_then(DeviceProfile::of)
    }
}

/// What a session's tabs in one browser share.
pub struct SessionContext {
    /// Where its pages may go.
    pub policy: Arc<Policy>,
    /// What outlasts the browser.
    pub memory: Arc<SessionMemory>,
    /// What must stay out of its replies.
    pub secrets: SessionSecrets,
    pub(crate) dialogs: DialogPolicy,
    pub(crate) refs: Refs,
    /// Locked for writing while a secret is filled in, and for reading while a script is admitted.
    pub(crate) filling: RwLock<()>,
}

impl SessionContext {
    /// The context of the session that a backend is asked to open.
    pub fn new(spec: &SessionSpec, memory: Arc<SessionMemory>) -> Arc<Self> {
        Arc::new(Self {
            policy: spec.policy.clone(),
            memory,
            secrets: spec.secrets.clone(),
            dialogs: spec.dialogs,
            refs: Refs::new(spec.refs.clone()),
            filling: RwLock::default(),
        })
    }

    pub(crate) fn take_news(&self, News { entered, copied, .. }: News) {
        for Entered { value, provenance, outdates, .. } in entered {
            outdates.iter().for_each(|start| self.secrets.remove_unless_filled(start));
            // Where the library shares the page's world, the page could claim any provenance.
            self.secrets.add(&value, provenance.min(Provenance::Entered));
        }
        copied.into_iter().for_each(|clipping| self.memory.clipboard.set(clipping));
    }

    /// Notes the secrets that a form has put into its address, which a person may have sent between two calls.
    pub(crate) fn note_secrets_in(&self, address: &str) {
        let query = address.split(['?', '#']).nth(1).unwrap_or_default();
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            let name = name.to_lowercase();
            let mut words = name.split(|c: char| !c.is_alphabetic());
            if words.any(|word| SECRET_PARAMETERS.contains(&word)) || name.contains("password") {
                self.secrets.add(&(*value).into(), Provenance::Found);
            }
        }
    }
}

impl fmt::Debug for SessionMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionMemory").finish_non_exhaustive()
    }
}

impl fmt::Debug for SessionContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionContext").finish_non_exhaustive()
    }
}
