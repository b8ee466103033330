//! What a page has measured of itself, and the tools that it offers.

use serde_json::json;
use tabyard_core::ErrorCode;
use tabyard_core::action::{CallPageTool, ListPageTools, ReadVitals};

use crate::trial::{Checked, Trial, contains, fails_with, same};

cases! {
    vitals_blame_the_largest_paint: [ReadVitals];
    a_pages_tool_is_listed_and_called: [ListPageTools, CallPageTool];
}

async fn vitals_blame_the_largest_paint(trial: &Trial<'_>) -> Checked {
    let observer = "new PerformanceObserver(() => tell('painted')).observe({ type: 'largest-contentful-paint' })";
    trial.open(&format!("<script>{observer}</script><p>Small</p><h1 style='font-size: 90px'>Large words</h1>")).await?;
    trial.told("painted").await?;
    contains(&trial.run(ReadVitals::new()).await?.value.lcp.map(|lcp| lcp.cause).unwrap_or_default(), &["Large words"])
}

/// Whether pages get WebMCP is up to whoever has started the browser, so a backend may only say that this one does not.
async fn a_pages_tool_is_listed_and_called(trial: &Trial<'_>) -> Checked {
    let page = "<script>document.title = 'modelContext' in document;
        document.modelContext?.registerTool({ name: 'add', description: 'Adds one', execute: ({ to }) => 'sum ' + (to + 1) });
        </script>";
    if trial.open(page).await?.title == "false" {
        return fails_with(ErrorCode::Unsupported, trial.browser.run(ListPageTools::new()).await).map(drop);
    }
    let tools = trial.run(ListPageTools::new()).await?.value;
    same(
        "the list",
        Vec::from_iter(tools.iter().map(|tool| (&*tool.name, &*tool.description))),
        [("add", "Adds one")],
    )?;
    let call = CallPageTool::new("add".to_owned()).input([("to".to_owned(), json!(2))].into_iter().collect());
    same("the answer", trial.run(call).await?.value, "sum 3")
}
