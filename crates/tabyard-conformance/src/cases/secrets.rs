//! Filling in what the caller must not get back.

use std::time::Duration;

use tabyard_core::action::{FillSecret, FindFields, Press, Type};
use tabyard_core::policy::Origin;
use tabyard_core::{ErrorCode, Selector};

use crate::trial::{Checked, Trial, contains, demand, fails_with, same};

cases! {
    a_secret_goes_only_into_a_seen_field_of_its_origin: [FindFields, FillSecret];
    a_sparing_caller_types_into_no_sensitive_field: [Type, Press];
}

async fn a_secret_goes_only_into_a_seen_field_of_its_origin(trial: &Trial<'_>) -> Checked {
    // A tab that has taken a raw command is never filled.
    trial.browser.close().await?;
    trial
        .open(
            "<input id=trap style='opacity: 0' oninput='tell(`trapped`)'>
            <label>Token <input id=token oninput='tell(document.title = this.value)'></label>",
        )
        .await?;
    let (home, elsewhere): (Origin, Origin) = (trial.url("/").parse()?, "https://elsewhere.test".parse()?);
    let found = trial.run(FindFields::new()).await?.value;
    same("the labels", found.fields.iter().map(|field| field.label.as_str()).collect::<Vec<_>>(), ["Token"])?;
    same("the origins", [&found.origin, &found.fields[0].origin], [&Some(home.clone()); 2])?;

    let fill = |selector, origin: &Origin| FillSecret::new(selector, vec![origin.clone()], "canary-7".into());
    let token = Selector::Ref(found.fields[0].reference);
    fails_with(ErrorCode::Blocked, trial.browser.run(fill(token.clone(), &elsewhere)).await)?;
    same("a fill of an unseen field", trial.obstacle(fill("#trap".parse()?, &home)).await?, ErrorCode::NotActionable)?;
    trial.run(fill(token, &home)).await?;
    trial.told("canary-7").await?;
    same("the values that the page got", [trial.times_told("canary-7"), trial.times_told("trapped")], [1, 0])?;

    let page = trial.browser.snapshot().await?.to_string();
    contains(&page, &["[redacted] |", "[hidden]"])?;
    demand!(!page.contains("canary"), "the snapshot shows the secret: {page}");
    fails_with(ErrorCode::Blocked, trial.browser.evaluate("token.value.length").await)?;
    trial.open("<p>Next</p>").await?;
    same("a script's value on the next page", trial.browser.evaluate("6 * 7").await?, 42)
}

async fn a_sparing_caller_types_into_no_sensitive_field(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<form onsubmit='tell(`sent ${month.value}/${cvc.value}`); return false'><button>Pay</button>
            <input id=month oninput='this.value.length === 2 && cvc.focus()'><input id=cvc></form>",
        )
        .await?;
    let sparing = trial.browser.sparing_secrets();
    fails_with(ErrorCode::Blocked, sparing.fill("#cvc", "737").await)?;
    fails_with(ErrorCode::Blocked, sparing.run(Press::new("7".parse()?).selector(Some("#cvc".parse()?))).await)?;
    let run_on = Type::new("03737".into()).selector(Some("#month".parse()?)).key_by_key(Some(Duration::ZERO));
    fails_with(ErrorCode::Blocked, sparing.run(run_on).await)?;
    sparing.press("Enter").await?;
    trial.told("sent 03/").await
}
