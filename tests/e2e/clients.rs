//! What MCP clients need: patience, a doctor, annotations and an entry in their settings.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::{Home, Page, Server, Shell, Site, assert_has, eventually, in_time, run, workspace};

#[tokio::test]
async fn the_official_sdks_get_progress_a_long_calls_result_and_the_doctor_on_both_transports() {
    let shell = Shell::new();
    let mut server = shell.command(&["serve", "--port", "0"]);
    let mut server = server.env("TABYARD_MCP_PATIENCE", "3").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut last_word = async || {
        in_time("the server", lines.next_line()).await.unwrap().unwrap().rsplit(' ').next().unwrap().to_owned()
    };
    let over_http = [last_word().await, last_word().await];
    let over_stdio = [Home::binary().to_str().unwrap().to_owned()];
    let check = async |is_python: bool, server: &[String]| {
        let (site, mut node) = (Site::start().await, shell.0.command("node"));
        node.arg(workspace().join("tests/js/wait-with-sdk.mjs"));
        let mut client = if is_python { shell.python("tests/python/wait_with_sdk.py") } else { node };
        client.arg(site.serve("slow", Page::html("<h1>At last").held())).args(server).env("TABYARD_MCP_PATIENCE", "3");
        let mut client = client.stdout(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(client.stdout.take().unwrap()).lines();
        assert_has(
            &in_time("the first reply", said.next_line()).await.unwrap().unwrap(),
            "browser_navigate is still running",
        );
        site.release();
        assert!(in_time("the client", client.wait()).await.unwrap().success());
        assert_eq!(site.hits("slow"), 1);
    };
    for is_python in [false, true] {
        tokio::join!(check(is_python, &over_stdio), check(is_python, &over_http));
    }
}

#[tokio::test]
async fn the_result_of_a_long_call_that_is_not_repeated_comes_with_the_next_reply() {
    let (home, site) = (Home::new(), Site::start().await);
    let mut server = Server::start(home.tabyard(&["mcp"]).env("TABYARD_MCP_PATIENCE", "0.5")).await;
    let url = site.serve("slow", Page::html("<h1>At last").held());
    assert_has(&server.say("navigate", json!({ "url": url })).await, "still running");
    site.release();
    eventually("the result", async || {
        let reply = server.call("read_artifact", json!({ "uri": "none" })).await;
        let earlier = reply["content"][1]["text"].as_str().unwrap_or_default();
        earlier.starts_with("The earlier browser_navigate call has ended") && earlier.contains("At last")
    })
    .await;
}

#[tokio::test]
async fn the_doctor_answers_while_no_provider_is_ready_and_annotations_say_what_may_be_lost() {
    let mut server =
        Server::start(Home::new().tabyard(&["mcp"]).current_dir("/").env("TABYARD_PROVIDER", "browserbase")).await;
    let report = server.call("more", json!({ "tool": "doctor" })).await;
    assert_eq!(report["isError"], false);
    assert_has(&report.to_string(), "BROWSERBASE_API_KEY");

    let listed = server.request("tools/list", json!({})).await;
    let having = |hint: &str, value: bool| {
        let tools = listed["tools"].as_array().unwrap().iter().filter(|tool| tool["annotations"][hint] == value);
        Vec::from_iter(tools.map(|tool| &tool["name"].as_str().unwrap()["browser_".len()..])).join(" ")
    };
    assert_eq!(having("readOnlyHint", true), "tabs snapshot get_content wait_for_selector get_cookies read_artifact");
    assert_eq!(having("destructiveHint", false), "tab_activate hover scroll events resize handoff");
    assert_eq!(having("destructiveHint", true), "tab_close set_cookies clear_state");
}

#[tokio::test]
async fn each_client_gets_its_entry_and_its_skill_and_keeps_the_rest() {
    let home = Home::new();
    let data = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    for (client, file, servers) in [
        ("claude-code", ".claude.json".to_owned(), "mcpServers"),
        ("claude-desktop", format!("{data}/Claude/claude_desktop_config.json"), "mcpServers"),
        ("cursor", ".cursor/mcp.json".to_owned(), "mcpServers"),
        ("gemini-cli", ".gemini/settings.json".to_owned(), "mcpServers"),
        ("vscode", format!("{data}/Code/User/mcp.json"), "servers"),
    ] {
        let (code, said) = run(&mut home.tabyard(&["mcp", "install", client])).await;
        let written: Value = serde_json::from_slice(&std::fs::read(home.user_path(&file)).unwrap()).unwrap();
        let entry = &written[servers]["tabyard"];
        assert_eq!((code, &entry["command"], &entry["args"]), (0, &json!(Home::binary()), &json!(["mcp"])), "{said}");
        assert_has(&run(&mut home.tabyard(&["mcp", "install", client])).await.1, "has the entry already");
    }

    std::fs::create_dir(home.path(".codex")).unwrap();
    for (client, file, before) in [
        ("codex", ".codex/config.toml", "\u{feff}# mine\r\nmodel = 'a'\r\n"),
        ("claude-code", ".mcp.json", "\u{feff}{\r\n  // mine\r\n  \"n\": 1.50,\r\n}\r\n"),
    ] {
        std::fs::write(home.path(file), before).unwrap();
        assert_eq!(run(&mut home.tabyard(&["mcp", "install", client, "--project"])).await.0, 0);
        let after = std::fs::read_to_string(home.path(file)).unwrap();
        assert!(
            after.starts_with(before.trim_end_matches("}\r\n")) && !after.replace("\r\n", "").contains('\n'),
            "{after:?}"
        );
        std::fs::write(home.path(file), "{ [ canary").unwrap();
        let (code, said) = run(&mut home.tabyard(&["mcp", "install", client, "--project"])).await;
        assert!(code == 2 && said.contains("is as it was") && !said.contains("canary"), "{said}");
    }

    let skill = |folder: &str| home.user_path(&format!("{folder}/skills/tabyard/SKILL.md"));
    assert_eq!(run(&mut home.tabyard(&["skill", "install", "claude-code"])).await.0, 0);
    std::fs::write(skill(".claude"), "mine").unwrap();
    assert_has(&run(&mut home.tabyard(&["skill", "install"])).await.1, "SKILL.md.1.bak");
    let guide = run(&mut home.tabyard(&["skill"])).await.1;
    let files = [skill(".claude"), skill(".agents"), skill(".claude").with_extension("md.1.bak")];
    assert_eq!(files.map(|file| std::fs::read_to_string(file).unwrap()), [&guide, &guide, "mine"]);
}
