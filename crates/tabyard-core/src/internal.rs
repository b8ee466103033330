//! What only tabyard's own crates need. It is no part of the public API, and may change in any release.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

pub use inventory;

pub use crate::action::rules::{ActionClass, SessionUse};
pub use crate::config::setting::SettingGroup;
pub use crate::config::switches::Switches;
pub use crate::config::vault::VaultCheck;
pub use crate::error::Delivered;
pub use crate::gateway::ParentSession;
pub use crate::named::nearest;
pub use crate::policy::address::AddressClass;
pub use crate::policy::egress::{Egress, OnBlock, SessionEgress};
pub use crate::policy::hosts::HostPattern;
pub use crate::policy::resolved_host::{ResolvedHost, look_up};
pub use crate::policy::rules::AddressRules;
pub use crate::resolve::may_claim;
pub use crate::scrub::{names_a_secret, without_credentials};
pub use crate::secret::REDACTED;

/// Locks a mutex even if it is poisoned, since no critical section in tabyard leaves its data half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Text that stays text in an element or in an attribute within double quotes.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

/// Milliseconds since 1970.
pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}
