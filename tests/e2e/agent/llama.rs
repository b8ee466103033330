//! The client against a real server.

use tabyard::agent::{StopReason, Task};

use crate::support::{Agent, Home, quiet};

/// It shows that the server takes our requests and that its answers become steps, not that the model is any good.
#[tokio::test]
#[ignore = "needs TABYARD_TEST_MODEL_URL, the loopback address of an OpenAI-compatible server such as llama-server"]
async fn a_real_server_gives_real_steps() {
    let (home, server) = (Home::new(), std::env::var("TABYARD_TEST_MODEL_URL").unwrap());
    let config = quiet().with_home(tabyard::config::Home::at(home.path("tabyard")));
    let config = config.set("agent.model", "any").set("agent.base_url", server).set("agent.tool_calls", "schema");
    let config = config.set("agent.answer_tokens", 300).set("tools.only", "browser_click,browser_snapshot");
    let caller = Agent::with(config.clone()).await;
    let task = Task::new("Click the Order button.").url(caller.site.serve("index", "<button>Order</button>"));
    let run =
        tabyard::agent::Agent::from_config(&config).unwrap().start(&caller.tools, task.max_steps(3)).await.unwrap();
    let report = run.finished().await;
    assert!(report.steps > 0 && report.usage.output_tokens > 0 && !report.usage.estimated, "{report:?}");
    assert!(!matches!(report.stop_reason, StopReason::BrowserError | StopReason::Timeout), "{report:?}");
}
