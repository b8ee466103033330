//! Tabs.

use tabyard_core::action::{ActivateTab, CloseTab, OpenTab};
use tabyard_core::{Effect, ErrorCode, TabId};

use crate::trial::{Checked, Failure, Trial, demand, fails_with, same};

cases! {
    list_tabs_marks_the_active_one: [ListTabs];
    open_tab_adds_a_page_that_calls_then_go_to: [OpenTab];
    activate_tab_changes_where_calls_go: [OpenTab, ActivateTab];
    close_tab_ends_its_page: [CloseTab];
    a_popup_is_reported_and_can_be_driven: [Click] with Popups;
}

fn page_named(name: &str) -> String {
    format!("<title>{name}</title><button onclick=\"tell('{name}')\">Here</button>")
}

fn tab_of(tab: Option<TabId>) -> Checked<TabId> {
    tab.ok_or_else(|| Failure("the outcome names no tab".to_owned()))
}

/// Loads a page in the active tab and another in a new one, and gives the first tab.
async fn two_tabs(trial: &Trial<'_>) -> Checked<TabId> {
    trial.open("").await?;
    let first = trial.run(trial.navigation(&trial.fixture.page(&page_named("First")))?).await?.tab;
    trial.run(OpenTab::new().page(Some(trial.navigation(&trial.fixture.page(&page_named("Second")))?))).await?;
    tab_of(first)
}

async fn list_tabs_marks_the_active_one(trial: &Trial<'_>) -> Checked {
    let page = trial.open(&page_named("Listed")).await?;
    let active = trial.browser.tabs().await?.into_iter().filter(|tab| tab.active).map(|tab| (tab.url, tab.title));
    same("the list of active tabs", active.collect::<Vec<_>>(), [(page.url, page.title)])
}

async fn open_tab_adds_a_page_that_calls_then_go_to(trial: &Trial<'_>) -> Checked {
    let first = two_tabs(trial).await?;
    trial.browser.click("button").await?;
    trial.told("Second").await?;
    trial.browser.tab(first).click("button").await?;
    trial.told("First").await?;
    fails_with(ErrorCode::TargetNotFound, trial.browser.tab("none".into()).snapshot().await).map(drop)
}

async fn activate_tab_changes_where_calls_go(trial: &Trial<'_>) -> Checked {
    trial.browser.tab(two_tabs(trial).await?).run(ActivateTab::new()).await?;
    trial.browser.click("button").await?;
    trial.told("First").await
}

async fn close_tab_ends_its_page(trial: &Trial<'_>) -> Checked {
    trial.open("").await?;
    let holder = trial.navigation(&trial.fixture.page("<script>fetch('/held')</script>"))?;
    let closed = trial.browser.tab(tab_of(trial.run(holder).await?.tab)?);
    trial.until("get the page's request", |heard| heard.held > 0).await?;
    closed.run(CloseTab::new()).await?;
    trial.until("see the page end", |heard| heard.held == 0).await?;
    let result = closed.snapshot().await.map_err(|error| error.code());
    demand!(
        matches!(result, Err(ErrorCode::TabDestroyed | ErrorCode::TargetNotFound)),
        "the closed tab gave {result:?}"
    );
    same("the next page's title", &*trial.open("<title>Next</title>").await?.title, "Next")
}

async fn a_popup_is_reported_and_can_be_driven(trial: &Trial<'_>) -> Checked {
    let popup = trial.fixture.page(&page_named("Popup"));
    trial.open(&format!("<title>Opener</title><a href='{popup}' target='_blank'>Open</a>")).await?;
    let effects = trial.browser.click("a").await?;
    let [Effect::TabOpened(opened)] = &effects[..] else {
        return Err(Failure(format!("the click's effects are {effects:?}")));
    };
    same("the active tab's title", &*trial.browser.snapshot().await?.title, "Opener")?;
    trial.browser.tab(opened.id.clone()).click("button").await?;
    trial.told("Popup").await
}
