//! The vendors' own sets of actions.

use std::process::Stdio;
use std::sync::Mutex;

use serde_json::{Value, json};
use tabyard::action::Bytes;
use tabyard::toolsets::Toolset::{AnthropicBrowser, AnthropicComputer, Gemini, OpenAi};
use tabyard::toolsets::{Adapter, Confirm, Toolset};
use tabyard::{ErrorCode, async_trait};

use crate::stand_in;
use crate::support::{Agent, Page, ScriptedModel, Shell, Site, assert_has, assert_lacks, in_time, value_of};

/// Each control is 200 by 100 CSS pixels, and they stand one under another from the top left.
const FORM: &str = "<title>Form</title><style>body { margin: 0; height: 3000px } \
    body > * { display: block; box-sizing: border-box; width: 200px; height: 100px }</style>\
    <input aria-label=Name id=who value=old><input aria-label=Password id=secret type=password>\
    <button onclick='tell(`${event.shiftKey ? `shift` : `plain`}-${who.value}`)'>Save</button>\
    <button onclick='tell(`asked-${prompt(`Why?`)}`)'>Ask</button><a href=popup target=_blank>More</a><a href=rows>Rows</a>";

async fn adapter_on_the_form() -> (Agent, Adapter) {
    let agent = Agent::on(FORM).await;
    agent.site.serve("popup", "<title>Popup</title><body style='background: blue'>");
    agent.site.serve("rows", Page::attachment("rows.csv", "a,b"));
    let adapter = Adapter::new(&agent.tools);
    (agent, adapter)
}

fn picture(data: &Value) -> image::RgbImage {
    let encoded = data.as_str().unwrap().trim_start_matches("data:image/png;base64,");
    image::load_from_memory(&serde_json::from_value::<Bytes>(encoded.into()).unwrap()).unwrap().into_rgb8()
}

async fn use_anthropics(adapter: &Adapter, toolset: Toolset, name: &str, input: Value) -> Value {
    let call = json!({ "type": "tool_use", "id": "toolu_1", "name": name, "input": input });
    let [result] = adapter.answer(toolset, &call).await.unwrap().try_into().unwrap();
    assert_eq!([&result["type"], &result["tool_use_id"]], ["tool_result", "toolu_1"]);
    result
}

#[tokio::test]
async fn anthropics_browser_toolset_works_by_refs_and_reports_its_tabs() {
    let (agent, adapter) = adapter_on_the_form().await;
    let act = async |name, input| {
        let result = use_anthropics(&adapter, AnthropicBrowser, name, input).await;
        assert_eq!((&result["is_error"], &result["toolset_name"]), (&json!(false), &json!("browser")), "{result}");
        result["content"].clone()
    };
    let find = async |query| {
        let found = act("find", json!({ "query": query })).await;
        json!({ "type": "ref", "ref": value_of(found[0]["text"].as_str().unwrap(), "ref").replace('e', "ref_") })
    };
    act("form_input", json!({ "target": find("the name field").await, "value": "Ada" })).await;
    act("left_click", json!({ "target": find("password box").await })).await;
    act("type", json!({ "text": "canary secret" })).await;
    act("left_click", json!({ "target": find("save button").await, "modifiers": "shift" })).await;
    agent.site.told("shift-Ada").await;
    let page = act("read_page", json!({ "filter": "interactive" })).await[0]["text"].to_string();
    assert_has(&page, "<untrusted id=");
    assert_lacks(&page, "canary");
    assert_eq!(agent.js("secret.value.length").await, 13);

    let state = act("left_click", json!({ "target": find("More").await })).await[1].take();
    let popup = &state["tabs"][1]["tab_id"];
    assert_eq!(state["state_changes"], json!([{ "type": "tab_opened", "tab_id": popup }]));
    let [state] = &act("switch_tab", json!({ "tab_id": popup })).await.as_array().unwrap().clone()[..] else {
        panic!()
    };
    assert_eq!((&state["tabs"][1]["active"], state.get("state_changes")), (&json!(true), None));
    act("close_tab", json!({ "tab_id": popup })).await;

    for (name, input, words) in [
        ("navigate", json!({ "url": "file:///etc/passwd" }), "[BLOCKED]"),
        ("left_click", json!({ "target": { "type": "ref", "ref": "button" } }), "no ref"),
        ("zoom", json!({ "region": [9, 9, 1, 1] }), "region is empty"),
        ("wait", json!({ "duration": -1 }), "0 to 30"),
        ("hold_key", json!({ "text": "a", "duration": 1 }), "[UNSUPPORTED]"),
    ] {
        let result = use_anthropics(&adapter, AnthropicBrowser, name, input).await;
        assert!(result["is_error"] == true && result["content"].as_array().unwrap().len() == 1, "{result}");
        assert_has(result["content"][0]["text"].as_str().unwrap(), words);
    }
    let recorded = agent.call("trace", json!({ "action": "save", "path": "trace.html" })).await;
    assert_lacks(&std::fs::read_to_string(&recorded.files[0].path).unwrap(), "canary");
}

#[tokio::test]
async fn points_are_those_of_the_screenshot_and_keys_reach_the_caret_and_a_dialog() {
    let (agent, adapter) = adapter_on_the_form().await;
    // Its screenshots are of half this size.
    agent.ok("resize", json!({ "width": 2732, "height": 700 })).await;
    let act = async |name, input| use_anthropics(&adapter, AnthropicComputer, name, input).await["content"][0].take();
    assert_eq!(picture(&act("screenshot", json!({})).await["source"]["data"]).dimensions(), (1366, 350));
    act("left_click", json!({ "coordinate": [90, 25] })).await;
    act("key", json!({ "text": "ctrl+A" })).await;
    act("type", json!({ "text": "Aa" })).await;
    act("key", json!({ "text": "Left" })).await;
    act("type", json!({ "text": "d" })).await;
    act("mouse_move", json!({ "coordinate": [50, 125] })).await;
    assert_eq!(act("cursor_position", json!({})).await["text"], "X=50,Y=125");
    act("left_click", json!({})).await;
    agent.site.told("plain-Ada").await;
    assert_eq!(
        picture(&act("zoom", json!({ "region": [0, 0, 20, 10] })).await["source"]["data"]).dimensions(),
        (160, 80)
    );

    assert_has(&act("left_click", json!({ "coordinate": [50, 175] })).await.to_string(), "Press the key `y`");
    act("type", json!({ "text": "because" })).await;
    assert_has(&act("key", json!({ "text": "Return" })).await.to_string(), "[DIALOG_OPEN]");
    act("key", json!({ "text": "y" })).await;
    agent.site.told("asked-because").await;
    let downloaded = act("left_click", json!({ "coordinate": [10, 255] })).await.to_string();
    assert!(downloaded.contains("has been saved") && !downloaded.contains("browser_"), "{downloaded}");
    assert_eq!(std::fs::read(agent.path(".tabyard/artifacts/rows.csv")).unwrap(), b"a,b");
    act("scroll", json!({ "scroll_direction": "down", "scroll_amount": 2, "coordinate": [500, 100] })).await;
    assert_eq!(agent.js("scrollY").await, 200);
}

struct Person(Mutex<Vec<bool>>);

#[async_trait]
impl Confirm for Person {
    async fn confirm(&self, question: &str) -> bool {
        assert_eq!(question, "It may buy something.");
        self.0.lock().unwrap().remove(0)
    }
}

#[tokio::test]
async fn openais_and_geminis_calls_get_a_screenshot_and_a_flagged_one_waits_for_a_person() {
    let (agent, adapter) = adapter_on_the_form().await;
    let checks = json!([{ "id": "s1", "code": "malicious_instructions", "message": "It may buy something." }]);
    let save = json!({ "type": "click", "button": "left", "x": 100, "y": 250 });
    let openais = json!({ "type": "computer_call", "call_id": "c1", "action": save, "pending_safety_checks": checks });
    let decision = json!({ "decision": "require_confirmation", "explanation": "It may buy something." });
    let geminis = json!({ "id": "g1", "name": "click", "args": { "x": 78, "y": 347, "safety_decision": decision } });
    let asking = Adapter::new(&agent.tools).with_confirmation(Person(vec![false, false, true, true].into()));
    for adapter in [&adapter, &asking] {
        for (toolset, call) in [(OpenAi, &openais), (Gemini, &geminis)] {
            assert_eq!(adapter.answer(toolset, call).await.unwrap_err().code(), ErrorCode::Blocked);
        }
    }
    assert_eq!(agent.site.hits("told/plain-old"), 0);
    assert_eq!(asking.answer(OpenAi, &openais).await.unwrap()[0]["acknowledged_safety_checks"], checks);
    let response = asking.answer(Gemini, &geminis).await.unwrap()[0]["functionResponse"].take();
    assert_eq!([&response["id"], &response["response"]["safety_acknowledgement"]], ["g1", "true"]);
    assert_eq!(agent.site.hits("told/plain-old"), 2);

    let gemini = async |name, args| adapter.answer(Gemini, &json!({ "name": name, "args": args })).await.unwrap();
    gemini("type_text_at", json!({ "x": 78, "y": 70, "text": "Eve" })).await;
    gemini("key_down", json!({ "key": "Shift" })).await;
    gemini("click", json!({ "x": 78, "y": 347 })).await;
    agent.site.told("shift-Eve").await;
    gemini("key_up", json!({ "key": "Shift" })).await;
    let refused = gemini("navigate", json!({ "url": "file:///etc/passwd" })).await[0]["functionResponse"].take();
    assert_has(refused["response"]["error"].as_str().unwrap(), "[BLOCKED]");
    assert_eq!(picture(&refused["parts"][0]["inlineData"]["data"]).dimensions(), (1280, 720));

    let openai = async |actions| adapter.answer(OpenAi, &json!({ "call_id": "c2", "actions": actions })).await.unwrap();
    let items = openai(json!([{ "type": "click", "x": 100, "y": 150 }, { "type": "type", "text": "1234" }])).await;
    let masked = picture(&items[0]["output"]["image_url"]);
    assert!((5..195).all(|x| masked[(x, 150)] == masked[(100, 120)]), "the password's dots show");
    let items = openai(json!([{ "type": "click", "x": 10, "y": 410 }, { "type": "screenshot" }])).await;
    assert_eq!(picture(&items[0]["output"]["image_url"])[(600, 300)].0, [0, 0, 255]);
    assert_has(items[1]["content"].as_str().unwrap(), "The screen now shows that tab.");
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_the_python_drivers_work_inside_anthropics_own_tool_runner() {
    let (shell, site, mut model) = (Shell::new(), Site::start().await, ScriptedModel::start().await);
    let mut python = shell.python("tests/python/toolsets_in_sdk.py");
    let python =
        python.env("ANTHROPIC_BASE_URL", model.origin()).env("ANTHROPIC_API_KEY", "key").stdout(Stdio::piped());
    let python = python.spawn().unwrap();
    let point = json!({ "type": "coordinate", "x": 100, "y": 250 });
    let mut asked = model.asked().await;
    assert_eq!(asked.body["tools"][0]["type"], "browser_toolset_20260801");
    for (toolset, name, input, expected) in [
        (
            "browser",
            "navigate",
            json!({ "url": site.serve("index", Page::html(FORM).status(404)) }),
            "— Form (HTTP 404)",
        ),
        ("browser", "left_click", json!({ "target": point }), r#""title":"Form""#),
        ("browser", "read_page", json!({}), r#"button \"Save\""#),
        ("browser", "screenshot", json!({}), "iVBORw0KGgo"),
        ("browser", "navigate", json!({ "url": "file:///etc/passwd" }), r#"[BLOCKED]"#),
        ("browser", "navigate", json!({ "url": site.serve("rows", Page::attachment("a.csv", "a")) }), "been saved"),
        ("browser", "new_tab", json!({}), "tab_opened"),
        ("browser", "list_tabs", json!({}), "about:blank"),
        ("computer", "mouse_move", json!({ "coordinate": [3, 4] }), "Moved"),
        ("computer", "cursor_position", json!({}), "X=3,Y=4"),
    ] {
        let call =
            json!({ "type": "tool_use", "id": "toolu_1", "toolset_name": toolset, "name": name, "input": input });
        asked.respond(message(call, "tool_use"));
        asked = model.asked().await;
        let result = &asked.body["messages"].as_array().unwrap().last().unwrap()["content"][0];
        assert_has(&result.to_string(), expected);
        assert_eq!(result["is_error"] == true, ["[BLOCKED]", "been saved"].contains(&expected), "{result}");
    }
    asked.respond(message(json!({ "type": "text", "text": "Saved." }), "end_turn"));
    let output = in_time("the runner", python.wait_with_output()).await.unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "Saved.\nBLOCKED\nBLOCKED\n1\n");
    site.told("plain-old").await;
}

pub(crate) fn message(block: Value, stop_reason: &str) -> axum::response::Response {
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message = json!({ "type": "message", "id": "m", "model": "m", "role": "assistant", "content": [block], "stop_reason": stop_reason, "usage": usage });
    stand_in::json(200, message)
}
