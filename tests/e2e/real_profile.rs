//! `use_real_profile`, on a profile that a real Chromium has made in a home of the test's.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tokio::process::Command;

use crate::stand_in::{Kind, Service};
use crate::support::{
    Home, Page, PersonsBrowser, Server, Site, assert_has, assert_lacks, eventually, is_running, run, run_with_input,
    value_of,
};

const SIGN_IN: &str = "<script>localStorage.token = 'stored'; const db = indexedDB.open('app');
    db.onupgradeneeded = () => db.result.createObjectStore('kept'); db.onsuccess = () => tell('signed-in')</script>";
const WHO: &str = "(async () => [document.cookie.split('; ').sort(), localStorage.token,
    ...(await indexedDB.databases()).map(db => db.name)].join(' '))()";

struct Person {
    home: Home,
    site: Site,
}

impl Person {
    async fn new() -> Self {
        let person = Self { home: Home::new(), site: Site::start().await };
        fs::create_dir(person.home.path("bin")).unwrap();
        let program = PersonsBrowser::program();
        person
            .home
            .script("bin/chromium", &format!(r#"echo "$@" > launched; exec '{}' "$@""#, program.display()))
            .await;
        person.prefers("chromium").await;
        person.site.serve("account", "");
        person
    }

    async fn prefers(&self, browser: &str) {
        self.home.script("bin/xdg-settings", &format!("echo {browser}.desktop")).await;
    }

    /// Signs in, in a profile that is not the first, and leaves the browser running.
    async fn sign_in(&self) -> PersonsBrowser {
        let page = Page::html(SIGN_IN).header("set-cookie", "login=ada; max-age=9999").header("set-cookie", "visit=1");
        self.site.serve("sign-in", page);
        let address = format!("{}/sign-in", self.site.public);
        let arguments = ["--remote-debugging-port=0", "--profile-directory=Profile 2", &address];
        let browser = PersonsBrowser::start(&self.home, &arguments).await;
        self.site.told("signed-in").await;
        browser
    }

    fn tabyard(&self, arguments: &[&str]) -> Command {
        let mut command = self.home.tabyard(arguments);
        command.env("PATH", format!("{}:{}", self.home.path("bin").display(), std::env::var("PATH").unwrap()));
        command.env("TABYARD_USE_REAL_PROFILE", "true");
        command
    }

    fn account(&self) -> String {
        format!("{}/account", self.site.public)
    }

    fn cookies(&self) -> PathBuf {
        let profile = PersonsBrowser::folder(&self.home).join("Profile 2");
        ["Network/Cookies", "Cookies"].map(|name| profile.join(name)).into_iter().find(|path| path.exists()).unwrap()
    }

    /// The first reply of a new browser, and whom the site then sees.
    async fn visit(&self) -> (String, String) {
        let mut host = Server::start(&mut self.tabyard(&["mcp"])).await;
        let replies = self.visit_by(&mut host).await;
        end(host).await;
        replies
    }

    async fn visit_by(&self, host: &mut Server) -> (String, String) {
        let first = text(host.call("navigate", json!({ "url": self.account() })).await);
        (first, text(host.call("evaluate", json!({ "expression": WHO })).await))
    }
}

fn text(mut result: Value) -> String {
    serde_json::from_value(result["content"][0]["text"].take()).unwrap()
}

async fn end(mut host: Server) {
    assert!(host.process.wait().await.unwrap().success());
}

/// Every path under the folder, with the time of its last change.
fn files_in(folder: &Path) -> BTreeSet<(PathBuf, i64, i64)> {
    let mut files = BTreeSet::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let found = entry.metadata().unwrap();
        files.insert((entry.path(), found.ctime(), found.ctime_nsec()));
        files.extend(found.is_dir().then(|| files_in(&entry.path())).into_iter().flatten());
    }
    files
}

#[tokio::test]
async fn a_login_reaches_the_agent_and_the_profile_is_left_as_it_is() {
    let person = Person::new().await;
    let (browser, folder) = (person.sign_in().await, PersonsBrowser::folder(&person.home));
    let close = async |answer| run_with_input(&mut person.tabyard(&["close-profile"]), answer).await;
    let (code, said) = close("").await;
    assert!(
        code == 1 && said.contains("Close Chromium (process ") && folder.join("SingletonLock").is_symlink(),
        "{said}"
    );
    assert_eq!(close("y\n").await.0, 0);
    browser.ended().await;
    assert_has(&close("").await.1, "No browser has the profile open");

    let before = files_in(&folder);
    let (first, who) = person.visit().await;
    assert_has(&first, r#"a copy of the Chromium profile "Profile 2""#);
    assert_has(&who, "\nlogin=ada stored app\n");
    let launched = fs::read_to_string(person.home.path("launched")).unwrap();
    assert_has(&launched, &format!("--user-data-dir={}", person.home.path("tmp/tabyard-scratch-").display()));
    assert_lacks(&launched, "--password-store");
    let after = files_in(&folder);
    assert!(after == before, "changed: {:?}", after.symmetric_difference(&before));

    // Restoring its session keeps the session cookie, which counts only while the browser runs.
    let browser = PersonsBrowser::start(&person.home, &["--remote-debugging-port=0", "--restore-last-session"]).await;
    assert_has(&person.visit().await.1, "\nlogin=ada,visit=1 stored app\n");
    browser.quit().await;

    let locks = [person.cookies(), folder.join("Profile 2/Login Data")].map(|path| {
        let connection = rusqlite::Connection::open(path).unwrap();
        connection.execute_batch("BEGIN EXCLUSIVE").map(|()| connection).unwrap()
    });
    let mut host = Server::start(&mut person.tabyard(&["mcp"])).await;
    let (first, who) = person.visit_by(&mut host).await;
    assert_has(&first, "cookie database is locked, so the cookies are those of the last copy");
    assert_has(&first, "locked, and were skipped: Login Data.");
    assert_has(&who, "login=ada");

    host.process.kill().await.unwrap();
    let temporary = person.home.path("tmp").display().to_string();
    eventually("the killed host's browser to end", async || !is_running(&temporary)).await;
    let kept = person.home.path("tabyard/real-profile");
    assert_eq!(kept.metadata().unwrap().mode() & 0o777, 0o700);
    run(person.tabyard(&["sweep"]).env("TABYARD_USE_REAL_PROFILE", "false")).await;
    assert!(!kept.exists() && !person.home.temporary_files().iter().any(|path| path.join("files").exists()));

    let mut strict = Server::start(person.tabyard(&["mcp"]).env("TABYARD_REAL_PROFILE_REQUIRED", "true")).await;
    let mut refusal = async || text(strict.call("snapshot", json!({})).await);
    assert_has(&refusal().await, "[UNAVAILABLE] real_profile_unavailable: The profile's `");
    drop(locks);
    fs::write(person.cookies(), "This is not a database, whatever its name says.").unwrap();
    assert_has(&refusal().await, "cannot be copied: file is not a database");

    let mut doctor =
        person.tabyard(&["doctor", "--set", "real_profile_required=true", "--set", "real_profile_pin=Work"]);
    assert_has(&run(&mut doctor).await.1, r#"is "Work", and the browser has no such profile"#);
    let mut attached = person.tabyard(&["doctor", "--provider", "cdp"]);
    assert_has(&run(attached.env("BU_CDP_URL", &person.site.home)).await.1, "`use_real_profile` is unused");
    person.prefers("firefox").await;
    let (first, who) = person.visit().await;
    assert_has(&first, r#"real_profile_unavailable: The default browser is "firefox""#);
    assert_lacks(&who, "login");
}

#[tokio::test]
async fn under_a_hosted_provider_only_calls_marked_local_get_the_login() {
    let (person, service) = (Person::new().await, Service::start(Kind::Firecrawl).await);
    person.sign_in().await.quit().await;
    let start = async |is_on| {
        Server::start(person.tabyard(&["mcp"]).envs(service.variables()).env("TABYARD_USE_REAL_PROFILE", is_on)).await
    };
    let with_local = async |host: &mut Server| {
        let listed = host.request("tools/list", json!({})).await;
        let tools = listed["tools"].as_array().unwrap().iter();
        json!(
            tools
                .filter(|tool| tool["inputSchema"]["properties"]["local"].is_object())
                .map(|tool| &tool["name"])
                .collect::<Vec<_>>()
        )
    };
    let (here, there) = (json!({ "url": person.account(), "local": true }), json!({ "url": person.account() }));

    let mut off = start("false").await;
    assert_eq!(with_local(&mut off).await, json!([]));
    assert_has(&text(off.call("navigate", here.clone()).await), "[UNSUPPORTED]");

    let mut host = start("true").await;
    assert_eq!(with_local(&mut host).await, json!(["browser_navigate", "browser_tab_open", "browser_evaluate"]));
    let mut call = async |tool, arguments| text(host.call(tool, arguments).await);
    assert_has(&call("navigate", json!({ "url": person.site.home })).await, "this browser runs elsewhere");
    assert!(!person.home.path("launched").exists());
    let arrived = call("navigate", here.clone()).await;
    assert_has(&arrived, "As `local` asks, this ran in the browser on this machine");
    assert_has(&call("evaluate", json!({ "expression": WHO })).await, "login=ada");
    assert_eq!(service.running(), 0);

    // With no tab left to follow, a call without `local` is the hosted browser's again.
    call("tab_close", json!({ "targetId": value_of(&arrived, "targetId") })).await;
    assert_lacks(&call("get_cookies", json!({})).await, "login");
    call("navigate", here).await;

    let hosted_tab = value_of(&call("navigate", there).await, "targetId").replace(',', "");
    assert_lacks(&call("evaluate", json!({ "expression": WHO })).await, "login");
    assert_lacks(&call("get_cookies", json!({})).await, "login");
    let mixed = json!({ "expression": WHO, "local": true, "targetId": hosted_tab });
    assert_has(&call("evaluate", mixed).await, "is not in the browser on this machine");
    assert_has(&call("evaluate", json!({ "expression": WHO, "local": true })).await, "login=ada");
    assert_has(&call("get_cookies", json!({})).await, "login");
    assert_has(&call("tab_open", json!({ "local": true })).await, "As `local` asks");
    assert_eq!(service.running(), 1);
    end(host).await;
    assert_eq!(service.running(), 0);
}
