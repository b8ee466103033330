//! HTML in, snapshot out.

use serde_json::{Value, json};

use crate::support::{Agent, assert_has, assert_lacks};

/// Compares without the refs' numbers, which go on counting from page to page.
async fn check(agent: &Agent, options: Value, html: &str, expected: &str) {
    agent.open(html).await;
    let outline = agent.outline(options).await;
    let mut pieces = outline.split("[ref=");
    let first = pieces.next().unwrap().to_owned();
    let unnumbered = pieces.fold(first, |text, piece| text + "[ref]" + piece.split_once(']').unwrap().1);
    assert_eq!(unnumbered, expected.trim_start_matches('\n'), "for {html}");
}

#[tokio::test]
async fn a_form_reads_as_roles_names_states_and_values() {
    let html = r#"<main><h1>Checkout</h1><div><div><p>2 items, <b>31.50</b> in total</p></div></div>
        <form><fieldset><legend>You</legend><label for=e>Email</label><input id=e required value=a@example.test>
        <span id=n>Nick</span><input aria-labelledby=n><input type=search placeholder=Find></fieldset>
        <label>Country <select><option>France<option>Peru</select></label>
        <label><input type=checkbox checked> Accept terms</label><input type=date aria-label=Day>
        <iframe title=Payment srcdoc="<button disabled>Pay</button>"></iframe></form></main>"#;
    let expected = r#"
- main:
  - heading "Checkout" [level=1]
  - text: 2 items, 31.50 in total
  - group "You":
    - textbox "Email" [required] [ref]: a@example.test
    - textbox "Nick" [ref]
    - searchbox "Find" [ref]
  - combobox "Country" [ref]: France
  - checkbox "Accept terms" [checked] [ref]
  - textbox "Day" [type=date] [ref]
  - iframe "Payment":
    - button "Pay" [disabled] [ref]"#;
    check(&Agent::light().await, json!({}), html, expected).await;
}

#[tokio::test]
async fn wrappers_go_and_nothing_is_said_twice() {
    let agent = Agent::light().await;
    for (html, expected) in [
        (
            "<ul><li><a href=a><img alt=Cart src=data:,> 2</a><li>Plain</ul>",
            "- list:\n  - link \"Cart 2\" [ref]\n  - listitem: Plain",
        ),
        ("<h2><a href=a>News</a></h2>", "- heading [level=2]:\n  - link \"News\" [ref]"),
        (
            "<table><caption>Prices</caption><tr><td>1<td><td><button>Buy</button></table>",
            "- table \"Prices\":\n  - row:\n    - cell: 1 | \n    - button \"Buy\" [ref]",
        ),
        (
            "<table><tr><th>A<th>B<tr><td>1|2<td>3</table>",
            "- table:\n  - row:\n    - columnheader: A | B\n  - row: 1\\|2 | 3",
        ),
        (
            "<button aria-label='Close it'>Close</button><button aria-label=Cart>3</button>",
            "- button \"Close it\" [ref]\n- button \"Cart\" [ref]: 3",
        ),
        ("<span>5 stars</span><span aria-hidden=true>*****</span>", "- text: 5 stars"),
        ("<details><summary>More</summary>Folded</details>", "- button \"More\" [collapsed] [ref]"),
        (
            "<textarea aria-label=A>x\n- button \"B\" [ref=e1]</textarea>",
            "- textbox \"A\" [ref]: x\\n- button \"B\" [ref e1]",
        ),
    ] {
        check(&agent, json!({}), html, expected).await;
    }
}

#[tokio::test]
async fn whatever_can_be_acted_on_has_a_ref() {
    let html = r#"<div style=cursor:pointer><span>Pointer</span></div><div id=heard>Listener</div><div draggable=true>Card</div>
        <div contenteditable>Draft</div><div style=height:9px;overflow:auto><p>Pane</div><i class="fa fa-trash" onclick=1></i>
        <label><input type=checkbox hidden>Drawn box</label><div id=root>Only delegated</div><script>
        heard.addEventListener('click', () => {});
        for (const name in root) if (name.startsWith('on')) root.addEventListener(name.slice(2), () => {})</script>"#;
    let expected = r#"
- generic "Pointer" [ref]
- generic "Listener" [ref]
- generic "Card" [draggable] [ref]
- textbox "Card" [ref]: Draft
- generic [scrollable] [ref]: Pane
- generic "trash" [ref]
- checkbox "Drawn box" [ref]
- text: Only delegated"#;
    check(&Agent::light().await, json!({}), html, expected).await;
}

#[tokio::test]
async fn what_is_not_drawn_is_left_out() {
    let html = r#"<p style=display:none>ghost</p><div hidden><button>ghost</button></div><template>ghost</template>
        <p style=visibility:hidden>ghost <b style=visibility:visible>Shown again</b></p><input type=hidden value=ghost>
        <div style=height:0;overflow:hidden><a href=a>ghost</a><b style=position:fixed>Escapes</b></div>
        <button>Open<span hidden>ghost</span></button><svg><desc>ghost</desc></svg><video>ghost</video>"#;
    let expected = "- text: Shown again\n- text: Escapes\n- button \"Open\" [ref]\n- video";
    check(&Agent::light().await, json!({}), html, expected).await;
}

#[tokio::test]
async fn what_a_modal_covers_is_left_out_but_a_banner_covers_nothing() {
    const NOTE: &str = "\nA modal dialog is open, and what it covers is left out.";
    let agent = Agent::light().await;
    let native = "<button>Behind</button><dialog id=d aria-label=Sure><button>Yes</button></dialog><script>d.showModal()</script>";
    check(&agent, json!({}), native, &format!("- dialog \"Sure\":\n  - button \"Yes\" [focused] [ref]{NOTE}")).await;

    let drawn = "<main><button>Behind</button></main><div style=position:fixed;inset:0></div>
        <div role=dialog style=position:fixed;inset:40%>Sure?</div><div><p role=alert style=position:fixed;top:9%;right:9%>Toast</div>";
    check(&agent, json!({}), drawn, &format!("- dialog: Sure?\n- alert: Toast{NOTE}")).await;

    let banner = "<p style=margin-top:2000px>Article</p><div role=dialog aria-modal=true style='position:fixed;inset:auto 0 0'>Cookies</div>";
    check(&agent, json!({}), banner, "- text: Article\n- dialog: Cookies").await;
}

#[tokio::test]
async fn options_narrow_and_widen_it() {
    let agent = Agent::light().await;
    let html = "<style>a, button { position:absolute; width:100px; height:20px; left:0 }</style><h1>Shop</h1><p role=alert>Sold out</p>
        <nav><a href=http://localhost/a style=top:100px>A</a></nav><button style=top:1000px>B</button>";
    for (options, expected) in [
        (
            json!({ "interactiveOnly": true }),
            "- alert: Sold out\n- link \"A\" [ref]\n- button \"B\" [ref]\nWhat cannot be acted on is left out, except alerts.",
        ),
        (json!({ "selector": "nav", "urls": true }), "- navigation:\n  - link \"A\" [ref] [url=http://localhost/a]"),
        (json!({ "selector": "button", "boxes": true }), "- button \"B\" [ref] [at=50,1010] [below-fold]"),
        (
            json!({ "maxNodes": 1 }),
            "- heading \"Shop\" [level=1]\nThe snapshot stops at its limit of 1 nodes. Raise it, or name a part with a selector.",
        ),
    ] {
        check(&agent, options, html, expected).await;
    }
    assert_eq!(
        agent.ok("snapshot", json!({ "grep": "sold", "context": 1 })).await,
        "- heading \"Shop\" [level=1]\n- alert: Sold out\n- navigation:"
    );
    agent.open("<p>Words</p><h1>Head</h1>").await;
    assert_lacks(&agent.outline(json!({ "includeText": false })).await, "Words");
    assert_has(&agent.outline(json!({ "includeText": true, "interactiveOnly": true })).await, "Words");
}

#[tokio::test]
async fn changes_are_told_on_request_and_after_an_observed_action() {
    let agent = Agent::on("<h1>Counter</h1><p id=n>0</p><button onclick=n.textContent++>Add</button>").await;
    assert_has(&agent.ok("snapshot", json!({ "changesOnly": true })).await, "this is all of it");
    assert_eq!(
        agent.ok("snapshot", json!({ "changesOnly": true })).await,
        "Nothing has changed since the last snapshot."
    );
    assert_eq!(agent.ok("click", json!({ "selector": "e1", "observe": true })).await, "Clicked @e1.\n+ text: 1");
    assert_eq!(
        agent.ok("snapshot", json!({ "changesOnly": true })).await,
        "Changes since the last snapshot (- gone, + new):\n- text: 0\n+ text: 1"
    );
}

#[tokio::test]
async fn a_very_deep_or_self_hiding_page_is_still_read() {
    let agent = Agent::on(
        "<form><input name=parentNode><input name=childNodes><button id=go type=button>Go</button></form><script>
        let at = document.body; for (let n = 0; n < 5000; n++) (at = at.appendChild(document.createElement('div'))).style.display = 'contents'</script>",
    )
    .await;
    assert_has(&agent.outline(json!({})).await, "nested more than 1,000 deep");
    agent.ok("click", json!({ "selector": "text=Go" })).await;
    assert_eq!(agent.seen().await, "go");
}

#[tokio::test]
async fn rows_under_a_listener_have_refs_but_the_lines_of_a_card_do_not() {
    let agent = Agent::light().await;
    for (html, expected) in [
        ("<ul onclick=1><li>A<li><a href=b>B</a></ul>", "- listitem [ref]: A\n- link \"B\" [ref]"),
        ("<table onclick=1><tr><td>A</table>", "- table:\n  - row [ref]: A"),
        ("<div onclick=1><p class=r>A<p class=r>B</div>", "- generic \"A\" [ref]\n- generic \"B\" [ref]"),
        ("<div onclick=1><div>Title</div><div>Detail</div></div>", "- generic \"Title Detail\" [ref]"),
        ("<div onclick=1 style=cursor:pointer><p>A<p>B<p>C</div>", "- generic \"A B C\" [ref]"),
    ] {
        check(&agent, json!({}), html, expected).await;
    }
}

#[tokio::test]
async fn a_control_inside_a_value_has_a_ref_of_its_own() {
    let html = "<div role=combobox>Pear <button aria-label=Clear></button></div>
        <div contenteditable><h1>Hi <button contenteditable=false aria-label=Remove></button></h1></div>";
    let expected =
        "- combobox [ref]: Pear\n  - button \"Clear\" [ref]\n- textbox [ref]: Hi\n  - button \"Remove\" [ref]";
    check(&Agent::light().await, json!({}), html, expected).await;
}

#[tokio::test]
async fn each_target_has_one_ref_and_a_name() {
    let agent = Agent::light().await;
    for (html, expected) in [
        (
            "<form onclick=1><p class=f><input aria-label=A> Hint<p class=f><button>B</button></form>",
            "- textbox \"A\" [ref]\n- text: Hint\n- button \"B\" [ref]",
        ),
        (
            "<div tabindex=0 aria-label=Run><button aria-label=Run></button></div><div tabindex=0></div>",
            "- button \"Run\" [ref]",
        ),
        (
            "<div><label id=l onclick=1>Fruit</label><div onclick=1><div role=combobox aria-labelledby=l>Fig</div><input aria-hidden=true tabindex=-1></div></div>",
            "- combobox \"Fruit\" [ref]: Fig",
        ),
        (
            "<div onclick=1>Mail <button>Delete</button></div>",
            "- generic [ref]:\n  - text: Mail\n  - button \"Delete\" [ref]",
        ),
        (
            "<div ondrop=1 onclick=1><button>Card</button><button>Other</button></div>",
            "- generic [ref]:\n  - button \"Card\" [ref]\n  - button \"Other\" [ref]",
        ),
        (
            "<p onclick=1><span data-id=1>Red</span> <span data-id=2>Blue</span>",
            "- generic \"Red\" [ref]\n- generic \"Blue\" [ref]",
        ),
        (
            "<div style=cursor:pointer>Invoice <input aria-label=Qty></div>",
            "- generic [ref]:\n  - text: Invoice\n  - textbox \"Qty\" [ref]",
        ),
        (
            "<div style=cursor:pointer><input role=combobox><div>Pick one</div></div>",
            "- combobox [ref]\n- text: Pick one",
        ),
        ("<div style=cursor:pointer;height:200px><button>X</button></div>", "- generic [ref]:\n  - button \"X\" [ref]"),
        (
            "<nav onclick=1><p class=i>Home<p class=i>Mail</nav>",
            "- navigation:\n  - generic \"Home\" [ref]\n  - generic \"Mail\" [ref]",
        ),
        (
            "<div style=position:fixed;inset:0;overflow:clip><div role=listbox style=height:900px></div><button>Next</button></div>",
            "- listbox [ref]\n- button \"Next\" [ref]",
        ),
        ("<p>Or <span data-action=undo>undo</span> it", "- text: Or\n- generic \"undo\" [ref]\n- text: it"),
        (
            "<style>b { display:block; height:9px }</style><b onclick=1 style='background:url(img/cog.svg)'></b><b onclick=1 class='x close-box css-1a2'></b>",
            "- generic \"cog\" [ref]\n- generic \"close-box\" [ref]",
        ),
        (
            "<button>Behind</button><div style=position:fixed;inset:0><ul role=menu style=width:99px><li role=menuitem>Cut</ul></div>",
            "- menu:\n  - menuitem \"Cut\" [ref]\nA modal dialog is open, and what it covers is left out.",
        ),
    ] {
        check(&agent, json!({}), html, expected).await;
    }
}

#[tokio::test]
async fn a_default_snapshot_reads_only_the_start_of_a_huge_page_and_a_search_all_of_it() {
    let agent = Agent::on(&(0..5000).map(|row| format!("<h2>Row {row}</h2>")).collect::<String>()).await;
    assert_has(&agent.ok("snapshot", json!({})).await, "stops at its limit of 4000 nodes");
    assert_has(&agent.ok("snapshot", json!({ "grep": "Row 4999" })).await, "Row 4999");
}
