//! What a site gets of a person's mouse, keys and clipboard.

use serde_json::json;

use super::person::Person;
use super::{Viewer, view_of};
use crate::stand_in::chromium::Chromium;
use crate::support::{Agent, assert_has, assert_lacks, light, quiet, value_of};
use tabyard::action::{AnswerDialog, KeyboardInput, UseKeyboard};

/// Each control is a band of 100 pixels.
pub(super) const BANDS: &str = "<style>body { margin: 0 } input, select, button { display: block; box-sizing: border-box; width: 400px; height: 100px }</style>";

#[tokio::test]
async fn a_list_and_a_date_picker_give_the_site_what_was_picked() {
    let page = format!(
        "{BANDS}<form onsubmit=\"tell('sent-' + country.value + '-' + day.value + '-' + month.value); return false\">
        <select id=country aria-label=Country><option>Austria<option disabled>Bhutan<optgroup label=America><option>Brazil<option>Canada</select>
        <button>Send</button><input id=day type=date aria-label=Day onclick=showPicker()><input id=month type=month><input type=file></form>"
    );
    // There the agent's tab is behind the person's own.
    let mut shared = Chromium::spawn(&["--remote-debugging-port=0", "about:blank"]);
    let behind = Agent::with(quiet().set("provider", "cdp").set("cdp.endpoint", shared.announced_socket().await)).await;
    behind.open(&*page).await;
    for agent in [Agent::on(&page).await, Agent::in_full_on(&page).await, behind] {
        let (person, _view) = Person::in_control_of(&agent).await;
        person.click_at(200, 50).await;
        person.click("role=option[name=Canada]").await;
        for (x, y, value) in [(200, 250, "2027-03-14"), (385, 350, "2027-05")] {
            person.click_at(x, y).await;
            person.sees("#picked").await;
            person.0.unobserved("type", json!({ "selector": "#picked", "text": value })).await;
            person.click("text=Set").await;
        }
        person.click_at(200, 150).await;
        agent.site.told("sent-Canada-2027-03-14-2027-05").await;

        person.press("Shift+Tab Space").await;
        person.sees("role=option[name=Brazil]").await;
        person.press("b Enter Tab Enter").await;
        agent.site.told("sent-Brazil-2027-03-14-2027-05").await;
        assert_eq!(agent.site.requests().iter().filter(|request| request.starts_with("told/")).count(), 2);

        person.click_at(30, 412).await;
        person.sees("text=A file cannot be chosen").await;
    }
}

#[tokio::test]
async fn a_press_lands_on_nothing_that_its_picture_did_not_show() {
    const LAYER: &str = "position: fixed; top: 0; left: 0; width: 400px; height: 90px";
    let button = |fact: &str| format!("<button onclick=\"tell('{fact}')\">Go</button>");
    let agent = Agent::light().await;
    agent.site.serve("next", &*format!("{BANDS}{}", button("unseen")));
    let (_view, url) = view_of(&agent.tools).await;
    for (change, answer) in [
        ("document.body.prepend(document.body.firstChild.cloneNode(true))", "changed there"),
        ("location = 'next'", "changed there"),
        ("over.className = ''", "changed there"),
        ("frame.onload = () => tell('loaded'); frame.src = '$OTHER/next'", "changed there"),
        ("list.showPicker()", r#""type":"picker""#),
    ] {
        let opener = format!("<button id=change onclick=\"{change}\">Change</button>");
        let layer = match change.split('.').next() {
            Some("over") => format!("<div id=over class=off style='{LAYER}' onclick='tell(`unseen`)'></div>"),
            Some("frame") => format!("<iframe id=frame style='{LAYER}'></iframe>"),
            _ => String::new(),
        };
        let rest =
            format!("<select id=list><option>Tea</select>{opener}{layer}<style>.off {{ display: none }}</style>");
        agent.open(&*format!("{BANDS}{}{rest}", button("unseen"))).await;
        let mut viewer = Viewer::at(&url).await;
        viewer.picture().await;
        agent.ok("click", json!({ "selector": "#change" })).await;
        if change.starts_with("frame") {
            agent.site.told("loaded").await;
        }
        viewer.take_control().await;
        // The second try is on the same picture.
        for kind in ["down", "up", "down", "up"] {
            let (at, delta) = (json!({ "x": 200, "y": 50 }), json!({ "x": 0, "y": 0 }));
            viewer
                .send(json!({ "type": "mouse", "kind": kind, "at": at, "count": 1, "modifiers": [], "delta": delta }))
                .await;
        }
        viewer.told(answer).await;
        viewer.send(json!({ "type": "resume" })).await;
        assert_has(&agent.ok("snapshot", json!({})).await, "A person has had control");
        assert_eq!(agent.site.hits("told/unseen"), 0, "{change}");
    }
}

#[tokio::test]
async fn pasted_and_composed_text_replaces_the_selection_and_a_copy_reaches_the_person() {
    let field = |attributes: &str| format!("<input {attributes} oninput=\"tell(id + '-' + value)\">");
    let fields = ["id=a value=new", "id=b value='old text'", "id=c autocomplete=cc-number"].map(field);
    let agent = Agent::on(&format!("{BANDS}{}", fields.concat())).await;
    let (_view, url) = view_of(&agent.tools).await;
    // A browser of one session has a real clipboard.
    let person = Person(Agent::with(quiet()).await).opening(&url).await;
    person.take_control().await;
    person.0.js("{ const write = navigator.clipboard.writeText.bind(navigator.clipboard); navigator.clipboard.writeText = (text) => write(text).then(() => (window.copied = text)) }").await;
    person.click_at(300, 50).await;
    person.press("Control+a Control+c").await;
    person.until("window.copied === 'new'").await;
    person.press("Tab Control+a Control+v").await;
    agent.site.told("b-new").await;

    person.press("ArrowLeft Shift+ArrowLeft").await;
    person.send("Input.imeSetComposition", json!({ "text": "にほ", "selectionStart": 2, "selectionEnd": 2 })).await;
    person.send("Input.insertText", json!({ "text": "日本" })).await;
    agent.site.told("b-n%E6%97%A5%E6%9C%ACw").await;

    person.press("Tab 4 2 Control+a Control+c").await;
    person.sees("text=A sensitive field cannot be copied").await;
    assert_eq!(person.0.js("window.copied").await, "new");
}

#[tokio::test]
async fn a_person_types_no_secret_where_a_script_of_the_agents_may_listen() {
    let agent = Agent::with(light()).await;
    agent.open(&*format!("{BANDS}<input type=password autofocus onchange='tell(value.length)'>")).await;
    agent.js("addEventListener('input', ({ data }) => tell('heard' + data))").await;
    let (person, _view) = Person::in_control_of(&agent).await;
    person.press("x").await;
    person.sees("text=Reload the page, and type again").await;
    person.press("Enter").await;
    person.sees("text=Enter was not sent").await;

    person.click("#reload").await;
    person.click_at(200, 50).await;
    person.press("a b c Tab").await;
    agent.site.told("3").await;
    assert_lacks(&agent.site.requests().concat(), "heard");
}

#[tokio::test]
async fn a_popup_is_followed_and_the_agent_hears_of_the_person_after_it_has_closed() {
    let agent = Agent::in_full_on(&format!(
        "{BANDS}<title>Shop</title><button onclick=\"window.open('login')\">Sign in</button>"
    ))
    .await;
    agent.site.serve(
        "login",
        "<title>Login</title><script>onkeydown = () => (opener.document.body.append('Signed in'), close())</script>",
    );
    let (person, _view) = Person::in_control_of(&agent).await;
    person.click_at(200, 50).await;
    person.until("document.querySelector('#tabs [aria-current=true]').textContent === 'Login'").await;
    person.press("y").await;
    person.until("tabs.textContent === 'Shop'").await;
    person.click("#resume").await;
    let reply = agent.call("snapshot", json!({ "selector": "@e999" })).await;
    assert!(reply.error.is_some() && reply.text.contains("A person has had control"), "{}", reply.text);
    assert_has(&agent.outline(json!({})).await, "Signed in");
}

#[tokio::test]
async fn a_code_in_boxes_a_swapped_field_and_a_prompts_answer_are_kept_from_the_model() {
    let send = "fetch('check', { method: 'POST', body: [...boxes.children].map((it) => it.value).join('') + ' ' + prompt('Your password') })";
    let boxes = "<input maxlength=1 autocomplete=one-time-code>".to_owned() + &"<input maxlength=1>".repeat(4);
    let page = format!(
        "<div id=boxes>{boxes}</div><input type=password name=k id=key>\
        <button onclick=\"key.outerHTML = '<input name=k id=key>'; key.focus()\">Show</button><button onclick=\"{send}\">Send</button>"
    );
    let agent = Agent::on(&page).await;
    let keys = async |keys: &str| {
        for key in keys.split(' ') {
            agent.browser.run(UseKeyboard::new(KeyboardInput::Chord(key.parse().unwrap()))).await.unwrap();
        }
    };
    keys("Tab 4 Tab 9 Tab 3 Tab 8 Tab 1 Tab Tab Enter s w a p p e d").await;
    assert_eq!(agent.outline(json!({})).await.matches("[hidden]").count(), 6);
    agent.click("Send").await;
    agent.browser.run(AnswerDialog::new(true).prompt_text(Some("canary".into()))).await.unwrap();
    agent.site.requested("check").await;
    let id = value_of(&agent.ok("requests", json!({ "grep": "check" })).await, "id");
    let request = agent.ok("requests", json!({ "id": id })).await;
    assert_has(&request, "[redacted]");
    ["49381", "canary"].iter().for_each(|secret| assert_lacks(&request, secret));
}
