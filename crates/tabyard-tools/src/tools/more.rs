//! The way to the tools that a model is not shown.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tabyard_core::{ActionKind, Error, ErrorCode, Result, suggest};

use crate::{Context, Definition, Draft, Job, Reach, Tool};

/// Calls an unlisted tool or, without `arguments`, describes it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct More {
    tool: Option<String>,
    arguments: Option<Map<String, Value>>,
}

impl Tool for More {
    const NAME: &str = "browser_more";
    const NEEDS: &[ActionKind] = &[];
    const REACH: Reach = Reach::ChangesSession;

    fn plan(self, context: Context) -> Result<Job> {
        let tools = context.toolbox.described(|entry| entry.definition.set.is_some());
        let Some(name) = self.tool.filter(|name| !name.is_empty()) else {
            let lines = tools.iter().map(|tool| format!("{}: {}", tool.name, tool.description));
            let draft = lines.fold(Draft::new(), Draft::say).say("Give `tool` alone for its parameters.");
            return Ok(Box::pin(async { Ok(draft) }));
        };
        let Some(tool) = tools.iter().find(|tool| short_name(&tool.name) == short_name(&name)) else {
            let names = Vec::from_iter(tools.iter().map(|tool| short_name(&tool.name)));
            return Err(Error::invalid(
                format!("browser_more has no tool `{name}`"),
                suggest(short_name(&name), &names),
            ));
        };
        let manual = format!("{}: {}\nParameters: {}", tool.name, tool.description, tool.input_schema["properties"]);
        let Some(arguments) = self.arguments else {
            return Ok(Box::pin(async { Ok(Draft::new().say(manual)) }));
        };
        // A model that has guessed the parameters needs no further call to learn them.
        context.toolbox.plan_part(&tool.name, arguments.into(), &context).map_err(|error| match error.code() {
            ErrorCode::InvalidArgument => Error::invalid(error.message(), format!("{}\n{manual}", error.hint())),
            _ => error,
        })
    }
}

fn short_name(name: &str) -> &str {
    name.trim_start_matches("browser_")
}

/// Has `browser_more` name these tools, or leaves it out if there are none.
pub(crate) fn name_the_unlisted(mut listed: Vec<Definition>, unlisted: &[Definition]) -> Vec<Definition> {
    let names = Vec::from_iter(unlisted.iter().map(|tool| short_name(&tool.name))).join(", ");
    listed.retain(|tool| tool.name != More::NAME || !names.is_empty());
    for more in listed.iter_mut().filter(|tool| tool.name == More::NAME) {
        more.description += &format!(" They are {names}.");
    }
    listed
}
