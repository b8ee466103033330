//! The page itself, in the person's own browser.

use serde_json::json;
use tabyard::agent::{Phase, StopReason};

use super::view_of;
use crate::agent::{Bench, ends};
use crate::support::{Agent, assert_has, assert_lacks, eventually};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[tokio::test]
async fn a_second_browser_takes_control_types_and_resumes() {
    let (mut bench, person) = (Bench::new(|config| config).await, Agent::new().await);
    let site = bench.caller.site.clone();
    let page = format!(
        "<title>{MARKUP}</title><body style='margin: 0; height: 3000px' onscroll='tell(`scrolled`)'>
        <style>input {{ position: fixed; width: 100%; height: 50% }}</style>
        <input aria-label=Captcha oninput='tell(value)' onchange='confirm(`Sure?`) && tell(`sure`)'>"
    );
    let run = bench.start_on(&page).await;
    bench.model.asked().await.call("browser_hover", json!({ "note": MARKUP, "selector": "[aria-label=Captcha]" }));
    let thinking = bench.model.asked().await;

    let (_view, url) = view_of(&bench.caller.tools).await;
    person.ok("navigate", json!({ "url": url })).await;
    let sees = async |selector: &str| person.ok("wait_for_selector", json!({ "selector": selector })).await;
    sees("#tabs button").await;
    sees("#steps .call").await;
    assert_eq!(
        person.js("[tabs.textContent, steps.children[2].textContent, document.images.length]").await,
        json!([MARKUP, MARKUP, 0])
    );
    let click_at = async |height: f64| {
        let place = format!(
            "(box => ({{ x: box.x + box.width / 2, y: box.y + box.height * {height} }}))(stage.firstElementChild.getBoundingClientRect())"
        );
        person.ok("click", person.js(&place).await).await
    };
    click_at(0.25).await;
    person.click("Cancel").await;
    click_at(0.25).await;
    person.click("Pause and take over").await;
    sees("text=You have control").await;
    thinking.call("browser_type", json!({ "selector": "[aria-label=Captcha]", "text": "stale" }));
    eventually("the pause", async || run.status().phase == Phase::Paused).await;

    click_at(0.25).await;
    for key in ["T", "é", "x", "Backspace", "a"] {
        person.ok("press", json!({ "key": key })).await;
    }
    site.told("T%C3%A9a").await;
    person.ok("press", json!({ "key": "Tab" })).await;
    sees("text=Sure?").await;
    person.click("OK").await;
    site.told("sure").await;
    sees("#keys:enabled").await;
    let wheel =
        tabyard::action::UseMouse::new(tabyard::action::MouseEvent::Wheel, tabyard::outcome::Point::new(400.0, 300.0));
    person.browser.run(wheel.delta(tabyard::outcome::Point::new(0.0, 200.0))).await.unwrap();
    site.told("scrolled").await;

    assert!(!bench.model.is_asked());
    person.click("Resume agent").await;
    let afresh = bench.model.asked().await;
    ["A person has just used the browser", "]: Téa"].iter().for_each(|words| assert_has(&afresh.words(), words));
    assert_lacks(&afresh.words(), "stale");
    afresh.finish("completed", "Done.");
    ends(&run, StopReason::Completed, "Done.").await;
    sees("text=COMPLETED: Done.").await;
}
