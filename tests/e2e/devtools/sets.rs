//! Which tools are listed, and the way to the others.

use serde_json::{Value, json};
use tabyard::ErrorCode::InvalidArgument;
use tabyard::tools::Toolbox;

use crate::support::{Agent, Home, Server, assert_has, light, run};

async fn listed(flags: &[&str]) -> Vec<Value> {
    let home = Home::new();
    let mut server = Server::start(&mut home.tabyard(&[&["mcp"], flags].concat())).await;
    server.request("tools/list", json!({})).await["tools"].as_array().unwrap().clone()
}

#[tokio::test]
async fn the_default_list_is_small_and_names_the_rest() {
    let find = |tools: &[Value], name: &str| tools.iter().find(|tool| tool["name"] == name).map(Value::to_string);
    let (usual, some, all) =
        (listed(&[]).await, listed(&["--tools", "devtools,state"]).await, listed(&["--tools", "all"]).await);
    assert!(json!(usual).to_string().len() < 16_800, "{}", json!(usual).to_string().len());
    assert_eq!(find(&usual, "browser_requests"), None);
    assert_has(
        &find(&usual, "browser_more").unwrap(),
        "requests, mock, emulate, reload, pdf, vitals, state, mouse, page_tools, assert, doctor, flow, trace.",
    );
    assert!(find(&some, "browser_requests").and(find(&some, "browser_state")).is_some());
    assert_has(&find(&some, "browser_more").unwrap(), "They are mouse, page_tools, assert, flow, trace.");
    assert_eq!((find(&all, "browser_more"), all.len()), (None, usual.len() + 12));
    assert_has(&run(&mut Home::new().tabyard(&["mcp", "--tools", "devtool"])).await.1, "Did you mean `devtools`?");
}

#[tokio::test]
async fn an_unlisted_tool_is_found_and_called_in_a_running_session_unless_it_is_disabled() {
    let mut agent = Agent::on("<title>App</title>").await;
    assert_has(&agent.ok("more", json!({})).await, "browser_mock: Answers");
    assert_has(&agent.ok("more", json!({ "tool": "emulate" })).await, "\"colorScheme\"");
    assert_has(
        &agent.ok("more", json!({ "tool": "browser_reload", "arguments": {} })).await,
        "Reloaded this page.\nApp",
    );
    let guess = agent.fails(InvalidArgument, "more", json!({ "tool": "reload", "arguments": { "hard": true } })).await;
    assert_has(&guess, "Goes past the cache");
    agent.fails(InvalidArgument, "more", json!({ "tool": "more", "arguments": {} })).await;

    let config = light().set("tools.disabled", "browser_evaluate, browser_pdf");
    agent.tools = Toolbox::with_config(agent.browser.clone(), config).unwrap();
    for tool in ["pdf", "mock"] {
        agent.fails(InvalidArgument, "more", json!({ "tool": tool, "arguments": {} })).await;
        agent.fails(InvalidArgument, tool, json!({})).await;
    }
}
