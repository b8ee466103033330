//! The `cdp` backend, on a browser that the test runs as a person would.

use serde_json::json;
use tabyard::ErrorCode::{NotConnected, NotOwner, SessionLost};
use tabyard::cdp::CdpBackend;
use tabyard::{Browser, Config};
use tabyard_conformance::Suite;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::conformance::{LIFETIME, all_on_a_persons_profile, only};
use crate::files::UPLOADS;
use crate::support::{Agent, Home, Page, assert_has, assert_lacks, eventually, quiet, value_of};

/// Someone else's browser, with a tab and a cookie of their own.
struct Person {
    agent: Agent,
    port: String,
    socket_path: String,
    _home: Home,
}

impl Person {
    async fn browsing() -> Self {
        let home = Home::new();
        let agent = Agent::with(
            quiet().set("local.user_data_dir", home.path("data").to_str().unwrap()).set("local.cdp_port", 0),
        )
        .await;
        agent.site.serve("index", "<title>Theirs</title><script>document.cookie = 'theirs=1'</script>");
        agent.ok("navigate", json!({ "url": format!("{}/index", agent.site.other) })).await;
        let announced = std::fs::read_to_string(home.path("data/DevToolsActivePort")).unwrap();
        let (port, path) = announced.trim().split_once('\n').unwrap();
        Self { agent, port: port.to_owned(), socket_path: path.to_owned(), _home: home }
    }

    async fn tab_count(&self) -> usize {
        self.agent.ok("tabs", json!({ "scope": "all" })).await.lines().count()
    }
}

fn attached(endpoint: &str) -> Config {
    let state = tabyard::config::Home::at(env!("CARGO_TARGET_TMPDIR"));
    Config::new().with_home(state).set("provider", "cdp").set("cdp.endpoint", endpoint)
}

#[tokio::test]
async fn cdp_conforms_where_it_differs() {
    conforms(&[&LIFETIME[..], &["upload", "download", "a_list_that_a_person"]].concat()).await;
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_cdp_conforms() {
    conforms(&[]).await;
}

async fn conforms(parts: &[&str]) {
    let person = Person::browsing().await;
    let backend = CdpBackend::from_config(&attached(&person.port)).unwrap();
    // The person's cookies are shared unless `cdp.isolated` is set.
    only(parts, Suite::new(backend)).at_least(all_on_a_persons_profile()).run().await.assert_passed();
    assert_eq!(person.tab_count().await, 1);
}

#[tokio::test]
async fn each_form_of_endpoint_works_and_only_our_own_tabs_are_closed() {
    let person = Person::browsing().await;
    let port = &person.port;
    for endpoint in
        [port.clone(), format!("http://localhost:{port}/"), format!("ws://127.0.0.1:{port}{}", person.socket_path)]
    {
        let agent = Agent::with(attached(&endpoint)).await;
        agent.open("<button id=it>It</button>").await;
        agent.click("It").await;
        assert_eq!((agent.seen().await, person.tab_count().await), ("it".to_owned(), 2));
        agent.browser.close().await.unwrap();
        assert_eq!(person.tab_count().await, 1);
    }
    assert_eq!(person.agent.js("document.title").await, "Theirs");
}

#[tokio::test]
async fn a_program_that_exits_without_closing_leaves_no_tab() {
    let person = Person::browsing().await;
    let backend = CdpBackend::from_config(&attached(&person.port)).unwrap();
    let program =
        || tokio::runtime::Runtime::new().unwrap().block_on(async { Browser::new(backend).evaluate("1").await });
    assert_eq!(tokio::task::spawn_blocking(program).await.unwrap().unwrap(), 1);
    eventually("the tab to close", async || person.tab_count().await == 1).await;
}

#[tokio::test]
async fn a_persons_tabs_and_other_sites_cookies_are_left_alone() {
    let person = Person::browsing().await;
    let agent = Agent::with(attached(&person.port)).await;
    agent.open("<title>Ours</title><script>document.cookie = 'ours=1'</script>").await;
    assert_lacks(&agent.ok("tabs", json!({})).await, "Theirs");
    let all = agent.ok("tabs", json!({ "scope": "all" })).await;
    let theirs = value_of(all.lines().find(|line| line.contains("[user's] [front] Theirs")).unwrap(), "targetId");
    agent.fails(NotOwner, "tab_close", json!({ "targetId": theirs })).await;

    let cookies = agent.ok("get_cookies", json!({})).await;
    assert!(cookies.contains("ours") && !cookies.contains("theirs"), "{cookies}");
    agent.ok("clear_state", json!({})).await;
    assert_eq!(
        (agent.js("document.cookie").await, person.agent.js("document.cookie").await),
        (json!(""), json!("theirs=1"))
    );

    for (isolated, cookie) in [(false, "theirs=1"), (true, "")] {
        let visitor = Agent::with(attached(&person.port).set("cdp.isolated", isolated)).await;
        visitor.browser.navigate(&visitor.site.other).await.unwrap();
        assert_eq!(visitor.js("document.cookie").await, cookie);
    }
}

#[tokio::test]
async fn files_and_pictures_travel_to_and_from_a_background_tab() {
    let person = Person::browsing().await;
    let agent = Agent::with(attached(&person.port)).await;
    agent.site.serve("rows", Page::attachment("rows.csv", "a,b"));
    agent.open(&*format!("{UPLOADS}<a href=rows>Rows</a>")).await;
    std::fs::write(agent.path("a.txt"), "one").unwrap();
    agent.ok("upload_file", json!({ "selector": "#opener", "path": "a.txt" })).await;
    agent.site.told("picker-a.txt-text/plain-one").await;
    agent.ok("download", json!({ "selector": "a", "path": "rows.csv" })).await;
    assert_eq!(std::fs::read_to_string(agent.path("rows.csv")).unwrap(), "a,b");
    for _ in 0..3 {
        assert_has(&agent.ok("screenshot", json!({})).await, "Image 1280x720");
    }
}

/// Passes on to the port those connections whose first request has the header.
async fn gatekeeper(port: String, header: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut browser = TcpStream::connect(format!("127.0.0.1:{port}")).await.unwrap();
            tokio::spawn(async move {
                let mut head = Vec::new();
                while !head.ends_with(b"\r\n\r\n") {
                    head.push(client.read_u8().await?);
                }
                if !String::from_utf8_lossy(&head).to_lowercase().contains(header) {
                    return client.write_all(b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\n\r\n").await;
                }
                browser.write_all(&head).await?;
                tokio::io::copy_bidirectional(&mut client, &mut browser).await.map(drop)
            });
        }
    });
    address.to_string()
}

#[tokio::test]
async fn headers_are_sent_and_errors_show_no_token() {
    let person = Person::browsing().await;
    let gate = gatekeeper(person.port.clone(), "x-key: right").await;
    let with_key = |endpoint: &str, key: &str| attached(endpoint).set("cdp.headers", json!({ "X-Key": key }));
    assert_eq!(Agent::with(with_key(&gate, "right")).await.js("1").await, 1);

    for endpoint in [format!("http://{gate}/canary?token=canary"), format!("ws://{gate}/canary?token=canary")] {
        let error = Agent::with(with_key(&endpoint, "canary")).await.fails(NotConnected, "snapshot", json!({})).await;
        assert!(error.contains("401") && error.contains(&gate) && !error.contains("canary"), "{error}");
    }
}

#[tokio::test]
async fn a_browser_that_has_gone_is_reported_and_never_replaced() {
    let person = Person::browsing().await;
    let agent = Agent::with(attached(&person.port)).await;
    agent.open("").await;
    person.agent.browser.close().await.unwrap();
    agent.fails(SessionLost, "snapshot", json!({})).await;
    agent.fails(NotConnected, "navigate", json!({ "url": agent.site.home })).await;
}
