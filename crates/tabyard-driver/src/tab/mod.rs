//! One tab: its state, its frames and the CDP sessions behind them.

mod bridge;
mod console;
mod dialogs;
mod frames;
mod guard;
mod hang;
mod journal;
mod loading;
mod network;
mod processes;
mod responses;
mod scripts;
mod state;
mod target;
mod vetting;

use std::sync::{Arc, Mutex, Weak};

pub(crate) use frames::PageWorld;
pub(crate) use guard::Paused;
use serde::Deserialize;
use serde_json::{Value, json};
pub(crate) use state::{FileChooser, Health, Navigation, Recent, State};
use tabyard_core::event::{Event as PageEvent, EventKind};
use tabyard_core::outcome::Size;
use tabyard_core::{Effect, TabId};
pub(crate) use target::{Attached, Detached, TargetInfo, targets};
use tokio::sync::watch;
pub(crate) use vetting::{judge_shown, shown_url};

use crate::cdp::{Channel, Event};
use crate::document::BackendNode;
use crate::fault::Step;
use crate::session::Shared;
use crate::{Gap, Jar, lock, preload};

const DEFAULT_VIEWPORT: (u32, u32) = (1280, 720);

/// How a session came by a tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tenure {
    /// It or one of its pages opened it, and it ends with the session.
    Opened,
    /// It is a person's, and is never closed or resized unasked.
    Adopted,
}

pub(crate) struct Tab {
    /// Also the id of its top frame.
    pub(crate) id: TabId,
    pub(crate) opener: Option<TabId>,
    /// Shared by the tabs that opened one another, whose scripts can hold each other's windows.
    family: Arc<Mutex<Vec<Weak<Self>>>>,
    pub(crate) tenure: Tenure,
    pub(crate) channel: Channel,
    pub(crate) shared: Arc<Shared>,
    /// There is one mouse and one keyboard, so actions take turns.
    pub(crate) hands: tokio::sync::Mutex<()>,
    /// A capture changes the viewport and restores it afterwards, so two at once would leave it wrong.
    pub(crate) camera: tokio::sync::Mutex<()>,
    pub(crate) journal: journal::Journal,
    state: watch::Sender<State>,
    frames: Mutex<frames::Frames>,
    console: console::Console,
    /// The request that stands for the open dialog, if that is bridged.
    bridged: Mutex<Option<bridge::Held>>,
}

impl Tab {
    /// Takes over a page that has just been attached. Commands keep their order, so none is awaited.
    pub(crate) fn start(shared: Arc<Shared>, attached: &Attached, opener: Option<&Self>, tenure: Tenure) -> Arc<Self> {
        let tab = Arc::new(Self {
            id: attached.target_info.target_id.clone(),
            opener: opener.map(|opener| opener.id.clone()),
            family: opener.map(|opener| opener.family.clone()).unwrap_or_default(),
            tenure,
            channel: shared.link.browser.child(&attached.session_id),
            shared,
            hands: tokio::sync::Mutex::default(),
            camera: tokio::sync::Mutex::default(),
            state: watch::Sender::new(State::new(attached.target_info.url.clone())),
            journal: journal::Journal::default(),
            frames: Mutex::default(),
            console: console::Console::default(),
            bridged: Mutex::default(),
        });
        lock(&tab.family).push(Arc::downgrade(&tab));
        tab.inherit_scripts(false);
        match opener {
            Some(opener) => tab.note_opener(opener, attached.target_info.opener_frame_id.as_deref()),
            None => tab.note_root_document(&tab.channel, &attached.target_info.url),
        }
        // A tab that believes itself focused keeps drawing in the background.
        tab.channel.post("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        if tenure == Tenure::Opened {
            let size = lock(&tab.shared.memory.viewports).get(&tab.id).copied();
            let size = size.unwrap_or(Size::new(DEFAULT_VIEWPORT.0, DEFAULT_VIEWPORT.1));
            tab.channel.post("Emulation.setDeviceMetricsOverride", viewport(size));
        }
        if !tab.shared.lacks(Gap::Isolation) {
            preload::register(&tab.channel, tab.id.as_str());
        }
        tab.watch_over(&tab.channel);
        tab
    }

    /// Subscribes to the page's own session, or to that of a frame in another process.
    fn watch_over(self: &Arc<Self>, channel: &Channel) {
        let tab = Arc::downgrade(self);
        channel.listen(move |channel, event| tab.upgrade()?.handle(channel, event));
        for method in ["Page.enable", "Runtime.enable", "Log.enable"] {
            channel.post(method, json!({}));
        }
        if self.shared.lacks(Gap::LoadReports) {
            channel.post("Network.enable", json!({}));
        }
        self.shared.hear_of_requests(channel);
        channel.post("Page.setLifecycleEventsEnabled", json!({ "enabled": true }));
        let mut patterns = guard::patterns(self.shared.is_gated());
        if self.shared.link.traits.bridges_dialogs {
            patterns.push(bridge::install(channel));
        }
        // An engine that ignores download links downloads nothing by itself.
        if !self.shared.lacks(Gap::DownloadLinks) {
            patterns.push(responses::pattern());
        }
        channel.post("Fetch.enable", json!({ "patterns": patterns }));
        channel.post(
            "Target.setAutoAttach",
            json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true }),
        );
        channel.post("Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn handle(self: &Arc<Self>, channel: &Channel, event: &Event<'_>) -> Option<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct ChooserOpened {
            frame_id: String,
            backend_node_id: BackendNode,
        }

        self.journal.record(event);
        match event.method {
            "Runtime.executionContextCreated" => self.on_world_created(channel, event.read()?),
            "Target.attachedToTarget" => self.on_child_attached(channel, &event.read()?),
            "Target.detachedFromTarget" => {
                self.on_child_detached(&channel.child(&event.read::<Detached>()?.session_id))
            }
            "Inspector.targetCrashed" => self.on_crash(channel),
            "Fetch.requestPaused" if self.take_response(channel, event) => {}
            "Fetch.requestPaused" => {
                let paused = event.read()?;
                if !self.take_bridged_dialog(channel, &paused) {
                    self.judge_request(channel, paused);
                }
            }
            "Network.requestWillBeSent" => self.on_request_announced(channel, event.read()?),
            "Network.webSocketCreated" => self.on_socket_created(channel, event.read()?),
            // A caller may have switched these on, where `Page` and `Log` already tell all.
            method if method.starts_with("Network.") && !self.shared.lacks(Gap::LoadReports) => {}
            "Network.responseReceived" => self.on_response(&event.read()?),
            "Network.loadingFailed" => self.on_request_failed(&event.read()?),
            "Page.javascriptDialogOpening" if self.shared.lacks(Gap::WaitingDialogs) => {
                self.on_dialog_dismissed_at_once(event.read()?)
            }
            "Page.javascriptDialogOpening" => self.on_dialog_opened(event.read()?),
            "Page.javascriptDialogClosed" => self.on_dialog_closed(event.read()?),
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Log.entryAdded"
                if !self.admits_report(channel, event.size) => {}
            "Runtime.consoleAPICalled" => self.on_console(channel, &event.read()?),
            "Runtime.exceptionThrown" => self.on_exception(&event.read()?),
            "Log.entryAdded" => self.on_log_entry(event.read()?),
            "Page.fileChooserOpened" => {
                let opened: ChooserOpened = event.read()?;
                self.update(|state| {
                    state.recent.chooser = Some(FileChooser { frame: opened.frame_id, input: opened.backend_node_id })
                });
            }
            "Page.downloadWillBegin" if self.leaves_downloads_to_owner() => {
                let name = event.read::<Value>()?["suggestedFilename"].as_str()?.to_owned();
                self.update(|state| {
                    state.report(Effect::DownloadLeftToOwner(name));
                    state.recent.downloading = true;
                });
            }
            "Input.dragIntercepted" => {
                let mut intercepted: Value = event.read()?;
                self.update(|state| state.recent.drag = intercepted.get_mut("data").map(Value::take));
            }
            method if method.starts_with("Page.") => self.on_loading_event(channel, event)?,
            _ => {}
        }
        Some(())
    }

    fn on_crash(&self, channel: &Channel) {
        if *channel == self.channel {
            self.end(Health::Crashed);
        }
        self.forget_documents(|document| document.channel == *channel);
        channel.fail_waiting();
    }

    /// The other open tabs of its family.
    pub(crate) fn relatives(&self) -> Vec<Arc<Self>> {
        let mut family = lock(&self.family);
        family.retain(|tab| tab.strong_count() > 0);
        let others = family.iter().filter_map(Weak::upgrade).filter(|tab| tab.id != self.id);
        others.filter(|tab| tab.read(|state| state.health != Health::Closed)).collect()
    }

    /// Whether what happens in it now is a person's own doing: it is theirs, and no action is under way.
    pub(crate) fn is_left_to_person(&self) -> bool {
        self.tenure == Tenure::Adopted && self.read(|state| state.actions == 0)
    }

    pub(crate) fn leaves_downloads_to_owner(&self) -> bool {
        let link = &self.shared.link;
        link.traits.jar == Jar::Borrowed && (!link.diversion.is_on() || self.is_left_to_person())
    }

    /// Closes it, or leaves it as it is if it was adopted. The command is sent at once.
    pub(crate) fn give_up(&self) -> impl Future<Output = Step<()>> + use<> {
        let (method, params) = match self.tenure {
            Tenure::Opened => ("Target.closeTarget", json!({ "targetId": self.id })),
            Tenure::Adopted => ("Target.detachFromTarget", self.channel.as_session()),
        };
        self.shared.link.browser.send(method, params)
    }

    /// Gives it up, and waits until it has gone.
    pub(crate) async fn leave(&self) -> Step<()> {
        self.give_up().await?;
        self.until(|state| state.health == Health::Closed).await;
        Ok(())
    }

    pub(crate) fn end(&self, health: Health) {
        self.update(|state| (state.health, state.dialog, state.navigation) = (health, None, Navigation::None));
        if health == Health::Closed {
            self.channels().iter().for_each(Channel::retire);
        }
        self.forget_documents(|_| true);
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&self.state.borrow())
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = None;
        self.state.send_modify(|state| result = Some(change(state)));
        result.expect("`send_modify` calls its closure")
    }

    /// Resolves once the condition holds.
    pub(crate) async fn until(&self, condition: impl FnMut(&State) -> bool) {
        let _ = self.state.subscribe().wait_for(condition).await;
    }

    /// Is answered once the page is neither busy nor waiting for a navigation.
    pub(crate) fn ping(&self) -> impl Future<Output = Step<()>> + use<> {
        self.channel.send("Runtime.evaluate", json!({ "expression": "0" }))
    }

    fn log(&self, kind: EventKind, text: String) {
        self.shared.memory.events.record(PageEvent::new(self.shared.memory.aliases.known(&self.id), kind, text));
    }
}

/// The parameters that give a tab this viewport, at the screen's own pixel ratio.
pub(crate) fn viewport(size: Size) -> Value {
    json!({ "width": size.width, "height": size.height, "deviceScaleFactor": 0, "mobile": false })
}
