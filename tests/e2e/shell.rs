//! Shell commands, and the host that keeps their browsers.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use futures_util::future::join_all;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{
    Home, Page, Shell, Shop, Site, assert_has, assert_lacks, assert_ordered, eventually, in_time, is_running, run,
    run_with_input, value_of,
};

async fn host_of(shell: &Shell) -> Value {
    shell.value(&["status"]).await["process"].take()
}

#[tokio::test]
async fn a_shell_orders_from_the_demo_shop() {
    let (shell, shop) = (Shell::new(), Shop::open().await.unwrap());
    assert_has(&shell.ok(&["open", &shop.url]).await, "Tea shop");
    let page = shell.ok(&["snapshot"]).await;
    let named = |name: &str| format!("@{}", value_of(page.split_once(&format!("\"{name}\"")).unwrap().1, "ref"));

    shell.ok(&["click", &named("Add Sencha")]).await;
    shell.ok(&["type", &named("Email"), "buyer@example.test"]).await;
    shell.ok(&["press", "Tab"]).await;
    shell.ok(&["type", "1 Loop Road, Zürich"]).await;
    let card = json!({ "selector": named("Card number"), "text": "4242424242424242" }).to_string();
    assert_eq!(run_with_input(&mut shell.command(&["call", "type", "-"]), &card).await.0, 0);
    shell.ok(&["select", &named("Delivery"), "Express"]).await;
    shell.ok(&["click", "text=Accept terms"]).await;
    assert_has(&shell.ok(&["click", &named("Place order"), "--observe"]).await, "Order received");
    assert_ordered(&shop);

    assert_eq!(shell.value(&["tabs"]).await[0]["title"], "Thank you");
    let stale = shell.command(&["click", &named("Email")]).output().await.unwrap();
    assert!(stale.status.code() == Some(1) && stale.stdout.is_empty() && stale.stderr.starts_with(b"[STALE_REF]"));
    assert_has(&shell.exits(1, &["click", &named("Email"), "--json"]).await, r#""error":"STALE_REF""#);
    assert_has(&shell.exits(1, &["cdp", "DOM.getDocument"]).await, "TABYARD_DEVELOPER_MODE=1");
    for (words, said) in [
        (["clik", "@e1"].as_slice(), "click"),
        (&["open"], "<URL>"),
        (&["resize", "wide", "600"], "`width` cannot be `wide`. Give a number."),
        (&["call", "browser_tabs", "{scope}"], "cannot be read as JSON"),
        (&["call", "browser_tabz"], "Did you mean browser_tabs?"),
        (&["--session", "a", "doctor"], "takes no --session"),
        (&["tabs", "--set", "netwrok=any"], "Did you mean `network`?"),
    ] {
        assert_has(&shell.exits(2, words).await, said);
    }
}

#[tokio::test]
async fn first_commands_at_once_share_one_host_and_keep_to_their_own_sessions() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let url = site
        .serve("form", "<input aria-label=Name><script>document.cookie ||= 'who=' + location.hash.slice(1)</script>");
    let work = async |name: &str| {
        shell.ok(&["--session", name, "open", &format!("{url}#{name}")]).await;
        assert_eq!(run(shell.command(&["type", "input", name]).env("TABYARD_SESSION", name)).await.0, 0);
        shell.value(&["eval", "[document.cookie, document.querySelector('input').value]", "--session", name]).await
    };
    let names = ["ada", "bob", "cyd", "dan"];
    assert_eq!(join_all(names.map(work)).await, names.map(|name| json!([format!("who={name}"), name])));
    assert_eq!(shell.value(&["status"]).await["calls"], 12);

    let adas = shell.value(&["tabs", "--session", "ada"]).await[0]["id"].as_str().unwrap().to_owned();
    assert_has(&shell.exits(1, &["tab-close", &adas, "--session", "bob"]).await, "[NOT_OWNER]");
    let silent = site.serve("silent", Page::html("").held());
    let mut waiting = shell.command(&["open", &silent, "--session", "cyd"]).spawn().unwrap();
    site.requested("silent").await;
    shell.ok(&["close", "--session", "bob"]).await;
    assert_eq!(shell.value(&["eval", "location.hash", "--session", "ada"]).await, "#ada");
    // A command that is interrupted takes its call with it.
    waiting.kill().await.unwrap();
    shell.ok(&["open", &url, "--session", "cyd"]).await;

    let status = shell.value(&["status"]).await;
    assert_eq!(
        status["sessions"].as_array().unwrap().iter().map(|session| &session["name"]).collect::<Vec<_>>(),
        ["ada", "cyd", "dan"]
    );
    shell.ok(&["stop"]).await;
    assert!(!is_running(shell.0.path("tmp").to_str().unwrap()));
    assert_has(&shell.ok(&["status"]).await, "No host is running");
}

#[tokio::test]
async fn other_settings_are_refused_for_a_running_session_and_serve_a_new_one() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let url = site.serve("index", "<title>Here</title>");
    assert_has(&shell.exits(1, &["open", &url, "--provider", "lcu"]).await, "[UNAVAILABLE]");
    shell.ok(&["open", &url, "--set", "dialog_policy=auto_accept"]).await;

    for same in
        [["--set", "dialog_policy=AUTO-ACCEPT"], ["--provider", "local"], ["--set", "local.launch_timeout=25.0"]]
    {
        assert_eq!(shell.value(&[["eval", "confirm()"], same].concat()).await, true);
    }
    let refusal = shell.exits(2, &["open", &url, "--set", "network=public"]).await;
    assert_has(&refusal, "The session `default` is running with other settings for `network`, so nothing was done.");
    assert_has(
        &run(shell.command(&["tabs"]).env("TABYARD_HEADED", "1")).await.1,
        "`local.headed`, so nothing was done",
    );
    std::fs::write(shell.0.path("tabyard/config.toml"), "deny_hosts = ['a.test']").unwrap();
    assert_has(&shell.exits(2, &["tabs"]).await, "other settings for `deny_hosts`");
    std::fs::remove_file(shell.0.path("tabyard/config.toml")).unwrap();
    assert_eq!((shell.value(&["eval", "document.title"]).await, site.hits("index")), ("Here".into(), 1));

    assert_has(&shell.exits(1, &["open", &url, "--set", "network=public", "--session", "new"]).await, "[BLOCKED]");
    shell.ok(&["close"]).await;
    assert_has(&shell.exits(1, &["open", &url, "--set", "network=public"]).await, "[BLOCKED]");
}

#[tokio::test]
async fn paths_start_at_each_callers_folder() {
    let shell = Shell::new();
    let in_folder =
        async |folder: &str, words: &[&str]| run(shell.command(words).current_dir(shell.0.path(folder))).await;
    for folder in ["one", "two"] {
        let path = |name: &str| shell.0.path(folder).join(name);
        std::fs::create_dir(path("")).unwrap();
        std::fs::write(path("page.html"), "<input type=file>").unwrap();
        std::fs::write(path("note.txt"), folder).unwrap();
        for words in [
            ["open", &format!("file://{}", path("page.html").display())].as_slice(),
            &["upload", "input", "note.txt"],
            &["screenshot", "shot.png"],
        ] {
            let (code, printed) = in_folder(folder, words).await;
            assert_eq!(code, 0, "{printed}");
        }
        assert_eq!(shell.value(&["eval", "document.querySelector('input').files[0].text()"]).await, folder);
        assert!(path("shot.png").is_file());
    }
    assert_has(&in_folder("two", &["upload", "input", "../one/note.txt"]).await.1, "lies outside the project folder");
}

#[tokio::test]
async fn the_host_is_private_holds_no_pipe_and_exits_when_idle() {
    let shell = Shell::new();
    let deep = shell.0.path(&"deep/".repeat(30));
    for home in [shell.0.path("tabyard"), deep] {
        // Reading to the end would never finish if the host kept any of these.
        let mut first = shell.0.command("sh");
        first.args(["-c", r#""$0" eval 1 3>&1 9>&2"#]).arg(Home::binary()).env("TABYARD_HOME", &home);
        first.env("TABYARD_IDLE_TIMEOUT", "600").env("TABYARD_HOST_IDLE_TIMEOUT", "0.2").stdin(Stdio::piped());
        assert_eq!(in_time("the pipes to close", run(&mut first)).await.0, 0);

        let in_home = async |word| run(shell.command(&[word]).env("TABYARD_HOME", &home)).await.1;
        let socket = std::path::PathBuf::from(in_home("host").await.trim_end());
        let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&socket), mode(socket.parent().unwrap())), (0o600, 0o700));
        assert_has(&in_home("close").await, "Closed the session `default`.");
        eventually("the host to exit", async || !socket.exists()).await;
        let _ = std::fs::remove_dir(socket.parent().unwrap());
    }
}

#[tokio::test]
async fn the_host_stays_for_a_sleeping_session_and_the_next_command_wakes_it() {
    let (shell, site) = (Shell::new(), Site::start().await);
    site.serve("index", Page::html("<title>Cookies: $COOKIES</title>").header("set-cookie", "id=7"));
    let brief = async |words: &[&str]| {
        run(shell.command(words).env("TABYARD_IDLE_TIMEOUT", "0.1").env("TABYARD_HOST_IDLE_TIMEOUT", "0.05")).await.1
    };
    brief(&["open", &format!("{}/index", site.home)]).await;
    eventually("the browser to end", async || !is_running(shell.0.path("tmp").to_str().unwrap())).await;
    let socket = std::path::PathBuf::from(brief(&["host"]).await.trim_end());

    // The exit of a host with no session and four times the patience shows that the idle time has passed.
    let other = Shell::new();
    run(other.command(&["eval", "1"]).env("TABYARD_HOST_IDLE_TIMEOUT", "0.2")).await;
    let other_socket = std::path::PathBuf::from(other.ok(&["host"]).await);
    assert!(other_socket.exists());
    other.ok(&["close"]).await;
    eventually("the other host to exit", async || !other_socket.exists()).await;

    assert_has(&brief(&["status"]).await, "Session `default` is asleep.");
    let woken = brief(&["snapshot"]).await;
    assert_has(&woken, "has woken");
    assert_has(&woken, "Cookies: id=7");
    assert_has(&brief(&["close"]).await, "Closed the session `default`.");
    eventually("the host to exit", async || !socket.exists()).await;
}

#[tokio::test]
async fn after_a_killed_host_the_next_command_starts_one_and_tells_of_the_loss() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let url = site.serve("index", "");
    join_all(["a", "b"].map(async |name| shell.ok(&["open", &url, "--session", name]).await)).await;
    let killed = host_of(&shell).await;
    kill_process(Pid::from_raw(killed.as_i64().unwrap() as i32).unwrap(), Signal::KILL).unwrap();
    eventually("the browser to end", async || !is_running(shell.0.path("tmp").to_str().unwrap())).await;

    assert_has(&shell.exits(1, &["snapshot", "--session", "a"]).await, "[SESSION_LOST]");
    assert_has(&shell.ok(&["open", &url, "--session", "b"]).await, "when its host ended");
    assert_lacks(&shell.ok(&["open", &url, "--session", "a"]).await, "host ended");
    assert_ne!(host_of(&shell).await, killed);
}

#[tokio::test]
async fn status_shows_sessions_and_the_last_error_and_no_secret() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let url = site.serve("index", "<p>canary").replace("://", "://ada:canary@") + "?key=canary#canary";
    assert_eq!(run(shell.command(&["open", &url]).env("BROWSERBASE_API_KEY", "canary-key")).await.0, 0);
    shell.exits(1, &["eval", "throw 'canary'"]).await;

    let status = shell.ok(&["status"]).await;
    for part in
        ["2 calls, 1 failed", "from browser_evaluate in `default`: [SCRIPT_ERROR]", "on the provider `local`", "/index"]
    {
        assert_has(&status, part);
    }
    assert_lacks(&(status + &shell.value(&["status"]).await.to_string()), "canary");
}

#[tokio::test]
async fn help_fits_a_screen_and_the_guide_names_only_real_commands() {
    let shell = Shell::new();
    let help = shell.ok(&["--help"]).await;
    assert!(help.lines().count() <= 23 && help.lines().all(|line| line.len() < 80), "{help}");
    assert_has(&shell.ok(&["type", "--help"]).await, "[SELECTOR] <TEXT>");
    for kind in ["bash", "zsh", "fish"] {
        assert_has(&shell.ok(&["completions", kind]).await, "full-page");
    }
    let guide = shell.ok(&["skill"]).await;
    assert!(guide.lines().count() <= 60);
    let in_table =
        guide.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" | `")?.1.split(['`', ' ']).next());
    for command in guide.lines().filter_map(|line| line.strip_prefix("tabyard ")?.split(' ').next()).chain(in_table) {
        assert!(help.split_whitespace().any(|word| word == command), "{command}");
    }
    assert!(!shell.0.path("tabyard").exists(), "a host was started");
}
