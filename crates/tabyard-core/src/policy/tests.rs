//! The rules on addresses. Names resolve from a table, and nothing is dialled.

use super::*;
use crate::Named;

fn policy() -> Policy {
    let ranges = ["198.18.0.0/15", "169.254.169.0/24"].map(|range| range.parse().unwrap());
    Policy::new("/project".into(), vec![], ranges.into())
}

async fn table(name: &str) -> Vec<IpAddr> {
    let addresses: &[&str] = match name {
        "shop.test" => &["93.184.216.34"],
        "intranet.test" => &["10.0.0.7"],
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
        match policy().check_url_with(&url.parse().unwrap(), route, table).await {
            Ok(()) => open.push(route.name()),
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
    let hosted = policy().closed(Some(Closure::Hosted));
    let check = async |url: &str| hosted.check_url_with(&url.parse().unwrap(), Route::Auto, table).await;
    for url in ["http://localhost:3000", "http://intranet.test", "http://wiki", "file:///project/a.html"] {
        assert!(check(url).await.unwrap_err().hint().contains(r#"provider = "hybrid""#), "{url}");
    }
    assert_eq!(check("https://shop.test").await.and(check("data:,hi").await), Ok(()));
}
