//! One document of one frame, with the page library in an isolated world of it.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabyard_core::Policy;
use tabyard_core::policy::Route;
use tabyard_engine::{Attempt, Document, DocumentId, Fault};
use tabyard_page::{Call, ElementId, Reason, Rested, WorkStep};
use tokio::sync::OnceCell;

use crate::cdp::Channel;
use crate::dialect::Dialect;
use crate::remote::{Evaluated, Exception, Remote, RemoteObject};
use crate::session::Shared;
use crate::tab::judge_shown;

const ANSWER: &str = "function (call, ...nodes) { return this.answer(JSON.parse(call), ...nodes) }";
const RUN: &str = "function (call) { return this.run(JSON.parse(call)) }";

/// The browser's own number for a node, which is unique only within one process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, serde::Serialize)]
#[serde(transparent)]
pub(crate) struct BackendNode(u64);

pub(crate) struct Realm {
    pub(crate) id: DocumentId,
    pub(crate) frame: String,
    pub(crate) channel: Channel,
    /// The document around it, and the frame element there. `None` for a tab's top document.
    pub(crate) owner: Option<(Arc<Self>, ElementId)>,
    /// The nodes whose listeners the library has been told of.
    pub(crate) known_listeners: Mutex<HashSet<BackendNode>>,
    dialect: &'static dyn Dialect,
    /// Where no gate stands, a document may have come past the policy, so it is judged before its first use.
    judge: Option<Arc<Policy>>,
    world: OnceCell<World>,
    root: OnceCell<Remote>,
    /// The function that follows the timers of the page's own world. Only this handle leads to it.
    work_watch: OnceCell<Remote>,
    has_ended: AtomicBool,
}

struct World {
    /// The context of the isolated world, also where the library runs in the page's own.
    isolated: i64,
    library: Library,
}

/// A document's instance of the page library.
pub(crate) struct Library {
    /// Unlike a context's number, an object's id is never reused by the frame's next process.
    pub(crate) object: String,
    /// `None` for the page's own.
    pub(crate) context: Option<i64>,
}

#[derive(Deserialize)]
struct Resolved {
    object: RemoteObject,
}

/// Frames that shared a world would share wrappers, and `instanceof` fails on another frame's.
pub(crate) fn world_name(frame: &str) -> String {
    format!("tabyard {frame}")
}

impl Realm {
    pub(crate) fn new(frame: String, channel: Channel, owner: Option<(Arc<Self>, ElementId)>, shared: &Shared) -> Self {
        Self {
            id: DocumentId::fresh(),
            frame,
            channel,
            owner,
            known_listeners: Mutex::default(),
            dialect: shared.link.dialect(),
            judge: (!shared.is_gated()).then(|| shared.policy.clone()),
            world: OnceCell::new(),
            root: OnceCell::new(),
            work_watch: OnceCell::new(),
            has_ended: AtomicBool::new(false),
        }
    }

    pub(crate) fn end(&self) {
        self.has_ended.store(true, Ordering::Release);
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.has_ended.load(Ordering::Acquire) || self.owner.as_ref().is_some_and(|(around, _)| around.is_gone())
    }

    /// Fails if the policy forbids this document. Every call checks that too.
    pub(crate) async fn vet(&self) -> Attempt<()> {
        if self.judge.is_some() { self.load_library().await } else { Ok(()) }
    }

    pub(crate) async fn load_library(&self) -> Attempt<()> {
        self.world().await.map(drop)
    }

    pub(crate) async fn origin(&self) -> Attempt<String> {
        Ok(self.evaluate("self.origin ?? location.origin", self.world().await?.isolated).await?.result.words())
    }

    /// Passes a call's JSON and these nodes to the library.
    pub(crate) async fn answer(&self, call: String, nodes: &[Remote]) -> Attempt<String> {
        match self.invoke(invocation(self.world().await?, ANSWER, call, nodes)).await?.value {
            Value::String(answer) => Ok(answer),
            _ => Err(Fault::Overtaken),
        }
    }

    /// Makes a call of the driver's own, which may take nodes.
    pub(crate) async fn call<T: DeserializeOwned>(&self, call: Call<T>, nodes: &[Remote]) -> Attempt<T> {
        let result = call.decode(self.answer(call.to_json(), nodes).await?);
        result.map_err(|error| Document::library_failed(error.to_string()))?.map_err(Fault::Refused)
    }

    pub(crate) fn post(&self, call: String) {
        if let Some(world) = self.world.get() {
            self.channel.post("Runtime.callFunctionOn", invocation(world, ANSWER, call, &[]));
        }
    }

    pub(crate) async fn watch_work(&self, step: &WorkStep) -> Attempt<Rested> {
        let create = async || {
            let function = format!("function () {{ return {} }}", tabyard_page::work_watch_source());
            let made =
                self.invoke(json!({ "objectId": self.root().await?.id, "functionDeclaration": function })).await?;
            Attempt::Ok(Remote::new(&self.channel, made.object_id.ok_or(Reason::Gone)?))
        };
        let ending = self.invoke(work_step(self.work_watch.get_or_try_init(create).await?, step)).await?;
        Ok(Rested::deserialize(ending.value).unwrap_or_default())
    }

    pub(crate) fn post_work_step(&self, step: &WorkStep) -> bool {
        self.work_watch.get().map(|watch| self.channel.post("Runtime.callFunctionOn", work_step(watch, step))).is_some()
    }

    /// Calls a method that gives a node.
    pub(crate) async fn node(&self, call: Call<()>) -> Attempt<Remote> {
        let object = self.invoke(invocation(self.world().await?, RUN, call.to_json(), &[])).await?;
        Ok(Remote::new(&self.channel, object.object_id.ok_or(Reason::Gone)?))
    }

    /// Calls a method that gives an array of nodes, and has the browser describe each with its shadow root.
    pub(crate) async fn describe_nodes(&self, call: Call<()>) -> Attempt<Value> {
        let mut params = invocation(self.world().await?, RUN, call.to_json(), &[]);
        params["serializationOptions"] = json!({
            "serialization": "deep",
            "maxDepth": 1,
            "additionalParameters": { "maxNodeDepth": 0, "includeShadowTree": "all" },
        });
        let mut array = self.invoke(params).await?;
        drop(array.object_id.map(|id| Remote::new(&self.channel, id)));
        Ok(array.deep_serialized_value["value"].take())
    }

    /// The document node in the page's own world. Asked about our world's, the browser wraps other worlds' nodes in
    /// it, and those wrappers then fail `instanceof`.
    pub(crate) async fn root(&self) -> Attempt<&Remote> {
        let look_up = async || {
            if self.owner.is_some() {
                return self.in_pages_world(self.node(Call::document()).await?).await;
            }
            // No page can redefine this name.
            let top: Evaluated = self.ask("Runtime.evaluate", json!({ "expression": "document" })).await?;
            Ok(Remote::new(&self.channel, top.result.object_id.ok_or(Reason::Gone)?))
        };
        self.root.get_or_try_init(look_up).await
    }

    pub(crate) async fn in_pages_world(&self, node: Remote) -> Attempt<Remote> {
        let described: Value = self.ask("DOM.describeNode", json!({ "objectId": node.id })).await?;
        let node = json!({ "backendNodeId": described["node"]["backendNodeId"] });
        let Resolved { object } = self.ask("DOM.resolveNode", node).await?;
        Ok(Remote::new(&self.channel, object.object_id.ok_or(Reason::Gone)?))
    }

    /// Handles in the library's world for those of the nodes that still exist.
    pub(crate) async fn resolve(&self, nodes: &[BackendNode]) -> Attempt<Vec<Remote>> {
        let context = self.world().await?.library.context;
        let params = |node| json!({ "backendNodeId": node, "executionContextId": context });
        let answers: Vec<_> =
            nodes.iter().map(|node| self.channel.ask::<Resolved>("DOM.resolveNode", params(node))).collect();
        let mut remotes = Vec::new();
        for answer in answers {
            let id = answer.await.ok().and_then(|resolved| resolved.object.object_id);
            remotes.extend(id.map(|id| Remote::new(&self.channel, id)));
        }
        Ok(remotes)
    }

    /// Sends a command about this document or one of its nodes.
    pub(crate) async fn ask<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Attempt<T> {
        match self.channel.ask(method, params).await {
            // With valid parameters these commands fail only when the document goes away under them.
            Err(Fault::Rejected(_) | Fault::Detached) => Err(Reason::Gone.into()),
            answer => answer,
        }
    }

    pub(crate) async fn evaluate(&self, source: &str, context: i64) -> Attempt<Evaluated> {
        self.ask("Runtime.evaluate", json!({ "expression": source, "contextId": context, "silent": true })).await
    }

    async fn invoke(&self, params: Value) -> Attempt<RemoteObject> {
        let evaluated: Evaluated = match self.channel.ask("Runtime.callFunctionOn", params).await {
            // Not every end of a document is announced: a `javascript:` link can replace one.
            Err(Fault::Rejected(rejection)) if rejection.text.starts_with("Cannot find context") => {
                self.end();
                return Err(Fault::Overtaken);
            }
            Err(Fault::Rejected(_) | Fault::Detached) => return Err(Fault::Overtaken),
            answer => answer?,
        };
        match evaluated.exception_details {
            None => Ok(evaluated.result),
            // What the library throws that is no error is its refusal of an element that has gone.
            Some(Exception { exception: Some(thrown), .. }) if thrown.class_name == "Refusal" => {
                Err(Reason::Gone.into())
            }
            Some(exception) => Err(Document::library_failed(exception.words())),
        }
    }

    /// The library is loaded on first use, so it never runs in a frame that nobody looks at.
    async fn world(&self) -> Attempt<&World> {
        let world = self.world.get_or_try_init(|| self.create_world()).await?;
        if self.is_gone() { Err(Reason::Gone.into()) } else { Ok(world) }
    }

    async fn create_world(&self) -> Attempt<World> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            execution_context_id: i64,
        }
        let world = json!({ "frameId": self.frame, "worldName": world_name(&self.frame) });
        let Created { execution_context_id: isolated } = self.ask("Page.createIsolatedWorld", world).await?;
        if let Some(policy) = &self.judge {
            let address = self.evaluate("location.href", isolated).await?.result.words();
            // An error page and the browser's own viewers have no address to judge.
            if !(address.starts_with("chrome-error:") || address.starts_with("chrome-extension:")) {
                judge_shown(policy, &address, Route::Auto).await?;
            }
        }
        Ok(World { isolated, library: self.dialect.load_library(self, isolated).await? })
    }
}

fn work_step(watch: &Remote, step: &WorkStep) -> Value {
    let function = "function (step) { return this(step) }";
    json!({ "objectId": watch.id, "functionDeclaration": function, "arguments": [{ "value": step }], "awaitPromise": true, "silent": true })
}

/// Arguments travel as values and object ids, never as source text. The call is one string, since an extension's
/// debugger drops an object's null fields.
fn invocation(world: &World, function: &str, call: String, nodes: &[Remote]) -> Value {
    let nodes = nodes.iter().map(|node| json!({ "objectId": node.id }));
    let arguments: Vec<_> = [json!({ "value": call })].into_iter().chain(nodes).collect();
    json!({ "objectId": world.library.object, "functionDeclaration": function, "arguments": arguments, "awaitPromise": true })
}
