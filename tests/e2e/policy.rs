//! Routes hold through redirects, and files stay inside the project. 127.0.0.2 plays a public site.

use serde_json::json;
use tabyard::ErrorCode::Blocked;

use crate::support::{Agent, Page, assert_has, assert_lacks};

#[tokio::test]
async fn a_route_holds_for_every_kind_of_redirect() {
    let agent = Agent::new().await;
    let site = &agent.site;
    site.serve("target", "Arrived");
    for (route, from, to, words) in [
        ("public", &site.public, "$HOME", "is a private address"),
        ("local", &site.home, "$PUBLIC", "is not a private address"),
    ] {
        let redirects = [
            Page::redirect(&format!("{to}/target")),
            Page::html(&format!("<script>location = '{to}/target'</script>")),
            Page::html(&format!("<meta http-equiv=refresh content='0;url={to}/target'>")),
        ];
        for redirect in redirects {
            site.serve("hop", redirect);
            assert_has(
                &agent.fails(Blocked, "navigate", json!({ "url": format!("{from}/hop"), "route": route })).await,
                words,
            );
        }
        agent.fails(Blocked, "tab_open", json!({ "url": format!("{from}/hop"), "route": route })).await;
    }
    assert_eq!(site.hits("target"), 0);
    assert_has(&agent.ok("events", json!({})).await, "[request_blocked");

    agent.ok("navigate", json!({ "url": format!("{}/hop", site.home) })).await;
    assert_eq!(site.hits("target"), 1);
}

#[tokio::test]
async fn a_route_ends_with_its_navigation() {
    let agent = Agent::new().await;
    let url = agent.site.serve("index", "<a href=$PUBLIC/out>Out</a>");
    agent.ok("navigate", json!({ "url": url, "route": "local" })).await;
    agent.click("Out").await;
    assert_eq!(agent.site.hits("out"), 1);
}

#[tokio::test]
async fn a_file_page_reaches_only_the_project_folder() {
    let agent = Agent::new().await;
    let outside = tempfile::Builder::new().suffix(".js").tempfile().unwrap();
    std::fs::write(&outside, "document.title = 'canary'").unwrap();
    let url = format!("file://{}", outside.path().display());
    std::fs::write(
        agent.path("page.html"),
        format!("<script src={url}></script><iframe src={url}></iframe><a href={url}>Out</a>"),
    )
    .unwrap();

    agent.fails(Blocked, "navigate", json!({ "url": url })).await;
    agent.ok("navigate", json!({ "url": format!("file://{}", agent.path("page.html").display()) })).await;
    assert_has(&agent.click("Out").await, "A navigation was stopped:\n[BLOCKED]");
    assert_lacks(&agent.ok("snapshot", json!({})).await, "canary");
    for internal in ["chrome://version", "view-source:about:blank", "javascript:1"] {
        agent.fails(Blocked, "navigate", json!({ "url": internal })).await;
    }
}
