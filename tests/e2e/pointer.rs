//! Clicks, hovers, drags and scrolling land where they are meant to, or say why not.

use serde_json::json;
use tabyard::ErrorCode::{InvalidArgument, NotActionable};

use crate::support::{Agent, Page, assert_has, eventually};

#[tokio::test]
async fn a_button_is_hit_wherever_it_is_drawn() {
    let agent = Agent::light().await;
    for html in [
        "<header id=bar style=position:sticky;top:0;height:500px></header><p style=height:900px></p><button id=it>It</button><p style=height:3000px></p>",
        "<p style='height:calc(100vh - 50px)'></p><button id=it style=height:300px>It</button>",
        "<div style=height:200px;overflow:auto><p style=height:900px></p><div style=width:200px;height:99px;overflow:auto><button id=it style='margin:700px 900px'>It</button></div></div>",
        "<div style='width:200px;transform:translate(300px,99px) rotate(40deg) scale(.5)'><button id=no>No</button><button id=it>It</button></div>",
        "<div style=zoom:2.5><button id=no>No</button><button id=it>It</button></div>",
        "<p id=no style='font:16px/60px monospace;width:9ch'>aaaaaa <a id=it href=#a aria-label=It>bb cc</a> dddddd",
        "<a id=it href=#a style=display:contents><b>It</b></a>",
        "<a id=it href=#a aria-label=It><b style=position:absolute;top:99px>x</b></a>",
        "<style>html { scroll-behavior:smooth }</style><button id=it style=margin-top:5000px>It</button>",
        "<div id=it role=button aria-label=It style=width:90px;padding:9px><button id=no style=width:100%;height:60px>No</button></div>",
        "<button id=it style=width:200px>It</button><div id=no style=position:absolute;top:0;left:50px;width:200px;height:50px></div>",
        "<style>@keyframes p { to { scale:1.1 } }</style><button id=it style='animation:p .5s infinite alternate'>It</button>",
        "<div id=gap></div><button id=it onmousedown=\"gap.style.height = '80px'\">It</button>",
    ] {
        agent.open(html).await;
        agent.click("It").await;
        assert_eq!(agent.seen().await, "it", "for {html}");
    }
}

#[tokio::test]
async fn what_cannot_be_clicked_says_why_and_nothing_else_is() {
    let agent = Agent::on(
        "<button id=covered>A</button><button id=off style=margin-top:200px disabled>B</button><button id=unseen hidden>C</button>
        <div id=chat style=position:fixed;top:0;left:0;width:100%;height:99px;z-index:1><b>Need help?</b></div>
        <style>#covered { position:fixed; top:9px }</style>",
    )
    .await;
    for (selector, words) in
        [("#covered", "is covered by another element"), ("#off", "is disabled"), ("#unseen", "is not visible")]
    {
        let error = agent.gives_up(NotActionable, "click", json!({ "selector": selector })).await;
        assert_has(&error, &format!("[NOT_ACTIONABLE] `{selector}` {words} ("));
        assert_eq!(error.contains("div#chat \"Need help?\""), selector == "#covered");
    }
    assert_eq!(agent.seen().await, "");
}

#[tokio::test]
async fn a_click_waits_for_its_element_to_appear_be_enabled_and_rest() {
    let agent = Agent::on(
        "<div id=track style=height:99px></div><script>
        const frames = async (count, step) => { while (count--) { step?.(count); await new Promise(requestAnimationFrame) } };
        async function play() {
          await frames(10); track.innerHTML = '<button id=it disabled style=position:relative>It</button>';
          await frames(10); it.disabled = false;
          await frames(30, left => it.style.left = left % 9 * 80 + 'px'); seen.push('rested');
        }</script>",
    )
    .await;
    agent.js("void play()").await;
    agent.ok("click", json!({ "selector": "#it" })).await;
    assert_eq!(agent.seen().await, "rested, it");
}

#[tokio::test]
async fn a_press_that_goes_astray_is_kept_from_the_page() {
    let agent = Agent::on(
        "<button id=it onpointerover='trap.hidden = false' style=position:fixed;inset:0>It</button>
        <button id=trap hidden style=position:fixed;inset:0 onmousedown=\"seen.push('trapped')\">Trap</button>
        <style>button { width:99px; height:99px }</style>",
    )
    .await;
    assert_has(&agent.gives_up(NotActionable, "click", json!({ "selector": "#it" })).await, "button \"Trap\"");
    assert_eq!(agent.seen().await, "");
}

#[tokio::test]
async fn a_drawn_checkbox_is_ticked_once_and_its_link_is_left_alone() {
    let agent = Agent::light().await;
    for style in ["position:absolute;clip:rect(0 0 0 0)", "display:none", "opacity:0;width:0;height:0"] {
        agent.open(&*format!("<label><input type=checkbox id=box style='{style}'>I take <a href=away>the long house rules</a></label>")).await;
        assert_has(&agent.click("I take the long house rules").await, "It is now checked.");
        assert_eq!((agent.seen().await, agent.js("box.checked").await), ("box".to_owned(), json!(true)), "for {style}");
    }
}

#[tokio::test]
async fn buttons_counts_modifiers_and_points_reach_the_page() {
    let agent = Agent::on(
        "<p style=position:fixed;inset:0;margin:0>Pad</p><script>
        ondblclick = oncontextmenu = onclick = e => { e.preventDefault(); seen.push([e.type, e.shiftKey, e.clientX].join(' ')) }</script>",
    )
    .await;
    agent.ok("click", json!({ "x": 30, "y": 40, "clickCount": 2 })).await;
    agent.ok("click", json!({ "selector": "p", "button": "right", "modifiers": ["Shift"] })).await;
    assert_eq!(agent.seen().await, "click false 30, click false 30, dblclick false 30, contextmenu true 640");
    assert_has(
        &agent.fails(InvalidArgument, "click", json!({ "x": 30, "y": 900 })).await,
        "outside the viewport of 1280 by 720",
    );
}

#[tokio::test]
async fn a_hover_menu_stays_open_through_a_snapshot() {
    let agent = Agent::on(
        "<style>nav p { display:none } @media (hover:hover) { nav:hover p { display:block } }</style>
        <nav><a href=#a>Account</a><p><a id=it href=#b>Billing</a></nav>",
    )
    .await;
    agent.ok("hover", json!({ "selector": "text=Account" })).await;
    agent.click("Billing").await;
    assert_eq!(agent.seen().await, "it");
}

#[tokio::test]
async fn a_native_drag_delivers_its_data_or_says_that_it_was_refused() {
    let agent = Agent::on(
        "<p id=card draggable=true ondragstart=\"event.dataTransfer.setData('text/plain', 'seven')\">Card</p><p id=wall>Wall</p>
        <p id=pile style=margin-top:2000px ondragover=event.preventDefault()
          ondrop=\"event.preventDefault(); seen.push(event.isTrusted && event.dataTransfer.getData('text/plain'))\">Pile</p>",
    )
    .await;
    assert_has(
        &agent.fails(NotActionable, "drag", json!({ "selector": "#card", "to": "#wall" })).await,
        "did not accept the drop",
    );
    agent.ok("drag", json!({ "selector": "#card", "to": "#pile" })).await;
    agent.ok("click", json!({ "selector": "#wall" })).await;
    assert_eq!(agent.seen().await, "seven, wall");
}

#[tokio::test]
async fn a_pointer_drag_moves_with_the_button_held_and_lets_go_on_the_target() {
    let agent = Agent::on(
        "<button id=card>Card</button><button id=slot style=margin:200px>Slot</button><script>let moves = 0;
        onpointermove = event => moves += event.buttons;
        onpointerup = event => seen.push(moves > 2 && event.isTrusted && event.target.id)</script>",
    )
    .await;
    agent.ok("drag", json!({ "selector": "#card", "to": "#slot" })).await;
    assert_eq!(agent.seen().await, "slot");
}

#[tokio::test]
async fn scrolling_finds_the_pane_and_reports_the_distance() {
    let agent = Agent::on(
        "<body style=margin:0><div id=pane style=height:100vh;overflow:auto><div style=height:1720px>
        <div style=height:100px;overflow:auto><p id=deep style=height:300px;margin:0>Deep</div></div></div>",
    )
    .await;
    for (arguments, words) in [
        (
            json!({ "selector": "#deep", "deltaY": 500 }),
            "Scrolled by x=0 y=200. Now at x=0 y=200, of at most x=0 y=200.",
        ),
        (json!({ "x": 9, "y": 9, "deltaY": -50 }), "Scrolled by x=0 y=-50. Now at x=0 y=150, of at most x=0 y=200."),
        (json!({}), "Scrolled by x=0 y=648. Now at x=0 y=648, of at most x=0 y=1000."),
        (json!({ "y": 1000, "absolute": true }), "Scrolled by x=0 y=352. Now at x=0 y=1000, of at most x=0 y=1000."),
        (json!({ "deltaY": 9 }), "Nothing moved: scrolled by x=0 y=0. Now at x=0 y=1000, of at most x=0 y=1000."),
    ] {
        assert_eq!(agent.unobserved("scroll", arguments).await, words);
    }
    agent.ok("scroll", json!({ "selector": "#deep" })).await;
    assert_eq!(agent.js("pane.scrollTop").await, 0);
}

#[tokio::test]
async fn delegated_rows_inner_buttons_and_map_areas_are_hit_by_their_refs() {
    let agent = Agent::light().await;
    let map = |area: &str| {
        format!(
            "<map name=m><area id=no href=#no coords=0,0,40,40><area id=it href=#it alt=It {area}></map>
            <img usemap=#m width=300 height=200 style='margin-top:2000px;border:9px solid' src=\"data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>\">"
        )
    };
    for html in [
        "<div onclick=1><div>A</div><div>B</div><div id=it>It</div></div>".to_owned(),
        "<div role=combobox>Pear <button id=it>It</button></div>".to_owned(),
        "<div contenteditable>Hi <button id=it contenteditable=false>It</button></div>".to_owned(),
        map("coords=200,100,220,120"),
        map("shape=circle coords=250,50,9"),
        map("shape=poly coords=100,100,200,100,100,190"),
        map("shape=default"),
    ] {
        agent.open(&*html).await;
        agent.click("It").await;
        assert_eq!(agent.seen().await, "it", "for {html}");
    }
}

#[tokio::test]
async fn a_click_on_a_player_starts_it() {
    let agent = Agent::light().await;
    // Ten seconds of silence: 8-bit mono at 8 kHz.
    let header =
        b"RIFF\xa4\x38\x01\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data\x80\x38\x01\0";
    agent
        .site
        .serve("sound", Page::bytes([&header[..], &vec![128; 80_000]].concat()).header("content-type", "audio/wav"));
    let film = "<video id=it controls muted aria-label=It></video><canvas id=c></canvas><script>
        it.srcObject = c.captureStream();
        (function draw() { c.getContext('2d').fillRect(0, 0, 9, 9); requestAnimationFrame(draw) })()</script>";
    for html in ["<audio id=it controls loop aria-label=It src=sound></audio>", film] {
        agent.open(html).await;
        eventually("the player to load", async || agent.js("it.readyState").await != 0).await;
        agent.click("It").await;
        eventually(html, async || agent.outline(json!({})).await.contains("[playing]")).await;
    }
}

#[tokio::test]
async fn a_curve_a_button_for_screen_readers_and_a_listener_for_the_wheel_are_reached() {
    let agent = Agent::on(
        "<svg width=400 height=200><path id=arc d='M10 190 Q 13 13 390 10' fill=none stroke=black stroke-width=2 />
        <line id=level x1=200 y1=150 x2=300 y2=150 stroke=black stroke-width=2 tabindex=0 /></svg>
        <div id=wake role=button style=position:absolute;left:-1px;top:-1px;width:1px;height:1px></div>
        <div id=map style=height:200px onwheel=\"event.preventDefault(); seen.push(event.deltaY)\"></div><p style=height:3000px>",
    )
    .await;
    for selector in ["#arc", "#level", "#wake"] {
        agent.ok("click", json!({ "selector": selector })).await;
    }
    assert_has(&agent.ok("scroll", json!({ "selector": "#map", "deltaY": 50 })).await, "Turned the wheel");
    assert_has(&agent.ok("scroll", json!({ "deltaY": 70 })).await, "Now at x=0 y=70");
    assert_eq!(agent.seen().await, "arc, level, untrusted wake, 50");
    agent.ok("press", json!({ "selector": "#level", "key": "a" })).await;
    assert_eq!(agent.js("document.activeElement.id").await, "level");
}
