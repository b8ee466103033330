//! A browser has one clipboard, and sessions must not share it.

use serde_json::{Value, json};
use tabyard::ErrorCode::{Blocked, NotFound};

use crate::stand_in::chromium::Chromium;
use crate::support::{Agent, Home, assert_has, assert_lacks, light, quiet};

const PAGE: &str = "<input id=source><textarea id=target></textarea><script>
    addEventListener('paste', (event) => tell('pasted-' + event.clipboardData.getData('text')), true);
</script>";

pub(crate) async fn each_session_pastes_only_its_own(agent: &Agent) {
    let url = agent.site.serve("clipboard", PAGE);
    let key =
        |session: &str, selector: &str, key: &str| json!({ "session": session, "selector": selector, "key": key });
    let copy = async |session: &str| {
        agent.ok("type", json!({ "session": session, "selector": "#source", "text": format!("from-{session}") })).await;
        for chord in ["ControlOrMeta+a", "ControlOrMeta+c"] {
            agent.ok("press", key(session, "#source", chord)).await;
        }
    };
    let pasted = async |session: &str| -> Value {
        agent.ok("press", key(session, "#target", "ControlOrMeta+v")).await;
        agent.browser.session(session).evaluate("target.value").await.unwrap()
    };
    agent.ok("navigate", json!({ "session": "a", "url": url })).await;
    copy("a").await;
    agent.ok("navigate", json!({ "session": "b", "url": url })).await;
    for chord in ["Control+v", "Control+Shift+V", "Shift+Insert"] {
        agent.fails(NotFound, "press", key("b", "#target", chord)).await;
    }
    assert_eq!(agent.site.hits("told/pasted-from-a"), 0);
    copy("b").await;
    assert_eq!([pasted("a").await, pasted("b").await], ["from-a", "from-b"]);
}

async fn the_middle_button_pastes_nothing(agent: &Agent) {
    agent.ok("click", json!({ "session": "a", "selector": "#source", "clickCount": 3 })).await;
    agent.ok("click", json!({ "session": "b", "selector": "#target", "button": "middle" })).await;
    assert_eq!(agent.browser.session("b").evaluate("target.value").await.unwrap(), "from-b");
}

#[tokio::test]
async fn sessions_of_a_launched_browser_share_no_clipboard() {
    for agent in [Agent::with(light()).await, Agent::with(quiet()).await] {
        each_session_pastes_only_its_own(&agent).await;
        the_middle_button_pastes_nothing(&agent).await;
        let read =
            json!({ "session": "a", "timeoutMs": 2000, "expression": "navigator.clipboard.readText().catch(String)" });
        assert_lacks(&agent.call("evaluate", read).await.text, "from-b");
    }
}

#[tokio::test]
async fn an_attached_browsers_clipboard_is_never_pasted() {
    let (home, mut chromium) = (Home::new(), Chromium::spawn(&["--remote-debugging-port=0", "about:blank"]));
    let config = quiet().with_home(tabyard::config::Home::at(home.path("tabyard"))).set("developer_mode", true);
    let agent = Agent::with(config.set("provider", "cdp").set("cdp.endpoint", chromium.announced_socket().await)).await;
    each_session_pastes_only_its_own(&agent).await;
    the_middle_button_pastes_nothing(&agent).await;
    agent.fails(Blocked, "click", json!({ "session": "b", "x": 20, "y": 20, "button": "middle" })).await;
    let paste = json!({ "type": "keyDown", "commands": ["paste"] });
    agent.fails(Blocked, "cdp", json!({ "session": "b", "method": "Input.dispatchKeyEvent", "params": paste })).await;
}

#[tokio::test]
async fn a_session_alone_pastes_what_a_page_has_copied_but_never_a_secret() {
    let agent = Agent::with(quiet()).await;
    agent
        .open(&*format!(
            "{PAGE}<button onclick=\"navigator.clipboard.writeText('link').then(() => tell('copied'))\">Copy</button>
        <input id=card autocomplete=cc-number value=4242424242424242>"
        ))
        .await;
    agent.click("Copy").await;
    agent.site.told("copied").await;
    for (selector, key) in [("#card", "Control+a"), ("#card", "Control+c"), ("#target", "Control+v")] {
        agent.ok("press", json!({ "selector": selector, "key": key })).await;
    }
    assert_has(&agent.outline(json!({ "selector": "#target" })).await, ": link");
}
