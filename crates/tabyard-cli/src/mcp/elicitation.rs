//! Telling the person through their MCP client.

use std::sync::Mutex;

use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationCapability,
    ElicitationSchema, InputRequest, InputRequiredResult,
};
use rmcp::service::RequestContext;
use rmcp::{Peer, RoleServer};
use serde::Deserialize;
use tabyard::internal::lock;
use tabyard::tools::{HelpRequest, Notifier};
use tabyard::{Config, Error, ErrorCode, Result, Secret, async_trait};

/// Our name for the question, where it is asked through a call's result.
const HELP_KEY: &str = "help";

/// Serves one call.
#[derive(Debug)]
pub(super) struct ClientNotifier {
    client: Peer<RoleServer>,
    modes: Option<ElicitationCapability>,
    /// A protocol without a handshake has no requests from the server: the client repeats the call, with its answer.
    asks_in_results: bool,
    answer: Option<ElicitResult>,
    question: Mutex<Option<ElicitRequestParams>>,
}

impl ClientNotifier {
    pub(super) fn new(call: &CallToolRequestParams, context: &RequestContext<RoleServer>) -> Self {
        let asks_in_results = context.protocol_version().is_some_and(|version| !version.has_initialize());
        // The result of any other call, such as one that starts an agent, must not be lost to a question.
        let can_ask = !asks_in_results || call.name == "browser_handoff";
        let answer = call.input_responses.as_ref().and_then(|responses| responses.get(HELP_KEY));
        Self {
            client: context.peer.clone(),
            modes: context.client_capabilities().and_then(|client| client.elicitation).filter(|_| can_ask),
            asks_in_results,
            answer: answer.and_then(|answer| ElicitResult::deserialize(answer).ok()),
            question: Mutex::default(),
        }
    }

    /// What the client must be sent in place of the call's reply.
    pub(super) fn take_question(&self) -> Option<InputRequiredResult> {
        let question = InputRequest::Elicitation(ElicitRequest::new(lock(&self.question).take()?));
        Some(InputRequiredResult::from_input_requests([(HELP_KEY.to_owned(), question)].into()))
    }

    async fn elicit(&self, question: ElicitRequestParams) -> Result<()> {
        // The client's own error may repeat the address.
        let unasked =
            || Error::new(ErrorCode::Unavailable, "The client did not ask its user", "Tell them what you need");
        let answer = match self.answer.clone() {
            Some(answer) => answer,
            None if self.asks_in_results => {
                *lock(&self.question) = Some(question);
                return Err(unasked());
            }
            None => self.client.create_elicitation(question).await.map_err(|_| unasked())?,
        };
        match answer.action {
            ElicitationAction::Accept => Ok(()),
            _ => Err(HelpRequest::declined()),
        }
    }
}

/// A client that opens addresses comes first. One that only shows words comes after this machine's own ways.
#[async_trait]
impl Notifier for ClientNotifier {
    async fn notify(&self, request: &HelpRequest, config: &Config) -> Result<()> {
        let (message, url) = (format!("The agent asks for your help: {}", request.reason), request.url.expose());
        if self.modes.as_ref().is_some_and(|modes| modes.url.is_some()) {
            let (url, elicitation_id) = (url.to_owned(), Secret::random()?.expose().to_owned());
            return self
                .elicit(ElicitRequestParams::UrlElicitationParams { meta: None, message, url, elicitation_id })
                .await;
        }
        match crate::live::local_notifier().notify(request, config).await {
            Err(_) if self.modes.is_some() => {
                let message = format!("{message}\nAccept, and take control at {url}");
                let requested_schema = ElicitationSchema::new(Default::default());
                self.elicit(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema }).await
            }
            told => told,
        }
    }
}
