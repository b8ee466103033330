//! Django's admin, checked in its database.

use serde_json::json;
use tabyard::ErrorCode::NotFound;

use super::{ReplyReader, Running, free_port, installed};
use crate::support::{Home, assert_has, assert_lacks, workspace};

pub(super) async fn signed_in_at(home: &Home, path: &str) -> (Running, ReplyReader) {
    let port = free_port();
    let mut django = home.command(installed("django/bin/python"));
    django.args(["-B", "-m", "library", &port.to_string()]).arg(home.path("library.db"));
    let django = Running::on(port, django.current_dir(workspace().join("tests/apps"))).await;
    let mut model = ReplyReader::at(&format!("http://127.0.0.1:{port}/admin/library/{path}")).await;
    let login = [("textbox \"Username", "tester"), ("textbox \"Password", "only-for-this-test")];
    model.fill(&login, Some("button \"Log in")).await;
    (django, model)
}

pub(super) async fn rows_of(home: &Home, query: &str) -> String {
    let script = "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall())";
    let mut read = home.command(installed("django/bin/python"));
    let found = read.args(["-c", script]).arg(home.path("library.db")).arg(query).output().await;
    String::from_utf8(found.unwrap().stdout).unwrap().trim().to_owned()
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn from_signing_in_to_a_new_book_without_a_snapshot() {
    let home = Home::new();
    let (_django, mut model) = signed_in_at(&home, "book/add/").await;
    let book =
        [("textbox \"Title", "Salt Roads"), ("combobox \"Publisher", "Dune Press"), ("checkbox \"In print", "false")];
    assert_has(&model.fill(&book, Some("button \"Save\"")).await, "This field is required");
    let rest = [("combobox \"Genre", "Travel"), ("spinbutton \"Year", "2011")];
    assert_has(&model.fill(&rest, Some("button \"Save\"")).await, "was added successfully");
    let query = "select genre, year, in_print from library_book where title = 'Salt Roads'";
    assert_eq!(rows_of(&home, query).await, "[('Travel', 2011, 0)]");
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn autocomplete_fields_find_what_their_server_has() {
    let home = Home::new();
    let (_django, mut model) = signed_in_at(&home, "review/add/").await;
    let missing = json!({ "selector": "#id_book", "value": "No Such Book" });
    model.agent.fails(NotFound, "select_option", missing).await;
    assert_lacks(&model.agent.outline(json!({ "selector": "#content" })).await, "[expanded]");

    model.fill(&[("combobox \"Book", "The Silent Tide")], None).await;
    for titles in [["The Last Tide", "The Golden Bridge"], ["The Golden Bridge", "The Northern Winter"]] {
        model.call("select_option", json!({ "selector": "label=Compared with", "values": titles })).await;
    }
    assert_has(&model.click("button \"Save\"").await, "Review of The Silent Tide");
    let query = "select title from library_book b join library_review_compared_with c on c.book_id = b.id order by 1";
    assert_eq!(rows_of(&home, query).await, "[('The Golden Bridge',), ('The Northern Winter',)]");
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn a_change_list_is_extracted_over_its_pages() {
    let home = Home::new();
    let (_django, model) = signed_in_at(&home, "book/").await;
    let reply = model.agent.call("extract", json!({ "next": ".this-page + a:not(.showall)" })).await;
    assert_has(&reply.text, "Got 56 rows from 3 pages.");
    let titles = reply.value.as_array().unwrap().iter().map(|row| format!("('{}',)", row["Title"].as_str().unwrap()));
    let stored = rows_of(&home, "select title from library_book order by id desc").await;
    assert_eq!(format!("[{}]", titles.collect::<Vec<_>>().join(", ")), stored);
}
