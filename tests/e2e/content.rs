//! What a page's text looks like, what stays out of it, and pages that break scripts and parsers.

use serde_json::json;

use crate::support::{Agent, Page, assert_has, assert_lacks};

#[tokio::test]
async fn a_page_reads_as_markdown_with_its_frames_in_place() {
    let agent = Agent::new().await;
    agent.site.serve("inner", "<p>From the frame");
    agent
        .open(
            "<h1>Title</h1><p>Some <b>bold</b> and <a href=http://localhost/a>a link</a>.</p><p hidden>ghost</p>
            <ol><li>One<ul><li>Inner</ul><li>Two</ol><table><tr><th>A<th>B<tr><td>1|2<td>3</table><pre>if x:\n  y</pre>
            <iframe src=$OTHER/inner></iframe>",
        )
        .await;
    let expected = "# Title\n\nSome **bold** and [a link](http://localhost/a).\n\n1. One\n   - Inner\n2. Two\n\n\
        | A | B |\n| --- | --- |\n| 1\\|2 | 3 |\n\n```\nif x:\n  y\n```\n\nFrom the frame";
    assert_eq!(agent.browser.markdown().await.unwrap(), expected);
}

#[tokio::test]
async fn html_comes_without_what_runs() {
    let agent = Agent::on("<div id=a onclick=x() style=color:red><a href=' java\nscript:x()'>1 &lt; 2</a><script>0</script><a href=/b>B</a></div>").await;
    let reply = agent.ok("get_content", json!({ "selector": "#a", "includeText": false, "includeHtml": true })).await;
    assert!(reply.ends_with("HTML:\n<div id=\"a\"><a>1 &lt; 2</a><a href=\"/b\">B</a></div>"), "{reply}");
}

#[tokio::test]
async fn sensitive_values_are_in_no_reply() {
    let agent = Agent::on(
        "<label>User <input value=visible></label><label>Word <input id=word type=password value=canary></label>
        <label>Pay <input id=pay autocomplete=cc-number oninput=\"document.title = (value += '!').length\"></label><input name=cvv value=canary>
        <input autocomplete=one-time-code value=canary><button onclick=\"word.type = 'text'\">Show</button>",
    )
    .await;
    agent.ok("click", json!({ "selector": "text=Show" })).await;
    let replies = [
        agent.fill("Pay", "canary").await,
        agent.ok("snapshot", json!({})).await,
        agent.ok("get_content", json!({ "includeHtml": true })).await,
        agent.call("click", json!({ "selector": "input" })).await.text,
        agent.call("type", json!({ "text": ["canary"] })).await.text,
        agent.call("type", json!({ "text": "x", "clear": "canary" })).await.text,
    ];
    assert_lacks(&replies.join("\n"), "canary");
    assert_has(&replies[0], "The field now holds:\n[hidden]");
    assert_has(&replies[1], ": visible");
    assert_eq!(agent.browser.snapshot().await.unwrap().title, "7");
    agent.fails(tabyard::ErrorCode::Blocked, "evaluate", json!({ "expression": "word.value" })).await;
}

#[tokio::test]
async fn a_password_stays_hidden_when_its_toggle_is_in_a_shadow_root_or_swaps_the_field() {
    let agent = Agent::on(
        "<p><template shadowrootmode=open><input type=password value=canary-one>
            <button id=inner onclick=\"this.previousElementSibling.type = 'text'\">Show</button></template></p>
        <input id=old type=password value=canary-two><input value=visible>
        <button id=swap onclick=\"old.replaceWith(Object.assign(document.createElement('input'), { value: old.value }))\">Show</button>",
    )
    .await;
    for toggle in ["#inner", "#swap"] {
        agent.ok("click", json!({ "selector": toggle })).await;
    }
    let outline = agent.outline(json!({})).await;
    assert!(outline.matches("[hidden]").count() == 2 && outline.contains("visible"), "{outline}");
}

#[tokio::test]
async fn half_a_surrogate_pair_breaks_nothing() {
    let agent = Agent::on(
        r"<button id=b></button><script>document.title = b.textContent = 'Like \ud83d'; console.log('\udc4d')</script>",
    )
    .await;
    agent.click("Like \u{fffd}").await;
    assert_eq!(agent.seen().await, "b");
    assert_eq!(agent.js("document.title").await, "Like \u{fffd}");
    assert_has(&agent.ok("events", json!({})).await, "log: \u{fffd}");
}

#[tokio::test]
async fn a_page_that_replaces_built_ins_is_still_driven() {
    let agent = Agent::on(
        "<input aria-label=Nick id=nick><button id=join>Join</button><script>
        Array.from = Object.keys = () => []; JSON.stringify = Array.prototype.toJSON = () => 'spoiled';
        Element.prototype.getClientRects = HTMLElement.prototype.focus = Document.prototype.elementFromPoint = () => { throw 1 }</script>",
    )
    .await;
    agent.fill("Nick", "abc").await;
    agent.click("Join").await;
    assert_eq!(agent.js("({ seen, value: nick.value })").await, json!({ "seen": ["join"], "value": "abc" }));
}

#[tokio::test]
async fn a_strict_content_policy_stops_nothing_of_ours() {
    let agent = Agent::new().await;
    let policy = "default-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'";
    agent
        .open(
            Page::html("<input aria-label=Sum><label><input type=checkbox>Sure</label>")
                .header("content-security-policy", policy),
        )
        .await;
    agent.fill("Sum", "120").await;
    assert_has(&agent.click("Sure").await, "It is now checked.");
    agent.ok("screenshot", json!({ "annotate": true })).await;
    assert_eq!(agent.js("return document.querySelector('input').value").await, "120");
}

#[tokio::test]
async fn cards_and_passwords_are_known_by_their_usual_names_and_other_fields_are_not() {
    let secret = "name=credit_card|aria-label='Credit card'|name=debitCard|name=payment[card][number]|id=ccNo|\
        placeholder='Card #'|name=cardCvc|name=csc|aria-label='Card verification value'|name=pwd|name=user_pass|\
        name=newpassword|aria-label=Passcode|aria-label=PIN|aria-label=Passwort|aria-label='Verification code'|\
        aria-label=Number placeholder='Card number'|autocomplete='billing cc-csc'";
    let ordinary = "name=cc|name=passenger|name=passport|name=shipping|aria-label='PIN code'|aria-label='Card title'|\
        aria-label='Name on credit card'|name=credit_card_type|aria-label='Boarding pass'|name=discard_note|\
        name=card_notes|autocomplete=cc-name";
    let agent = Agent::new().await;
    for (fields, shown) in [(secret, "[hidden]"), (ordinary, "canary")] {
        agent.open(&*fields.split('|').map(|field| format!("<input {field} value=canary>")).collect::<String>()).await;
        let outline = agent.outline(json!({})).await;
        let wrong: Vec<_> = fields.split('|').zip(outline.lines()).filter(|(_, line)| !line.ends_with(shown)).collect();
        assert_eq!(wrong, []);
    }
}

#[tokio::test]
async fn struck_inserted_raised_and_lowered_text_is_marked() {
    let agent = Agent::on(
        "<p><del>$<span>20</span> </del><ins>$15</ins> <s>a</s> <span style=text-decoration:line-through>b</span>
        10<sup>2</sup> H<sub>2</sub>O<s></s>",
    )
    .await;
    let expected = "~~$20~~ <ins>$15</ins> ~~a~~ ~~b~~ 10<sup>2</sup> H<sub>2</sub>O";
    assert_eq!(agent.outline(json!({})).await, format!("- text: {expected}"));
    assert_eq!(agent.browser.markdown().await.unwrap(), expected);

    agent
        .open("<label><input type=radio><s>$9</s> $5</label><del><a href=a>Old</a></del><sup><a href=b>1</a></sup>")
        .await;
    assert_eq!(
        agent.outline(json!({})).await,
        "- radio \"~~$9~~ $5\" [ref=e1]\n- link \"Old\" [struck-out] [ref=e2]\n- link \"1\" [ref=e3]"
    );
}

#[tokio::test]
async fn a_document_that_is_not_text_says_what_it_is() {
    let agent = Agent::new().await;
    for (media_type, body, is_text) in
        [("application/pdf", "%PDF-1.4", false), ("image/gif", "GIF89a", false), ("application/json", "[1]", true)]
    {
        agent.open(Page::bytes(body).header("content-type", media_type)).await;
        for (tool, arguments) in [
            ("snapshot", json!({ "interactiveOnly": true })),
            ("get_content", json!({ "includeHtml": true })),
            ("get_content", json!({ "includeText": false, "includeHtml": true })),
        ] {
            let reply = agent.ok(tool, arguments).await;
            assert_eq!(reply.contains(&format!("({media_type}), not a web page")), !is_text, "{reply}");
        }
    }
}

#[tokio::test]
async fn a_screenshot_shows_no_secret_in_any_frame_or_root_even_once_it_is_revealed() {
    let agent = Agent::new().await;
    let picture_of = async |secret: &str| {
        let inner = format!(
            "<input id=word type=password value={secret} style='background: none !important'>
            <button onclick=\"word.type = 'text'; this.remove()\">Show</button><p id=host></p>
            <script>host.attachShadow({{ mode: 'closed' }}).innerHTML = '<input name=cvc value={secret}>'</script>"
        );
        agent.site.serve("inner", &*inner);
        agent.open("<iframe src=$OTHER/inner></iframe>").await;
        agent.click("Show").await;
        agent.browser.screenshot().await.unwrap().bytes
    };
    assert_eq!(picture_of("123").await, picture_of("canary").await);
}
