//! The settings on sessions.

use std::num::NonZeroU16;
use std::time::Duration;

use crate::config::{LOG, PROVIDER, Setting};
use crate::policy::settings::{ALLOW_HOSTS, ALLOW_RESOURCE_HOSTS, DENY_HOSTS, NETWORK, TREAT_AS_PUBLIC, TRUST_HOSTS};
use crate::{DialogPolicy, Role};

pub(super) static IDLE_TIMEOUT: Setting<Duration> =
    Setting::new("idle_timeout", "How long a session keeps its browser without a call, before it sleeps. By default an hour, or 120 on a hosted backend.")
.env(&["TABYARD_IDLE_TIMEOUT"]);

pub(super) static MAX_SESSIONS: Setting<NonZeroU16> =
    Setting::new("max_sessions", "The most sessions that are open at once.")
        .env(&["TABYARD_MAX_SESSIONS"])
        .default_value("64");

pub(super) static DIALOG_POLICY: Setting<DialogPolicy> = Setting::new(
    "dialog_policy",
    "What happens to a page's dialogs. With `must_respond`, one that gets no answer is dismissed after 300 seconds.",
)
.env(&["TABYARD_DIALOG_POLICY"])
.default_value("must_respond");

pub(super) static ROLE: Setting<Role> = Setting::new(
    "role",
    "On a shared browser, whether sessions may list and adopt the user's tabs (`main`) or not (`child`).",
)
.env(&["TABYARD_ROLE"])
.default_value("main");

// One group, since the reference lists the settings that every browser has first and in this order.
crate::register_settings!(
    PROVIDER,
    IDLE_TIMEOUT,
    MAX_SESSIONS,
    DIALOG_POLICY,
    NETWORK,
    TREAT_AS_PUBLIC,
    ALLOW_HOSTS,
    ALLOW_RESOURCE_HOSTS,
    DENY_HOSTS,
    TRUST_HOSTS,
    ROLE,
    LOG
);
