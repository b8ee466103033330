//! A call that cannot be read gets an answer that names the cause, on every way in.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use crate::support::{Home, Server, Shell, assert_has, in_time};

/// Values that no call can carry, each between `before` and `after`, with the words for its cause.
fn messages(before: &str, after: &str) -> [(Vec<u8>, &'static str); 4] {
    [
        (br#""cut short \ud83d""#.to_vec(), "half of a character"),
        (b"\"caf\xe9\"".to_vec(), "not valid UTF-8"),
        ([b"[".repeat(100_000), b"]".repeat(100_000)].concat(), "nested too deep"),
        ([b"\"", &*b"a".repeat(70 << 20), b"\""].concat(), "larger than"),
    ]
    .map(|(value, cause)| ([before.as_bytes(), &value, after.as_bytes(), b"\n"].concat(), cause))
}

/// With the id last, as the TypeScript SDK writes it.
fn mcp_calls() -> [(Vec<u8>, &'static str); 4] {
    let before = r#"{"method":"tools/call","params":{"name":"browser_type","arguments":{"text":"#;
    messages(before, r#"}},"jsonrpc":"2.0","id":7}"#)
}

#[track_caller]
fn assert_refused(answer: &Value, cause: &str) {
    assert_eq!(answer["id"], 7, "{answer}");
    assert_has(answer["error"]["message"].as_str().unwrap(), cause);
}

#[tokio::test]
async fn on_standard_input() {
    let home = Home::new();
    let mut server = Server::start(&mut home.tabyard(&["mcp"])).await;
    for (call, cause) in mcp_calls() {
        server.process.stdin.as_mut().unwrap().write_all(&call).await.unwrap();
        assert_refused(&server.read().await, cause);
    }
    assert_eq!(server.request("ping", json!({})).await, json!({}));
}

#[tokio::test]
async fn over_http_and_on_the_hosts_socket() {
    let (shell, token) = (Shell::new(), "a-token-of-the-tests-own");
    let mut serve = shell.command(&["serve", "--port", "0"]);
    let mut server = serve.env("TABYARD_SERVE_TOKEN", token).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let announced = in_time("the server", lines.next_line()).await.unwrap().unwrap();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    for (call, cause) in mcp_calls() {
        let response = client.post(announced.rsplit(' ').next().unwrap()).bearer_auth(token).body(call).send();
        assert_refused(&response.await.unwrap().error_for_status().unwrap().json().await.unwrap(), cause);
    }

    let socket = shell.ok(&["host"]).await;
    for (call, cause) in messages(r#"{"request":"call","arguments":{"text":"#, "}}") {
        let mut host = UnixStream::connect(&socket).await.unwrap();
        host.write_all(&call).await.unwrap();
        let mut lines = BufReader::new(host).lines();
        let _greeting = lines.next_line().await;
        assert_has(&in_time("the reply", lines.next_line()).await.unwrap().unwrap(), cause);
    }
}
