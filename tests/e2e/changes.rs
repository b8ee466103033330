//! What a reply shows of the page after an action.

use serde_json::json;
use tabyard::ErrorCode::{NotFound, StaleRef};
use tabyard::action::TakeSnapshot;
use tabyard::{Effect, Observe};

use crate::support::{Agent, assert_has, assert_lacks, value_of};

async fn click(agent: &Agent, selector: &str) -> String {
    agent.ok("click", json!({ "selector": selector })).await
}

/// The refs on the lines that have these words.
fn refs_in(reply: &str, words: &str) -> Vec<String> {
    reply.lines().filter(|line| line.contains(words)).map(|line| format!("@{}", value_of(line, "ref"))).collect()
}

fn table(rows: usize) -> String {
    let row = |n| {
        format!(
            "<tr><td>Part {n}<td>open<td><button id=b{n} onclick=\"this.parentNode.previousSibling.textContent = 'done'\">Finish</button>"
        )
    };
    format!("<p id=total>none</p><table>{}</table>", (0..rows).map(row).collect::<String>())
}

#[tokio::test]
async fn a_reply_has_what_is_new_changed_and_gone_by_script_or_by_style() {
    let agent = Agent::on(
        "<style>nav a + a { display: none } nav:hover a + a { display: inline }</style>
        <nav><a href=#>Tools</a> <a href=#saws>Saws</a></nav>
        <form><button type=button id=open onclick='menu.hidden = !menu.hidden'>More</button>
        <ul id=menu role=menu hidden><li role=menuitem>Rename</ul>
        <input id=city aria-label=City><button type=button id=guess onclick=\"city.value = 'Oslo'\">Guess</button></form>",
    )
    .await;
    let opened = click(&agent, "#open").await;
    assert_eq!(opened, format!("Clicked #open.\n+ menu\n  + menuitem \"Rename\" [ref={}]", value_of(&opened, "ref")));
    assert_eq!(click(&agent, "#open").await, "Clicked #open.\ngone: menuitem \"Rename\"");
    assert_has(&click(&agent, "#guess").await, "]: Oslo");
    assert_has(&agent.ok("hover", json!({ "selector": "text=Tools" })).await, "+ link \"Saws\" [ref=");
    assert_eq!(agent.ok("click", json!({ "selector": "#open", "observe": false })).await, "Clicked #open.");
}

#[tokio::test]
async fn a_typed_method_observes_only_on_request() {
    let agent = Agent::on("<button onclick=this.append('!')>Go</button>").await;
    assert_eq!(agent.browser.click("button").await.unwrap(), []);
    let effects = agent.browser.observing(Observe::Whole).click("button").await.unwrap();
    assert!(matches!(&effects[..], [Effect::Changed(changes)] if changes.now.lines[0].contains("Go!!")), "{effects:?}");
}

#[tokio::test]
async fn a_message_that_has_gone_again_is_told_once() {
    let agent = Agent::on(
        "<div id=tray role=status></div><script>
        const flash = (text, ms) => { tray.textContent = text; setTimeout(() => { tray.textContent = ''; tell(text) }, ms) };
        </script><button id=brief onclick=\"flash('Copied', 300)\">Copy</button>
        <button id=late onclick=\"setTimeout(flash, 1200, 'Expired', 100)\">Hold</button>",
    )
    .await;
    assert_has(&click(&agent, "#brief").await, "shown for a moment: Copied");
    assert_lacks(&click(&agent, "#late").await, "Copied");
    agent.site.told("Expired").await;
    assert_has(&agent.ok("snapshot", json!({})).await, "shown for a moment: Expired");
    assert_lacks(&agent.ok("snapshot", json!({})).await, "Expired");
}

#[tokio::test]
async fn a_large_page_gives_its_first_screen_and_then_only_what_changes() {
    let agent = Agent::light().await;
    let screen = agent.open(&*table(1500)).await;
    assert!(screen.len() < 3000 && screen.contains("Part 3 |"), "{screen}");
    assert_has(&screen, "\n…\nFor the rest, grep a snapshot.");
    assert_eq!(click(&agent, "#b900").await, "Clicked #b900.\n+ row: Part 900 | done");
    assert_has(
        &agent.ok("evaluate", json!({ "expression": "total.textContent = 'far away'", "observe": true })).await,
        "+ text: far away",
    );
    let scrolled = agent.ok("scroll", json!({})).await;
    assert!(scrolled.contains("Part 920 |") && !scrolled.contains("Part 890 |"), "{scrolled}");
}

#[tokio::test]
async fn a_screen_leaves_out_the_menus_of_earlier_pages_but_never_a_repeated_message_or_form() {
    let page = "<nav><a href=#1>Orders</a></nav><a href=#a>North</a> <a href=#b>East</a> <a href=#c>South</a> <a href=#d>West</a>
        <p>That code is wrong</p><input aria-label=Code><button>Send</button>";
    let agent = Agent::light().await;
    let first = agent.open(page).await;
    assert_has(&agent.open(page).await, "West");
    let second = agent.ok("navigate", json!({ "url": agent.site.serve("other", page) })).await;
    for (words, is_repeated) in [("Orders", false), ("West", false), ("is wrong", true), ("Code", true), ("Send", true)]
    {
        assert_eq!((first.contains(words), second.contains(words)), (true, is_repeated), "{words}: {second}");
    }
}

#[tokio::test]
async fn a_page_that_a_form_loads_again_shows_what_is_new_and_its_first_controls() {
    let agent = Agent::light().await;
    let page = |news: &str| {
        format!("{news}<form method=post><input aria-label=Code><button id=send>Send</button></form>{}", table(3))
    };
    assert_has(&agent.open(&*page("")).await, "Part 2");
    agent.site.serve("index", &*page("<p>That code is wrong</p>").replace("Part 1<td>open", "Part 1<td>held"));
    for _ in 0..2 {
        let reply = click(&agent, "#send").await;
        for words in ["is wrong", "\"Code\" [ref=", "\"Send\" [ref=", "Part 1 | held", "had before is left out"] {
            assert_has(&reply, words);
        }
        assert_lacks(&reply, "Part 2");
    }
    assert_has(&agent.ok("navigate", json!({ "url": format!("{}/index", agent.site.home) })).await, "Part 2");
}

#[tokio::test]
async fn a_fields_own_links_a_tally_and_a_pager_leave_refs_good_and_a_shown_ref_always_works() {
    let agent = Agent::light().await;
    let screen = agent
        .open(
            "<form><h2>Book</h2><p><select onchange=\"nextSibling.href = `/publisher/${value}`\"><option>1<option>2</select><a href=/publisher/1>View</a>
            <p><input aria-label=Year></form>
            <section><h2>Bulk</h2><span id=tally>0 of 9 selected</span><button>Apply</button></section>
            <section><h2>Stock</h2><span id=stock>7 left</span><button id=order disabled>Order</button></section>
            <section><h2>List</h2><input type=checkbox onclick=\"tally.textContent = '9 of 9 selected'; stock.textContent = '3 left'; order.disabled = false\"></section>",
        )
        .await;
    let field = |words: &str, value: &str| json!({ "selector": refs_in(&screen, words)[0], "value": value });
    let fields = [field("combobox", "2"), field("Year", "1999"), field("checkbox", "true")];
    let reply = agent.ok("fill_form", json!({ "fields": fields, "submit": refs_in(&screen, "Apply")[0] })).await;
    click(&agent, &refs_in(&reply, "Order")[0]).await;
}

#[tokio::test]
async fn a_drawn_box_that_swaps_its_icon_leaves_its_forms_refs_good() {
    let tick = "this.nextSibling.outerHTML = '<svg width=9 height=9><path d=M1,1H9 /></svg>'";
    let agent = Agent::light().await;
    let screen = agent.open(&*format!("<form><h2>Order</h2><label><input type=checkbox onchange=\"{tick}\"><svg width=9 height=9><path d=M0,0H9 /></svg> Express</label><button type=button>Save</button></form>")).await;
    assert_lacks(&click(&agent, &refs_in(&screen, "Express")[0]).await, "Save");
    click(&agent, &refs_in(&screen, "Save")[0]).await;
}

#[tokio::test]
async fn a_long_change_is_cut_after_what_matters_most_and_a_secret_is_never_cut() {
    let agent = Agent::on(
        "<button onclick=\"list.innerHTML = '<li>A line of the result'.repeat(400); problem.textContent = 'Two are missing'\">Run</button>
        <ul id=list></ul><div id=problem role=alert></div>",
    )
    .await;
    let reply = click(&agent, "button").await;
    assert!(reply.len() < 1700, "{reply}");
    assert_has(&reply, "+ alert: Two are missing");
    assert_has(&reply, "more lines changed");

    agent.open("<input type=password id=word><button onclick=\"word.value = 'canary-canary'; word.dispatchEvent(new Event('input')); this.after('.'.repeat(225) + word.value)\">Echo</button>").await;
    agent
        .browser
        .perform(
            tabyard::action::FillSecret::new(
                "#word".parse().unwrap(),
                vec![agent.site.home.parse().unwrap()],
                "canary-canary".into(),
            )
            .into(),
        )
        .await
        .unwrap();
    assert_lacks(&click(&agent, "button").await, "can");
}

#[tokio::test]
async fn a_box_that_stays_says_so_and_one_that_follows_later_does_not() {
    let agent = Agent::on(
        "<input type=checkbox id=fixed checked onclick='return false'>
        <input type=checkbox id=later onclick='setTimeout(() => (this.checked = true), 200); return false'>",
    )
    .await;
    assert_has(&click(&agent, "#fixed").await, "It is still checked.");
    assert_has(&click(&agent, "#later").await, "It is now checked.");
}

#[tokio::test]
async fn a_layer_without_a_role_hides_the_page_until_it_closes() {
    let agent = Agent::on(
        "<main id=page><p>Invoice 7<button id=ask onclick='shade.hidden = box.hidden = false; page.inert = true'>Send</button></main>
        <div id=shade hidden style='position: fixed; inset: 0; background: #0004'></div>
        <div id=box hidden style='position: fixed; top: 40%; left: 40%; background: white'>Really?
        <button id=yes onclick=\"shade.hidden = box.hidden = true; page.inert = false; page.append('Sent')\">Send it</button></div>",
    )
    .await;
    let asked = click(&agent, "#ask").await;
    assert_has(&asked, "A modal covers the page:\n+ text: Really?\n+ button \"Send it\"");
    assert_lacks(&asked, "Invoice");
    let closed = click(&agent, "text=Send").await;
    assert_has(&closed, "The modal has closed. Changes:\n+ text: Sent");
    assert_lacks(&closed, "Invoice");
    assert_eq!(agent.seen().await, "ask, yes");
}

#[tokio::test]
async fn a_shell_or_a_backdrop_is_no_modal_and_what_a_drawer_covers_is_marked() {
    for page in [
        "<div style='position: fixed; inset: 0'><button>Work</button></div><div style='position: fixed; inset: 0; z-index: -1'></div>",
        "<div style='position: fixed; inset: 0; z-index: -1'>Watermark</div><button>Work</button><p style='margin-top: 200vh'>Below",
    ] {
        let snapshot = Agent::on(page).await.ok("snapshot", json!({})).await;
        assert!(snapshot.contains("button \"Work\" [ref=") && !snapshot.contains("modal"), "{snapshot}");
    }
    let drawer = "<button>Under</button><p style='margin-left: 400px'><button>Beside</button>
        <aside style='position: fixed; inset: 0 auto 0 0; width: 300px; background: white'><button>On top</button></aside>";
    let outline = Agent::on(drawer).await.outline(json!({})).await;
    assert_eq!(outline.lines().filter(|line| line.contains("[covered]")).collect::<Vec<_>>().len(), 1, "{outline}");
    assert_has(&outline, "\"Under\" [covered]");
}

/// Each change draws every row anew.
fn redrawn(names: &str) -> String {
    format!(
        "<ul id=list></ul><script>let names = {names}; const starred = new Set();
        const draw = () => (list.innerHTML = names.map((name) =>
            `<li><b>${{name}}</b> ${{starred.has(name) ? 'starred' : 'plain'}} <button>Star</button> <button>Delete</button>`).join(''));
        list.onclick = ({{ target }}) => {{
            const at = [...list.children].indexOf(target.parentNode);
            seen.push(`${{target.textContent}} ${{names[at]}}`);
            if (target.textContent === 'Star') starred.add(names[at]); else names.splice(at, 1);
            draw();
        }};
        draw()</script>"
    )
}

#[tokio::test]
async fn a_ref_follows_its_record_through_redraws_and_never_to_another() {
    let agent = Agent::light().await;
    let screen = agent.open(&*redrawn("['Ada', 'Bob', 'Cy', 'Twin', 'Twin']")).await;
    let (stars, deletes) = (refs_in(&screen, "\"Star\""), refs_in(&screen, "\"Delete\""));
    assert_lacks(&click(&agent, &deletes[0]).await, "Bob");
    assert_lacks(&click(&agent, &stars[2]).await, "Bob");
    agent.js("names.reverse(); draw(); draw()").await;
    click(&agent, &deletes[1]).await;
    for doubtful in [&deletes[0], &deletes[1], &deletes[3], &deletes[4]] {
        agent.fails(StaleRef, "click", json!({ "selector": doubtful })).await;
    }
    assert_eq!(
        agent.js("seen.filter((each) => each !== 'list')").await,
        json!(["Delete Ada", "Star Cy", "Delete Bob"])
    );
}

#[tokio::test]
async fn a_ref_does_not_pass_to_a_twin_that_was_there_before_or_takes_a_disposed_records_place() {
    let agent = Agent::on("<ul><li id=first>Tea <button>Buy</button></ul><ul><li>Tea <button>Buy</button></ul>").await;
    agent.ok("navigate", json!({ "url": format!("{}/index", agent.site.home), "observe": false })).await;
    let first = refs_in(&agent.ok("snapshot", json!({ "selector": "#first" })).await, "\"Buy\"");
    agent.js("first.remove()").await;
    agent.fails(StaleRef, "click", json!({ "selector": first[0] })).await;

    let queue = "<main id=card></main><script>const draw = () => (card.innerHTML = '<article><p>Request <button onclick=draw()>Approve</button></article>'); draw()</script>";
    let approve = refs_in(&agent.open(queue).await, "Approve");
    assert_eq!(refs_in(&click(&agent, &approve[0]).await, "Approve").len(), 1);
    agent.fails(StaleRef, "click", json!({ "selector": approve[0] })).await;
}

#[tokio::test]
async fn a_new_row_comes_with_its_own_controls() {
    let agent = Agent::light().await;
    let page = "<button id=add onclick=\"names.splice(1, 0, 'New'); draw()\">Add</button><div id=list></div><script>
        const names = ['Ada', 'Bob'], draw = () => (list.innerHTML = names.map((name) =>
            `<div><button onclick=\"seen.push('${name}')\">Pick</button> <span>${name}</span></div>`).join('')); draw()</script>";
    agent.open(page).await;
    let picks = refs_in(&click(&agent, "#add").await, "\"Pick\"");
    assert_eq!(picks.len(), 1);
    click(&agent, &picks[0]).await;
    assert_has(&agent.seen().await, "New");
}

#[tokio::test]
async fn a_batch_tells_its_changes_once() {
    let agent = Agent::on(
        "<button id=a onclick=this.after('first')>A</button><p><button id=b onclick=this.after('second')>B</button>",
    )
    .await;
    let steps = ["#a", "#b"].map(|selector| json!({ "tool": "browser_click", "arguments": { "selector": selector } }));
    assert_has(&agent.ok("batch", json!({ "steps": steps })).await, "Clicked #b.\n+ text: first\n+ text: second");
}

#[tokio::test]
async fn a_running_clock_is_no_news_and_a_figure_that_has_changed_unobserved_is() {
    let agent = Agent::on(
        "<p id=clock></p><p id=sum>Total 10</p><button onclick=\"sum.textContent = `Total ${++total}`\">Add</button><script>
        let total = 10, ticks = 0;
        setInterval(() => { clock.textContent = `Up for ${++ticks}`; if (ticks === 50) tell('running') }, 30)</script>",
    )
    .await;
    agent.site.told("running").await;
    for _ in 0..2 {
        agent.ok("click", json!({ "selector": "button", "observe": false })).await;
    }
    for total in 13..16 {
        assert_has(&click(&agent, "button").await, &format!("+ text: Total {total}"));
    }
    agent.js("new Promise((done) => setTimeout(done, 200))").await;
    assert_lacks(&click(&agent, "button").await, "Up for");
}

#[tokio::test]
async fn a_late_change_is_told_even_if_it_is_a_removal_or_a_failed_action_comes_between() {
    let agent = Agent::on(
        "<p id=row>Old row</p><button id=idle>Idle</button>
        <button id=drop onclick=\"setTimeout(() => { row.remove(); tell('dropped') }, 1100)\">Drop</button>",
    )
    .await;
    click(&agent, "#drop").await;
    agent.site.told("dropped").await;
    agent.gives_up(NotFound, "click", json!({ "selector": "#missing" })).await;
    assert_has(&click(&agent, "#idle").await, "the earlier `click #drop`, and before this action:\ngone: \"Old row\"");
}

#[tokio::test]
async fn a_large_page_that_scrolls_itself_shows_its_new_screen_and_counts_a_far_removal() {
    let buttons = "<button id=cut onclick=b3.closest('tr').remove()>Cut</button>
        <button id=send onclick=\"problem.className = ''; scrollTo(0, 0)\">Send</button>";
    let agent = Agent::on(&format!(
        "<style>.off {{ display: none }}</style><p id=problem class=off>Name is missing{}{buttons}",
        table(400)
    ))
    .await;
    assert_has(&click(&agent, "#cut").await, "more lines changed");
    assert_has(&click(&agent, "#send").await, "Name is missing");
}

#[tokio::test]
async fn a_message_counts_as_gone_by_its_element_and_an_error_is_no_progress_note() {
    let agent = Agent::on(
        "<p>Something went wrong... once</p><div id=tray role=status></div>
        <button id=brief onclick=\"tray.append('Something went wrong...'); setTimeout(() => tray.replaceChildren(), 100)\">A</button>
        <button id=lasting onclick=\"tray.innerHTML = 'Moved <b style=text-transform:uppercase>undo</b>'\">B</button>",
    )
    .await;
    assert_has(&click(&agent, "#brief").await, "shown for a moment: Something went wrong...");
    assert_lacks(&click(&agent, "#lasting").await, "for a moment");
}

#[tokio::test]
async fn a_snapshot_of_a_modal_does_not_make_the_page_under_it_new() {
    let agent =
        Agent::on("<p>Invoice 7</p><button onclick=box.showModal()>Ask</button><dialog id=box><input></dialog>").await;
    click(&agent, "button").await;
    agent.ok("evaluate", json!({ "expression": "box.append('Really?')", "observe": false })).await;
    agent.ok("snapshot", json!({})).await;
    let reply = agent.ok("press", json!({ "key": "Escape" })).await;
    assert_has(&reply, "The modal has closed. Changes:");
    assert_has(&reply, "+ button \"Ask\" [focused]");
    assert_lacks(&reply, "Invoice 7");
}

#[tokio::test]
async fn a_ref_does_not_pass_to_the_menu_of_another_row() {
    let agent = Agent::on(
        "<ul><li>Ada <button id=a>More</button><li>Bob <button id=b>More</button></ul><div id=portal></div><script>
        a.onclick = b.onclick = () => (portal.innerHTML = '<div role=menu><button role=menuitem>Delete</button></div>')</script>",
    )
    .await;
    let of_ada = refs_in(&click(&agent, "#a").await, "Delete");
    assert_ne!(refs_in(&click(&agent, "#b").await, "Delete"), of_ada);
    agent.fails(StaleRef, "click", json!({ "selector": of_ada[0] })).await;
}

#[tokio::test]
async fn a_row_has_its_cells_on_one_line_in_their_order() {
    let page = "<table><thead><tr><th><input type=checkbox aria-label=All><th><a href=?o=1>Title</a><th>Year<th>Sold</thead>
        <tr><td><input type=checkbox aria-label='Select this object for an action - Salt Roads'><td><a href=/1>Salt Roads</a>
        <td>2011<td><img alt=Yes width=9 height=9></table>";
    let screen = Agent::light().await.open(page).await;
    assert_has(&screen, "- row: Title | Year | Sold\n  - checkbox \"All\" [ref=e1]\n");
    assert_has(
        &screen,
        "- row: Salt Roads | 2011 | Yes\n  - checkbox \"Select this …\" [ref=e2]\n  - link \"Salt Roads\"",
    );
}

#[tokio::test]
async fn show_gives_the_matching_lines_of_the_whole_page_and_its_alerts() {
    let agent = Agent::on("<a href=parts>Parts</a>").await;
    agent.site.serve("parts", &*format!("<p role=alert>Stock is low</p>{}<button>Order more</button>", table(300)));
    let reply = agent.ok("click", json!({ "selector": "a", "show": "part 250|order" })).await;
    ["Stock is low", "- row:\n  - cell: Part 250 | open\n  - button \"Finish\" [ref="]
        .iter()
        .for_each(|words| assert_has(&reply, words));
    assert_lacks(&reply, "Part 1");
    let order = json!({ "selector": refs_in(&reply, "Order more")[0], "show": "Ordered" });
    assert_has(&agent.ok("click", order).await, "No line matches `show`.");
}

#[tokio::test]
async fn what_show_has_left_out_is_still_a_change_since_the_last_snapshot() {
    let agent = Agent::on("<button onclick=\"this.after('Unshown words')\">Add</button>").await;
    agent.ok("snapshot", json!({ "maxNodes": TakeSnapshot::new().max_nodes })).await;
    assert_lacks(&agent.ok("click", json!({ "selector": "button", "show": "Add" })).await, "Unshown");
    let since = json!({ "changesOnly": true, "maxNodes": TakeSnapshot::new().max_nodes });
    assert_has(&agent.ok("snapshot", since).await, "Unshown words");
}

#[tokio::test]
async fn the_new_refs_of_a_panes_controls_leave_room_for_what_it_now_shows() {
    let tools = String::from_iter((0..60).map(|n| format!("<button>Tool {n}</button><p>Hint {n}</p>")));
    let lines = "Array.from('ABCDEF', (letter) => `<p>Beta ${letter}</p>`).join('')";
    let agent = Agent::on(&format!(
        "<button id=next onclick=\"shown.innerHTML = {lines}\">Next</button>
        <div role=tabpanel>{tools}<div id=shown><p>Alpha</p></div></div>"
    ))
    .await;
    let before = agent.find("Tool 0").await;
    let reply = click(&agent, "#next").await;
    assert_has(&reply, "Beta F");
    assert_ne!(refs_in(&reply, "\"Tool 0\"")[0], before);
}
