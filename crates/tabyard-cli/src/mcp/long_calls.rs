//! Calls that outlast a client's patience.
//!
//! Many clients cancel a call after a minute, whatever progress it reports. Such a call is answered before that, and
//! goes on. Its result goes to the next call that repeats it, or else along with the session's next reply.

use std::sync::Mutex;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use serde_json::Value;
use tabyard::config::Setting;
use tabyard::internal::lock;
use tabyard::tools::{Draft, Reply};
use tabyard::{Config, Error, ErrorCode, Result};
use tokio::task::{JoinError, JoinSet};
use tokio::time::{Instant, sleep, timeout};

const PROGRESS_EVERY: Duration = Duration::from_secs(2);
/// Beyond these, the oldest call that nobody waits for is ended.
const MOST_UNATTENDED: usize = 64;

static PATIENCE: Setting<Duration> = Setting::new(
    "mcp.patience",
    "After this, an MCP call is answered as still running, and goes on. Keep it under the client's timeout.",
)
.env(&["TABYARD_MCP_PATIENCE"])
.default_value("50");

tabyard::register_settings!(PATIENCE);

pub(crate) struct LongCalls {
    patience: Duration,
    unattended: Mutex<Vec<RunningCall>>,
}

struct RunningCall {
    name: String,
    arguments: Value,
    /// Its one task, which ends when this is dropped.
    task: JoinSet<Reply>,
}

/// A call's reply, and those of its session's earlier calls that have ended meanwhile.
pub(super) struct Replies {
    pub(super) reply: Reply,
    pub(super) earlier: Vec<Reply>,
}

impl LongCalls {
    pub(crate) fn from_config(config: &Config) -> Result<Self> {
        Ok(Self { patience: config.require(&PATIENCE)?, unattended: Mutex::default() })
    }

    pub(super) fn another(&self) -> Self {
        Self { patience: self.patience, unattended: Mutex::default() }
    }

    /// `call` is made unless the same call is still owed its reply.
    pub(super) async fn answer(
        &self,
        name: String,
        arguments: Value,
        call: impl Future<Output = Reply> + Send + 'static,
    ) -> Replies {
        let is_same = |other: &mut RunningCall| other.name == name && other.arguments == arguments;
        let (repeated, session) = (lock(&self.unattended).extract_if(.., is_same).next(), arguments["session"].clone());
        let mut running = repeated.unwrap_or_else(|| RunningCall { name, arguments, task: JoinSet::from_iter([call]) });
        let reply = match timeout(self.patience, running.task.join_next()).await {
            Ok(ended) => reply_of(ended),
            Err(_) => {
                let (reply, mut unattended) = (running.still_running(), lock(&self.unattended));
                let surplus = (unattended.len() + 1).saturating_sub(MOST_UNATTENDED);
                unattended.drain(..surplus);
                unattended.push(running);
                return Replies { reply, earlier: Vec::new() };
            }
        };
        Replies { reply, earlier: self.take_ended(&session) }
    }

    fn take_ended(&self, session: &Value) -> Vec<Reply> {
        let mut replies = Vec::new();
        lock(&self.unattended).retain_mut(|call| {
            let ended = (call.arguments["session"] == *session).then(|| call.task.try_join_next()).flatten();
            let Some(mut reply) = ended.map(|ended| reply_of(Some(ended))) else { return true };
            reply.text =
                format!("The earlier {} call has ended meanwhile, so do not repeat it:\n{}", call.name, reply.text);
            replies.push(reply);
            false
        });
        replies
    }
}

impl RunningCall {
    fn still_running(&self) -> Reply {
        let message = format!("{} is still running, and has not failed", self.name);
        let hint =
            "For its result, call it again with exactly the same arguments. That does not start it a second time";
        Draft::failure(&Error::new(ErrorCode::Timeout, message, hint)).finish()
    }
}

fn reply_of(ended: Option<Result<Reply, JoinError>>) -> Reply {
    ended.and_then(Result::ok).unwrap_or_else(|| {
        let error = Error::new(ErrorCode::ProviderError, "The call has ended without a reply", "Look at the page");
        Draft::failure(&error).finish()
    })
}

/// Tells a client that has asked for it, every few seconds, how long the work has taken.
pub(super) async fn with_progress<T>(work: impl Future<Output = T>, context: &RequestContext<RoleServer>) -> T {
    let Some(token) = context.meta.get_progress_token() else { return work.await };
    let (started, mut work) = (Instant::now(), std::pin::pin!(work));
    loop {
        tokio::select! {
            done = &mut work => return done,
            () = sleep(PROGRESS_EVERY) => {
                let seconds = started.elapsed().as_secs();
                let progress = ProgressNotificationParam::new(token.clone(), seconds as f64);
                let _ = context.peer.notify_progress(progress.with_message(format!("Running for {seconds} s"))).await;
            }
        }
    }
}
