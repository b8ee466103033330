//! One document of one frame, with our library in an isolated world of it.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabyard_core::policy::Route;
use tabyard_core::{Error, ErrorCode, Policy, Ref, SessionSecrets, TabId};
use tabyard_page::{Call, ElementId, Reason, read_answer};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use crate::cdp::Channel;
use crate::fault::{Fault, Step};
use crate::refs::Refs;
use crate::remote::{Evaluated, Exception, Remote, RemoteObject};
use crate::session::{Memory, Shared};
use crate::tab::judge_shown;
use crate::{Gap, lock, preload};

const ANSWER: &str = "function (call, ...nodes) { return this.answer(JSON.parse(call), ...nodes) }";
const RUN: &str = "function (call) { return this.run(JSON.parse(call)) }";

#[derive(Clone)]
pub(crate) struct Element {
    pub(crate) document: Arc<Document>,
    pub(crate) id: ElementId,
}

impl Element {
    /// The frame elements that it lies in, innermost first.
    pub(crate) fn frames(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(self.document.owner.as_ref(), |frame| frame.document.owner.as_ref())
    }
}

/// The browser's own number for a node, which is unique only within one process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, serde::Serialize)]
#[serde(transparent)]
pub(crate) struct BackendNode(u64);

pub(crate) struct Document {
    pub(crate) tab: TabId,
    pub(crate) frame: String,
    pub(crate) channel: Channel,
    /// The `<iframe>` that it fills. `None` for a tab's top document.
    pub(crate) owner: Option<Element>,
    /// The nodes whose listeners the library has been told of.
    pub(crate) known_listeners: Mutex<HashSet<BackendNode>>,
    is_isolated: bool,
    /// Where no gate stands, a document may have come past the policy, so it is judged before its first use.
    judge: Option<Arc<Policy>>,
    world: OnceCell<World>,
    root: OnceCell<Remote>,
    gone: AtomicBool,
    itself: Weak<Self>,
    secrets: SessionSecrets,
    memory: Arc<Memory>,
    session_refs: Arc<Refs>,
    own_refs: Mutex<HashMap<ElementId, Ref>>,
}

struct World {
    /// The isolated one, even where the library has to run in the page's own.
    context: i64,
    /// Unlike a context's number, an object's id is never reused by the frame's next process.
    library: String,
}

#[derive(Deserialize)]
struct Resolved {
    object: RemoteObject,
}

impl Document {
    pub(crate) fn new(
        tab: TabId,
        frame: String,
        channel: Channel,
        owner: Option<Element>,
        shared: &Shared,
    ) -> Arc<Self> {
        Arc::new_cyclic(|itself| Self {
            tab,
            frame,
            channel,
            owner,
            known_listeners: Mutex::default(),
            is_isolated: !shared.lacks(Gap::Isolation),
            judge: (!shared.is_gated()).then(|| shared.policy.clone()),
            world: OnceCell::new(),
            root: OnceCell::new(),
            gone: AtomicBool::new(false),
            itself: itself.clone(),
            secrets: shared.secrets.clone(),
            memory: shared.memory.clone(),
            session_refs: shared.refs.clone(),
            own_refs: Mutex::default(),
        })
    }

    pub(crate) fn mark_gone(&self) {
        self.gone.store(true, Ordering::Release);
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.gone.load(Ordering::Acquire) || self.owner.as_ref().is_some_and(|frame| frame.document.is_gone())
    }

    /// Gives up on work in a frame that has a process of its own. Any other is as quick as the document around it.
    pub(crate) async fn unless_hung<T>(&self, patience: Duration, work: impl Future<Output = Step<T>>) -> Step<T> {
        if self.owner.as_ref().is_none_or(|frame| frame.document.channel == self.channel) {
            return work.await;
        }
        timeout(patience, work).await.or(Err(Reason::Hidden))?
    }

    pub(crate) fn element(self: &Arc<Self>, id: ElementId) -> Element {
        Element { document: self.clone(), id }
    }

    /// The element's ref, the same one every time.
    pub(crate) fn ref_of(&self, id: ElementId) -> Ref {
        *lock(&self.own_refs).entry(id).or_insert_with(|| self.session_refs.issue(self.itself.clone(), id))
    }

    /// Fails if the policy forbids this document. Every call checks that too.
    pub(crate) async fn vet(&self) -> Step<()> {
        if self.judge.is_some() { self.world().await.map(drop) } else { Ok(()) }
    }

    /// Loads the library before it is needed. The next call meets any failure again.
    pub(crate) async fn get_ready(&self) {
        let _ = self.world().await;
    }

    /// Its origin, read where no script of the page's can have changed it.
    pub(crate) async fn origin(&self) -> Step<String> {
        let read = json!({ "expression": "self.origin ?? location.origin", "contextId": self.world().await?.context });
        Ok(self.ask::<Evaluated>("Runtime.evaluate", read).await?.result.words())
    }

    pub(crate) async fn call<T: DeserializeOwned>(&self, call: Call<T>) -> Step<T> {
        self.call_with(call, &[]).await
    }

    /// Calls a method that takes nodes.
    pub(crate) async fn call_with<T: DeserializeOwned>(&self, call: Call<T>, nodes: &[Remote]) -> Step<T> {
        let params = invocation(self.world().await?, ANSWER, &call, nodes);
        let Value::String(answer) = self.invoke(params).await?.value else {
            return Err(Reason::Gone.into());
        };
        let (result, news) = read_answer(answer);
        news.tell(&self.secrets, &self.memory.clipboard);
        let result = result.map_err(|error| library_failed(error.to_string()))?;
        result.map_err(|refusal| Fault::Refused(refusal.with_new_ref(|id| self.ref_of(id))))
    }

    /// Calls a method without waiting, as a cancelled call must.
    pub(crate) fn post<T>(&self, call: Call<T>) {
        if let Some(world) = self.world.get().filter(|_| !self.is_gone()) {
            self.channel.post("Runtime.callFunctionOn", invocation(world, ANSWER, &call, &[]));
        }
    }

    /// Calls a method that gives a node.
    pub(crate) async fn node(&self, call: Call<()>) -> Step<Option<Remote>> {
        let object = self.invoke(invocation(self.world().await?, RUN, &call, &[])).await?;
        Ok(object.object_id.map(|id| Remote::new(&self.channel, id)))
    }

    /// Calls a method that gives an array of nodes, and has the browser describe each with its shadow root.
    pub(crate) async fn describe_nodes(&self, call: Call<()>) -> Step<Value> {
        let mut params = invocation(self.world().await?, RUN, &call, &[]);
        params["serializationOptions"] = json!({
            "serialization": "deep",
            "maxDepth": 1,
            "additionalParameters": { "maxNodeDepth": 0, "includeShadowTree": "all" },
        });
        let mut array = self.invoke(params).await?;
        drop(array.object_id.map(|id| Remote::new(&self.channel, id)));
        Ok(array.deep_serialized_value["value"].take())
    }

    /// The document node in the page's own world. Asked about ours, the browser wraps other worlds'
    /// nodes in it, and those wrappers then fail `instanceof`.
    pub(crate) async fn root(&self) -> Step<&Remote> {
        let look_up = async || {
            if self.owner.is_some() {
                return self.in_pages_world(self.node(Call::document()).await?.ok_or(Reason::Gone)?).await;
            }
            // No page can redefine this name.
            let top: Evaluated = self.ask("Runtime.evaluate", json!({ "expression": "document" })).await?;
            Ok(Remote::new(&self.channel, top.result.object_id.ok_or(Reason::Gone)?))
        };
        self.root.get_or_try_init(look_up).await
    }

    pub(crate) fn has_root(&self) -> bool {
        self.root.initialized()
    }

    async fn in_pages_world(&self, node: Remote) -> Step<Remote> {
        let described: Value = self.ask("DOM.describeNode", json!({ "objectId": node.id })).await?;
        let node = json!({ "backendNodeId": described["node"]["backendNodeId"] });
        let Resolved { object } = self.ask("DOM.resolveNode", node).await?;
        Ok(Remote::new(&self.channel, object.object_id.ok_or(Reason::Gone)?))
    }

    /// Handles in our world for those of the nodes that still exist.
    pub(crate) async fn resolve(&self, nodes: &[BackendNode]) -> Step<Vec<Remote>> {
        let context = self.is_isolated.then_some(self.world().await?.context);
        let ask = |node| {
            self.channel
                .ask::<Resolved>("DOM.resolveNode", json!({ "backendNodeId": node, "executionContextId": context }))
        };
        let mut remotes = Vec::new();
        for answer in nodes.iter().map(ask).collect::<Vec<_>>() {
            let id = answer.await.ok().and_then(|resolved| resolved.object.object_id);
            remotes.extend(id.map(|id| Remote::new(&self.channel, id)));
        }
        Ok(remotes)
    }

    /// Sends a command about one of this document's nodes.
    pub(crate) async fn ask<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Step<T> {
        match self.channel.ask(method, params).await {
            // With valid parameters these commands fail only when the document goes away under them.
            Err(Fault::Protocol { .. } | Fault::Detached) => Err(Reason::Gone.into()),
            answer => answer,
        }
    }

    async fn invoke(&self, params: Value) -> Step<RemoteObject> {
        let evaluated: Evaluated = match self.channel.ask("Runtime.callFunctionOn", params).await {
            Err(Fault::Protocol { message, .. }) => {
                // Not every end of a document is announced: a `javascript:` link can replace one.
                if message.starts_with("Cannot find context") {
                    self.mark_gone();
                }
                return Err(Reason::Gone.into());
            }
            Err(Fault::Detached) => return Err(Reason::Gone.into()),
            answer => answer?,
        };
        match evaluated.exception_details {
            None => Ok(evaluated.result),
            // What the library throws that is no error is its refusal of an element that has gone.
            Some(Exception { exception: Some(thrown), .. }) if thrown.class_name == "Refusal" => {
                Err(Reason::Gone.into())
            }
            Some(exception) => Err(library_failed(exception.words())),
        }
    }

    /// The library is loaded on first use, so it never runs in a frame that nobody looks at.
    async fn world(&self) -> Step<&World> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            execution_context_id: i64,
        }

        let load = async || {
            let name = preload::world_name(&self.frame);
            let created: Created =
                self.ask("Page.createIsolatedWorld", json!({ "frameId": self.frame, "worldName": name })).await?;
            let context = created.execution_context_id;
            let evaluate = |source: &str| {
                self.ask::<Evaluated>(
                    "Runtime.evaluate",
                    json!({ "expression": source, "contextId": context, "silent": true }),
                )
            };
            if let Some(policy) = &self.judge {
                let address = evaluate("location.href").await?.result.words();
                // An error page, or one of the browser's own viewers.
                if !(address.starts_with("chrome-error:") || address.starts_with("chrome-extension:")) {
                    judge_shown(policy, &address, Route::Auto).await?;
                }
            }
            let is_preloaded = self.is_isolated && self.owner.is_none();
            if is_preloaded && let Some(library) = library_in(evaluate(&preload::take()).await?)? {
                return Ok(World { context, library });
            }
            let loaded = if self.is_isolated {
                evaluate(&preload::load()).await?
            } else {
                // The isolated world only leads the way to this frame's own.
                let document = evaluate("document").await?.result.object_id.ok_or(Reason::Gone)?;
                let root = self.in_pages_world(Remote::new(&self.channel, document)).await?;
                let function = format!("() => {}", tabyard_page::library_source());
                self.ask("Runtime.callFunctionOn", json!({ "objectId": root.id, "functionDeclaration": function }))
                    .await?
            };
            Step::Ok(World { context, library: library_in(loaded)?.ok_or(Reason::Gone)? })
        };
        let world = self.world.get_or_try_init(load).await?;
        if self.is_gone() { Err(Reason::Gone.into()) } else { Ok(world) }
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        self.session_refs.forget(lock(&self.own_refs).values().copied());
    }
}

/// Arguments travel as values and object ids, never as source text. The call is one string, since an
/// extension's debugger drops an object's null fields.
fn invocation<T>(world: &World, function: &str, call: &Call<T>, nodes: &[Remote]) -> Value {
    let nodes = nodes.iter().map(|node| json!({ "objectId": node.id }));
    let arguments: Vec<_> =
        [json!({ "value": serde_json::to_string(call).unwrap_or_default() })].into_iter().chain(nodes).collect();
    json!({ "objectId": world.library, "functionDeclaration": function, "arguments": arguments, "awaitPromise": true })
}

fn library_in(loaded: Evaluated) -> Step<Option<String>> {
    loaded.exception_details.map_or(Ok(loaded.result.object_id), |exception| Err(library_failed(exception.words())))
}

fn library_failed(words: String) -> Fault {
    let hint = "Try again, or name a smaller part of the page with a selector";
    Error::new(ErrorCode::ScriptError, "tabyard's own script failed in this page", hint).with_page_text(words).into()
}
