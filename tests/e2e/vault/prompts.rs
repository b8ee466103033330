//! Asking the person.

use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{CODE_KEY, LOGIN_FORM, PASSPHRASE, PASSWORD, fill, save_login, vault};
use crate::support::{Agent, Home, Server, Site, assert_has, assert_lacks, eventually, in_time};

#[tokio::test]
async fn a_person_saves_a_login_on_a_page_that_says_what_came_of_each_answer() {
    let (home, person) = (Home::new(), Agent::new().await);
    let opener = home.script("opener", r#"echo "$1" > draft && mv draft address"#).await;
    let mut command = home.tabyard(&["mcp"]);
    let mut server =
        Server::start(command.env("TABYARD_VAULT_PROMPT", "page").env("TABYARD_VAULT_OPENER", opener)).await;
    server.say("navigate", json!({ "url": person.site.serve("form", LOGIN_FORM) })).await;

    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let open = async || {
        eventually("the page to be opened", async || home.path("address").exists()).await;
        let url = std::fs::read_to_string(home.path("address")).unwrap().trim().to_owned();
        std::fs::remove_file(home.path("address")).unwrap();
        for request in [client.get(format!("{url}0")), client.post(&url).header("origin", &person.site.home)] {
            assert!(request.send().await.unwrap().status().is_client_error());
        }
        assert_has(&person.ok("navigate", json!({ "url": url })).await, "more seconds");
        url
    };
    let answer = async |blanks: &[(&str, &str)], button, words| {
        for (label, text) in blanks {
            person.fill(label, text).await;
        }
        person.click(button).await;
        assert_has(&person.outline(json!({})).await, words);
    };
    let (save, key) = (json!({ "action": "save_login", "label": "Tea" }), "Key for one-time codes (optional)");

    let (declined, ()) = tokio::join!(server.say("vault", save.clone()), async {
        let url = open().await;
        answer(&[], "Decline", "nothing was saved").await;
        assert!(!client.get(url).send().await.is_ok_and(|response| response.status().is_success()));
    });
    assert_has(&declined, "[BLOCKED] The user declined");

    let call = json!({ "name": "browser_vault", "arguments": save });
    server.write(json!({ "jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": call })).await;
    let url = open().await;
    server.write(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 7 } })).await;
    eventually("the question's end", async || client.get(&url).send().await.unwrap().status() == 410).await;
    answer(&[("Passphrase", PASSPHRASE)], "Continue", "nothing was done with your answer").await;

    let (saved, ()) = tokio::join!(server.say("vault", save.clone()), async {
        open().await;
        answer(&[("Passphrase", PASSPHRASE), ("Once more", "other")], "Continue", "The two passphrases differ").await;
        answer(&[("Once more", PASSPHRASE)], "Continue", "will be made with this passphrase").await;
        open().await;
        answer(&[("Username", "ada")], "Continue", "No password was given").await;
        answer(&[("Password", PASSWORD), (key, "123456")], "Continue", "one-time codes cannot be read").await;
        answer(&[(key, CODE_KEY)], "Continue", "The login is saved").await;
    });
    let (second, ()) = tokio::join!(server.say("vault", save), async {
        open().await;
        answer(&[("Username", "bob"), ("Password", "other")], "Continue", "The login is saved").await;
    });
    assert_has(&second, "handle=tea-2 login \"Tea (2)\"");
    assert_has(&saved, "handle=tea login");
    assert_lacks(&saved, "canary");
    assert_has(&server.say("vault", fill("tea")).await, "Filled the password");
    assert_has(&server.say("snapshot", json!({})).await, "]: ada");
    assert_has(&vault(&home, &["list"], "").await.1, "handle=tea login");
}

#[tokio::test]
async fn with_nobody_to_ask_the_error_says_what_to_save_beforehand() {
    let (home, site) = (Home::new(), Site::start().await);
    let mut without = Server::start(&mut home.tabyard(&["mcp"])).await;
    assert_lacks(&without.request("tools/list", json!({})).await.to_string(), "browser_vault");
    assert_has(&without.say("vault", json!({ "action": "list" })).await, "There is no vault");

    save_login(&home, &site.home, ["ada", PASSWORD, CODE_KEY]).await;
    let mut server = Server::start(&mut home.tabyard(&["mcp"])).await;
    assert_has(&server.say("vault", fill("site")).await, "is locked");
    for action in ["unlock", "save_login"] {
        assert_has(&server.say("vault", json!({ "action": action })).await, "tabyard vault add --origin");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_terminal_does_not_show_a_passphrase() {
    let home = Home::new();
    save_login(&home, "https://shop.example", ["ada", PASSWORD, CODE_KEY]).await;
    let mut script = home.command("script");
    script.args(["-qec", r#""$PROGRAM" vault list"#, "/dev/null"]).env("PROGRAM", Home::binary());
    let mut terminal = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keyboard, mut screen) = (terminal.stdin.take().unwrap(), terminal.stdout.take().unwrap());
    let mut shown = Vec::new();
    let mut wait_for = async |text: &str| {
        while !shown.ends_with(text.as_bytes()) {
            shown.push(in_time(text, screen.read_u8()).await.unwrap());
        }
    };
    // The terminal itself echoes what comes before the field is ready, which its first star shows.
    wait_for("Passphrase: ").await;
    keyboard.write_all(b" ").await.unwrap();
    wait_for("*").await;
    keyboard.write_all(format!("{PASSPHRASE}\r").as_bytes()).await.unwrap();
    wait_for("handle=site").await;
    assert_lacks(&String::from_utf8(shown).unwrap(), "canary");
}
