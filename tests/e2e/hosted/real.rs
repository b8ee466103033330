//! The real services. `cargo xtask test` runs each of these when its variable is set.

use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tabyard::ErrorCode::{SessionLost, Timeout};
use tabyard::action::{Download, File, Upload};
use tabyard::{Config, Registry};
use tabyard_conformance::Suite;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::process::Child;

use super::browser;
use crate::conformance::{LIFETIME, all_that_local_declares, only};
use crate::firefox::all_that_firefox_has;
use crate::support::{Home, QUIET_SWITCH, eventually, free_port, quiet};

/// A hosted browser cannot reach the conformance suite's server, so this page is a `data:` URL.
const PAGE: &str = "data:text/html,<input id=who><input id=file type=file>\
    <button onclick=\"document.title = confirm('Sure?') + ' ' + who.value\">Go</button>\
    <a download=a.txt href='data:,abc'>Get</a>";

async fn works_at_the_real_service(provider: &str) {
    let config = Config::from_env().unwrap().set("provider", provider);
    let browser = browser(config).await.with_timeout(Duration::from_secs(90));
    browser.navigate(PAGE).await.unwrap();
    browser.fill("#who", "Ada").await.unwrap();
    browser.click("button").await.unwrap();
    browser.answer_dialog(true).await.unwrap();
    assert_eq!(browser.snapshot().await.unwrap().title, "true Ada");
    let file = File::new("b.txt".to_owned(), b"abcd".to_vec().into());
    browser.run(Upload::new("#file".parse().unwrap(), vec![file])).await.unwrap();
    assert_eq!(browser.evaluate("file.files[0].text()").await.unwrap(), "abcd");
    assert_eq!(*browser.run(Download::new().selector("a".parse().ok())).await.unwrap().value.bytes, *b"abc");
    assert!(browser.live_view().await.unwrap().is_some());
    browser.close().await.unwrap();
}

#[tokio::test]
#[ignore = "rents a browser with BROWSERBASE_API_KEY"]
async fn browserbase() {
    works_at_the_real_service("browserbase").await;
}

#[tokio::test]
#[ignore = "rents a browser with BROWSER_USE_API_KEY"]
async fn browser_use() {
    works_at_the_real_service("browser_use").await;
}

#[tokio::test]
#[ignore = "rents a browser with FIRECRAWL_API_KEY"]
async fn firecrawl() {
    works_at_the_real_service("firecrawl").await;
}

/// A hub or a node, which ends with its browsers when dropped.
struct Jvm(Child);

impl Drop for Jvm {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_raw(self.0.id().unwrap() as i32).unwrap(), Signal::KILL);
    }
}

async fn ask(port: u16, request: &str, body: &str) -> Option<Value> {
    let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", port)).await.ok()?, String::new());
    let head = format!(
        "host: 127.0.0.1\r\nconnection: close\r\ncontent-type: application/json; charset=utf-8\r\ncontent-length: {}",
        body.len()
    );
    stream.write_all(format!("{request} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes()).await.ok()?;
    stream.read_to_string(&mut reply).await.ok()?;
    serde_json::from_str(reply.get(reply.find('{')?..=reply.rfind('}')?)?).ok()
}

/// The ports of the nodes that the hub knows, each with whether it has a session.
async fn nodes(hub: u16) -> Vec<(u16, bool)> {
    let status = ask(hub, "GET /status", "").await.unwrap_or_default();
    let describe = |node: &Value| {
        let port = node["uri"].as_str().unwrap().rsplit(':').next().unwrap().parse().unwrap();
        (port, !node["slots"][0]["session"].is_null())
    };
    status["value"]["nodes"].as_array().into_iter().flatten().map(describe).collect()
}

async fn queue_length(hub: u16) -> Value {
    ask(hub, "POST /graphql", r#"{"query":"{grid{sessionQueueSize}}"}"#).await.unwrap()["data"]["grid"]["sessionQueueSize"].take()
}

/// Starts a hub, and nodes with one session of this kind each. The JVMs come with their ports, the hub's first.
async fn start_grid<const NODES: usize>(home: &Home, stereotype: Value, driver: &Path) -> Vec<(u16, Jvm)> {
    let listeners = (
        [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()),
        [(); NODES].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()),
    );
    let port_of = |listener: TcpListener| listener.local_addr().unwrap().port();
    let ([hub, publish, subscribe], node_ports) = (listeners.0.map(port_of), listeners.1.map(port_of));
    let start = |role: &str, port: u16, more: &[&str]| {
        let mut java = home.command("java");
        java.args(["-Xmx256m", &format!("-Djava.io.tmpdir={}", home.path("tmp").display()), "-jar"])
            .arg(std::env::var("SELENIUM_SERVER_JAR").unwrap())
            .args(format!("{role} --port {port} --host 127.0.0.1 --bind-host true --tracing false").split(' '))
            .args(
                format!("--publish-events tcp://127.0.0.1:{publish} --subscribe-events tcp://127.0.0.1:{subscribe}")
                    .split(' '),
            )
            .args(more)
            .envs([("SE_OFFLINE", "true"), ("SE_AVOID_STATS", "true")]);
        Jvm(java.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    };
    let (stereotype, driver) =
        (format!("stereotype={stereotype}"), format!("webdriver-executable={}", driver.display()));
    let url = format!("http://127.0.0.1:{hub}");
    let fixed = "--max-sessions 1 --selenium-manager false --detect-drivers false --driver-configuration display-name=browser max-sessions=1";
    let node: Vec<_> =
        ["--grid-url", &url].into_iter().chain(fixed.split(' ')).chain([&*driver, &stereotype]).collect();
    let mut jvms = vec![(hub, start("hub", hub, &[]))];
    jvms.extend(node_ports.map(|port| (port, start("node", port, &node))));
    eventually("the nodes", async || nodes(hub).await.len() == NODES).await;
    jvms
}

fn on_grid(home: &Home, hub: u16) -> Config {
    let config = Config::new().set("provider", "grid").set("grid.url", format!("http://127.0.0.1:{hub}"));
    config.with_home(tabyard::config::Home::at(home.path("tabyard")))
}

#[tokio::test]
#[ignore = "needs SELENIUM_SERVER_JAR, java and GECKODRIVER"]
async fn grid_with_firefox() {
    let (home, driver) = (Home::new(), std::env::var("GECKODRIVER").unwrap());
    // A node that finds no proxy at this port reaches nothing but loopback.
    let (port, firefox) =
        (free_port(), tabyard::firefox::FirefoxBackend::from_config(&quiet()).unwrap().executable().unwrap());
    let proxy = json!({ "proxyType": "manual", "socksProxy": format!("127.0.0.1:{port}"), "socksVersion": 5 });
    let stereotype = json!({ "browserName": "firefox", "proxy": proxy, "moz:firefoxOptions": { "binary": firefox } });
    let jvms = start_grid::<1>(&home, stereotype, driver.as_ref()).await;
    let hub = jvms[0].0;
    let config = on_grid(&home, hub).set("grid.capabilities", r#"{"browserName": "firefox"}"#);
    // Each case starts a Firefox, and the node has room for one at a time.
    let cases = [&LIFETIME[..], &["click_reaches", "upload", "download", "screenshot_shows_the_viewport"]].concat();
    only(&cases, Suite::new(Registry::linked().backend("grid", &config).unwrap()))
        .at_least(all_that_firefox_has())
        .run()
        .await
        .assert_passed();
    eventually("the node to be free", async || !nodes(hub).await[0].1).await;
}

#[tokio::test]
#[ignore = "needs SELENIUM_SERVER_JAR, java and chromedriver"]
async fn grid() {
    let home = Home::new();
    let chromium = tabyard::local::LocalBackend::from_config(&quiet()).unwrap().executable().unwrap();
    let stereotype = json!({ "browserName": "chrome", "goog:chromeOptions": { "binary": chromium } });
    let mut jvms = start_grid::<2>(&home, stereotype, &chromium.with_file_name("chromedriver")).await;
    let hub = jvms[0].0;

    let is_root = rustix::process::geteuid().is_root();
    let switches: Vec<_> = [QUIET_SWITCH].into_iter().chain(is_root.then_some("--no-sandbox")).collect();
    let config = on_grid(&home, hub).set("grid.chromium_args", switches);
    let backend = Registry::linked().backend("grid", &config).unwrap();
    Suite::new(backend).at_least(all_that_local_declares()).run().await.assert_passed();
    eventually("both nodes to be free", async || nodes(hub).await.iter().all(|(_, is_busy)| !is_busy)).await;

    let first = browser(config).await;
    let (second, third) = (first.session("second"), first.session("third"));
    first.evaluate("1").await.unwrap();
    let (firsts_node, _) = nodes(hub).await.into_iter().find(|(_, is_busy)| *is_busy).unwrap();
    second.evaluate("1").await.unwrap();
    assert!(nodes(hub).await.iter().all(|(_, is_busy)| *is_busy));

    let error = third.with_timeout(Duration::from_secs(3)).evaluate("1").await.unwrap_err();
    assert_eq!((error.code(), error.message()), (Timeout, "Selenium Grid had no free browser in time."));
    eventually("the queue to empty", async || queue_length(hub).await == 0).await;
    let make_room = async {
        eventually("the request to queue", async || queue_length(hub).await == 1).await;
        second.close().await.unwrap();
    };
    assert_eq!(tokio::join!(third.evaluate("3"), make_room).0.unwrap(), 3);

    jvms.retain(|(port, _)| *port != firsts_node);
    assert_eq!(first.snapshot().await.unwrap_err().code(), SessionLost);
    assert_eq!(third.evaluate("3").await.unwrap(), 3);
    first.close_all().await.unwrap();
}
