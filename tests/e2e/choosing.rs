//! Choosing in lists that a page draws itself.

use serde_json::json;
use tabyard::ErrorCode::NotFound;

use crate::support::{Agent, assert_has};

#[tokio::test]
async fn a_popup_of_rows_that_opens_on_keyup_is_searched() {
    let agent = Agent::on(
        "<input id=pick role=combobox aria-haspopup=grid aria-expanded=false aria-controls=popup><div id=popup role=grid hidden>
        <div role=row onclick=\"pick.value = 'Leek'; show(false)\"><div role=gridcell>Leek</div><div role=gridcell>Green</div></div></div>
        <script>const show = (isOpen) => (popup.hidden = !(pick.ariaExpanded = isOpen)); pick.onkeyup = () => show(!!pick.value)</script>",
    )
    .await;
    assert_has(&agent.ok("select_option", json!({ "selector": "#pick", "value": "leek" })).await, "Selected:\nLeek");
    assert_eq!(agent.js("[pick.value, popup.hidden]").await, json!(["Leek", true]));
}

#[tokio::test]
async fn a_search_that_finds_nothing_leaves_the_list_closed_and_the_choice_as_it_was() {
    let agent = Agent::on(
        "<span id=pick role=combobox tabindex=0 aria-expanded=false aria-owns=list>Acme</span>
        <div id=popup hidden><p><input id=query></p><ul id=list role=listbox><li role=option>Acme</ul></div><script>
        const show = (isOpen) => (popup.hidden = !(pick.ariaExpanded = isOpen));
        pick.onclick = () => show(true); onkeydown = ({ key }) => key === 'Escape' && show(false)</script>",
    )
    .await;
    assert_has(
        &agent.fails(NotFound, "select_option", json!({ "selector": "#pick", "value": "Zenith" })).await,
        "Acme",
    );
    assert_eq!(agent.js("[pick.textContent, query.value, popup.hidden]").await, json!(["Acme", "", true]));
}

#[tokio::test]
async fn a_list_of_several_is_left_with_exactly_the_given_choices() {
    let toggling =
        "<ul id=pick role=listbox aria-multiselectable=true></ul><script>const draw = () => (pick.innerHTML = all.map(
        (name) => `<li role=option aria-selected=${chosen.has(name)} onclick=toggle('${name}')>${name}`).join(''))";
    // It does not list what is chosen. The last chip is some other control's.
    let with_chips = "<div><div><span id=chips></span><input id=pick role=combobox aria-expanded=true aria-controls=list></div></div>
        <ul id=list role=listbox aria-multiselectable=true></ul><span class=chip>Filter<b class=remove onclick=chosen.clear()>×</b></span><script>const draw = () => {
        chips.innerHTML = [...chosen].map((name) => `<span class=chip>${name}<b class=remove onclick=toggle('${name}')>×</b></span>`).join('');
        list.innerHTML = all.filter((name) => !chosen.has(name)).map((name) => `<li role=option onclick=toggle('${name}')>${name}`).join('') }";
    // A click marks a chip, and Delete removes that.
    let with_bare_chips = "<div><input id=pick role=combobox aria-expanded=true aria-controls=list></div><ul id=list role=listbox></ul>
        <script>let marked; onkeydown = ({ key }) => key === 'Delete' && chosen.delete(marked) && draw(); const draw = () => {
        document.querySelectorAll('[data-value]').forEach((chip) => chip.remove());
        pick.insertAdjacentHTML('beforebegin', [...chosen].map((name) => `<b data-value=${name} onclick=\"marked='${name}'\">${name}</b> `).join(''));
        list.innerHTML = all.filter((name) => !chosen.has(name)).map((name) => `<li role=option onclick=toggle('${name}')>${name}`).join('') }";
    for list in [toggling, with_chips, with_bare_chips] {
        let state = "const all = ['Ash', 'Elm', 'Fir', 'Oak', 'Pine'], chosen = new Set(['Ash', 'Elm', 'Fir']);
            const toggle = (name) => (chosen.delete(name) || chosen.add(name), draw()); draw()";
        let agent = Agent::on(&format!("{list}; {state}</script>")).await;
        agent.fails(NotFound, "select_option", json!({ "selector": "#pick", "values": ["Oak", "Yew"] })).await;
        assert_eq!(agent.js("[...chosen]").await, json!(["Ash", "Elm", "Fir"]));
        agent.ok("select_option", json!({ "selector": "#pick", "values": ["Elm", "Oak"] })).await;
        assert_eq!(agent.js("[...chosen]").await, json!(["Elm", "Oak"]));
    }
}

#[tokio::test]
async fn a_highlight_is_no_choice_and_another_filters_chip_stays() {
    let agent = Agent::on(
        "<div><input id=pick role=combobox aria-expanded=true aria-controls=list>
        <p id=bar><span class=chip>In stock<b id=other class=remove>×</b></span></p></div>
        <ul id=list role=listbox><li id=red role=option aria-selected=true
            onclick=\"bar.innerHTML += '<span class=chip>Red<b class=remove>×</b></span>'\">Red</ul>",
    )
    .await;
    agent.ok("select_option", json!({ "selector": "#pick", "value": "Red" })).await;
    assert_eq!(agent.seen().await, "red");
}

#[tokio::test]
async fn a_list_whose_choices_cover_its_input_is_opened_by_key() {
    let agent = Agent::on(
        "<div><div style=position:relative><input id=pick role=combobox readonly aria-expanded=false aria-controls=popup
        onkeydown=\"popup.hidden = !(ariaExpanded = event.key === 'ArrowDown')\"><p style='position:absolute;inset:0;margin:0'>None</div></div>
        <ul id=popup role=listbox hidden><li role=option onclick='pick.value = textContent; pick.ariaExpanded = false'>Oak</ul>",
    )
    .await;
    agent.ok("select_option", json!({ "selector": "#pick", "value": "Oak" })).await;
    assert_eq!(agent.js("pick.value").await, "Oak");
}

#[tokio::test]
async fn what_has_been_typed_to_find_a_highlighted_option_is_no_choice() {
    let agent = Agent::on(
        "<div id=pick role=combobox aria-expanded=true><input oninput=found.hidden=false><ul role=listbox aria-multiselectable=true>
        <li role=option>Ash<li id=found role=option aria-selected=true hidden onclick='tell(`chosen`)'>Oak</ul></div>",
    )
    .await;
    agent.ok("select_option", json!({ "selector": "#pick", "value": "Oak" })).await;
    agent.site.told("chosen").await;
}

#[tokio::test]
async fn a_long_list_whose_drawn_options_have_no_role_is_scrolled_and_keeps_the_forms_refs() {
    let agent = Agent::on(
        "<form><div style='border:solid;width:200px'><span><input id=pick type=search role=combobox aria-expanded=true aria-controls=stub
        readonly aria-label=Town style=border:0></span><span id=shown><img alt=None></span></div><button type=button>Save</button></form>
        <div><div id=stub role=listbox style=height:0;width:0;overflow:hidden></div>
        <div id=pane style=height:100px;overflow:hidden><div id=sheet style=box-sizing:border-box;height:2000px></div></div></div><script>
        (pane.onscroll = () => { const first = pane.scrollTop / 20 | 0; sheet.style.paddingTop = first * 20 + 'px';
        sheet.innerHTML = [0, 1, 2, 3, 4, 5].map((at) => `<div aria-selected=false style=height:20px>Town ${first + at}</div>`).join('') })();
        sheet.onclick = ({ target }) => (shown.textContent = target.textContent)</script>",
    )
    .await;
    let save = agent.find("Save").await;
    let form = json!({ "fields": [{ "selector": agent.find("Town").await, "value": "Town 42" }], "submit": save });
    agent.ok("fill_form", form).await;
    assert_eq!(agent.js("shown.textContent").await, "Town 42");
}
