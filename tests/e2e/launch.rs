//! The `local` backend: profiles, ports, and a browser that does not start.

use serde_json::json;
use tabyard::ErrorCode::Unavailable;
use tabyard::local::LocalBackend;
use tabyard::{Browser, Config};

use crate::support::{Agent, Home, Shell, Site, assert_has, assert_lacks, is_running, processes_with, quiet, run};

#[tokio::test]
async fn a_persistent_profile_keeps_logins_and_admits_one_browser() {
    let home = Home::new();
    let folder = home.path("data").to_str().unwrap().to_owned();
    let config = quiet().set("local.user_data_dir", folder.clone()).set("local.profile_directory", "Work");
    let first = Agent::with(config.clone()).await;
    assert!(!first.browser.capabilities().isolated_cookies);
    first.open("<script>document.cookie = 'login=kept; max-age=999'</script>").await;

    let (holder, _) = processes_with(&folder)
        .into_iter()
        .find(|(_, command)| command.contains("--user-data-dir=") && !command.contains("--type="))
        .unwrap();
    let second = Browser::new(LocalBackend::from_config(&config).unwrap());
    assert_has(&second.evaluate("0").await.unwrap_err().to_string(), &format!("is in use by process {holder}"));

    first.browser.close().await.unwrap();
    second.navigate(&first.site.serve("again", "")).await.unwrap();
    assert_eq!(second.evaluate("document.cookie").await.unwrap(), "login=kept");
    second.close().await.unwrap();
    assert!(home.path("data/Work/Cookies").exists() || home.path("data/Work/Network/Cookies").exists());
}

#[tokio::test]
async fn a_browser_that_does_not_start_is_quoted_and_ended() {
    let home = Home::new();
    for (body, timeout, words) in [
        (
            "echo 'No usable sandbox!' >&2; exit 1",
            60.0,
            "It said: No usable sandbox! Install Chrome or Chromium as a system package",
        ),
        ("while :; do sleep 1; done", 0.2, "no answer within `local.launch_timeout` (0.2 s)"),
    ] {
        let program = home.script("browser", body).await;
        let agent =
            Agent::with(quiet().set("local.executable", program.clone()).set("local.launch_timeout", timeout)).await;
        assert_has(&agent.fails(Unavailable, "snapshot", json!({})).await, words);
        assert!(!is_running(&program));
    }
}

#[tokio::test]
async fn a_launched_browser_inherits_no_secret_setting() {
    for (provider, variable) in [("local", "TABYARD_EXECUTABLE"), ("lightpanda", "TABYARD_LIGHTPANDA_EXECUTABLE")] {
        let shell = Shell::new();
        let program = shell.0.script("browser", r#"env >> "$HOME/inherited"; echo --unix-socket --http-proxy"#).await;
        let mut snapshot = shell.command(&["snapshot"]);
        snapshot.envs([("TABYARD_PROVIDER", provider), (variable, &program), ("ORDINARY", "kept")]);
        snapshot.envs(["TABYARD_VAULT_PASSPHRASE", "OPENAI_API_KEY", "BW_SESSION"].map(|name| (name, "canary")));
        assert_has(&run(snapshot.env("HTTPS_PROXY", "ada:canary@127.0.0.1:1")).await.1, "did not start");
        let inherited = std::fs::read_to_string(shell.0.user_path("inherited")).unwrap();
        assert_has(&inherited, "ORDINARY=kept");
        assert_lacks(&inherited, "canary");
    }
    let for_a_person = tabyard_system::command_with_proxy("browser");
    let withholds = |name: &str| for_a_person.get_envs().any(|(other, value)| other == name && value.is_none());
    assert_eq!(["TABYARD_VAULT_PASSPHRASE", "HTTPS_PROXY", "https_proxy"].map(withholds), [true, false, false]);
}

#[tokio::test]
async fn a_debugging_port_opens_only_when_asked_for() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let refused = Agent::with(quiet().set("local.cdp_port", taken.local_addr().unwrap().port())).await;
    assert_has(&refused.fails(Unavailable, "snapshot", json!({})).await, "Choose another `local.cdp_port`");

    for asked in [false, true] {
        let home = Home::new();
        let config = quiet().set("local.user_data_dir", home.path("data").to_str().unwrap());
        let agent = Agent::with(if asked { config.set("local.cdp_port", 0) } else { config }).await;
        agent.open("").await;
        let announced = std::fs::read_to_string(home.path("data/DevToolsActivePort"));
        assert_eq!(announced.is_ok(), asked);
        if let Ok(announced) = announced {
            let attached = Config::new().set("provider", "cdp").set("cdp.endpoint", announced.lines().next().unwrap());
            assert_has(&Agent::with(attached).await.ok("tabs", json!({ "scope": "all" })).await, &agent.site.home);
        }
        agent.browser.close().await.unwrap();
    }
}

#[tokio::test]
async fn the_browser_makes_no_request_of_its_own_and_ignores_attach_settings() {
    let proxy = Site::start().await;
    let home = Home::new();
    // With a profile, the browser's own requests meet the same gate as its pages'.
    let config = quiet().set("local.user_data_dir", home.path("data").to_str()).set("proxy", &*proxy.home);
    let agent = Agent::with(config.set("cdp.endpoint", &*proxy.home)).await;
    let url = agent.site.serve("index", "<textarea aria-label=Note></textarea>");
    agent.ok("navigate", json!({ "url": url, "waitUntil": "networkidle" })).await;
    agent.fill("Note", "wrods").await;
    agent.browser.close().await.unwrap();
    assert_eq!(proxy.requests(), [""; 0]);
}
