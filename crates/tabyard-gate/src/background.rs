//! The hosts that Chromium itself calls on, whatever its switches say.

use url::Host;

/// Updates, hints and push check-ins. No page needs them.
const HOSTS: [&str; 7] = [
    "android.clients.google.com",
    "clients2.google.com",
    "content-autofill.googleapis.com",
    "edgedl.me.gvt1.com",
    "optimizationguide-pa.googleapis.com",
    "redirector.gvt1.com",
    "update.googleapis.com",
];

pub(crate) fn is_background(host: &Host) -> bool {
    matches!(host, Host::Domain(name) if HOSTS.contains(&name.as_str()))
}
