//! Django's admin, checked in its database.

use super::{ReplyReader, Running, free_port, installed};
use crate::support::{Home, assert_has, workspace};

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn from_signing_in_to_a_new_book_without_a_snapshot() {
    let (home, port, python) = (Home::new(), free_port(), installed("django/bin/python"));
    let mut django = home.command(&python);
    django.args(["-B", "-m", "library", &port.to_string()]).arg(home.path("library.db"));
    let _django = Running::on(port, django.current_dir(workspace().join("tests/apps"))).await;
    let mut model = ReplyReader::at(&format!("http://127.0.0.1:{port}/admin/library/book/add/")).await;
    model
        .fill(
            &[("textbox \"Username", "tester"), ("textbox \"Password", "only-for-this-test")],
            Some("button \"Log in"),
        )
        .await;
    let book =
        [("textbox \"Title", "Salt Roads"), ("combobox \"Publisher", "Dune Press"), ("checkbox \"In print", "false")];
    assert_has(&model.fill(&book, Some("button \"Save\"")).await, "This field is required");
    let rest = [("combobox \"Genre", "Travel"), ("spinbutton \"Year", "2011")];
    assert_has(&model.fill(&rest, Some("button \"Save\"")).await, "was added successfully");

    let query = "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall())";
    let mut read = home.command(python);
    read.args(["-c", query]).arg(home.path("library.db"));
    let found = read.arg("select genre, year, in_print from library_book where title = 'Salt Roads'").output().await;
    assert_eq!(String::from_utf8(found.unwrap().stdout).unwrap().trim(), "[('Travel', 2011, 0)]");
}
