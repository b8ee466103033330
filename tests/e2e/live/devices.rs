//! The view on a phone, and by keyboard alone.

use serde_json::{Value, json};

use super::input::BANDS;
use super::person::Person;
use crate::support::{Agent, eventually};

impl Person {
    /// Each finger's places in turn. The fingers come down a second before they move if they rest.
    async fn touch(&self, places: &[&[&Value]], rests: bool) {
        let began = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64() - f64::from(u8::from(rests));
        for (at, fingers) in places.iter().chain([&&[][..]]).enumerate() {
            let points =
                Vec::from_iter(fingers.iter().zip(0..).map(|(it, id)| json!({ "x": it["x"], "y": it["y"], "id": id })));
            let kind = if at == 0 {
                "touchStart"
            } else if points.is_empty() {
                "touchEnd"
            } else {
                "touchMove"
            };
            let timestamp = began + if rests && at > 0 { 1.0 } else { 0.01 * at as f64 };
            self.send(
                "Input.dispatchTouchEvent",
                json!({ "type": kind, "touchPoints": points, "timestamp": timestamp }),
            )
            .await;
        }
    }
}

#[tokio::test]
async fn fingers_tap_drag_scroll_and_zoom() {
    let page = format!(
        "{BANDS}<body style='height: 3000px' onscroll='scrollY > 200 && tell(`scrolled`)'><button onclick='tell(`tapped`)'>Tap</button>
        <input type=range value=0 onchange='value > 90 && tell(`dragged`)'>"
    );
    let agent = Agent::on(&page).await;
    for _ in 0..12 {
        agent.ok("hover", json!({ "selector": "button" })).await;
    }
    let (person, _view) = Person::in_control_of(&agent).await;
    person.0.unobserved("emulate", json!({ "device": "iPhone 15" })).await;
    person.until("steps.scrollTop > 0 && steps.scrollHeight - steps.scrollTop - steps.clientHeight < 2").await;
    person.touch(&[&[&person.place_of(200, 50).await]], false).await;
    agent.site.told("tapped").await;
    let [start, middle, end] =
        [person.place_of(8, 150).await, person.place_of(200, 150).await, person.place_of(398, 150).await];
    person.touch(&[&[&start], &[&middle], &[&end]], true).await;
    agent.site.told("dragged").await;

    let [low, middle, high] =
        [person.place_of(800, 600).await, person.place_of(800, 400).await, person.place_of(800, 100).await];
    person.touch(&[&[&low], &[&middle], &[&high]], false).await;
    agent.site.told("scrolled").await;
    let [left, right, far_left, far_right] = [540, 740, 340, 940].map(|x| person.place_of(x, 360));
    let places = [left.await, right.await, far_left.await, far_right.await];
    person.touch(&[&[&places[0], &places[1]], &[&places[2], &places[3]]], false).await;
    person.until("Math.abs(picture.getBoundingClientRect().width / picture.offsetWidth - 3) < 0.1").await;

    person.0.unobserved("resize", json!({ "width": 852, "height": 393 })).await;
    person.until("picture.offsetHeight > 250 && document.documentElement.scrollWidth <= innerWidth").await;
    assert_eq!(agent.site.hits("told/tapped"), 1);
}

#[tokio::test]
async fn the_keyboard_alone_answers_dialogs_and_goes_back() {
    let agent = Agent::light().await;
    agent.ok("navigate", json!({ "url": agent.site.serve("first", "<title>First</title>") })).await;
    agent.open("<title>Second</title><input autofocus onkeydown=\"event.key === 'p' ? tell(prompt('Name?', 'x')) : tell(event.key + confirm('Sure?'))\">").await;
    let (person, _view) = Person::in_control_of(&agent).await;
    for (key, focus, answer, fact) in [
        ("p", "answer", "A d a Enter", "Ada"),
        ("c", "accept", "Escape", "cfalse"),
        ("d", "accept", "Shift+Tab Enter", "dfalse"),
    ] {
        person.press(key).await;
        person.until(&format!("document.activeElement.id === '{focus}'")).await;
        person.press(answer).await;
        agent.site.told(fact).await;
        person.until("document.activeElement.id === 'keys'").await;
    }
    person.press("F5").await;
    eventually("the reload", async || agent.site.hits("index") == 2).await;
    person.press("Shift+Escape Tab Tab Enter").await;
    person.until("tabs.textContent === 'First'").await;
}
