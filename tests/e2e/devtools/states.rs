//! Logins that outlast the host, and Playwright's file of them.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::{Page, Shell, Site, assert_has, assert_lacks};

const SIGN_IN: &str = "<script>
    localStorage.token = 'canary-local';
    const opening = indexedDB.open('auth', 3);
    opening.onupgradeneeded = () => opening.result.createObjectStore('keys').put({ since: new Date(7), key: 'canary-db' }, 'me');
    opening.onsuccess = () => tell('stored');
    </script>";
const WHO: &str = "<p id=out>$COOKIES </p><script>
    out.append(localStorage.token + ' ');
    indexedDB.open('auth').onsuccess = ({ target }) => {
        target.result.transaction('keys').objectStore('keys').get('me').onsuccess = ({ target: { result } }) => {
            out.append(result.key + ' ' + result.since.getTime());
        };
    };</script>";

#[tokio::test]
async fn a_saved_login_outlasts_the_host_and_a_trip_through_playwrights_file_and_is_never_shown() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let sign_in = site.serve("in", Page::html(SIGN_IN).header("set-cookie", "sid=canary-cookie; HttpOnly"));
    let who = site.serve("who", WHO);
    assert_has(&shell.exits(1, &["state", "save", "shop"]).await, "nothing was saved");
    shell.ok(&["open", &sign_in]).await;
    site.told("stored").await;
    shell.ok(&["open", &format!("{}/elsewhere", site.other)]).await;
    let saved = shell.ok(&["--json", "state", "save", "Shop"]).await;
    assert_has(&saved, "1 cookie(s) and the storage of 1 site(s), for 127.0.0.1");
    shell.ok(&["stop"]).await;

    shell.ok(&["export-state", "shop", "auth.json"]).await;
    assert_has(&shell.exits(2, &["export-state", "shop", "auth.json"]).await, "exists");
    let file: Value = serde_json::from_slice(&std::fs::read(shell.0.path("auth.json")).unwrap()).unwrap();
    assert_eq!(
        [&file["cookies"][0]["value"], &file["origins"][0]["localStorage"][0]["value"]],
        ["canary-cookie", "canary-local"]
    );
    for private in ["auth.json", "tabyard/states/shop.state.json"] {
        assert_eq!(std::fs::metadata(shell.0.path(private)).unwrap().permissions().mode() & 0o777, 0o600);
    }
    assert_has(&shell.exits(2, &["import-state", "shop", "auth.json"]).await, "already saved");
    shell.ok(&["import-state", "copy", "auth.json"]).await;

    for name in ["shop", "copy"] {
        let told = shell.ok(&["--json", "state", "load", name]).await + &shell.ok(&["--json", "state", "list"]).await;
        assert_lacks(&(told + &saved), "canary");
        shell.ok(&["open", &who]).await;
        shell.ok(&["wait", "text=sid=canary-cookie canary-local canary-db 7"]).await;
        shell.ok(&["close"]).await;
    }
    shell.ok(&["open", &format!("{}/in", site.other)]).await;
    assert_has(&shell.exits(2, &["state", "save", "shop"]).await, "holds the state of other sites");
    shell.ok(&["state", "delete", "shop"]).await;
    assert_has(&shell.exits(1, &["state", "load", "shop"]).await, "Use one of copy");
}
