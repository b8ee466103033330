//! Who may connect, who has control, and how long a page is held.

use serde_json::json;
use tabyard::ErrorCode::{StaleRef, Timeout};
use tabyard::agent::{Phase, StopReason};
use tabyard::tools::Control;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use super::{Viewer, socket_of, view_of};
use crate::agent::{Bench, ends};
use crate::support::{Agent, assert_has, assert_lacks, in_time, let_pass, light};

#[tokio::test]
async fn other_origins_hosts_and_tokens_are_refused() {
    let agent = Agent::new().await;
    let (view, url) = view_of(&agent.tools).await;
    let (origin, token) = url.trim_end_matches('/').rsplit_once('/').unwrap();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    for (url, header, is_welcome) in [
        (url.clone(), ("origin", origin), true),
        (url.clone(), ("origin", &agent.site.home), false),
        (url.clone(), ("origin", "null"), false),
        (url.clone(), ("host", "rebound.test"), false),
        (format!("{origin}/{}/", &token[1..]), ("origin", origin), false),
        (format!("{origin}/"), ("origin", origin), false),
    ] {
        let page = client.get(&url).header(header.0, header.1).send().await.unwrap();
        assert_eq!(page.status(), if is_welcome { 200 } else { 403 }, "{url} {header:?}");
        let mut request = socket_of(&url).into_client_request().unwrap();
        request.headers_mut().insert(header.0, header.1.parse().unwrap());
        assert_eq!(tokio_tungstenite::connect_async(request).await.is_ok(), is_welcome, "{url} {header:?}");
    }
    view.stop().await;
    assert!(tokio_tungstenite::connect_async(socket_of(&url)).await.is_err());
}

#[tokio::test]
async fn calls_wait_while_a_person_has_control_and_a_stale_one_is_not_made() {
    let agent = Agent::with(light()).await;
    agent.open("<input id=name autofocus oninput='tell(value)'><button onclick='tell(`paid`)'>Pay</button>").await;
    agent.ok("type", json!({ "selector": "#name", "text": "canary" })).await;
    let (_view, url) = view_of(&agent.tools).await;
    let mut viewer = Viewer::at(&url).await;
    let steps = viewer.told("Typed into #name.").await;
    assert_lacks(&steps.to_string(), "canary");
    viewer.send(json!({ "type": "nonsense" })).await;
    viewer.press("x").await;
    viewer.take_control().await;
    viewer.press("!").await;
    agent.site.told("canary!").await;
    assert_has(&agent.fails(Timeout, "snapshot", json!({ "timeoutMs": 50 })).await, "A person has control");
    agent.ok("tabs", json!({ "session": "other" })).await;

    let pay = json!({ "selector": "text=Pay" });
    let (refusal, ()) =
        tokio::join!(agent.fails(StaleRef, "click", pay.clone()), viewer.send(json!({ "type": "resume" })));
    assert_has(&refusal, "]: canary!");
    assert_eq!(agent.site.hits("told/paid"), 0);

    // Unread news of the first taking would pass for that of the second.
    viewer.told(r#""control":"agent""#).await;
    viewer.take_control().await;
    drop(viewer);
    let_pass(200).await;
    agent.fails(Timeout, "snapshot", json!({ "timeoutMs": 50 })).await;
    let_pass(100).await;
    assert_has(&agent.ok("snapshot", json!({})).await, "A person has had control");
    agent.ok("click", pay).await;

    Viewer::at(&url).await.take_control().await;
    agent.browser.close().await.unwrap();
    let mut control = agent.tools.activity(&agent.browser).subscribe();
    in_time("the end of control", control.wait_for(|now| now.control() == Control::Agent)).await.unwrap();
    agent.open("<p>Anew").await;
}

#[tokio::test]
async fn a_watched_page_is_held_after_its_run_and_blocks_no_other() {
    let mut bench = Bench::new(|config| config).await;
    let (_view, url) = view_of(&bench.caller.tools).await;
    let mut watched = Vec::new();
    for title in ["First", "Second"] {
        let run = bench.start_on(&format!("<title>{title}</title>")).await;
        let asked = bench.model.asked().await;
        let mut viewer = Viewer::at(&format!("{url}?session={}", run.id())).await;
        viewer.told(title).await;
        asked.finish("gave_up", "Your turn.");
        ends(&run, StopReason::GaveUp, "Your turn.").await;
        assert_eq!(run.status().phase, Phase::Held);
        viewer.told("GAVE_UP: Your turn.").await;
        watched.push((run, viewer));
    }
    let ((second, viewer), (first, _other)) = (watched.pop().unwrap(), watched.pop().unwrap());
    in_time("the first page's release", first.released()).await;
    let_pass(200).await;
    assert_eq!(second.browser().unwrap().snapshot().await.unwrap().title, "Second");

    let mut audience = bench.caller.tools.activity(second.browser().unwrap()).subscribe();
    drop(viewer);
    in_time("the viewer's leaving", audience.wait_for(|now| now.viewers == 0)).await.unwrap();
    let_pass(20).await;
    in_time("the second page's release", second.released()).await;
    assert_eq!(bench.caller.browser.open_sessions(), []);
}
