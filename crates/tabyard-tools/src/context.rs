//! What a tool works with.

use std::time::Duration;

use tabyard_core::action::{File, TakeSnapshot};
use tabyard_core::outcome::Snapshot;
use tabyard_core::{Action, Browser, Config, Observe, Outcome, Output, Result};
use tokio::time::Instant;

use crate::baselines::SnapshotKey;
use crate::effects::with_effects;
use crate::saving::{Destination, Retention};
use crate::{Draft, Job, SavedFile, Toolbox, text};

/// The characters of page text that a reply holds unless the call says otherwise.
pub const DEFAULT_LIMIT: usize = 16_000;
/// The most characters of page text that a call may ask for.
pub const HIGHEST_LIMIT: usize = 5_000_000;

/// One call's view of the toolbox.
#[derive(Debug, Clone)]
pub struct Context {
    pub(crate) toolbox: Toolbox,
    pub(crate) browser: Browser,
    /// When the call must have ended, if it or its batch has a `timeoutMs`.
    pub(crate) deadline: Option<Instant>,
    /// The part of the call's action in observing the page.
    pub(crate) observe: Observe,
}

impl Context {
    /// The browser, narrowed to the call's session, tab and timeout.
    pub fn browser(&self) -> &Browser {
        &self.browser
    }

    /// The toolbox that the call was made on.
    pub fn toolbox(&self) -> &Toolbox {
        &self.toolbox
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        self.toolbox.config()
    }

    /// The [tools for a program](Toolbox::for_programs) that this call runs, in its session and folder.
    pub fn program_tools(&self) -> Toolbox {
        self.toolbox.for_programs().unannounced().in_session(self.browser.scope().session.clone())
    }

    /// Plans one of those tools as a part of this call, on its tab and with its timeout.
    pub fn plan(&self, tool: &str, arguments: serde_json::Value) -> Result<Job> {
        Ok(self.toolbox.for_programs().plan(tool, arguments, Self { observe: Observe::Off, ..self.clone() })?.0)
    }

    /// A snapshot of the page as a person has left it. They may have closed the tab that was active.
    pub async fn look_afresh(&self) -> Result<Draft> {
        match crate::tools::fresh_look(self.clone()).await {
            Err(error) if error.code() == tabyard_core::ErrorCode::TabDestroyed => {
                let page = crate::tools::fresh_look(self.clone()).await.unwrap_or_default();
                Ok(Draft::new().say(error.message()).then(page))
            }
            page => page,
        }
    }

    /// The caller's own tools, for the parts of this call.
    pub fn own_tools(&self) -> Toolbox {
        self.toolbox.clone().unannounced().in_session(self.browser.scope().session.clone())
    }

    /// [`plan`](Self::plan) for one of the caller's own tools.
    pub fn plan_own(&self, tool: &str, arguments: serde_json::Value) -> Result<Job> {
        self.toolbox.plan_part(tool, arguments, &Self { observe: Observe::Off, ..self.clone() })
    }

    /// Saves a file in the project folder, and says where. One that the session did not write is replaced only with
    /// `overwrite`.
    pub async fn save_as(&self, path: &str, overwrite: bool, bytes: Vec<u8>) -> Result<Draft> {
        let file = File::new(String::new(), bytes.into());
        let saved = Destination::new(Some(path), Some(overwrite), Retention::Forever).save(self, &file).await?;
        let mut draft = saved.explain(Draft::new().say(format!("Saved {}", saved.path.display())));
        draft.files.push(SavedFile { path: saved.path, send_to_channel: false });
        Ok(draft)
    }

    pub(crate) fn on_tab(self, id: &str) -> Self {
        Self { browser: self.browser.tab(id.trim().trim_start_matches("targetId=").into()), ..self }
    }

    /// Allows the call this long from now, but no longer than it already has.
    pub(crate) fn with_timeout(self, timeout: Duration) -> Self {
        let deadline = Instant::now() + timeout;
        if self.deadline.is_some_and(|earlier| earlier < deadline) {
            let browser = self.browser.with_options(self.browser.options().waits_in_full(true));
            return Self { browser, ..self }.with_time_left();
        }
        Self { browser: self.browser.with_timeout(timeout), deadline: Some(deadline), ..self }
    }

    /// Allows a later part of the call only what the earlier parts have left.
    pub(crate) fn with_time_left(self) -> Self {
        let Some(deadline) = self.deadline else { return self };
        let shortened = self.browser.with_timeout(deadline.saturating_duration_since(Instant::now()));
        Self { browser: shortened.with_options(self.browser.options()), ..self }
    }

    /// A job that performs the action, puts its output into words, and adds what it caused.
    pub fn act(self, action: impl Into<Action>, words: impl FnOnce(&Output) -> Draft + Send + 'static) -> Result<Job> {
        let action = action.into();
        action.validate()?;
        Ok(Box::pin(async move {
            let outcome = self.perform(action).await?;
            Ok(with_effects(words(&outcome.value).with_output(&outcome.value), &outcome))
        }))
    }

    /// Carries out the call's own action, whose outcome then tells of the page's changes if the call wants them.
    pub(crate) async fn perform(&self, action: Action) -> Result<Outcome> {
        self.browser.observing(self.observe).perform(action).await
    }

    /// [`act`](Self::act) for an action that has no output.
    pub(crate) fn act_and_say(self, action: impl Into<Action>, line: String) -> Result<Job> {
        self.act(action, |_| Draft::new().say(line))
    }

    /// Quotes a page's text. What goes past `limit` characters is cut, and kept whole as an artifact.
    pub async fn quote_within(&self, page_text: String, limit: usize) -> Draft {
        let shown = text::head(&page_text, limit);
        if shown.len() == page_text.len() {
            return Draft::new().quote(page_text);
        }
        let (offset, total) = (shown.chars().count(), page_text.chars().count());
        let draft = Draft::new().quote(shown);
        match self.toolbox.shared.artifacts.keep_text(&self.browser, page_text).await {
            Ok(uri) => draft.say(format!("Cut at {offset} of {total} characters. For the rest, call browser_read_artifact with offset={offset} and, as `uri`, artifact_uri={uri}")),
            Err(error) => draft.say(format!("Cut at {offset} of {total} characters.")).mention(&error),
        }
    }

    /// Saves a file among the artifacts, and says where. It is pruned as screenshots are.
    pub async fn save_artifact(&self, file: File) -> Result<Draft> {
        self.save_readable(&Destination::Folder(Retention::UntilPruned), &file).await
    }

    /// Saves a file so that `browser_read_artifact` can read it, and says where.
    pub(crate) async fn save_readable(&self, destination: &Destination, file: &File) -> Result<Draft> {
        let (saved, artifacts) = (destination.save(self, file).await?, &self.toolbox.shared.artifacts);
        let uri = artifacts.keep_file(&self.browser, saved.path.clone(), file.media_type.as_deref()).await?;
        let mut draft =
            saved.explain(Draft::new().say(format!("Saved {} as artifact_uri={uri}", saved.path.display())));
        draft.files.push(SavedFile { path: saved.path, send_to_channel: false });
        Ok(draft)
    }

    /// Takes a snapshot, and gives its text with that of the last one taken in the same way.
    pub(crate) async fn snapshot(&self, options: TakeSnapshot) -> Result<(Outcome<Snapshot>, String, Option<String>)> {
        let outcome = self.browser.run(options.clone()).await?;
        let Snapshot { title, url, outline, .. } = &outcome.value;
        let text = format!("{title} | {url}\n{outline}").trim_end().to_owned();
        let view = SnapshotKey { scope: self.browser.scope().identity(), tab: outcome.tab.clone(), options };
        let previous = self.toolbox.shared.baselines.exchange(view, text.clone());
        Ok((outcome, text, previous))
    }
}
