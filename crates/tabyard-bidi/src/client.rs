//! A BiDi client that knows ids and raw JSON, and nothing about pages.
//!
//! Events go to the listener before the next message is read. Whoever gets an answer therefore sees the effect of every
//! event that the browser sent before it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use futures_util::FutureExt;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode};
use tabyard_engine::{Attempt, Fault, OnDrop, Rejection, Sent};
use tabyard_transport::Outbox;
use tokio::sync::oneshot;

/// The code of a command for a tab or frame that the browser no longer has.
const NO_SUCH_FRAME: &str = "no such frame";

type Listener = Box<dyn Fn(&Event<'_>) -> Option<()> + Send + Sync>;
type Reply = Result<Box<RawValue>, (String, String)>;

#[derive(Clone)]
pub(crate) struct Client(Arc<Inner>);

struct Inner {
    outbox: Outbox,
    commands: Mutex<Commands>,
    listener: OnceLock<Listener>,
}

#[derive(Default)]
struct Commands {
    last_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Reply>>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<u64>,
    result: Option<Box<RawValue>>,
    error: Option<String>,
    #[serde(default)]
    message: String,
    #[serde(default)]
    method: &'a str,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

pub(crate) struct Event<'a> {
    pub(crate) method: &'a str,
    params: &'a RawValue,
}

impl Event<'_> {
    /// The fields that the caller uses. `None` if they are not there.
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.get()).inspect_err(|_| tracing::debug!(self.method, "unreadable event")).ok()
    }
}

impl Client {
    /// Sends a command at once. Dropping the future abandons the answer, not the command.
    pub(crate) fn ask<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Attempt<T>> + use<T> {
        let ((answer, reply), mut commands) = (oneshot::channel(), lock(&self.0.commands));
        commands.last_id += 1;
        let (id, inner) = (commands.last_id, self.0.clone());
        commands.waiting.extend(self.0.outbox.is_open().then_some((id, answer)));
        tracing::trace!(id, method, "command");
        self.0.outbox.send(format!(r#"{{"id":{id},"method":"{method}","params":{params}}}"#));

        let (client, forget) = (self.clone(), OnDrop(move || drop(lock(&inner.commands).waiting.remove(&id))));
        async move {
            let reply = reply.await.map_err(|_| client.outbox().loss())?;
            drop(forget);
            let result = reply.map_err(|(code, text)| rejected(method, code, text))?;
            serde_json::from_str(result.get())
                .map_err(|_| rejected(method, "its answer has an unexpected form".to_owned(), String::new()))
        }
    }

    /// The same for a command whose answer only says that it is done.
    pub(crate) fn send(&self, method: &'static str, params: Value) -> Sent {
        self.ask::<IgnoredAny>(method, params).map(|answer| answer.map(drop)).boxed()
    }

    /// Sends a command and ignores its answer.
    pub(crate) fn post(&self, method: &'static str, params: Value) {
        drop(self.ask::<IgnoredAny>(method, params));
    }

    /// The listener must not block. It gives `None` for an event that it cannot read or has no use for.
    pub(crate) fn listen(&self, listener: impl Fn(&Event<'_>) -> Option<()> + Send + Sync + 'static) {
        let _ = self.0.listener.set(Box::new(listener));
    }

    pub(crate) fn outbox(&self) -> &Outbox {
        &self.0.outbox
    }
}

impl tabyard_transport::Client for Client {
    fn new(outbox: Outbox) -> Self {
        Self(Arc::new(Inner { outbox, commands: Mutex::default(), listener: OnceLock::new() }))
    }

    fn receive(&self, mut bytes: Vec<u8>) {
        self.0.outbox.acknowledge();
        tabyard_page::mend_surrogates(&mut bytes);
        match serde_json::from_slice(&bytes) {
            Ok(Message { id: Some(id), result, error, message, .. }) => {
                tracing::trace!(id, error, "answer");
                let waiting = lock(&self.0.commands).waiting.remove(&id);
                let _ = waiting.map(|answer| {
                    answer.send(error.map_or(Ok(result.unwrap_or_default()), |code| Err((code, message))))
                });
            }
            Ok(Message { method, params: Some(params), .. }) => {
                tracing::trace!(method, "event");
                self.0.listener.get().and_then(|listener| listener(&Event { method, params }));
            }
            _ => tracing::warn!(bytes = bytes.len(), "the browser sent something that is not BiDi"),
        }
    }

    fn ping(&self) -> impl Future<Output = ()> + use<> {
        self.send("session.status", json!({})).map(drop)
    }

    fn close_browser(&self) -> impl Future<Output = ()> {
        self.send("browser.close", json!({})).map(drop)
    }

    fn is_waiting(&self) -> bool {
        !lock(&self.0.commands).waiting.is_empty()
    }

    fn on_closed(&self) {
        lock(&self.0.commands).waiting.clear();
    }
}

fn rejected(method: &str, code: String, text: String) -> Fault {
    if code == NO_SUCH_FRAME {
        return Fault::Detached;
    }
    // Its words may quote what was typed.
    let error = Error::new(
        ErrorCode::ProviderError,
        format!("Firefox refused {method}: {code}"),
        "Try again; if that fails too, navigate afresh",
    );
    let error = if method.starts_with("input.") { error } else { error.with_page_text(text.clone()) };
    Fault::Rejected(Box::new(Rejection { status: None, code, text, error }))
}
