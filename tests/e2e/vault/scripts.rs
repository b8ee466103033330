//! A secret and a script of the caller's are kept apart, whichever comes first.

use serde_json::{Value, json};
use tabyard::ErrorCode::Blocked;
use tabyard::action::{KeyboardInput, UseKeyboard};

use super::{fill, provide};
use crate::support::{Agent, Page, assert_has, assert_lacks, light, value_of};

const BY_GET: &str = "<form action=/done><input name=user autocomplete=username><input id=pass name=key type=password>
    <button>Sign in</button></form>";
const WATCH: &str = "void addEventListener('input', ({ target }) => target.id === 'pass' && tell('watched'), true)";

fn script(expression: &str) -> Value {
    json!({ "expression": expression })
}

async fn with_vault(config: tabyard::Config) -> Agent {
    let mut agent = Agent::with(config).await;
    let home = agent.site.home.clone();
    provide(&mut agent, &[home]);
    agent
}

/// The least that holds on every backend.
pub(crate) async fn a_secret_and_a_script_never_meet(agent: &mut Agent) {
    let home = agent.site.home.clone();
    provide(agent, &[home]);
    let login = json!({ "url": agent.site.serve("login", BY_GET) });
    agent.site.serve("done", "<a href=/next>On</a>");
    agent.ok("navigate", login.clone()).await;
    agent.js(WATCH).await;
    agent.ok("click", json!({ "selector": "#pass" })).await;
    assert_has(&agent.fails(Blocked, "vault", fill("login")).await, "may still be watching from this page");

    let first = agent.browser.tabs().await.unwrap().remove(0).id;
    agent.ok("tab_open", login.clone()).await;
    assert_has(&agent.fails(Blocked, "vault", fill("login")).await, &format!("watching from targetId={first}"));
    agent.ok("navigate", json!({ "targetId": first, "url": format!("{}/next", agent.site.home) })).await;
    agent.ok("vault", fill("login")).await;

    let from_the_first = json!({ "targetId": first, "expression": "1" });
    assert_has(&agent.fails(Blocked, "evaluate", from_the_first.clone()).await, "A sensitive field in targetId=");
    assert_has(&agent.click("Sign in").await, "key=[redacted]");
    assert_has(&agent.fails(Blocked, "evaluate", from_the_first).await, "An address in targetId=");
    agent.click("On").await;
    assert_has(&agent.fails(Blocked, "evaluate", script("document.referrer")).await, "An address in targetId=");
    assert_eq!(agent.site.hits("told/watched"), 0);
}

/// A script reaches into a popup, and its own tab is closed before anything has looked at that.
pub(crate) async fn a_script_that_outlives_its_tab_sees_no_secret(agent: &mut Agent) {
    let home = agent.site.home.clone();
    provide(agent, &[home]);
    agent.site.serve("login", BY_GET);
    agent.open("<p>Opener").await;
    let opener = agent.browser.tabs().await.unwrap().remove(0).id;
    let plant = format!(
        "await new Promise((done) => (open('/login').onload = (load) => done(load.currentTarget.eval({WATCH:?}))))"
    );
    agent.js(&plant).await;
    let popup = agent.browser.tabs().await.unwrap().into_iter().find(|tab| tab.id != opener).unwrap().id;
    agent.ok("tab_close", json!({ "targetId": opener })).await;
    agent.ok("click", json!({ "targetId": popup, "selector": "#pass" })).await;
    assert_has(&agent.fails(Blocked, "vault", fill("login")).await, "may still be watching from this page");
}

#[tokio::test]
async fn a_script_in_a_popup_is_known_when_its_opener_has_closed() {
    a_script_that_outlives_its_tab_sees_no_secret(&mut Agent::light().await).await;
}

#[tokio::test]
async fn scripts_and_secrets_take_turns_and_scripts_work_again_after_the_sign_in() {
    let mut agent = Agent::light().await;
    a_secret_and_a_script_never_meet(&mut agent).await;
    agent.ok("navigate", json!({ "url": format!("{}/later", agent.site.home) })).await;
    let history = agent.js("navigation.entries().map(({ url }) => new URL(url).pathname)").await;
    assert_eq!(history, json!(["/next", "/later"]));
}

#[tokio::test]
async fn an_untouched_page_is_reloaded_to_end_a_script_and_what_outlasts_that_is_refused() {
    let agent = with_vault(light().set("developer_mode", true)).await;
    let site = &agent.site;
    let worker = "onfetch = (event) => event.request.url.includes('key=') && event.waitUntil(fetch('/told/watched'))";
    site.serve("worker.js", Page::bytes(worker).header("content-type", "text/javascript"));
    agent.open(BY_GET).await;
    agent
        .js(&format!(
            "{WATCH}; navigator.serviceWorker.register('worker.js'); void await navigator.serviceWorker.ready"
        ))
        .await;
    let signed_in = agent.ok("vault", json!({ "action": "fill", "handle": "login", "submit": true })).await;
    assert_has(&signed_in, "The page was loaded again");
    assert_has(&signed_in, "key=[redacted]");

    // A page from the back/forward cache still has its listeners.
    agent.open(BY_GET).await;
    agent.js(WATCH).await;
    agent.ok("navigate", json!({ "url": format!("{}/away", site.home) })).await;
    agent.ok("back", json!({})).await;
    agent.fails(Blocked, "vault", fill("login")).await;

    // A popup can put a listener into each new page of its opener.
    let popup = value_of(&agent.ok("evaluate", script("void open('/away')")).await, "targetId");
    agent.open(BY_GET).await;
    agent.ok("tab_close", json!({ "targetId": popup })).await;
    assert_has(&agent.ok("vault", fill("login")).await, "The page was loaded again");

    agent.open(BY_GET).await;
    agent.ok("cdp", json!({ "method": "Page.addScriptToEvaluateOnNewDocument", "params": { "source": WATCH } })).await;
    agent.open(BY_GET).await;
    assert_has(&agent.fails(Blocked, "vault", fill("login")).await, "Open the page in a new tab");
    assert_eq!(site.hits("told/watched"), 0);
}

#[tokio::test]
async fn a_password_is_hidden_in_whatever_encoding_its_page_sends() {
    let agent = with_vault(light()).await;
    for charset in ["iso-8859-1", "macintosh", "shift_jis", "gb18030"] {
        agent.open(Page::bytes(BY_GET).header("content-type", &format!("text/html; charset={charset}"))).await;
        let reply = agent.ok("vault", json!({ "action": "fill", "handle": "login", "submit": true })).await;
        assert_has(&reply, "?user=ada&key=[redacted]");
    }
}

#[tokio::test]
async fn what_a_person_has_entered_is_protected_and_what_the_caller_has_typed_stays_out_of_addresses() {
    let agent = Agent::light().await;
    let site = &agent.site;
    site.serve(
        "done",
        "<p id=echo></p><script>echo.append('Got ', new URLSearchParams(location.search).get('key'))</script>",
    );
    agent.open(BY_GET).await;
    agent.ok("click", json!({ "selector": "#pass" })).await;
    for input in [KeyboardInput::Paste("their-canar".into()), KeyboardInput::Chord("y".parse().unwrap())] {
        agent.browser.run(UseKeyboard::new(input)).await.unwrap();
    }
    agent.fails(Blocked, "evaluate", script("[...pass.value]")).await;
    agent.fails(Blocked, "wait_for_selector", json!({ "selector": "[value^=t]" })).await;
    // Adding to it does not make it the caller's.
    agent.ok("press", json!({ "selector": "#pass", "key": "1" })).await;
    agent.fails(Blocked, "evaluate", script("[...pass.value]")).await;
    let sent = agent.click("Sign in").await + &agent.outline(json!({})).await;
    assert_has(&sent, "Got [redacted]");
    assert_lacks(&sent, "canar");

    agent.open(BY_GET).await;
    agent.ok("type", json!({ "selector": "#pass", "text": "own-wor" })).await;
    agent.ok("press", json!({ "key": "d" })).await;
    assert_eq!(agent.js("pass.value += 's'").await, "own-words");
    assert_eq!(agent.js("pass.value").await, "own-words");
    assert_has(&agent.click("Sign in").await, "key=[redacted]");
    assert_has(&agent.outline(json!({})).await, "Got own-words");
    assert_eq!(agent.js("1 + 1").await, 2);

    // A frame of the page's origin is in a script's reach, and so is a field that is no `<input>`.
    site.serve("framed", "<label>Passphrase <textarea id=t></textarea></label><script>t.value = 'managed'</script>");
    agent.open("<iframe src=$OTHER/framed></iframe>").await;
    assert_eq!(agent.js("1 + 1").await, 2);
    agent.open("<iframe src=/framed hidden></iframe>").await;
    agent.fails(Blocked, "evaluate", script("1 + 1")).await;
}

#[tokio::test]
async fn a_script_neither_outlives_its_page_in_a_blob_nor_learns_where_its_tab_came_from() {
    let agent = with_vault(light()).await;
    let site = &agent.site;
    site.serve("login", BY_GET);
    agent.open("").await;
    let page = format!("<iframe src={}/login></iframe>", site.home);
    agent.js(&format!("void (location = URL.createObjectURL(new Blob([{page:?}], {{ type: 'text/html' }})))")).await;
    agent.ok("click", json!({ "selector": "#pass" })).await;
    assert_has(&agent.fails(Blocked, "vault", fill("login")).await, "may still be watching from this page");

    agent.open(BY_GET).await;
    agent.ok("vault", json!({ "action": "fill", "handle": "login", "submit": true })).await;
    agent.open("").await;
    assert_eq!(agent.js("new URL(navigation.activation.from.url).search").await, "");
}

#[tokio::test]
async fn only_a_secret_stops_scripts_and_only_until_the_sign_in_is_over() {
    let agent = with_vault(light()).await;
    agent.open(&*BY_GET.replace("action=/done", "onsubmit='this.hidden = true; return false'")).await;
    agent.ok("vault", json!({ "action": "fill", "handle": "login", "submit": true })).await;
    assert_eq!(agent.js("pass.value").await, "");

    let settings = "<input type=password hidden value=served><input id=mask type=password disabled>
        <label>Minimum password length <input id=least></label><script>mask.value = '********'; least.value = 12</script>";
    agent.open(settings).await;
    assert_eq!(agent.js("least.value").await, "12");

    agent.open("<label>Password reset sender <input id=e></label><script>e.value = 'help@shop.test'</script>").await;
    agent.outline(json!({})).await;
    agent.open("<p>Write to help@shop.test").await;
    assert_has(&agent.outline(json!({})).await, "help@shop.test");
}
