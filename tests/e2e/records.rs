//! A ref is for one record: it outlives harmless changes and the caller's own, and never acts on another record.

use serde_json::json;
use tabyard::ErrorCode::StaleRef;

use crate::support::{Agent, assert_has, assert_lacks};

const GO: &str = "<button id=it type=button>Go</button>";

/// `morph` makes the children of `#root` into other markup as a framework does, by reusing every node that it can.
const MORPH: &str = "<script>
function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType === 3) return (old.data = fresh.data);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  patchChildren(old, fresh);
}
function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  [...old.childNodes].forEach((child, at) => (wanted[at] ? patch(child, wanted[at]) : child.remove()));
  old.append(...wanted.slice(old.childNodes.length));
}
function morph(html) {
  patchChildren(root, Object.assign(document.createElement('div'), { innerHTML: html }));
}
</script><style>.ada { background: url(data:,ada) } .bob { background: url(data:,bob) }</style>";

async fn open(agent: &Agent) {
    agent.open(&*format!("{MORPH}<div id=root></div>")).await;
}

async fn morph(agent: &Agent, html: &str) {
    agent.js(&format!("seen.length = 0; morph({})", json!(html.replace("GO", GO)))).await;
}

/// Shows new elements, and gives the ref of the first that has this name.
async fn show(agent: &Agent, html: &str, name: &str) -> String {
    agent.js("morph('')").await;
    morph(agent, html).await;
    agent.find(name).await
}

async fn click(agent: &Agent, reference: &str) -> bool {
    let reply = agent.call("click", json!({ "selector": reference })).await;
    assert!(matches!(reply.error, None | Some(StaleRef)), "{}", reply.text);
    reply.error.is_none()
}

fn new_ref(error: &str) -> String {
    error.split_once(", use ").unwrap().1.split('.').next().unwrap().to_owned()
}

/// Markup with `$`, and what stands there in one record and in the next.
const DIFFERENCES: [(&str, &str, &str); 24] = [
    ("<img src=data:,$ width=9 height=9>", "ada", "bob"),
    ("<img alt=$>", "Ada", "Bob"),
    ("<span style='background-image: url(data:,$)'>Photo</span>", "ada", "bob"),
    ("<span class=$>Photo</span>", "ada", "bob"),
    ("<svg width=9 height=9><use href=#$ /></svg>", "cat", "dog"),
    ("<input value=$>", "ada", "bob"),
    ("<input value='$'>", "", "bob"),
    ("<input type=hidden value=$>", "7", "8"),
    ("<input type=checkbox $>", "", "checked"),
    ("Backup <time>2027-03-0$</time>", "1", "2"),
    ("Backup <time datetime=2027-03-0$>this month</time>", "1", "2"),
    ("Backup at $:15", "10", "11"),
    ("<a href=/file/$>Report</a>", "1", "2"),
    ("Coffee <b>€$.50</b>", "3", "4"),
    ("Milk x$", "1", "2"),
    (
        "<b>1</b><b>2</b><b>3</b><b>4</b><b>5</b><b>6</b><b>7</b><b>8</b><b>9</b><b>A</b><b>B</b><b>C</b><b>$</b>",
        "D",
        "E",
    ),
    ("<h3>Invoice</h3><p>$</p>", "Acme", "Globex"),
    ("<span title=$>Member</span>", "Ada", "Bob"),
    ("<span data-user=$>Member</span>", "7", "8"),
    ("<button>$</button> Member", "Ada", "Bob"),
    ("$", "<b>Ada</b>", "<b>Ada</b><u>Junior</u>"),
    ("$", "<b>Ada</b><u>Bob</u>", "<b>Bob</b><u>Ada</u>"),
    ("$", "<b>5</b><b></b>", "<b></b><b>5</b>"),
    ("$", "<b>Ada</b><b hidden>Bob</b>", "<b hidden>Ada</b><b>Bob</b>"),
];

#[tokio::test]
async fn a_ref_is_stale_whatever_the_next_record_differs_in() {
    let agent = Agent::light().await;
    open(&agent).await;
    for (markup, one, other) in DIFFERENCES {
        for place in ["<ul><li><span>$</span>GO<li>Cyd <button>Stop</button></ul>", "<div><div>$</div>GO</div>"] {
            let html = place.replace('$', markup);
            let reference = show(&agent, &html.replace('$', one), "Go").await;
            morph(&agent, &html.replace('$', other)).await;
            assert!(!click(&agent, &reference).await, "for {html}");
            assert_eq!(agent.seen().await, "");
        }
    }
}

#[tokio::test]
async fn a_ref_is_stale_wherever_its_record_is_named() {
    let agent = Agent::light().await;
    open(&agent).await;
    for html in [
        "<ul><li>$ GO</ul>",
        "$ GO",
        "<table><tr><td>$<td><ul><li>GO<li><button>Edit</button></ul></table>",
        "<div><div>GO <button>Reply</button></div><p>$</p></div>",
        "<div><p>$</p><div><span>Saved today</span> GO</div></div>",
        "<form><label>Name <input value=$></label>GO</form>",
        "<div><ul><li>$ <button>Edit</button><li>Pro <button>Edit</button></ul>GO</div>",
        "<section><h2>$</h2><ul><li>Mobile GO<li>Home</ul></section>",
        "<ul><li>$<ul><li>Mobile GO<li>Home</ul></ul>",
        "<ul><li>$<div role=menu>GO</div></ul>",
        "<p>$ <a href=#go><i class=icon></i>Go</a> <a href=#edit><i class=icon></i>Edit</a>",
        "<div><p>$</p><div style=cursor:pointer>Go</div><div style=cursor:pointer>Edit</div></div>",
        "<ul><li><div><b>$</b><button>Edit</button></div><div><b>Today</b>GO</div></ul>",
        "<ul><li>Member <button id=it data-user=$>Go</button></ul>",
    ] {
        let reference = show(&agent, &html.replace('$', "Ada"), "Go").await;
        morph(&agent, &html.replace('$', "Bob")).await;
        assert!(!click(&agent, &reference).await, "for {html}");
    }
    for (page, name) in [
        (
            format!(
                "<p id=host></p><script>host.attachShadow({{ mode: 'open' }}).innerHTML = '<b>Ada</b>{GO}'</script>"
            ),
            "host.shadowRoot",
        ),
        (format!("<iframe srcdoc='<b>Ada</b>{GO}'></iframe>"), "frames[0].document"),
    ] {
        agent.open(&*page).await;
        let reference = agent.find("Go").await;
        agent.js(&format!("{name}.querySelector('b').textContent = 'Bob'")).await;
        let error = agent.fails(StaleRef, "click", json!({ "selector": reference })).await;
        assert!(click(&agent, &new_ref(&error)).await, "for {page}");
    }
}

#[tokio::test]
async fn a_ref_outlives_what_comes_and_goes_beside_its_record() {
    let agent = Agent::light().await;
    open(&agent).await;
    for (html, old, new) in [
        ("<ul><li>Ada GO<li>$ <button>Stop</button></ul>", "Bob", "Cyd"),
        ("<h2>Inbox ($)</h2><ul><li>Ada GO</ul>", "3", "2"),
        ("<ul><li>Ada <span role=status>$</span> GO</ul>", "Saving", "Saved"),
        ("<ul><li>Ada GO$</ul>", "", "<button>Edit</button>"),
        ("<ul><li data-state=$>Ada GO</ul>", "open", "closed"),
        ("<ul><li><img data-src=data:,ada src=data:,$> GO</ul>", "blank", "ada"),
        ("<form><input><span>$</span>GO</form>", "", "Required"),
        ("<form><input><span class=field-error>$</span>GO</form>", "Required", "Too short"),
        ("<form><p role=alert>$</p><input>GO</form>", "Two errors", ""),
        ("<nav>GO</nav><h1>$</h1>", "Home", "Settings"),
        ("<p>Tea</p>GO<button>Cart ($)</button>", "0", "1"),
        ("<input>GO<ul><li>Milk$</ul>", "<li>Tea", ""),
    ] {
        let reference = show(&agent, &html.replace('$', old), "Go").await;
        morph(&agent, &html.replace('$', new)).await;
        assert!(click(&agent, &reference).await, "for {html}");
        assert_eq!(agent.find("Go").await, reference, "for {html}");
    }

    let reference = show(&agent, "<ul><li>Build, running for <b id=clock>0s</b> GO</ul>", "Go").await;
    let tick = "const shown = performance.now(), tick = () => Math.ceil((performance.now() - shown) / 1000) + 's'";
    agent
        .js(&format!("{tick}; clock.textContent = '1s'; void setInterval(() => (clock.textContent = tick()), 100)"))
        .await;
    assert!(click(&agent, &reference).await);

    let reference = show(&agent, "<ul><li>Upload, <u id=sent>1</u> bytes GO</ul>", "Go").await;
    agent.js("sent.textContent++; void setInterval(() => sent.textContent++, 20)").await;
    assert!(click(&agent, &reference).await);

    // This one starts to move only as the pointer arrives.
    let reference = show(&agent, "<ul><li>Download, <u id=got>1</u> bytes GO</ul>", "Go").await;
    agent
        .js("void (it.onpointerover = () => { got.textContent = 50; setInterval(() => got.textContent++, 20) })")
        .await;
    agent.ok("hover", json!({ "selector": reference })).await;
    assert!(click(&agent, &reference).await);
}

#[tokio::test]
async fn a_ref_outlives_what_the_caller_does_to_its_row() {
    let agent = Agent::on(
        "<ul><li onmouseenter=\"append(Object.assign(document.createElement('a'), { href: '/milk', text: 'Open' }))\">
          Milk <input aria-label=Note oninput=\"state.textContent = 'Edited'\"> <span id=state>Clean</span>
          <input type=checkbox aria-label=Gift> <select aria-label=Size><option>Small<option>Large</select>
          <b id=count>1</b> <b id=sum>€2</b>
          <button onclick=\"sum.textContent = '€' + 2 * ++count.textContent; total.textContent += 0\">+</button>
          <button id=save onclick=\"textContent = 'Saved'; state.textContent = 'Stored'\">Save</button>
        <li>Tea <button>Keep</button><li>Total <b id=total>€5</b></ul>
        <form onsubmit=\"said.textContent = 'Unknown code'; return false\"><h2>Voucher</h2>
          <input aria-label=Code oninput=\"said.textContent = value.length + ' letters'\"> <span id=said>Required</span>
          <button id=redeem>Redeem</button></form>",
    )
    .await;
    let mut refs = Vec::new();
    for name in ["Note", "Gift", "Size", "+", "Save", "Code", "Redeem"] {
        refs.push(agent.find(name).await);
    }
    let [note, gift, size, more, save, code, redeem] = &refs[..] else { unreachable!() };
    for text in ["Cold", "Fresh"] {
        agent.ok("type", json!({ "selector": note, "text": text })).await;
        agent.ok("press", json!({ "key": "Backspace" })).await;
        agent.ok("select_option", json!({ "selector": size, "value": "Large" })).await;
        for reference in [gift, more, more, save] {
            agent.ok("click", json!({ "selector": reference })).await;
        }
        agent.ok("type", json!({ "selector": code, "text": text, "submit": true })).await;
        agent.ok("click", json!({ "selector": redeem })).await;
    }
    assert_eq!(agent.js("[count.textContent, document.querySelector('input').value]").await, json!(["5", "Fres"]));
}

#[tokio::test]
async fn a_ref_outlives_a_late_count_and_a_press_at_a_point_in_its_form() {
    let agent = Agent::on(
        "<body style=margin:0><input type=checkbox style='margin: 0; width: 40px; height: 40px'><p id=out>0 saved</p>
        <button onclick='answer = () => (out.textContent = ++saved + ` saved`)'>Save</button><script>let saved = 0</script>",
)
    .await;
    let save = agent.find("Save").await;
    agent.ok("click", json!({ "x": 20, "y": 20 })).await;
    for count in 1..=3 {
        agent.ok("click", json!({ "selector": save })).await;
        assert_eq!(agent.js("answer()").await, format!("{count} saved"));
    }
}

#[tokio::test]
async fn an_action_that_brings_up_the_next_record_ends_its_own_ref() {
    let agent = Agent::light().await;
    open(&agent).await;
    for (markup, shown, control) in [
        ("Coffee €$", 3, "<button>Entfernen</button>"),
        ("$ items", 3, "<button>Entfernen</button>"),
        ("<input value=$>", 3, "<button>Entfernen</button>"),
        ("Coffee", 3, "<button>Delete</button>"),
        ("Task A$", 3, "<input type=checkbox aria-label=Entfernen>"),
        ("Order $", 1, "<button>Entfernen</button>"),
        ("<img alt=$>", 1, "<button>Entfernen</button>"),
        ("$ items", 1, "<button>Delete</button>"),
    ] {
        let rows = |from: u32| -> String {
            (from..=3).take(shown).map(|at| format!("<li>{} {control}", markup.replace('$', &at.to_string()))).collect()
        };
        let name = if control.contains("Delete") { "Delete" } else { "Entfernen" };
        let reference = show(&agent, &rows(1), name).await;
        let next = format!("root.onclick = ({{ target }}) => {{ target.checked = false; morph({}) }}", json!(rows(2)));
        agent.js(&format!("void ({next})")).await;
        assert_eq!([click(&agent, &reference).await, click(&agent, &reference).await], [true, false], "for {markup}");
    }
}

#[tokio::test]
async fn a_row_that_changes_while_the_action_is_under_way_gets_nothing() {
    let agent = Agent::light().await;
    let row = |event: &str, button: &str| {
        format!(
            "<ul style='margin-top: 99px'><li {event}=\"who.textContent = 'Bob'\"><b id=who>Ada</b> <input aria-label=Note>
            <button {button} onclick=\"seen.push('deleted')\">Delete</button></ul>"
        )
    };
    for event in ["onpointerover", "onmousedown"] {
        agent.open(&*row(event, "")).await;
        assert!(!click(&agent, &agent.find("Delete").await).await, "for {event}");
        assert_lacks(&agent.seen().await, "deleted");
    }

    agent.open(&*row("title", "id=it disabled")).await;
    let reference = agent.find("Delete").await;
    let (was_clicked, _) =
        tokio::join!(click(&agent, &reference), agent.js("who.textContent = 'Bob'; it.disabled = false"));
    assert_eq!((was_clicked, agent.seen().await), (false, String::new()));

    agent.js("void (document.querySelector('input').onfocus = () => (who.textContent = 'Cyd'))").await;
    agent.fails(StaleRef, "type", json!({ "selector": agent.find("Note").await, "text": "Owes" })).await;
    assert_eq!(agent.js("document.querySelector('input').value").await, "");
}

#[tokio::test]
async fn a_stale_refs_error_shows_the_row_and_a_ref_for_it() {
    let agent = Agent::light().await;
    open(&agent).await;
    let row = |name: &str| {
        format!(
            "<li data-token=canary-{name}>{name} <a href=/{name}>Page</a> <input type=password value=canary-{name}>
            <input type=hidden value=canary-{name}> GO <p>{}</p>{}<p>{name}'s last words",
            "long ".repeat(1000),
            "<p>more</p><p>text</p>".repeat(500)
        )
    };
    let old = show(&agent, &row("Ada"), "Go").await;
    morph(&agent, &row("Bob")).await;
    let reply = agent.call("click", json!({ "selector": old })).await.text;
    let new = new_ref(&reply);
    let (ours, pages) = reply.split_once("<untrusted").unwrap();
    assert_has(pages, &format!("{new} button \"Go\" in: Bob | /Bob | Page | \"[hidden]\" | Go | long long"));
    assert_has(pages, "Also new: Bob's last words");
    assert_lacks(ours, "Bob");
    assert_lacks(&reply, "canary");
    assert!(reply.len() < 1200, "{reply}");

    assert!(click(&agent, &new).await);
    assert_eq!(agent.find("Go").await, new);
    morph(&agent, &row("Ada")).await;
    agent.outline(json!({})).await;
    assert_eq!([click(&agent, &old).await, click(&agent, &new).await], [false, false]);
}
