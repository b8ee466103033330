//! Asking on a loopback page that takes one answer.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Form, Path, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use tabyard_core::internal::escape_html;
use tabyard_core::{Result, Secret, async_trait};
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio::sync::watch;

use super::{Prompt, Question, declined, nobody_to_ask};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'";
/// For the last page to reach the person's browser.
const LAST_PAGE_TIMEOUT: Duration = Duration::from_secs(1);

/// Opens a page in the person's own browser. Its address has a random token, and works until it is answered.
#[derive(Debug)]
pub(crate) struct LoopbackPage {
    opener: PathBuf,
}

struct FormState {
    question: Question,
    host: String,
    token: Secret,
    answers: watch::Sender<Option<Result<Vec<Secret>>>>,
}

impl LoopbackPage {
    /// Gives the page's address to this program.
    pub(crate) fn opened_by(opener: impl Into<PathBuf>) -> Self {
        Self { opener: opener.into() }
    }

    /// Resolves only if the page cannot be shown.
    async fn show(&self, url: String) -> String {
        let mut opener = Command::from(tabyard_system::command_with_proxy(&self.opener));
        match opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().await {
            // Explorer fails even when it has worked.
            Ok(status) if status.success() || cfg!(windows) => std::future::pending().await,
            Ok(_) => format!("`{}` could not show a page", self.opener.display()),
            Err(error) => format!("`{}` did not start ({error})", self.opener.display()),
        }
    }
}

impl Default for LoopbackPage {
    fn default() -> Self {
        Self::opened_by(match std::env::consts::OS {
            "macos" => "open",
            "windows" => "explorer",
            _ => "xdg-open",
        })
    }
}

#[async_trait]
impl Prompt for LoopbackPage {
    async fn ask(&self, question: &Question) -> Result<Vec<Secret>> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(nobody_to_ask)?;
        let (host, token) = (listener.local_addr().map_err(nobody_to_ask)?.to_string(), Secret::random()?);
        let (url, answers) = (format!("http://{host}/{}", token.expose()), watch::Sender::new(None));
        let (mut answered, mut ended) = (answers.subscribe(), answers.subscribe());
        let state = Arc::new(FormState { question: question.clone(), host, token, answers });
        let routes = axum::Router::new().route("/{token}", axum::routing::get(respond).post(respond)).with_state(state);
        let server = axum::serve(listener, routes).with_graceful_shutdown(async move { drop(ended.changed().await) });
        tokio::select! {
            why = self.show(url) => return Err(nobody_to_ask(why)),
            _ = server.into_future() => {}
            () = async { drop(answered.changed().await); tokio::time::sleep(LAST_PAGE_TIMEOUT).await } => {}
        }
        answered.borrow().clone().unwrap_or_else(|| Err(declined()))
    }
}

async fn respond(
    State(state): State<Arc<FormState>>,
    Path(token): Path<String>,
    method: Method,
    headers: HeaderMap,
    Form(mut form): Form<HashMap<String, String>>,
) -> Response {
    let is_ours = headers.get(header::HOST).is_some_and(|host| *host == state.host)
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{}", state.host))
        && state.token.matches(&token);
    if !is_ours || state.answers.borrow().is_some() {
        return StatusCode::FORBIDDEN.into_response();
    }
    let body = if method == Method::POST {
        let is_declined = form.contains_key("decline");
        let answers =
            (0..state.question.blanks.len()).map(|at| form.remove(&at.to_string()).unwrap_or_default().into());
        state.answers.send_replace(Some(if is_declined { Err(declined()) } else { Ok(answers.collect()) }));
        "<p>Done. You can close this tab.</p>".to_owned()
    } else {
        form_for(&state.question)
    };
    let headers = [(header::CONTENT_SECURITY_POLICY, POLICY), (header::CACHE_CONTROL, "no-store")];
    (headers, Html(format!("{}{body}", include_str!("head.html")))).into_response()
}

fn form_for(Question { heading, blanks }: &Question) -> String {
    let field = |(at, blank): (usize, &super::Blank)| {
        let kind = if blank.masked { "password" } else { "text" };
        format!("<label>{}<input name={at} type={kind} autofocus></label>", escape_html(blank.label))
    };
    let fields: String = blanks.iter().enumerate().map(field).collect();
    format!(
        "<h1>{}</h1><p>The agent does not see what you enter.</p><form method=post autocomplete=off>{fields}\
        <button>Continue</button> <button name=decline>Decline</button></form>",
        escape_html(heading)
    )
}
