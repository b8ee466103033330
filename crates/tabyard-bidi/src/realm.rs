//! One document of one frame, with the page library in a sandbox of it.
//!
//! A command can name a frame but not a document. The library's handle is good in one document only, so no call reaches
//! a later one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabyard_engine::{Attempt, Document, DocumentId, Fault};
use tabyard_page::{Call, ElementId, Reason, Rested, WorkStep};
use tokio::sync::OnceCell;

use crate::client::Client;
use crate::connection::Link;
use crate::remote::{Evaluated, Remote, data, text};
use crate::scripts::{Hook, command};

const ANSWER: &str = "function (call, ...nodes) { return this.answer(JSON.parse(call), ...nodes) }";
const NODE: &str = "function (call) { return this.run(JSON.parse(call)) }";
const FRAME: &str = "function (call) { const frame = this.run(JSON.parse(call)); return [frame.contentWindow, !frame.contentDocument] }";
const WORK_STEP: &str = "function (step) { return this(step) }";
const MOST_CLOSED_NESTING: usize = 20;

/// Where a script runs in a document.
#[derive(Clone, Copy)]
pub(crate) enum World {
    /// Among the page's own scripts.
    Page,
    /// Where the page can neither see it nor change its built-ins.
    Sandbox,
    /// Like that, but apart from the library.
    Scratch,
}

impl World {
    pub(crate) fn of(self, context: &str) -> Value {
        let sandbox = match self {
            Self::Page => "",
            Self::Sandbox => "tabyard",
            Self::Scratch => "tabyard scratch",
        };
        json!({ "context": context, "sandbox": sandbox })
    }
}

pub(crate) struct Realm {
    pub(crate) id: DocumentId,
    pub(crate) context: String,
    /// The document around it, and the frame element there. `None` for a tab's top document.
    pub(crate) owner: Option<(Arc<Self>, ElementId)>,
    link: Arc<Link>,
    library: OnceCell<String>,
    /// The function that follows the timers of the page's own world. Only this handle leads to it.
    work_watch: OnceCell<String>,
    has_ended: AtomicBool,
}

impl Realm {
    pub(crate) fn new(link: Arc<Link>, context: String, owner: Option<(Arc<Self>, ElementId)>) -> Arc<Self> {
        let (library, work_watch, has_ended) = Default::default();
        Arc::new(Self { id: DocumentId::fresh(), context, owner, link, library, work_watch, has_ended })
    }

    pub(crate) fn client(&self) -> &Client {
        &self.link.client
    }

    pub(crate) fn end(&self) {
        self.has_ended.store(true, Ordering::Release);
    }

    pub(crate) fn is_gone(&self) -> bool {
        self.has_ended.load(Ordering::Acquire) || self.owner.as_ref().is_some_and(|(around, _)| around.is_gone())
    }

    /// The library is loaded on first use, so it never runs in a frame that nobody looks at.
    pub(crate) async fn library(&self) -> Attempt<&str> {
        let handle = self.library.get_or_try_init(|| self.load(World::Sandbox, tabyard_page::library_source())).await?;
        if self.is_gone() { Err(Reason::Gone.into()) } else { Ok(handle) }
    }

    async fn load(&self, world: World, expression: &str) -> Attempt<String> {
        let script = json!({
            "expression": expression,
            "target": world.of(&self.context),
            "awaitPromise": false,
            "resultOwnership": "root",
            "serializationOptions": { "maxObjectDepth": 0 },
        });
        match self.run("script.evaluate", script).await {
            Err(Fault::Overtaken) => Err(Reason::Gone.into()),
            made => Ok(made?.handle.ok_or(Reason::Gone)?),
        }
    }

    /// Passes a call's JSON and these nodes to the library.
    pub(crate) async fn answer(&self, call: &str, nodes: &[Value]) -> Attempt<String> {
        match self.in_sandbox(ANSWER, [&[text(call)], nodes].concat()).await?.value {
            Value::String(answer) => Ok(answer),
            _ => Err(Fault::Overtaken),
        }
    }

    /// Makes a call of the adapter's own, which may take nodes.
    pub(crate) async fn call<T: DeserializeOwned>(&self, call: Call<T>, nodes: &[Value]) -> Attempt<T> {
        let answer = call.decode(self.answer(&call.to_json(), nodes).await?);
        answer.map_err(|error| Document::library_failed(error.to_string()))?.map_err(Fault::Refused)
    }

    pub(crate) fn post(&self, call: &str) {
        if let Some(library) = self.library.get() {
            self.link
                .client
                .post("script.callFunction", self.invocation(World::Sandbox, library, ANSWER, vec![text(call)]));
        }
    }

    /// Calls a method that gives a node.
    pub(crate) async fn node(&self, call: Call<()>) -> Attempt<Value> {
        Ok(self.in_sandbox(NODE, vec![text(&call.to_json())]).await?.as_node().ok_or(Reason::Gone)?)
    }

    /// The frame that an element shows, and whether that is of another origin.
    pub(crate) async fn frame_in(&self, element: ElementId) -> Attempt<Option<(String, bool)>> {
        let found = self.in_sandbox(FRAME, vec![text(&Call::element(element).to_json())]).await?.into_items();
        let [window, is_foreign] = found.as_slice() else { return Ok(None) };
        Ok(window.context().map(|context| (context.to_owned(), is_foreign.value == true)))
    }

    /// Calls a function of `commands.js`.
    pub(crate) async fn command(&self, name: &'static str, arguments: Vec<Value>) -> Attempt<Remote> {
        self.in_sandbox(&command(name), arguments).await
    }

    /// Arguments travel as values, never as source text.
    pub(crate) async fn in_sandbox(&self, function: &str, arguments: Vec<Value>) -> Attempt<Remote> {
        self.run("script.callFunction", self.invocation(World::Sandbox, self.library().await?, function, arguments))
            .await
    }

    pub(crate) async fn watch_work(&self, step: &WorkStep) -> Attempt<Rested> {
        let watch =
            self.work_watch.get_or_try_init(|| self.load(World::Page, tabyard_page::work_watch_source())).await?;
        Ok(Rested::deserialize(self.run("script.callFunction", self.work_step(watch, step)).await?.value)
            .unwrap_or_default())
    }

    pub(crate) fn post_work_step(&self, step: &WorkStep) -> bool {
        self.work_watch
            .get()
            .map(|watch| self.link.client.post("script.callFunction", self.work_step(watch, step)))
            .is_some()
    }

    /// Tells the library of the listeners and closed shadow roots that the hooks have seen. Says whether there were any.
    pub(crate) async fn reveal(&self) -> Attempt<bool> {
        let (mut found, mut has_learnt) = (Vec::new(), false);
        for _ in 0..MOST_CLOSED_NESTING {
            let mut lists = self.link.hook(&self.context, Hook::TakeUnseen, found).await?.into_items().into_iter();
            let [for_drops, listening, attached, hosts] =
                [(); 4].map(|()| lists.next().unwrap_or_default().into_items());
            let nodes = |list: Vec<Remote>| Vec::from_iter(list.iter().filter_map(Remote::as_node));
            found = hosts.iter().filter_map(Remote::closed_root).collect();
            let news = [
                (Call::note_closed_roots(), [nodes(attached), found.clone()].concat()),
                (Call::note_listeners(true), nodes(for_drops)),
                (Call::note_listeners(false), nodes(listening)),
            ];
            for (call, nodes) in news.into_iter().filter(|(_, nodes)| !nodes.is_empty()) {
                self.call(call, &nodes).await?;
                has_learnt = true;
            }
            if found.is_empty() {
                break;
            }
        }
        Ok(has_learnt)
    }

    fn work_step(&self, watch: &str, step: &WorkStep) -> Value {
        self.invocation(World::Page, watch, WORK_STEP, vec![data(&json!(step))])
    }

    fn invocation(&self, world: World, this: &str, function: &str, arguments: Vec<Value>) -> Value {
        json!({
            "functionDeclaration": function,
            "this": { "handle": this },
            "arguments": Value::Array(arguments),
            "target": world.of(&self.context),
            "awaitPromise": true,
        })
    }

    async fn run(&self, method: &'static str, params: Value) -> Attempt<Remote> {
        let evaluated: Evaluated = match self.link.client.ask(method, params).await {
            // Not every end of a document is announced: a frame's first, empty one is replaced without a word.
            Err(Fault::Rejected(rejection)) if rejection.code == "no such handle" => {
                self.end();
                return Err(Reason::Gone.into());
            }
            Err(Fault::Rejected(_) | Fault::Detached) => return Err(Fault::Overtaken),
            answer => answer?,
        };
        evaluated.into_result().map_err(|exception| match exception.thrown.kind.as_str() {
            // What the library throws that is no error is its refusal of an element that has gone.
            "object" if exception.text.starts_with("[object") => Reason::Gone.into(),
            _ => Document::library_failed(exception.text),
        })
    }
}
