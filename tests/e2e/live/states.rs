//! What the view says of where things stand.

use serde_json::json;

use super::Viewer;
use super::person::Person;
use crate::support::{Shell, Site, assert_has, free_port};

#[tokio::test]
async fn each_way_in_which_there_is_no_page_has_its_own_words() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let page = site.serve("index", "<title>Shop</title><button>Pay</button>");
    let url = shell.ok(&["watch"]).await.trim().to_owned();
    let person = Person::at(url.trim_end_matches('/')).await;
    person.sees("text=The first session that opens a page will appear here").await;
    shell.ok(&["open", &page, "--session", "one"]).await;
    shell.ok(&["click", "@e1", "--session", "one"]).await;
    person.sees("text=Clicked button \"Pay\".").await;
    shell.ok(&["open", &page, "--session", "a second"]).await;

    person.take_control().await;
    assert_has(&shell.ok(&["status"]).await, "Session `one` is paused until a person hands back");
    assert_eq!(shell.ok(&["watch", "--session", "one"]).await.trim(), format!("{url}?session=one"));
    person.0.unobserved("reload", json!({})).await;
    person.sees("text=You have control").await;
    person.0.unobserved("select_option", json!({ "selector": "#sessions", "value": "a second" })).await;
    person.sees("text=The session “one” is paused until you resume it").await;
    person.click("text=Show “one”").await;
    person.click("#resume").await;
    person.until("/A person took control.*The person handed back/.test(steps.textContent)").await;

    shell.ok(&["close", "--session", "one"]).await;
    person.sees("text=The session “one” has closed. Pick another one above.").await;
    let person = person.opening(&format!("{url}?session=a+secnod")).await;
    person.sees("text=No session named “a secnod” is open").await;

    let mut crowd = Vec::new();
    for _ in 0..7 {
        crowd.push(Viewer::at(&url).await);
        crowd.last_mut().unwrap().told("activity").await;
    }
    let latecomer = Person::at(&url).await;
    latecomer.sees("text=Eight viewers are the most").await;
    drop(crowd);
    latecomer.sees("canvas[data-drawn]").await;

    let moved = shell.ok(&["watch", "--set", &format!("live.port={}", free_port())]).await;
    person.sees("text=This view has moved to another port").await;
    let person = person.opening(&moved).await;
    person.sees("canvas[data-drawn]").await;
    shell.ok(&["stop"]).await;
    person.sees("text=tabyard has stopped").await;
}

#[tokio::test]
async fn an_operator_forbids_signing_in_for_a_session_or_the_view_and_the_page_says_so() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let page = site.serve("index", "<input type=password autofocus oninput='tell(location.search.slice(1) + value)'>");
    let forbid = ["--set", "live.sensitive_input=false"];
    shell.ok(&[&["open", &format!("{page}?strict"), "--session", "strict"][..], &forbid].concat()).await;
    shell.ok(&["open", &format!("{page}?usual")]).await;
    let refuses = async |person: &Person| {
        person.sees("#forbidden").await;
        person.press("b").await;
        person.sees("#refusal").await;
    };
    let person = Person::at(&shell.ok(&["watch", "--session", "strict"]).await).await;
    person.take_control().await;
    refuses(&person).await;

    let person = person.opening(&shell.ok(&["watch", "--session", "default"]).await).await;
    person.take_control().await;
    person.press("a").await;
    site.told("usuala").await;
    shell.ok(&[&["watch"][..], &forbid].concat()).await;
    refuses(&person).await;
    assert_eq!(site.requests().iter().filter(|request| request.starts_with("told/")).count(), 1);
}
