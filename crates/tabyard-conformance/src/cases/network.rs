//! The log of requests, mock rules and HTTP challenges.

use tabyard_core::action::{
    Authenticate, HttpBody, Mock, MockAnswer, MockChange, MockReply, MockRule, ReadRequests, header_value,
};

use crate::trial::{Checked, Failure, Trial, same};

cases! {
    requests_are_logged_with_their_contents_and_without_tokens: [ReadRequests];
    a_mock_rule_answers_in_place_of_the_server_until_it_is_cleared: [Mock];
    a_login_answers_the_challenges_of_its_origin: [Authenticate];
}

async fn requests_are_logged_with_their_contents_and_without_tokens(trial: &Trial<'_>) -> Checked {
    let request = "{ method: 'POST', body: 'name=Ada', headers: { authorization: 'Bearer abcdef' } }";
    trial.open(&format!("<script>fetch('/none', {request}).then((it) => it.text()).then(tell)</script>")).await?;
    trial.told("Not here").await?;
    let list = trial.run(ReadRequests::new()).await?.value;
    let id = list.requests.iter().rfind(|request| request.url == trial.url("/none")).map(|request| request.id);
    let id = id.ok_or_else(|| Failure(format!("the request is not among {list:?}")))?;
    let found = trial.run(ReadRequests::new().id(Some(id)).with_contents(true)).await?.value.requests;
    same("the request", Vec::from_iter(found.iter().map(|it| (&*it.method, it.status))), [("POST", Some(404))])?;
    let contents = found[0].contents.clone().unwrap_or_default();
    same("its token", header_value(&contents.request_headers, "authorization"), Some("Bearer [redacted]"))?;
    same("its payload", contents.payload, HttpBody::Text("name=Ada".to_owned()))?;
    same("its response", contents.response, HttpBody::Text("Not here".to_owned()))
}

async fn a_mock_rule_answers_in_place_of_the_server_until_it_is_cleared(trial: &Trial<'_>) -> Checked {
    const PAGE: &str = "<script>fetch('/api/7').then(async (it) => tell(it.status + ' ' + await it.text()))</script>";
    let answer = MockReply::Answer(MockAnswer::new().status(201).body("Made".to_owned()));
    trial.run(Mock::new(MockChange::Add(MockRule::new("/api/*".into(), answer)))).await?;
    trial.open(PAGE).await?;
    trial.told("201 Made").await?;
    same("the number of requests", trial.times_told("GET /api/7"), 0)?;
    same("the list of rules", trial.run(Mock::new(MockChange::Clear)).await?.value, [])?;
    trial.open(PAGE).await?;
    trial.told("404 Not here").await
}

async fn a_login_answers_the_challenges_of_its_origin(trial: &Trial<'_>) -> Checked {
    // A browser that has been given a login keeps it, so this origin is one that no other case challenges on.
    let origin = &trial.fixture.other;
    trial.browser.navigate(&format!("{origin}{}", trial.fixture.page(""))).await?;
    trial.run(Authenticate::new(origin.parse()?, "ada".into(), "open sesame".into())).await?;
    let page = trial.browser.navigate(&format!("{origin}/guarded")).await?;
    same("the status", page.status, Some(200))?;
    trial.told("Basic YWRhOm9wZW4gc2VzYW1l").await
}
