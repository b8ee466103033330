//! `browser_exec`.

mod process;

use std::sync::Mutex;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::config::{Program, Setting};
use tabyard_core::internal::lock;
use tabyard_core::{ActionKind, Error, ErrorCode, Result};
use tabyard_host::{Listener, Request};
use tabyard_tools::{Context, Draft, Job, Reach, Reply, Tool, Toolbox, within};

use self::process::ScriptFolder;
use crate::transcript::Transcript;
use crate::workspace;

static ALLOW_EXEC: Setting<bool> =
    Setting::new("allow_exec", "Adds `browser_exec`, which runs a model's Python on this machine with no sandbox.")
        .env(&["TABYARD_ALLOW_EXEC"])
        .default_value("false");
static PYTHON: Setting<Program> = Setting::new("exec.python", "The Python, 3.9 or later, that `browser_exec` runs.")
    .env(&["TABYARD_PYTHON"])
    .default_value("python3");

tabyard_core::register_settings!(ALLOW_EXEC, PYTHON);
tabyard_tools::register_tools!(Exec);

/// Runs Python in a fresh process and gives what it prints. The browser and the folder $BH_AGENT_WORKSPACE persist.
/// Already imported: new_tab(url), goto_url(url), wait_for_load(), page_info(), js(expression), snapshot(),
/// click(selector), fill_input(selector, text), click_at_xy(x, y), press_key(key), scroll(dy=), capture_screenshot(),
/// cdp(method, **params), drain_events(), list_tabs(), switch_tab(id), close_tab(), ensure_real_tab(), and
/// call(tool, **arguments) for any other tool. They raise TabyardError. Screenshots are attached.
#[derive(Deserialize, JsonSchema)]
struct Exec {
    code: String,
    /// Default 300, at most 1800.
    timeout_s: Option<f64>,
}

impl Tool for Exec {
    const NAME: &str = "browser_exec";
    const NEEDS: &[ActionKind] = &[];
    const REACH: Reach = Reach::ChangesSession;
    const SWITCH: Option<&Setting<bool>> = Some(&ALLOW_EXEC);

    fn plan(self, context: Context) -> Result<Job> {
        crate::check_code(&self.code)?;
        let time = Duration::from_secs_f64(within("timeout_s", self.timeout_s.unwrap_or(300.0), 0.1, 1800.0)?);
        Ok(Box::pin(async move { run(&context, &self.code, time).await }))
    }
}

async fn run(context: &Context, code: &str, time: Duration) -> Result<Draft> {
    if cfg!(windows) {
        let message = "A Python script reaches tabyard by a Unix socket, which Windows lacks";
        return Err(Error::new(ErrorCode::Unsupported, message, "Use browser_execute, which runs JavaScript"));
    }
    let workspace = workspace::open(context.browser())?;
    let script_folder = ScriptFolder::create(code)?;
    let listener = Listener::at(&script_folder.socket())?;
    let project = context.browser().policy().project_folder()?;
    let mut script = script_folder.start(&context.config().require(&PYTHON)?.0, &project.path, &workspace)?;
    let (transcript, tools) = (Mutex::<Transcript>::default(), context.program_tools());
    let print = |bytes: &[u8]| lock(&transcript).print(bytes);

    let ended = tokio::select! {
        status = script.wait(print) => Some(status),
        () = serve(&listener, &tools, &transcript) => None,
        () = tokio::time::sleep(time) => None,
    };
    let failure = match ended {
        Some(Some(0)) => None,
        Some(code) => Some(failure(code, script_folder.traceback().map(|text| context.browser().redact(&text)))),
        None => {
            script.end(print).await;
            let message = format!("The script did not finish within {} s, and was ended", time.as_secs_f32());
            Some(Error::new(
                ErrorCode::Timeout,
                message,
                "What it did stays done. Go on from there, or raise `timeout_s`",
            ))
        }
    };
    let transcript = std::mem::take(&mut *lock(&transcript));
    Ok(transcript.into_draft(context, failure, &workspace).await)
}

fn failure(code: Option<i32>, traceback: Option<String>) -> Error {
    let message = match (&traceback, code) {
        (Some(_), _) => "The script raised an exception".to_owned(),
        (None, Some(code)) => format!("The script exited with status {code}"),
        (None, None) => "The script was killed".to_owned(),
    };
    Error::new(ErrorCode::ScriptError, message, "What it did stays done. Correct it and go on from there")
        .with_page_text(traceback.unwrap_or_default().trim_end())
}

/// Answers the script's calls until dropped, which ends those that are under way.
async fn serve(listener: &Listener, tools: &Toolbox, transcript: &Mutex<Transcript>) {
    let mut running = FuturesUnordered::new();
    loop {
        tokio::select! {
            connection = listener.accept() => running.push(connection.answer(|request| answer(request, tools, transcript))),
            Some(()) = running.next() => {}
        }
    }
}

async fn answer(request: Request, tools: &Toolbox, transcript: &Mutex<Transcript>) -> Reply {
    let Request::Call(call) = request else {
        return Draft::failure(&Error::invalid("A script can only call tools", "Use its helpers")).finish();
    };
    let mut reply = tools.call(&call.tool, call.arguments).await;
    let saved = reply.files.last().map(|file| format!("Saved {}", file.path.display()));
    for image in std::mem::take(&mut reply.images) {
        lock(transcript).show(saved.iter().fold(Draft::new(), Draft::say).attach(image));
    }
    reply
}
