//! In a session that has both, private pages reach private addresses and public pages do not.

use serde_json::json;
use tabyard::ErrorCode::Blocked;

use crate::support::{Agent, Page, Site, assert_has, eventually};

/// Tries each kind of request, and tells when all have ended. `$API` and `$WHO` are filled in.
const ASK: &str = r#"<script>
    const ended = (target, ...types) => new Promise((done) => types.forEach((type) => target.addEventListener(type, done)));
    const inWorker = `fetch('$API/$WHO-worker').finally(() => postMessage(0))`;
    Promise.allSettled([
        fetch('$API/$WHO-get', { mode: 'no-cors' }),
        fetch('$API/$WHO-post', { method: 'POST', mode: 'no-cors', body: 'x' }),
        fetch('$API/$WHO-cors'),
        ended(new WebSocket('$API/$WHO-socket'.replace('http', 'ws')), 'close'),
        ended(new Worker(URL.createObjectURL(new Blob([inWorker]))), 'message'),
    ]).then(() => tell('$WHO'));
</script>"#;
const KINDS: [&str; 5] = ["get", "post", "cors", "socket", "worker"];

/// With no referrer, most of its requests do not say who sent them.
fn asking(api: &Site, who: &str, more: &str) -> Page {
    let page = Page::html(&(ASK.replace("$API", &api.home).replace("$WHO", who) + more));
    page.header("referrer-policy", "no-referrer")
}

fn arrived(api: &Site, who: &str) -> Vec<&'static str> {
    KINDS.into_iter().filter(|kind| api.hits(&format!("{who}-{kind}")) > 0).collect()
}

#[tokio::test]
async fn a_dev_page_reaches_its_api_while_public_tabs_and_frames_beside_it_do_not() {
    let (agent, api) = (Agent::light().await, Site::start().await);
    let site = &agent.site;
    let on_leaving = format!(
        "<script>onpagehide = () => {{ fetch('{}/leaving', {{ mode: 'no-cors', keepalive: true }}); tell('left') }}</script>",
        api.home
    );
    site.serve("before", asking(&api, "before", &on_leaving));
    let at_the_page = "<iframe src=$HOME/stolen></iframe><script>
        new Worker(URL.createObjectURL(new Blob([`fetch('$HOME/stolen', { mode: 'no-cors' }).finally(() => postMessage(0))`])))
            .onmessage = () => tell('tried')</script>";
    site.serve("framed", asking(&api, "framed", at_the_page));
    site.serve("after", asking(&api, "after", ""));

    agent.ok("navigate", json!({ "url": format!("{}/before", site.public) })).await;
    site.told("before").await;
    site.serve(
        "own.js",
        Page::bytes("fetch('/told/own-worker')")
            .header("content-type", "text/javascript")
            .header("referrer-policy", "no-referrer"),
    );
    site.serve("own", "<script>tell('own-frame')</script>");
    let beside = "<iframe src=$PUBLIC/framed onload=\"new Worker('own.js'); later.innerHTML = '<iframe src=own>'\"></iframe><p id=later>";
    agent.open(asking(&api, "dev", beside)).await;
    for who in ["left", "dev", "framed", "tried", "own-worker", "own-frame"] {
        site.told(who).await;
    }
    agent.ok("tab_open", json!({ "url": format!("{}/after", site.public) })).await;
    site.told("after").await;
    // The browser lets all but the first of these pass without a pause.
    site.serve("file", Page::redirect(&format!("{}/download", api.home)));
    let links = "for (let n = 0; n < 5; n++) Object.assign(document.createElement('a'), { href: '/file', download: '' }).click()";
    agent.js(links).await;
    eventually("the downloads to be redirected", async || site.hits("file") == 5).await;
    agent.ok("navigate", json!({ "url": "about:blank" })).await;

    assert_eq!((arrived(&api, "dev"), site.hits("stolen")), (KINDS.to_vec(), 0));
    assert_eq!(api.requests().iter().find(|request| !request.starts_with("dev-")), None);
}

#[tokio::test]
async fn a_public_page_sends_only_its_own_tab_back_and_only_to_where_the_session_has_been() {
    let (agent, other) = (Agent::light().await, Site::start().await);
    let site = &agent.site;
    site.serve("hop", Page::redirect(&format!("{}/by-redirect", other.home)));
    site.serve("renew", Page::redirect("$HOME/renewed"));
    let login = format!(
        "<form action=$HOME/callback method=post><button id=allow>Allow</button></form>
        <form action={0}/by-form method=post><button id=form>Form</button></form>
        <a id=link href={0}/by-link rel=noreferrer>Link</a> <a id=hop href=/hop>Hop</a>
        <a id=popup href=$HOME/by-popup target=_blank>Popup</a> <iframe src=$HOME/by-frame></iframe>",
        other.home
    );
    site.serve("login", &*login);
    agent.open("<a href=$PUBLIC/login>Sign in</a><iframe src=$PUBLIC/renew></iframe>").await;
    site.requested("renewed").await;
    agent.click("Sign in").await;

    for way in ["#form", "#link", "#hop", "#popup"] {
        assert_has(&agent.ok("click", json!({ "selector": way })).await, "no private page of this session");
    }
    assert_has(&agent.ok("click", json!({ "selector": "#allow" })).await, "/callback");
    agent.fails(Blocked, "navigate", json!({ "url": format!("{}/hop", site.public) })).await;
    assert_eq!((other.requests(), site.hits("by-popup"), site.hits("by-frame")), (Vec::new(), 0, 0));

    let popup = agent.browser.tabs().await.unwrap().remove(1);
    agent.ok("tab_close", json!({ "targetId": popup.id })).await;
    agent.open(Page::html(&format!("<a href={}/linked rel=noreferrer>On</a>", other.home))).await;
    assert_has(&agent.click("On").await, "/linked");
}

#[tokio::test]
async fn only_a_private_page_opens_a_secure_websocket_to_a_private_server() {
    use tokio::io::AsyncReadExt;

    let (agent, server) = (Agent::light().await, tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let socket = format!(
        "<script>new WebSocket('wss://{}').onclose = () => tell('closed')</script>",
        server.local_addr().unwrap()
    );
    agent.site.serve("public", &*socket);
    agent.open("").await;
    agent.ok("navigate", json!({ "url": format!("{}/public", agent.site.public) })).await;
    agent.site.told("closed").await;
    assert!(futures_util::FutureExt::now_or_never(server.accept()).is_none(), "the public page has connected");

    agent.open(&*socket).await;
    let greeted = async { server.accept().await.unwrap().0.read_u8().await.unwrap() };
    assert_eq!(crate::support::in_time("a TLS greeting", greeted).await, 0x16);
    eventually("the refusal's event", async || agent.ok("events", json!({})).await.contains("no private page")).await;
}
