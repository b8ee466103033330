//! One tab: its frames, and the translation of their events for the engine.

mod capture;
mod console;
mod editing;
mod emulation;
mod evaluate;
mod focus;
mod frames;
mod held;
mod input;
mod keys;
mod loading;
mod network;
mod protocol;

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared as SharedFuture};
pub(crate) use network::Exchange;
use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::TabId;
use tabyard_core::internal::lock;
use tabyard_core::outcome::{self, DialogKind};
use tabyard_core::policy::displayed_url;
use tabyard_engine::{Attempt, DialogOpening, Health, Sent, StoredPage, TabEvent, TabOwnership, TabState};
use tokio::sync::{OnceCell, watch};
use tokio::time::timeout;

use crate::client::{Client, Event};
use crate::downloads::Begun;
use crate::realm::World;
use crate::remote::{Evaluated, Remote};
use crate::session::Shared;

/// A file travels in parts of this size.
pub(crate) const PART_BYTES: usize = 1 << 20;
/// A page that is busy is listed under the title that it had.
const TITLE_PATIENCE: Duration = Duration::from_millis(400);

pub(crate) struct BidiTab {
    /// Its id is also that of its top frame.
    pub(crate) state: TabState,
    pub(crate) shared: Arc<Shared>,
    itself: Weak<Self>,
    opener: Weak<Self>,
    /// Shared by the tabs that opened one another, whose scripts can hold each other's windows.
    family: Arc<Mutex<Vec<Weak<Self>>>>,
    /// Whether the caller or a private page has opened it.
    is_from_private_side: bool,
    /// Resolves once it has its size and emulates what its session does.
    preparation: OnceCell<SharedFuture<BoxFuture<'static, ()>>>,
    frames: Mutex<frames::Frames>,
    details: watch::Sender<Details>,
    input: input::InputQueue,
}

/// What BiDi has said of a tab that is of no use to the engine.
#[derive(Default)]
struct Details {
    loading: loading::Loading,
    traffic: network::OpenRequests,
    title: String,
    /// What answers the top frame's next request for a page.
    substitute: Option<StoredPage>,
    /// The frame and the input of the latest file chooser.
    chooser: Option<(String, Value)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prompt {
    #[serde(rename = "type")]
    kind: DialogKind,
    #[serde(default)]
    message: String,
    #[serde(default)]
    default_value: String,
    #[serde(default)]
    accepted: bool,
}

#[derive(Deserialize)]
struct Carried {
    /// A hook's message, or a chooser's input.
    #[serde(alias = "element")]
    data: Remote,
}

impl BidiTab {
    /// Takes over a new tab. `opener` is the tab whose page has opened it, with the frame that has if that is known.
    pub(crate) fn start(shared: Arc<Shared>, id: TabId, opener: Option<(&Arc<Self>, Option<&str>)>) -> Arc<Self> {
        let tab = Arc::new_cyclic(|itself: &Weak<Self>| Self {
            state: TabState::new(
                id.clone(),
                TabOwnership::Opened,
                "about:blank".to_owned(),
                itself.clone(),
                shared.engine.clone(),
            ),
            shared,
            itself: itself.clone(),
            opener: opener.map(|(tab, _)| Arc::downgrade(tab)).unwrap_or_default(),
            family: opener.map(|(tab, _)| tab.family.clone()).unwrap_or_default(),
            is_from_private_side: opener
                .is_none_or(|(tab, frame)| frame.map_or_else(|| tab.is_all_private(), |frame| tab.is_private(frame))),
            preparation: OnceCell::new(),
            frames: Mutex::default(),
            details: watch::Sender::default(),
            input: input::InputQueue::start(itself.clone()),
        });
        lock(&tab.family).push(Arc::downgrade(&tab));
        tab.shared.link.tabs.send_modify(|tabs| drop(tabs.insert(id.to_string(), Arc::downgrade(&tab))));
        tab.state.inherit_scripts(false);
        let _ = tab.preparation.set(tab.prepare().boxed().shared());
        tab
    }

    pub(crate) async fn prepared(&self) {
        if let Some(preparation) = self.preparation.get() {
            preparation.clone().await;
        }
    }

    fn context(&self) -> &str {
        self.state.id.as_str()
    }

    fn client(&self) -> &Client {
        &self.shared.link.client
    }

    /// The other open tabs of its family.
    fn family_members(&self) -> Vec<Arc<Self>> {
        let mut family = lock(&self.family);
        family.retain(|tab| tab.strong_count() > 0);
        let is_other =
            |tab: &Arc<Self>| tab.state.id != self.state.id && tab.state.read(|status| status.health != Health::Closed);
        family.iter().filter_map(Weak::upgrade).filter(is_other).collect()
    }

    /// Takes an event of one of its frames.
    pub(crate) fn handle(self: Arc<Self>, context: String, event: &Event<'_>) -> Option<()> {
        match event.method {
            "log.entryAdded" => self.on_log_entry(event.read()?),
            "script.message" => self.on_announcement(&context, event.read::<Carried>()?.data.value.as_str()?)?,
            "input.fileDialogOpened" => {
                let input = event.read::<Carried>()?.data.as_node()?;
                self.details.send_modify(|details| details.chooser = Some((context, input)));
            }
            "browsingContext.userPromptOpened" => {
                let Prompt { kind, message, default_value: default_text, .. } = event.read()?;
                self.state.apply(TabEvent::DialogOpened(DialogOpening { kind, message, default_text }));
            }
            "browsingContext.userPromptClosed" => {
                self.state.apply(TabEvent::DialogClosed(event.read::<Prompt>()?.accepted))
            }
            "browsingContext.downloadWillBegin" => {
                let begun: Begun = event.read()?;
                let navigation = begun.source.navigation.clone();
                // A tab that was opened only for a download closes again, so its opener is told.
                let opener = self.opener.upgrade().filter(|_| self.state.read(|status| !status.page.is_committed));
                self.shared.link.on_download_begun(
                    opener.unwrap_or_else(|| self.clone()),
                    begun,
                    navigation.as_deref().and_then(|navigation| self.declared_size(navigation)),
                );
                self.end_navigation(&context, navigation.as_deref());
            }
            method if method.starts_with("network.") => self.on_response(method, event.read()?)?,
            method => self.on_loading_event(context, method, event.read()?)?,
        }
        Some(())
    }

    /// Takes a message of `announcements.js` or `drags.js`.
    fn on_announcement(&self, context: &str, message: &str) -> Option<()> {
        let (kind, detail) = message.split_once(' ')?;
        self.state.apply(match kind {
            "popup" | "link" => TabEvent::PopupAnnounced { url: detail.to_owned(), is_link: kind == "link" },
            "form" => TabEvent::FormSentInAddress(detail.to_owned()),
            "refresh" if context == self.context() => TabEvent::NavigationRequested,
            "drag" => TabEvent::DragBegan(detail.into()),
            _ => return (kind == "request").then(|| self.expect_request()),
        });
        Some(())
    }

    /// Evaluates an expression of ours in the top frame, whichever document that has. The command is sent at once.
    pub(crate) fn glimpse(&self, expression: &'static str) -> impl Future<Output = Attempt<Remote>> + use<> {
        let script =
            json!({ "expression": expression, "target": World::Sandbox.of(self.context()), "awaitPromise": false });
        self.client()
            .ask::<Evaluated>("script.evaluate", script)
            .map(|answer| Ok(answer?.into_result().unwrap_or_default()))
    }

    pub(crate) async fn describe(&self) -> outcome::Tab {
        if let Ok(Ok(Remote { value: Value::String(title), .. })) =
            timeout(TITLE_PATIENCE, self.glimpse("document.title.slice(0, 300)")).await
        {
            self.details.send_modify(|details| details.title = title);
        }
        let url = self.state.read(|status| displayed_url(&status.url));
        outcome::Tab::new(self.state.id.clone(), url, self.details.borrow().title.clone())
    }

    pub(crate) fn close(&self) -> Sent {
        self.client().send("browsingContext.close", json!({ "context": self.context() }))
    }

    pub(crate) fn on_closed(&self) {
        self.shared.link.tabs.send_modify(|tabs| tabs.retain(|_, tab| !tab.ptr_eq(&self.itself)));
        self.state.apply(TabEvent::Closed);
        self.end_realms(|_| true);
    }
}
