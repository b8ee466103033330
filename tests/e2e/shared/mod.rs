//! A browser that a person is using, shared with agents through `cdp` or the real extension.

mod meanwhile;
mod ownership;
pub(crate) mod relay;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tabyard::Config;
use tabyard::relay::{Relay, Token, install};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use crate::stand_in::chromium::Chromium;
use crate::support::{Agent, Home, Site, eventually, in_time};

const TOKEN: &str = "a-token-for-the-tests";
const THEIR_PAGE: &str = "<title>Theirs</title><input id=draft value=unsent aria-label=Draft>
    <a id=link href=more target=_blank>More</a>
    <script>document.cookie = 'theirs=1; SameSite=Strict'; localStorage.kept = 1; tell('browsing');
    document.addEventListener('visibilitychange', () => seen.push(document.visibilityState))</script>";

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Cdp,
    Relay,
}

/// Runs a relay on a free port. Gives the settings that reach it, and the switch that loads its extension.
async fn start_relay(home: &Home) -> (Relay, Config, String) {
    let config = Config::new().with_home(tabyard::config::Home::at(home.path("tabyard")));
    let relay = Relay::start(&config.clone().set("relay.token", TOKEN).set("relay.port", 0)).await.unwrap();
    let installed = install(&config.clone().set("relay.token", TOKEN).set("relay.port", relay.port()), Token::Keep);
    (relay, config, format!("--load-extension={}", installed.unwrap().folder.display()))
}

/// A person with one tab, on `$OTHER`. The test plays their part over a debugging port.
struct Person {
    site: Site,
    tab: String,
    way: Way,
    config: Config,
    relay: Option<Relay>,
    home: Home,
    chromium: Chromium,
    socket: String,
    hands: WebSocketStream<MaybeTlsStream<TcpStream>>,
}

impl Person {
    async fn browsing(way: Way) -> Self {
        let (site, home) = (Site::start().await, Home::new());
        site.serve("theirs", THEIR_PAGE);
        let (relay, config, extension) = start_relay(&home).await;
        let page = format!("{}/theirs", site.other);
        let arguments = [&*extension, "--remote-debugging-port=0", "--window-size=900,700", &page];
        let mut chromium = Chromium::spawn(&arguments[usize::from(way == Way::Cdp)..]);
        let socket = chromium.announced_socket().await;
        let hands = tokio_tungstenite::connect_async(&socket).await.unwrap().0;
        site.told("browsing").await;
        let config = match way {
            Way::Cdp => config.set("provider", "cdp").set("cdp.endpoint", &*socket),
            Way::Relay => config.set("provider", "relay"),
        };
        if way == Way::Relay {
            in_time("the extension", relay.connected()).await;
        }
        let mut person =
            Self { site, tab: String::new(), way, config, relay: Some(relay), home, chromium, socket, hands };
        person.tab = person.targets("page").await[0]["targetId"].as_str().unwrap().to_owned();
        person
    }

    /// An agent with a connection of its own, as one in another program has.
    async fn agent(&self) -> Agent {
        Agent::with(self.config.clone()).await
    }

    async fn command(&mut self, session: Option<&Value>, method: &str, params: Value) -> Value {
        let mut command = json!({ "id": 1, "method": method, "params": params });
        session.into_iter().for_each(|session| command["sessionId"] = session.clone());
        self.hands.send(Message::text(command.to_string())).await.unwrap();
        loop {
            let message = in_time(method, self.hands.next()).await.unwrap().unwrap();
            let mut message: Value = serde_json::from_slice(&message.into_data()).unwrap();
            if message["id"] == 1 {
                assert_eq!(message["error"], Value::Null, "{method}");
                return message["result"].take();
            }
        }
    }

    async fn in_tab(&mut self, tab: &str, method: &str, params: Value) -> Value {
        let attached = self.command(None, "Target.attachToTarget", json!({ "targetId": tab, "flatten": true })).await;
        let result = self.command(Some(&attached["sessionId"]), method, params).await;
        self.command(None, "Target.detachFromTarget", attached).await;
        result
    }

    async fn js_in(&mut self, tab: &str, script: &str) -> Value {
        let script = json!({ "expression": script, "returnByValue": true, "userGesture": true, "awaitPromise": true });
        self.in_tab(tab, "Runtime.evaluate", script).await["result"]["value"].take()
    }

    async fn js(&mut self, script: &str) -> Value {
        self.js_in(&self.tab.clone(), script).await
    }

    async fn control_click(&mut self, selector: &str) {
        let spot = self.js(&format!("document.querySelector('{selector}').getBoundingClientRect().toJSON()")).await;
        let [x, y] = ["x", "y"].map(|axis| spot[axis].as_f64().unwrap() + 3.0);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1, "modifiers": 2 });
            self.in_tab(&self.tab.clone(), "Input.dispatchMouseEvent", event).await;
        }
    }

    async fn targets(&mut self, kind: &str) -> Vec<Value> {
        let listed = self.command(None, "Target.getTargets", json!({ "filter": [{ "type": kind }] })).await;
        listed["targetInfos"].as_array().unwrap().clone()
    }

    async fn open(&mut self, url: &str) -> String {
        let created = self.command(None, "Target.createTarget", json!({ "url": url, "background": true })).await;
        created["targetId"].as_str().unwrap().to_owned()
    }

    async fn front_titles(&mut self) -> Vec<Value> {
        let tabs = self.targets("tab").await.into_iter().filter(|tab| tab["embedderData"]["tabActive"] == true);
        tabs.map(|tab| tab["title"].clone()).collect()
    }

    async fn is_left_with(&mut self, count: usize) {
        eventually("the agents' tabs to close", async || self.targets("page").await.len() == count).await;
    }
}
