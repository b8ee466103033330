//! A whole form in one call.

use serde_json::{Value, json};
use tabyard::ErrorCode::{Blocked, InvalidArgument, NotActionable, NotFound, StaleRef};

use crate::support::{Agent, Page, assert_has, assert_lacks};

const FORM: &str = "<form onsubmit=\"tell([...new FormData(this).values()].join()); return false\">
    <input id=who name=who aria-label=Name><input id=day name=day type=date><input id=word type=password>
    <select id=land name=land onchange=\"fetch('towns').then((r) => r.text()).then((html) => (town.innerHTML = html))\">
        <option>Chile<option>Norway</select>
    <select id=town name=town><option>Arica</select><select id=tags name=tags multiple><option>a<option>b<option>c</select>
    <fieldset id=size><label><input type=radio name=size value=s checked> Small</label><label><input type=radio name=size value=l> Large</label></fieldset>
    <input id=gift name=gift type=checkbox checked><input id=news name=news type=checkbox checked>
    <input id=locked type=checkbox onclick='return false'><button id=send>Send</button></form>";

fn fields(pairs: &[(&str, Value)]) -> Value {
    pairs.iter().map(|(selector, value)| json!({ "selector": selector, "value": value })).collect()
}

#[tokio::test]
async fn each_kind_of_control_is_set_after_what_the_one_before_has_caused() {
    let agent = Agent::light().await;
    agent.site.serve("towns", Page::bytes("<option>Oslo<option>Bergen").slow(300));
    let all = fields(&[
        ("#who", json!("Ada")),
        ("#day", json!("2027-03-14")),
        ("#land", json!("Norway")),
        ("#town", json!("Bergen")),
        ("#tags", json!(["a", "c"])),
        ("#size", json!("Large")),
        ("#gift", json!(true)),
        ("#news", json!("false")),
    ]);
    for submit in [json!("#send"), json!(true)] {
        agent.open(FORM).await;
        let reply = agent.ok("fill_form", json!({ "fields": all, "submit": submit })).await;
        assert_has(&reply, "Set #who, #day, #land, #town, #tags, #size, #gift, #news");
        assert_has(&reply, "]: Bergen");
        assert_lacks(&agent.seen().await, "gift");
        assert_has(&agent.seen().await, "send");
    }
    agent.site.told("Ada,2027-03-14,Norway,Bergen,a,c,l,on").await;
}

#[tokio::test]
async fn it_stops_at_the_first_failure_and_submits_nothing() {
    let agent = Agent::on(FORM).await;
    for (code, selector, value, cause) in [
        (NotFound, "#size", "Huge", "Small"),
        (InvalidArgument, "#gift", "maybe", "true or false"),
        (NotActionable, "#locked", "true", "is as it was"),
    ] {
        let pairs = fields(&[("#who", json!(value)), (selector, json!(value)), ("#day", json!("2027-03-14"))]);
        let reply = agent.fails(code, "fill_form", json!({ "fields": pairs, "submit": "#send" })).await;
        assert_has(&reply, cause);
        assert_has(&reply, "Stopped at field 2 of 3, and submitted nothing.\nSet #who.");
    }
    assert_eq!(agent.js("[day.value, seen.includes('send')]").await, json!(["", false]));

    let sparing = agent.tools.confined_to(agent.browser.sparing_secrets());
    let reply = sparing.call("browser_fill_form", json!({ "fields": fields(&[("#word", json!("canary"))]) })).await;
    assert_eq!((reply.error, agent.js("word.value").await), (Some(Blocked), json!("")));
}

#[tokio::test]
async fn the_reply_says_truly_whether_the_form_was_submitted() {
    let agent = Agent::on(
        "<form onsubmit=\"fetch('saved').then(() => this.reset()); return false\"><input id=who required>
        <input id=terms type=checkbox><input id=find type=search role=combobox><button>Send</button></form>",
    )
    .await;
    agent.site.serve("saved", Page::bytes("").slow(100));
    let send = |pairs| agent.ok("fill_form", json!({ "fields": fields(pairs), "submit": true }));
    let (invalid, valid) = ([("#find", json!("any words"))], [("#who", json!("Ada")), ("#terms", json!(true))]);
    assert_has(&send(&invalid).await, "Set #find.\nThe form was not submitted");
    assert_has(&send(&valid).await, "Set #who, #terms. Submitted the form.");
    assert_eq!(agent.site.hits("saved"), 1);
}

#[tokio::test]
async fn a_caller_that_may_enter_no_secret_cannot_search_one_into_a_list() {
    let agent = Agent::on("<input id=card role=combobox autocomplete=cc-number oninput=seen.push(value)>").await;
    let sparing = agent.tools.confined_to(agent.browser.sparing_secrets());
    for (tool, arguments) in [
        ("browser_fill_form", json!({ "fields": fields(&[("#card", json!("4242"))]) })),
        ("browser_select_option", json!({ "selector": "#card", "value": "4242" })),
    ] {
        assert_eq!(sparing.call(tool, arguments).await.error, Some(Blocked), "{tool}");
    }
    assert_lacks(&agent.seen().await, "4242");
}

#[tokio::test]
async fn a_form_goes_on_after_its_address_changes_and_stops_at_another_page() {
    let agent = Agent::on(
        "<input id=who oninput=\"history.replaceState(null, '', '?who=' + value)\"><input id=note>
        <select id=land onchange=\"location = 'other'\"><option>Chile<option>Norway</select>",
    )
    .await;
    agent.site.serve("other", "<input id=note><button onclick=\"document.title = 'Paid'\">Go</button>");
    let pairs = [("#who", json!("Ada")), ("#land", json!("Norway")), ("#note", json!("Private"))];
    let reply = agent.fails(StaleRef, "fill_form", json!({ "fields": fields(&pairs), "submit": "text=Go" })).await;
    assert_has(&reply, "Stopped at field 3 of 3, and submitted nothing.\nSet #who, #land.");
    assert_eq!(agent.js("[note.value, document.title == 'Paid']").await, json!(["", false]));
}
