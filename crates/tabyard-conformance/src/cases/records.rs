//! Refs in a list that reuses its rows.

use tabyard_core::ErrorCode;

use crate::trial::{Checked, Failure, Trial, contains, fails_with, same};

cases! {
    a_stale_ref_is_refused_and_its_successor_works: [TakeSnapshot, Click];
    a_ref_outlives_the_callers_own_changes: [TakeSnapshot, Click, Type, Press];
}

/// Two rows that differ only in a picture's name. Deleting the first moves the second's record into it.
const PHOTOS: &str = "<ul><li><img id='photo' alt='Ada'> <button onclick='drop()'>Delete</button></li>
    <li id='last'><img alt='Bob'> <button>Delete</button></li></ul><script>
    function drop() {
      const photo = document.getElementById('photo');
      tell('deleted ' + photo.alt);
      photo.alt = 'Bob';
      document.getElementById('last')?.remove();
    }</script>";

async fn a_stale_ref_is_refused_and_its_successor_works(trial: &Trial<'_>) -> Checked {
    trial.open(PHOTOS).await?;
    let old = trial.ref_of("Delete").await?;
    trial.browser.click(&old).await?;
    trial.told("deleted Ada").await?;
    let error = fails_with(ErrorCode::StaleRef, trial.browser.click(&old).await)?;
    let quote = error.page_text().unwrap_or_default();
    contains(quote, &["button \"Delete\"", "Bob"])?;
    let (new, _) = quote.split_once(' ').ok_or_else(|| Failure(format!("no ref in {quote:?}")))?;
    trial.browser.click(new).await?;
    trial.told("deleted Bob").await?;
    trial.outline().await?;
    fails_with(ErrorCode::StaleRef, trial.browser.click(&old).await)?;
    same("the deletions of the second record", trial.times_told("deleted Bob"), 1)
}

async fn a_ref_outlives_the_callers_own_changes(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<ul><li>Milk <input aria-label='Note' value='old'> <b>1</b>
            <button onclick='this.previousElementSibling.textContent++'>+</button>
            <button onclick=\"tell(['input', 'b'].map((tag) => document.querySelector(tag))
              .map((part) => part.value ?? part.textContent).join())\">Save</button></li></ul>",
        )
        .await?;
    let [note, more, save] = [trial.ref_of("Note").await?, trial.ref_of("+").await?, trial.ref_of("Save").await?];
    trial.browser.fill(&note, "col").await?;
    trial.browser.press("d").await?;
    for button in [&more, &more, &save] {
        trial.browser.click(button).await?;
    }
    trial.told("cold,3").await
}
