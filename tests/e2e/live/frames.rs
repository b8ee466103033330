//! What the pictures show, and what taking them costs whoever drives.

use image::RgbImage;
use serde_json::json;
use tabyard::action::Glance;

use super::{Viewer, view_of};
use crate::support::{Agent, Page, Site, assert_has, eventually, let_pass, quiet};

/// Only a sensitive field has red in it, and a blue mark lies beside each. Some pages insist on their colours.
const ROW: &str = "<body style=margin:0><div style='display: flex; margin-bottom: 100px'>
    <div style='width: 60px; background: blue'></div>
    <input autocomplete=cc-number value=4242424242424242 style='height: 50px; border: 0; color: red; background: #f44'></div>
    <style>div:nth-of-type(3n) input { color: black !important; background: none !important }</style>";

fn is_red(pixel: [u8; 3]) -> bool {
    matches!(pixel, [171..=255, 0..110, 0..110])
}

fn is_blue(pixel: [u8; 3]) -> bool {
    matches!(pixel, [0..60, 0..60, 200..=255])
}

fn count(picture: &RgbImage, is_it: impl Fn([u8; 3]) -> bool) -> usize {
    picture.pixels().filter(|pixel| is_it(pixel.0)).count()
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_a_card_field_is_covered_in_every_frame_while_the_page_scrolls_and_changes() {
    let agent = Agent::new().await;
    agent.site.serve("row", ROW);
    // Another origin of the same site shares the page's process, but is not drawn while it is out of view.
    let neighbour = Site::start().await.serve("row", ROW);
    let page = format!(
        "{ROW}<iframe src=$OTHER/row></iframe><p id=host></p><embed type=text/html src=row>{}<iframe src=$OTHER/row></iframe><iframe src=row></iframe><iframe src={neighbour}></iframe>{ROW}
        <script>
        const row = {}, root = host.attachShadow({{ mode: 'closed' }});
        let frames = 0;
        (function move() {{
            if (frames % 45 === 0) root.innerHTML = row;
            scrollTo(0, Math.abs(frames++ * 7 % 2400 - 1200));
            requestAnimationFrame(move);
        }})();
        </script>",
        ROW.repeat(6),
        json!(ROW)
    );
    agent.open(&*page.replace("cc-number", "off")).await;
    let plain = agent.browser.screenshot().await.unwrap().bytes;
    assert!(count(&image::load_from_memory(&plain).unwrap().into_rgb8(), is_red) > 1000, "the test cannot see a field");
    agent.open(page.as_str()).await;

    let (_view, url) = view_of(&agent.tools).await;
    let (mut viewer, mut places) = (Viewer::at(&url).await, std::collections::HashSet::new());
    for number in 0..24 {
        let picture = viewer.picture().await;
        assert_eq!(count(&picture, is_red), 0, "picture {number}");
        let is_marked = |y: u32| is_blue(picture[(30, y)].0);
        let lines: Vec<_> =
            (8..picture.height() - 8).filter(|y| [y - 8, *y, y + 8].into_iter().all(is_marked)).collect();
        for y in &lines {
            let shades = (72..190).map(|x| picture[(x, *y)].0[1]);
            assert!(shades.clone().max().unwrap() - shades.min().unwrap() < 16, "picture {number} shows text at {y}");
        }
        places.extend(lines.first().copied());
        match number {
            6 => drop(agent.open(page.as_str()).await),
            // From here on the frames are streamed.
            10 => viewer.send(json!({ "type": "take" })).await,
            17 => viewer.send(json!({ "type": "reload" })).await,
            _ => {}
        }
    }
    assert!(places.len() >= 5, "the page did not scroll: {places:?}");
}

#[tokio::test]
async fn a_slow_pages_own_frame_is_shown_with_only_its_field_covered() {
    let agent = Agent::light().await;
    agent.site.serve("row", ROW);
    let slow = "function slow() { for (const end = Date.now() + 250; Date.now() < end;); requestAnimationFrame(slow) }";
    agent.open(&*format!("<iframe src=row onload='requestAnimationFrame({slow})'></iframe>")).await;
    let mut image = None;
    eventually("a picture", async || {
        image = agent.browser.run(Glance::new()).await.unwrap().value.image;
        image.is_some()
    })
    .await;
    let picture = image::load_from_memory(&image.unwrap().bytes).unwrap().into_rgb8();
    assert!(count(&picture, is_blue) > 1000, "the whole frame is covered");
    assert_eq!(count(&picture, is_red), 0);
}

#[tokio::test]
async fn looking_on_takes_nothing_from_whoever_drives() {
    let agent = Agent::with(quiet().set("dialog_policy", "auto_accept").set("idle_timeout", 120)).await;
    let glance = async || agent.browser.run(Glance::new()).await;
    assert!(glance().await.unwrap().value.tabs.is_empty() && !agent.browser.is_open());

    agent.site.serve("gate", Page::html("").held());
    agent.open("<script>fetch('gate').then(() => alert('Late')).then(() => tell('alerted'))</script>").await;
    agent.site.release();
    agent.site.told("alerted").await;
    let mut progress = agent.browser.progress();
    eventually("a picture", async || glance().await.unwrap().value.image.is_some()).await;
    assert!(futures_util::FutureExt::now_or_never(progress.next()).is_none());
    assert_has(&agent.ok("snapshot", json!({})).await, "A dialog was accepted without you");

    let (_view, url) = view_of(&agent.tools).await;
    let mut viewer = Viewer::at(&url).await;
    viewer.picture().await;
    for _ in 0..2 {
        agent.open("<body style='margin: 0; height: 3000px' onclick='document.title++'><title>0</title>").await;
        assert_has(&agent.ok("screenshot", json!({ "fullPage": true })).await, "x3000");
        agent.ok("click", json!({ "x": 9, "y": 9 })).await;
        assert_eq!(agent.js("[innerHeight, document.title]").await, json!([720, "1"]));
    }
    let_pass(70).await;
    let _ = glance().await;
    let_pass(70).await;
    viewer.told(r#""presence":"asleep""#).await;
    assert!(glance().await.unwrap().value.tabs.is_empty() && !agent.browser.is_open());
}
