//! The facade's examples, run as their comments say.

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Home, PersonsBrowser, Site, assert_has, run, run_with_input};

const TEA: &str = "<h1>Tea</h1><input id=search><button onclick=\"outerText = 'Found ' + search.value\">Go</button>";

fn example(home: &Home, name: &str) -> Command {
    home.command(Home::binary().with_file_name("examples").join(name))
}

#[tokio::test]
async fn each_way_to_embed_drives_a_page() {
    let (home, site) = (Home::new(), Site::start().await);
    let url = site.serve("index", TEA);
    for (name, argument, code, words) in [
        ("minimal", url.as_str(), 0, "- heading \"Tea\""),
        ("search", &url, 0, "- text: Found teapot"),
        ("smallest_backend", "", 0, "hello from acme"),
        ("one_backend", &url, 0, "# Tea"),
        ("vendor_toolset", &url, 0, r#"{"functionResponse":{"name":"press_key""#),
        ("by_feature", "local", 0, "`local` is ready"),
        ("by_feature", "lokal", 1, "Did you mean `local`?"),
    ] {
        let (found, said) = run(example(&home, name).arg(argument).env("TABYARD_PROVIDER", "local")).await;
        assert!(found == code && said.contains(words), "{name}: {said}");
    }
    let calls = format!(
        "{}\n{}\n",
        json!({ "name": "browser_navigate", "arguments": { "url": url } }),
        json!({ "name": "browser_snapshot" })
    );
    let (_, said) = run_with_input(example(&home, "own_loop").env("TABYARD_PROVIDER", "local"), &calls).await;
    let lines: Vec<Value> = said.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[0]["tools"][0]["name"], "browser_navigate");
    assert_has(lines[2]["content"].as_str().unwrap(), "- heading \"Tea\"");
}

/// The cases on clicks, since `relay` runs all of them on the same driver.
#[tokio::test]
async fn a_third_partys_backend_is_registered_and_conforms() {
    let home = Home::new();
    let browser = PersonsBrowser::start(&home, &["--remote-debugging-port=0"]).await;
    let port = std::fs::read_to_string(PersonsBrowser::folder(&home).join("DevToolsActivePort")).unwrap();
    let socket = format!("ws://127.0.0.1:{}", port.replace('\n', ""));
    let (code, report) = run(example(&home, "own_backend").arg("click_t").env("ACME_SOCKET", socket)).await;
    assert_eq!(code, 0, "{report}");
    assert_has(&report, "Conformance of `acme`:\n  passed  click_ticks_a_box");
    browser.quit().await;
}
