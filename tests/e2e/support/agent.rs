//! Uses the tools as a model would, with a site and a project folder of its own.

use std::path::PathBuf;

use serde_json::{Value, json};
use tabyard::tools::{Reply, Toolbox};
use tabyard::{Browser, Config, ErrorCode, Scope};
use tempfile::TempDir;

use super::common_browser::{CommonBrowser, FIREFOX, FULL, SHELL};
use super::{Home, Page, Site, value_of};

/// Makes sure that no test's browser looks up a name.
pub(crate) const QUIET_SWITCH: &str = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.*";
/// For a call that is meant to run out of time.
const BRIEF_MS: u64 = 2500;

pub(crate) fn quiet() -> Config {
    let config = Config::new()
        .set("provider", "local")
        .set("local.chromium_args", QUIET_SWITCH)
        .set("local.headless_shell", false)
        .set("treat_as_public", "127.0.0.2");
    let config = std::env::var("TABYARD_HOME")
        .into_iter()
        .fold(config, |config, home| config.with_home(tabyard::config::Home::at(home)));
    std::env::var("TABYARD_EXECUTABLE")
        .into_iter()
        .fold(config, |config, program| config.set("local.executable", program))
}

pub(crate) fn on_firefox() -> Config {
    quiet().set("provider", "firefox")
}

/// [`quiet`], with `chromium-headless-shell` as the browser.
pub(crate) async fn on_the_shell() -> Config {
    use tabyard::BrowserBackend;

    let found = tabyard::local::LocalBackend::default().probe().await.reason;
    assert!(found.contains("chromium-headless-shell"), "{found} `cargo xtask test` installs the shell.");
    quiet().set("local.executable", "chromium-headless-shell")
}

/// For tests of what goes on inside a page. The shell takes half the time to start, and the conformance suite holds
/// the full browser to the same behaviour. TABYARD_EXECUTABLE runs these on another browser too.
pub(crate) fn light() -> Config {
    quiet().set("local.headless_shell", true)
}

pub(crate) struct Agent {
    pub(crate) site: Site,
    pub(crate) browser: Browser,
    pub(crate) tools: Toolbox,
    project: TempDir,
}

impl Agent {
    /// One in the full browser that the tests have in common.
    pub(crate) async fn new() -> Self {
        Self::in_common(&FULL).await
    }

    /// One in the headless shell that the tests have in common.
    pub(crate) async fn light() -> Self {
        Self::in_common(&SHELL).await
    }

    /// One in the Firefox that the tests have in common.
    pub(crate) async fn in_firefox() -> Self {
        Self::in_common(&FIREFOX).await
    }

    /// With E2E_FIREFOX set, Firefox stands in for each, to show where it differs.
    async fn in_common(common: &CommonBrowser) -> Self {
        let common = if std::env::var_os("E2E_FIREFOX").is_some() { &FIREFOX } else { common };
        Self::of(common.join().await, (common.config)()).await
    }

    /// One with a browser of its own, which a test needs to harm it, to be alone in it or to move the clock.
    pub(crate) async fn with(config: Config) -> Self {
        Self::of(Browser::from_config(&config).await.unwrap(), config).await
    }

    async fn of(browser: Browser, config: Config) -> Self {
        let project = tempfile::tempdir().unwrap();
        let browser = browser.scoped(Scope::default().folder(project.path().into()));
        Self {
            site: Site::start().await,
            tools: Toolbox::with_config(browser.clone(), config).unwrap(),
            browser,
            project,
        }
    }

    /// One whose browser's processes can be told from all others by the path given.
    pub(crate) async fn traceable(config: Config) -> (Self, String, Home) {
        let home = Home::new();
        let profile = home.path("profile").to_str().unwrap().to_owned();
        (Self::with(config.set("local.user_data_dir", profile.clone())).await, profile, home)
    }

    pub(crate) async fn on(html: &str) -> Self {
        Self::light().await.showing(html).await
    }

    /// [`on`](Self::on) for a test of tabs, dialogs or files, in which the full browser differs most from the shell.
    pub(crate) async fn in_full_on(html: &str) -> Self {
        Self::new().await.showing(html).await
    }

    async fn showing(self, html: &str) -> Self {
        self.open(html).await;
        self
    }

    pub(crate) async fn open(&self, page: impl Into<Page>) -> String {
        self.ok("navigate", json!({ "url": self.site.serve("index", page) })).await
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.project.path().canonicalize().unwrap().join(name)
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.tools.call(&format!("browser_{tool}"), arguments).await
    }

    /// The words of a call that must work, without the lines that fence the page's.
    pub(crate) async fn ok(&self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments.clone()).await;
        assert_eq!(reply.error, None, "{tool} {arguments}: {}", reply.text);
        unfenced(&reply.text)
    }

    /// [`ok`](Self::ok) without what the page shows afterwards.
    pub(crate) async fn unobserved(&self, tool: &str, mut arguments: Value) -> String {
        arguments["observe"] = false.into();
        self.ok(tool, arguments).await
    }

    /// The words of a call that must fail with this code.
    pub(crate) async fn fails(&self, code: ErrorCode, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments.clone()).await;
        assert_eq!(reply.error, Some(code), "{tool} {arguments}: {}", reply.text);
        unfenced(&reply.text)
    }

    /// [`fails`](Self::fails), for a call that waits until its deadline.
    pub(crate) async fn gives_up(&self, code: ErrorCode, tool: &str, mut arguments: Value) -> String {
        arguments["timeoutMs"] = BRIEF_MS.into();
        self.fails(code, tool, arguments).await
    }

    /// The snapshot below its title line.
    pub(crate) async fn outline(&self, options: Value) -> String {
        self.ok("snapshot", options).await.lines().skip(1).collect::<Vec<_>>().join("\n")
    }

    /// The ref of the first element of this name in a new snapshot.
    pub(crate) async fn find(&self, name: &str) -> String {
        let outline = self.outline(json!({})).await;
        let line = outline.lines().find(|line| line.contains(&format!("\"{name}\"")) && line.contains("[ref="));
        format!("@{}", value_of(line.unwrap_or_else(|| panic!("no ref for {name} in:\n{outline}")), "ref"))
    }

    pub(crate) async fn click(&self, name: &str) -> String {
        self.ok("click", json!({ "selector": self.find(name).await })).await
    }

    pub(crate) async fn fill(&self, name: &str, text: &str) -> String {
        self.ok("type", json!({ "selector": self.find(name).await, "text": text })).await
    }

    pub(crate) async fn js(&self, expression: &str) -> Value {
        self.browser.evaluate(expression).await.unwrap()
    }

    /// What the top document has seen, in order.
    pub(crate) async fn seen(&self) -> String {
        self.js("seen.join(', ')").await.as_str().unwrap().to_owned()
    }
}

pub(crate) fn unfenced(text: &str) -> String {
    let is_fence = |line: &&str| line.starts_with("<untrusted id=") || line.starts_with("</untrusted id=");
    text.lines().filter(|line| !is_fence(line)).collect::<Vec<_>>().join("\n")
}
