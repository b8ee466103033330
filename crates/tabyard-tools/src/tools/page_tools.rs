//! The tools that a page offers through WebMCP.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tabyard_core::action::{CallPageTool, ListPageTools, PageTool};
use tabyard_core::{Action, ActionKind, Error, Output, Result};

use crate::effects::with_effects;
use crate::{Context, DEFAULT_LIMIT, Draft, Job, Reach, Tool, ToolSet};

/// Lists the tools that the page offers through WebMCP, or calls one. What they say is the page's word.
#[derive(Deserialize, JsonSchema)]
pub(super) struct PageTools {
    /// The tool to call.
    name: Option<String>,
    input: Option<Map<String, Value>>,
}

impl Tool for PageTools {
    const NAME: &str = "browser_page_tools";
    const NEEDS: &[ActionKind] = &[ActionKind::ListPageTools, ActionKind::CallPageTool];
    const REACH: Reach = Reach::ActsOnPage;
    const SET: Option<ToolSet> = Some(ToolSet::PageTools);
    const USAGE: Option<&str> = Some("page-tools name input");

    fn plan(self, context: Context) -> Result<Job> {
        let input = self.input.unwrap_or_default();
        match self.name.filter(|name| !name.is_empty()) {
            Some(name) => {
                let action = Action::from(CallPageTool::new(name).input(input));
                action.validate().map(|()| Box::pin(call(context, action)) as Job)
            }
            None if input.is_empty() => Ok(Box::pin(list(context))),
            None => Err(Error::invalid("`input` was given for no tool", "Give its `name`")),
        }
    }
}

async fn list(context: Context) -> Result<Draft> {
    let outcome = context.browser.run(ListPageTools::new()).await?;
    let entry = |tool: &PageTool| format!("{}: {}\n  input: {}", tool.name, tool.description, tool.input_schema);
    let mut draft = match Vec::from_iter(outcome.value.iter().map(entry)).join("\n") {
        entries if entries.is_empty() => Draft::new().say("This page offers no tools."),
        entries => context.quote_within(entries, DEFAULT_LIMIT).await,
    };
    draft.needs_no_look = true;
    Ok(with_effects(draft.with_value(&outcome.value), &outcome))
}

async fn call(context: Context, action: Action) -> Result<Draft> {
    let outcome = context.perform(action).await?;
    let draft = match &outcome.value {
        Output::Value(Value::String(answer)) => {
            let quoted = context.quote_within(answer.clone(), DEFAULT_LIMIT).await;
            quoted.say("That is the answer of the page's tool.").with_value(answer)
        }
        _ => Draft::new().say("The tool was called, and has not answered. It may have left the page, or filled a form that waits to be submitted."),
    };
    Ok(with_effects(draft, &outcome))
}
