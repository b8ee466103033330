//! Loading a page, and moving through history.

use std::time::Duration;

use tabyard_core::action::{Navigate, WaitUntil};
use tabyard_core::outcome::{NoReload, Page};
use tabyard_core::policy::displayed_url;
use tabyard_core::{Effect, Error, ErrorCode};
use tabyard_page::Call;
use tokio::time::timeout;
use url::Url;

use super::ActionRun;
use crate::{Attempt, Departure, Fault, Navigation, OnDrop, StoredPage};

/// How long an event gets that follows an answer at once, or else never.
const FOLLOW_UP_PATIENCE: Duration = Duration::from_secs(1);

/// The path of the pages that [`ActionRun::show_empty_page`] shows.
pub const EMPTY_PAGE_PATH: &str = "/.tabyard";
const NO_VALID_LOGIN: &str = "net::ERR_INVALID_AUTH_CREDENTIALS";

impl ActionRun<'_> {
    pub(super) async fn navigate(&self, navigate: &Navigate) -> Attempt<Page> {
        let mut navigate = navigate.clone();
        navigate.url = self.take_login_from(&navigate.url).await?;
        let url = &navigate.url;
        let place = match (url.host_str(), url.port()) {
            (Some(host), Some(port)) => format!("{host}:{port}"),
            (Some(host), None) => host.to_owned(),
            (None, _) => format!("This `{}:` URL", url.scheme()),
        };
        self.prepare_to_leave().await?;
        self.forget_secret_query().await;
        let silence = self.unanswered(&place);
        // A browser that is asked for a certificate may wait for a person to pick one, and tells nobody.
        let hint =
            format!("{} If it wants a client certificate, see `local.client_certificate_origins`", silence.hint());
        self.deliver(if url.scheme() == "https" {
            Error::new(silence.code(), silence.message(), hint)
        } else {
            silence
        });
        // A browser would only scroll to the fragment, where it loads any other address again.
        let is_shown = url.fragment().is_some()
            && self.tab.read(|it| it.url == url.as_str() && it.page.unreachable.is_none() && !it.was_posted());
        if !(is_shown && self.begin_reload(false).await?) {
            self.follow(self.protocol.navigate(&navigate).await?, &place, url.as_str()).await?;
        }
        let page = self.finish(navigate.wait_until).await?;
        let has_stayed = url.fragment().is_some() && !page.replaced && !self.tab.read(|it| it.recent.is_downloading);
        self.tab.report(has_stayed.then_some(Effect::NotReloaded(NoReload::SameDocument)));
        Ok(page)
    }

    pub(super) async fn traverse(&self, forward: bool) -> Attempt<Page> {
        self.prepare_to_leave().await?;
        let position = async || Attempt::Ok(self.protocol.history().await?.map(|history| history.position));
        let before = position().await?;
        self.progress.deliver();
        let Some(departure) = self.protocol.traverse(forward).await? else {
            let message = format!("This tab has no page to go {} to", if forward { "forward" } else { "back" });
            return Err(Error::new(ErrorCode::NotFound, message, "Navigate to a URL instead").into());
        };
        self.follow(departure, "The page", "").await?;
        let page = self.finish(None).await?;
        // The step may concern only a frame, and then nothing but the position changes.
        if !self.tab.read(|status| status.has_moved()) && position().await? == before {
            let message = "The page did not let the tab leave";
            return Err(Error::new(ErrorCode::NavigationFailed, message, "Navigate to a URL instead").into());
        }
        Ok(page)
    }

    /// Shows an empty page of this origin, whose storage can then be read and written. No server hears of it. Says
    /// whether the protocol can.
    pub async fn show_empty_page(self, origin: &Url) -> Attempt<bool> {
        let mut url = origin.clone();
        // Were this a page's own address, loading that page next could be a move within this document.
        url.set_path(EMPTY_PAGE_PATH);
        url.set_query(None);
        let headers = [("content-type", "text/html"), ("cache-control", "no-store")];
        // Without an icon of its own, the browser would ask the server for one.
        let body = b"<!doctype html><link rel=icon href=data:,>".to_vec().into();
        let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        self.show_stored_page(url, StoredPage { headers, body, was_posted: false }).await
    }

    pub(crate) async fn show_stored_page(self, url: Url, page: StoredPage) -> Attempt<bool> {
        let protocol = self.protocol;
        if !protocol.substitute_next_page(Some(page)) {
            return Ok(false);
        }
        let _withdraw = OnDrop(|| _ = protocol.substitute_next_page(None));
        self.perform(Navigate::new(url).into()).await.map(|_| true)
    }

    pub(super) fn stop_loading(&self) {
        self.protocol.stop_loading();
        self.tab.update(|status| status.navigation = Navigation::None);
    }

    /// Ends whatever would keep the next page from loading, or be mistaken for it.
    pub(super) async fn prepare_to_leave(&self) -> Attempt<()> {
        if self.tab.read(|status| status.navigation != Navigation::None) {
            self.stop_loading();
        }
        if self.tab.read(|status| status.page.has_input) {
            // A page may save a field as that loses the focus.
            self.tab.top_document().post(Call::leave_typed_field());
        }
        self.protocol.make_responsive().await?;
        self.tab.update(|status| (status.recent.commits, status.recent.moves) = (0, 0));
        Ok(())
    }

    pub(super) fn unanswered(&self, place: &str) -> Error {
        let sequel = match self.abilities.stops_loading_in_place {
            true => ", and the navigation was stopped",
            false => "; unless it has by the next call, the tab is emptied",
        };
        let hint = "Check that the site is up, then try again or allow more time";
        Error::new(ErrorCode::Timeout, format!("{place} did not answer in time{sequel}"), hint)
    }

    /// Waits until a navigation to `address` has shown where it leads. Errors call its destination `place`.
    pub(super) async fn follow(&self, departure: Departure, place: &str, address: &str) -> Attempt<()> {
        let code = match departure {
            Departure::ToDownload => return Ok(()),
            Departure::ToNewDocument => return self.until(|status| status.recent.commits > 0).await,
            Departure::Unconfirmed => {
                let begun = self.until(|status| status.is_leaving() || status.has_moved());
                return timeout(FOLLOW_UP_PATIENCE, begun).await.unwrap_or(Ok(()));
            }
            Departure::Aborted(code) => self.refuse_if_blocked().map(|()| code)?,
            Departure::Failed(code) => {
                self.refuse_if_blocked()?;
                // The error page must not be taken for the next action's doing.
                let _ = timeout(FOLLOW_UP_PATIENCE, self.until(|status| status.recent.commits > 0)).await;
                // After a redirect, it is another address that has failed.
                self.protocol.explain_failure(self.unreachable_address().as_deref().unwrap_or(address), &code)?
            }
        };
        let message = format!("{place} could not be loaded: {code}");
        let hint = match code.as_str() {
            NO_VALID_LOGIN if self.has_login_for_challenger() => "The site has refused the HTTP login",
            code => hint_for(code),
        };
        Err(Error::new(ErrorCode::NavigationFailed, message, hint).into())
    }

    fn has_login_for_challenger(&self) -> bool {
        let origin = self.unreachable_address().and_then(|address| address.parse().ok());
        origin.is_some_and(|origin| self.tab.session.memory.logins.origins().contains(&origin))
    }

    pub(super) async fn finish(&self, wanted: Option<WaitUntil>) -> Attempt<Page> {
        let goal = wanted.map_or("come to rest".to_owned(), |stage| format!("reach `{stage}`"));
        self.progress.if_overdue(Error::new(
            ErrorCode::Timeout,
            format!("The page began to load but did not {goal} in time"),
            "Take a snapshot: it may be usable as it is",
        ));
        let page = self.arrival(wanted).await?;
        let page = if wanted.is_none() { self.once_at_rest(page).await } else { page };
        self.refuse_if_blocked()?;
        let Some(address) = self.unreachable_address() else { return Ok(page) };
        self.protocol.explain_failure(&address, "")?;
        let message = "The page that the tab was sent on to did not load";
        let error = Error::new(ErrorCode::NavigationFailed, message, "Check that its site is up");
        Err(error.with_page_text(displayed_url(&address)).into())
    }

    /// The address behind the error page that this action has led to.
    fn unreachable_address(&self) -> Option<String> {
        self.tab.read(|status| status.page.unreachable.clone().filter(|_| status.recent.commits > 0))
    }

    fn refuse_if_blocked(&self) -> Attempt<()> {
        self.tab.take_refusal().map_or(Ok(()), |refusal| Err(Fault::Final(refusal)))
    }
}

/// The next step after one of Chromium's or Firefox's codes for a failed load.
fn hint_for(code: &str) -> &'static str {
    match code {
        "net::ERR_ABORTED" | "NS_BINDING_ABORTED" | "NS_ERROR_ABORT" => {
            "The server sent no page, or the present page would not be left; the tab is where it was"
        }
        "net::ERR_CONNECTION_REFUSED" | "NS_ERROR_CONNECTION_REFUSED" => "Check that a server is running on that port",
        "net::ERR_NAME_NOT_RESOLVED" | "NS_ERROR_UNKNOWN_HOST" => "Check the host's spelling",
        NO_VALID_LOGIN => {
            "The site asks for a user name and password: put them in the URL, as in https://user:password@host, or fill a login \
             with browser_vault"
        }
        "net::ERR_UNEXPECTED_PROXY_AUTH" => {
            "The proxy wants other credentials: put user:password@ in the setting `proxy`"
        }
        "net::ERR_CERT_AUTHORITY_INVALID" | "SEC_ERROR_UNKNOWN_ISSUER" | "MOZILLA_PKIX_ERROR_SELF_SIGNED_CERT" => {
            "Its certificate is self-signed, or from an authority that the browser does not know. The user can trust that \
             authority with the setting `local.ca_file`, or this one host with `trust_hosts`"
        }
        "net::ERR_CERT_DATE_INVALID" => {
            "Its certificate has expired or is not valid yet. Renew it, or the user can trust this one host with the setting \
             `trust_hosts`"
        }
        "net::ERR_CERT_COMMON_NAME_INVALID" => {
            "Its certificate is for another name. Use that name, or the user can trust this one host with the setting `trust_hosts`"
        }
        _ if code.starts_with("net::ERR_CERT_") => {
            "Its certificate is not valid. The user can trust this one host with the setting `trust_hosts`"
        }
        "net::ERR_BAD_SSL_CLIENT_AUTH_CERT" | "net::ERR_SSL_CLIENT_AUTH_CERT_NEEDED" => {
            "The site wants a client certificate. The user can install one, and name the site in the setting \
             `local.client_certificate_origins`"
        }
        "net::ERR_INTERNET_DISCONNECTED" | "NS_ERROR_OFFLINE" => {
            "The network is gone, or the session emulates `offline`"
        }
        "net::ERR_SSL_PROTOCOL_ERROR" => "Try it with http://",
        "net::ERR_HTTP_RESPONSE_CODE_FAILURE" => "The server answered with an error and no page; check the path",
        _ => "Check the address, and that the site is up",
    }
}
