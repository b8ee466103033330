//! The hybrid router, with `local` on one side and Browserbase's stand-in on the other.

use serde_json::json;
use tabyard::ErrorCode::{Blocked, NavigationFailed, SessionLost, TargetNotFound, Unavailable};
use tabyard::{Browser, Config, Registry};
use tabyard_conformance::Suite;

use crate::conformance::{LIFETIME, all_that_local_declares, only};
use crate::stand_in::Phase::{Released, Running, TimedOut};
use crate::stand_in::{Kind, Mishap, Served, Service, json};
use crate::support::{Agent, Page, assert_has, assert_lacks, value_of};

fn hybrid(service: &Service) -> Config {
    service.config().set("provider", "hybrid").set("hybrid.public_backend", "browserbase")
}

struct Routed {
    agent: Agent,
    service: Served,
}

impl Routed {
    async fn with(change: impl FnOnce(Config) -> Config) -> Self {
        let service = Service::start(Kind::Browserbase).await;
        let agent = Agent::with(change(hybrid(&service))).await;
        agent.site.serve("private", "<title>Private</title><button id=inside>Inside</button>");
        agent
            .site
            .serve("public", "<title>Public</title><button id=outside>Outside</button><a href=$HOME/private>In</a>");
        Self { agent, service }
    }

    async fn new() -> Self {
        Self::with(|config| config).await
    }

    fn url(&self, name: &str) -> serde_json::Value {
        let site = &self.agent.site;
        json!({ "url": format!("{}/{name}", if name == "private" { &site.home } else { &site.public }) })
    }

    async fn go(&self, name: &str) -> String {
        self.agent.ok("navigate", self.url(name)).await
    }

    /// Each tab's title, the active one's with a star.
    async fn tabs(&self) -> Vec<String> {
        let tabs = self.agent.browser.tabs().await.unwrap();
        tabs.into_iter().map(|tab| tab.title + if tab.active { "*" } else { "" }).collect()
    }

    fn assert_nothing_private_was_sent(&self) {
        let books = self.service.books();
        let sent = format!("{:?} {:?}", books.requests, books.commands);
        for private in [self.agent.site.home.trim_start_matches("http://"), "localhost", "Secret"] {
            assert_lacks(&sent, private);
        }
    }
}

#[tokio::test]
async fn hybrid_conforms_where_it_routes() {
    conforms(&[&LIFETIME[..], &["tab", "cookies", "state"]].concat()).await;
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_hybrid_conforms() {
    conforms(&[]).await;
}

async fn conforms(parts: &[&str]) {
    let service = Service::start(Kind::Firecrawl).await;
    let backend =
        Registry::linked().backend("hybrid", &hybrid(&service).set("hybrid.public_backend", "firecrawl")).unwrap();
    only(parts, Suite::new(backend))
        .at_least(all_that_local_declares())
        .holdings(move || service.running())
        .run()
        .await
        .assert_passed();
}

#[tokio::test]
async fn each_side_opens_when_needed_and_calls_follow_their_tab() {
    let routed = Routed::with(|config| config.set("browserbase.context_id", "saved")).await;
    let Routed { agent, service } = &routed;
    routed.go("private").await;
    let inside = agent.find("Inside").await;
    for (tool, is_about_cookies) in [("tabs", false), ("get_cookies", true), ("events", false), ("clear_state", true)] {
        let reply = agent.ok(tool, json!({})).await;
        assert_eq!(reply.contains("the cookies that it keeps are left out"), is_about_cookies, "{reply}");
    }
    assert_eq!(service.books().requests.len(), 0);

    let moved = routed.go("public").await;
    assert_has(&moved, "belongs to the provider `browserbase`");
    assert_eq!((routed.tabs().await, service.phases()), (vec!["Private".into(), "Public*".into()], vec![Running]));
    assert_ne!(agent.find("Outside").await, inside);
    agent.click("Outside").await;
    let private_tab = agent.browser.tabs().await.unwrap().remove(0).id;
    agent.ok("click", json!({ "selector": inside, "targetId": private_tab })).await;
    assert_eq!(agent.seen().await, "outside");
    assert_eq!(agent.browser.tab(private_tab).evaluate("seen").await.unwrap(), json!(["inside"]));

    for name in ["private", "public", "private"] {
        routed.go(name).await;
    }
    assert_eq!(routed.tabs().await, ["Private*", "Public"]);
    let opened = value_of(&agent.ok("tab_open", routed.url("public")).await, "targetId");
    agent.ok("tab_close", json!({ "targetId": opened })).await;
    assert_eq!(routed.tabs().await, ["Private*", "Public"]);
    agent.fails(TargetNotFound, "snapshot", json!({ "targetId": "none" })).await;
    routed.assert_nothing_private_was_sent();
    agent.browser.close().await.unwrap();
    assert_eq!(service.phases(), [Released]);
}

#[tokio::test]
async fn the_public_side_is_sent_no_private_url_by_any_tool() {
    let routed = Routed::with(|config| config.set("network", "any")).await;
    let (agent, site) = (&routed.agent, &routed.agent.site);
    routed.go("public").await;
    let cookies = json!([
        { "name": "a", "value": "Secret", "url": site.home },
        { "name": "b", "value": "Secret", "domain": "localhost", "path": "/" },
        { "name": "c", "value": "open", "url": site.public },
    ]);
    agent.ok("set_cookies", json!({ "cookies": cookies })).await;
    assert_eq!(agent.js("document.cookie").await, "c=open");
    assert_eq!(agent.ok("get_cookies", json!({ "url": site.home })).await.lines().count(), 1);
    assert_eq!(agent.ok("get_cookies", json!({})).await.lines().count(), 3);
    agent.ok("tab_open", json!({ "url": site.other })).await;
    routed.go("public").await;
    agent.ok("navigate", json!({ "url": "data:text/html,Secret" })).await;
    agent.fails(Blocked, "navigate", json!({ "url": site.home, "route": "public" })).await;
    agent.ok("clear_state", json!({})).await;
    routed.assert_nothing_private_was_sent();
}

#[tokio::test]
async fn a_public_page_that_leads_to_a_private_address_is_blocked_not_rerouted() {
    let routed = Routed::with(|config| config.set("network", "any")).await;
    let agent = &routed.agent;
    agent.site.serve("bounce", Page::redirect("$HOME/private"));
    routed.go("public").await;
    assert_has(&agent.fails(Blocked, "navigate", routed.url("bounce")).await, "this tab is in the public browser");
    assert_has(&agent.click("In").await, "A navigation was stopped");
    assert_eq!((agent.site.hits("private"), routed.tabs().await), (0, vec!["Public*".to_owned()]));
    routed.assert_nothing_private_was_sent();
}

#[tokio::test]
async fn a_failure_on_one_side_never_falls_to_the_other() {
    let routed = Routed::new().await;
    let Routed { agent, service } = &routed;
    routed.go("private").await;
    service.books().mishaps.push_back(Mishap::Answer(json(401, json!({}))));
    agent.fails(Unavailable, "navigate", routed.url("public")).await;
    agent.fails(NavigationFailed, "navigate", json!({ "url": "127.0.0.1:1" })).await;
    assert_eq!((agent.site.hits("public"), service.books().requests.len()), (0, 1));

    routed.go("private").await;
    agent.click("Inside").await;
    routed.go("public").await;
    service.latest().end(TimedOut);
    assert_has(&agent.fails(SessionLost, "snapshot", json!({})).await, "has expired");
    let private_tab = agent.browser.tabs().await.unwrap().remove(0).id;
    assert_eq!(agent.browser.tab(private_tab).evaluate("seen").await.unwrap(), json!(["inside"]));
    assert_has(&routed.go("public").await, "A new one was started.");
    assert_eq!(routed.tabs().await, ["Private", "Public*"]);
}

#[tokio::test]
async fn the_shorthand_is_hybrid_and_wrong_sides_are_settings_errors() {
    let service = Service::start(Kind::Firecrawl).await;
    let outcome = async |config: Config| match Browser::from_config(&config).await {
        Ok(browser) => browser.provider().to_owned(),
        Err(error) => error.to_string(),
    };
    let shorthand = service.config().set("auto_local_for_private_urls", true);
    assert_has(&Registry::linked().diagnose(Ok(shorthand.clone())).await.reason, "Public ones go to `firecrawl`");
    assert_eq!(outcome(shorthand.clone()).await, "hybrid");
    assert_eq!(outcome(shorthand.set("provider", "local")).await, "local");
    for (key, value, words) in [
        ("hybrid.public_backend", "hybrid", "`hybrid.public_backend` cannot be `hybrid`"),
        ("hybrid.local_backend", "Hybrid", "`hybrid.local_backend` cannot be `hybrid`"),
        ("hybrid.local_backend", "firecrawl", "whose browsers run elsewhere"),
        ("hybrid.public_backend", "", "Set TABYARD_HYBRID_PUBLIC_BACKEND"),
        ("hybrid.public_backend", "browserbase", "Set BROWSERBASE_API_KEY"),
    ] {
        assert_has(&outcome(hybrid(&service).set(key, value)).await, words);
    }
}

#[tokio::test]
async fn raw_commands_follow_the_routing_and_give_a_service_no_path() {
    let routed = Routed::with(|config| config.set("developer_mode", true)).await;
    let (agent, navigate) = (&routed.agent, |name| json!({ "method": "Page.navigate", "params": routed.url(name) }));
    agent.ok("cdp", navigate("public")).await;
    std::fs::write(agent.path("note.txt"), "").unwrap();
    let upload = json!({ "method": "DOM.setFileInputFiles", "params": { "nodeId": 1, "files": ["note.txt"] } });
    assert_has(&agent.fails(tabyard::ErrorCode::Unsupported, "cdp", upload).await, "Use browser_upload_file");
    let mut framed = navigate("private");
    framed["params"]["frameId"] = "any".into();
    agent.fails(Blocked, "cdp", framed).await;
    assert_has(&agent.ok("cdp", navigate("private")).await, "belongs to the provider `local`");
}
