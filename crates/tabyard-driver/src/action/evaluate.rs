//! Running the caller's script in the page's own world.

use serde_json::{Value, json};
use tabyard_core::{Error, ErrorCode};
use tabyard_page::Call;

use super::{ActionRun, Sight};
use crate::Undo;
use crate::fault::{Fault, Step};
use crate::remote::{Evaluated, Exception, Remote, RemoteObject};
use crate::tab::State;

impl ActionRun {
    pub(super) async fn evaluate(&self, expression: &str) -> Step<Value> {
        self.admit_code(Sight::Origin).await?;
        let source = self.runnable_form(expression.trim()).await?;
        let top = self.tab.top_document();
        let _claim = Undo(|| top.post(Call::claim_values()));
        self.progress.deliver();
        self.progress.if_overdue(Error::new(
            ErrorCode::Timeout,
            "The script did not finish in time; what it did so far stays done",
            "Make it end sooner, or allow more time",
        ));
        match self.run(&source).await {
            // Its value went with the document, and the reply will say where the tab is now.
            Err(Fault::Protocol { .. }) if self.has_left().await => Ok(Value::Null),
            value => value,
        }
    }

    async fn run(&self, source: &str) -> Step<Value> {
        let channel = &self.tab.channel;
        // REPL mode allows a top-level `await`, and declaring the same name in call after call.
        let script = json!({ "expression": source, "replMode": true, "awaitPromise": true, "userGesture": true });
        let mut object = self.value_of(channel.ask("Runtime.evaluate", script).await?)?;
        let Some(id) = object.object_id.take() else {
            // `NaN`, `Infinity` and big integers come as a description only.
            return Ok(if object.value.is_null() {
                object.description.map_or(Value::Null, Value::from)
            } else {
                object.value
            });
        };
        let mut remote = Remote::new(channel, id);
        // Other tools take a function to call, and models write one here too.
        let is_function_literal =
            object.kind == "function" && object.description.as_deref() == Some(source.trim_end_matches(';'));
        if is_function_literal {
            let call = json!({ "objectId": remote.id, "functionDeclaration": "async function () { return this() }", "userGesture": true });
            let promise = self.value_of(channel.ask("Runtime.callFunctionOn", call).await?)?;
            remote = Remote::new(channel, promise.object_id.unwrap_or_default());
        }
        let convert = json!({
            "objectId": remote.id,
            "functionDeclaration": tabyard_page::plain_value_source(),
            "arguments": [{ "objectId": remote.id }],
            "awaitPromise": true,
            "returnByValue": true,
        });
        Ok(self.value_of(channel.ask("Runtime.callFunctionOn", convert).await?)?.value)
    }

    /// Picks a reading of the text that compiles, without running any.
    async fn runnable_form(&self, text: &str) -> Step<String> {
        let as_function_body = |body: &str| format!("(async () => {{\n{body}\n}})");
        if text.starts_with('{') && text.ends_with('}')
            || text.starts_with("function")
            || text.starts_with("async function")
        {
            let literal = format!("({text})");
            if self.compiles(&as_function_body(&literal)).await? {
                return Ok(if text.starts_with('{') { literal } else { format!("{literal}()") });
            }
        }
        // Whether a `return` is at top level shows in compiling, once a top-level `await` is out of the way.
        let returns = text.contains("return") && !self.compiles(&text.replace("await ", " ")).await?;
        Ok(if returns { as_function_body(text) + "()" } else { text.to_owned() })
    }

    /// `Runtime.compileScript` would fail in a page whose console is muted.
    async fn compiles(&self, source: &str) -> Step<bool> {
        let script = json!({ "expression": format!("throw 0; {{\n{source}\n}}"), "silent": true });
        let Evaluated { result: thrown, .. } = self.tab.channel.ask("Runtime.evaluate", script).await?;
        Ok(thrown.object_id.map(|syntax_error| Remote::new(&self.tab.channel, syntax_error)).is_none())
    }

    fn value_of(&self, evaluated: Evaluated) -> Step<RemoteObject> {
        let Some(exception) = evaluated.exception_details else { return Ok(evaluated.result) };
        let error = Error::new(ErrorCode::ScriptError, "The script threw", "Correct it and run it again")
            .with_page_text(first_lines(&exception));
        drop(exception.exception.and_then(|thrown| thrown.object_id).map(|id| Remote::new(&self.tab.channel, id)));
        Err(error.into())
    }

    /// The script's failure can arrive just ahead of the news that explains it.
    async fn has_left(&self) -> bool {
        let _ = self.tab.ping().await;
        self.tab.read(State::is_leaving)
    }
}

fn first_lines(exception: &Exception) -> String {
    let words = exception.words();
    words[..words.floor_char_boundary(2000)].lines().take(6).collect::<Vec<_>>().join("\n")
}
