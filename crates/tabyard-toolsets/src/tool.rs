//! `browser_toolset`, the Python package's way in.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tabyard_core::internal::lock;
use tabyard_core::{ActionKind, Result, Scope};
use tabyard_tools::{Choice, Context, Draft, Job, Reach, Tool};

use crate::Toolset;
use crate::session::{Session, State};

tabyard_tools::register_tools!(UseToolset);

/// Makes a call of a vendor's toolset or, without one, gives the entries for a request's `tools`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UseToolset {
    toolset: Choice<Toolset>,
    call: Option<Map<String, Value>>,
    /// A person has agreed to the `question` that this call gave before.
    is_confirmed: Option<bool>,
}

#[derive(Default)]
struct States(Mutex<HashMap<Scope, Arc<tokio::sync::Mutex<State>>>>);

impl Tool for UseToolset {
    const NAME: &str = "browser_toolset";
    const NEEDS: &[ActionKind] = &[];
    /// Each of its actions is a step of its own.
    const REACH: Reach = Reach::Aside;
    const IS_FOR_PROGRAMS: bool = true;

    fn plan(self, context: Context) -> Result<Job> {
        let (Choice(toolset), states) = (self.toolset, context.toolbox().service(|_| Ok(States::default()))?);
        Ok(Box::pin(async move {
            let Some(call) = self.call.map(Value::Object) else { return Ok(Draft::new().with_value(toolset.tools())) };
            if let Some(question) = toolset.question(&call).filter(|_| self.is_confirmed != Some(true)) {
                return Ok(Draft::new().with_value(json!({ "question": question })));
            }
            let state = lock(&states.0).entry(context.browser().scope().identity()).or_default().clone();
            let (toolbox, mut state) = (context.toolbox().confined_to(context.browser().clone()), state.lock().await);
            let (answer, done) = toolset.answer(&call, &mut Session::new(&toolbox, &mut state)).await?;
            Ok(Draft::new().with_value(json!({ "answer": answer, "status": done.value["status"], "hasUnseenEffects": done.has_unseen_effects })))
        }))
    }
}
