//! Running the caller's script in the page's own world.

use serde_json::Value;
use tabyard_core::{Error, ErrorCode};
use tabyard_page::Call;

use super::{ActionRun, Reach};
use crate::progress::Subject;
use crate::{Attempt, Fault, OnDrop};

impl ActionRun<'_> {
    pub(super) async fn evaluate(&self, expression: &str) -> Attempt<Value> {
        self.progress.retry(Subject::Page, |_| self.run_script(expression.trim())).await
    }

    async fn run_script(&self, source: &str) -> Attempt<Value> {
        let top = self.admit_code(Reach::Origin).await?;
        top.post(Call::expect_script());
        let _claim = OnDrop(|| top.post(Call::claim_values()));
        self.deliver(Error::new(
            ErrorCode::Timeout,
            "The script did not finish in time; what it did so far stays done",
            "Make it end sooner, or allow more time",
        ));
        match self.protocol.run_script(top.id, source).await {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(thrown)) => {
                let error = Error::new(ErrorCode::ScriptError, "The script threw", "Correct it and run it again");
                Err(error.with_page_text(thrown).into())
            }
            // Its value went with the document, and the reply will say where the tab is now.
            Err(Fault::Overtaken) => Ok(Value::Null),
            // The page has moved on before the script reached it.
            Err(fault @ Fault::Refused(_)) => {
                self.progress.retract();
                Err(fault)
            }
            Err(fault) => Err(fault),
        }
    }
}
