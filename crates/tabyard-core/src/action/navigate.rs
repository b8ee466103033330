//! Actions that move between pages and tabs.

use url::Url;

use crate::Secret;
use crate::policy::{Origin, Route};

named! {
    /// How far a page must have loaded.
    pub enum WaitUntil {
        /// The server has answered.
        Commit = "commit",
        /// The document is parsed.
        DomContentLoaded = "domcontentloaded",
        /// Its images, styles and frames have arrived.
        Load = "load",
        /// No request has been open for half a second.
        NetworkIdle = "networkidle",
    }
}

named! {
    /// Whose tabs to list.
    pub enum TabScope {
        /// This session's.
        Mine = "mine",
        /// Also the user's, in a browser that is shared with them. Never another session's.
        All = "all",
    }
}

record! {
    /// Loads a page.
    pub struct Navigate {
        /// Where to go. [`parse_url`](crate::policy::parse_url) accepts what people type.
        url: Url,
    }
    with {
        /// Which addresses this navigation and its redirects may reach.
        route: Route = Route::Auto,
        /// What to wait for. By default, until the page is usable.
        wait_until: Option<WaitUntil> = None,
        /// Whether it must run on this machine, with the person's logins. See
        /// [`Capabilities::real_profile`](crate::Capabilities#structfield.real_profile).
        local: bool = false,
    }
}

record! {
    /// Goes one step through the tab's history.
    pub struct Traverse {}
    with {
        /// Forward rather than back.
        forward: bool = false,
    }
}

record! {
    /// Lists tabs, oldest first.
    pub struct ListTabs {}
    with {
        /// Whose.
        scope: TabScope = TabScope::Mine,
    }
}

record! {
    /// Opens a tab and makes it the active one.
    pub struct OpenTab {}
    with {
        /// What to load in it. By default it stays blank.
        page: Option<Navigate> = None,
        /// As [`Navigate::local`](Navigate#structfield.local).
        local: bool = false,
    }
}

record! {
    /// Makes the request's tab the active one.
    pub struct ActivateTab {}
}

record! {
    /// Closes the request's tab, or gives it back if it was adopted.
    pub struct CloseTab {}
}

record! {
    /// Loads the tab's page again.
    pub struct Reload {}
    with {
        /// Whether to go past every cache and service worker.
        ignore_cache: bool = false,
        /// Whether a page that answered a POST may be asked for again, which sends its form once more.
        resend: bool = false,
    }
}

record! {
    /// Answers one origin's HTTP Basic and Digest challenges for the rest of the session, and loads again the page
    /// that has met one. The password is hidden as a filled secret is.
    pub struct Authenticate {
        /// The only origin that is sent them.
        origin: Origin,
        /// The user's name.
        #[serde(serialize_with = "Secret::serialize_exposed")]
        username: Secret,
        /// Their password.
        #[serde(serialize_with = "Secret::serialize_exposed")]
        password: Secret,
    }
}
