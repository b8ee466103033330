//! Asking on a loopback page, until an answer can be used.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Form, Path, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use tabyard_core::internal::escape_html;
use tabyard_core::{Error, Result, Secret};
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep_until, timeout};

use super::{Blank, PERSONS_TIME, Question, declined, nobody_to_ask, unanswered};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'";
/// For the last page to reach the person's browser.
const LAST_PAGE_TIMEOUT: Duration = Duration::from_secs(1);
/// For so long, one who answers late is told so.
const LIFETIME: Duration = Duration::from_mins(30);
const TOO_LATE: &str = "This question has ended, so nothing was done with your answer. Have the agent ask again.";

/// Opens a page in the person's own browser. Its address has a random token, and works until it is answered.
#[derive(Debug)]
pub(crate) struct LoopbackPage {
    /// By default, the system's.
    pub(crate) opener: Option<PathBuf>,
}

struct FormState {
    question: Question,
    host: String,
    token: Secret,
    deadline: Instant,
    submissions: mpsc::Sender<Submission>,
}

struct Submission {
    /// `None` if the person declines.
    answers: Option<Vec<Secret>>,
    /// The last words for them, or why they are to try again.
    verdict: oneshot::Sender<Result<&'static str>>,
}

impl LoopbackPage {
    /// Gives each answer to `take`. The person is shown its error with what they have typed, or else `success`.
    pub(crate) async fn ask<T, F: Future<Output = Result<T>>>(
        &self,
        question: Question,
        success: &'static str,
        take: impl Fn(Vec<Secret>) -> F,
    ) -> Result<T> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(nobody_to_ask)?;
        let (host, token) = (listener.local_addr().map_err(nobody_to_ask)?.to_string(), Secret::random()?);
        let mut showing = pin!(self.show(format!("http://{host}/{}", token.expose())));
        let ((submissions, mut submitted), deadline) = (mpsc::channel(1), Instant::now() + PERSONS_TIME);
        let state = Arc::new(FormState { question, host, token, deadline, submissions });
        let routes = axum::Router::new().route("/{token}", axum::routing::get(respond).post(respond)).with_state(state);
        let is_answered = Arc::new(Notify::new());
        let server = axum::serve(listener, routes).with_graceful_shutdown(is_answered.clone().notified_owned());
        let server = tokio::spawn(timeout(LIFETIME, server.into_future()));
        let (result, words, verdict) = loop {
            let Submission { answers, verdict } = tokio::select! {
                why = &mut showing => return Err(nobody_to_ask(why)),
                Some(submission) = submitted.recv() => submission,
                () = sleep_until(deadline) => return Err(unanswered()),
            };
            let Some(answers) = answers else {
                break (Err(declined()), "You have declined, and nothing was saved.", verdict);
            };
            match take(answers).await {
                Ok(value) => break (Ok(value), success, verdict),
                Err(error) => drop(verdict.send(Err(error))),
            }
        };
        drop((verdict.send(Ok(words)), submitted));
        is_answered.notify_one();
        let _ = timeout(LAST_PAGE_TIMEOUT, server).await;
        result
    }

    /// Resolves only if the page cannot be shown.
    async fn show(&self, url: String) -> String {
        let opener = tabyard_system::opener(self.opener.as_deref(), &url);
        let name = opener.get_program().display().to_string();
        match Command::from(opener).status().await {
            Ok(status) if status.success() => std::future::pending().await,
            Ok(_) => format!("`{name}` could not show a page"),
            Err(error) => format!("`{name}` did not start ({error})"),
        }
    }
}

async fn respond(
    State(state): State<Arc<FormState>>,
    Path(token): Path<String>,
    method: Method,
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> Response {
    let is_ours = headers.get(header::HOST).is_some_and(|host| *host == state.host)
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{}", state.host))
        && state.token.matches(&token);
    if !is_ours {
        return StatusCode::FORBIDDEN.into_response();
    }
    let too_late = (StatusCode::GONE, format!("<p role=alert>{TOO_LATE}</p>"));
    let (status, body) = match method {
        Method::POST => {
            let typed = |at: usize| form.get(&at.to_string()).map_or("", String::as_str).into();
            let answers = Vec::from_iter((0..state.question.blanks.len()).map(typed));
            match state.submit((!form.contains_key("decline")).then(|| answers.clone())).await {
                Some(Ok(words)) => (StatusCode::OK, format!("<p>{words} You can close this tab.</p>")),
                Some(Err(error)) => (StatusCode::OK, state.form(&answers, Some(&error))),
                None => too_late,
            }
        }
        _ if state.submissions.is_closed() => too_late,
        _ => (StatusCode::OK, state.form(&[], None)),
    };
    let headers = [(header::CONTENT_SECURITY_POLICY, POLICY), (header::CACHE_CONTROL, "no-store")];
    let heading = escape_html(&state.question.heading);
    (status, headers, Html(format!("{}<h1>{heading}</h1>{body}", include_str!("head.html")))).into_response()
}

impl FormState {
    /// `None` if nothing waits for it any more.
    async fn submit(&self, answers: Option<Vec<Secret>>) -> Option<Result<&'static str>> {
        let (verdict, judged) = oneshot::channel();
        self.submissions.send(Submission { answers, verdict }).await.ok()?;
        judged.await.ok()
    }

    fn form(&self, typed: &[Secret], problem: Option<&Error>) -> String {
        let field = |(at, Blank { label, masked }): (usize, &Blank)| {
            let (kind, value) = (if *masked { "password" } else { "text" }, typed.get(at).map_or("", Secret::expose));
            format!(
                "<label>{}<input name={at} type={kind} value=\"{}\" autofocus></label>",
                escape_html(label),
                escape_html(value)
            )
        };
        let fields: String = self.question.blanks.iter().enumerate().map(field).collect();
        let problem = problem.map(|error| {
            format!("<p role=alert>{}</p>", escape_html(&format!("{} {}", error.message(), error.hint())))
        });
        let seconds = self.deadline.saturating_duration_since(Instant::now()).as_secs_f64().round();
        format!(
            "{}<p>The agent does not see what you enter. It waits for {seconds} more seconds.</p>\
             <form method=post autocomplete=off>{fields}<button>Continue</button> <button name=decline>Decline</button></form>",
            problem.unwrap_or_default()
        )
    }
}
