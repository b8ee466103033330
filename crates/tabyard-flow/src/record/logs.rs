//! Hearing of a toolbox's calls, and keeping a record for each session.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tabyard_core::config::Setting;
use tabyard_core::internal::{lock, names_a_secret, now_ms};
use tabyard_core::policy::parse_url;
use tabyard_core::{Browser, Config, Describe, Effect, Provenance, Result, Scope, Secret};
use tabyard_tools::internal::{Recorder, inventory};
use tabyard_tools::{Context, Definition, Draft, Job};

use super::{Picture, RecordedCall, Recording, look};

/// The record of the session that has been idle longest goes first.
const MOST_SESSIONS: usize = 256;
/// A shorter secret is hidden only where it was typed, since it may well be ordinary text elsewhere.
const SHORTEST_HIDDEN_EVERYWHERE: usize = 6;
/// Their parts are recorded, or they are about the record itself.
const UNRECORDED: [&str; 5] = ["browser_toolset", "browser_flow", "browser_flow_step", "browser_more", "browser_trace"];
/// These only read, and can be steps of a flow all the same.
const READING_STEPS: [&str; 1] = ["browser_assert"];

static PICTURES: Setting<bool> =
    Setting::new("trace.pictures", "Takes a masked picture of every step, as `tabyard trace start` does.")
        .env(&["TABYARD_TRACE_PICTURES"])
        .default_value("false");

tabyard_core::register_settings!(PICTURES);
inventory::submit!(Recorder { describe, record });

/// The one used last comes last.
pub(crate) struct Logs {
    all: Mutex<VecDeque<(Scope, Arc<Log>)>>,
    takes_pictures: bool,
}

/// One session's record, while it grows.
pub(crate) struct Log {
    recording: Mutex<Recording>,
    pub(crate) takes_pictures: AtomicBool,
}

impl Logs {
    pub(crate) fn from_config(config: &Config) -> Result<Self> {
        Ok(Self { all: Mutex::default(), takes_pictures: config.require(&PICTURES)? })
    }

    pub(crate) fn for_call(context: &Context) -> Result<Arc<Log>> {
        Ok(context.toolbox().service(Self::from_config)?.of(context.browser()))
    }

    pub(super) fn of(&self, browser: &Browser) -> Arc<Log> {
        let (mut all, scope) = (lock(&self.all), browser.scope().identity());
        let known = all.iter().rposition(|(known, _)| *known == scope).and_then(|at| all.remove(at));
        let log = known.map(|(_, log)| log).unwrap_or_else(|| {
            let recording = Recording { session: scope.session.clone(), ..Recording::default() };
            Arc::new(Log { recording: recording.into(), takes_pictures: self.takes_pictures.into() })
        });
        if all.len() >= MOST_SESSIONS {
            all.pop_front();
        }
        all.push_back((scope, log.clone()));
        log
    }
}

impl Log {
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut Recording) -> T) -> T {
        change(&mut lock(&self.recording))
    }

    /// Keeps this out of all that is made of the record.
    pub(crate) fn hide(&self, secret: &Secret) {
        if secret.expose().chars().count() >= SHORTEST_HIDDEN_EVERYWHERE {
            self.update(|recording| recording.secrets.add(secret, Provenance::Filled));
        }
    }

    pub(crate) async fn add(
        &self,
        browser: &Browser,
        (tool, arguments): (String, Value),
        started_ms: u64,
        draft: &Draft,
    ) {
        let mut call = RecordedCall::new(tool, arguments, started_ms, draft);
        self.secrets_of(&call).iter().for_each(|secret| self.hide(secret));
        let takes_pictures = self.takes_pictures.load(Ordering::Relaxed);
        let mut view = if takes_pictures { look(browser, true).await } else { None };
        call.pictures
            .extend(view.as_mut().and_then(|view| view.image.take()).map(|image| Picture { image, mark: None }));
        self.update(|recording| {
            recording.add(call);
            view.into_iter().for_each(|view| recording.take_logs(view));
        });
    }

    fn secrets_of(&self, call: &RecordedCall) -> Vec<Secret> {
        let typed = call.typed().into_iter().filter(|typed| typed.is_secret).map(|typed| typed.text);
        let address = call.arguments["url"].as_str().and_then(|url| parse_url(url).ok());
        let login = address.iter().filter_map(|url| url.password());
        let login =
            login.map(|password| percent_encoding::percent_decode_str(password).decode_utf8_lossy().into_owned());
        let answer = call.arguments["promptText"].as_str().filter(|_| self.update(|it| asks_for_a_secret(it)));
        typed.chain(login).chain(answer.map(str::to_owned)).map(Secret::from).collect()
    }

    /// A session that has been closed is another when it opens again.
    fn begin_anew(&self, started_ms: u64) {
        self.update(|recording| {
            // The parts of the call that has opened it are there already.
            recording.calls.retain(|call| call.started_ms >= started_ms);
            (recording.dropped, recording.before_flow) = (0, 0);
        });
    }
}

/// Whether the latest dialog has named a password or its like.
fn asks_for_a_secret(recording: &Recording) -> bool {
    let mut effects = recording.calls.iter().rev().flat_map(|call| &call.effects);
    let question =
        effects.find_map(|effect| if let Effect::DialogOpened(dialog) = effect { Some(&dialog.message) } else { None });
    question.is_some_and(|question| names_a_secret(question))
}

fn describe(tool: &Definition, context: &Context) -> Describe {
    match Logs::for_call(context) {
        _ if tool.read_only && !READING_STEPS.contains(&tool.name.as_str()) => Describe::Off,
        Ok(log) if log.takes_pictures.load(Ordering::Relaxed) => Describe::WithPicture,
        _ => Describe::InWords,
    }
}

fn record(tool: &Definition, mut arguments: Value, job: Job, context: Context) -> Job {
    let Some(log) = Logs::for_call(&context).ok().filter(|_| !UNRECORDED.contains(&tool.name.as_str())) else {
        return job;
    };
    let tool = tool.name.trim_start_matches("browser_").to_owned();
    Box::pin(async move {
        let (browser, started_ms) = (context.browser(), now_ms());
        let (was_unopened, result) = (browser.is_unopened(), job.await);
        if was_unopened && !browser.is_unopened() {
            log.begin_anew(started_ms);
        }
        redact(&mut arguments, browser);
        match &result {
            // Its steps have recorded themselves, with their arguments.
            Ok(_) if tool == "batch" => {}
            Ok(draft) => log.add(browser, (tool, arguments), started_ms, draft).await,
            Err(error) => log.add(browser, (tool, arguments), started_ms, &Draft::failure(error)).await,
        }
        result
    })
}

/// The session forgets the vault's secrets when it ends, which the record outlasts.
fn redact(value: &mut Value, browser: &Browser) {
    match value {
        Value::String(text) => *text = browser.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, browser)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact(field, browser)),
        _ => {}
    }
}
