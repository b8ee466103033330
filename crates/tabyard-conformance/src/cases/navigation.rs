//! Loading pages and moving through history.

use std::net::TcpListener;

use axum::http::header;
use axum::response::Redirect;
use tabyard_core::action::{Reload, Traverse};
use tabyard_core::policy::Route;
use tabyard_core::{Effect, ErrorCode};

use super::guards_documents;
use crate::trial::{Checked, Failure, Trial, contains, demand, fails_with, same};

cases! {
    navigate_runs_the_page_and_describes_it: [Navigate];
    navigate_follows_a_redirect: [Navigate];
    navigate_reports_an_error_status: [Navigate];
    navigate_fails_where_nothing_listens: [Navigate];
    navigate_stops_a_forbidden_redirect_before_its_request: [Navigate] if guards_documents;
    navigate_loads_a_data_url: [Navigate] with DataUrls;
    navigate_loads_a_blank_page: [Navigate] with HostlessUrls;
    navigate_loads_a_file_unless_the_policy_forbids_it: [Navigate] with FileUrls;
    traverse_goes_back_and_forward: [Traverse];
    reload_asks_for_the_page_again: [Reload];
    reload_goes_past_the_cache: [Reload] with HardReload;
    a_link_reports_where_it_led: [Click];
}

async fn navigate_runs_the_page_and_describes_it(trial: &Trial<'_>) -> Checked {
    let page = trial.open("<title>Café 東京</title><script>tell('ran')</script>").await?;
    trial.told("ran").await?;
    same("the title", &*page.title, "Café 東京")?;
    contains(&page.url, &[&trial.fixture.home])
}

async fn navigate_loads_a_file_unless_the_policy_forbids_it(trial: &Trial<'_>) -> Checked {
    let folder = std::env::current_dir().map_err(|error| Failure(error.to_string()))?;
    match trial.browser.navigate(&format!("file://{}", folder.display())).await {
        Err(refusal) if refusal.code() == ErrorCode::Blocked => Ok(()),
        page => contains(&page?.url, &["file:"]),
    }
}

async fn navigate_follows_a_redirect(trial: &Trial<'_>) -> Checked {
    let end = trial.fixture.page("<title>End</title>");
    let page = trial.run(trial.navigation(&trial.fixture.serve(Redirect::to(&end)))?).await?.value;
    same("the page", (page.url, &*page.title), (trial.url(&end), "End"))
}

async fn navigate_reports_an_error_status(trial: &Trial<'_>) -> Checked {
    same("the status", trial.run(trial.navigation("/none")?).await?.value.status, Some(404))
}

async fn navigate_fails_where_nothing_listens(trial: &Trial<'_>) -> Checked {
    let closed = TcpListener::bind((trial.suite.address, 0)).and_then(|listener| listener.local_addr());
    let closed = closed.map_err(|error| Failure(error.to_string()))?;
    fails_with(ErrorCode::NavigationFailed, trial.browser.navigate(&format!("http://{closed}")).await)?;
    same("the next page's title", &*trial.open("<title>Next</title>").await?.title, "Next")
}

async fn navigate_stops_a_forbidden_redirect_before_its_request(trial: &Trial<'_>) -> Checked {
    let (private, port) = (trial.fixture.page("Private"), trial.fixture.home.rsplit(':').next().unwrap_or_default());
    let start = trial.fixture.serve(Redirect::to(&format!("http://localhost:{port}{private}")));
    fails_with(ErrorCode::Blocked, trial.browser.run(trial.navigation(&start)?.route(Route::Public)).await)?;
    same("the number of requests for the private page", trial.times_told(&format!("GET {private}")), 0)
}

async fn navigate_loads_a_data_url(trial: &Trial<'_>) -> Checked {
    trial.browser.navigate("data:text/html,<h1>Inline</h1>").await?;
    contains(&trial.outline().await?, &["heading \"Inline\""])
}

async fn navigate_loads_a_blank_page(trial: &Trial<'_>) -> Checked {
    trial.open("<h1>Before</h1>").await?;
    same("the address", &*trial.browser.navigate("about:blank").await?.url, "about:blank")?;
    same("the outline", trial.outline().await?.trim(), "")
}

async fn traverse_goes_back_and_forward(trial: &Trial<'_>) -> Checked {
    let page = |name: &str| format!("<title>{name}</title><button onclick=\"tell('{name}')\">Here</button>");
    let (first, second) = (trial.open(&page("First")).await?, trial.open(&page("Second")).await?);
    for (forward, expected) in [(false, first), (true, second)] {
        same("the address", trial.run(Traverse::new().forward(forward)).await?.value.url, expected.url)?;
        trial.browser.click("button").await?;
        trial.told(&expected.title).await?;
    }
    Ok(())
}

async fn reload_asks_for_the_page_again(trial: &Trial<'_>) -> Checked {
    let page = trial.open("<title>Again</title>").await?;
    same("the page", trial.run(Reload::new()).await?.value.title, "Again")?;
    let request = page.url.replace(&trial.fixture.home, "GET ");
    same("the number of requests", trial.times_told(&request), 2)?;
    trial.browser.navigate(&page.url).await?;
    same("the number after navigating to the same address", trial.times_told(&request), 3)
}

async fn reload_goes_past_the_cache(trial: &Trial<'_>) -> Checked {
    let script =
        trial.fixture.serve(([(header::CACHE_CONTROL, "max-age=600"), (header::CONTENT_TYPE, "text/javascript")], "0"));
    trial.open(&format!("<script src='{script}'></script>")).await?;
    trial.run(Reload::new().ignore_cache(true)).await?;
    same("the number of requests for the script", trial.times_told(&format!("GET {script}")), 2)
}

async fn a_link_reports_where_it_led(trial: &Trial<'_>) -> Checked {
    let next = trial.fixture.page("<title>Next</title><h1>Arrived</h1>");
    trial.open(&format!("<a href='{next}'>On</a>")).await?;
    let effects = trial.browser.click("text=On").await?;
    let has_arrived = |effect: &Effect| matches!(effect, Effect::Navigated(page) if page.url == trial.url(&next));
    demand!(effects.iter().any(has_arrived), "the click's effects are {effects:?}");
    contains(&trial.outline().await?, &["Arrived"])
}
