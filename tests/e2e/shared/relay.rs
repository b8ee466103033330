//! The relay's server, its commands and its extension.

use std::process::Stdio;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tabyard::ErrorCode::{NotConnected, SessionLost, TabDestroyed};
use tabyard::relay::{Relay, RelayBackend};
use tabyard::{Browser, BrowserBackend, Detail, Registry};
use tabyard_conformance::Suite;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Error, Message};

use super::{Person, TOKEN, Way, start_relay};
use crate::conformance::{all_on_a_persons_profile, only};
use crate::stand_in::chromium::Chromium;
use crate::support::{Agent, Home, assert_has, assert_lacks, eventually, in_time, run, value_of};

const EXTENSION: &str = "chrome-extension://ofjkabdepmpcapphbcjekcclejjajknl";

impl Person {
    /// Opens one of the extension's pages.
    async fn open_page(&mut self, name: &str) -> String {
        let page = self.open(&format!("{EXTENSION}/{name}")).await;
        self.reads(&page, "sharing").await;
        page
    }

    async fn reads(&mut self, page: &str, words: &str) {
        let has_them = |text: Value| text.as_str().is_some_and(|text| text.contains(words));
        eventually(words, async || has_them(self.js_in(page, "document.body?.innerText").await)).await;
    }

    async fn badge(&mut self, page: &str) -> Value {
        self.js_in(page, "chrome.action.getBadgeText({})").await
    }

    async fn save_options(&mut self, page: &str, port: u16, token: &str) {
        eventually("the form", async || self.js_in(page, "save.disabled").await == false).await;
        self.js_in(page, &format!("port.value = {port}; token.value = {}; save.click()", json!(token))).await;
    }

    async fn is_connected(&self) {
        in_time("the extension", self.relay.as_ref().unwrap().connected()).await;
    }
}

pub(crate) async fn conform(parts: &[&str]) {
    let home = Home::new();
    assert_eq!(run(&mut home.tabyard(&["relay", "install"])).await.0, 0);
    let mut relay = home.tabyard(&["relay", "start", "--set", "relay.port=0"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(relay.stdout.take().unwrap()).lines();
    let mut next_line = async || in_time("the relay's next line", lines.next_line()).await.unwrap().unwrap();
    let port = next_line().await.split([':', ',']).nth(1).unwrap().to_owned();

    let (_, steps) = run(home.tabyard(&["relay", "install"]).env("TABYARD_RELAY_PORT", &port)).await;
    let folder = home.path("tabyard/relay-extension");
    let pairing: Value = serde_json::from_slice(&std::fs::read(folder.join("pairing.json")).unwrap()).unwrap();
    assert_has(&steps, folder.to_str().unwrap());
    assert_lacks(&steps, pairing["token"].as_str().unwrap());
    assert_has(&run(&mut home.tabyard(&["relay", "start"])).await.1, "cannot listen on port");
    let doctor = async || run(&mut home.tabyard(&["doctor"])).await.1;
    let before = doctor().await;
    assert!(before.contains("selected   local") && before.contains("no browser's extension is connected"), "{before}");

    let chromium = Chromium::spawn(&[&format!("--load-extension={}", folder.display()), "about:blank"]);
    assert_has(&next_line().await, "is connected");
    assert_has(&doctor().await, "selected   relay");
    let config = tabyard::Config::new().with_home(tabyard::config::Home::at(home.path("tabyard")));
    let suite = Suite::new(RelayBackend::from_config(&config).unwrap());
    let least = all_on_a_persons_profile().lacks([Detail::DataUrls].into());
    only(parts, suite).at_least(least).run().await.assert_passed();

    let agent = Agent::with(config).await;
    agent.open("").await;
    chromium.kill();
    assert_has(&next_line().await, "disconnected");
    agent.fails(SessionLost, "snapshot", json!({})).await;
    agent.fails(NotConnected, "navigate", json!({ "url": agent.site.home })).await;
    assert_has(&doctor().await, "selected   local");
}

#[tokio::test]
async fn a_foreign_host_or_origin_and_a_wrong_token_are_refused() {
    let home = Home::new();
    let (relay, config, _) = start_relay(&home).await;
    let ours = format!("127.0.0.1:{}", relay.port());
    let upgrade = async |host: &str, path: &str, origin: Option<&str>| {
        let request = ClientRequestBuilder::new(format!("ws://{host}{path}").parse().unwrap());
        let request = origin.into_iter().fold(request, |request, origin| request.with_header("Origin", origin));
        tokio_tungstenite::client_async(request, TcpStream::connect(&ours).await.unwrap()).await
    };
    for (host, path, origin, status) in [
        (&*format!("rebound.test:{}", relay.port()), "/cdp", None, 403),
        (&ours, "/cdp", Some("https://site.test"), 403),
        (&ours, "/cdp", Some(EXTENSION), 403),
        (&ours, "/extension", Some("chrome-extension://another"), 403),
        (&ours, "/extension", None, 403),
        (&ours, "/json/version", None, 404),
    ] {
        let Err(Error::Http(response)) = upgrade(host, path, origin).await else { panic!("{path} took {origin:?}") };
        assert_eq!(response.status(), status, "{host}{path} {origin:?}");
    }
    for (path, origin) in [("/cdp", None), ("/extension", Some(EXTENSION))] {
        for answer in
            [json!({ "nonce": "AAAA", "proof": "" }), json!({ "id": 1, "method": "Target.getTargets", "params": {} })]
        {
            let (mut socket, _) = upgrade(&ours, path, origin).await.unwrap();
            assert_lacks(socket.next().await.unwrap().unwrap().to_text().unwrap(), "proof");
            socket.send(Message::text(answer.to_string())).await.unwrap();
            assert!(socket.next().await.unwrap().unwrap().is_close(), "{path} took {answer}");
        }
    }
    let (mut plain, mut response) = (TcpStream::connect(&ours).await.unwrap(), String::new());
    plain.write_all(format!("GET /json HTTP/1.1\r\nHost: {ours}\r\n\r\n").as_bytes()).await.unwrap();
    plain.read_to_string(&mut response).await.unwrap();
    assert_has(&response, "401 Unauthorized");

    let wrong = config.set("provider", "relay").set("relay.token", "a-canary-of-a-token");
    let report = Registry::linked().diagnose(Ok(wrong)).await;
    assert!(report.selected.is_none() && !report.to_string().contains("canary"));
    assert_has(&report.reason, "refused this token");
}

/// Takes a port, and plays the relay as far as it can without the token. Gives all that it was told.
async fn impostor(listener: &TcpListener) -> Vec<String> {
    let mut socket = tokio_tungstenite::accept_async(listener.accept().await.unwrap().0).await.unwrap();
    socket.send(Message::text(json!({ "version": 1, "nonce": "AAAA" }).to_string())).await.unwrap();
    let mut heard = Vec::new();
    while let Some(Ok(Message::Text(text))) = socket.next().await {
        heard.push(text.to_string());
        // Their own proof, sent back, and a call.
        let _ = socket.send(Message::Text(text)).await;
        let _ = socket.send(Message::text(json!({ "id": 1, "call": "list" }).to_string())).await;
    }
    heard
}

#[tokio::test]
async fn the_extension_shares_only_with_a_relay_that_has_its_token_and_finds_it_again() {
    let mut person = Person::browsing(Way::Relay).await;
    let (options, port) = (person.open_page("options.html").await, person.relay.as_ref().unwrap().port());

    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let taken = listener.local_addr().unwrap().port();
    let client = RelayBackend::from_config(&person.config.clone().set("relay.port", taken)).unwrap();
    let (from_client, readiness) = tokio::join!(impostor(&listener), client.probe());
    assert_has(&readiness.reason, "did not prove to be the relay");
    person.save_options(&options, taken, "").await;
    for heard in [from_client, in_time("the extension", impostor(&listener)).await] {
        assert!(heard.len() == 1 && !heard[0].contains(TOKEN), "{heard:?}");
    }
    person.reads(&options, "does not have the token").await;

    person.save_options(&options, port, "not-the-token-of-the-tests").await;
    person.reads(&options, "The relay has another token").await;
    assert_eq!(person.badge(&options).await, "!");
    person.save_options(&options, port, "").await;
    person.is_connected().await;

    let agent = person.agent().await;
    agent.open("").await;
    person.relay = None;
    person.reads(&options, "Waiting for the relay").await;
    person.is_left_with(2).await;
    agent.fails(SessionLost, "snapshot", json!({})).await;
    person.relay = Some(Relay::start(&person.config).await.unwrap());
    person.is_connected().await;
    assert_has(&agent.open("").await, "A new one was started");
}

#[tokio::test]
async fn stopping_ends_every_session_at_once_and_lasts() {
    let mut person = Person::browsing(Way::Relay).await;
    let agent = person.agent().await;
    agent.open("").await;
    agent.ok("snapshot", json!({ "targetId": person.tab })).await;
    let popup = person.open_page("popup.html").await;
    person.reads(&popup, "1 of their own tabs, and 1 of yours").await;
    assert_eq!(person.badge(&popup).await, "ON");

    // A tab that the browser has unloaded is woken.
    person
        .open(&person.site.serve("sleepy", "<title>Sleepy</title><p id=awake>Awake</p><script>tell('up')</script>"))
        .await;
    person.site.told("up").await;
    let discard = "chrome.tabs.query({ url: 'http://*/sleepy' }).then(([tab]) => chrome.tabs.discard(tab.id))";
    assert_eq!(person.js_in(&popup, discard).await["discarded"], true);
    let all = agent.ok("tabs", json!({ "scope": "all" })).await;
    let sleepy = value_of(all.lines().find(|line| line.ends_with("/sleepy")).unwrap(), "targetId");
    agent.ok("wait_for_selector", json!({ "targetId": sleepy, "selector": "#awake" })).await;

    person.js_in(&popup, "document.getElementById('switch').click()").await;
    person.reads(&popup, "Sharing is stopped").await;
    person.is_left_with(3).await;
    agent.fails(SessionLost, "snapshot", json!({ "targetId": person.tab })).await;
    agent.fails(NotConnected, "navigate", json!({ "url": agent.site.home })).await;
    assert_eq!((person.badge(&popup).await, person.js("draft.value").await), (json!("OFF"), json!("unsent")));
    assert!(Browser::from_config(&person.config).await.is_err());

    person.js_in(&popup, "document.getElementById('switch').click()").await;
    person.is_connected().await;
    assert_has(&agent.open("<title>Again</title>").await, "Again");
}

#[tokio::test]
async fn a_session_outlives_the_worker_and_is_told_why_a_tab_is_lost() {
    let mut person = Person::browsing(Way::Relay).await;
    let agent = person.agent().await;
    agent.open("<button id=it>It</button>").await;
    let (button, tab) = (agent.find("It").await, value_of(&agent.ok("tabs", json!({})).await, "targetId"));

    let worker = person
        .targets("service_worker")
        .await
        .into_iter()
        .find(|worker| worker["url"] == format!("{EXTENSION}/worker.js"));
    person.command(None, "Target.closeTarget", json!({ "targetId": worker.unwrap()["targetId"] })).await;
    in_time("the worker to stop", person.relay.as_ref().unwrap().disconnected()).await;
    let click = agent.ok("click", json!({ "selector": button }));
    tokio::join!(click, person.js_in(&tab, "console.log('while it was stopped')"));
    assert_eq!(agent.seen().await, "it");
    assert_has(&agent.ok("events", json!({})).await, "while it was stopped");

    // With the extension's origin, a script could read the token and drive every tab.
    agent.browser.navigate("about:blank").await.unwrap();
    let read = format!("fetch('{EXTENSION}/pairing.json').then(() => 'read', () => 'refused')");
    assert_eq!((agent.js("origin").await, agent.js(&read).await), (json!(agent.site.home), json!("refused")));

    for page in ["chrome://version", &format!("{EXTENSION}/options.html")] {
        agent.open("").await;
        let tab = value_of(&agent.ok("tabs", json!({})).await, "targetId");
        let attached = person.command(None, "Target.attachToTarget", json!({ "targetId": tab, "flatten": true })).await;
        person.command(Some(&attached["sessionId"]), "Page.navigate", json!({ "url": page })).await;
        eventually("the loss to be seen", async || agent.browser.tabs().await.unwrap().is_empty()).await;
        assert_has(&agent.fails(TabDestroyed, "snapshot", json!({ "targetId": tab })).await, "the browser's own pages");
        person.is_left_with(1).await;
    }

    // Another extension's frame leaves the debugger attached, and useless.
    agent.open("").await;
    let tab = value_of(&agent.ok("tabs", json!({})).await, "targetId");
    let frame = "new Promise(onload => document.body.append(Object.assign(document.createElement('iframe'),
        { src: 'chrome-extension://another/', onload })))";
    person.js_in(&tab, frame).await;
    agent.fails(TabDestroyed, "snapshot", json!({ "targetId": tab })).await;
    assert_has(&agent.fails(TabDestroyed, "snapshot", json!({ "targetId": tab })).await, "another extension");
    person.is_left_with(1).await;
}

#[tokio::test]
async fn a_second_browser_is_turned_away_and_the_last_tab_is_not_closed() {
    let mut person = Person::browsing(Way::Relay).await;
    let agent = person.agent().await;
    agent.open("<title>Ours</title>").await;

    let mut second = Person::browsing(Way::Relay).await;
    let options = second.open_page("options.html").await;
    second.save_options(&options, person.relay.as_ref().unwrap().port(), "").await;
    second.reads(&options, "Another browser or profile is connected").await;
    assert_eq!(agent.js("document.title").await, "Ours");

    person.command(None, "Target.closeTarget", json!({ "targetId": person.tab.clone() })).await;
    person.is_left_with(1).await;
    agent.browser.close().await.unwrap();
    let left = person.targets("page").await;
    assert!(left.len() == 1 && left[0]["title"] != "Ours", "{left:?}");
}
