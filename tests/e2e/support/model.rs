//! A model's server whose every answer the test gives. Its own answers are chat completions.

use axum::Json;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tabyard::Config;
use tokio::sync::{mpsc, oneshot};

use super::{Home, in_time, light, value_of};

pub(crate) struct ScriptedModel {
    pub(crate) url: String,
    /// Where its runs are counted.
    pub(crate) home: Home,
    requests: mpsc::UnboundedReceiver<Asked>,
}

/// A request that waits for its answer.
pub(crate) struct Asked {
    pub(crate) path: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
    answer: oneshot::Sender<Response>,
}

impl ScriptedModel {
    pub(crate) async fn start() -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        let ask = async move |uri: Uri, headers, Json(body)| {
            let (answer, answered) = oneshot::channel();
            let _ = sender.send(Asked { path: uri.path().to_owned(), headers, body, answer });
            answered.await.unwrap_or_else(|_| StatusCode::GONE.into_response())
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1/", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(ask)).into_future());
        Self { url, home: Home::new(), requests }
    }

    pub(crate) fn origin(&self) -> &str {
        self.url.trim_end_matches("/v1/")
    }

    pub(crate) fn config(&self) -> Config {
        let config = light().with_home(tabyard::config::Home::at(self.home.path("tabyard")));
        config.set("agent.model", "scripted").set("agent.base_url", self.url.as_str())
    }

    pub(crate) fn variables(&self) -> [(&str, &str); 2] {
        [("TABYARD_MODEL", "scripted"), ("OPENAI_BASE_URL", &self.url)]
    }

    pub(crate) async fn asked(&mut self) -> Asked {
        in_time("a request to the model", self.requests.recv()).await.unwrap()
    }

    pub(crate) fn is_asked(&self) -> bool {
        !self.requests.is_empty()
    }
}

impl Asked {
    /// The words of all its messages.
    pub(crate) fn words(&self) -> String {
        let messages = self.body["messages"].as_array().unwrap().iter();
        messages.filter_map(|message| message["content"].as_str()).collect::<Vec<_>>().join("\n")
    }

    /// The ref of the element of this name on the page that it shows.
    pub(crate) fn find(&self, name: &str) -> String {
        let words = self.words();
        let line = words.lines().rfind(|line| line.contains(&format!("\"{name}\"")) && line.contains("[ref="));
        format!("@{}", value_of(line.unwrap_or_else(|| panic!("no ref for {name} in:\n{words}")), "ref"))
    }

    pub(crate) fn respond(self, response: impl IntoResponse) {
        let _ = self.answer.send(response.into_response());
    }

    /// Each answer counts 1,000 tokens in and 100 out.
    pub(crate) fn answer(self, message: Value) {
        let usage = json!({ "prompt_tokens": 1000, "completion_tokens": 100 });
        self.respond(Json(json!({ "choices": [{ "message": message }], "usage": usage })));
    }

    pub(crate) fn say(self, text: impl ToString) {
        self.answer(json!({ "content": text.to_string() }));
    }

    pub(crate) fn call(self, tool: &str, arguments: Value) {
        let function = json!({ "name": tool, "arguments": arguments.to_string() });
        self.answer(
            json!({ "content": null, "tool_calls": [{ "id": "1", "type": "function", "function": function }] }),
        );
    }

    pub(crate) fn finish(self, outcome: &str, result: &str) {
        self.call("finish", json!({ "outcome": outcome, "result": result }));
    }
}
