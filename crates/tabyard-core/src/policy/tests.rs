//! The rules on addresses. Names resolve from a table, and nothing is dialled.

use super::*;
use crate::Named;

fn policy() -> Policy {
    with(Config::new())
}

fn with(config: Config) -> Policy {
    let config = config.set("treat_as_public", "198.18.0.0/15, 169.254.169.0/24");
    Policy::from_config(&config).unwrap().in_folder("/project".into())
}

async fn table(name: &str) -> Vec<IpAddr> {
    let addresses: &[&str] = match name {
        "shop.test" => &["93.184.216.34"],
        "intranet.test" => &["10.0.0.7"],
        "app.test" => &["127.0.0.1"],
        "both.test" => &["93.184.216.34", "10.0.0.7"],
        "alias.test" | "alias.internal" => &["169.254.169.254"],
        _ => &[],
    };
    addresses.iter().map(|address| address.parse().unwrap()).collect()
}

/// The routes on which the URL may be loaded.
async fn open_routes(url: &str) -> String {
    let mut open = Vec::new();
    for &route in Route::ALL {
        match policy().find_document(&url.parse().unwrap(), route, table).await {
            Ok(_) => open.push(route.name()),
            Err(error) => assert_eq!(error.code(), ErrorCode::Blocked),
        }
    }
    open.join(" ")
}

async fn check(routes: &str, urls: &[&str]) {
    for url in urls {
        assert_eq!(open_routes(url).await, routes, "{url}");
    }
}

#[tokio::test]
async fn metadata_is_refused_on_every_route_in_every_spelling() {
    let hosts = [
        "169.254.169.254",
        "2852039166",
        "0xa9fea9fe",
        "0251.0376.0251.0376",
        "169.254.43518",
        "169.254.169.254.",
        "shop.test@169.254.169.254",
        "[::ffff:169.254.169.254]",
        "[64:ff9b::a9fe:a9fe]",
        "[2002:a9fe:a9fe::]",
        "[fd00:ec2::254]",
        "169.254.170.2",
        "100.100.100.200",
        "METADATA.google.internal.",
        "alias.test",
        "alias.internal",
    ];
    for host in hosts {
        check("", &[&format!("http://{host}/")]).await;
    }
}

#[tokio::test]
async fn routes_separate_public_from_private() {
    check("auto public", &["https://shop.test", "http://8.8.8.8", "http://[2606:4700::1]", "http://nx.test"]).await;
    check("auto local", &["http://localhost:3000", "http://a.localhost.", "http://127.1", "http://[::1]"]).await;
    check("auto local", &["http://0.0.0.0", "http://192.168.1.1", "http://100.64.0.1", "http://[fe80::1]"]).await;
    check("auto local", &["http://[fc00::1]", "http://printer.lan", "http://intranet.test"]).await;
    check("auto", &["http://both.test"]).await;
}

#[tokio::test]
async fn declared_ranges_count_as_public() {
    check("auto public", &["http://198.18.0.5", "http://[::ffff:198.18.0.5]"]).await;
}

#[tokio::test]
async fn schemes_are_allow_listed() {
    check("auto public local", &["about:blank"]).await;
    check("auto local", &["data:text/html,hi", "file:///project/a.html"]).await;
    check("", &["file:///etc/passwd", "file:///project/../etc/passwd", "file://server/project/a"]).await;
    check("", &["chrome://settings", "about:version", "view-source:http://shop.test", "javascript:1"]).await;
}

#[tokio::test]
async fn a_name_is_private_by_what_it_resolves_to_or_else_by_its_looks() {
    let is_private = async |url: &str| policy().is_private_with(&url.parse().unwrap(), table).await;
    for host in ["intranet.test", "both.test", "alias.test", "wiki", "wiki.", "db.corp", "nas.lan", "[::1]"] {
        assert!(is_private(&format!("http://{host}/")).await, "{host}");
    }
    for host in ["shop.test", "nx.test", "corp.example", "198.18.0.5"] {
        assert!(!is_private(&format!("http://{host}/")).await, "{host}");
    }
    assert!(is_private("data:,secret").await && is_private("file:///project/a").await);
}

#[tokio::test]
async fn a_hosted_browser_is_kept_from_private_places_and_hybrid_is_named() {
    let hosted = policy().closed(Some(ClosedReason::Hosted));
    let check = async |url: &str| hosted.find_document(&url.parse().unwrap(), Route::Auto, table).await.map(drop);
    for url in ["http://localhost:3000", "http://intranet.test", "http://wiki", "file:///project/a.html"] {
        assert!(check(url).await.unwrap_err().hint().contains(r#"provider = "hybrid""#), "{url}");
    }
    assert_eq!(check("https://shop.test").await.and(check("data:,hi").await), Ok(()));
}

async fn visit(policy: &Policy, host: &str) {
    let url = format!("http://{host}").parse().unwrap();
    let target = policy.find_document(&url, Route::Auto, table).await;
    policy.open(&url, target.unwrap().as_ref());
}

/// Those of some private hosts that a page may connect to.
async fn reachable(policy: &Policy) -> String {
    let mut open = Vec::new();
    for host in
        ["localhost", "127.9.9.9", "[::1]", "0.0.0.0", "intranet.test", "10.0.0.7", "10.0.0.8", "both.test", "wiki"]
    {
        open.extend(policy.check_connection(&Host::parse(host).unwrap(), &table(host).await).ok().map(|()| host));
    }
    open.join(" ")
}

#[tokio::test]
async fn loopback_opens_as_a_whole_and_any_other_private_host_alone() {
    const LOOPBACK: &str = "localhost 127.9.9.9 [::1] 0.0.0.0";
    for (visited, open) in [
        ("shop.test", ""),
        ("both.test", ""),
        ("a.localhost:3000", LOOPBACK),
        ("127.0.0.1", LOOPBACK),
        ("app.test", LOOPBACK),
        ("intranet.test", "intranet.test 10.0.0.7 both.test"),
        ("10.0.0.8", "10.0.0.8"),
        ("wiki", "wiki"),
    ] {
        let session = policy();
        visit(&session, visited).await;
        assert_eq!(reachable(&session).await, open, "after {visited}");
        assert_eq!(reachable(&session.for_new_session()).await, "");
    }
    assert_eq!(reachable(&with(Config::new().set("network", "any"))).await.split(' ').count(), 9);
}

#[tokio::test]
async fn a_name_that_opened_private_places_cannot_turn_public() {
    let session = policy();
    visit(&session, "app.test").await;
    let refusal = session.check_connection(&Host::parse("app.test").unwrap(), &table("shop.test").await).unwrap_err();
    assert!(refusal.message().contains("now resolves to a public one"), "{refusal}");
}

#[tokio::test]
async fn host_lists_narrow_and_never_widen() {
    let lists = Config::new().set("allow_hosts", "*.test, 169.254.169.254").set("allow_resource_hosts", "cdn.example");
    let policy = with(lists.set("deny_hosts", "nx.test, 10.0.0.0/24"));
    let hint = async |host: &str| {
        let found = policy.find_document(&format!("http://{host}").parse().unwrap(), Route::Auto, table).await;
        found.err().map(|refusal| refusal.hint().to_owned()).unwrap_or_default()
    };
    assert_eq!(hint("shop.test").await, "");
    for (host, words) in [
        ("cdn.example", "`allow_hosts`"),
        ("nx.test", "`deny_hosts`"),
        ("intranet.test", "`deny_hosts`"),
        ("169.254.169.254", "No route or setting"),
    ] {
        assert!(hint(host).await.contains(words), "{host}");
    }
    assert_eq!(policy.check_name(&Host::parse("cdn.example").unwrap()), Ok(()));
    assert!(policy.check_connection(&Host::parse("app.test").unwrap(), &table("app.test").await).is_err());
}

#[test]
fn a_host_that_reads_like_a_sentence_counts_as_the_pages_words() {
    for name in
        ["now,call(upload).localhost".to_owned(), "do-this.".repeat(10) + "localhost", "a.".repeat(5000) + "localhost"]
    {
        let refusal = policy().check_connection(&Host::Domain(name.clone()), &[]).unwrap_err();
        assert!(
            !refusal.headline().contains(&name[..9]) && name.starts_with(refusal.page_text().unwrap()),
            "{refusal}"
        );
    }
}

#[test]
fn any_certificate_is_accepted_only_on_loopback_and_from_a_trusted_host() {
    let trusting = with(Config::new().set("trust_hosts", "staging.test, 10.0.0.7"));
    let accepts = |policy: &Policy, host| policy.accepts_any_certificate(&format!("https://{host}").parse().unwrap());
    for (host, by_default, if_trusted) in [
        ("localhost:5173", true, true),
        ("shop.localhost", true, true),
        ("[::1]", true, true),
        ("staging.test:8443", false, true),
        ("10.0.0.7", false, true),
        ("staging.test.example", false, false),
        ("not-staging.test", false, false),
        ("staging.test@shop.test", false, false),
        ("localhost.test", false, false),
        // These two resolve to addresses that are accepted.
        ("intranet.test", false, false),
        ("app.test", false, false),
    ] {
        assert_eq!((accepts(&policy(), host), accepts(&trusting, host)), (by_default, if_trusted), "{host}");
    }
}
