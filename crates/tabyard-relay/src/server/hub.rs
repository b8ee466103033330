//! Who is connected, which client holds which tab, and what the extension has yet to answer.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use serde::Serialize;
use serde_json::json;
use tabyard_core::internal::lock;
use tokio::sync::watch;

use super::downloads::DownloadDestination;
use super::guard::{CommandRule, Sites};
use super::mailbox::{Inbox, Outbox, mailbox};
use super::wire::{DownloadId, Hello, Outgoing, Target, ToExtension};

#[derive(Clone)]
pub(super) struct SharedHub(Arc<Mutex<Hub>>);

impl SharedHub {
    pub(super) fn lock(&self) -> MutexGuard<'_, Hub> {
        lock(&self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ClientId(u64);

/// Tells one of an extension's sockets from the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct SocketId(u64);

pub(super) struct Hub {
    pub(super) extension: Option<Extension>,
    pub(super) clients: HashMap<ClientId, Client>,
    pub(super) holds: HashMap<Target, Hold>,
    /// The tab of each CDP session, a frame's or worker's included.
    pub(super) sessions: HashMap<String, Target>,
    pub(super) awaited: HashMap<u64, (PendingCommand, Awaited)>,
    pub(super) downloads: HashMap<DownloadId, (ClientId, PathBuf)>,
    last_number: u64,
    browser: watch::Sender<Option<String>>,
}

pub(super) struct Extension {
    pub(super) hello: Hello,
    socket_id: SocketId,
    outbox: Outbox,
    /// While its worker is stopped, calls wait here for the next one.
    unread: Option<Inbox>,
}

pub(super) struct Client {
    outbox: Outbox,
    pub(super) sites: Sites,
    pub(super) download_destination: DownloadDestination,
}

pub(super) struct Hold {
    pub(super) client: ClientId,
    pub(super) is_adopted: bool,
    /// The id that we made up for the tab's session, once the client has attached.
    pub(super) session: Option<String>,
    /// An adopted tab's latest popups, which the client may take as its own.
    pub(super) offered: VecDeque<Target>,
}

impl Hold {
    pub(super) fn new(client: ClientId, is_adopted: bool) -> Self {
        Self { client, is_adopted, session: None, offered: VecDeque::new() }
    }
}

/// A command that waits for its answer.
#[derive(Clone, Copy)]
pub(super) struct PendingCommand {
    pub(super) client: ClientId,
    pub(super) id: u64,
}

/// What to make of the extension's answer.
pub(super) enum Awaited {
    Result(CommandRule),
    List,
    NewTab,
    Attachment { target: Target, opener: Option<Target>, url: String },
    Release(Target),
}

impl Hub {
    /// Also gives the name of the browser that is connected at any time.
    pub(super) fn shared() -> (SharedHub, watch::Receiver<Option<String>>) {
        let (browser, watcher) = watch::channel(None);
        let hub = Self {
            extension: None,
            clients: HashMap::new(),
            holds: HashMap::new(),
            sessions: HashMap::new(),
            awaited: HashMap::new(),
            downloads: HashMap::new(),
            last_number: 0,
            browser,
        };
        (SharedHub(Arc::new(Mutex::new(hub))), watcher)
    }

    pub(super) fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    /// `None` if another browser is connected: sessions must not find themselves under another identity.
    pub(super) fn extension_connected(&mut self, hello: Hello) -> Option<(SocketId, Inbox)> {
        let socket_id = SocketId(self.next_number());
        let is_same = |known: &Extension| known.hello.instance == hello.instance;
        if self.extension.as_ref().is_some_and(|known| !is_same(known) && known.unread.is_none()) {
            return None;
        }
        let (outbox, inbox) = match self.extension.take().filter(is_same) {
            Some(Extension { outbox, unread: Some(inbox), .. }) => (outbox, inbox),
            // A new worker has overtaken the close of the last one's socket.
            Some(_) if !hello.targets.is_empty() => {
                self.fail_awaited();
                mailbox()
            }
            _ => {
                self.start_afresh();
                mailbox()
            }
        };
        let is_known = |target: &&Target| hello.targets.contains(target) || self.is_attaching_to(target);
        let forgotten: Vec<_> = self.holds.keys().filter(|target| !is_known(target)).cloned().collect();
        let unwanted: Vec<_> =
            hello.targets.iter().filter(|target| !self.holds.contains_key(target)).cloned().collect();
        self.browser.send_replace(Some(hello.browser.clone()));
        self.extension = Some(Extension { hello, socket_id, outbox, unread: None });
        forgotten.iter().for_each(|target| self.end_hold(target, None));
        unwanted.iter().for_each(|target| self.order(&ToExtension::Release { target }));
        Some((socket_id, inbox))
    }

    /// Keeps the sessions if there are tabs for the next worker to come back to, and says whether it does.
    pub(super) fn worker_stopped(&mut self, socket_id: SocketId, inbox: Inbox) -> bool {
        let Some(extension) =
            self.extension.as_mut().filter(|known| known.socket_id == socket_id && !self.holds.is_empty())
        else {
            return false;
        };
        extension.unread = Some(inbox);
        self.browser.send_replace(None);
        self.fail_awaited();
        true
    }

    fn is_attaching_to(&self, tab: &Target) -> bool {
        self.awaited.values().any(|(_, awaited)| matches!(awaited, Awaited::Attachment { target, .. } if target == tab))
    }

    fn fail_awaited(&mut self) {
        for (pending_command, awaited) in std::mem::take(&mut self.awaited).into_values() {
            self.conclude(pending_command, awaited, Err("the extension was restarted before it answered".to_owned()));
        }
    }

    /// Ends every session, unless the extension has connected again since this socket.
    pub(super) fn extension_disconnected(&mut self, socket_id: SocketId) {
        if self.extension.take_if(|known| known.socket_id == socket_id).is_some() {
            self.start_afresh();
        }
    }

    fn start_afresh(&mut self) {
        self.clients.clear();
        self.holds.clear();
        self.sessions.clear();
        self.awaited.clear();
        self.downloads.clear();
        self.browser.send_replace(None);
    }

    /// `None` if no extension is connected. Otherwise also gives its browser's name.
    pub(super) fn client_connected(&mut self) -> Option<(ClientId, Inbox, String)> {
        let browser = self.browser.borrow().clone()?;
        let (id, (outbox, inbox)) = (ClientId(self.next_number()), mailbox());
        self.clients.insert(
            id,
            Client { outbox, sites: Sites::default(), download_destination: DownloadDestination::default() },
        );
        Some((id, inbox, browser))
    }

    /// However a client ends, the tabs that it opened close and those that it adopted are given back.
    pub(super) fn client_disconnected(&mut self, client: ClientId) {
        self.clients.remove(&client);
        let targets: Vec<_> =
            self.holds.iter().filter(|(_, hold)| hold.client == client).map(|(target, _)| target.clone()).collect();
        for target in &targets {
            self.end_hold(target, None);
            self.order(&ToExtension::Release { target });
        }
        let downloads: Vec<_> =
            self.downloads.iter().filter(|(_, (owner, _))| *owner == client).map(|(id, _)| *id).collect();
        downloads.into_iter().for_each(|id| self.order(&ToExtension::CancelDownload { id }));
    }

    /// Forgets a tab and tells its client, with the reason if it was not closed.
    pub(super) fn end_hold(&mut self, target: &Target, reason: Option<&str>) {
        self.sessions.retain(|_, tab| tab != target);
        if let Some(Hold { client, session: Some(session), .. }) = self.holds.remove(target) {
            self.announce(
                client,
                "Target.detachedFromTarget",
                &json!({ "sessionId": session, "targetId": target, "reason": reason }),
            );
        }
    }

    /// Calls the extension, and ignores its answer.
    pub(super) fn order(&mut self, call: &ToExtension<'_>) {
        self.call(call);
    }

    pub(super) fn ask(&mut self, call: &ToExtension<'_>, pending_command: PendingCommand, awaited: Awaited) {
        match self.call(call) {
            Some(id) => drop(self.awaited.insert(id, (pending_command, awaited))),
            None => self.conclude(pending_command, awaited, Err("the extension is not taking calls".to_owned())),
        }
    }

    fn call(&mut self, call: &ToExtension<'_>) -> Option<u64> {
        #[derive(Serialize)]
        struct Numbered<'a> {
            id: u64,
            #[serde(flatten)]
            call: &'a ToExtension<'a>,
        }

        let id = self.next_number();
        let text = serde_json::to_string(&Numbered { id, call }).ok()?;
        self.extension.as_ref()?.outbox.post(text).map(|()| id)
    }

    pub(super) fn succeed(
        &mut self,
        PendingCommand { client, id }: PendingCommand,
        result: &(impl Serialize + ?Sized),
    ) {
        self.deliver(client, &Outgoing::Success { id, result });
    }

    pub(super) fn fail(&mut self, PendingCommand { client, id }: PendingCommand, message: &str) {
        self.deliver(client, &Outgoing::Failure { id, error: &json!({ "code": -32000, "message": message }) });
    }

    /// Sends an event of the browser's as a whole.
    pub(super) fn announce(&mut self, client: ClientId, method: &str, params: &serde_json::Value) {
        self.deliver(client, &Outgoing::Event { method, params, session_id: None });
    }

    /// A client that has fallen too far behind is cut off.
    pub(super) fn deliver<T: Serialize + ?Sized>(&mut self, client: ClientId, message: &Outgoing<'_, T>) {
        let sent = self.clients.get(&client).zip(serde_json::to_string(message).ok());
        if sent.is_some_and(|(client, text)| client.outbox.post(text).is_none()) {
            self.client_disconnected(client);
        }
    }
}
