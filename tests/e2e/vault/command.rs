//! `tabyard vault`, and its file.

use std::os::unix::process::ExitStatusExt;

use futures_util::future::join_all;

use super::{CODE_KEY, PASSPHRASE, PASSWORD, save_login, vault};
use crate::support::{Home, assert_has, assert_lacks, run};

#[tokio::test]
async fn items_are_added_imported_listed_and_removed() {
    let home = Home::new();
    let card = ["add-card", "--origin", "shop.example", "--label", "Visa", "--expiry", "03/29", "--number-stdin"];
    let export =
        "\u{feff}Name;URL;Username;Password\r\n\r\nTea;https://tea.example/in;ada;canary\r\nApp;;ada;canary\r\n";
    std::fs::write(home.path("export.csv"), export).unwrap();
    for (words, input, code, expected) in [
        (&["list"][..], "", 0, "The vault is empty"),
        (&card, "canary\n", 2, "Give 12 to 19 digits"),
        (&card, "4242 4242 4242 4242\n737\n", 0, "handle=visa card"),
        (&["add", "--origin", "a.example"], "", 1, "--password-stdin"),
        (&["add", "--origin", "a.example", "--password-stdin"], "\n", 2, "The password is empty"),
        (&["add-address", "--origin", "a.example", "--city", "Zürich"], "", 0, "handle=a-example address"),
        (&["import", "export.csv"], "", 0, "Line 4: not imported"),
        (&["import", "-"], export, 0, "Imported 0 login(s), and 1 were there already"),
        (&["add-origin", "a-example", "www.a.example"], "", 0, "https://a.example https://www.a.example"),
        (&["remove", "a-example"], "", 0, "Removed"),
        (&["remove", "a-example"], "", 1, "[NOT_FOUND]"),
    ] {
        let (found, said) = vault(&home, words, input).await;
        assert_eq!(found, code, "{words:?}: {said}");
        assert_has(&said, expected);
        assert_lacks(&said, "canary");
    }

    std::fs::write(home.path("key"), format!("\u{feff}{PASSPHRASE}\r\n")).unwrap();
    let listed = run(home.tabyard(&["vault", "list"]).env("TABYARD_VAULT_KEY_FILE", "key")).await;
    assert_eq!(
        listed.1,
        "handle=visa card \"Visa\" https://shop.example\nhandle=tea login \"Tea\" https://tea.example\n"
    );
}

/// The system kills a process at the very byte that passes its limit on file size.
#[tokio::test]
async fn a_process_that_is_killed_while_it_writes_loses_nothing() {
    let home = Home::new();
    save_login(&home, "https://shop.example", ["ada", PASSWORD, CODE_KEY]).await;
    let before = std::fs::read(home.path("tabyard/vault")).unwrap();
    let rows: String = (0..200).map(|n| format!("site{n}.example,ada,hers\n")).collect();
    std::fs::write(home.path("export.csv"), format!("url,username,password\n{rows}")).unwrap();

    let mut limited = home.command("sh");
    limited.args(["-c", r#"ulimit -c 0; ulimit -f 8; exec "$0" vault import export.csv"#]).arg(Home::binary());
    let ended = limited.env("TABYARD_VAULT_PASSPHRASE", PASSPHRASE).output().await.unwrap();
    assert_eq!(ended.status.signal(), Some(rustix::process::Signal::XFSZ.as_raw()));
    assert!(home.path("tabyard/vault.new").metadata().unwrap().len() > 0);
    assert_eq!(std::fs::read(home.path("tabyard/vault")).unwrap(), before);

    assert_has(&vault(&home, &["import", "export.csv"], "").await.1, "Imported 200");
    assert_eq!(vault(&home, &["list"], "").await.1.lines().count(), 201);
}

#[tokio::test]
async fn writers_at_the_same_time_all_keep_their_items() {
    let home = Home::new();
    let add = async |name| {
        vault(&home, &["add", "--origin", "a.example", "--username", name, "--password-stdin"], "pw").await.0
    };
    assert_eq!(join_all(["ada", "bob", "cy", "di"].map(add)).await, [0; 4]);
    assert_eq!(vault(&home, &["list"], "").await.1.lines().count(), 4);
}
