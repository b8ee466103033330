//! A service that says no, or nothing.

use std::time::Duration;

use axum::response::IntoResponse;
use serde_json::json;
use tabyard::ErrorCode::{Blocked, NotConnected, ProviderError, QuotaExceeded, Timeout, Unavailable};
use tabyard::action::{Cookie, SetCookies};
use tabyard::{Browser, Config, Error};

use super::browser;
use crate::stand_in::Phase::{Released, Running};
use crate::stand_in::{Kind, Mishap, Service, json};
use crate::support::{Site, assert_has, assert_lacks, eventually};

async fn first_error(service: &Service) -> Error {
    browser(service.config()).await.snapshot().await.unwrap_err()
}

fn slow_down(seconds: &'static str) -> Mishap {
    Mishap::Answer(([("retry-after", seconds)], json(429, json!({}))).into_response())
}

#[tokio::test]
async fn a_bad_key_is_named_by_its_variable_and_never_shown() {
    for kind in Kind::ALL {
        let (service, variable) = (Service::start(kind).await, kind.facts()[2]);
        let variables = service.variables().into_iter().chain([(variable.to_owned(), "wrong-key".to_owned())]);
        let error = browser(Config::from_variables(variables).unwrap()).await.snapshot().await.unwrap_err();
        assert_eq!(
            (error.code(), error.hint(), service.books().requests.len()),
            (Unavailable, &*format!("Check {variable}."), 1)
        );
        assert_lacks(&error.to_string(), "wrong-key");
    }
}

#[tokio::test]
async fn no_credit_is_told_at_once() {
    for (kind, fix) in Kind::PAID.into_iter().zip(["Upgrade the plan", "Add credit", "lower FIRECRAWL_BROWSER_TTL"]) {
        let service = Service::start(kind).await;
        let refusal = json(402, json!({ "message": "Free plan browser minutes limit reached" }));
        service.books().mishaps.push_back(Mishap::Answer(refusal));
        let error = first_error(&service).await;
        assert_has(error.message(), "has no credit left for this browser (HTTP 402: Free plan browser minutes");
        assert_has(error.hint(), fix);
        assert_eq!((error.code(), service.books().requests.len()), (QuotaExceeded, 1));
    }
}

#[tokio::test]
async fn too_many_sessions_is_told_after_a_few_tries() {
    let refused = Kind::PAID.map(async |kind| {
        let service = Service::start(kind).await;
        service.books().seats = Some(0);
        let error = first_error(&service).await;
        assert_has(&error.to_string(), "has too many sessions");
        assert_has(error.hint(), "`tabyard sweep`");
        assert_eq!((error.code(), service.books().requests.len()), (QuotaExceeded, 4));
    });
    futures_util::future::join_all(refused).await;
}

#[tokio::test]
async fn retry_after_is_waited_for_if_it_fits_the_deadline() {
    let service = Service::start(Kind::Browserbase).await;
    service.books().mishaps.extend([slow_down("45"), slow_down("2")]);
    assert_has(first_error(&service).await.hint(), "or wait 45 s");
    assert_eq!(service.books().requests.len(), 1);

    browser(service.config()).await.evaluate("1").await.unwrap();
    let books = service.books();
    assert!(books.requests[2].1 - books.requests[1].1 >= Duration::from_secs(2));
}

#[tokio::test]
async fn a_create_that_may_have_succeeded_is_never_repeated() {
    for kind in Kind::ALL {
        for mishap in
            [Mishap::LostAnswer, Mishap::Answer(json(502, json!({}))), Mishap::Answer("<html>".into_response())]
        {
            let service = Service::start(kind).await;
            service.books().mishaps.push_back(mishap);
            assert_eq!(
                (first_error(&service).await.code(), service.books().requests.len()),
                (ProviderError, 1),
                "{kind:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_redirect_does_not_take_the_key_elsewhere() {
    let (service, elsewhere) = (Service::start(Kind::BrowserUse).await, Site::start().await);
    service
        .books()
        .mishaps
        .push_back(Mishap::Answer(axum::response::Redirect::temporary(&elsewhere.home).into_response()));
    assert_has(first_error(&service).await.hint(), "BROWSER_USE_BASE_URL");
    assert_eq!(elsewhere.requests(), [""; 0]);
}

#[tokio::test]
async fn a_service_that_is_down_is_named_with_its_variable() {
    let service = Service::start(Kind::Grid).await;
    let error = browser(service.config().set("grid.url", "http://127.0.0.1:1")).await.snapshot().await.unwrap_err();
    assert_has(&error.to_string(), "Selenium Grid could not be reached at http://127.0.0.1:1");
    assert_eq!((error.code(), error.hint()), (NotConnected, "Check the network and TABYARD_GRID_URL."));
}

#[tokio::test]
async fn a_private_address_is_refused_before_anything_is_rented() {
    let (service, site) = (Service::start(Kind::Browserbase).await, Site::start().await);
    let browser = browser(service.config()).await;
    let cookie = Cookie::new("a".into(), "b".into()).domain(Some("localhost".into()));
    for error in
        [browser.navigate(&site.home).await.unwrap_err(), browser.run(SetCookies::new(vec![cookie])).await.unwrap_err()]
    {
        assert_eq!(error.code(), Blocked);
        assert_has(error.hint(), r#"provider = "hybrid""#);
    }
    assert_eq!(service.books().requests.len(), 0);
    let allowed = Browser::from_config(&service.config().set("network", "any")).await.unwrap();
    assert_eq!(allowed.navigate(&site.serve("index", "<title>Here</title>")).await.unwrap().title, "Here");
}

#[tokio::test]
async fn a_full_grid_queues_until_a_slot_frees_or_the_deadline_comes() {
    let service = Service::start(Kind::Grid).await;
    service.books().seats = Some(1);
    let first = browser(service.config()).await;
    first.evaluate("1").await.unwrap();
    let error = first.session("late").with_timeout(Duration::from_secs(2)).snapshot().await.unwrap_err();
    assert_eq!(error.code(), Timeout);
    eventually("the queue to empty", async || service.books().queued == 0).await;

    let second = first.session("second");
    let make_room = async {
        eventually("the request to queue", async || service.books().queued == 1).await;
        first.close().await.unwrap();
    };
    assert_eq!(tokio::join!(second.evaluate("2"), make_room).0.unwrap(), 2);
    assert_eq!(service.phases(), [Released, Running]);
}
