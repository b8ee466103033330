//! `tabyard doctor` and `tabyard install`.

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use tabyard::local::InstalledCopy;

use crate::support::{Home, Page, Site, assert_has, assert_lacks, run};

#[tokio::test]
async fn the_doctor_reports_every_backend_and_starts_none() {
    let home = Home::new();
    let browser = home.script("browser", "touch started").await;
    let (code, text) = run(home.tabyard(&["doctor", "--json"]).env("TABYARD_EXECUTABLE", &browser)).await;
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((code, &report["requested"], &report["selected"]), (0, &json!("auto"), &json!("local")));
    assert_has(report["reason"].as_str().unwrap(), &browser);

    let state = |id: &str| {
        let backend = report["backends"].as_array().unwrap().iter().find(|backend| backend["id"] == id).unwrap();
        format!("{} {} {}", backend["compiled"], backend["ready"], backend["reason"])
    };
    assert_has(&state("local"), "true true");
    assert_has(&state("cdp"), "true false \"The setting `cdp.endpoint` has no value. Set TABYARD_CDP_ENDPOINT");
    assert_has(
        &state("browserbase"),
        "true false \"The setting `browserbase.api_key` has no value. Set BROWSERBASE_API_KEY",
    );
    assert_has(&state("hybrid"), "true false \"The setting `hybrid.public_backend` has no value.");
    assert_has(&state("relay"), "true false \"The relay has no token. Run `tabyard relay install`");
    assert!(!home.path("started").exists() && !home.path("tabyard").exists());
}

#[tokio::test]
async fn the_doctor_exits_1_with_the_reason_when_nothing_is_selected() {
    let home = Home::new();
    std::fs::create_dir_all(home.user_path(".config/chromium")).unwrap();
    std::os::unix::fs::symlink(home.user_path(".config/chromium"), home.user_path("link")).unwrap();
    for (name, value, words) in [
        ("TABYARD_PROVIDER", "lokal", "is unknown. Did you mean `local`?"),
        ("TABYARD_PROVIDER", "cdp", "`cdp.endpoint` has no value"),
        ("TABYARD_EXECUTABLE", "/no/browser", "/no/browser does not exist"),
        ("TABYARD_IDLE_TIMEOUT", "soon", "TABYARD_IDLE_TIMEOUT cannot be \\\"soon\\\""),
        #[cfg(target_os = "linux")]
        ("TABYARD_USER_DATA_DIR", "~/link", "where a browser keeps a person's own profile"),
    ] {
        let (code, text) = run(home.tabyard(&["doctor", "--json"]).env(name, value)).await;
        let report: Value = serde_json::from_str(&text).unwrap();
        assert_eq!((code, &report["selected"]), (1, &Value::Null));
        assert_has(&report["reason"].to_string(), words);
        assert_has(&run(home.tabyard(&["doctor"]).env(name, value)).await.1, "selected   unavailable");
    }
}

#[tokio::test]
async fn an_endpoint_alone_selects_nothing_and_its_token_is_never_shown() {
    let (home, site) = (Home::new(), Site::start().await);
    let endpoint = format!("{}/canary?token=canary", site.home);
    let (_, text) = run(home.tabyard(&["doctor"]).env("BU_CDP_URL", &endpoint).env("BROWSER_CDP_URL", &endpoint)).await;
    for words in ["selected   local", "BU_CDP_URL is shadowed by BROWSER_CDP_URL", "BROWSER_CDP_URL is unused"] {
        assert_has(&text, words);
    }
    assert_lacks(&text, "canary");
    assert_eq!(site.requests(), [""; 0]);
}

#[tokio::test]
async fn flags_beat_the_file_and_the_project_folder_is_never_read() {
    let home = Home::new();
    std::fs::create_dir(home.path("tabyard")).unwrap();
    std::fs::write(home.path("tabyard/config.toml"), "provider = 'cdp'").unwrap();
    std::fs::write(home.path("config.toml"), "nonsense").unwrap();
    assert_has(&run(&mut home.tabyard(&["doctor"])).await.1, "requested  cdp");
    assert_has(&run(&mut home.tabyard(&["doctor", "--provider", "local"])).await.1, "selected   local");
    let (code, text) = run(&mut home.tabyard(&["mcp", "--set", "headed=true"])).await;
    assert_eq!(
        (code, &*text),
        (
            2,
            "[INVALID_ARGUMENT] `headed` is not a setting. Did you mean `firefox.headed` or `grid.headed` or `local.headed`?\n"
        )
    );
}

fn archive(program: &std::path::Path, body: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file_from_path(program, zip::write::SimpleFileOptions::default().unix_permissions(0o755)).unwrap();
    zip.write_all(body.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn install_fetches_a_browser_once_and_a_bad_download_keeps_the_old_one() {
    let (home, site) = (Home::new(), Site::start().await);
    let copy = InstalledCopy::under(&tabyard::config::Home::at(home.path("tabyard"))).unwrap();
    let program = copy.folder.join(&copy.program);
    let install = async |version: &str, zip: Page| {
        let downloads = json!([{ "platform": "other", "url": "$HOME/none" }, { "platform": copy.platform, "url": site.serve("chrome.zip", zip) }]);
        let index = json!({ "channels": { "Stable": { "version": version, "downloads": { "chrome": downloads } } } });
        run(&mut home.tabyard(&["install", "--index", &site.serve("index.json", Page::bytes(index.to_string()))])).await
    };
    let good = |body| Page::bytes(archive(&copy.program, body));

    assert_eq!(
        install("1", good("one")).await,
        (0, format!("Installed Chrome for Testing 1 at {}\n", program.display()))
    );
    assert_has(&install("1", good("again")).await.1, "is already at");
    assert_has(
        &run(home.tabyard(&["doctor"]).env_remove("TABYARD_EXECUTABLE")).await.1,
        &format!("Found {}", program.display()),
    );

    for bad in [Page::bytes("").status(500), Page::bytes("no zip"), Page::bytes(archive("other".as_ref(), ""))] {
        assert_eq!(install("2", bad).await.0, 1);
        assert_eq!(std::fs::read_to_string(&program).unwrap(), "one");
    }
    install("2", good("two")).await;
    assert_eq!(std::fs::read_to_string(&program).unwrap(), "two");
    assert_eq!(std::fs::read_dir(home.path("tabyard")).unwrap().count(), 1);
}
