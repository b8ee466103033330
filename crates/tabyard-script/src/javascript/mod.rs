//! `browser_execute`.
//!
//! The engine has a thread of its own and no way to the browser but a channel to the call. When the call ends,
//! in whatever way, the script's access ends with it.

mod engine;
mod fetch;
mod modules;
mod natives;
mod requests;

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::config::Setting;
use tabyard_core::{ActionKind, Error, ErrorCode, Result};
use tabyard_tools::{Context, DEVELOPER_MODE, Draft, Job, Reach, Tool, within};
use tokio::time::timeout;

use self::engine::{Engine, MEMORY_LIMIT, Message};
use self::requests::RequestHandler;
use crate::transcript::Transcript;
use crate::workspace;

tabyard_tools::register_tools!(Execute);

/// Runs JavaScript beside the browser, with top-level await and return, console, timers, URL and fetch. `session` is
/// attached to the active tab: `await session.Page.navigate({url})` or any other CDP command, `session.domains`,
/// `await session.use(targetId, frameId?)` and `await session.waitFor('Page.loadEventFired', {timeoutMs})`. Failures
/// are CdpError. Page.captureScreenshot is attached. `await import('./a.js')` loads from the workspace.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Execute {
    code: String,
    /// Default 60000, at most 1800000.
    timeout_ms: Option<u64>,
}

impl Tool for Execute {
    const NAME: &str = "browser_execute";
    const NEEDS: &[ActionKind] = &[ActionKind::SendCdp, ActionKind::ReadCdpEvents];
    const REACH: Reach = Reach::ChangesSession;
    const SWITCH: Option<&Setting<bool>> = Some(&DEVELOPER_MODE);

    fn plan(self, context: Context) -> Result<Job> {
        crate::check_code(&self.code)?;
        let time = Duration::from_millis(within("timeoutMs", self.timeout_ms.unwrap_or(60_000), 1, 1_800_000)?);
        Ok(Box::pin(async move { run(&context, self.code, time).await }))
    }
}

async fn run(context: &Context, code: String, time: Duration) -> Result<Draft> {
    let workspace = workspace::open(context.browser())?;
    let (engine, requests) = (Engine::start(code, workspace.clone())?, RequestHandler::new(context, time));
    let mut transcript = Transcript::default();
    let ended = timeout(time, attend(engine, &requests, &mut transcript)).await.unwrap_or_else(|_| {
        let message = format!("The script did not finish within {} ms, and was ended", time.as_millis());
        Err(Error::new(ErrorCode::Timeout, message, "What it did stays done. Go on from there, or raise `timeoutMs`"))
    });
    Ok(transcript.into_draft(context, ended.err(), &workspace).await.then(requests.into_effects()))
}

async fn attend(mut engine: Engine, requests: &RequestHandler<'_>, transcript: &mut Transcript) -> Result<()> {
    let failed = |message: String| {
        Error::new(ErrorCode::ScriptError, message, "What it did stays done. Correct it and go on from there")
    };
    let mut running = FuturesUnordered::new();
    loop {
        tokio::select! {
            biased;
            Some((id, (answer, picture))) = running.next() => {
                Option::into_iter(picture).for_each(|picture| transcript.show(picture));
                engine.answer(id, answer);
            }
            message = engine.next() => match message {
                Message::Print { text } => transcript.print(text.as_bytes()),
                Message::Ask { id, request } => running.push(async move { (id, requests.run(request).await) }),
                Message::Returned => return Ok(()),
                Message::Threw { text } => return Err(failed("The script threw".to_owned()).with_page_text(text)),
                Message::Stuck => return Err(failed("The script waits for a promise that nothing is left to settle".to_owned())),
                Message::Exhausted => {
                    let message = format!("The script used up its {} MiB of memory, and was ended", MEMORY_LIMIT >> 20);
                    return Err(Error::new(ErrorCode::QuotaExceeded, message, "Hold less at once"));
                }
            },
        }
    }
}
