//! What a tool is: one struct that gives its name, schema, parser and behaviour.

use std::pin::Pin;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tabyard_core::config::Setting;
use tabyard_core::internal::nearest;
use tabyard_core::{ActionKind, Browser, Config, Error, Result};

use crate::{Context, Draft, arguments, schema};

/// A call that has been checked and has not begun.
pub type Job = Pin<Box<dyn Future<Output = Result<Draft>> + Send>>;

/// What a tool touches. It decides which of the common parameters the tool gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reach {
    /// Touches no browser, and so is no step and never waits for a person: `session`.
    Aside,
    /// Reads the session: `session`.
    ReadsSession,
    /// Changes the session: `session`.
    ChangesSession,
    /// Reads a page: also `targetId` and `timeoutMs`.
    ReadsPage,
    /// Reads a page and writes a file: as [`ReadsPage`](Self::ReadsPage).
    SavesPage,
    /// Waits on a page, and tells what has changed: as [`ActsOnPage`](Self::ActsOnPage).
    WaitsOnPage,
    /// Acts on a page: also `observe` and `show`.
    ActsOnPage,
    /// Acts on a page for a value, and tells what has changed only on request: as [`ActsOnPage`](Self::ActsOnPage).
    QueriesPage,
    /// Opens a page: as [`ActsOnPage`](Self::ActsOnPage), without `targetId`.
    OpensPage,
}

/// The most that a call can do to a person's data. MCP clients ask for approval by it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Impact {
    /// It only reads.
    Reads,
    /// It changes something, and nothing is lost by that.
    Harmless,
    /// That depends on the page or the arguments, as with a click.
    Depends,
    /// It deletes or replaces something.
    Destroys,
}

impl Reach {
    const fn only_reads(self) -> bool {
        matches!(self, Self::ReadsSession | Self::ReadsPage | Self::WaitsOnPage)
    }

    pub(crate) fn common_parameters(self) -> &'static [&'static str] {
        match self {
            Self::Aside | Self::ReadsSession | Self::ChangesSession => &["session"],
            Self::ReadsPage | Self::SavesPage => &["targetId", "timeoutMs", "session"],
            Self::WaitsOnPage | Self::ActsOnPage | Self::QueriesPage => {
                &["observe", "show", "targetId", "timeoutMs", "session"]
            }
            Self::OpensPage => &["observe", "show", "timeoutMs", "session"],
        }
    }
}

tabyard_core::named! {
    /// A group of tools that a model is shown only if the setting `tools.sets` names it. It can call them all the same.
    pub enum ToolSet {
        /// For someone who builds a web application.
        Devtools = "devtools",
        /// Checks, traces and flows.
        Flow = "flow",
        /// Saved logins.
        State = "state",
        /// The mouse at points.
        Mouse = "mouse",
        /// What pages offer through WebMCP.
        PageTools = "page_tools",
    }
}

/// A tool, declared as the struct of its arguments. The struct's doc comment is the description
/// that a model reads, and each field's is that parameter's.
///
/// ```
/// use tabyard_core::{ActionKind, Result};
/// use tabyard_tools::{Context, Draft, Job, Reach, Tool};
///
/// /// Gives the page's title.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Title {}
///
/// impl Tool for Title {
///     const NAME: &str = "page_title";
///     const NEEDS: &[ActionKind] = &[ActionKind::Evaluate];
///     const REACH: Reach = Reach::ReadsPage;
///
///     fn plan(self, context: Context) -> Result<Job> {
///         Ok(Box::pin(async move {
///             let title = context.browser().evaluate("document.title").await?;
///             Ok(Draft::new().quote(title.to_string()))
///         }))
///     }
/// }
/// ```
pub trait Tool: DeserializeOwned + JsonSchema + 'static {
    /// The name that a model calls it by.
    const NAME: &'static str;
    /// The actions without which it is not listed.
    const NEEDS: &'static [ActionKind];
    /// What it touches.
    const REACH: Reach;
    /// The most that it can do.
    const IMPACT: Impact = if Self::REACH.only_reads() { Impact::Reads } else { Impact::Depends };
    /// The setting that must be on for it to be listed or called.
    const SWITCH: Option<&'static Setting<bool>> = None;
    /// The set that it is in. A tool in none is always listed.
    const SET: Option<ToolSet> = None;
    /// Whether only [programs](crate::Toolbox::for_programs) have it.
    const IS_FOR_PROGRAMS: bool = false;
    /// A tool whose power it has too, so that leaving that one out leaves this out.
    const AMOUNTS_TO: Option<&'static str> = None;
    /// Its shell command, then the parameters that are given there by position, with `?` after an optional one
    /// that comes first: `type selector? text`. By default, its name and its required parameters.
    const USAGE: Option<&'static str> = None;

    /// What the settings lack for it, if anything. It is then not listed, and a call gets this error.
    fn missing(_config: &Config) -> Option<Error> {
        None
    }

    /// Fits its definition to the browser, which is `None` while no provider could be resolved.
    fn adapt(_definition: &mut Definition, _browser: Option<&Browser>) {}

    /// Checks the arguments and says what to do. Nothing may happen until the job is awaited, so
    /// that a batch can check all of its steps first.
    fn plan(self, context: Context) -> Result<Job>;
}

/// A tool as a model is shown it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Definition {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Map<String, Value>,
    /// Whether it leaves pages and the session as they are.
    pub read_only: bool,
    /// Its [`Tool::IMPACT`].
    #[serde(skip)]
    pub impact: Impact,
    /// Its [`Tool::USAGE`].
    #[serde(skip)]
    pub usage: Option<&'static str>,
    /// Its [`Tool::SET`].
    #[serde(skip)]
    pub set: Option<ToolSet>,
}

impl Definition {
    /// Leaves a parameter out of what a model is shown.
    pub fn hide(&mut self, parameter: &str) {
        if let Some(Value::Object(parameters)) = self.input_schema.get_mut("properties") {
            parameters.shift_remove(parameter);
        }
    }
}

/// A [`Tool`] without its type.
#[derive(Debug, Clone)]
pub(crate) struct ToolEntry {
    pub(crate) definition: Definition,
    pub(crate) needs: &'static [ActionKind],
    pub(crate) reach: Reach,
    pub(crate) is_listed: bool,
    pub(crate) is_for_programs: bool,
    amounts_to: Option<&'static str>,
    pub(crate) switch: Option<&'static Setting<bool>>,
    pub(crate) missing: fn(&Config) -> Option<Error>,
    pub(crate) adapt: fn(&mut Definition, Option<&Browser>),
    pub(crate) plan: fn(Map<String, Value>, Context) -> Result<Job>,
}

impl ToolEntry {
    pub(crate) fn of<T: Tool>() -> Self {
        let (description, input_schema) = schema::describe::<T>();
        Self {
            definition: Definition {
                name: T::NAME.to_owned(),
                description,
                input_schema,
                read_only: T::REACH.only_reads(),
                impact: T::IMPACT,
                usage: T::USAGE,
                set: T::SET,
            },
            is_listed: true,
            is_for_programs: T::IS_FOR_PROGRAMS,
            amounts_to: T::AMOUNTS_TO,
            needs: T::NEEDS,
            reach: T::REACH,
            switch: T::SWITCH,
            missing: T::missing,
            adapt: T::adapt,
            plan: |given, context| arguments::parse::<T>(T::NAME, given)?.plan(context),
        }
    }

    pub(crate) fn is_left_out_by(&self, names: &[impl AsRef<str>]) -> bool {
        names.iter().map(AsRef::as_ref).any(|name| name == self.definition.name || Some(name) == self.amounts_to)
    }

    pub(crate) fn is_served_by(&self, browser: &Browser) -> bool {
        self.needs.iter().all(|kind| browser.capabilities().supports(*kind))
    }
}

pub(crate) fn find<'a>(entries: &'a [ToolEntry], name: &str) -> Result<&'a ToolEntry> {
    entries.iter().find(|entry| entry.definition.name == name).ok_or_else(|| {
        // All names start alike, so only the rest can tell which is nearest.
        let endings = entries.iter().filter_map(|entry| entry.definition.name.strip_prefix("browser_"));
        let hint = match nearest(name.trim_start_matches("browser_"), endings) {
            Some(ending) => format!("Did you mean browser_{ending}?"),
            None => "Use one of the listed tools".to_owned(),
        };
        Error::invalid(format!("There is no tool `{name}`"), hint)
    })
}
