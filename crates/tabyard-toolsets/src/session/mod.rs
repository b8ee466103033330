//! Carrying out steps with tabyard's tools.

mod keyboard;
mod screen;

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};
use tabyard_core::outcome::Tab;
use tabyard_core::{Effect, Error, ErrorCode, Result, TabId};
use tabyard_tools::{Attachment, Draft, Reply, Toolbox};

use self::screen::Screen;
use crate::outline;
use crate::step::Step;
use crate::wording::without_tools;

const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_PAGE: usize = 50_000;
/// Enter would not do: a model sends that before it has seen the dialog.
const DIALOG_KEYS: &str =
    "Press the key `y` to accept the dialog, or Escape to dismiss it. If it asks for text, type that first.";

/// What a model takes to be known from its earlier calls.
#[derive(Default)]
pub(crate) struct State {
    screen: Screen,
    /// The modifiers that are down.
    held: BTreeSet<String>,
    /// What has been typed for the open dialog.
    dialog_text: Option<String>,
    /// The tabs that the model has been told of. `None` before its first call.
    known_tabs: Option<Vec<TabId>>,
}

/// One call's work.
pub(crate) struct Session<'a> {
    toolbox: &'a Toolbox,
    state: &'a mut State,
    /// The tab that the call names.
    tab: Option<String>,
    done: Done,
}

/// What has come of a call.
#[derive(Default)]
pub(crate) struct Done {
    /// The replies, in order. That of a failure is the last.
    words: Vec<String>,
    pub(crate) has_failed: bool,
    /// Whether the replies tell of more than that the steps were made.
    pub(crate) has_news: bool,
    /// Whether a dialog has opened or a file has come, which no screenshot shows.
    pub(crate) has_unseen_effects: bool,
    pub(crate) picture: Option<Attachment>,
    /// The last tool's result as data.
    pub(crate) value: Value,
    pub(crate) tabs: Vec<Tab>,
    pub(crate) opened_tabs: Vec<TabId>,
}

/// A failure that is in the call's words already.
struct Told;

impl Done {
    pub(crate) fn text(&self) -> String {
        self.words.join("\n")
    }
}

impl<'a> Session<'a> {
    pub(crate) fn new(toolbox: &'a Toolbox, state: &'a mut State) -> Self {
        Self { toolbox, state, tab: None, done: Done::default() }
    }

    pub(crate) fn use_tab(&mut self, id: Option<String>) {
        self.tab = id;
    }

    /// Makes the steps up to the first that fails, and lists the tabs.
    pub(crate) async fn perform(&mut self, steps: Result<Vec<Step>>) {
        if self.state.known_tabs.is_none() {
            self.list_tabs().await;
        }
        for step in self.checked(steps).unwrap_or_default() {
            if self.step(step).await.is_err() {
                break;
            }
        }
        self.list_tabs().await;
    }

    /// A model that knows no tabs expects to see one that opens, as a person would.
    pub(crate) async fn follow_new_tab(&mut self) {
        let is_behind = |id: &TabId| self.done.tabs.iter().any(|tab| tab.id == *id && !tab.active);
        if let Some(id) = self.done.opened_tabs.last().cloned().filter(is_behind) {
            let reply = self.toolbox.call("browser_tab_activate", json!({ "targetId": id })).await;
            self.done.words.extend(reply.error.is_none().then(|| "The screen now shows that tab.".to_owned()));
            self.list_tabs().await;
        }
    }

    pub(crate) fn finish(&mut self) -> Done {
        std::mem::take(&mut self.done)
    }

    async fn step(&mut self, step: Step) -> Result<(), Told> {
        match step {
            Step::Call { tool, at, mut arguments } => {
                if let Some(at) = at {
                    self.aim(&at, &mut arguments).await?;
                }
                if let Some(modifiers) = arguments.get_mut("modifiers").and_then(Value::as_array_mut) {
                    modifiers.extend(self.state.held.iter().map(|key| key.as_str().into()));
                }
                self.call(tool, arguments).await
            }
            Step::Scroll { at, by } => self.scroll(at, by).await,
            Step::Drag { path, modifiers } => self.drag(&path, modifiers).await,
            Step::Press(chord) => self.press(chord).await,
            Step::Hold { key, is_down } => self.hold(&key, is_down),
            Step::Type(text) => self.type_text(&text).await,
            Step::Wait(seconds) => self.wait(seconds).await,
            Step::Screenshot => self.screenshot().await,
            Step::Zoom(region) => self.zoom(region).await,
            Step::TellPointer => self.tell_pointer().await,
            Step::ReadPage { mut arguments, depth } => {
                arguments["maxChars"] = LONGEST_PAGE.into();
                let mut reply = self.send("browser_snapshot", arguments).await;
                reply.text = depth.map_or(reply.text.clone(), |depth| outline::down_to(&reply.text, depth));
                self.tell(reply).await
            }
            Step::Find(query) => self.find(&query).await,
        }
    }

    async fn wait(&mut self, seconds: f64) -> Result<(), Told> {
        let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| *time <= LONGEST_WAIT);
        let time =
            self.checked(time.ok_or_else(|| Error::invalid("That is no time to wait", "Give 0 to 30 seconds")))?;
        tokio::time::sleep(time).await;
        self.done.words.push("Waited.".to_owned());
        Ok(())
    }

    async fn find(&mut self, query: &str) -> Result<(), Told> {
        let mut reply = self.send("browser_snapshot", json!({ "maxChars": tabyard_tools::HIGHEST_LIMIT })).await;
        if reply.error.is_none() {
            reply.text = match outline::find(reply.value.as_str().unwrap_or_default(), query) {
                lines if lines.is_empty() => "No control has any of those words. Read the page instead.".to_owned(),
                lines => Draft::new().say("By shared words, best first:").quote(lines.join("\n")).finish().text,
            };
        }
        self.tell(reply).await
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Result<(), Told> {
        let reply = self.send(tool, arguments).await;
        self.tell(reply).await
    }

    async fn send(&self, tool: &str, mut arguments: Value) -> Reply {
        if let Some(tab) = &self.tab {
            arguments["targetId"] = tab.as_str().into();
        }
        self.toolbox.call(tool, arguments).await
    }

    /// Adds a reply, and does what it would have had the model do with other tools.
    async fn tell(&mut self, reply: Reply) -> Result<(), Told> {
        let Reply { mut text, error, value, effects, files, .. } = reply;
        // A file's path is for the program, which knows the folder.
        if !files.is_empty() {
            text = "That address is a file, which has been saved. The tab shows the same page as before.".to_owned();
            (self.done.has_news, self.done.has_unseen_effects) = (true, true);
        }
        self.done.has_news |= text.contains('\n') || error.is_some();
        self.done.words.extend((!text.is_empty()).then(|| without_tools(&text)));
        self.done.value = value;
        if error == Some(ErrorCode::DialogOpen) || effects.iter().any(|it| matches!(it, Effect::DialogOpened(_))) {
            self.done.words.push(DIALOG_KEYS.to_owned());
            self.done.has_unseen_effects = true;
        }
        for _ in effects.iter().filter(|effect| matches!(effect, Effect::DownloadStarted(_))) {
            let saved = self.toolbox.call("browser_download", json!({})).await;
            self.done
                .words
                .push(saved.error.map_or("The file has been saved.".to_owned(), |_| without_tools(&saved.text)));
            self.done.has_unseen_effects = true;
        }
        self.done.has_failed |= error.is_some();
        error.map_or(Ok(()), |_| Err(Told))
    }

    fn checked<T>(&mut self, result: Result<T>) -> Result<T, Told> {
        result.map_err(|error| {
            self.done.words.push(without_tools(&Draft::failure(&error).finish().text));
            self.done.words.extend((error.code() == ErrorCode::DialogOpen).then(|| DIALOG_KEYS.to_owned()));
            (self.done.has_failed, self.done.has_news) = (true, true);
            Told
        })
    }

    async fn list_tabs(&mut self) {
        let Ok(browser) = self.toolbox.connect().await else { return };
        let Ok(tabs) = browser.tabs().await else { return };
        let ids = Vec::from_iter(tabs.iter().map(|tab| tab.id.clone()));
        let known = self.state.known_tabs.replace(ids.clone()).unwrap_or_else(|| ids.clone());
        self.done.opened_tabs.extend(ids.into_iter().filter(|id| !known.contains(id)));
        self.done.tabs = tabs;
    }
}
