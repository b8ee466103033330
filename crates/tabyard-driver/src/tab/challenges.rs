//! What a server wants before it serves a page: trust in its certificate, and HTTP credentials.

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::Effect;
use tabyard_core::internal::lock;
use tabyard_core::policy::Origin;
use tabyard_engine::{ChallengeAnswer, Login, TabEvent, TabOwnership};
use url::Url;

use super::{CdpTab, Details};
use crate::cdp::Channel;

const MOST_ACCEPTED: usize = 1000;
const MOST_REFUSED: usize = 64;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CertificateError {
    event_id: i64,
    /// Such as `ERR_CERT_DATE_INVALID`.
    error_type: String,
    #[serde(rename = "requestURL")]
    request_url: String,
}

/// The latest addresses whose certificates a tab has refused, each with the browser's code for the fault.
#[derive(Default)]
pub(super) struct RefusedCertificates(VecDeque<(String, String)>);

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

    pub(super) fn on_certificate_error(
        &self,
        CertificateError { event_id, error_type, request_url }: CertificateError,
    ) {
        let accepted = Url::parse(&request_url).ok().filter(|url| self.shared.policy.accepts_any_certificate(url));
        let action = if accepted.is_some() { "continue" } else { "cancel" };
        self.channel.post("Security.handleCertificateError", json!({ "eventId": event_id, "action": action }));
        let Some(server) = accepted.map(|url| url[url::Position::BeforeHost..url::Position::AfterPort].to_owned())
        else {
            return self.details.send_modify(
                |Details { refused_certificates: RefusedCertificates(refused), .. }| {
                    refused.truncate(MOST_REFUSED - 1);
                    refused.push_front((request_url, format!("net::{error_type}")));
                },
            );
        };
        let mut told = lock(&self.shared.memory.accepted_certificates);
        if told.len() < MOST_ACCEPTED && told.insert(server.clone()) {
            self.state.apply(TabEvent::Effect(Effect::CertificateAccepted(format!("https://{server}"))));
        }
    }

    /// The code for a certificate's fault, if that is why this request has ended. The browser only says "cancelled".
    pub(super) fn certificate_fault_of(&self, request: &str) -> Option<String> {
        let url = self.state.read(|status| {
            status
                .request(request)
                .filter(|request| request.http_status.is_none())
                .map(|request| request.url().to_owned())
        })?;
        let details = self.details.borrow();
        let mut refused = details.refused_certificates.0.iter();
        refused.find(|(address, _)| address.split('#').next() == Some(&url)).map(|(_, code)| code.clone())
    }

    pub(super) fn on_auth_required(
        &self,
        channel: &Channel,
        AuthRequired { request_id, auth_challenge }: AuthRequired,
    ) {
        let Challenge { source, origin, scheme } = auth_challenge;
        let origin: Option<Origin> = origin.parse().ok().filter(|_| source != "Proxy");
        let response = match origin.map(|origin| self.state.answer_challenge(&request_id, origin, &scheme)) {
            Some(ChallengeAnswer::Login(Login { username, password })) => {
                json!({ "response": "ProvideCredentials", "username": username.expose(), "password": password.expose() })
            }
            Some(ChallengeAnswer::Cancel) => json!({ "response": "CancelAuth" }),
            // In a window, a person is asked.
            Some(ChallengeAnswer::Unknown) | None => json!({ "response": "Default" }),
        };
        channel.post("Fetch.continueWithAuth", json!({ "requestId": request_id, "authChallengeResponse": response }));
    }
}
