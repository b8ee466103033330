//! The doctor's report from inside a server, whose client may have stripped its environment.

use rmcp::ErrorData;
use rmcp::model::{CallToolRequestParams, ReadResourceResult, Resource, ResourceContents};
use serde::Deserialize;
use tabyard::tools::schemars::JsonSchema;
use tabyard::tools::{Context, Draft, Impact, Job, Reach, Tool, ToolSet};
use tabyard::{ActionKind, Config, Registry, Result};

tabyard::tools::register_tools!(Doctor);

const URI: &str = "tabyard://doctor";

/// Says which provider and settings this server has, and why. They may differ from those in the user's shell.
#[derive(Deserialize, JsonSchema)]
#[schemars(crate = "tabyard::tools::schemars")]
struct Doctor {}

impl Tool for Doctor {
    const NAME: &str = "browser_doctor";
    const NEEDS: &[ActionKind] = &[];
    const REACH: Reach = Reach::Aside;
    const IMPACT: Impact = Impact::Reads;
    const SET: Option<ToolSet> = Some(ToolSet::Devtools);
    const USAGE: Option<&str> = Some("session-doctor");

    fn plan(self, context: Context) -> Result<Job> {
        Ok(Box::pin(async move { Ok(Draft::new().say(report(context.config()).await)) }))
    }
}

/// Whether the request names it, by itself or through `browser_more`.
pub(super) fn is_called_by(request: &CallToolRequestParams) -> bool {
    let inner = request.arguments.as_ref().and_then(|arguments| arguments.get("tool")?.as_str());
    let name = inner.filter(|_| request.name == "browser_more").unwrap_or(&request.name);
    [Doctor::NAME, "doctor"].contains(&name)
}

pub(super) async fn report(config: &Config) -> String {
    Registry::linked().diagnose(Ok(config.clone())).await.to_string()
}

pub(super) fn resource() -> Resource {
    Resource::new(URI, "doctor")
        .with_description("Which provider and settings this server has, and why")
        .with_mime_type("text/plain")
}

pub(super) async fn read(uri: String, config: &Config) -> Result<ReadResourceResult, ErrorData> {
    if uri != URI {
        return Err(ErrorData::resource_not_found(format!("The only resource is {URI}."), None));
    }
    Ok(ReadResourceResult::new(vec![ResourceContents::text(report(config).await, uri)]))
}
