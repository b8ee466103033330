//! Running the caller's script through the `Runtime` domain.

use serde_json::{Value, json};
use tabyard_engine::{Attempt, DocumentId, Fault, Status, runnable_form};

use super::CdpTab;
use crate::remote::{Evaluated, Exception, Remote, RemoteObject};

/// Why a script has no value.
enum Stop {
    Threw(Box<Exception>),
    Failed(Fault),
}

impl CdpTab {
    pub(super) async fn evaluate(&self, top: DocumentId, text: &str) -> Attempt<Result<Value, String>> {
        let source = runnable_form(text, |source| self.compiles(source)).await?;
        // Only this document has been checked for secrets.
        self.realm(top)?;
        match self.run(&source).await {
            Ok(value) => Ok(Ok(value)),
            Err(Stop::Threw(exception)) => {
                let words = exception.words();
                drop(exception.exception.and_then(|thrown| thrown.object_id).map(|id| Remote::new(&self.channel, id)));
                Ok(Err(words[..words.floor_char_boundary(2000)].lines().take(6).collect::<Vec<_>>().join("\n")))
            }
            Err(Stop::Failed(Fault::Rejected(_))) if self.has_left().await => Err(Fault::Overtaken),
            Err(Stop::Failed(fault)) => Err(fault),
        }
    }

    async fn run(&self, source: &str) -> Result<Value, Stop> {
        // REPL mode allows a top-level `await`, and declaring the same name in call after call.
        let script = json!({ "expression": source, "replMode": true, "awaitPromise": true, "userGesture": true });
        let mut object = self.object_of("Runtime.evaluate", script).await?;
        let Some(id) = object.object_id.take() else {
            // `NaN`, `Infinity` and big integers come as a description only.
            return Ok(if object.value.is_null() { object.description.into() } else { object.value });
        };
        let mut remote = Remote::new(&self.channel, id);
        // Other tools take a function to call, and models write one here too.
        if object.kind == "function" && object.description.as_deref() == Some(source.trim_end_matches(';')) {
            let function = "async function () { return this() }";
            let call = json!({ "objectId": remote.id, "functionDeclaration": function, "userGesture": true });
            let promise = self.object_of("Runtime.callFunctionOn", call).await?;
            remote = Remote::new(&self.channel, promise.object_id.unwrap_or_default());
        }
        let convert = json!({
            "objectId": remote.id,
            "functionDeclaration": tabyard_page::plain_value_source(),
            "arguments": [{ "objectId": remote.id }],
            "awaitPromise": true,
            "returnByValue": true,
        });
        Ok(self.object_of("Runtime.callFunctionOn", convert).await?.value)
    }

    async fn object_of(&self, method: &'static str, params: Value) -> Result<RemoteObject, Stop> {
        let Evaluated { result, exception_details } = self.channel.ask(method, params).await.map_err(Stop::Failed)?;
        exception_details.map_or(Ok(result), |exception| Err(Stop::Threw(exception.into())))
    }

    /// `Runtime.compileScript` would fail in a page whose console is muted.
    async fn compiles(&self, source: String) -> Attempt<bool> {
        let script = json!({ "expression": format!("throw 0; {{\n{source}\n}}"), "silent": true });
        let Evaluated { result: thrown, .. } = self.channel.ask("Runtime.evaluate", script).await?;
        Ok(thrown.object_id.map(|syntax_error| Remote::new(&self.channel, syntax_error)).is_none())
    }

    /// A script's failure can arrive just ahead of the event that explains it.
    async fn has_left(&self) -> bool {
        let _ = self.ping().await;
        self.state.read(Status::is_leaving)
    }
}
