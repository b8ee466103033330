//! Browsers as people's machines have them: a snap, and one whose sandbox cannot start.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, Page, PersonsBrowser, Shell, Site, assert_has, assert_lacks, run};

/// snapd cannot run in a container. The stand-in is a real Chromium that sees neither our temporary folder, nor tabyard's
/// home, nor the project.
#[tokio::test]
async fn a_snap_uploads_downloads_and_leaves_nothing() {
    let (Shell(home), site) = (&Shell::new(), Site::start().await);
    let (hidden, browser) = (home.path(""), PersonsBrowser::program());
    let confined =
        format!(r#"mount -t tmpfs none {hidden:?} && cd && TMPDIR={hidden:?} exec {browser:?} --no-sandbox "$@""#);
    let snap = home.script("snap", &format!(r#"exec unshare --map-root-user --mount sh -c '{confined}' - "$@""#)).await;
    std::os::unix::fs::symlink(snap, home.path("chromium")).unwrap();
    let ok = async |words: &[&str]| {
        let (code, said) = run(home.tabyard(words).env("TABYARD_EXECUTABLE", home.path("chromium"))).await;
        assert_eq!(code, 0, "{said}");
        said
    };
    site.serve("bill.txt", Page::bytes("12 francs"));
    fs::write(home.path("note.txt"), "Sencha").unwrap();

    ok(&["open", &site.serve("form", "<input type=file><a href=bill.txt download>Bill</a>")]).await;
    ok(&["call", "browser_upload_file", &json!({ "selector": "input", "path": "note.txt" }).to_string()]).await;
    assert_has(&ok(&["eval", "document.querySelector('input').files[0].text()"]).await, "Sencha");
    ok(&["call", "browser_download", &json!({ "selector": "a", "path": "bill.txt" }).to_string()]).await;
    assert_eq!(fs::read_to_string(home.path("bill.txt")).unwrap(), "12 francs");

    let in_snap = || fs::read_dir(home.user_path("snap/chromium/common/tabyard")).unwrap().map(Result::unwrap);
    assert!(in_snap().any(|folder| folder.path().join("files/Default/Preferences").exists()));
    ok(&["stop"]).await;
    assert_eq!(in_snap().count(), 0);

    let abandoned = home.user_path("snap/chromium/common/tabyard/tabyard-scratch-killed");
    fs::create_dir(&abandoned).unwrap();
    fs::write(abandoned.join("lock"), "").unwrap();
    assert_eq!((run(&mut home.tabyard(&["sweep"])).await.0, in_snap().count()), (0, 0));
}

#[tokio::test]
async fn the_doctor_tries_the_browser_and_names_what_stops_its_sandbox() {
    let home = Home::new();
    let (code, report) = run(&mut home.tabyard(&["doctor", "--launch", "--json"])).await;
    assert_eq!((code, &serde_json::from_str::<Value>(&report).unwrap()["launch"]["ok"]), (0, &json!(true)), "{report}");
    assert_eq!(home.temporary_files(), [] as [std::path::PathBuf; 0]);

    // The limit is that of the test's own namespace, in which tabyard is not root.
    let limited =
        r#"echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --inh-caps=-all --ambient-caps=-all "$@""#;
    let mut unshare = home.command("unshare");
    unshare.args(["--map-user=1000", "--map-group=1000", "--keep-caps", "sh", "-c", limited, "-"]).arg(Home::binary());
    let (code, report) = run(unshare.args(["doctor", "--launch"])).await;
    assert_eq!(code, 1, "{report}");
    assert_has(&report, "run `sysctl user.max_user_namespaces=10000`");
    assert_lacks(&report, "NO_SANDBOX");
}
