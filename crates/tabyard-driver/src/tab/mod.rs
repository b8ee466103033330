//! One tab: the CDP sessions behind it, and their translation for the engine.

mod bridge;
mod capture;
mod challenges;
mod console;
mod emulation;
mod evaluate;
mod events;
mod files;
mod folder_listing;
mod frames;
mod hang;
mod input;
mod interceptors;
mod journal;
mod loading;
mod navigation;
mod network;
mod processes;
mod protocol;
mod raw;
mod target;
mod traffic;
mod vetting;
mod volume;

use std::sync::{Arc, Mutex, Weak};

pub(crate) use events::DialogOpened;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join, join_all};
pub(crate) use interceptors::HeldRequest;
pub(crate) use network::LoadingFailed;
use serde_json::json;
use tabyard_core::TabId;
use tabyard_core::action::{Bytes, MouseButton};
use tabyard_core::internal::lock;
use tabyard_core::outcome::Point;
pub(crate) use tabyard_engine::Verdict;
use tabyard_engine::{Attempt, Health, StoredPage, TabEvent, TabOwnership, TabState};
pub(crate) use target::{Attached, Detached, TargetInfo, targets};
use tokio::sync::watch;
use tokio::time::Instant;
pub(crate) use vetting::{Unvetted, judge_shown};

use crate::Jar;
use crate::cdp::Channel;
use crate::realm::BackendNode;
use crate::session::Shared;

pub(crate) struct CdpTab {
    /// Its id is also that of its top frame.
    pub(crate) state: TabState,
    pub(crate) details: watch::Sender<Details>,
    pub(crate) opener: Option<TabId>,
    pub(crate) channel: Channel,
    pub(crate) shared: Arc<Shared>,
    pub(crate) journal: journal::Journal,
    itself: Weak<Self>,
    /// Shared by the tabs that opened one another, whose scripts can hold each other's windows.
    family: Arc<Mutex<Vec<Weak<Self>>>>,
    frames: Mutex<frames::Frames>,
    console: console::Console,
    request_volume: volume::Volume,
    /// Where the pointer is, and the button that is down.
    pointer: Mutex<(Option<Point>, Option<MouseButton>)>,
    /// The request that stands for the open dialog, if that is bridged, with the channel that holds it.
    bridged: Mutex<Option<(Channel, HeldRequest)>>,
}

/// What CDP has said of a tab that is of no use to the engine.
#[derive(Default)]
pub(crate) struct Details {
    /// The id of the request for the latest navigation, which also names the document that it leads to.
    pub(crate) next_loader: String,
    /// Whether it is a popup in a shared browser that has yet to be put in its place.
    pub(crate) is_arriving: bool,
    /// Whether it has told of a page since it was attached.
    pub(crate) has_page: bool,
    /// A page that the policy has yet to judge.
    pub(crate) unvetted: Option<Unvetted>,
    /// The loader of the present top document. It is empty for the one that the tab was attached with.
    loader: String,
    /// Since when attempts to make that document answer have failed.
    hung_since: Option<Instant>,
    /// The headers of the latest response to a POST of the top frame.
    posted_headers: Option<Vec<(String, String)>>,
    /// The latest PDF that the top frame could not ask for again, with its address.
    pdf: Option<(String, Bytes)>,
    /// What answers the top frame's next request for a page.
    substitute: Option<StoredPage>,
    /// The frame and the input of an intercepted file chooser.
    chooser: Option<(String, BackendNode)>,
    /// Whether the browser asks about each certificate that it does not trust.
    judges_certificates: bool,
    refused_certificates: challenges::RefusedCertificates,
    /// Whether the screencast is ours, for a person who has control.
    is_streaming: bool,
    /// Whether a public page has opened it.
    is_public_popup: bool,
}

impl CdpTab {
    /// Takes over a page that has just been attached. Commands keep their order, so none is awaited.
    pub(crate) fn start(
        shared: Arc<Shared>,
        attached: &Attached,
        opener: Option<&Self>,
        ownership: TabOwnership,
    ) -> Arc<Self> {
        let info = &attached.target_info;
        let tab = Arc::new_cyclic(|itself: &Weak<Self>| Self {
            state: TabState::new(
                info.target_id.clone(),
                ownership,
                info.url.clone(),
                itself.clone(),
                shared.engine.clone(),
            ),
            details: watch::Sender::default(),
            opener: opener.map(|opener| opener.state.id.clone()),
            channel: shared.link.browser.child(&attached.session_id),
            shared,
            journal: journal::Journal::default(),
            itself: itself.clone(),
            family: opener.map(|opener| opener.family.clone()).unwrap_or_default(),
            frames: Mutex::default(),
            console: console::Console::default(),
            request_volume: volume::Volume::default(),
            pointer: Mutex::default(),
            bridged: Mutex::default(),
        });
        lock(&tab.family).push(Arc::downgrade(&tab));
        tab.state.inherit_scripts(false);
        match opener {
            Some(opener) => tab.note_opener(opener, info.opener_frame_id.as_deref()),
            None => tab.note_root_document(&tab.channel, &info.url),
        }
        // A tab that believes itself focused keeps drawing in the background.
        tab.channel.post("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        if ownership == TabOwnership::Opened {
            let size = lock(&tab.shared.memory.engine.viewports).get(&info.target_id).copied();
            drop(tab.resize(size.unwrap_or_else(|| tab.usual_size())));
        }
        tab.shared.link.dialect().on_tab_attached(&tab);
        tab.listen_to(&tab.channel);
        tab
    }

    /// Subscribes to the page's own session, or to that of a frame in another process.
    fn listen_to(&self, channel: &Channel) {
        let tab = self.itself.clone();
        channel.listen(move |channel, event| tab.upgrade()?.handle(channel, event));
        for method in ["Page.enable", "Runtime.enable", "Log.enable"] {
            channel.post(method, json!({}));
        }
        self.follow_requests(channel);
        channel.post("Page.setLifecycleEventsEnabled", json!({ "enabled": true }));
        if self.shared.link.traits.bridges_dialogs {
            bridge::install(channel);
        }
        drop(self.intercept_requests(channel));
        let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
        channel.post("Target.setAutoAttach", attach);
        channel.post("Runtime.runIfWaitingForDebugger", json!({}));
    }

    /// Switches on the `Network` domain, with all that is lost while it is off.
    fn follow_requests(&self, channel: &Channel) {
        network::enable(channel);
        self.begin_emulating(channel);
        if !self.shared.memory.engine.mocks.is_empty() {
            drop(self.bypass_caches(channel, true));
        }
    }

    /// Follows a change to the session's mock rules, logins or added headers. The commands are sent at once.
    pub(crate) fn renew_interception(&self) -> BoxFuture<'static, ()> {
        let has_mocks = !self.shared.memory.engine.mocks.is_empty();
        let renew = |channel: &Channel| join(self.intercept_requests(channel), self.bypass_caches(channel, has_mocks));
        join_all(self.channels().iter().map(renew).collect::<Vec<_>>()).map(drop).boxed()
    }

    pub(crate) fn is_top_frame(&self, frame: &str) -> bool {
        frame == self.state.id.as_str()
    }

    /// The other open tabs of its family.
    pub(crate) fn family_members(&self) -> Vec<Arc<Self>> {
        let mut family = lock(&self.family);
        family.retain(|tab| tab.strong_count() > 0);
        let others = family.iter().filter_map(Weak::upgrade).filter(|tab| tab.state.id != self.state.id);
        others.filter(|tab| tab.state.read(|status| status.health != Health::Closed)).collect()
    }

    pub(crate) fn leaves_downloads_to_owner(&self) -> bool {
        let link = &self.shared.link;
        link.traits.jar == Jar::Borrowed && (!link.download_redirect.is_on() || self.state.is_left_to_person())
    }

    /// Closes it, or leaves it as it is if it was adopted. The command is sent at once.
    pub(crate) fn give_up(&self) -> impl Future<Output = Attempt<()>> + use<> {
        let (method, params) = match self.state.ownership {
            TabOwnership::Opened => ("Target.closeTarget", json!({ "targetId": self.state.id })),
            TabOwnership::Adopted => {
                // Detaching alone may leave the page at the size that it was given.
                self.channel.post("Emulation.clearDeviceMetricsOverride", json!({}));
                ("Target.detachFromTarget", self.channel.as_session())
            }
        };
        self.shared.link.browser.send(method, params)
    }

    /// Gives it up, and waits until it has gone.
    pub(crate) async fn leave(&self) -> Attempt<()> {
        self.give_up().await?;
        self.state.until(|status| status.health == Health::Closed).await;
        Ok(())
    }

    pub(crate) fn on_detached(&self) {
        self.state.apply(TabEvent::Closed);
        self.channels().iter().for_each(Channel::retire);
        self.end_realms(|_| true);
    }

    /// Is answered once the page is neither busy nor waiting for a navigation.
    pub(crate) fn ping(&self) -> impl Future<Output = Attempt<()>> + use<> {
        self.channel.send("Runtime.evaluate", json!({ "expression": "0" }))
    }
}
