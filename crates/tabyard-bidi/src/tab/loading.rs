//! A tab's way from one page to the next: sending it there, and following its events.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::{Header, WaitUntil, header_value};
use tabyard_engine::{Attempt, Commit, Departure, Fault, Navigation, TabEvent};
use tokio::time::{sleep, timeout};
use url::Url;

use super::BidiTab;
use super::frames::origin_of;

/// The codes of a navigation that leaves the tab where it was.
const CALLED_OFF: [&str; 3] = ["NS_ERROR_ABORT", "NS_BINDING_ABORTED", "NS_BINDING_CANCELLED_OLD_LOAD"];
const ERROR_PAGES: [&str; 4] = ["about:neterror", "about:certerror", "about:blocked", "about:httpsonlyerror"];
/// Not every failure is followed by an error page.
const ERROR_PAGE_PATIENCE: Duration = Duration::from_secs(2);
/// A script that has kept the page from answering for this long is taken to be endless.
const ENDLESS_AFTER: Duration = Duration::from_secs(4);

/// The top frame's latest navigation.
#[derive(Default)]
pub(super) struct Loading {
    /// `None` once it has ended.
    id: Option<String>,
    /// The address that it has asked for last.
    pub(super) url: String,
    /// That request's id, and the head of its response.
    pub(super) response: Option<(String, u16, Vec<Header>)>,
}

#[derive(Deserialize)]
pub(super) struct Step {
    navigation: Option<String>,
    url: String,
}

impl BidiTab {
    pub(super) fn on_loading_event(
        self: Arc<Self>,
        context: String,
        method: &str,
        Step { navigation, url }: Step,
    ) -> Option<()> {
        let is_top = context == self.context();
        let event = match method.strip_prefix("browsingContext.")? {
            "navigationFailed" | "navigationAborted" => {
                self.end_navigation(&context, navigation.as_deref());
                return Some(());
            }
            "navigationCommitted" if is_top => self.on_commit(url)?,
            "navigationCommitted" => {
                origin_of(&url).iter().for_each(|origin| self.shared.memory().sites.add(origin, false));
                self.on_frame_committed(&context, origin_of(&url));
                return None;
            }
            // A frame's first page is the business of the page around it.
            "navigationStarted" if !is_top => self.known_realm(&context).map(|_| TabEvent::FrameLoading(context))?,
            _ if !is_top => TabEvent::FrameLoaded(context),
            // It counts as in flight from its request on. One for another program has no request, and no end either.
            "navigationStarted" => {
                self.details.send_modify(|details| details.loading = Loading { id: navigation, url, response: None });
                TabEvent::NavigationRequested
            }
            "fragmentNavigated" => TabEvent::Moved(url),
            "historyUpdated" => self.state.read(|status| status.url != url).then_some(TabEvent::Moved(url))?,
            "domContentLoaded" => TabEvent::Reached(WaitUntil::DomContentLoaded),
            "load" => {
                self.watch_for_idleness();
                TabEvent::Reached(WaitUntil::Load)
            }
            _ => return None,
        };
        self.state.apply(event);
        Some(())
    }

    fn on_commit(&self, url: String) -> Option<TabEvent> {
        self.end_realms(|_| true);
        if url.starts_with("about:tabcrashed") {
            return Some(TabEvent::Crashed);
        }
        let mut commit = Commit { origin: origin_of(&url).unwrap_or_default(), url, ..Commit::default() };
        self.details.send_modify(|details| {
            commit.http_status = details.loading.response.as_ref().map(|(_, status, _)| *status);
            commit.unreachable =
                ERROR_PAGES.iter().any(|page| commit.url.starts_with(page)).then(|| details.loading.url.clone());
            (details.loading.id, details.traffic, details.title) = Default::default();
        });
        self.shared.memory().sites.add(&commit.origin, true);
        if commit.unreachable.is_none() {
            return Some(TabEvent::Committed(commit));
        }
        // An error page never says that it has loaded.
        self.state.apply(TabEvent::Committed(commit));
        Some(TabEvent::Reached(WaitUntil::NetworkIdle))
    }

    /// Notes the top frame's request for a page.
    pub(super) fn on_page_request(&self, navigation: &str, url: &str, is_post: bool) {
        self.details.send_modify(|details| {
            details.loading = Loading { id: Some(navigation.to_owned()), url: url.to_owned(), response: None }
        });
        self.state.apply(TabEvent::NavigationStarted);
        self.state
            .apply(TabEvent::PageRequested { url: url.split('#').next().unwrap_or_default().to_owned(), is_post });
    }

    /// Firefox does not say that a navigation is over when its request has failed.
    pub(super) fn on_page_failed(self: Arc<Self>, context: String, navigation: String, code: &str) {
        if CALLED_OFF.contains(&code) {
            return self.end_navigation(&context, Some(&navigation));
        }
        tokio::spawn(async move {
            sleep(ERROR_PAGE_PATIENCE).await;
            self.end_navigation(&context, Some(&navigation));
        });
    }

    /// Ends a navigation that has led to no page, unless another has begun since.
    pub(super) fn end_navigation(&self, context: &str, navigation: Option<&str>) {
        if context != self.context() {
            self.state.apply(TabEvent::FrameLoaded(context.to_owned()));
        } else if self
            .details
            .send_if_modified(|details| details.loading.id.take_if(|id| navigation == Some(id)).is_some())
        {
            self.state.apply(TabEvent::NavigationEnded);
        }
    }

    /// The `Content-Length` of the answer to the top frame's navigation, if that is this download and is not compressed.
    pub(super) fn declared_size(&self, navigation: &str) -> Option<u64> {
        let loading = &self.details.borrow().loading;
        let (_, _, headers) = loading.response.as_ref().filter(|_| loading.id.as_deref() == Some(navigation))?;
        header_value(headers, "content-length")
            .filter(|_| header_value(headers, "content-encoding").is_none())?
            .parse()
            .ok()
    }

    /// The page that is being left goes on answering, where the engine counts on silence.
    pub(super) async fn arrived(&self) {
        self.state.until(|status| status.navigation != Navigation::InFlight).await;
    }

    pub(super) async fn go_to(&self, url: &Url) -> Attempt<Departure> {
        let (downloads, params) =
            (&self.shared.memory().downloads, json!({ "context": self.context(), "url": url, "wait": "none" }));
        let earlier_downloads = downloads.begun();
        let departure = departure_after(self.client().send("browsingContext.navigate", params).await)?;
        Ok(if downloads.begun() > earlier_downloads && !self.state.read(|status| status.has_moved()) {
            Departure::ToDownload
        } else {
            departure
        })
    }

    pub(super) async fn go_through_history(&self, forward: bool) -> Attempt<Option<Departure>> {
        let step = json!({ "context": self.context(), "delta": if forward { 1 } else { -1 } });
        match self.client().send("browsingContext.traverseHistory", step).await {
            Err(Fault::Rejected(rejection)) if rejection.code == "no such history entry" => Ok(None),
            // It gives up on a page that is slow to come.
            Ok(()) | Err(Fault::Rejected(_)) => Ok(Some(Departure::Unconfirmed)),
            Err(fault) => Err(fault),
        }
    }

    /// The command cannot go past the cache, but Firefox's pages can.
    pub(super) async fn load_again(&self, ignore_cache: bool) -> Attempt<Departure> {
        departure_after(match ignore_cache {
            true => self.glimpse("location.reload(true)").await.map(drop),
            false => {
                self.client().send("browsingContext.reload", json!({ "context": self.context(), "wait": "none" })).await
            }
        })
    }

    /// Firefox asks the page before it navigates, and no command ends a script.
    pub(super) async fn require_an_answer(&self) -> Attempt<()> {
        let is_stuck = timeout(ENDLESS_AFTER, self.glimpse("0")).await.is_err();
        if is_stuck && self.state.read(|status| status.page.is_committed && status.dialog.is_none()) {
            Err(Fault::Hung)
        } else {
            Ok(())
        }
    }
}

fn departure_after(answer: Attempt<()>) -> Attempt<Departure> {
    let Err(Fault::Rejected(rejection)) = answer else { return answer.map(|()| Departure::Unconfirmed) };
    let code = rejection.text.trim_start_matches("Error: ").to_owned();
    Ok(if CALLED_OFF.contains(&code.as_str()) { Departure::Aborted(code) } else { Departure::Failed(code) })
}
