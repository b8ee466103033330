//! The script that keeps the page library in a tab, and the operations that it offers.

use std::marker::PhantomData;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabyard_core::outcome::{DialogKind, Point};
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_engine::{Attempt, Fault};
use tabyard_page::{About, ElementId, Reason, Refusal, Rested, WorkStep};

use crate::api::Command;
use crate::random_name;
use crate::remote::RemoteTab;

/// The server takes 1 MB a request, and each of three layers of JSON may double a part.
const LONGEST_PART: usize = 120_000;
/// No page can redefine this.
const ORIGIN: &str = "location.origin";

/// The body of a function in which `install` is defined. The files keep to the page library's rules.
static SOURCE: LazyLock<String> = LazyLock::new(|| {
    tabyard_page::bundle(&[
        tabyard_page::natives_source(),
        include_str!("../js/marks.js"),
        include_str!("../js/thrown.js"),
        include_str!("../js/host.js"),
    ])
});

/// An expression for the part of the script that runs in the page's own world.
static PAGE_WORLD: LazyLock<String> = LazyLock::new(|| {
    let modules = tabyard_page::bundle(&[
        include_str!("../js/chooser.js"),
        include_str!("../js/dialogs.js"),
        include_str!("../js/script.js"),
        include_str!("../js/thrown.js"),
        include_str!("../js/page-world.js"),
    ]);
    format!("(() => {{ 'use strict';\n{modules}\nreturn pageWorld({}); }})()", tabyard_page::plain_value_source())
});

/// A document in the host's terms.
#[derive(Clone)]
pub(crate) struct Realm {
    /// No other document ever has it.
    pub(crate) id: String,
    /// The origin of the only pages that may see its requests. The server evaluates in whichever page the tab shows
    /// by then, where any function may be that page's.
    pub(crate) origin: Option<String>,
}

/// Where a tab is.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PageState {
    pub(crate) about: About,
    pub(crate) document: String,
    /// Its place in the tab's history, if the browser tells.
    pub(crate) entry: Option<String>,
    pub(crate) stage: Stage,
    /// How many navigations have set out from this document.
    pub(crate) departures: u64,
    /// How many links to a new tab have been followed in it.
    pub(crate) popups: u64,
    /// The latest that the server has dismissed, numbered within this document.
    pub(crate) dialogs: Vec<DismissedDialog>,
    /// The address that did not load, if this is the browser's error page.
    pub(crate) unreachable: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DismissedDialog {
    pub(crate) id: u64,
    pub(crate) kind: DialogKind,
    pub(crate) message: String,
    pub(crate) default_text: String,
}

/// `document.readyState`.
#[derive(Clone, Copy, Deserialize)]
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

/// One operation of the host, which answers with a `T`.
pub(crate) struct Operation<T> {
    name: &'static str,
    args: Value,
    answer: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Operation<T> {
    pub(crate) fn decode(answer: &str) -> Attempt<T> {
        let result: Result<T, Refusal> = serde_json::from_str(answer).map_err(|_| disturbed(String::new()))?;
        result.map_err(Fault::Refused)
    }
}

/// The page library's answer, which only the engine reads.
pub(crate) enum LibraryAnswer {}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $type:ty),*) -> $answer:ty = $operation:literal($args:tt);)+) => {
        $(impl Operation<$answer> {
            $(#[$doc])*
            pub(crate) fn $name($($parameter: $type),*) -> Self {
                Self { name: $operation, args: json!($args), answer: PhantomData }
            }
        })+
    };
}

operations! {
    /// Where the tab is, once what its page has queued has run.
    state() -> PageState = "state"(null);
    /// A call of the page library, as JSON.
    call(call: &str) -> LibraryAnswer = "call"(call);
    /// A step of the script that follows the page's timers and requests.
    watch_work(step: &WorkStep) -> Rested = "watchWork"(step);
    /// The id of a frame's document, unless that is of another origin.
    enter(frame: ElementId) -> Option<String> = "enter"(frame);

    /// A selector by which the server's pointer reaches the element at this point. `None` if the server would fail
    /// on the form around it.
    mark_point(element: ElementId, point: Point, to_click: bool) -> Option<String> =
        "markPoint"({ "element": element, "point": point, "toClick": to_click });
    /// A selector for the focused element, or `None` likewise.
    mark_focus() -> Option<String> = "markFocus"(null);
    /// Takes the marks behind those selectors out of the page, as the end of a gesture does too.
    unmark() -> () = "unmark"(null);

    /// Replaces the selection, as an edit of the browser's own.
    insert_text(text: &str) -> () = "insertText"(text);

    /// Keeps any chooser from opening.
    intercept_choosers() -> () = "interceptChoosers"(null);
    /// Whether one has been kept so. The page library then knows its input.
    has_chooser() -> bool = "hasChooser"(null);
    /// Lets choosers open again.
    stop_intercepting() -> () = "stopIntercepting"(null);

    /// Starts the caller's script, and waits a moment for its end.
    start_script(name: &str, text: &str) -> Option<ScriptEnding> = "startScript"({ "name": name, "text": text });
    /// Waits another moment.
    await_script(name: &str) -> Option<ScriptEnding> = "awaitScript"(name);
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Reply {
    /// `None` if the document has gone.
    Answer(Option<String>),
    Failure(String),
}

/// A session's way into its pages.
#[derive(Clone)]
pub(crate) struct Host {
    /// The name that the script goes by in a page, and which no page can know beforehand.
    key: String,
}

impl Host {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self { key: random_name()? })
    }

    /// Where the tab is. A document that lacks the script is given it.
    pub(crate) async fn look(&self, tab: &RemoteTab) -> Attempt<PageState> {
        let request = request(None, Operation::state());
        let mut answer = self.exchange(tab, None, &request).await?;
        if answer.is_none() {
            let setup = json!({
                "key": self.key,
                "id": random_name()?,
                "library": tabyard_page::library_source(),
                "workWatch": tabyard_page::work_watch_source(),
                "pageWorld": *PAGE_WORLD,
            });
            evaluate(tab, format!("(() => {{ 'use strict';\n{}\ninstall({setup}); }})()", *SOURCE)).await?;
            answer = self.exchange(tab, None, &request).await?;
        }
        Operation::decode(&answer.ok_or(Reason::Gone)?)
    }

    /// Runs an operation in a document. `None` if that has gone.
    pub(crate) async fn send<T>(
        &self,
        tab: &RemoteTab,
        realm: &Realm,
        operation: Operation<T>,
    ) -> Attempt<Option<String>> {
        let (origin, request) = (realm.origin.as_deref(), request(Some(realm), operation));
        if request.len() <= LONGEST_PART {
            return self.exchange(tab, origin, &request).await;
        }
        let (name, mut rest) = (random_name()?, request.as_str());
        while !rest.is_empty() {
            let text;
            (text, rest) = rest.split_at(rest.floor_char_boundary(LONGEST_PART));
            let part = json!({ "operation": "keepPart", "args": { "name": name, "text": text } });
            if self.exchange(tab, origin, &part.to_string()).await?.is_none() {
                return Ok(None);
            }
        }
        self.exchange(tab, origin, &json!({ "operation": "joinParts", "args": name }).to_string()).await
    }

    async fn exchange(&self, tab: &RemoteTab, origin: Option<&str>, request: &str) -> Attempt<Option<String>> {
        let guard = origin.map(|origin| format!("{ORIGIN} !== {} ? null : ", json!(origin))).unwrap_or_default();
        let call = format!("{guard}document[Symbol.for({})]?.({})", json!(self.key), json!(request));
        match serde_json::from_value(evaluate(tab, call).await?).map_err(|_| disturbed(String::new()))? {
            Some(Reply::Answer(answer)) => Ok(answer),
            Some(Reply::Failure(words)) => Err(disturbed(words)),
            None => Ok(None),
        }
    }
}

/// The origin of the page that the tab shows.
pub(crate) async fn origin(tab: &RemoteTab) -> Attempt<String> {
    Ok(evaluate(tab, ORIGIN.to_owned()).await?.as_str().unwrap_or_default().to_owned())
}

fn request<T>(realm: Option<&Realm>, Operation { name, args, .. }: Operation<T>) -> String {
    json!({ "operation": name, "document": realm.map(|realm| &realm.id), "args": args }).to_string()
}

async fn evaluate(tab: &RemoteTab, expression: String) -> Attempt<Value> {
    match tab.run(Command::Evaluate(expression)).await {
        Err(Fault::Rejected(rejection)) if rejection.code == "navigation_race" => Err(Fault::Overtaken),
        value => value,
    }
}

/// All or part of the script shares the page's world, so the page can break it.
fn disturbed(words: String) -> Fault {
    let message = "tabyard's script failed in this page, which may have replaced parts of JavaScript";
    let hint = "Navigate afresh, or use another provider for this site";
    Error::new(ErrorCode::ProviderError, message, hint).with_page_text(words).into()
}
