//! Loading a page, and moving through history.

use std::time::Duration;

use tabyard_core::action::{Navigate, WaitUntil};
use tabyard_core::outcome::Page;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Error, ErrorCode};
use tabyard_page::Call;
use tokio::time::timeout;
use url::Url;

use super::ActionRun;
use crate::{Attempt, Departure, Fault, Navigation, OnDrop, StoredPage};

/// How long an event gets that follows an answer at once, or else never.
const FOLLOW_UP_PATIENCE: Duration = Duration::from_secs(1);

impl ActionRun<'_> {
    pub(super) async fn navigate(&self, navigate: &Navigate) -> Attempt<Page> {
        let url = &navigate.url;
        let place = match (url.host_str(), url.port()) {
            (Some(host), Some(port)) => format!("{host}:{port}"),
            (Some(host), None) => host.to_owned(),
            (None, _) => format!("This `{}:` URL", url.scheme()),
        };
        self.prepare_to_leave().await?;
        self.forget_secret_query().await;
        self.deliver(self.unanswered(&place));
        let departure = self.protocol.navigate(navigate).await?;
        self.follow(departure, &place, url.as_str()).await?;
        self.finish(navigate.wait_until).await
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

    /// Loads the page again from its server. Says whether the protocol can.
    pub(super) async fn reload(&self) -> Attempt<bool> {
        self.prepare_to_leave().await?;
        if !self.protocol.reload().await? {
            return Ok(false);
        }
        self.follow(Departure::ToNewDocument, "The page", "").await?;
        self.finish(None).await.map(|_| true)
    }

    /// Shows an empty page of this origin, whose storage can then be read and written. No server hears of it. Says
    /// whether the protocol can.
    pub async fn show_empty_page(self, origin: &Url) -> Attempt<bool> {
        let mut url = origin.clone();
        // Were this a page's own address, loading that page next could be a move within this document.
        url.set_path("/.tabyard");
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
    async fn prepare_to_leave(&self) -> Attempt<()> {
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

    fn unanswered(&self, place: &str) -> Error {
        let sequel = match self.abilities.stops_loading_in_place {
            true => ", and the navigation was stopped",
            false => "; unless it has by the next call, the tab is emptied",
        };
        let hint = "Check that the site is up, then try again or allow more time";
        Error::new(ErrorCode::Timeout, format!("{place} did not answer in time{sequel}"), hint)
    }

    /// Waits until a navigation to `address` has shown where it leads. Errors call its destination `place`.
    async fn follow(&self, departure: Departure, place: &str, address: &str) -> Attempt<()> {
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
        Err(Error::new(ErrorCode::NavigationFailed, message, hint_for(&code)).into())
    }

    async fn finish(&self, wanted: Option<WaitUntil>) -> Attempt<Page> {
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
        "net::ERR_ABORTED" => "The server sent no page, or the present page would not be left; the tab is where it was",
        "net::ERR_CONNECTION_REFUSED" | "NS_ERROR_CONNECTION_REFUSED" => "Check that a server is running on that port",
        "net::ERR_NAME_NOT_RESOLVED" | "NS_ERROR_UNKNOWN_HOST" => "Check the host's spelling",
        "net::ERR_INVALID_AUTH_CREDENTIALS" => {
            "The site asks for a user name and password: put them in the URL, as in https://user:password@host"
        }
        "net::ERR_UNEXPECTED_PROXY_AUTH" => {
            "The proxy wants other credentials: put user:password@ in the setting `proxy`"
        }
        "net::ERR_SSL_PROTOCOL_ERROR" => "Try it with http://",
        "net::ERR_HTTP_RESPONSE_CODE_FAILURE" => "The server answered with an error and no page; check the path",
        _ => "Check the address, and that the site is up",
    }
}
