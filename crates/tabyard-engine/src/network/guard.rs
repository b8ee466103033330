//! Holding a session's requests against its policy, before a gate does or where there is none.
//!
//! It also keeps public pages from the private addresses that the caller has opened for its own pages. That may cost a
//! pause for each request, so it begins only when a session has both a public page and an opening.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tabyard_core::event::{Event, EventKind};
use tabyard_core::internal::{Egress, ResolvedHost, SessionEgress, lock, now_ms};
use tabyard_core::policy::Route;
use tabyard_core::{Error, Policy, Result};
use tokio::sync::{OnceCell, watch};
use tokio::time::timeout;
use url::{Host, Url};

use crate::{SessionContext, SessionMemory};

const MOST_REMEMBERED: usize = 2048;
/// A page tells of a request by another way than the request itself takes, so either may come first.
const ANNOUNCEMENT_PATIENCE: Duration = Duration::from_secs(1);

/// Who has made a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    /// The caller, one of the session's private pages, or a private server's redirect.
    Private,
    /// A public server that redirects what a private page has begun, as a silent sign-in in a frame does.
    Returning,
    /// Any other.
    Public,
}

impl Sender {
    /// `Private`, or else `Public`.
    pub fn private_if(is_private: bool) -> Self {
        if is_private { Self::Private } else { Self::Public }
    }
}

/// What a request is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Anything but a document.
    Resource,
    /// An inner frame's document.
    Frame,
    /// A tab's page.
    Page {
        /// Whether the caller or a private page has opened the tab.
        is_from_private_side: bool,
    },
}

/// A request that waits for the guard's word.
#[derive(Debug, Clone, Copy)]
pub struct GuardedRequest<'a> {
    /// The adapter's name for it, which is another for each step of a redirect.
    pub id: &'a str,
    /// Its address.
    pub url: &'a Url,
    /// What it is for.
    pub purpose: Purpose,
}

/// One session's guard in one browser.
pub struct Guard {
    session: Arc<SessionContext>,
    passage: Option<Box<dyn SessionEgress>>,
    has_public_page: AtomicBool,
    judges_senders: AtomicBool,
    interception: OnceCell<()>,
    /// By a request's id: who has sent it, or who sends the next one if this is answered with a redirect.
    senders: watch::Sender<VecDeque<(String, Sender)>>,
}

impl Guard {
    /// Admits the session to the browser's gate, if there is one, for as long as this lives.
    pub fn new(session: Arc<SessionContext>, egress: Option<&dyn Egress>) -> Result<Self> {
        let memory = session.memory.clone();
        let on_block = Box::new(move |refusal: &Error| memory.record_block(refusal));
        let passage = egress.map(|egress| egress.admit(session.policy.clone(), on_block)).transpose()?;
        let (has_public_page, judges_senders, interception, senders) = Default::default();
        Ok(Self { session, passage, has_public_page, judges_senders, interception, senders })
    }

    /// The session's place at the gate.
    pub fn passage(&self) -> Option<&dyn SessionEgress> {
        self.passage.as_deref()
    }

    /// The code that the gate has for the latest failure at this address, or its refusal.
    pub fn cause_of_failure(&self, address: &str) -> Result<Option<&'static str>> {
        self.passage.as_ref().and_then(|passage| passage.cause(&Url::parse(address).ok()?)).transpose()
    }

    /// To be called before a public page can run, and whenever the caller may have opened an address.
    /// `hold_all_requests` is awaited once, when their senders begin to matter.
    pub async fn separate_senders(&self, expects_public_page: bool, hold_all_requests: impl Future<Output = ()>) {
        if !(self.has_public_page.fetch_or(expects_public_page, Ordering::AcqRel) || expects_public_page) {
            return;
        }
        if self.session.policy.has_openings() {
            self.judges_senders.store(true, Ordering::Release);
            self.interception.get_or_init(|| hold_all_requests).await;
        }
        self.passage.iter().for_each(|passage| passage.expect_public_pages());
    }

    /// Whether it matters who has sent a request.
    pub fn judges_senders(&self) -> bool {
        self.judges_senders.load(Ordering::Acquire)
    }

    /// Notes who has sent a request.
    pub fn note_sender(&self, request: String, sender: Sender) {
        self.senders.send_modify(|known| {
            known.truncate(MOST_REMEMBERED);
            known.push_front((request, sender));
        });
    }

    /// Who has sent a request, or sends the one that it is redirected to.
    pub fn sender_of(&self, request: &str) -> Sender {
        self.senders.borrow().iter().find(|(id, _)| id == request).map_or(Sender::Public, |(_, sender)| *sender)
    }

    /// The same for a request whose sender may be about to be noted.
    pub async fn sender_once_noted(&self, request: &str) -> Sender {
        let mut changes = self.senders.subscribe();
        let _ =
            timeout(ANNOUNCEMENT_PATIENCE, changes.wait_for(|known| known.iter().any(|(id, _)| id == request))).await;
        self.sender_of(request)
    }

    /// Tells the gate that a private page wants this address.
    pub fn allow_private_request(&self, url: &Url) {
        self.passage.iter().for_each(|passage| passage.announce_private_request(url));
    }

    /// Judges a request by its host. `sender` is awaited only if that matters.
    pub async fn check_resource(
        &self,
        request: GuardedRequest<'_>,
        sender: impl Future<Output = Sender>,
    ) -> Result<()> {
        let (Some(host), policy) = (request.url.host().map(|host| host.to_owned()), &self.session.policy) else {
            return Ok(());
        };
        policy.check_name(&host)?;
        let addresses =
            if let Host::Domain(name) = &host { self.session.memory.names.resolve(name).await } else { Vec::new() };
        policy.check_connection(&host, &addresses)?;
        self.check_sender(request, &ResolvedHost::new(host, &addresses), sender).await
    }

    /// Judges a request for a document, and says whether that is a public one.
    pub async fn check_document(
        &self,
        request: GuardedRequest<'_>,
        route: Route,
        sender: impl Future<Output = Sender>,
    ) -> Result<bool> {
        let policy = &self.session.policy;
        let Some(place) = policy.check_page(request.url, route).await? else { return Ok(false) };
        self.check_sender(request, &place, sender).await?;
        policy.note_page(&place);
        Ok(!policy.is_private_page(request.url.as_str()))
    }

    /// Refuses a request to a private place unless a private page has made it, or it takes a tab back.
    async fn check_sender(
        &self,
        GuardedRequest { id, url, purpose }: GuardedRequest<'_>,
        place: &ResolvedHost,
        sender: impl Future<Output = Sender>,
    ) -> Result<()> {
        let policy = &self.session.policy;
        let (is_private, is_document) = (policy.is_for_private_pages(place), purpose != Purpose::Resource);
        let sender = match is_private || is_document {
            _ if !self.has_public_page.load(Ordering::Acquire) => Sender::Private,
            true => sender.await,
            false => Sender::Public,
        };
        if !is_private {
            if sender != Sender::Public && is_document {
                self.note_sender(id.to_owned(), Sender::Returning);
            }
            return Ok(());
        }
        let may_return =
            (is_document && sender == Sender::Returning) || purpose == Purpose::Page { is_from_private_side: true };
        match sender {
            Sender::Private if matches!(purpose, Purpose::Page { .. }) => policy.note_return_address(url),
            Sender::Private => {}
            _ if may_return && policy.is_return_address(url) => {}
            _ => return Err(Policy::refuse_public_sender(place.host())),
        }
        self.note_sender(id.to_owned(), Sender::Private);
        self.allow_private_request(url);
        Ok(())
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").finish_non_exhaustive()
    }
}

impl SessionMemory {
    /// A connection or a worker does not tell its tab, so its block is put down to the one last used.
    pub fn record_block(&self, refusal: &Error) {
        let tab = lock(&self.latest_tab).clone().unwrap_or_else(|| "".into());
        self.events.record(Event::new(tab, EventKind::RequestBlocked, words_of_block(refusal)).time_ms(now_ms()));
    }
}

/// A refusal as an event's text, all of which counts as the page's.
pub(super) fn words_of_block(refusal: &Error) -> String {
    [refusal.message(), refusal.hint()].into_iter().chain(refusal.page_text()).collect::<Vec<_>>().join(" ")
}
