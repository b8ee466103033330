//! Typing, keys and choices.

use std::time::Duration;

use tabyard_core::action::{Press, SelectOption, SetValue, SubmitForm, Type};
use tabyard_core::{Effect, ErrorCode};

use crate::trial::{Checked, Trial, fails_with, same};

cases! {
    type_replaces_or_follows_the_text: [Type];
    type_sends_each_key_and_submits: [Type];
    type_reports_altered_text_and_refuses_a_read_only_field: [Type];
    press_sends_keys_and_chords: [Press];
    select_option_chooses_by_label_or_value: [SelectOption];
    select_option_chooses_several: [SelectOption] with MultipleSelect;
    set_value_suits_each_kind_of_control: [SetValue, SubmitForm];
}

const OPTIONS: &str = "<option value='de'>Germany</option><option value='fr'>France</option><option>Peru</option>";

fn typing(text: &str) -> Checked<Type> {
    Ok(Type::new(text.into()).selector(Some("input".parse()?)))
}

fn choice(options: &[&str]) -> Checked<SelectOption> {
    Ok(SelectOption::new("select".parse()?, options.iter().map(|&option| option.to_owned()).collect()))
}

async fn type_replaces_or_follows_the_text(trial: &Trial<'_>) -> Checked {
    const AWKWARD: &str = r#"é東😀 '"\ ${x} </script>"#;
    trial.open("<input value='old' oninput=\"tell('[' + this.value + ']')\">").await?;
    for (typing, value) in [
        (typing(AWKWARD)?, AWKWARD.to_owned()),
        (typing(" more")?.clear(false), format!("{AWKWARD} more")),
        (typing("")?, String::new()),
    ] {
        trial.run(typing).await?;
        trial.told(&format!("[{value}]")).await?;
    }
    Ok(())
}

async fn type_sends_each_key_and_submits(trial: &Trial<'_>) -> Checked {
    let results = trial.fixture.page("Results");
    let form = format!(
        "<form action='{results}'><input name='q' onkeydown=\"this.form.elements.keys.value += event.key + '.'\">
        <input type='hidden' name='keys'><button>Go</button></form>"
    );
    trial.open(&form).await?;
    trial.run(typing("tea")?.key_by_key(Some(Duration::ZERO)).submit(true)).await?;
    trial.told(&format!("GET {results}?q=tea&keys=t.e.a.Enter.")).await
}

async fn type_reports_altered_text_and_refuses_a_read_only_field(trial: &Trial<'_>) -> Checked {
    trial.open("<input oninput='this.value = this.value.toUpperCase()'><textarea readonly>Fixed</textarea>").await?;
    same("the list of effects", trial.run(typing("abc")?).await?.effects, [Effect::ValueAltered("ABC".to_owned())])?;
    fails_with(ErrorCode::NotActionable, trial.browser.fill("textarea", "Changed").await).map(drop)
}

async fn press_sends_keys_and_chords(trial: &Trial<'_>) -> Checked {
    trial.open("<input onkeydown=\"tell([event.key, event.ctrlKey, event.isTrusted].join(' '))\">").await?;
    trial.run(Press::new("Escape".parse()?).selector(Some("input".parse()?))).await?;
    trial.told("Escape false true").await?;
    trial.browser.press("Control+b").await?;
    trial.told("b true true").await
}

async fn select_option_chooses_by_label_or_value(trial: &Trial<'_>) -> Checked {
    trial.open(&format!("<select onchange='tell(this.value)'>{OPTIONS}</select>")).await?;
    for (wanted, label, value) in [("France", "France", "fr"), ("de", "Germany", "de")] {
        same("the selection", trial.run(choice(&[wanted])?).await?.value, [label])?;
        trial.told(value).await?;
    }
    fails_with(ErrorCode::NotFound, trial.browser.run(choice(&["Atlantis"])?).await).map(drop)
}

async fn set_value_suits_each_kind_of_control(trial: &Trial<'_>) -> Checked {
    let controls = format!(
        "<input id='text'><select>{OPTIONS}</select><input type='checkbox' id='on' checked><input type='checkbox' id='off'>"
    );
    let held = "[text.value, this.querySelector('select').value, on.checked, off.checked].join()";
    trial
        .open(&format!("<form onsubmit=\"tell({held}); return false\">{controls}<button>Send</button></form>"))
        .await?;
    for (selector, value) in [("#on", "true"), ("#off", "true"), ("select", "France"), ("#text", "Ada")] {
        trial.run(SetValue::new(selector.parse()?, value.into())).await?;
    }
    trial.run(SubmitForm::new("#text".parse()?)).await?;
    trial.told("Ada,fr,true,true").await
}

async fn select_option_chooses_several(trial: &Trial<'_>) -> Checked {
    let chosen = "[...this.options].filter((option) => option.selected).map((option) => option.value).join()";
    trial.open(&format!("<select multiple onchange='tell({chosen})'>{OPTIONS}</select>")).await?;
    trial.run(choice(&["France", "Peru"])?).await?;
    trial.told("fr,Peru").await
}
