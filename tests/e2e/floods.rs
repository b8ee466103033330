//! A page that does something without end, beside another session that has to go on working.

use serde_json::json;

use crate::support::{Home, Page, Server, Site, assert_has, assert_lacks, eventually};

/// Far below what each flood sends.
const MOST_GROWTH_MIB: u64 = 48;

struct Flood {
    server: Server,
    site: Site,
    home: Home,
    peak_before: u64,
}

impl Flood {
    /// Returns once the script has called `flooding()`.
    async fn start(script: &str) -> Self {
        let (home, site) = (Home::new(), Site::start().await);
        let mut command = home.tabyard(&["mcp"]);
        let mut server =
            Server::start(command.env("TABYARD_PROVIDER", "local").env("TABYARD_DIALOG_POLICY", "auto_dismiss")).await;
        site.serve("go", Page::bytes("").held());
        let flooding = "const r = new XMLHttpRequest; r.open('GET', 'told/flooding', false); r.send()";
        let page = format!(
            "<button>Still here</button><script>const flooding = () => {{ {flooding} }}; fetch('go').then(() => {{ {script} }})</script>"
        );
        server.say("navigate", json!({ "url": site.serve("flood", &*page) })).await;
        server.say("navigate", json!({ "url": site.home, "session": "other" })).await;
        let peak_before = peak_mib(&server);
        site.release();
        site.told("flooding").await;
        Self { server, site, home, peak_before }
    }

    /// Another session works, the flooding one can leave, and our memory has not grown.
    async fn is_weathered(&mut self) {
        let url = self.site.serve("calm", "<title>Calm</title><script>console.log('heard again')</script>");
        for session in ["other", "default"] {
            assert_has(&self.server.say("navigate", json!({ "url": url, "session": session })).await, "Calm");
        }
        assert_has(&self.server.say("events", json!({ "limit": 3 })).await, "heard again");
        let growth = peak_mib(&self.server) - self.peak_before;
        assert!(growth < MOST_GROWTH_MIB, "grew by {growth} MiB");
    }
}

fn peak_mib(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id().unwrap())).unwrap();
    status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_a_console_that_floods_is_muted_and_its_page_can_still_be_used() {
    let script = "const text = 'x'.repeat(3e7); let count = 0; setInterval(() => { console.log(text); if (++count == 4) flooding() }, 500)";
    let mut flood = Flood::start(script).await;
    assert_has(&flood.server.say("evaluate", json!({ "expression": "const a = 6; return a * 7" })).await, "42");
    assert_has(&flood.server.say("events", json!({ "limit": 1 })).await, "floods its console");
    assert_has(&flood.server.say("snapshot", json!({})).await, "Still here");
    assert_lacks(&flood.server.say("click", json!({ "selector": "button" })).await, "[");
    flood.is_weathered().await;
}

#[tokio::test]
async fn endless_dialogs_are_weathered() {
    let script =
        "for (let count = 0; ; count++) { alert('x'.repeat(count ? 1e4 : 3e7)); if (count == 200) flooding() }";
    Flood::start(script).await.is_weathered().await;
}

#[tokio::test]
async fn endless_changes_of_address_are_weathered() {
    let script =
        "for (let count = 0; ; count++) { history.pushState(0, '', '#' + count); if (count == 20000) flooding() }";
    Flood::start(script).await.is_weathered().await;
}

#[tokio::test]
async fn of_endless_downloads_only_the_newest_are_kept() {
    let script = "const href = URL.createObjectURL(new Blob(['x'.repeat(1e6)])); let count = 0; setInterval(() => {
        Object.assign(document.createElement('a'), { href, download: count }).click();
        if (++count == 100) flooding() }, 30)";
    let mut flood = Flood::start(script).await;
    flood.is_weathered().await;
    let staged = || {
        let folders =
            flood.home.temporary_files().into_iter().flat_map(|folder| std::fs::read_dir(folder.join("files")));
        let is_download = |file: &std::fs::DirEntry| file.file_name().to_string_lossy().split('-').count() == 5;
        folders.flatten().flatten().filter(is_download).count()
    };
    eventually("the oldest to be deleted", async || (1..=20).contains(&staged())).await;
}

#[tokio::test]
async fn a_workers_console_is_muted_too() {
    let script = "const source = `const text = 'x'.repeat(1e6); let count = 0; setInterval(() => { console.log(text); if (++count == 60) postMessage(0) }, 20)`;
        new Worker(URL.createObjectURL(new Blob([source]))).onmessage = flooding";
    let mut flood = Flood::start(script).await;
    let server = &mut flood.server;
    eventually("the muting", async || server.say("events", json!({ "limit": 1 })).await.contains("floods its console"))
        .await;
    flood.is_weathered().await;
}
