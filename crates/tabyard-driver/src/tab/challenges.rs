//! What a server wants before it serves a page: trust in its certificate, and HTTP credentials.

use serde::Deserialize;
use serde_json::json;
use tabyard_core::Effect;
use tabyard_core::internal::lock;

use tabyard_core::policy::Origin;
use tabyard_engine::{Login, TabEvent, TabOwnership};
use url::Url;

use super::CdpTab;
use crate::cdp::Channel;

/// More than a page has challenged at once.
const MOST_ANSWERED: usize = 256;
const MOST_ACCEPTED: usize = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CertificateError {
    event_id: i64,
    #[serde(rename = "requestURL")]
    request_url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AuthRequired {
    request_id: String,
    auth_challenge: Challenge,
}

#[derive(Deserialize)]
struct Challenge {
    /// `Server` or `Proxy`.
    #[serde(default)]
    source: String,
    origin: String,
    scheme: String,
}

impl CdpTab {
    /// The requests to hold, so that [`Self::judge_certificates_for`] hears of a server before the browser dials it.
    pub(super) fn patterns_of_trusted_servers(&self) -> &'static [&'static str] {
        match (self.needs_to_start_judging(), self.shared.policy.has_trusted_hosts()) {
            (false, _) => &[],
            (true, true) => &["https://*"],
            (true, false) => &["https://localhost*", "https://*.localhost*", "https://127.*", "https://[::1]*"],
        }
    }

    fn needs_to_start_judging(&self) -> bool {
        self.state.ownership == TabOwnership::Opened && !self.details.borrow().judges_certificates
    }

    /// Has the browser ask about each certificate that it does not trust, if this server's would be accepted.
    ///
    /// It is not on from the start, since it keeps the tab's pages out of the back/forward cache.
    pub(super) fn judge_certificates_for(&self, url: &str) {
        let is_trusted = |url: Url| self.shared.policy.accepts_any_certificate(&url);
        let is_secure = url.starts_with("https:") || url.starts_with("wss:");
        if is_secure && self.needs_to_start_judging() && Url::parse(url).is_ok_and(is_trusted) {
            self.details.send_modify(|details| details.judges_certificates = true);
            self.channel.post("Security.enable", json!({}));
            self.channel.post("Security.setOverrideCertificateErrors", json!({ "override": true }));
            self.channels().iter().for_each(|channel| drop(self.intercept_requests(channel)));
        }
    }

    pub(super) fn on_certificate_error(&self, CertificateError { event_id, request_url }: CertificateError) {
        let accepted = Url::parse(&request_url).ok().filter(|url| self.shared.policy.accepts_any_certificate(url));
        let action = if accepted.is_some() { "continue" } else { "cancel" };
        self.channel.post("Security.handleCertificateError", json!({ "eventId": event_id, "action": action }));
        let Some(server) = accepted.map(|url| url[url::Position::BeforeHost..url::Position::AfterPort].to_owned())
        else {
            return;
        };
        let mut told = lock(&self.shared.memory.accepted_certificates);
        if told.len() < MOST_ACCEPTED && told.insert(server.clone()) {
            self.state.apply(TabEvent::Effect(Effect::CertificateAccepted(format!("https://{server}"))));
        }
    }

    pub(super) fn on_auth_required(
        &self,
        channel: &Channel,
        AuthRequired { request_id, auth_challenge }: AuthRequired,
    ) {
        let Challenge { source, origin, scheme } = auth_challenge;
        let origin: Option<Origin> = origin.parse().ok().filter(|_| source != "Proxy");
        let is_again = self.details.borrow().answered_challenges.contains(&request_id);
        let logins = &self.shared.memory.engine.logins;
        let response = match origin {
            Some(origin) if is_again => {
                logins.note_refusal(&origin);
                self.report_challenge(origin);
                json!({ "response": "CancelAuth" })
            }
            Some(origin) if let Some(Login { username, password }) = logins.answer(&origin, &scheme) => {
                self.details.send_modify(|details| {
                    details.answered_challenges.truncate(MOST_ANSWERED);
                    details.answered_challenges.push_front(request_id.clone());
                });
                json!({ "response": "ProvideCredentials", "username": username.expose(), "password": password.expose() })
            }
            origin => {
                origin.into_iter().for_each(|origin| self.state.apply(TabEvent::Challenged(origin)));
                // In a window, a person is asked.
                json!({ "response": "Default" })
            }
        };
        channel.post("Fetch.continueWithAuth", json!({ "requestId": request_id, "authChallengeResponse": response }));
    }

    /// Tells of an origin once for each page.
    pub(super) fn report_challenge(&self, origin: Origin) {
        let mut told = None;
        self.details.send_modify(|details| told = details.told_challenger.replace(origin.clone()));
        if told.as_ref() != Some(&origin) {
            let has_login = self.shared.memory.engine.logins.origins().contains(&origin);
            let effect = if has_login { Effect::CredentialsRefused } else { Effect::CredentialsNeeded };
            self.state.apply(TabEvent::Effect(effect(origin.to_string())));
        }
        self.state.apply(TabEvent::Challenged(origin));
    }
}
