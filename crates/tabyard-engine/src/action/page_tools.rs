//! The tools that a page offers through WebMCP.

use serde_json::Value;
use tabyard_core::action::{CallPageTool, PageTool};
use tabyard_core::{Error, ErrorCode};
use tabyard_page::{Call, ToolResult};
use tokio::time::timeout_at;

use super::ActionRun;
use super::follow::REPORTING_TIME;
use crate::Attempt;
use crate::progress::Subject;

impl ActionRun<'_> {
    pub(super) async fn list_page_tools(&self) -> Attempt<Vec<PageTool>> {
        let list = |_| async { self.tab.top_document().call(Call::list_page_tools()).await };
        Ok(self.progress.retry(Subject::Page, list).await?.ok_or_else(|| {
            let hint =
                "It takes a page on https or localhost, in a Chromium that was started with --enable-features=WebMCP";
            Error::new(ErrorCode::Unsupported, "The browser gives this page no WebMCP", hint)
        })?)
    }

    /// A form that is a tool answers only once it is submitted, so the wait ends as that for any other work does.
    pub(super) async fn call_page_tool(&self, call: &CallPageTool) -> Attempt<Value> {
        let names: Vec<_> = self.list_page_tools().await?.into_iter().map(|tool| tool.name).collect();
        let limit = if self.options.waits_in_full { self.deadline - 2 * REPORTING_TIME } else { self.work_limit() };
        let top = self.tab.top_document();
        match timeout_at(limit, self.change(&top, Call::call_page_tool(call))).await.unwrap_or(Ok(None))? {
            Some(ToolResult::Answered(answer)) => Ok(answer.into()),
            Some(ToolResult::Failed(words)) => {
                let error =
                    Error::new(ErrorCode::ScriptError, "The page's tool failed", "Check the input against its schema");
                Err(error.with_page_text(words).into())
            }
            Some(ToolResult::Missing) => {
                self.progress.retract();
                let message = format!("This page offers no tool `{}`", call.name);
                Err(match names.join(", ") {
                    names if names.is_empty() => Error::new(ErrorCode::NotFound, message, "Use its controls instead"),
                    names => Error::new(ErrorCode::NotFound, message, "Use one of these").with_page_text(names),
                }
                .into())
            }
            None => Ok(Value::Null),
        }
    }
}
