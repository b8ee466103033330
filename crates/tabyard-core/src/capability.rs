//! What a backend can do, as data.

use std::collections::BTreeSet;

use crate::action::{Aim, Emulate, ImageFormat, MouseButton, Screenshot};
use crate::{Action, ActionKind, Error, ErrorCode, Named, Result};

named! {
    /// A family of actions, as reports show them.
    pub enum Feature {
        /// Listing, opening, switching and closing tabs.
        Tabs = "tabs",
        /// Loading pages and moving through history.
        Navigate = "navigate",
        /// Reading a page and its events.
        Inspect = "inspect",
        /// Pointer, keyboard and form input.
        Interact = "interact",
        /// Running scripts.
        Evaluate = "evaluate",
        /// Reading and writing cookies and storage.
        Cookies = "cookies",
        /// Uploads and downloads.
        Files = "files",
        /// Clearing what sites stored.
        State = "state",
        /// Pictures and the viewport.
        Screenshot = "screenshot",
        /// Another device, place or network.
        Emulation = "emulation",
        /// Reading and mocking requests.
        Network = "network",
        /// Answering dialogs.
        Dialogs = "dialogs",
        /// Commands and events of the Chrome DevTools Protocol.
        RawCdp = "raw_cdp",
    }
}

named! {
    /// How much of a browser's traffic the [`Policy`](crate::Policy) sees.
    pub enum GuardDepth {
        /// Only the URLs that callers pass.
        GivenUrls = "given_urls",
        /// Also every document request: redirects, links, frames and popups.
        Documents = "documents",
        /// Also what pages and their frames load and send over HTTP.
        Requests = "requests",
        /// Also every connection, whatever makes it.
        Connections = "connections",
    }
}

named! {
    /// How much of what an action causes a backend waits for.
    pub enum WaitDepth {
        /// Only a navigation.
        Navigations = "navigations",
        /// Also timers, frames and animations, and the requests that scripts make in answer to input.
        Scripts = "scripts",
        /// Also all other requests for data, scripts and styles, those of a page that is loading included.
        Requests = "requests",
    }
}

impl GuardDepth {
    /// What can reach a closed address all the same.
    pub(crate) fn blind_spots(self) -> Option<&'static str> {
        match self {
            Self::GivenUrls => Some("redirects, links, or anything else that a page does"),
            Self::Documents => Some("what pages load and send"),
            Self::Requests => Some(
                "WebSockets, WebTransport, WebRTC, shared and service workers, speculation rules, \
                the first requests of a sandboxed srcdoc frame, or a name whose answer changes",
            ),
            Self::Connections => None,
        }
    }
}

named! {
    /// A part of an action that a backend may lack although it serves the action.
    pub enum Detail {
        /// Clicking or scrolling at a point rather than an element.
        Points = "points",
        /// A click with another button, a count or modifier keys.
        ClickOptions = "click_options",
        /// A screenshot of one element, as a JPEG, annotated, scaled down or of one band.
        ScreenshotOptions = "screenshot_options",
        /// A reload that goes past the cache.
        HardReload = "hard_reload",
        /// Choosing several options at once.
        MultipleSelect = "multiple_select",
        /// Loading `data:` URLs.
        DataUrls = "data_urls",
        /// Loading `file:` and `about:` URLs.
        HostlessUrls = "hostless_urls",
        /// Loading `file:` URLs, for a backend that has [`HostlessUrls`](Self::HostlessUrls).
        FileUrls = "file_urls",
        /// Reading and acting inside frames of another origin.
        ForeignFrames = "foreign_frames",
        /// Reading and acting inside closed shadow roots.
        ClosedShadowRoots = "closed_shadow_roots",
        /// Tabs that a page opens.
        Popups = "popups",
        /// Real positions: an element's box, and what covers it.
        Layout = "layout",
        /// Emulating a phone or a tablet.
        Devices = "devices",
        /// Emulating a colour scheme or reduced motion.
        MediaFeatures = "media_features",
        /// Emulating a slow network or processor.
        Throttling = "throttling",
    }
}

impl Detail {
    /// The part that an action's arguments ask for, with the way to do without it. What only the
    /// page decides, such as frames, is not known beforehand.
    fn asked_by(action: &Action) -> Vec<(Self, &'static str)> {
        let points = (Self::Points, "Name the element with a selector");
        let scheme = |url: &url::Url| match url.scheme() {
            "http" | "https" => None,
            "data" => Some((Self::DataUrls, "Give an http or https address")),
            _ => Some((Self::HostlessUrls, "Give an http or https address")),
        };
        let asked = match action {
            Action::Click(click) => vec![
                matches!(click.aim, Aim::Point(_)).then_some(points),
                (click.button != MouseButton::Left || click.count != 1 || !click.modifiers.is_empty())
                    .then_some((Self::ClickOptions, "Click once, with the left button and no modifier")),
            ],
            Action::Scroll(scroll) => vec![matches!(scroll.aim, Some(Aim::Point(_))).then_some(points)],
            Action::Screenshot(shot) => vec![
                (shot.selector.is_some()
                    || shot.format != ImageFormat::Png
                    || shot.annotate
                    || shot.band.is_some()
                    || shot.max_side != Screenshot::LONGEST_SIDE)
                    .then_some((Self::ScreenshotOptions, "Take a plain PNG of the viewport or the page")),
            ],
            Action::Reload(reload) => vec![reload.ignore_cache.then_some((Self::HardReload, "Reload plainly"))],
            Action::SelectOption(select) => {
                vec![(select.options.len() > 1).then_some((Self::MultipleSelect, "Choose one option"))]
            }
            Action::TakeSnapshot(snapshot) => vec![snapshot.boxes.then_some((Self::Layout, "Leave out `boxes`"))],
            Action::Emulate(Emulate { changes, .. }) => vec![
                changes.device.map(|_| (Self::Devices, "Resize the viewport instead")),
                (changes.color_scheme.is_some() || changes.reduced_motion.is_some())
                    .then_some((Self::MediaFeatures, "Leave those out")),
                (changes.network.is_some() || changes.cpu_slowdown.is_some())
                    .then_some((Self::Throttling, "Delay requests with a mock rule")),
            ],
            _ => {
                let url = action.destination().map(|to| &to.url);
                let file =
                    url.filter(|url| url.scheme() == "file").map(|_| (Self::FileUrls, "Serve the file over http"));
                vec![url.and_then(scheme), file]
            }
        };
        asked.into_iter().flatten().collect()
    }
}

record! {
    /// What a backend can do. It decides the tool list and what `doctor` reports.
    pub struct Capabilities {
        /// The actions that it serves. Any other is refused before it reaches the backend.
        actions: BTreeSet<ActionKind>,
    }
    with {
        /// Whether each session has cookies of its own.
        isolated_cookies: bool = false,
        /// How far the policy reaches.
        guard: GuardDepth = GuardDepth::GivenUrls,
        /// How much of what an action causes it waits for.
        waits: WaitDepth = WaitDepth::Navigations,
        /// Whether it follows [`CallOptions::observe`](crate::CallOptions#structfield.observe).
        observes: bool = false,
        /// What it cannot do within the actions that it serves.
        lacks: BTreeSet<Detail> = BTreeSet::new(),
        /// Whether its browsers run on someone else's machines. Private addresses are then refused
        /// unless `network` is `any`.
        hosted: bool = false,
        /// Whether it has a browser on this machine with a copy of the person's own profile, which
        /// is where an action marked `local` runs.
        real_profile: bool = false,
    }
}

impl Capabilities {
    /// Capabilities for these actions.
    pub fn of(actions: impl IntoIterator<Item = ActionKind>) -> Self {
        Self::new(actions.into_iter().collect())
    }

    /// Whether the backend serves this action.
    pub fn supports(&self, kind: ActionKind) -> bool {
        self.actions.contains(&kind)
    }

    /// Whether the backend has this part, and serves an action that it is a part of.
    pub fn has(&self, detail: Detail) -> bool {
        let action = match detail {
            Detail::Points | Detail::ClickOptions => ActionKind::Click,
            Detail::ScreenshotOptions => ActionKind::Screenshot,
            Detail::HardReload => ActionKind::Reload,
            Detail::MultipleSelect => ActionKind::SelectOption,
            Detail::Devices | Detail::MediaFeatures | Detail::Throttling => ActionKind::Emulate,
            Detail::FileUrls if self.lacks.contains(&Detail::HostlessUrls) => return false,
            Detail::FileUrls | Detail::DataUrls | Detail::HostlessUrls | Detail::Popups => ActionKind::Navigate,
            Detail::ForeignFrames | Detail::ClosedShadowRoots | Detail::Layout => ActionKind::TakeSnapshot,
        };
        self.supports(action) && !self.lacks.contains(&detail)
    }

    /// Refuses an action, or a part of one, that `provider` does not serve.
    pub(crate) fn admit(&self, action: &Action, provider: &str) -> Result<()> {
        let refusal = |what: String, hint: &str| {
            let (message, hint) =
                (format!("The provider `{provider}` cannot do {what}"), format!("{hint}, or use another provider"));
            Err(Error::new(ErrorCode::Unsupported, message, hint))
        };
        if !self.supports(action.kind()) {
            return refusal(format!("`{}`", action.kind()), "Use another action");
        }
        if action.is_local() && !self.real_profile {
            let message = format!("The provider `{provider}` has no browser with the person's profile for `local`");
            return Err(Error::new(ErrorCode::Unsupported, message, "Leave it out, or have `use_real_profile` set"));
        }
        match Detail::asked_by(action).into_iter().find(|(detail, _)| self.lacks.contains(detail)) {
            Some((detail, hint)) => refusal(format!("`{}` with {detail}", action.kind()), hint),
            None => Ok(()),
        }
    }

    /// The families of which it serves at least one action.
    pub fn features(&self) -> Vec<Feature> {
        let served = |feature: &Feature| self.actions.iter().any(|kind| kind.feature() == *feature);
        Feature::ALL.iter().copied().filter(served).collect()
    }
}
