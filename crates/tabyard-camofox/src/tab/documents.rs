//! The engine's documents in the host's terms, and the operations that are sent to them.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use futures_util::FutureExt;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tabyard_core::Error;
use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, DocumentId, Fault, Navigation, TabEvent};
use tabyard_page::{ElementId, Reason};

use super::CamofoxTab;
use crate::host::{self, Operation, Realm, ScriptEnding};
use crate::random_name;

const DEEPEST_FRAME: usize = 10;

pub(super) struct Documents {
    /// It has no realm until the tab has been looked at.
    pub(super) top: DocumentId,
    /// Why the policy forbids the page, to which a redirect or a link has led.
    pub(super) refusal: Option<Error>,
    /// Each with the number of frames around it.
    realms: HashMap<DocumentId, (Realm, usize)>,
}

impl Default for Documents {
    fn default() -> Self {
        Self { top: DocumentId::fresh(), refusal: None, realms: HashMap::new() }
    }
}

impl Documents {
    /// Makes this realm the top document. Gives the document that it replaces.
    pub(super) fn replace_top(&mut self, id: String) -> Option<DocumentId> {
        let replaced = self.realms.remove(&self.top).map(|_| std::mem::replace(&mut self.top, DocumentId::fresh()));
        self.realms = HashMap::from([(self.top, (Realm { id, origin: None }, 0))]);
        replaced
    }

    fn realm(&self, document: DocumentId) -> Attempt<Realm> {
        match (&self.refusal, self.realms.get(&document)) {
            (Some(refusal), _) => Err(refusal.clone().into()),
            (None, known) => Ok(known.ok_or(Reason::Gone)?.0.clone()),
        }
    }
}

impl CamofoxTab {
    pub(super) async fn ask<T: DeserializeOwned>(&self, document: DocumentId, operation: Operation<T>) -> Attempt<T> {
        Operation::decode(&self.ask_for_text(document, operation).await?)
    }

    pub(super) async fn ask_for_text<T>(&self, document: DocumentId, operation: Operation<T>) -> Attempt<String> {
        self.posts_sent().await;
        // Only a look tells that a navigation has led nowhere.
        if lock(&self.documents).realms.is_empty()
            || self.state.read(|status| status.navigation == Navigation::InFlight)
        {
            self.look().await?;
        }
        let realm = lock(&self.documents).realm(document)?;
        if let Some(answer) = self.once_at_rest(self.host.send(&self.remote, &realm, operation)).await? {
            return Ok(answer);
        }
        // The next try must find the document that has taken this one's place.
        self.look().await?;
        if lock(&self.documents).top != document {
            lock(&self.documents).realms.remove(&document);
            self.state.apply(TabEvent::DocumentEnded(document));
        }
        Err(Reason::Gone.into())
    }

    /// Sends an operation in a task of its own, ahead of any later one.
    pub(super) fn post_operation<T: 'static>(&self, document: DocumentId, operation: Operation<T>) {
        let (Some(tab), Ok(runtime)) = (self.itself.upgrade(), tokio::runtime::Handle::try_current()) else { return };
        let Ok(realm) = lock(&self.documents).realm(document) else { return };
        let mut posts = lock(&self.posts);
        let earlier = posts.clone();
        let task = runtime.spawn(async move {
            earlier.await;
            let _ = tab.once_at_rest(tab.host.send(&tab.remote, &realm, operation)).await;
        });
        *posts = task.map(drop).boxed().shared();
    }

    pub(super) fn posts_sent(&self) -> impl Future<Output = ()> + use<> {
        lock(&self.posts).clone()
    }

    /// `None` if the frame is of another origin, or lies too deep.
    pub(super) async fn document_in(&self, parent: DocumentId, frame: ElementId) -> Attempt<Option<DocumentId>> {
        let depth = lock(&self.documents).realms.get(&parent).map_or(0, |(_, depth)| *depth) + 1;
        if depth > DEEPEST_FRAME {
            return Ok(None);
        }
        let Some(id) = self.ask(parent, Operation::enter(frame)).await? else { return Ok(None) };
        let realms = &mut lock(&self.documents).realms;
        let known = realms.iter().find(|(_, (realm, _))| realm.id == id).map(|(document, _)| *document);
        let document = known.unwrap_or_else(DocumentId::fresh);
        realms.entry(document).or_insert((Realm { id, origin: None }, depth));
        Ok(Some(document))
    }

    /// Reads the page's origin, which every frame within reach shares, and sends no other origin's page an operation
    /// for this document from now on.
    pub(super) async fn pin_origin(&self, document: DocumentId) -> Attempt<String> {
        let origin = self.once_at_rest(host::origin(&self.remote)).await?;
        let mut documents = lock(&self.documents);
        let (realm, _) = documents.realms.get_mut(&document).ok_or(Reason::Gone)?;
        let is_as_pinned = *realm.origin.get_or_insert_with(|| origin.clone()) == origin;
        Ok(is_as_pinned.then_some(origin).ok_or(Reason::Gone)?)
    }

    /// The script outlives the request that starts it, since the server closes a tab whose request is slow.
    pub(super) async fn run_to_its_end(&self, top: DocumentId, source: &str) -> Attempt<Result<Value, String>> {
        let name = random_name()?;
        let mut ending = self.ask(top, Operation::start_script(&name, source)).await?;
        loop {
            self.may_be_leaving.store(true, Ordering::Relaxed);
            match ending {
                Some(ScriptEnding::Returned(value)) => return Ok(Ok(value)),
                Some(ScriptEnding::Threw(words)) => return Ok(Err(words)),
                None => {
                    let awaited = self.ask(top, Operation::await_script(&name)).await;
                    ending = awaited.map_err(|fault| if fault.is_gone() { Fault::Overtaken } else { fault })?;
                }
            }
        }
    }
}
