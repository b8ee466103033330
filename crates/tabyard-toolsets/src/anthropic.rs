//! Anthropic's browser and computer toolsets.

use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::{Error, Result};
use tabyard_tools::internal::start_of;
use tabyard_tools::within;

use crate::keys;
use crate::session::{Done, Session};
use crate::step::{Arguments, Direction, Distance, Place, Step, unsupported};
use crate::toolset::member;

/// The API words their results itself, from the list of tabs alone.
const ABOUT_TABS: [&str; 4] = ["new_tab", "list_tabs", "switch_tab", "close_tab"];
const LONGEST_TAB_FIELD: usize = 2000;
const MOST_PRESSES: usize = 100;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Target {
    Coordinate { x: f64, y: f64 },
    Ref { r#ref: String },
}

pub(crate) async fn answer_browser(call: &Value, session: &mut Session<'_>) -> Result<(Vec<Value>, Done)> {
    let (id, name, input) = (member(call, "id")?, member(call, "name")?, Arguments(&call["input"]));
    session
        .use_tab(input.0["tab_id"].as_str().filter(|_| !["new_tab", "list_tabs"].contains(&name)).map(str::to_owned));
    session.perform(browser_steps(name, input)).await;
    let done = session.finish();
    let mut content = if ABOUT_TABS.contains(&name) && !done.has_failed { Vec::new() } else { blocks(&done) };
    content.extend((!done.has_failed).then(|| browser_state(&done)));
    Ok((vec![result(id, "browser", content, &done)], done))
}

pub(crate) async fn answer_computer(call: &Value, session: &mut Session<'_>) -> Result<(Vec<Value>, Done)> {
    let (id, name) = (member(call, "id")?, member(call, "name")?);
    session.perform(computer_steps(name, Arguments(&call["input"]))).await;
    session.follow_new_tab().await;
    let done = session.finish();
    Ok((vec![result(id, "computer", blocks(&done), &done)], done))
}

fn browser_steps(name: &str, input: Arguments<'_>) -> Result<Vec<Step>> {
    let place = |name| match input.get(name)? {
        Target::Coordinate { x, y } => Ok(Place::Pixels(x, y)),
        Target::Ref { r#ref } => selector(&r#ref).map(Place::Ref),
    };
    let on_target = |tool, arguments| Ok::<_, Error>(Step::Call { tool, at: Some(place("target")?), arguments });
    let element = || selector(input.0["target"]["ref"].as_str().unwrap_or_default());
    Ok(vec![match name {
        "navigate" => match input.get::<String>("url")? {
            word if word == "back" || word == "forward" => Step::go(word == "forward"),
            word if word == "reload" => Step::call("browser_reload", json!({})),
            url => Step::navigate(url),
        },
        "new_tab" => Step::call("browser_tab_open", json!({})),
        "list_tabs" => Step::call("browser_tabs", json!({})),
        "switch_tab" => Step::call("browser_tab_activate", json!({})),
        "close_tab" => Step::call("browser_tab_close", json!({})),
        "hover" | "mouse_move" => match place("target")? {
            Place::Ref(_) => on_target("browser_hover", json!({}))?,
            point => Step::mouse("move", point),
        },
        "left_mouse_down" => Step::mouse("down", place("target")?),
        "left_mouse_up" => Step::mouse("up", place("target")?),
        "left_click_drag" => Step::Drag { path: vec![place("from")?, place("target")?], modifiers: Vec::new() },
        "scroll" => scroll(place("target")?, input)?,
        "scroll_to" => Step::call("browser_scroll", json!({ "selector": element()? })),
        "form_input" => {
            let value = input.get::<Value>("value")?;
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            Step::call("browser_fill_form", json!({ "fields": [{ "selector": element()?, "value": value }] }))
        }
        "read_page" => {
            let root = input.get::<Option<String>>("ref")?.as_deref().map(selector).transpose()?;
            let arguments = json!({ "selector": root, "interactiveOnly": input.0["filter"] == "interactive" });
            Step::ReadPage { arguments, depth: input.get("depth")? }
        }
        "find" => Step::Find(input.get("query")?),
        "get_page_text" => Step::call("browser_get_content", json!({ "maxChars": 50_000 })),
        "file_upload" if input.0["document_ids"][0].is_string() => {
            return Err(unsupported("document_ids", "Give `paths`"));
        }
        "file_upload" => on_target("browser_upload_file", json!({ "paths": input.0["paths"] }))?,
        "read_console" => Step::call("browser_events", json!({ "clear": true })),
        "read_network" => Step::call("browser_requests", json!({})),
        "javascript_exec" => Step::call("browser_evaluate", json!({ "expression": input.get::<String>("text")? })),
        _ => return common_steps(name, input, || Ok((place("target")?, input.get("modifiers")?))),
    }])
}

fn computer_steps(name: &str, input: Arguments<'_>) -> Result<Vec<Step>> {
    let place = |name| {
        Ok::<_, Error>(input.get::<Option<_>>(name)?.map_or(Place::Pointer, |[x, y]: [f64; 2]| Place::Pixels(x, y)))
    };
    Ok(vec![match name {
        "mouse_move" => Step::mouse("move", place("coordinate")?),
        "left_mouse_down" => Step::mouse("down", Place::Pointer),
        "left_mouse_up" => Step::mouse("up", Place::Pointer),
        "left_click_drag" => {
            let modifiers = keys::split(input.0["text"].as_str().unwrap_or_default());
            Step::Drag { path: vec![place("start_coordinate")?, place("coordinate")?], modifiers }
        }
        "scroll" if input.0["text"].as_str().is_some_and(|keys| !keys.is_empty()) => {
            return Err(unsupported("scroll with a key held", "Scroll without `text`"));
        }
        "scroll" => scroll(place("coordinate")?, input)?,
        "cursor_position" => Step::TellPointer,
        _ => return common_steps(name, input, || Ok((place("coordinate")?, input.get("text")?))),
    }])
}

/// `aim` gives a click's place and its modifiers.
fn common_steps(
    name: &str,
    input: Arguments<'_>,
    aim: impl Fn() -> Result<(Place, Option<String>)>,
) -> Result<Vec<Step>> {
    let click = |button, count| {
        aim().map(|(at, modifiers)| Step::click(at, button, count, keys::split(&modifiers.unwrap_or_default())))
    };
    Ok(vec![match name {
        "left_click" => click("left", 1)?,
        "double_click" => click("left", 2)?,
        "triple_click" => click("left", 3)?,
        "right_click" => click("right", 1)?,
        "middle_click" => click("middle", 1)?,
        "type" => Step::Type(input.get("text")?),
        "key" => return presses(&input.get::<String>("text")?, input.get::<Option<_>>("repeat")?.unwrap_or(1)),
        "wait" => Step::Wait(input.get("duration")?),
        "screenshot" => Step::Screenshot,
        "zoom" => Step::Zoom(input.get("region")?),
        "hold_key" => return Err(unsupported(name, "Use `key` with `repeat`")),
        _ => return Err(unsupported(name, "Use another action")),
    }])
}

fn presses(sequence: &str, repeat: usize) -> Result<Vec<Step>> {
    let chords = Vec::from_iter(sequence.split_whitespace().map(|chord| keys::chord(keys::split(chord))));
    let count = within("The number of presses", chords.len().saturating_mul(repeat), 1, MOST_PRESSES)?;
    Ok(chords.into_iter().cycle().take(count).map(Step::Press).collect())
}

fn scroll(at: Place, input: Arguments<'_>) -> Result<Step> {
    let notches = input.get::<Option<f64>>("scroll_amount")?.unwrap_or(3.0);
    Ok(Step::Scroll { at: Some(at), by: input.get::<Direction>("scroll_direction")?.by(Distance::Notches, notches) })
}

/// The model is shown `e7`, and is trained on `ref_7`.
fn selector(reference: &str) -> Result<String> {
    let number = reference.trim_start_matches(['@', 'r', 'e', 'f', '_', '=']).parse::<u64>();
    number
        .map(|number| format!("@e{number}"))
        .map_err(|_| Error::invalid("That is no ref", "Give one from read_page, such as e7"))
}

/// An error's content may only be text.
fn blocks(done: &Done) -> Vec<Value> {
    let picture = done.picture.iter().filter(|_| !done.has_failed).map(|picture| {
        json!({ "type": "image", "source": { "type": "base64", "media_type": picture.media_type, "data": picture.bytes } })
    });
    let text = Some(done.text()).filter(|text| !text.is_empty()).map(|text| json!({ "type": "text", "text": text }));
    picture.chain(text).collect()
}

fn browser_state(done: &Done) -> Value {
    let one_line =
        |text: &str| start_of(&text.replace(|c: char| c.is_control() || c.is_whitespace(), " "), LONGEST_TAB_FIELD);
    // The API demands exactly one.
    let active = done.tabs.iter().position(|tab| tab.active).unwrap_or(0);
    let tabs = done.tabs.iter().enumerate().map(|(at, tab)| {
        json!({ "tab_id": tab.id, "title": one_line(&tab.title), "url": one_line(&tab.url), "active": at == active })
    });
    let mut state = json!({ "type": "browser_state", "tabs": Value::from_iter(tabs) });
    if !done.opened_tabs.is_empty() {
        state["state_changes"] =
            done.opened_tabs.iter().map(|id| json!({ "type": "tab_opened", "tab_id": id })).collect();
    }
    state
}

fn result(id: &str, toolset: &str, content: Vec<Value>, done: &Done) -> Value {
    json!({ "type": "tool_result", "tool_use_id": id, "toolset_name": toolset, "content": content, "is_error": done.has_failed })
}
