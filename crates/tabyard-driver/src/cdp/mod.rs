//! A CDP client that knows ids, sessions and raw JSON, and nothing about pages.
//!
//! Events go to their listener before the next message is read. Whoever gets an answer therefore
//! sees the effect of every event that the browser sent before it.

mod envelope;

use std::collections::HashMap;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use futures_util::FutureExt;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tabyard_core::action::{CdpAnswer, CdpRejection};
use tabyard_core::internal::lock;
use tabyard_core::{Error, ErrorCode};
use tabyard_engine::{Attempt, Fault, Rejection};
use tabyard_transport::{MAX_MESSAGE_BYTES, Outbox};
use tokio::sync::oneshot;

use self::envelope::{Failure, Message, Refusal, Reply};

/// Must not block, since it runs on the task that reads the connection. Gives `None` for an event
/// that it cannot read or has no use for.
type Listener = Arc<dyn Fn(&Channel, &Event<'_>) -> Option<()> + Send + Sync>;

/// One CDP session, or the browser itself.
#[derive(Clone)]
pub(crate) struct Channel {
    client: Arc<Client>,
    session: Option<Arc<str>>,
}

struct Client {
    outbox: Outbox,
    routes: Mutex<Routes>,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    waiting: HashMap<u64, Waiter>,
    listeners: HashMap<Option<Arc<str>>, Listener>,
}

struct Waiter {
    session: Option<Arc<str>>,
    take: Box<dyn FnOnce(Reply) + Send>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Command<'a> {
    id: u64,
    method: &'a str,
    params: &'a Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a str>,
}

pub(crate) struct Event<'a> {
    pub(crate) method: &'a str,
    /// In bytes.
    pub(crate) size: usize,
    pub(crate) params: &'a RawValue,
}

impl Event<'_> {
    /// The fields that the caller uses. `None` if they are not there.
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.get()).inspect_err(|_| tracing::debug!(self.method, "unreadable event")).ok()
    }
}

impl Channel {
    /// From now on, the connection ends if the browser leaves a ping unanswered for long.
    pub(crate) fn expect_answers(&self) {
        self.client.outbox.expect_answers();
    }

    /// The channel of a session that was attached with `flatten`.
    pub(crate) fn child(&self, session: &str) -> Self {
        Self { client: self.client.clone(), session: Some(session.into()) }
    }

    /// The parameters that make its parent leave it.
    pub(crate) fn as_session(&self) -> Value {
        json!({ "sessionId": self.session.as_deref() })
    }

    /// Sends a command at once, so that several can be under way before any is awaited.
    pub(crate) fn ask<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> PendingAnswer<T> {
        let (answer, receiver) = oneshot::channel();
        let take = Box::new(|reply| drop(answer.send(reply)));
        let id = self.write(method, &params, Some(Waiter { session: self.session.clone(), take }));
        PendingAnswer { client: self.client.clone(), id, method, receiver, value: PhantomData }
    }

    /// Sends a caller's own command, whose rejection is an answer too.
    pub(crate) async fn pass_on(&self, method: &str, params: &Value) -> Attempt<CdpAnswer> {
        let (answer, receiver) = oneshot::channel();
        let take = Box::new(|reply| drop(answer.send(reply)));
        let id = self.write(method, params, Some(Waiter { session: self.session.clone(), take }));
        let _unless_answered = tabyard_engine::OnDrop(|| drop(lock(&self.client.routes).waiting.remove(&id)));
        match receiver.await.map_err(|_| self.silence())? {
            Err(Failure::Refused(Refusal { code, message, data })) => {
                Ok(CdpAnswer::new(Value::Null).rejection(Some(CdpRejection::new(code, message, data))))
            }
            reply => decode("the command", reply).map(CdpAnswer::new),
        }
    }

    /// Sends a command whose answer matters even if its caller is cancelled. `take` must not block, and
    /// is dropped if no answer can come.
    pub(crate) fn then<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
        take: impl FnOnce(Attempt<T>) + Send + 'static,
    ) {
        let take = Box::new(move |reply| take(decode(method, reply)));
        self.write(method, &params, Some(Waiter { session: self.session.clone(), take }));
    }

    /// Why a command will never be answered.
    pub(crate) fn silence(&self) -> Fault {
        self.client.silence()
    }

    /// Sends a command whose answer only says that it is done.
    pub(crate) fn send(&self, method: &'static str, params: Value) -> impl Future<Output = Attempt<()>> + use<> {
        let answer = self.ask::<IgnoredAny>(method, params);
        async move { answer.await.map(drop) }
    }

    /// Sends a command and ignores its answer.
    pub(crate) fn post(&self, method: &'static str, params: Value) {
        self.write(method, &params, None);
    }

    fn write(&self, method: &str, params: &Value, waiter: Option<Waiter>) -> u64 {
        let id = {
            let mut routes = lock(&self.client.routes);
            routes.last_id += 1;
            let id = routes.last_id;
            routes.waiting.extend(waiter.filter(|_| self.is_open()).map(|waiter| (id, waiter)));
            id
        };
        tracing::trace!(id, method, "command");
        if let Ok(text) = serde_json::to_string(&Command { id, method, params, session_id: self.session.as_deref() }) {
            self.client.outbox.send(text);
        }
        id
    }

    pub(crate) fn listen(&self, listener: impl Fn(&Self, &Event<'_>) -> Option<()> + Send + Sync + 'static) {
        lock(&self.client.routes).listeners.insert(self.session.clone(), Arc::new(listener));
    }

    /// Fails this channel's waiting commands, which a crashed or detached target never answers.
    pub(crate) fn fail_waiting(&self) {
        lock(&self.client.routes).waiting.retain(|_, waiter| waiter.session != self.session);
    }

    /// Forgets a channel whose target has detached.
    pub(crate) fn retire(&self) {
        let listener = lock(&self.client.routes).listeners.remove(&self.session);
        drop(listener);
        self.fail_waiting();
    }

    pub(crate) fn is_open(&self) -> bool {
        self.client.outbox.is_open()
    }

    /// Resolves when the connection has ended.
    pub(crate) async fn closed(&self) {
        self.client.outbox.closed().await;
    }
}

impl tabyard_transport::Client for Channel {
    fn new(outbox: Outbox) -> Self {
        Self { client: Arc::new(Client { outbox, routes: Mutex::default() }), session: None }
    }

    fn ping(&self) -> impl Future<Output = ()> + use<> {
        self.send("Browser.getVersion", json!({})).map(drop)
    }

    fn close_browser(&self) -> impl Future<Output = ()> {
        self.send("Browser.close", json!({})).map(drop)
    }

    fn is_waiting(&self) -> bool {
        !lock(&self.client.routes).waiting.is_empty()
    }

    fn on_closed(&self) {
        let routes = std::mem::take(&mut *lock(&self.client.routes));
        drop(routes);
    }

    fn receive(&self, message: Vec<u8>) {
        let text = envelope::text_of(message);
        match Message::parse(&text) {
            Some(Message::Answer { id, reply }) => {
                tracing::trace!(id, failed = reply.is_err(), "answer");
                let waiter = lock(&self.client.routes).waiting.remove(&id);
                if let Some(Waiter { take, .. }) = waiter {
                    take(reply);
                }
            }
            Some(Message::Event { method, session, params }) => {
                tracing::trace!(method, "event");
                let channel = Self { client: self.client.clone(), session: session.map(Arc::from) };
                let listener = lock(&self.client.routes).listeners.get(&channel.session).cloned();
                if let Some(listener) = listener {
                    listener(&channel, &Event { method: &method, params, size: text.len() });
                }
            }
            None => tracing::warn!(bytes = text.len(), "the browser sent something that is not CDP"),
        }
    }
}

impl PartialEq for Channel {
    fn eq(&self, other: &Self) -> bool {
        self.session == other.session
    }
}

impl Client {
    fn silence(&self) -> Fault {
        if self.outbox.is_open() { Fault::Detached } else { self.outbox.loss().into() }
    }
}

/// A command's answer to come. Dropping it abandons the answer, not the command.
#[must_use]
pub(crate) struct PendingAnswer<T> {
    client: Arc<Client>,
    id: u64,
    method: &'static str,
    receiver: oneshot::Receiver<Reply>,
    value: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Future for PendingAnswer<T> {
    type Output = Attempt<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Attempt<T>> {
        Poll::Ready(match ready!(Pin::new(&mut self.receiver).poll(context)) {
            Ok(reply) => decode(self.method, reply),
            Err(_) => Err(self.client.silence()),
        })
    }
}

fn decode<T: DeserializeOwned>(method: &'static str, reply: Reply) -> Attempt<T> {
    let result = reply.map_err(|failure| match failure {
        Failure::Refused(Refusal { code, message, .. }) => rejected(method, code, message),
        Failure::TooLarge => {
            let message = format!("The browser's answer is larger than {} MiB", MAX_MESSAGE_BYTES >> 20);
            Error::new(ErrorCode::QuotaExceeded, message, "Ask for less at once").into()
        }
    })?;
    serde_json::from_str(result.get()).map_err(|_| rejected(method, 0, "its answer has an unexpected form".to_owned()))
}

fn rejected(method: &str, code: i64, text: String) -> Fault {
    let message = format!("The browser refused {method}: {text}");
    let error = Error::new(ErrorCode::CdpError, message, "Try again; if that fails too, navigate afresh");
    Fault::Rejected(Box::new(Rejection { status: None, code: code.to_string(), text, error }))
}

impl<T> Drop for PendingAnswer<T> {
    fn drop(&mut self) {
        lock(&self.client.routes).waiting.remove(&self.id);
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

    use super::*;

    fn connected() -> (Channel, DuplexStream) {
        let (ours, theirs) = tokio::io::duplex(1 << 16);
        let (reader, writer) = tokio::io::split(ours);
        let (browser, traffic) = tabyard_transport::Transport::pipe(reader, writer).start();
        tokio::spawn(traffic);
        (browser, theirs)
    }

    #[tokio::test]
    async fn answers_find_their_command_through_noise() {
        let (browser, mut peer) = connected();
        let (first, second) = (browser.ask::<Value>("A.a", json!({})), browser.send("B.b", json!({})));
        let messages = [
            r#"not JSON"#,
            r#"{"id":99}"#,
            r#"{"id":2,"error":{"message":"No"}}"#,
            r#"{"id":1,"result":"\ud83d","new":1}"#,
            "",
        ];
        peer.write_all(messages.join("\0").as_bytes()).await.unwrap();

        assert_eq!(first.await.unwrap(), "\u{fffd}");
        assert_eq!(Error::from(second.await.unwrap_err()).message(), "The browser refused B.b: No.");
    }

    #[tokio::test]
    async fn a_lost_connection_fails_waiting_and_later_commands() {
        let (browser, peer) = connected();
        let waiting = browser.child("tab").send("A.a", json!({}));
        drop(peer);
        assert_eq!(Error::from(waiting.await.unwrap_err()).code(), ErrorCode::SessionLost);
        assert_eq!(Error::from(browser.send("A.a", json!({})).await.unwrap_err()).code(), ErrorCode::SessionLost);
    }

    #[tokio::test]
    async fn an_answer_past_the_limit_fails_only_its_own_command() {
        let (browser, mut peer) = connected();
        let (large, next) = (browser.send("A.a", json!({})), browser.send("B.b", json!({})));
        let filling = vec![b'x'; MAX_MESSAGE_BYTES];
        for part in [br#"{"id":1,"result":""#.as_slice(), &filling, b"\"}\0{\"id\":2}\0"] {
            peer.write_all(part).await.unwrap();
        }
        let refusal = Error::from(large.await.unwrap_err());
        assert!(refusal.headline().starts_with("[QUOTA_EXCEEDED] The browser's answer is larger than 256 MiB"));
        next.await.unwrap();
    }

    #[tokio::test(start_paused = true)]
    async fn a_browser_may_take_long_over_a_command_but_not_over_a_ping() {
        let (browser, peer) = connected();
        browser.expect_answers();
        let mut waiting = std::pin::pin!(browser.send("A.a", json!({})));
        let mut peer = BufReader::new(peer);
        let answer_pings = async {
            for _ in 0..100 {
                peer.read_until(0, &mut Vec::new()).await.unwrap();
                peer.write_all(b"{\"id\":0}\0").await.unwrap();
            }
        };
        tokio::select! {
            early = &mut waiting => panic!("{early:?}"),
            () = answer_pings => {}
        }
        assert!(Error::from(waiting.await.unwrap_err()).message().contains("stopped answering"));
    }

    #[tokio::test]
    async fn a_detached_session_fails_only_its_own_commands() {
        let (browser, mut peer) = connected();
        let (gone, other) =
            (browser.child("gone").send("A.a", json!({})), browser.child("other").send("A.a", json!({})));
        browser.child("gone").retire();
        peer.write_all(b"{\"id\":2,\"result\":{}}\0").await.unwrap();
        assert!(matches!((gone.await, other.await), (Err(Fault::Detached), Ok(()))));
    }
}
