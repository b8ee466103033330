//! Snapshots, content, waiting, events and scripts.

use serde_json::json;
use tabyard_core::ErrorCode;
use tabyard_core::action::{ElementState, ReadContent, ReadEvents, ReadRows, TakeSnapshot, WaitFor};
use tabyard_core::event::EventKind;

use crate::trial::{Checked, Trial, contains, demand, fails_with, same};

cases! {
    snapshot_gives_roles_names_states_and_values: [TakeSnapshot];
    snapshot_gives_the_centres_of_boxes: [TakeSnapshot] with Layout;
    snapshot_refs_stay_with_their_elements: [TakeSnapshot, Click];
    snapshot_refs_end_with_their_page: [TakeSnapshot, Click];
    snapshot_reaches_into_frames_and_open_shadow_roots: [TakeSnapshot, Click];
    snapshot_reaches_into_a_frame_of_another_origin: [TakeSnapshot, Click] with ForeignFrames;
    snapshot_reaches_into_a_closed_shadow_root: [TakeSnapshot, Click] with ClosedShadowRoots;
    a_password_is_in_no_output: [TakeSnapshot, ReadContent, Type];
    content_is_markdown_or_sanitized_html: [ReadContent];
    read_rows_keeps_cells_under_their_headings: [ReadRows];
    wait_for_ends_when_the_page_changes: [WaitFor];
    events_hold_the_console: [ReadEvents];
    evaluate_runs_in_the_page_and_gives_its_value: [Evaluate];
    evaluate_reports_what_was_thrown: [Evaluate];
}

const INNER_BUTTON: &str = "<button onclick=\"tell('inner')\">Inner</button>";

async fn snapshot_gives_roles_names_states_and_values(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<h1>Order</h1><p>Two items</p><label>Email <input value='ada@example.test'></label>
            <label><input type='checkbox' checked> Terms</label><button disabled>Pay</button><p hidden>Unseen</p>",
        )
        .await?;
    let outline = trial.outline().await?;
    demand!(!outline.contains("Unseen"), "hidden text is in {outline:?}");
    let controls = ["textbox \"Email\" [ref=e", "checkbox \"Terms\" [checked] [ref=e", "button \"Pay\" [disabled]"];
    contains(&outline, &controls)?;
    let part = trial.run(TakeSnapshot::new().selector(Some("h1".parse()?))).await?.value.outline;
    demand!(part.contains("Order") && !part.contains("Pay"), "the heading's own snapshot is {part:?}");
    contains(&outline, &["heading \"Order\" [level=1]", "Two items", "ada@example.test"])
}

async fn snapshot_gives_the_centres_of_boxes(trial: &Trial<'_>) -> Checked {
    trial
        .open("<button style='position: fixed; left: 100px; top: 50px; width: 40px; height: 20px'>It</button>")
        .await?;
    contains(&trial.run(TakeSnapshot::new().boxes(true)).await?.value.outline, &["[at=120,60]"])
}

async fn snapshot_refs_stay_with_their_elements(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<button onclick=\"document.body.prepend(document.createElement('button'))\">Add</button>
            <button onclick=\"tell('saved')\">Save</button>",
        )
        .await?;
    let save = trial.ref_of("Save").await?;
    trial.browser.click(&trial.ref_of("Add").await?).await?;
    same("the ref in a later snapshot", &trial.ref_of("Save").await?, &save)?;
    trial.browser.click(&save).await?;
    trial.told("saved").await
}

async fn snapshot_refs_end_with_their_page(trial: &Trial<'_>) -> Checked {
    trial.open(INNER_BUTTON).await?;
    let old = trial.ref_of("Inner").await?;
    trial.open(INNER_BUTTON).await?;
    demand!(trial.ref_of("Inner").await? != old, "{old} was used again");
    fails_with(ErrorCode::StaleRef, trial.browser.click(&old).await).map(drop)
}

async fn click_inner_button(trial: &Trial<'_>, html: &str) -> Checked {
    trial.open(html).await?;
    trial.browser.click(&trial.ref_of("Inner").await?).await?;
    trial.told("inner").await
}

fn shadow_host(mode: &str) -> String {
    format!(
        "<div id='host'></div><script>
        document.getElementById('host').attachShadow({{ mode: '{mode}' }}).innerHTML = {INNER_BUTTON:?}</script>"
    )
}

async fn snapshot_reaches_into_frames_and_open_shadow_roots(trial: &Trial<'_>) -> Checked {
    click_inner_button(trial, &shadow_host("open")).await?;
    click_inner_button(trial, &format!("<iframe src='{}'></iframe>", trial.fixture.page(INNER_BUTTON))).await
}

async fn snapshot_reaches_into_a_frame_of_another_origin(trial: &Trial<'_>) -> Checked {
    let frame = format!("<iframe src='{}{}'></iframe>", trial.fixture.other, trial.fixture.page(INNER_BUTTON));
    click_inner_button(trial, &frame).await
}

async fn snapshot_reaches_into_a_closed_shadow_root(trial: &Trial<'_>) -> Checked {
    click_inner_button(trial, &shadow_host("closed")).await
}

async fn a_password_is_in_no_output(trial: &Trial<'_>) -> Checked {
    trial
        .open("<input type='password' value='canary-old'><input id='new' type='password' oninput='tell(this.value)'>")
        .await?;
    let effects = trial.browser.fill("#new", "canary-new").await?;
    trial.told("canary-new").await?;
    let (outline, content) = (trial.outline().await?, trial.run(ReadContent::new().html(true)).await?);
    let everything = format!("{effects:?} {outline} {content:?}");
    demand!(!everything.contains("canary"), "a password is in {everything}");
    contains(&outline, &["[hidden]"])
}

async fn content_is_markdown_or_sanitized_html(trial: &Trial<'_>) -> Checked {
    let html = "<h2>Teas</h2><p onclick='canary()'>See <a href='/green'>green</a></p><script>'canary'</script>";
    trial.open(html).await?;
    let content = trial.run(ReadContent::new().html(true)).await?.value;
    demand!(!format!("{content:?}").contains("canary"), "a script is in {content:?}");
    contains(&content.markdown.unwrap_or_default(), &["## Teas", &format!("[green]({})", trial.url("/green"))])?;
    let part = trial.run(ReadContent::new().selector(Some("h2".parse()?))).await?.value.markdown;
    same("the heading's own content", part.as_deref().map(str::trim), Some("## Teas"))?;
    contains(&content.html.unwrap_or_default(), &["<h2>Teas</h2>"])
}

async fn wait_for_ends_when_the_page_changes(trial: &Trial<'_>) -> Checked {
    trial
        .open("<p id='old'>Old</p><script>fetch('/held').then(() => document.body.innerHTML = '<p>Fresh</p>')</script>")
        .await?;
    let fresh = WaitFor::new("text=Fresh".parse()?);
    let early = async {
        let code = trial.gives_up_after(crate::spy::HURRIED, fresh.clone()).await;
        trial.fixture.heard().send_modify(|heard| heard.is_released = true);
        same("the error before the change", code?, ErrorCode::Timeout)
    };
    let departure = async {
        trial.run(WaitFor::new("#old".parse()?).state(ElementState::Detached)).await?;
        demand!(trial.fixture.heard().borrow().is_released, "a wait for an element to go ended while it was there");
        Ok(())
    };
    tokio::try_join!(biased; early, departure)?;
    trial.run(fresh).await?;
    contains(&trial.outline().await?, &["Fresh"])
}

async fn events_hold_the_console(trial: &Trial<'_>) -> Checked {
    trial.open("<script>console.log('kettle', 7); tell('logged')</script>").await?;
    trial.told("logged").await?;
    for (read, expected) in [("the first", 1), ("the next", 0)] {
        let events = trial.run(ReadEvents::new().clear(true)).await?.value.events;
        let logged = events.iter().filter(|event| event.kind == EventKind::Console && event.text.contains("kettle 7"));
        demand!(logged.count() == expected, "{read} read gave {events:?}");
    }
    Ok(())
}

async fn evaluate_runs_in_the_page_and_gives_its_value(trial: &Trial<'_>) -> Checked {
    trial.open("<script>var stock = 4</script>").await?;
    for (expression, value) in [
        ("({ stock, text: '\"é\\n', list: [1.5, null] })", json!({ "stock": 4, "text": "\"é\n", "list": [1.5, null] })),
        ("new Promise((resolve) => setTimeout(resolve, 1, 'late'))", json!("late")),
        ("tell('evaluated'); return stock + 1", json!(5)),
        ("undefined", json!(null)),
    ] {
        same(expression, trial.browser.evaluate(expression).await?, value)?;
    }
    trial.told("evaluated").await
}

async fn evaluate_reports_what_was_thrown(trial: &Trial<'_>) -> Checked {
    trial.open("").await?;
    let error = fails_with(ErrorCode::ScriptError, trial.browser.evaluate("throw new Error('no tea')").await)?;
    contains(error.page_text().unwrap_or_default(), &["no tea"])
}

async fn read_rows_keeps_cells_under_their_headings(trial: &Trial<'_>) -> Checked {
    trial.open("<table><tr><th>Line</th><th>Stop</th></tr><tr><td rowspan='2'>Red</td><td>Mill</td></tr><tr><td>Quay</td></tr></table>").await?;
    let read = trial.run(ReadRows::new()).await?.value;
    same("the columns", read.columns.iter().map(|column| &column.name).collect::<Vec<_>>(), ["Line", "Stop"])?;
    same("the rows", read.rows, [["Red", "Mill"], ["Red", "Quay"]])
}
