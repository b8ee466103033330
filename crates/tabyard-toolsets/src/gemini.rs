//! Gemini's computer use, with the functions of both its generations.

use serde_json::{Value, json};
use tabyard_core::{Error, Result};

use crate::keys;
use crate::session::{Done, Session};
use crate::step::{Arguments, Direction, Distance, Place, Step, unsupported};
use crate::toolset::member;

/// In thousandths of the screen.
const USUAL_SCROLL: f64 = 800.0;

/// Any decision but `regular` is taken to need a person.
pub(crate) fn question(call: &Value) -> Option<String> {
    let decision = call["args"].get("safety_decision").filter(|it| !it.is_null() && it["decision"] != "regular")?;
    Some(decision["explanation"].as_str().unwrap_or("Gemini has flagged this action.").to_owned())
}

pub(crate) async fn answer(call: &Value, session: &mut Session<'_>) -> Result<(Vec<Value>, Done)> {
    let name = member(call, "name")?;
    session.perform(steps(name, Arguments(&call["args"]))).await;
    session.follow_new_tab().await;
    let (picture, done) = (session.final_screenshot().await?, session.finish());
    let url = done.tabs.iter().find(|tab| tab.active).map_or("about:blank", |tab| &tab.url);
    let mut response = json!({ "url": url });
    if done.has_news {
        response[if done.has_failed { "error" } else { "output" }] = done.text().into();
    }
    if question(call).is_some() {
        response["safety_acknowledgement"] = "true".into();
    }
    let parts = json!([{ "inlineData": { "mimeType": picture.media_type, "data": picture.bytes } }]);
    let mut answer = json!({ "name": name, "response": response, "parts": parts });
    if let Some(id) = call["id"].as_str() {
        answer["id"] = id.into();
    }
    Ok((vec![json!({ "functionResponse": answer })], done))
}

fn steps(name: &str, arguments: Arguments<'_>) -> Result<Vec<Step>> {
    let place_in = |x, y| Ok::<_, Error>(Place::Thousandths(arguments.get(x)?, arguments.get(y)?));
    let place = || place_in("x", "y");
    let click = |button, count| place().map(|at| Step::click(at, button, count, Vec::new()));
    let scroll = |at| {
        let amount = arguments.get::<Option<f64>>("magnitude")?.unwrap_or(USUAL_SCROLL);
        Ok::<_, Error>(Step::Scroll {
            at,
            by: arguments.get::<Direction>("direction")?.by(Distance::Thousandths, amount),
        })
    };
    let key = || arguments.get::<String>("key").map(|name| keys::key(&name));
    let typing = |mut steps: Vec<Step>| {
        steps.push(Step::Type(arguments.get("text")?));
        let presses_enter = arguments.0["press_enter"].as_bool().unwrap_or(name == "type_text_at");
        steps.extend(presses_enter.then(|| Step::Press("Enter".to_owned())));
        Ok(steps)
    };
    Ok(vec![match name {
        "open_web_browser" | "take_screenshot" => return Ok(Vec::new()),
        "navigate" => Step::navigate(arguments.get("url")?),
        "go_back" | "go_forward" => Step::go(name == "go_forward"),
        "click" | "click_at" => click("left", 1)?,
        "double_click" => click("left", 2)?,
        "triple_click" => click("left", 3)?,
        "middle_click" => click("middle", 1)?,
        "right_click" => click("right", 1)?,
        "move" | "hover_at" => Step::mouse("move", place()?),
        "mouse_down" => Step::mouse("down", place()?),
        "mouse_up" => Step::mouse("up", place()?),
        "drag_and_drop" => {
            Step::Drag { path: vec![place()?, place_in("destination_x", "destination_y")?], modifiers: Vec::new() }
        }
        "scroll" | "scroll_at" => scroll(Some(place()?))?,
        "scroll_document" => scroll(None)?,
        "type" => return typing(Vec::new()),
        "type_text_at" if arguments.0["clear_before_typing"] == false => return typing(vec![click("left", 1)?]),
        "type_text_at" => {
            let [select, delete] = ["ControlOrMeta+a", "Delete"].map(|chord| Step::Press(chord.to_owned()));
            return typing(vec![click("left", 1)?, select, delete]);
        }
        "hotkey" | "key_combination" => Step::Press(keys::chord(match arguments.get::<Vec<String>>("keys") {
            Ok(names) => names.iter().map(|name| keys::key(name)).collect(),
            Err(_) => keys::split(&arguments.get::<String>("keys")?),
        })),
        "press_key" => Step::Press(key()?),
        "key_down" | "key_up" => Step::Hold { key: key()?, is_down: name == "key_down" },
        "wait" => Step::Wait(arguments.get::<Option<f64>>("seconds")?.unwrap_or(1.0)),
        "wait_5_seconds" => Step::Wait(5.0),
        "search" => return Err(unsupported(name, "Navigate to a search engine")),
        _ => return Err(unsupported(name, "Use another action")),
    }])
}
