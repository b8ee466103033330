//! Elements in words.

use tabyard_core::action::{Aim, Click, FindCandidates, ReadElement};
use tabyard_core::{Describe, Effect, Selector};

use crate::trial::{Checked, Failure, Trial, same};

cases! {
    a_clicked_element_is_described_and_found_again: [Click, FindCandidates];
    read_element_gives_a_count_a_value_and_states: [ReadElement];
}

async fn a_clicked_element_is_described_and_found_again(trial: &Trial<'_>) -> Checked {
    let row =
        |name| format!("<li><span>{name}</span> <button class='{name}' onclick=\"tell('{name}')\">Edit</button></li>");
    trial.open(&format!("<h1>People</h1><ul>{}{}</ul>", row("Ada"), row("Bob"))).await?;
    let describing = trial.browser.with_options(trial.browser.options().describe(Describe::InWords));
    let effects = describing.click(".Bob").await?;
    let Some(Effect::Targeted(target)) = effects.first() else {
        return Err(Failure(format!("the effects are {effects:?}")));
    };
    let it = &target.description;
    same("the description", [&it.role, &it.name, &it.row.concat(), &it.section], ["button", "Edit", "Bob", "People"])?;

    let found = trial.run(FindCandidates::new(it.clone())).await?.value.elements;
    same("the candidates' rows", Vec::from_iter(found.iter().map(|(_, each)| each.row.concat())), ["Ada", "Bob"])?;
    trial.run(Click::new(Aim::Element(Selector::Ref(found[0].0)))).await?;
    trial.told("Ada").await
}

async fn read_element_gives_a_count_a_value_and_states(trial: &Trial<'_>) -> Checked {
    let page =
        trial.open("<p>One <b>two</b></p><input value='Tea' required><input value='Fig' hidden><hr><hr>").await?;
    let read = async |css: &str| Checked::Ok(trial.run(ReadElement::new().selector(Some(css.parse()?))).await?.value);
    let (text, field) = (read("p").await?, read("input").await?);
    same("the text", (&*text.text, text.url), ("One two", page.url))?;
    same("the field", (field.count, field.value.as_deref(), &*field.states.concat()), (1, Some("Tea"), "required"))?;
    same("the counts", [read("p, input").await?.count, read("h1").await?.count], [2, 0])
}
