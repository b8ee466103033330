//! Pages that reach a tab out of the guard's sight: a popup's first through a relay, and what a person's
//! tab brings back from its history.

use tabyard_core::policy::Route;
use tabyard_core::{Error, Policy, Result};
use tabyard_engine::{TabOwnership, shown_url};

use super::CdpTab;

/// A page that the policy has yet to judge. It is empty while not even its address is known.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Unvetted {
    origin: String,
    url: String,
}

impl CdpTab {
    /// Counts the top document's site among the session's, or leaves that to [`vet`](Self::vet).
    pub(super) fn note_page(&self, origin: &str, url: &str) {
        self.details.send_modify(|details| {
            details.has_page = true;
            if self.state.ownership == TabOwnership::Adopted || details.unvetted.is_some() {
                details.unvetted = Some(Unvetted { origin: origin.to_owned(), url: url.to_owned() });
            } else {
                self.shared.note_visit(origin, true);
            }
        });
    }

    /// Holds the page against the policy, unless that has been done.
    pub(crate) async fn vet(&self) -> Result<()> {
        let Some(page) = self.details.borrow().unvetted.clone() else { return Ok(()) };
        judge_shown(&self.shared.policy, &page.url, self.state.read(|status| status.route)).await?;
        self.shared.note_visit(&page.origin, true);
        self.details.send_modify(|details| _ = details.unvetted.take_if(|latest| *latest == page));
        Ok(())
    }

    /// Gives a person's tab back if it has come to a page that could not have been adopted.
    pub(crate) async fn vet_if_adopted(&self) -> Result<()> {
        if self.state.ownership == TabOwnership::Opened {
            return Ok(());
        }
        let Err(refusal) = self.vet().await else { return Ok(()) };
        let _ = self.leave().await;
        let message = format!("{} The user's tab now shows that page, so it was given back", refusal.message());
        Err(Error::new(refusal.code(), message, "Use a tab of your own"))
    }
}

/// Whether the policy lets a session have a page that is already loaded.
pub(crate) async fn judge_shown(policy: &Policy, address: &str, route: Route) -> Result<()> {
    match shown_url(address) {
        Some(url) => policy.check_url(&url, route).await,
        None => Ok(()),
    }
}
