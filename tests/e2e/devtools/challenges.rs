//! Certificates, and HTTP Basic and Digest logins.

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use serde_json::json;
use sha2::{Digest, Sha256};
use tabyard::ErrorCode::Blocked;

use super::request_with;
use crate::support::{Agent, Certificates, Home, Server, Site, assert_has, assert_lacks, quiet, serve_routes};
use crate::vault::{PASSWORD, provide};

#[tokio::test]
async fn an_untrusted_certificate_on_loopback_is_accepted_aloud_and_a_ca_file_makes_it_trusted() {
    let (agent, certificates) = (Agent::light().await, Certificates::new().await);
    let origin = certificates.secure(&agent.site, false).await;
    agent.site.serve("index", "<title>Secure</title>");
    let open = json!({ "url": format!("{origin}/index") });
    for agent in [&agent, &Agent::new().await] {
        let reply = agent.ok("navigate", open.clone()).await;
        assert_has(&reply, "Secure |");
        assert_has(&reply, &format!("was accepted, since its host is on loopback or in `trust_hosts`:\n{origin}"));
    }
    let calling = Agent::light().await;
    calling.open(&*format!("<script>fetch('{origin}/told/called', {{ mode: 'no-cors' }})</script>")).await;
    assert_eq!(agent.site.hits("told/called"), 1);

    let trusting = Agent::with(quiet().set("local.ca_file", certificates.path("ca.pem").to_str())).await;
    let reply = trusting.ok("navigate", open).await;
    assert!(reply.contains("Secure |") && !reply.contains("certificate"), "{reply}");
}

/// The command runs with a hosts file of its own, so that no name is looked up elsewhere.
#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_elsewhere_an_untrusted_certificate_is_accepted_for_the_trusted_hosts_alone() {
    let (home, site, certificates) = (Home::new(), Site::start().await, Certificates::new().await);
    site.serve("index", "<title>Secure</title>");
    let origin = certificates.secure(&site, false).await;
    std::fs::write(home.path("hosts"), "127.0.0.1 staging.test other.test\n").unwrap();
    let mut command = home.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", r#"mount --bind hosts /etc/hosts && exec "$0" mcp"#]);
    command
        .arg(Home::binary())
        .envs([("TABYARD_TRUST_HOSTS", "staging.test"), ("TABYARD_TREAT_AS_PUBLIC", "127.0.0.1")]);
    let mut server = Server::start(&mut command).await;
    for (host, words) in
        [("staging.test", ["Secure |", "was accepted"]), ("other.test", ["NAVIGATION_FAILED", "`local.ca_file`"])]
    {
        let reply =
            server.call("navigate", json!({ "url": format!("{origin}/index").replace("127.0.0.1", host) })).await;
        words.iter().for_each(|words| assert_has(&reply.to_string(), words));
    }
    let other = format!("{origin}/index").replace("127.0.0.1", "other.test");
    site.serve(
        "links",
        &*format!("<a href={other}?by=link>Link</a><button onclick=fetch('{other}?by=script')>Fetch</button>"),
    );
    server.say("navigate", json!({ "url": format!("{origin}/links").replace("127.0.0.1", "staging.test") })).await;
    for control in ["text=Fetch", "text=Link"] {
        assert_has(&server.say("click", json!({ "selector": control })).await, &other);
    }
    let failed = server.say("requests", json!({ "grep": "=link|=script", "failedOnly": true })).await;
    assert_eq!(failed.matches("net::ERR_CERT_AUTHORITY_INVALID").count(), 2, "{failed}");
    assert_eq!(site.hits("index"), 1);
}

const APP: &str =
    "<title>Inside</title><p id=out></p><script>fetch('api').then((it) => out.append('API ' + it.status))</script>";

fn challenge(value: &'static str) -> Response {
    (StatusCode::UNAUTHORIZED, [("www-authenticate", value)], "Sign in").into_response()
}

async fn behind_basic(password: &str) -> String {
    let login = tabyard::action::Bytes::from(format!("ada:{password}").into_bytes());
    let expected = format!("Basic {}", login.to_base64());
    let guard = async move |headers: HeaderMap| match headers.get("authorization") {
        Some(given) if *given == expected => Html(APP).into_response(),
        _ => challenge("Basic realm=\"app\", charset=\"UTF-8\""),
    };
    serve_routes(axum::Router::new().fallback(guard)).await
}

async fn digest_guard(method: Method, uri: Uri, headers: HeaderMap) -> Response {
    let hash = |text: String| String::from_iter(Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")));
    let (login, request) = (hash("ada:app:s3cret word".to_owned()), hash(format!("{method} {uri}").replace(' ', ":")));
    let expected = format!("response=\"{}\"", hash(format!("{login}:n0nce:{request}")));
    match headers.get("authorization") {
        Some(given) if given.to_str().unwrap().contains(&expected) => Html(APP).into_response(),
        _ => challenge("Digest realm=\"app\", nonce=\"n0nce\", algorithm=SHA-256"),
    }
}

#[tokio::test]
async fn the_credentials_of_a_url_answer_its_origin_alone_and_the_pages_fetch_works() {
    let agent = Agent::new().await;
    let (basic, same_login) = (behind_basic("s3cret word").await, behind_basic("s3cret word").await);
    let digest = serve_routes(axum::Router::new().fallback(digest_guard)).await;
    let open = async |origin: &str, login: &str| {
        let reply = agent.call("navigate", json!({ "url": origin.replace("//", &format!("//{login}")) })).await;
        assert_lacks(&json!(reply).to_string(), "s3cret");
        reply.text
    };
    assert_has(&open(&basic, "").await, "browser_vault");
    assert_has(&open(&basic, "ada:mistaken@").await, "has refused the HTTP login");
    for origin in [&basic, &digest] {
        assert_has(&open(origin, "ada:s3cret%20word@").await, "API 200");
        assert_has(&open(&format!("{origin}/later"), "").await, "API 200");
        assert_has(&request_with(&agent, "api", json!({ "includeValues": true })).await, " [redacted]\n");
    }
    assert_has(&open(&same_login, "").await, "browser_vault");
}

#[tokio::test]
async fn the_vault_answers_the_challenge_of_its_own_origin_only() {
    let mut agent = Agent::light().await;
    let (ours, foreign) = (behind_basic(PASSWORD).await, behind_basic(PASSWORD).await);
    provide(&mut agent, std::slice::from_ref(&ours));
    let fill = json!({ "action": "fill", "handle": "login" });
    agent.call("navigate", json!({ "url": foreign })).await;
    assert_has(&agent.fails(Blocked, "vault", fill.clone()).await, "only for");

    agent.call("navigate", json!({ "url": ours })).await;
    assert_has(&agent.ok("vault", fill).await, "API 200");
    assert_has(&request_with(&agent, "api", json!({ "includeValues": true })).await, "Basic [redacted]");
}
