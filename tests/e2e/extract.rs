//! Tables, grids and lists as rows.

use serde_json::{Value, json};
use tabyard::ErrorCode::{Ambiguous, InvalidArgument};

use crate::support::{Agent, Page, assert_has};

fn column(rows: &Value, name: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[name].as_str().unwrap().to_owned()).collect()
}

fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|at| format!("{prefix}{at}")).collect()
}

#[tokio::test]
async fn a_file_has_each_cell_under_its_heading_and_runs_no_formula() {
    let agent = Agent::on(
        "<table><tr><th rowspan=2>Room<th colspan=2>Price<th rowspan=2>Note<tr><th>Low<th>High
        <tr><td rowspan=2>Loft<td colspan=2>-90<td>=cmd|' /C calc'!A0
        <tr><td><s>80</s> 70<td><td><input type=password value=canary> \"a\", b</table><table><tr><td>Other</table>",
    )
    .await;
    agent.fails(Ambiguous, "extract", json!({ "selector": "table" })).await;
    agent.fails(InvalidArgument, "extract", json!({ "path": "rooms.xlsx" })).await;
    assert_has(&agent.ok("extract", json!({ "path": "rooms.csv" })).await, "Got 2 rows. The page gives no count.");
    let csv =
        "Room,Price Low,Price High,Note\nLoft,-90,-90,'=cmd|' /C calc'!A0\nLoft,~~80~~ 70,,\"[hidden] \"\"a\"\", b\"\n";
    assert_eq!(std::fs::read_to_string(agent.path("rooms.csv")).unwrap(), csv);
}

#[tokio::test]
async fn a_card_that_lacks_a_field_moves_no_other() {
    let card = |name: &str, badge: &str| {
        format!(
            "<div class=card>{badge}<h3><a href=/{name}>{name}</a></h3><span class=price>4</span><button>Buy</button></div>"
        )
    };
    let (tea, fig) = (card("Tea", ""), card("Fig", "<span class=badge>New</span>"));
    let agent = Agent::on(&format!(
        "<nav><a href=a>A</a><a href=b>B</a></nav><div class=line>{tea}{fig}</div><div class=line>{tea}</div>"
    ))
    .await;
    for selector in [json!(".card"), Value::Null] {
        let rows = agent.call("extract", json!({ "selector": selector })).await.value;
        assert_eq!([column(&rows, "title"), column(&rows, "badge")], [["Tea", "Fig", "Tea"], ["", "New", ""]]);
        assert_eq!(rows[1]["link"], format!("{}/Fig", agent.site.home));
    }
}

#[tokio::test]
async fn a_virtual_grid_is_scrolled_both_ways_and_left_where_it_was() {
    let agent = Agent::on(
        "<div role=grid aria-rowcount=121 aria-colcount=12><div id=pane style='width:400px;height:300px;overflow:auto'>
        <div id=sheet style='width:1200px;height:3630px;position:relative'></div></div></div><script>
        const near = (start, size, count, all) => Array.from({ length: count }, (_, at) => (start / size | 0) + at).filter((at) => at < all);
        const row = (at) => `<div role=row aria-rowindex=${at + 1} style='position:absolute;height:30px;top:${at * 30}px'>` +
            near(pane.scrollLeft, 100, 5, 12).map((x) => `<div role=${at ? 'gridcell' : 'columnheader'} aria-colindex=${x + 1}
            style='position:absolute;left:${x * 100}px'>${at ? `${x}:${at - 1}` : `C${x}`}</div>`).join('') + '</div>';
        const draw = () => (sheet.innerHTML = [...new Set([0, ...near(pane.scrollTop, 30, 11, 121)])].reverse().map(row).join(''));
        pane.onscroll = () => setTimeout(draw, 20); draw(); pane.scrollTop = 900</script>",
    )
    .await;
    let reply = agent.call("extract", json!({})).await;
    assert_has(&reply.text, "Got 120 rows. The page claims 120.");
    (0..12).for_each(|at| assert_eq!(column(&reply.value, &format!("C{at}")), numbered(&format!("{at}:"), 120)));
    assert_eq!(agent.js("pane.scrollTop").await, 900);
}

#[tokio::test]
async fn a_list_that_reuses_its_elements_or_grows_gives_each_row_once_even_twins() {
    let agent = Agent::on(
        "<div id=pane style='height:200px;overflow:auto'><ul id=list style='height:1600px;position:relative;margin:0'></ul></div><script>
        list.innerHTML = '<li style=position:absolute;height:20px></li>'.repeat(12);
        const draw = () => [...list.children].forEach((item, slot) => {
            const at = Math.min(68, pane.scrollTop / 20 | 0) + slot;
            [item.textContent, item.style.top] = [`Pair ${at >> 1}`, `${at * 20}px`];
        });
        pane.onscroll = draw; draw()</script>",
    )
    .await;
    let pairs: Vec<_> = (0..80).map(|at| format!("Pair {}", at / 2)).collect();
    assert_eq!(column(&agent.call("extract", json!({ "selector": "#list" })).await.value, "text"), pairs);

    agent.site.serve("more", Page::bytes("").slow(100));
    agent
        .open(
            "<ul id=feed></ul><p id=end>&nbsp;<script>const add = () => { for (let n = 0; n < 10; n++)
                feed.insertAdjacentHTML('beforeend', `<li style=height:150px>Post ${feed.children.length}`) };
            add(); new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && feed.children.length < 50 &&
                fetch('more', { method: 'POST' }).then(add)).observe(end)</script>",
        )
        .await;
    assert_has(
        &agent.ok("extract", json!({ "maxRows": 15 })).await,
        "Got 15 rows. The page gives no count.\nIt stopped at `maxRows`",
    );
    assert_eq!(column(&agent.call("extract", json!({})).await.value, "text"), numbered("Post ", 50));
}

#[tokio::test]
async fn paging_follows_links_from_refs_and_keeps_what_it_has_when_a_page_fails() {
    let agent = Agent::light().await;
    let page = |at: usize, last: usize| {
        let rows: String = (3 * at..3 * at + 3).map(|row| format!("<tr><td>Part {row}")).collect();
        let next = if at < last {
            format!("<a href=p{}>Next</a>", at + 1)
        } else {
            "<a class=disabled href=#>Next</a>".to_owned()
        };
        format!("{next}<table tabindex=0><tr><th>Name{rows}</table><p>{}–{} of 9 {next}", 3 * at + 1, 3 * at + 3)
    };
    let [first, ..] = [0, 1, 2].map(|at| agent.site.serve(&format!("p{at}"), &*page(at, 2)));
    agent.ok("navigate", json!({ "url": first })).await;
    assert_has(
        &agent.ok("extract", json!({})).await,
        "Got 3 rows. The page claims 9.\nFor its other pages, give `next`.",
    );
    let reply = agent.call("extract", json!({ "next": agent.find("Next").await })).await;
    assert_has(&reply.text, "Got 9 rows from 3 pages. The page claims 9.");
    assert_eq!(column(&reply.value, "Name"), numbered("Part ", 9));

    agent.site.serve("p2", Page::html("Try later").status(503));
    agent.ok("navigate", json!({ "url": first })).await;
    let reply = agent.ok("extract", json!({ "next": "text=Next" })).await;
    ["Got 6 rows from 2 pages.", "rows may be missing", "503"].iter().for_each(|words| assert_has(&reply, words));
}

#[tokio::test]
async fn paging_waits_for_a_slow_api_and_knows_a_page_that_only_adds() {
    let agent = Agent::light().await;
    agent.site.serve("api", Page::bytes("").slow(200));
    for keeps in ["''", "rows.innerHTML"] {
        let page = format!(
            "<table><thead><tr><th>Name<tbody id=rows></table><button id=more>More</button><script>let at = 0;
            const draw = () => {{ rows.innerHTML = {keeps} + [at++, at++].map((n) => `<tr><td>Part ${{n}}`).join(''); more.disabled = at === 8 }};
            more.onclick = () => fetch('api').then(draw); draw()</script>"
        );
        agent.open(&*page).await;
        assert_eq!(
            column(&agent.call("extract", json!({ "next": "#more" })).await.value, "Name"),
            numbered("Part ", 8)
        );
    }
}

#[tokio::test]
async fn the_rows_are_those_that_were_named_and_no_other_count_or_control_is_taken_for_theirs() {
    let agent = Agent::on(
        "<header>Cart: 12 items</header><p>Show <select><option>50<option>100</select> entries<p>Total: 240 EUR
        <table><thead><tr><td>Name<td>Price<tbody><tr><th colspan=2>Fruit<tr class=open><td>Fig<td>2
        <tr><td>Pear<td><button id=cancel>Cancel next delivery</button><tr class=open><td>Plum<td>3</table>
        <section><div class='odd card'>A</div><div class='even card'>B</div><div class='featured card'>C</div></section>
        <ul><li>D</ul><ul><li>E</ul>",
    )
    .await;
    let reply = agent.call("extract", json!({ "selector": "table", "next": "text=Next" })).await;
    assert_has(&reply.text, "Got 4 rows. The page gives no count.\n`next` matches nothing");
    assert_eq!(
        (column(&reply.value, "Name").join(" ").as_str(), agent.seen().await.as_str()),
        ("Fruit Fig Pear Plum", "")
    );
    for (selector, name, texts) in
        [("tr.open", "Name", "Fig Plum"), ("section", "text", "A B C"), ("li", "text", "D E")]
    {
        assert_eq!(column(&agent.call("extract", json!({ "selector": selector })).await.value, name).join(" "), texts);
    }
}

#[tokio::test]
async fn a_grid_that_numbers_nothing_and_misjudges_its_heights_gives_each_cell_once_and_no_footer() {
    let agent = Agent::on(
        "<style>[role=row] { display: flex; height: 20px } [role=row] > * { flex: 0 0 100px }</style><div role=grid style=width:300px>
        <div id=head role=row style=overflow:hidden></div><div role=row><div role=gridcell>Pinned</div></div>
        <div id=pane style=height:200px;overflow:auto><div id=sheet></div></div>
        <div class=grid-footer><div role=row><div role=gridcell>Sum</div></div></div><p>Showing 1-10 of 91 rows</p></div><script>
        const near = (start, count, all) => Array.from({ length: count }, (_, at) => (start | 0) + at).filter((at) => at < all);
        head.innerHTML = near(0, 8, 8).map((x) => `<div role=columnheader>C${x}</div>`).join('');
        (pane.onscroll = () => {
            const [rows, columns] = [near(pane.scrollTop / 22, 14, 90), near(pane.scrollLeft / 100, 4, 8)];
            head.scrollLeft = pane.scrollLeft;
            sheet.style = `box-sizing:border-box;width:800px;height:1980px;padding:${rows[0] * 22}px 0 0 ${columns[0] * 100}px`;
            sheet.innerHTML = rows.map((y) => `<div role=row>${columns.map((x) => `<div role=gridcell>${x}:${y}</div>`).join('')}</div>`).join('');
        })()</script>",
    )
    .await;
    let reply = agent.call("extract", json!({})).await;
    assert_has(&reply.text, "Got 91 rows. The page claims 91.");
    assert_eq!(reply.value[0]["C0"], "Pinned");
    (0..8).for_each(|at| assert_eq!(column(&reply.value, &format!("C{at}"))[1..], numbered(&format!("{at}:"), 90)));
}

#[tokio::test]
async fn a_component_with_its_own_scrollbar_gives_the_rows_that_it_has_in_slots() {
    let agent = Agent::on(
        "<div id=host></div><script>const root = host.attachShadow({ mode: 'open' });
        root.innerHTML = '<div style=height:200px;overflow:hidden><table class=has-footer style=border-spacing:0><tbody></table></div>';
        const pane = root.firstChild, spacer = (rows) => `<tr><td style=padding:0;height:${rows * 20}px>`;
        (pane.onscroll = () => {
            const first = pane.scrollTop / 20 | 0, rows = Array.from({ length: 12 }, (_, at) => first + at).filter((at) => at < 60);
            host.innerHTML = rows.map((at) => `<span slot=s${at}>Row ${at}</span>`).join('');
            root.querySelector('tbody').innerHTML = spacer(first)
                + rows.map((at) => `<tr><td style=padding:0;height:20px><slot name=s${at}></slot>`).join('') + spacer(60 - first - rows.length);
        })()</script>",
    )
    .await;
    assert_eq!(column(&agent.call("extract", json!({})).await.value, "column 1"), numbered("Row ", 60));
}
