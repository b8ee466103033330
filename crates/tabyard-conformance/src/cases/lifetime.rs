//! Deadlines, and letting go of the browser.

use std::time::Duration;

use tabyard_core::action::{Aim, Click, Evaluate};
use tabyard_core::{Action, Browser};
use tokio::time::{interval, timeout};

use crate::spy::HURRIED;
use crate::trial::{Checked, Trial, demand, same};

cases! {
    a_call_gives_up_by_its_deadline_and_the_session_goes_on: [Navigate, Click, Evaluate];
    close_releases_the_browser: [Navigate];
    dropping_the_last_handle_releases_the_browser: [Navigate];
}

/// Enough for a busy machine, and less than any fixed timeout that a backend might rely on instead.
const GRACE: Duration = Duration::from_secs(7);

async fn a_call_gives_up_by_its_deadline_and_the_session_goes_on(trial: &Trial<'_>) -> Checked {
    let endless: [Action; 3] = [
        Click::new(Aim::Element("#none".parse()?)).into(),
        Evaluate::new("new Promise((resolve) => (window.kept = resolve))".to_owned()).into(),
        trial.navigation("/held")?.into(),
    ];
    let spy = &trial.suite.spy;
    trial.open("").await?;
    for action in endless {
        let (kind, answered) = (action.kind(), spy.answered());
        spy.hurry_next(HURRIED);
        let result = trial.browser.with_timeout(HURRIED + GRACE).perform(action).await;
        demand!(spy.answered() > answered, "`{kind}` ran on past its deadline, and had to be cut off");
        demand!(result.is_err(), "a `{kind}` that cannot end gave {result:?}");
        trial.open("<script>tell('usable')</script>").await?;
        trial.told("usable").await?;
    }
    Ok(())
}

/// Loads a page that keeps a request open for as long as it lives.
async fn hold_a_page(trial: &Trial<'_>, browser: &Browser) -> Checked {
    trial.fixture.heard().send_modify(|heard| heard.is_released = false);
    browser.navigate(&trial.url(&trial.fixture.page("<script>fetch('/held')</script>"))).await?;
    trial.until("get the page's request", |heard| heard.held > 0).await
}

async fn close_releases_the_browser(trial: &Trial<'_>) -> Checked {
    hold_a_page(trial, &trial.browser).await?;
    trial.browser.close_all().await?;
    trial.until("see the page end", |heard| heard.held == 0).await?;
    same("the number of browsers still held", (trial.suite.holdings)(), 0)
}

async fn dropping_the_last_handle_releases_the_browser(trial: &Trial<'_>) -> Checked {
    trial.browser.close_all().await?;
    let browser = Trial::browser_for(trial.suite)?;
    hold_a_page(trial, &browser).await?;
    drop(browser);
    trial.until("see the page end", |heard| heard.held == 0).await?;
    // Nothing announces the end of a release that nobody awaits.
    let released = async {
        let mut ticks = interval(Duration::from_millis(20));
        while (trial.suite.holdings)() > 0 {
            ticks.tick().await;
        }
    };
    demand!(timeout(trial.suite.patience, released).await.is_ok(), "a browser is still held");
    Ok(())
}
