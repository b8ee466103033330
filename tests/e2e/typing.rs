//! A fill does what typing would.

use serde_json::json;
use tabyard::ErrorCode::InvalidArgument;

use crate::support::{Agent, assert_has};

async fn fill(agent: &Agent, selector: &str, text: &str) -> String {
    agent.ok("type", json!({ "selector": selector, "text": text })).await
}

#[tokio::test]
async fn keys_come_wherever_the_page_listens_and_a_line_break_is_never_one() {
    let long = "word ".repeat(2000);
    for listener in ["field", "document.body", "window"] {
        let page = format!(
            "<textarea id=field></textarea><script>{listener}.addEventListener('keyup', ({{ key }}) => seen.push(key))</script>"
        );
        let agent = Agent::on(&page).await;
        for (text, keys) in [("aЖ😀", "a, Ж, 😀"), ("a\nb", "Shift"), (&long, "Shift")] {
            agent.js("seen.length = 0").await;
            fill(&agent, "#field", text).await;
            assert_eq!((agent.seen().await.as_str(), agent.js("field.value").await), (keys, json!(text)), "{listener}");
        }
    }
}

#[tokio::test]
async fn a_mask_that_keeps_its_own_digits_loses_the_old_ones() {
    let agent = Agent::on(
        "<input id=mobile><script>let digits = ''; mobile.onkeydown = (event) => {
            digits = event.key === 'Backspace' ? digits.slice(0, -1) : digits + event.key.replace(/\\D/g, '');
            event.preventDefault(); mobile.value = digits.replace(/\\d{3}(?=\\d)/g, '$& ') }</script>",
    )
    .await;
    for (text, shown) in [("555010", "555 010"), ("1234", "123 4"), ("1234", "123 4")] {
        assert_has(&fill(&agent, "#mobile", text).await, &format!("The field now holds:\n{shown}"));
        assert_eq!(agent.js("digits").await, text);
    }
}

#[tokio::test]
async fn a_fill_goes_on_into_the_empty_boxes_of_a_code_and_into_no_other_field() {
    let agent = Agent::on(
        "<input id=a maxlength=1><input id=b maxlength=1><input id=word type=password><input id=note><script>onkeyup = () => {};
        a.oninput = () => b.focus(); word.oninput = () => word.value.length === 3 && note.focus()</script>",
    )
    .await;
    fill(&agent, "#a", "42").await;
    fill(&agent, "#word", "hunter2").await;
    assert_eq!(agent.js("[a.value, b.value, word.value.length, note.value]").await, json!(["4", "2", 3, ""]));
}

#[tokio::test]
async fn change_comes_once_with_the_fill_and_blur_when_a_press_would_bring_it() {
    let agent = Agent::on(
        "<input id=sum onchange=\"seen.push(`change ${event.isTrusted}`); value = Number(value).toFixed(2)\"
            onblur=\"seen.push('blur'); pay.disabled = false\"><button id=pay disabled>Pay</button>",
    )
    .await;
    assert_has(&fill(&agent, "#sum", "5").await, "The field now holds:\n5.00");
    assert_eq!(
        (agent.seen().await.as_str(), agent.js("document.activeElement.id").await),
        ("change true", json!("sum"))
    );
    agent.ok("click", json!({ "selector": "#pay" })).await;
    assert_eq!(agent.seen().await, "change true, blur, pay");
}

#[tokio::test]
async fn a_drawn_slider_is_stepped_to_its_number_or_says_how_near_it_came() {
    let agent = Agent::on(
        "<div id=knob role=slider tabindex=0 aria-valuemin=0 aria-valuemax=2000 aria-valuenow=10>.</div><script>
        knob.onkeydown = ({ key }) => (knob.ariaValueNow = Math.min(2000,
            +knob.ariaValueNow + ({ ArrowRight: 2, ArrowLeft: -2, PageUp: 100, PageDown: -100 }[key] ?? 0)))</script>",
    )
    .await;
    for number in ["1234", "6"] {
        fill(&agent, "#knob", number).await;
        assert_eq!(agent.js("knob.ariaValueNow").await, number);
    }
    assert_has(&fill(&agent, "#knob", "8.5").await, "The field now holds:\n8");
    assert_has(
        &agent.fails(InvalidArgument, "type", json!({ "selector": "#knob", "text": "2001" })).await,
        "from 0 to 2000",
    );
}

#[tokio::test]
async fn the_keys_that_move_the_focus_say_where_it_is() {
    let agent = Agent::on("<input id=one aria-label=One><button>Two</button>").await;
    fill(&agent, "#one", "a").await;
    assert_has(&agent.ok("press", json!({ "key": "Tab" })).await, "+ button \"Two\" [focused]");
}
