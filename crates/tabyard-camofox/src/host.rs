//! The script that keeps the page library in a tab, and the operations that it offers.

use std::marker::PhantomData;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabyard_core::outcome::{Dialog, Point};
use tabyard_core::{Result, SessionSecrets};
use tabyard_page::{About, Call, ElementId, Reason, read_answer};

use crate::api::Command;
use crate::fault::{Fault, Step};
use crate::random_name;
use crate::session::User;
use crate::tab::Tab;

/// The server takes 1 MB a request, and each of three layers of JSON may double a part.
const LONGEST_PART: usize = 120_000;
/// No page can redefine this.
const ORIGIN: &str = "location.origin";

/// The body of a function in which `install` is defined. The files keep to the page library's rules.
static SOURCE: LazyLock<String> = LazyLock::new(|| {
    let modules = [
        tabyard_page::natives_source(),
        include_str!("../js/chooser.js"),
        include_str!("../js/dialogs.js"),
        include_str!("../js/marks.js"),
        include_str!("../js/script.js"),
        include_str!("../js/host.js"),
    ];
    let code = modules.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    code.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
});

/// One document of a tab or of one of its frames. No other ever has its id.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Document {
    pub(crate) id: String,
    /// The frame that shows it.
    pub(crate) owner: Option<Element>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Element {
    pub(crate) document: Arc<Document>,
    pub(crate) id: ElementId,
}

impl Document {
    pub(crate) fn element(self: &Arc<Self>, id: ElementId) -> Element {
        Element { document: self.clone(), id }
    }

    /// The frames around it, from the inside out.
    pub(crate) fn frames(&self) -> Vec<&Element> {
        std::iter::successors(self.owner.as_ref(), |frame| frame.document.owner.as_ref()).collect()
    }
}

/// Where a tab is.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct State {
    pub(crate) about: About,
    pub(crate) document: String,
    /// Its place in the tab's history, if the browser tells.
    entry: Option<String>,
    pub(crate) stage: Stage,
    /// How many navigations have set out from this document.
    pub(crate) departures: u64,
    /// How many links to a new tab have been followed in it.
    pub(crate) popups: u64,
    /// The latest that the server has dismissed, numbered within this document.
    pub(crate) dialogs: Vec<Dialog>,
    /// The address that did not load, if this is the browser's error page.
    pub(crate) unreachable: Option<String>,
}

impl State {
    pub(crate) fn top(&self) -> Arc<Document> {
        Arc::new(Document { id: self.document.clone(), owner: None })
    }

    pub(crate) fn has_moved_from(&self, before: &Self) -> bool {
        (&self.document, &self.entry, &self.about.url) != (&before.document, &before.entry, &before.about.url)
    }
}

/// `document.readyState`.
#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stage {
    Loading,
    Interactive,
    Complete,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ScriptEnding {
    Returned(Value),
    Threw(String),
}

/// One operation of the host, which answers with a `T`. Any call of the page library is one.
pub(crate) struct Operation<T> {
    name: &'static str,
    args: Value,
    /// The origin of the only pages that may see it.
    origin: Option<String>,
    answer: PhantomData<fn() -> T>,
}

impl<T> Operation<T> {
    /// The server evaluates in whichever page the tab shows by then, where any function may be that page's.
    pub(crate) fn only_at(self, origin: String) -> Self {
        Self { origin: Some(origin), ..self }
    }
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $type:ty),*) -> $answer:ty = $operation:literal($args:tt);)+) => {
        $(impl Operation<$answer> {
            $(#[$doc])*
            pub(crate) fn $name($($parameter: $type),*) -> Self {
                Self { name: $operation, args: json!($args), origin: None, answer: PhantomData }
            }
        })+
    };
}

operations! {
    /// Where the tab is, once what its page has queued has run.
    state() -> State = "state"(null);
    /// The id of a frame's document, unless that is of another origin.
    enter(frame: ElementId) -> Option<String> = "enter"(frame);

    /// A selector by which the server's pointer reaches the element at this point. `None` if the server would fail
    /// on the form around it.
    mark_point(element: ElementId, point: Point, to_click: bool) -> Option<String> =
        "markPoint"({ "element": element, "point": point, "toClick": to_click });
    /// A selector for the focused element, or `None` likewise.
    mark_focus() -> Option<String> = "markFocus"(null);
    /// Takes the marks behind those selectors out of the page.
    unmark() -> () = "unmark"(null);

    /// Replaces the selection, as an edit of the browser's own.
    insert_text(text: &str) -> () = "insertText"(text);

    /// Whether the element is or labels a file input. If not, the next chooser's input is taken.
    find_file_input(element: ElementId) -> bool = "findFileInput"(element);
    /// Whether an input has been found.
    has_file_input() -> bool = "hasFileInput"(null);
    /// A call that is passed that input.
    with_file_input(call: Call<()>) -> () = "callWithFileInput"(call);
    /// Lets choosers open again.
    stop_intercepting() -> () = "stopIntercepting"(null);

    /// Starts the caller's script, and waits a moment for its end.
    start_script(name: &str, text: &str) -> Option<ScriptEnding> = "startScript"({ "name": name, "text": text });
    /// Waits another moment.
    await_script(name: &str) -> Option<ScriptEnding> = "awaitScript"(name);
}

impl<T> From<Call<T>> for Operation<T> {
    fn from(call: Call<T>) -> Self {
        Self { name: "call", args: json!(call), origin: None, answer: PhantomData }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Reply {
    Answer(String),
    Failure(String),
}

/// A session's way into its pages.
pub(crate) struct Host {
    /// The name that the script goes by in a page, and which no page can know beforehand.
    key: String,
    secrets: SessionSecrets,
    user: Arc<User>,
}

impl Host {
    pub(crate) fn new(secrets: SessionSecrets, user: Arc<User>) -> Result<Self> {
        Ok(Self { key: random_name()?, secrets, user })
    }

    /// Where the tab is. A document that lacks the script is given it.
    pub(crate) async fn look(&self, tab: &Tab) -> Step<State> {
        let request = request(None, Operation::state());
        match self.exchange(tab, None, &request).await {
            Err(fault) if fault.is_gone() => {}
            state => return state,
        }
        let setup = json!({ "key": self.key, "id": random_name()?, "library": tabyard_page::library_source() });
        let (source, plain_value) = (&*SOURCE, tabyard_page::plain_value_source());
        evaluate(tab, format!("(() => {{ 'use strict';\n{source}\ninstall({setup}, {plain_value}); }})()")).await?;
        self.exchange(tab, None, &request).await
    }

    /// Runs an operation in a document, which may be [gone](Fault::is_gone).
    pub(crate) async fn ask<T: DeserializeOwned>(
        &self,
        tab: &Tab,
        document: &Document,
        operation: Operation<T>,
    ) -> Step<T> {
        let (origin, request) = (operation.origin.clone(), request(Some(document), operation));
        let origin = origin.as_deref();
        if request.len() <= LONGEST_PART {
            return self.exchange(tab, origin, &request).await;
        }
        let (name, mut rest) = (random_name()?, request.as_str());
        while !rest.is_empty() {
            let text;
            (text, rest) = rest.split_at(rest.floor_char_boundary(LONGEST_PART));
            let part = json!({ "operation": "keepPart", "args": { "name": name, "text": text } });
            self.exchange::<()>(tab, origin, &part.to_string()).await?;
        }
        self.exchange(tab, origin, &json!({ "operation": "joinParts", "args": name }).to_string()).await
    }

    async fn exchange<T: DeserializeOwned>(&self, tab: &Tab, origin: Option<&str>, request: &str) -> Step<T> {
        let guard = origin.map(|origin| format!("{ORIGIN} !== {} ? null : ", json!(origin))).unwrap_or_default();
        let call = format!("{guard}document[Symbol.for({})]?.({})", json!(self.key), json!(request));
        let reply = evaluate(tab, call).await?;
        let garbled = |_| Fault::Disturbed(String::new());
        let answer = match serde_json::from_value(reply).map_err(garbled)? {
            Some(Reply::Answer(answer)) => answer,
            Some(Reply::Failure(words)) => return Err(Fault::Disturbed(words)),
            None => return Err(Reason::Gone.into()),
        };
        let (result, news) = read_answer(answer);
        news.tell(&self.secrets, &self.user.clipboard);
        result.map_err(garbled)?.map_err(Fault::Refused)
    }
}

/// The origin of the page that the tab shows.
pub(crate) async fn origin(tab: &Tab) -> Step<String> {
    Ok(evaluate(tab, ORIGIN.to_owned()).await?.as_str().unwrap_or_default().to_owned())
}

fn request<T>(document: Option<&Document>, Operation { name, args, .. }: Operation<T>) -> String {
    json!({ "operation": name, "document": document.map(|document| &document.id), "args": args }).to_string()
}

async fn evaluate(tab: &Tab, expression: String) -> Step<Value> {
    match tab.run(Command::Evaluate(expression), || {}).await {
        Err(Fault::Rejected(rejection)) if rejection.code == "navigation_race" => {
            Err(Fault::Overtaken(Reason::Gone.into()))
        }
        value => value,
    }
}
