//! The page's own code ends up with the value asked for, or the reply says that it does not.

use serde_json::json;
use tabyard::ErrorCode::{Ambiguous, InvalidArgument, NotActionable, NotFound};

use crate::support::{Agent, assert_has};

#[tokio::test]
async fn a_controlled_input_gets_exactly_the_new_text_at_once_or_key_by_key() {
    let agent = Agent::on(
        "<input id=f aria-label=F value=old><script>let state = f.value;
        f.oninput = event => { if (event.isTrusted) state = f.value };
        f.onkeyup = f.onfocus = f.onchange = () => { if (f.value !== state) f.value = state }</script>",
    )
    .await;
    for (text, use_fill) in [("a.b+C@x (東京) 👩‍🚀 `${1}` '\"\\", true), ("A.b_c! é👩", false), ("", true)]
    {
        let reply = agent.unobserved("type", json!({ "selector": "#f", "text": text, "useFill": use_fill })).await;
        assert_eq!((reply, agent.js("state").await), ("Typed into #f.".to_owned(), json!(text)));
    }
}

#[tokio::test]
async fn an_editor_with_its_own_model_has_its_text_replaced() {
    let agent = Agent::on(
        "<div id=f contenteditable aria-label=F>Old</div><script>let model = 'Old', all = false;
        f.onkeydown = event => all = event.key === 'a' && (event.ctrlKey || event.metaKey);
        f.onbeforeinput = event => { event.preventDefault(); f.textContent = model = (all ? '' : model) + event.data }</script>",
    )
    .await;
    agent.fill("F", "New").await;
    assert_eq!(agent.js("model").await, "New");
}

#[tokio::test]
async fn each_kind_of_input_takes_its_own_format_and_refuses_another() {
    let agent = Agent::light().await;
    for (kind, old, new) in [
        ("date", "2020-01-01", "2027-03-14"),
        ("time", "01:00", "14:30"),
        ("number", "10", "-2.5"),
        ("range", "20", "75"),
        ("color", "#000000", "#336699"),
    ] {
        agent.open(&*format!("<input id=f aria-label=F type={kind} value='{old}' oninput=seen.push(value)>")).await;
        assert_has(
            &agent.fails(InvalidArgument, "type", json!({ "selector": "#f", "text": "soon" })).await,
            "was left as it was. Give a",
        );
        assert_eq!(agent.js("f.value").await, old);
        agent.fill("F", new).await;
        assert_eq!(agent.seen().await, new);
    }
}

#[tokio::test]
async fn text_that_the_page_alters_or_refuses_is_reported() {
    let agent = Agent::on(
        "<input id=short maxlength=5><input id=fixed readonly value=AC><input id=stubborn value=a oninput=\"value = 'a'\">
        <input id=shy readonly onfocus=\"readOnly = false\"><input id=off disabled><h1>Head</h1>",
    )
    .await;
    let typing = |selector: &str| json!({ "selector": selector, "text": "123456789" });
    assert_eq!(
        agent.unobserved("type", typing("#short")).await,
        "Typed into #short.\nThe page altered the text. The field now holds:\n12345"
    );
    agent.ok("type", typing("#shy")).await;
    for (selector, words) in
        [("#fixed", "is read-only"), ("#stubborn", "holds what it held before"), ("h1", "is not a text field")]
    {
        assert_has(&agent.fails(NotActionable, "type", typing(selector)).await, words);
    }
    assert_has(&agent.gives_up(NotActionable, "type", typing("#off")).await, "is disabled");
    assert_eq!(agent.js("[fixed.value, shy.value, off.value]").await, json!(["AC", "123456789", ""]));
}

#[tokio::test]
async fn text_can_be_appended_to_the_focused_field_and_submitted() {
    let agent = Agent::on("<form action=done><label>Mail <input name=m type=email value=a@b></label></form>").await;
    agent.site.serve("done", "<title>Done</title>");
    agent.ok("type", json!({ "selector": "text=Mail", "text": ".c", "clear": false })).await;
    let reply = agent.ok("type", json!({ "text": "om", "clear": false, "delayMs": 1, "submit": true })).await;
    assert_has(&reply, &format!("Done | {}/done?m=a%40b.com", agent.site.home));
}

#[tokio::test]
async fn keys_arrive_once_with_their_codes() {
    let agent = Agent::on("<input id=f value=old onkeydown=\"seen.push([event.key, event.code, event.keyCode].join(' '))\"><input id=next>").await;
    agent.ok("press", json!({ "key": "controlormeta+A", "selector": "#f" })).await;
    agent.js("seen.length = 0").await;
    for key in [".", "Shift+b", "arrowleft", "DELETE", "Tab"] {
        agent.ok("press", json!({ "key": key })).await;
    }
    assert_eq!(
        agent.seen().await,
        ". Period 190, Shift ShiftLeft 16, B KeyB 66, ArrowLeft ArrowLeft 37, Delete Delete 46, Tab Tab 9"
    );
    assert_eq!(agent.js("[f.value, document.activeElement.id]").await, json!([".", "next"]));
}

#[tokio::test]
async fn a_select_prefers_labels_and_lists_its_options_when_none_fits() {
    let agent = Agent::on(
        "<select id=one onchange=seen.push(value)><option value=0>None<option value=2>1<option value=3>2<option disabled>Gone
        <option value=a>Twin<option value=b>Twin</select><select id=many multiple><option selected>A<option>B<option>C</select>",
    )
    .await;
    let choice = |value: &str| json!({ "selector": "#one", "value": value });
    assert_eq!(agent.unobserved("select_option", choice("2")).await, "Selected:\n2");
    assert_eq!(agent.unobserved("select_option", choice("0")).await, "Selected:\nNone");
    assert_has(&agent.fails(NotFound, "select_option", choice("9")).await, r#""None" (value "0"), "1" (value "2")"#);
    agent.fails(Ambiguous, "select_option", choice("Twin")).await;
    agent.fails(NotActionable, "select_option", choice("Gone")).await;
    agent.fails(InvalidArgument, "select_option", json!({ "selector": "#one", "values": ["1", "2"] })).await;
    assert_eq!(agent.seen().await, "3, 0");

    agent.ok("select_option", json!({ "selector": "#many", "values": ["B", "C"] })).await;
    assert_eq!(agent.js("[...many.selectedOptions].map(option => option.text)").await, json!(["B", "C"]));

    // Each task swaps the list for a copy, so the one that was found has gone when its turn comes.
    let churn = "const { port1, port2 } = new MessageChannel(), end = performance.now() + 400;
        (port1.onmessage = () => performance.now() < end && port2.postMessage(one.replaceWith(one.cloneNode(true))))()";
    agent.js(churn).await;
    agent.ok("select_option", choice("1")).await;
    assert_eq!(agent.seen().await, "3, 0, 2");
}

#[tokio::test]
async fn an_aria_combobox_is_opened_and_its_choice_confirmed() {
    let agent = Agent::on(
        "<div id=box role=combobox aria-controls=list onclick='requestAnimationFrame(() => list.hidden = false)'>Pick</div>
        <ul id=list role=listbox hidden onclick=\"hidden = true; if (event.target.id) box.textContent = event.target.textContent\">
        <li role=option id=pear>Pear<li role=option>Dud</ul>",
    )
    .await;
    assert_eq!(
        agent.unobserved("select_option", json!({ "selector": "#box", "value": "pear" })).await,
        "Selected:\nPear"
    );
    assert_eq!(agent.seen().await, "box, pear");
    assert_has(
        &agent.gives_up(NotActionable, "select_option", json!({ "selector": "#box", "value": "Dud" })).await,
        "does not show the option as chosen",
    );
}

#[tokio::test]
async fn a_field_that_leaves_before_it_has_the_text_is_reported() {
    let agent = Agent::light().await;
    let typing = |use_fill: bool| json!({ "selector": "#f", "text": "123", "useFill": use_fill });
    for (html, use_fill) in [
        ("<input id=f onbeforeinput=this.remove()>", true),
        ("<div id=f contenteditable onbeforeinput=this.remove()>Old</div>", true),
        ("<input id=f oninput=this.remove()>", false),
    ] {
        agent.open(html).await;
        assert_has(&agent.fails(NotActionable, "type", typing(use_fill)).await, "left the page before it had");
    }
    agent.open("<input id=f oninput=\"seen.push(value); value = ''; this.remove()\">").await;
    assert_eq!(agent.unobserved("type", typing(true)).await, "Typed into #f.");
    assert_eq!(agent.seen().await, "123");
}

#[tokio::test]
async fn an_input_for_a_folder_is_refused_files() {
    let agent = Agent::on("<input id=f type=file webkitdirectory oninput=seen.push('input')>").await;
    std::fs::write(agent.path("a.txt"), "a").unwrap();
    let error = agent.fails(NotActionable, "upload_file", json!({ "selector": "#f", "path": "a.txt" })).await;
    assert_has(&error, "takes a whole folder");
    assert_eq!(agent.seen().await, "");
}

#[tokio::test]
async fn enter_is_released_only_after_its_form_is_on_the_way() {
    let agent = Agent::on(
        "<form action=sent onkeyup='dirty = true' onsubmit='dirty = false'><input name=q></form>
        <script>let dirty; onbeforeunload = event => { if (dirty) event.preventDefault() }</script>",
    )
    .await;
    let reply = agent.ok("type", json!({ "selector": "input", "text": "tea", "submit": true })).await;
    assert_has(&reply, "/sent?q=tea");
}
