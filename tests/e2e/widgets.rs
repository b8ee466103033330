//! The kinds of control that real applications draw for themselves, each in its smallest form.

use serde_json::json;
use tabyard::ErrorCode::{InvalidArgument, NotActionable, NotFound};

use crate::support::{Agent, Page, assert_has, assert_lacks, eventually};

/// It keeps its own text, draws two lines of it in reverse order, and indents what comes as keys.
const EDITOR: &str = r#"<div style="position:relative; height:60px"><textarea id=keys aria-label=Code autocorrect=off spellcheck=false
        style="position:absolute; width:1px; height:1px; padding:0"></textarea><div class=gutter>1 2</div><div id=lines></div></div>
    <script>
    var text = 'one\ntwo\nthree', isAllSelected = false, mode = '';
    const put = (more) => { if (mode !== 'locked') text = (isAllSelected ? '' : text) + more; isAllSelected = false; draw() };
    const draw = () => lines.replaceChildren(...text.split('\n').slice(0, 2).map((textContent, at) =>
        Object.assign(document.createElement('div'), { textContent, style: `position:absolute; top:${at * 20}px; left:40px` })).reverse());
    keys.addEventListener('keydown', ({ key, ctrlKey }) => (isAllSelected = key !== 'ArrowRight' && (isAllSelected || (ctrlKey && key === 'a'))));
    keys.oninput = () => { put(keys.value.replaceAll('\n', '\n  ')); keys.value = '' };
    keys.onpaste = (event) => { if (mode !== 'old') event.preventDefault(), put(event.clipboardData.getData('text/plain')) };
    keys.oncopy = (event) => { if (mode !== 'mute') event.preventDefault(), event.clipboardData.setData('text/plain', text) };
    draw()</script>"#;

#[tokio::test]
async fn a_code_editor_takes_exactly_the_text_or_the_reply_says_what_happened() {
    let agent = Agent::on(EDITOR).await;
    assert_eq!(agent.outline(json!({})).await, r#"- textbox "Code" [ref=e1]: one\ntwo"#);
    assert_eq!(agent.fill("Code", "if a:\n b").await, "Typed into @e1.\n+ textbox \"Code\" [ref=e1]: if a:\\n b");
    agent.ok("type", json!({ "selector": "e1", "text": "\nc", "clear": false })).await;
    assert_eq!(agent.js("text").await, "if a:\n b\nc");

    agent.js("mode = 'locked'").await;
    assert_has(
        &agent.fails(NotActionable, "type", json!({ "selector": "e1", "text": "x" })).await,
        "what it held before",
    );
    agent.js("mode = 'old'").await;
    assert_has(&agent.fill("Code", "a\nb").await, "The field now holds:\na\n  b");
    agent.js("mode = 'mute'").await;
    assert_has(&agent.fill("Code", "d").await, "does not tell what it holds");
}

#[tokio::test]
async fn what_only_resembles_an_editor_or_a_section_is_an_ordinary_field() {
    let agent = Agent::on(
        "<div><textarea aria-label=Trap style=position:absolute;z-index:-1></textarea><span onclick=1>Send</span></div>
        <div id=note contenteditable role=textbox aria-multiline=true spellcheck=false>first<div>second</div></div>
        <span id=count role=spinbutton contenteditable>00</span>",
    )
    .await;
    let outline = agent.outline(json!({})).await;
    assert!(outline.contains("generic \"Send\" [ref") && outline.contains(r"first\nsecond"), "{outline}");
    agent.ok("type", json!({ "selector": "#count", "text": "-1.5" })).await;
    assert_eq!(agent.js("count.textContent").await, "-1.5");
}

#[tokio::test]
async fn a_date_in_sections_takes_a_part_in_each() {
    let section = |name: &str, most: u32| {
        format!("<span role=spinbutton contenteditable aria-label={name} aria-valuemax={most}>--</span>")
    };
    let script = "onkeydown = (event) => { event.preventDefault(); const at = event.target; at.textContent = (at.textContent + event.key).slice(-2).replace('-', '0') }";
    let html = format!(
        "<div id=date role=group aria-label=Due>{}/{}</div><script>{script}</script>",
        section("Month", 12),
        section("Day", 31)
    );
    let agent = Agent::on(&html).await;
    for wrong in ["14/3", "3"] {
        agent.fails(InvalidArgument, "type", json!({ "selector": agent.find("Due").await, "text": wrong })).await;
    }
    assert_lacks(&agent.fill("Due", "3/14").await, "altered");
    assert_eq!(agent.js("date.textContent").await, "03/14");
}

#[tokio::test]
async fn a_combobox_is_searched_for_an_option_that_it_does_not_list_and_closed_again() {
    let agent = Agent::on(
        "<input id=box role=combobox aria-label=Town aria-controls=list aria-expanded=false><ul id=list role=listbox aria-multiselectable=true></ul><script>
        const show = (names) => { list.innerHTML = names.map((name) => `<li role=option>${name}<br>(CH)`).join(''); box.ariaExpanded = names.length > 0 };
        box.onclick = () => show(['Aarau']);
        box.oninput = () => fetch('towns').then(() => show(['Zug', 'Zurich'].filter((name) => box.value.startsWith(name))));
        box.onkeydown = ({ key }) => { if (key === 'Escape') show([]) };
        list.onmousedown = (event) => event.preventDefault();
        list.onclick = ({ target }) => { if (window.chosen) return; target.ariaSelected = true; window.chosen = target.textContent }</script>",
    )
    .await;
    agent.site.serve("towns", "");
    agent.ok("select_option", json!({ "selector": "#box", "value": "Zug(CH)" })).await;
    assert_eq!(agent.js("[chosen, box.ariaExpanded]").await, json!(["Zug(CH)", "false"]));
    assert_has(&agent.fails(NotFound, "select_option", json!({ "selector": "#box", "value": "Rome" })).await, "Aarau");
    assert_eq!(agent.js("box.value").await, "Zug(CH)");

    // From now on clicks do nothing, and the text that was searched by must not pass for the choice.
    let ignored = json!({ "selector": "#box", "value": "Zurich(CH)", "timeoutMs": 8000 });
    assert_has(&agent.fails(NotActionable, "select_option", ignored).await, "does not show the option as chosen");
}

#[tokio::test]
async fn files_are_dropped_on_a_zone_that_has_no_input_and_nowhere_else() {
    let agent = Agent::on(
        "<p id=zone>Drop here<p id=plain>Words<script>document.body.ondragover = document.body.ondrop = zone.ondragover = (event) => event.preventDefault();
        zone.ondrop = (event) => { event.preventDefault(); window.file = event.dataTransfer.files[0] }</script>",
    )
    .await;
    std::fs::write(agent.path("note.txt"), "Hello").unwrap();
    assert_has(&agent.ok("upload_file", json!({ "selector": "#zone", "path": "note.txt" })).await, "dropped on it");
    assert_eq!(agent.js("[file.name, file.type, await file.text()]").await, json!(["note.txt", "text/plain", "Hello"]));
    let refused = agent.fails(NotActionable, "upload_file", json!({ "selector": "#plain", "path": "note.txt" })).await;
    assert_has(&refused, "no file input or drop zone");
}

#[tokio::test]
async fn a_submit_that_validation_stops_and_a_request_that_fails_are_told() {
    let agent = Agent::on(
        "<form id=form><input aria-label=Mail type=email required oninput=checkValidity()><button>Send</button></form>
        <button onclick=form.checkValidity()>Check</button><button onclick=\"new Image().src = 'gone.png'; fetch('gone')\">Save</button>",
    )
    .await;
    assert_has(&agent.click("Send").await, "not submitted, because a field is invalid:\ntextbox \"Mail\": Please fill");
    let typed = agent.ok("type", json!({ "selector": "input", "text": "nobody", "submit": true })).await;
    assert_has(&typed, "not submitted");
    assert_lacks(&agent.click("Check").await, "not submitted");
    assert_lacks(&agent.ok("press", json!({ "selector": "input", "key": "x" })).await, "not submitted");
    agent.js("form[0].name = 'password'").await;
    let secret = agent.click("Send").await;
    assert!(secret.contains("not submitted") && !secret.contains("nobody"), "{secret}");

    let (mut told, failure) = (agent.click("Save").await, format!("got HTTP status 404:\n{}/gone", agent.site.home));
    eventually("the failure to be told", async || {
        told += &agent.ok("snapshot", json!({})).await;
        told.contains(&failure)
    })
    .await;
    assert_lacks(&told, "gone.png");
}

#[tokio::test]
async fn a_snapshot_waits_for_an_application_to_draw_or_says_that_it_has_not() {
    let agent = Agent::light().await;
    agent.site.serve("data", Page::bytes("Ready").held());
    let script = "fetch('data').then((answer) => answer.text()).then((text) => (document.body.textContent = text))";
    agent.site.serve("app.js", Page::bytes(script).header("content-type", "text/javascript"));
    let url = agent.site.serve("index", "<body><div role=progressbar></div>Loading…<script src=app.js></script>");
    agent.ok("navigate", json!({ "url": url, "waitUntil": "load" })).await;
    assert_has(&agent.ok("snapshot", json!({})).await, "may still be drawing");
    agent.site.release();
    assert_eq!(agent.outline(json!({})).await, "- text: Ready");
}
