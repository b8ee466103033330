//! QuickJS on a thread of its own, with the event loop that `js/main.js` takes its turns in.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rquickjs::context::EvalOptions;
use rquickjs::{CatchResultExt, CaughtError, Context, Ctx, Function, Module, Object, Promise, Runtime};
use serde::Deserialize;
use serde_json::json;
use tabyard_core::{Error, ErrorCode, Result};

use super::modules::{ENTRY, Modules, OURS, SCRIPT_NAME};
use super::natives::natives;
use super::requests::{Request, ScriptReply};

pub(super) const MEMORY_LIMIT: usize = 256 << 20;
const SCRIPT_STACK: usize = 2 << 20;
const THREAD_STACK: usize = 16 << 20;
/// A script that prints faster than it is heard waits.
const BACKLOG: usize = 16;

/// What the script's side says.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(super) enum Message {
    Print { text: String },
    Ask { id: u64, request: Request },
    Returned,
    Threw { text: String },
    Stuck,
    Exhausted,
}

pub(super) type Outbox = tokio::sync::mpsc::Sender<Message>;

/// A running script. Dropping it stops the script, even in an endless loop.
pub(super) struct Engine {
    messages: tokio::sync::mpsc::Receiver<Message>,
    answers: mpsc::Sender<String>,
    is_stopped: Arc<AtomicBool>,
}

struct Thread {
    code: String,
    outbox: Outbox,
    answers: mpsc::Receiver<String>,
    is_stopped: Arc<AtomicBool>,
}

impl Engine {
    pub(super) fn start(code: String, workspace: PathBuf) -> Result<Self> {
        let ((outbox, messages), (answers, inbox)) = (tokio::sync::mpsc::channel(BACKLOG), mpsc::channel());
        let is_stopped = Arc::<AtomicBool>::default();
        let thread = Thread { code, outbox, answers: inbox, is_stopped: is_stopped.clone() };
        let builder = std::thread::Builder::new().name("tabyard-script".to_owned()).stack_size(THREAD_STACK);
        builder.spawn(move || drop(thread.outbox.blocking_send(thread.run(workspace)))).map_err(|error| {
            Error::new(
                ErrorCode::ProviderError,
                format!("The engine did not start: {error}"),
                "Check the process's limits",
            )
        })?;
        Ok(Self { messages, answers, is_stopped })
    }

    pub(super) async fn next(&mut self) -> Message {
        self.messages.recv().await.unwrap_or_else(|| Message::Threw { text: "The engine has ended.".to_owned() })
    }

    pub(super) fn answer(&self, id: u64, answer: ScriptReply) {
        let _ = self.answers.send(json!({ "id": id, "answer": answer }).to_string());
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }
}

impl Thread {
    /// Gives the reason why it cannot go on. A script that has ended by itself has said so before.
    fn run(&self, workspace: PathBuf) -> Message {
        let Ok((context, runtime)) = Runtime::new().and_then(|runtime| Ok((Context::full(&runtime)?, runtime))) else {
            return Message::Exhausted;
        };
        runtime.set_memory_limit(MEMORY_LIMIT);
        runtime.set_max_stack_size(SCRIPT_STACK);
        runtime.set_loader(Modules::new(workspace.clone()), Modules::new(workspace));
        let is_stopped = self.is_stopped.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || is_stopped.load(Ordering::Relaxed))));
        let ended = context.with(|ctx| self.take_turns(&ctx).catch(&ctx).map_or_else(ending, |()| Message::Stuck));
        // With its memory full, a script cannot even report that.
        let is_full = runtime.memory_usage().malloc_size > (MEMORY_LIMIT / 10 * 9) as i64;
        if is_full { Message::Exhausted } else { ended }
    }

    fn take_turns(&self, ctx: &Ctx<'_>) -> rquickjs::Result<()> {
        let main = self.begin(ctx)?;
        let (patience, take_turn): (Function<'_>, Function<'_>) = (main.get("patience")?, main.get("takeTurn")?);
        let (never, ..) = Promise::new(ctx)?;
        loop {
            // Waiting for it runs the microtasks until there are none.
            match never.finish::<()>() {
                Err(rquickjs::Error::WouldBlock) => {}
                failed => failed?,
            }
            let Some(milliseconds) = patience.call::<_, Option<f64>>(())? else { return Ok(()) };
            match self.answers.recv_timeout(Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or(Duration::MAX))
            {
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                answer => take_turn.call::<_, ()>((answer.ok(),))?,
            }
        }
    }

    /// Starts the script, and gives the exports of `main.js`.
    fn begin<'js>(&self, ctx: &Ctx<'js>) -> rquickjs::Result<Object<'js>> {
        ctx.globals().set("natives", natives(ctx, self.outbox.clone())?)?;
        let main: Object<'js> = Module::import(ctx, ENTRY)?.finish()?;
        let mut options = EvalOptions::default();
        (options.filename, options.strict) = (Some(SCRIPT_NAME.to_owned()), false);
        // It starts on the first line, so that the lines in a stack are the caller's.
        let script: Function<'js> = ctx.eval_with_options(format!("(async () => {{{}\n}})", self.code), options)?;
        main.get::<_, Function<'js>>("run")?.call::<_, ()>((script,))?;
        Ok(main)
    }
}

/// For what `main.js` could not catch: a syntax error, or a lack of memory.
fn ending(thrown: CaughtError<'_>) -> Message {
    if let CaughtError::Exception(error) = &thrown
        && matches!(error.message().as_deref(), Some("out of memory" | "string too long"))
    {
        return Message::Exhausted;
    }
    let text = thrown.to_string();
    Message::Threw { text: text.trim_end().lines().filter(|line| !line.contains(OURS)).collect::<Vec<_>>().join("\n") }
}
