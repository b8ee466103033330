//! No download is lost or misread, and no file is lost to one.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use tabyard::ErrorCode::InvalidArgument;

use crate::support::{Agent, Page, assert_has, assert_lacks, value_of};

/// Downloads a text file, and gives what `browser_read_artifact` reads of it.
async fn read_download(agent: &Agent, arguments: Value) -> String {
    let uri = value_of(&agent.ok("download", arguments).await, "artifact_uri");
    agent.ok("read_artifact", json!({ "uri": uri })).await
}

#[tokio::test]
async fn a_file_that_the_session_did_not_write_is_replaced_only_with_overwrite() {
    let agent = Agent::on("<a id=get href=rows>A</a> <a id=slow href=slow download>B</a>").await;
    agent.site.serve("rows", Page::attachment("rows.csv", "theirs"));
    agent.site.serve("slow", Page::attachment("slow.csv", "slow").held());
    let text = |name| fs::read_to_string(agent.path(name)).unwrap();
    let to = |path, overwrite| json!({ "selector": "#get", "path": path, "overwrite": overwrite });

    fs::write(agent.path("a.png"), "mine").unwrap();
    for tool in ["download", "screenshot"] {
        assert_has(&agent.fails(InvalidArgument, tool, to("a.png", false)).await, "set `overwrite`");
    }
    assert_eq!((text("a.png"), agent.seen().await), ("mine".into(), String::new()));
    assert_has(&agent.ok("download", to("a.png", true)).await, "It replaced the file");
    assert_has(&agent.ok("screenshot", to("a.png", false)).await, "It replaced the file");
    assert_lacks(&agent.ok("download", to("b.csv", true)).await, "replaced");
    fs::write(agent.path("b.csv"), "edited").unwrap();
    agent.fails(InvalidArgument, "download", to("b.csv", false)).await;

    let take_the_path = async {
        agent.site.requested("slow").await;
        fs::write(agent.path("c.csv"), "mine").unwrap();
        agent.site.release();
    };
    let download = agent.fails(InvalidArgument, "download", json!({ "selector": "#slow", "path": "c.csv" }));
    assert_has(&tokio::join!(download, take_the_path).0, "The download is kept, but not at `path`");
    assert_eq!([text("b.csv"), text("c.csv"), text(".tabyard/artifacts/slow.csv")], ["edited", "mine", "slow"]);

    for path in ["page.pdf", "page.png.WEBP"] {
        assert_has(&agent.fails(InvalidArgument, "screenshot", json!({ "path": path })).await, "End it in .png");
        assert!(!agent.path(path).exists());
    }
}

#[tokio::test]
async fn every_download_of_a_burst_arrives() {
    let agent = Agent::in_full_on(
        "<button onclick='for (let n = 0; n < 25; n++) save(n)'>All</button><script>function save(n) {
          const href = n % 2 ? URL.createObjectURL(new Blob([n])) : 'data:,' + n;
          Object.assign(document.createElement('a'), { href, download: 'same.txt' }).click();
          URL.revokeObjectURL(href);
        }</script>",
    )
    .await;
    agent.click("All").await;
    let mut arrived = BTreeSet::new();
    for _ in 0..25 {
        arrived.insert(read_download(&agent, json!({})).await);
    }
    assert_eq!(arrived, (0..25).map(|n| n.to_string()).collect());

    // A page with an opaque origin, where the page library sees no download.
    agent.ok("navigate", json!({ "url": "data:text/html,<a href=data:,one download>Get</a>" })).await;
    for _ in 0..12 {
        assert_eq!(read_download(&agent, json!({ "selector": "a" })).await, "one");
    }
}

#[tokio::test]
async fn a_download_is_read_by_its_byte_order_mark_or_else_its_charset() {
    let agent = Agent::in_full_on(
        "<a id=plain href=file>A</a> <a id=named href=moved#top download>B</a> <a id=tab href=file target=_blank>C</a>
        <a id=inline href='data:text/csv;charset=koi8-r,%C4%C1' download>D</a>",
    )
    .await;
    agent.site.serve("moved", Page::redirect("$HOME/file"));
    let serve = |media_type, bytes: &[u8]| {
        let file = Page::bytes(bytes).header("content-disposition", "attachment");
        agent.site.serve("file", file.header("content-type", media_type));
    };
    for (link, media_type, bytes, text) in [
        ("#plain", "text/csv;Charset=\"Windows-1252\"", b"5 \x80".as_slice(), "5 €"),
        ("#named", "text/csv; header=present; charset=gbk", b"\xd6\xd0", "中"),
        ("#tab", "text/plain; charset=euc-kr", b"\xc7\xd1", "한"),
        ("#plain", "application/octet-stream", b"\xfe\xff\0\xe9", "é"),
        ("#plain", "text/csv; charset=iso-8859-1", b"\xef\xbb\xbf\xc3\xa9", "é"),
        ("#plain", "text/csv; charset=binary", b"\xc3\xa9", "é"),
        ("#inline", "", b"", "да"),
    ] {
        serve(media_type, bytes);
        assert_eq!(read_download(&agent, json!({ "selector": link })).await, text, "{link} {media_type}");
    }

    serve("text/csv", b"caf\xe9");
    let uri = value_of(&agent.ok("download", json!({ "selector": "#plain" })).await, "artifact_uri");
    assert_has(&agent.fails(InvalidArgument, "read_artifact", json!({ "uri": uri })).await, "is not UTF-8 text");
}
