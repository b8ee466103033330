//! Running the caller's script as a console would.

use serde_json::{Value, json};
use tabyard_engine::{Attempt, DocumentId, Fault, OnDrop, Status, runnable_form};

use super::BidiTab;
use crate::realm::World;
use crate::remote::{Evaluated, Exception, Remote, text};

/// How many of a script's last line breaks and semicolons are tried as the start of its last statement.
const MOST_SPLITS: usize = 40;

/// BiDi wraps each level of a value in three, and the JSON parser takes 128.
const DEEPEST: usize = 38;

impl BidiTab {
    pub(super) async fn evaluate(&self, top: DocumentId, text: &str) -> Attempt<Result<Value, String>> {
        let source = self.without_top_level_await(runnable_form(text, |source| self.compiles(source)).await?).await?;
        // Only this document has been checked for secrets.
        self.realm(top)?;
        match self.run(&source).await {
            Ok(Ok(value)) => Ok(Ok(value.into_json())),
            Ok(Err(exception)) => Ok(Err(shortened(&exception.text))),
            Err(Fault::Rejected(_) | Fault::Detached)
                if self.state.read(Status::is_leaving) || self.realm(top).is_err() =>
            {
                Err(Fault::Overtaken)
            }
            // Firefox fails the command for a rejected promise that has no stack.
            Err(Fault::Rejected(ref rejection))
                if let Some((_, thrown)) = rejection.text.split_once("exceptionDetails for exception: ") =>
            {
                Ok(Err(shortened(thrown)))
            }
            Err(fault) => Err(fault),
        }
    }

    async fn run(&self, source: &str) -> Attempt<Result<Remote, Box<Exception>>> {
        let target = World::Page.of(self.context());
        let script = json!({
            // In a block, the same name may be declared in call after call.
            "expression": format!("{{{source}\n}}"),
            "target": target,
            "awaitPromise": true,
            "userActivation": true,
            "resultOwnership": "root",
            "serializationOptions": { "maxObjectDepth": 0 },
        });
        let value = self.client().ask::<Evaluated>("script.evaluate", script).await?.into_result();
        let Some(handle) = value.as_ref().unwrap_or_else(|exception| &exception.thrown).handle.clone() else {
            return Ok(value);
        };
        let _release = OnDrop(|| self.client().post("script.disown", json!({ "handles": [handle], "target": target })));
        if value.is_err() {
            return Ok(value);
        }
        // Other tools take a function to call, and models write one here too.
        let convert = format!(
            "(value, source) => ({})(typeof value === 'function' && `${{value}}` === source ? value() : value, {DEEPEST})",
            tabyard_page::plain_value_source()
        );
        let arguments = [json!({ "handle": handle }), text(source.trim_end_matches(';'))];
        let call = json!({ "functionDeclaration": convert, "arguments": arguments, "target": target, "awaitPromise": true, "userActivation": true });
        Ok(self.client().ask::<Evaluated>("script.callFunction", call).await?.into_result())
    }

    /// Makes a script that awaits at its top level the body of a function, which returns its last statement's value.
    async fn without_top_level_await(&self, source: String) -> Attempt<String> {
        let as_function = |body: &str| format!("(async () => {{{body}\n}})()");
        // `await (x)` would also compile as a call, and `await void (x)` only within an async function.
        let probe = source
            .replace("await ", "await void ")
            .replace("await(", "await void(")
            .replace("for await void", "for await");
        if !source.contains("await") || self.compiles(probe).await? {
            return Ok(source);
        }
        let code = source.trim_end_matches([';', ' ', '\n', '\r', '\t']);
        let splits = code.rmatch_indices([';', '\n']).take(MOST_SPLITS).map(|(at, _)| at + 1).collect::<Vec<_>>();
        // The longest last statement is the whole one.
        for (start, last) in [0].into_iter().chain(splits.into_iter().rev()).map(|at| code.split_at(at)) {
            let returning = as_function(&format!("{start};return ({last}\n)"));
            // A line break ends no statement that the next line can go on with, and `if (x)` alone is none.
            let goes_on = start.ends_with('\n')
                && !start.trim_end().ends_with(';')
                && last.trim_start().starts_with(['(', '[', '`', '+', '-', '/']);
            if !goes_on && self.compiles(returning.clone()).await? && self.compiles(as_function(start)).await? {
                return Ok(returning);
            }
        }
        Ok(as_function(code))
    }

    /// Even a script that throws at once declares its functions, so this is asked where they can replace none.
    async fn compiles(&self, source: String) -> Attempt<bool> {
        let script = json!({ "expression": format!("throw 0; {{\n{source}\n}}"), "target": World::Scratch.of(self.context()), "awaitPromise": false });
        let thrown = self.client().ask::<Evaluated>("script.evaluate", script).await?.into_result().err();
        Ok(thrown.is_some_and(|exception| exception.thrown.kind == "number"))
    }
}

fn shortened(thrown: &str) -> String {
    thrown[..thrown.floor_char_boundary(2000)].to_owned()
}
