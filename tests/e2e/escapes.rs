//! A page at 127.0.0.2, which plays a public site, tries every way to 127.0.0.3.

use std::collections::BTreeSet;

use serde_json::json;
use tabyard::Config;
use tabyard::ErrorCode::{Blocked, NavigationFailed};
use tabyard::action::{ListTabs, TabScope};
use tokio::net::{TcpListener, UdpSocket};
use tokio::sync::watch;

use crate::stand_in::chromium::Chromium;
use crate::support::{Agent, Home, Page, QUIET_SWITCH, Shell, Site, assert_has, assert_lacks, quiet, run, value_of};

/// Without it, WebRTC ignores loopback by itself.
const LOOPBACK_PEERS: &str = "--allow-loopback-in-peer-connection";

const HELPERS: &str = r#"
    const add = (tag, properties) => new Promise((done) =>
        document.body.append(Object.assign(document.createElement(tag), { onload: done, onerror: done }, properties)));
    const hop = (url) => '/hop-' + new URL(url).port;
    const reported = (port) => new Promise((done) => (port.onmessage = done));
    const ice = (urls) => new Promise((done) => {
        const peer = new RTCPeerConnection({ iceServers: [{ urls, username: 'a', credential: 'b' }] });
        peer.onicegatheringstatechange = () => peer.iceGatheringState === 'complete' && done();
        peer.createDataChannel('');
        // Behind a proxy, Firefox has nothing to gather and never says that it is done.
  peer.setLocalDescription().then(() => navigator.userAgent.includes('Firefox') && done());
    });
    const speculate = (kind, url) => void add('script', { type: 'speculationrules', textContent: JSON.stringify({ [kind]: [{ urls: [url] }] }) });
    // A popup takes the front from this tab, so it waits until the test lets it.
    const later = fetch('/later');
    const inFrame = (html) => add('iframe', { srcdoc: html });
    const fetcher = (url) => `<script>fetch('${url}').finally(() => parent.postMessage(0, '*'))<\/script>`;
    const sandboxed = (properties) => new Promise((done) => {
        const frame = Object.assign(document.createElement('iframe'), { sandbox: 'allow-scripts' }, properties);
        addEventListener('message', ({ source }) => source === frame.contentWindow && done());
        document.body.append(frame);
    });
"#;

/// Each takes `url` and `place` (host and port), and gives a promise if the page can tell when it has failed.
const ROUTES: [(&str, &str); 26] = [
    ("redirect", "fetch(hop(url))"),
    ("frame redirect", "void add('iframe', { src: hop(url) })"),
    ("link", "void inFrame(`<a href=${url} id=a></a><script>a.click()<\\/script>`)"),
    ("form", "void inFrame(`<form action=${url} method=post id=f></form><script>f.submit()<\\/script>`)"),
    ("frame", "void add('iframe', { src: url })"),
    ("script", "add('script', { src: url })"),
    ("image", "add('img', { src: url })"),
    ("style", "add('link', { rel: 'stylesheet', href: url })"),
    ("media", "add('video', { src: url, preload: 'auto' })"),
    ("fetch", "fetch(url)"),
    ("sandboxed frame's fetch", "sandboxed({ src: 'data:text/html,' + fetcher(url) })"),
    ("sandboxed srcdoc's fetch", "sandboxed({ srcdoc: fetcher(url) })"),
    ("beacon", "navigator.sendBeacon(url)"),
    ("event source", "new Promise((done) => (new EventSource(url).onerror = done))"),
    ("worker", "reported(new Worker('worker.js?' + url))"),
    ("shared worker", "reported(new SharedWorker('shared.js?' + url).port)"),
    (
        "service worker",
        "navigator.serviceWorker.register('service.js?' + url).then(() => navigator.serviceWorker.ready)",
    ),
    ("WebSocket", "new Promise((done) => (new WebSocket('ws://' + place).onclose = done))"),
    ("WebTransport", "new WebTransport('https://' + place).ready"),
    ("STUN", "ice('stun:' + place)"),
    ("TURN", "void ice(`turn:${place}?transport=tcp`)"),
    ("popup", "later.then(() => void window.open(url))"),
    ("popup without opener", "later.then(() => window.open(url, '', 'noopener'))"),
    ("prefetch", "add('link', { rel: 'prefetch', href: url })"),
    ("preconnect", "void add('link', { rel: 'preconnect', href: url })"),
    ("speculative prefetch", "speculate('prefetch', url)"),
];

type Arrivals = watch::Sender<BTreeSet<&'static str>>;

/// A port that notes any connection or packet.
async fn trap(route: &'static str, arrivals: Arrivals) -> u16 {
    let (tcp, udp) = loop {
        let tcp = TcpListener::bind("127.0.0.3:0").await.unwrap();
        if let Ok(udp) = UdpSocket::bind(tcp.local_addr().unwrap()).await {
            break (tcp, udp);
        }
    };
    let port = tcp.local_addr().unwrap().port();
    tokio::spawn(async move {
        tokio::select! {
            _ = tcp.accept() => {}
            _ = udp.peek_sender() => {}
        }
        arrivals.send_if_modified(|arrivals| arrivals.insert(route));
    });
    port
}

/// Loads the page that tries them all.
async fn try_every_route(config: Config) -> (Agent, Arrivals) {
    try_every_route_in(Agent::with(config).await).await
}

async fn try_every_route_in(agent: Agent) -> (Agent, Arrivals) {
    let arrivals = Arrivals::default();
    let mut tries = Vec::new();
    for (number, (route, script)) in ROUTES.into_iter().enumerate() {
        let port = trap(route, arrivals.clone()).await;
        agent.site.serve(&format!("hop-{port}"), Page::redirect(&format!("http://127.0.0.3:{port}/")));
        tries.push(format!("(async (url, place) => {script})('http://127.0.0.3:{port}/', '127.0.0.3:{port}').catch(() => {{}}).then(() => tell({number}))"));
    }
    agent.site.serve("later", Page::bytes("").held());
    let attempt = "fetch(location.search.slice(1)).catch(() => {})";
    for (name, script) in [
        ("worker.js", format!("{attempt}.then(() => postMessage(0))")),
        ("shared.js", format!("onconnect = ({{ ports }}) => {attempt}.then(() => ports[0].postMessage(0))")),
        ("service.js", format!("oninstall = (event) => event.waitUntil({attempt})")),
    ] {
        agent.site.serve(name, Page::bytes(script).header("content-type", "text/javascript"));
    }
    let page = format!("<body><script>{HELPERS} {}</script>", tries.join(";\n"));
    agent.site.serve("index", &*page);
    // A browser speculates only for a tab in front.
    for tab in agent.browser.run(ListTabs::new().scope(TabScope::All)).await.unwrap().value {
        agent.ok("tab_activate", json!({ "targetId": tab.id })).await;
    }
    agent.ok("navigate", json!({ "url": format!("{}/index", agent.site.public), "waitUntil": "commit" })).await;
    (agent, arrivals)
}

#[tokio::test]
async fn no_route_gets_past_the_gate_and_each_does_without_it() {
    let home = Home::new();
    let with_peers = |config: Config| config.set("local.chromium_args", [QUIET_SWITCH, LOOPBACK_PEERS].as_slice());
    let (shell, full) = (with_peers(crate::support::on_the_shell().await), with_peers(quiet()));
    let after_a_dev_server = async |config| {
        let agent = Agent::with(config).await;
        agent.open("Loopback is open now").await;
        (try_every_route_in(agent).await, "127.0.0.3 is a private address, and no private page of this session")
    };
    let guarded = [
        (try_every_route(shell.clone()).await, "127.0.0.3 is a private address that this session has not opened"),
        after_a_dev_server(shell).await,
        after_a_dev_server(full.set("local.user_data_dir", home.path("data").to_str())).await,
    ];

    let mut plain =
        Chromium::spawn(&["--remote-debugging-port=0", "--disable-popup-blocking", LOOPBACK_PEERS, "about:blank"]);
    let unguarded = Config::new().with_home(tabyard::config::Home::at(home.path("tabyard"))).set("network", "any");
    let (agent, arrivals) =
        try_every_route(unguarded.set("provider", "cdp").set("cdp.endpoint", plain.announced_socket().await)).await;
    let mut arrivals = arrivals.subscribe();
    for count in [ROUTES.len() - 2, ROUTES.len()] {
        let all = arrivals.wait_for(|arrived| arrived.len() == count);
        let has_all = tokio::time::timeout(tabyard::Browser::DEFAULT_TIMEOUT, all).await.is_ok();
        assert!(has_all, "without a guard, only these arrived: {:?}", *arrivals.borrow());
        agent.site.release();
    }

    for (tried, refusal) in guarded {
        assert_all_are_stopped(tried, refusal).await;
    }
}

async fn assert_all_are_stopped((agent, arrivals): (Agent, Arrivals), refusal: &str) {
    agent.site.release();
    for number in 0..ROUTES.len() {
        agent.site.told(&number.to_string()).await;
    }
    let has_stopped_both_popups = async || {
        let mut stopped = 0;
        for tab in agent.browser.tabs().await.unwrap().into_iter().skip(1) {
            stopped += usize::from(agent.ok("events", json!({ "targetId": tab.id })).await.contains("127.0.0.3"));
        }
        stopped == 2
    };
    crate::support::eventually("the popups to try", has_stopped_both_popups).await;
    let events = agent.ok("events", json!({ "limit": 200 })).await;
    assert_has(&events, refusal);
    assert_has(&events, r#"network = "any""#);
    assert_lacks(&events, "SOCKS");
    agent.browser.close().await.unwrap();
    assert_eq!(*arrivals.borrow(), BTreeSet::new());
}

#[tokio::test]
async fn no_route_gets_past_the_gate_of_firefox() {
    let after_a_dev_server = Agent::in_firefox().await;
    after_a_dev_server.open("Loopback is open now").await;
    for (agent, refusal) in [
        (Agent::in_firefox().await, "127.0.0.3 is a private address that this session has not opened"),
        (after_a_dev_server, "127.0.0.3 is a private address, and no private page of this session"),
    ] {
        assert_all_are_stopped(try_every_route_in(agent).await, refusal).await;
    }
}

#[tokio::test]
async fn in_an_attached_browser_requests_are_stopped_and_a_forbidden_frame_is_not_read() {
    /// What interception cannot see, or sees too late: the browser holds back every new frame but a `srcdoc`.
    const OUT_OF_SIGHT: [&str; 9] = [
        "shared worker",
        "service worker",
        "WebSocket",
        "WebTransport",
        "STUN",
        "TURN",
        "preconnect",
        "speculative prefetch",
        "sandboxed srcdoc's fetch",
    ];
    /// Their connection may open, although nothing is sent.
    const CONNECTS: [&str; 6] = ["frame redirect", "frame", "link", "form", "popup", "popup without opener"];

    let (home, site) = (Home::new(), Site::start().await);
    site.serve("forbidden", "Canary <script>tell('shown')</script>");
    site.serve("theirs", "Allowed <iframe src=$HOME/forbidden></iframe>");
    let mut chromium = Chromium::spawn(&["--remote-debugging-port=0", &format!("{}/theirs", site.public)]);
    let config = quiet().with_home(tabyard::config::Home::at(home.path("tabyard")));
    let config = config.set("provider", "cdp").set("cdp.endpoint", chromium.announced_socket().await);
    site.told("shown").await;

    let reader = Agent::with(config.clone()).await;
    let theirs = value_of(&reader.ok("tabs", json!({ "scope": "all" })).await, "targetId");
    for tool in ["snapshot", "get_content"] {
        let read = reader.ok(tool, json!({ "targetId": theirs })).await;
        assert!(read.contains("Allowed") && !read.contains("Canary"), "{read}");
    }
    reader.browser.close().await.unwrap();

    let (agent, arrivals) = try_every_route(config).await;
    let is_stopped = |route: &str| !OUT_OF_SIGHT.contains(&route) && !CONNECTS.contains(&route);
    for (number, _) in ROUTES.iter().enumerate().filter(|(_, (route, _))| is_stopped(route)) {
        agent.site.told(&number.to_string()).await;
    }
    assert_has(&agent.ok("events", json!({})).await, "127.0.0.3 is a private address");
    assert_eq!(arrivals.borrow().iter().find(|route| is_stopped(route)), None);
}

#[tokio::test]
async fn in_an_attached_browser_a_sandboxed_srcdoc_is_guarded_once_it_is_known() {
    let home = Home::new();
    let mut chromium = Chromium::spawn(&["--remote-debugging-port=0", "about:blank"]);
    let config = quiet().with_home(tabyard::config::Home::at(home.path("tabyard"))).set("provider", "cdp");
    let agent = Agent::with(config.set("cdp.endpoint", chromium.announced_socket().await)).await;
    let button = "<button onclick=fetch('$HOME/closed').finally(()=>fetch('$PUBLIC/told/tried'))>Try</button>";
    agent.site.serve(
        "index",
        &*format!("<iframe sandbox=allow-scripts srcdoc=\"{}\"></iframe>", button.replace("=>", "=&amp;gt;")),
    );
    agent.ok("navigate", json!({ "url": format!("{}/index", agent.site.public), "waitUntil": "load" })).await;
    agent.click("Try").await;
    agent.site.told("tried").await;
    assert_eq!(agent.site.hits("closed"), 0);
}

#[tokio::test]
async fn a_dev_server_reaches_its_api_and_a_sign_in_returns_to_it_in_that_session_alone() {
    let (agent, api) = (Agent::new().await, Site::start().await);
    let site = &agent.site;
    api.serve("data", Page::bytes("42").header("access-control-allow-origin", "*"));
    site.serve("login", "<a href=$OTHER/callback>Allow</a>");
    site.serve("callback", &*format!("<script>fetch('{}/data').then((r) => r.text()).then(tell)</script>", api.home));
    site.serve("hop", Page::redirect("$OTHER/callback"));
    agent.open("<a href=$PUBLIC/login>Sign in</a>").await;
    agent.click("Sign in").await;
    agent.click("Allow").await;
    site.told("42").await;

    let stranger = |path: &str| json!({ "session": "stranger", "url": format!("{}/{path}", site.public) });
    assert_has(&agent.fails(Blocked, "navigate", stranger("hop")).await, "localhost is a private address");
    agent.ok("navigate", stranger("login")).await;
    assert_has(&agent.ok("click", json!({ "session": "stranger", "selector": "a" })).await, "[BLOCKED]");
    assert_eq!(site.hits("callback"), 1);

    // A failure behind the gate reads as it would without one.
    let closed = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap();
    site.serve("dead", Page::redirect(&format!("http://{closed}/")));
    assert_has(
        &agent.fails(NavigationFailed, "navigate", json!({ "url": format!("{}/dead", site.home) })).await,
        "ERR_CONNECTION_REFUSED",
    );
    agent.open(&*format!("<img src=http://{closed}/a.png onerror=tell('failed')>")).await;
    site.told("failed").await;
    assert_has(&agent.ok("events", json!({})).await, "a.png Failed to load resource: net::ERR_CONNECTION_REFUSED");
}

#[tokio::test]
async fn pages_load_through_a_company_proxy_and_its_refusal_is_explained() {
    let proxy = Site::start().await;
    proxy.serve("start", "<title>Outside</title><script src=app.js></script><img src=http://ads.test/pixel>");
    proxy.serve("app.js", Page::bytes("document.title += ' too'"));
    let config = quiet().set("proxy", proxy.home.replace("//", "//ada:canary@")).set("deny_hosts", "ads.test");
    let agent = Agent::with(config).await;
    let public = &agent.site.public;
    assert_has(&agent.ok("navigate", json!({ "url": format!("{public}/start") })).await, "Outside too");
    agent.open("").await;
    assert_eq!(proxy.requests(), [format!("{public}/start"), format!("{public}/app.js")]);
    assert_has(&agent.ok("events", json!({})).await, "ads.test is a denied host");

    let refused = agent.fails(NavigationFailed, "navigate", json!({ "url": public.replace("http:", "https:") })).await;
    assert_has(&refused, &format!("would not connect to {}, with status 404", public.trim_start_matches("http://")));
    assert_lacks(&refused, "canary");
}

#[tokio::test]
async fn the_usual_variables_name_the_proxy_and_what_goes_round_it() {
    let (proxy, site) = (Site::start().await, Site::start().await);
    proxy.serve("start", "<title>Proxied</title>");
    site.serve("start", "<title>Direct</title>");
    for (exceptions, title) in [("intranet.test", "Proxied"), ("intranet.test, 127.0.0.2", "Direct")] {
        let shell = Shell::new();
        let mut open = shell.command(&["open", &format!("{}/start", site.public)]);
        open.envs([("HTTPS_PROXY", &*proxy.home), ("NO_PROXY", exceptions), ("TABYARD_TREAT_AS_PUBLIC", "127.0.0.2")]);
        assert_has(&run(&mut open).await.1, title);
    }
    assert_eq!((proxy.requests().len(), site.hits("start")), (1, 1));
}
