//! Running the caller's script.

use serde_json::Value;
use tabyard_core::{Error, ErrorCode};
use tabyard_page::{Call, Subject};

use super::ActionRun;
use crate::fault::{Fault, Step};
use crate::host::{Operation, ScriptEnding};
use crate::random_name;

impl ActionRun<'_> {
    pub(super) async fn evaluate(&self, expression: &str) -> Step<Value> {
        let name = &random_name()?;
        // A page that has moved on by itself before the script reached it has not run it.
        let start = |_| async move {
            self.admit_script().await?;
            let top = self.steady_look().await?.top();
            self.progress.deliver();
            self.progress.if_overdue(Error::new(
                ErrorCode::Timeout,
                "The script did not finish in time; what it did so far stays done",
                "Make it end sooner, or allow more time",
            ));
            match self.call(&top, Operation::start_script(name, expression.trim())).await {
                Err(fault @ Fault::Refused(_)) => {
                    self.progress.retract();
                    Err(fault)
                }
                started => Ok((top, started)),
            }
        };
        let (top, mut progress) = self.progress.retry(Subject::Page, start).await?;
        loop {
            match progress {
                Ok(Some(ScriptEnding::Returned(value))) => {
                    return self.verify(&top, Call::claim_values()).await.map(|_| value);
                }
                Ok(Some(ScriptEnding::Threw(words))) => {
                    let error = Error::new(ErrorCode::ScriptError, "The script threw", "Correct it and run it again");
                    return Err(error.with_page_text(words).into());
                }
                Ok(None) => progress = self.call(&top, Operation::await_script(name)).await,
                // Its value went with the document, and the reply will say where the tab is now.
                Err(fault) if fault.is_gone() => return Ok(Value::Null),
                Err(fault) => return Err(fault),
            }
        }
    }
}
