//! Running the caller's script.

use serde_json::Value;
use tabyard_core::{Error, ErrorCode};

use super::Turn;
use crate::fault::Step;
use crate::host::{Operation, ScriptEnding};
use crate::util::random_name;

impl Turn<'_> {
    pub(super) async fn evaluate(&self, expression: &str) -> Step<Value> {
        let (name, top) = (random_name()?, self.steady_look().await?.top());
        self.effort.deliver();
        self.effort.if_overdue(Error::new(
            ErrorCode::Timeout,
            "The script did not finish in time; what it did so far stays done",
            "Make it end sooner, or allow more time",
        ));
        let mut operation = Operation::start_script(&name, expression.trim());
        loop {
            match self.call(&top, operation).await {
                Ok(Some(ScriptEnding::Returned(value))) => return Ok(value),
                Ok(Some(ScriptEnding::Threw(words))) => {
                    let error = Error::new(ErrorCode::ScriptError, "The script threw", "Correct it and run it again");
                    return Err(error.with_page_text(words).into());
                }
                Ok(None) => operation = Operation::await_script(&name),
                // Its value went with the document, and the reply will say where the tab is now.
                Err(fault) if fault.is_gone() => return Ok(Value::Null),
                Err(fault) => return Err(fault),
            }
        }
    }
}
