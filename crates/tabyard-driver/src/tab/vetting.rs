//! Pages that reach a tab out of the guard's sight: a popup's first through a relay, and what a person's
//! tab brings back from its history.

use tabyard_core::policy::Route;
use tabyard_core::{Error, Policy, Result};
use url::Url;

use super::{State, Tab, Tenure};

impl Tab {
    /// Counts the top document's site among the session's, or leaves that to [`vet`](Self::vet).
    pub(super) fn note_page(&self, state: &mut State, origin: String) {
        state.has_page = true;
        if self.tenure == Tenure::Adopted || state.unvetted.is_some() {
            state.unvetted = Some(origin);
        } else {
            self.shared.note_visit(&origin, true);
        }
    }

    /// Holds the page against the policy, unless that has been done.
    pub(crate) async fn vet(&self) -> Result<()> {
        let page = self.read(|state| Some((state.unvetted.clone()?, state.url.clone(), state.route)));
        let Some((origin, url, route)) = page else { return Ok(()) };
        judge_shown(&self.shared.policy, &url, route).await?;
        self.shared.note_visit(&origin, true);
        self.update(|state| state.unvetted.take_if(|latest| *latest == origin));
        Ok(())
    }

    /// Gives a person's tab back if it has come to a page that could not have been adopted.
    pub(crate) async fn vet_if_adopted(&self) -> Result<()> {
        if self.tenure == Tenure::Opened {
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

/// The address to judge a loaded page by. A blob's is that of the site that made it.
pub(crate) fn shown_url(address: &str) -> Option<Url> {
    Url::parse(address.trim_start_matches("blob:")).ok().filter(|url| url.scheme() != "about")
}
