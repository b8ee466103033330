//! Cookies and storage.

use axum::http::header;
use tabyard_core::action::{
    ClearState, Cookie, ExportState, GetCookies, ImportState, SetCookies, SiteState, StorageState,
};
use tabyard_core::policy::parse_url;
use tabyard_core::{Browser, Secret};

use super::isolates_cookies;
use crate::trial::{Checked, Trial, contains, demand, same};

cases! {
    set_cookies_reach_the_server: [SetCookies];
    get_cookies_gives_what_the_server_set: [GetCookies];
    clear_state_forgets_cookies_and_storage: [ClearState];
    exported_state_has_cookies_and_storage: [ExportState];
    imported_state_reaches_the_server_and_the_page: [ImportState];
    sessions_share_no_cookies: [Navigate] if isolates_cookies;
}

async fn receive_cookie(trial: &Trial<'_>, cookie: &str) -> Checked {
    let path = trial.fixture.serve(([(header::SET_COOKIE, format!("{cookie}; HttpOnly"))], "Set"));
    trial.run(trial.navigation(&path)?).await.map(drop)
}

async fn sends_cookie(trial: &Trial<'_>, browser: &Browser, cookie: &str) -> Checked<bool> {
    let fact = format!("Cookie {cookie}");
    let before = trial.times_told(&fact);
    browser.navigate(&trial.url(&trial.fixture.page(""))).await?;
    Ok(trial.times_told(&fact) > before)
}

async fn set_cookies_reach_the_server(trial: &Trial<'_>) -> Checked {
    let cookie = Cookie::new("given".to_owned(), "1".into()).url(Some(parse_url(&trial.fixture.home)?));
    trial.run(SetCookies::new(vec![cookie])).await?;
    same("whether the cookie is sent", sends_cookie(trial, &trial.browser, "given=1").await?, true)
}

async fn get_cookies_gives_what_the_server_set(trial: &Trial<'_>) -> Checked {
    receive_cookie(trial, "served=2").await?;
    receive_cookie(trial, "apart=2; Path=/apart").await?;
    for url in [None, Some(parse_url(&trial.fixture.home)?)] {
        let cookies = trial.run(GetCookies::new().url(url.clone()).include_values(true)).await?.value;
        let is_it = |cookie: &Cookie| cookie.name == "served" && cookie.value.expose() == "2" && cookie.http_only;
        demand!(cookies.iter().any(is_it), "the cookies are {cookies:?}");
        let has_the_other = cookies.iter().any(|cookie| cookie.name == "apart");
        demand!(has_the_other == url.is_none(), "the cookies for {url:?} are {cookies:?}");
    }
    Ok(())
}

async fn clear_state_forgets_cookies_and_storage(trial: &Trial<'_>) -> Checked {
    const VISIT: &str =
        "<script>tell('seen: ' + localStorage.getItem('seen')); localStorage.setItem('seen', 1)</script>";
    receive_cookie(trial, "doomed=3").await?;
    trial.open(VISIT).await?;
    trial.open(VISIT).await?;
    trial.told("seen: 1").await?;
    trial.told("Cookie doomed=3").await?;
    trial.run(ClearState::new()).await?;
    trial.open(VISIT).await?;
    trial.told("seen: null").await?;
    same("whether the cookie is still sent", sends_cookie(trial, &trial.browser, "doomed=3").await?, false)
}

async fn exported_state_has_cookies_and_storage(trial: &Trial<'_>) -> Checked {
    receive_cookie(trial, "exported=5").await?;
    trial.open("<script>localStorage.setItem('exported', 6)</script>").await?;
    let state = trial.run(ExportState::new()).await?.value;
    let is_it = |cookie: &Cookie| cookie.name == "exported" && cookie.value.expose() == "5";
    demand!(state.cookies.iter().any(is_it), "the cookies are {:?}", state.cookies);
    let site = state.sites.iter().find(|site| site.origin.as_str() == trial.fixture.home);
    contains(site.and_then(|site| site.local_storage.as_ref()).map_or("", Secret::expose), &[r#"["exported","6"]"#])
}

async fn imported_state_reaches_the_server_and_the_page(trial: &Trial<'_>) -> Checked {
    let cookie = Cookie::new("imported".to_owned(), "7".into()).url(Some(parse_url(&trial.fixture.home)?));
    let site = SiteState::new(trial.fixture.home.parse()?).local_storage(Some(r#"[["imported","8"]]"#.into()));
    trial.run(ImportState::new(StorageState::new().cookies(vec![cookie]).sites(vec![site]))).await?;
    trial.open("<script>tell('stored: ' + localStorage.getItem('imported'))</script>").await?;
    trial.told("Cookie imported=7").await?;
    trial.told("stored: 8").await
}

async fn sessions_share_no_cookies(trial: &Trial<'_>) -> Checked {
    receive_cookie(trial, "mine=4").await?;
    same("whether its session sends the cookie", sends_cookie(trial, &trial.browser, "mine=4").await?, true)?;
    let other = trial.browser.session("other");
    same("whether another session sends it", sends_cookie(trial, &other, "mine=4").await?, false)?;
    other.close().await?;
    trial.browser.close().await?;
    same("whether its session's successor does", sends_cookie(trial, &trial.browser, "mine=4").await?, false)
}
