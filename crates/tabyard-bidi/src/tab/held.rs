//! Deciding on each of a tab's requests, redirects included, before it sets out.

use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::{Value, json};
use tabyard_core::action::{Header, ResourceKind, header_value};
use tabyard_core::internal::lock;
use tabyard_core::policy::Route;
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_engine::{EMPTY_PAGE_PATH, GuardedRequest, Held, MockedRequest, Purpose, Sender, StoredPage, Verdict};
use url::Url;

use super::frames::origin_of;
use super::{BidiTab, Exchange};
use crate::remote::text;

impl BidiTab {
    pub(super) fn on_request_held(self: Arc<Self>, exchange: Exchange) {
        let mut deciding = Box::pin(async move { self.conclude(&exchange.request.id, self.decide(&exchange).await) });
        // What is noted before the first wait must be known before the connection's next message is read.
        if (&mut deciding).now_or_never().is_none() {
            tokio::spawn(deciding);
        }
    }

    async fn decide(&self, exchange @ Exchange { request, context, .. }: &Exchange) -> Verdict {
        let navigation = exchange.navigation.as_deref().filter(|_| context == self.context());
        let asked = MockedRequest {
            method: &request.method,
            url: &request.url,
            kind: request.kind(),
            headers: &request.headers,
        };
        let held = Held { request: asked, key: Some(&request.id), is_for_top_page: navigation.is_some() };
        let substitute = navigation.and_then(|navigation| self.note_page_request(navigation, asked));
        // A popup's first page waits here for its size, its language and the rest.
        self.prepared().await;

        match substitute {
            // An empty page runs nothing, so it may stand for a site that has since been closed to the session.
            Some(page) if !page.was_posted => Verdict::Answer(200, page.headers, page.body),
            // No command takes such a page out of the history, and its server must not be asked for it.
            None if held.is_for_top_page
                && origin_of(&request.url).as_deref() == request.url.strip_suffix(EMPTY_PAGE_PATH) =>
            {
                Verdict::Fail
            }
            _ if let Err(refusal) = self.judge(exchange, held).await => {
                self.state.note_block(held, &refusal);
                Verdict::Fail
            }
            Some(page) => Verdict::Answer(200, page.headers, page.body),
            None => {
                let verdict = match self.state.mock_rule_for(held) {
                    Some(rule) => self.state.follow_mock_rule(held, rule, self.origin_around(context)).await,
                    None => self.state.with_added_headers(held),
                };
                self.without_others_headers(exchange, verdict)
            }
        }
    }

    /// Reports the top frame's request for a page, and gives the engine's substitute for it.
    fn note_page_request(&self, navigation: &str, request: MockedRequest<'_>) -> Option<StoredPage> {
        let mut substitute = None;
        self.details.send_modify(|details| substitute = details.substitute.take());
        self.on_page_request(
            navigation,
            request.url,
            substitute.as_ref().map_or(request.method == "POST", |page| page.was_posted),
        );
        substitute
    }

    async fn judge(&self, exchange: &Exchange, held: Held<'_>) -> Result<()> {
        let url = Url::parse(held.request.url)
            .map_err(|_| Error::new(ErrorCode::Blocked, "The page asked for a malformed URL", "Use another link"))?;
        let purpose = match held.request.kind {
            _ if held.is_for_top_page => Purpose::Page { is_from_private_side: self.is_from_private_side },
            ResourceKind::Document => Purpose::Frame,
            _ => Purpose::Resource,
        };
        let (guard, id) = (&self.shared.guard, step_id(exchange, exchange.redirect_count));
        let (request, sender) =
            (GuardedRequest { id: &id, url: &url, purpose }, async { self.sender_of(exchange, held, purpose) });
        if purpose == Purpose::Resource {
            // A gate judges the rest, unless a rule keeps it from there.
            let is_left_to_gate =
                guard.passage().is_some() && !guard.judges_senders() && self.state.mock_rule_for(held).is_none();
            return if is_left_to_gate { Ok(()) } else { guard.check_resource(request, sender).await };
        }
        let route = if held.is_for_top_page { self.state.read(|status| status.route) } else { Route::Auto };
        self.shared.separate_senders(guard.check_document(request, route, sender).await?).await;
        self.shared.set_permissions(&url, &Default::default()).await;
        Ok(())
    }

    fn sender_of(&self, exchange: &Exchange, Held { request, .. }: Held<'_>, purpose: Purpose) -> Sender {
        if let Some(previous) = exchange.redirect_count.checked_sub(1) {
            return self.shared.guard.sender_of(&step_id(exchange, previous));
        }
        let site = header_value(request.headers, "sec-fetch-site");
        Sender::private_if(match (request.named_sender(), purpose) {
            (None, _) if site == Some("same-origin") => self.shared.engine.policy.is_private_page(request.url),
            (Some(named), _) => self.shared.engine.policy.is_private_page(named),
            // A page that has just been left may still send requests, so the frame's present page vouches only for its own.
            (None, Purpose::Resource) => {
                site.is_none() && self.origin_around(&exchange.context) == origin_of(request.url)
            }
            (None, _) => self.is_all_private() && self.family_members().iter().all(|tab| tab.is_all_private()),
        })
    }

    /// Firefox carries a request's headers on through a redirect, also those that were added for one origin.
    fn without_others_headers(&self, Exchange { request, redirect_count, .. }: &Exchange, verdict: Verdict) -> Verdict {
        let emulation = lock(&self.shared.memory().emulation);
        let others = emulation
            .headers
            .as_ref()
            .filter(|added| *redirect_count > 0 && request.url.parse().as_ref() != Ok(&added.origin));
        let (Some(others), Verdict::Continue | Verdict::ContinueWith(_)) = (others, &verdict) else { return verdict };
        let mut headers = if let Verdict::ContinueWith(headers) = verdict { headers } else { request.headers.clone() };
        headers.retain(|(name, _)| !others.headers.keys().any(|added| added.eq_ignore_ascii_case(name)));
        Verdict::ContinueWith(headers)
    }

    fn conclude(&self, request: &str, verdict: Verdict) {
        let (method, params) = match verdict {
            Verdict::Continue => ("network.continueRequest", json!({ "request": request })),
            Verdict::ContinueWith(headers) => {
                ("network.continueRequest", json!({ "request": request, "headers": entries(&headers) }))
            }
            Verdict::Fail | Verdict::NetworkError | Verdict::Offline => {
                ("network.failRequest", json!({ "request": request }))
            }
            Verdict::Answer(status, headers, body) => {
                let body = json!({ "type": "base64", "value": body });
                (
                    "network.provideResponse",
                    json!({ "request": request, "statusCode": status, "headers": entries(&headers), "body": body }),
                )
            }
            Verdict::Kept => return,
        };
        self.client().post(method, params);
    }
}

/// The steps of a redirect share one request's id.
fn step_id(exchange: &Exchange, step: u32) -> String {
    format!("{} {step}", exchange.request.id)
}

fn entries(headers: &[Header]) -> Value {
    headers.iter().map(|(name, value)| json!({ "name": name, "value": text(value) })).collect()
}
