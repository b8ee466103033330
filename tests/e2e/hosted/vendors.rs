//! What is particular to each service.

use serde_json::{Value, json};
use tabyard::ErrorCode::Unavailable;
use tabyard::{Browser, Config};

use super::{agent_on, browser, open_public};
use crate::stand_in::{CANARY, Kind, PROFILE, Service};
use crate::support::{Agent, Page, Server, assert_has, assert_lacks, eventually};

fn with_variables(service: &Service, more: &[(&str, &str)]) -> Config {
    let more = more.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
    Config::from_variables(service.variables().into_iter().chain(more)).unwrap()
}

/// The body that the service took, and whether sessions are said to have cookies of their own.
async fn order(kind: Kind, variables: &[(&str, &str)]) -> (Value, bool) {
    let service = Service::start(kind).await;
    service.books().refuses_sockets = true;
    let browser = browser(with_variables(&service, variables)).await;
    browser.snapshot().await.unwrap_err();
    (service.latest().order.clone(), browser.capabilities().isolated_cookies)
}

#[tokio::test]
async fn every_order_has_a_timeout_by_default() {
    let browserbase = json!({ "timeout": 900, "keepAlive": true, "proxies": true, "browserSettings": { "recordSession": true, "logSession": true } });
    let browser_use = json!({ "timeout": 15, "proxyCountryCode": "us", "allowResizing": true });
    let firecrawl = json!({ "ttl": 600, "activityTtl": 600, "recordSession": true });
    for (kind, expected) in Kind::PAID.into_iter().zip([browserbase, browser_use, firecrawl]) {
        assert_eq!(order(kind, &[]).await, (expected, true));
    }
}

#[tokio::test]
async fn with_a_vault_nothing_is_recorded_unless_the_user_says_so() {
    let vault = ("TABYARD_VAULT_PASSPHRASE", "open sesame");
    let (browserbase, _) = order(Kind::Browserbase, &[vault]).await;
    assert_eq!(browserbase["browserSettings"], json!({ "recordSession": false, "logSession": false }));
    assert_eq!(order(Kind::Firecrawl, &[vault]).await.0["recordSession"], false);
    assert_eq!(order(Kind::Firecrawl, &[vault, ("FIRECRAWL_RECORD_SESSION", "on")]).await.0["recordSession"], true);
}

#[tokio::test]
async fn settings_reach_the_service_in_its_own_words_and_units() {
    let variables = [
        ("BROWSERBASE_PROJECT_ID", "p1"),
        ("BROWSERBASE_SESSION_TIMEOUT", "21600"),
        ("BROWSERBASE_PROXIES", "false"),
        ("BROWSERBASE_ADVANCED_STEALTH", "true"),
        ("BROWSERBASE_REGION", "EU-central-1"),
        ("BROWSERBASE_CONTEXT_ID", "c1"),
        ("BROWSER_USE_SESSION_TIMEOUT", "61"),
        ("BROWSER_USE_PROXY_COUNTRY", "GB"),
        ("BROWSER_USE_PROFILE_ID", PROFILE),
        ("FIRECRAWL_BROWSER_TTL", "30"),
        ("FIRECRAWL_PROFILE", "shop"),
        ("FIRECRAWL_RECORD_SESSION", "off"),
    ];
    let browserbase = json!({
        "projectId": "p1", "timeout": 21600, "keepAlive": true, "proxies": false, "region": "eu-central-1",
        "browserSettings": { "recordSession": true, "logSession": true, "verified": true, "context": { "id": "c1", "persist": true } },
    });
    let browser_use = json!({ "timeout": 2, "proxyCountryCode": "uk", "allowResizing": true, "profileId": PROFILE });
    let firecrawl = json!({ "ttl": 30, "activityTtl": 30, "recordSession": false, "profile": { "name": "shop", "saveChanges": true } });
    for (kind, expected) in Kind::PAID.into_iter().zip([browserbase, browser_use, firecrawl]) {
        assert_eq!(order(kind, &variables).await, (expected, false));
    }
    let (direct, _) = order(Kind::BrowserUse, &[("BROWSER_USE_PROXY_COUNTRY", "none")]).await;
    assert_eq!(direct.get("proxyCountryCode"), Some(&Value::Null));
}

#[tokio::test]
async fn a_wrong_setting_is_named_with_what_is_right() {
    let other_profile = PROFILE.replace('1', "2");
    for (kind, variable, value, words) in [
        (Kind::Browserbase, "BROWSERBASE_SESSION_TIMEOUT", "59", "Give whole seconds from 60 to 21600"),
        (Kind::Browserbase, "BROWSERBASE_REGION", "us-east1", "Did you mean `us-east-1`?"),
        (Kind::Browserbase, "BROWSERBASE_API_KEY", "two\nlines", "`browserbase.api_key` holds a character"),
        (Kind::Browserbase, "BROWSERBASE_CONTEXT_PERSIST", "1", "without `browserbase.context_id`"),
        (Kind::BrowserUse, "BROWSER_USE_PROXY_COUNTRY", "Germany", "Give a country's two letters, or none"),
        (Kind::BrowserUse, "BROWSER_USE_PROFILE_ID", &other_profile, "Check BROWSER_USE_PROFILE_ID"),
        (Kind::Firecrawl, "FIRECRAWL_BROWSER_TTL", "3601", "Give whole seconds from 30 to 3600"),
        (Kind::Firecrawl, "FIRECRAWL_PROFILE", &"x".repeat(129), "Give at most 128 characters"),
        (Kind::Grid, "TABYARD_GRID_URL", "localhost:4444", "Give an http or https address"),
        (Kind::Grid, "TABYARD_GRID_CAPABILITIES", r#"{"browserName":"firefox"}"#, "a node matches `grid.capabilities`"),
    ] {
        let service = Service::start(kind).await;
        let call =
            async { Browser::from_config(&with_variables(&service, &[(variable, value)])).await?.snapshot().await };
        assert_has(&call.await.unwrap_err().to_string(), words);
        assert_eq!(service.phases(), []);
    }
}

#[tokio::test]
async fn browserbase_drops_what_the_plan_refuses_and_says_so() {
    for (refused, dropped, proxies) in [("keepAlive", "keep-alive", true), ("proxies", "keep-alive and proxies", false)]
    {
        let service = Service::start(Kind::Browserbase).await;
        service.books().refused_features.push(refused);
        let agent = Agent::with(service.config()).await;
        assert_has(&open_public(&agent, "").await, &format!("this browser runs without {dropped}."));
        assert_eq!(service.latest().order["proxies"], proxies);
    }
}

#[tokio::test]
async fn browserbase_never_drops_what_the_user_has_set() {
    for (refused, variable) in [("keepAlive", "BROWSERBASE_KEEP_ALIVE"), ("proxies", "BROWSERBASE_PROXIES")] {
        let service = Service::start(Kind::Browserbase).await;
        service.books().refused_features.push(refused);
        let error = browser(with_variables(&service, &[(variable, "true")])).await.snapshot().await.unwrap_err();
        assert_has(error.hint(), &format!("unset {variable}"));
        assert_eq!((error.code(), service.phases()), (Unavailable, vec![]));
    }
}

#[tokio::test]
async fn browserbases_dialogs_are_bridged_wherever_a_page_lets_them_be() {
    const ASKS: &str = "<button onclick=\"tell('got-' + prompt(location.pathname))\">Ask</button>";
    let service = Service::start(Kind::Browserbase).await;
    let agent = Agent::with(service.config().set("network", "any")).await;
    agent.site.serve("inner", ASKS);
    let answer = async |name: &str| {
        assert_has(&agent.ok("click", json!({ "selector": "button" })).await, "A dialog is open");
        agent.ok("dialog", json!({ "action": "accept", "promptText": name })).await;
    };
    for (name, page) in [
        ("frame", Page::html("<iframe src=$OTHER/inner></iframe>")),
        ("strict", Page::html(ASKS).header("content-security-policy", "connect-src 'self'")),
        ("opaque", Page::html(ASKS).header("content-security-policy", "sandbox allow-scripts allow-modals")),
    ] {
        agent.open(page).await;
        answer(name).await;
        agent.site.told(&format!("got-{name}")).await;
    }
    assert_lacks(&agent.site.requests().concat(), "tabyard");

    let closed = Page::html("<button onclick=\"seen.push(confirm('Sure?'))\">Ask</button>");
    agent.open(closed.header("content-security-policy", "connect-src 'none'")).await;
    let clicked = agent.ok("click", json!({ "selector": "button" })).await;
    // The click's reply may come just before the service's dismissal, and then a later one tells.
    let is_told = |reply: &str| reply.contains("A dialog was dismissed without you");
    let next_reply = async || agent.call("evaluate", json!({ "expression": "1" })).await.text;
    eventually("the dismissal to be told", async || is_told(&clicked) || is_told(&next_reply().await)).await;
    assert_eq!(agent.seen().await, "false");
}

#[tokio::test]
async fn browserbases_downloads_of_one_name_are_kept_apart() {
    let (agent, service) = agent_on(Kind::Browserbase, "<a href=rows>Rows</a>").await;
    for body in ["one", "two", "three"] {
        service.books().has_no_archives = body == "three";
        agent.site.serve("rows", Page::attachment("rows.csv", body));
        agent.ok("download", json!({ "selector": "a", "path": body })).await;
        assert_eq!(std::fs::read_to_string(agent.path(body)).unwrap(), body);
    }
}

#[tokio::test]
async fn firecrawl_says_who_holds_a_profile() {
    let service = Service::start(Kind::Firecrawl).await;
    let browser = browser(service.config().set("firecrawl.profile", "shop")).await;
    browser.evaluate("1").await.unwrap();
    assert_has(browser.session("second").snapshot().await.unwrap_err().hint(), "FIRECRAWL_PROFILE_SAVE=false");
}

#[tokio::test]
async fn the_live_view_is_for_the_operator_and_in_no_reply_or_log() {
    for kind in Kind::PAID {
        let service = Service::start(kind).await;
        let mut mcp = service.home.tabyard(&["mcp", "--set", "log=trace"]);
        let log = service.home.path("log");
        let mut server =
            Server::start(mcp.envs(service.variables()).stderr(std::fs::File::create(&log).unwrap())).await;
        let replies = [server.call("snapshot", json!({})).await, server.request("tools/list", json!({})).await];
        let rentals = tabyard::Registry::linked().rentals(&service.config()).await.unwrap();
        assert!(rentals[0].live_view.as_ref().unwrap().expose().ends_with("/view"));
        assert_lacks(&format!("{replies:?} {rentals:?} {}", std::fs::read_to_string(log).unwrap()), CANARY);
    }
    let (agent, _service) = agent_on(Kind::BrowserUse, "").await;
    assert!(agent.browser.live_view().await.unwrap().is_some());
    assert_eq!(agent.browser.session("unopened").live_view().await, Ok(None));
}
