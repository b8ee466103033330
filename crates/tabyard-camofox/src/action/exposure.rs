//! Running no script where it could read a secret, and filling no secret where a script could be watching.

use tabyard_core::TabId;
use tabyard_page::{Call, Exposure, Watcher, is_made_by_script};

use super::ActionRun;
use super::locate::readable;
use crate::fault::Step;
use crate::lock;

/// Where a script of the caller's has run.
pub(crate) struct Scripted {
    origin: String,
    tab: TabId,
    /// The top document that the tab had.
    document: String,
    /// How many popups the session had had, and whether one was open.
    popups: (usize, bool),
}

impl ActionRun<'_> {
    /// Refuses if a page of this one's origin holds a secret, and otherwise notes that a script has run here.
    pub(super) async fn admit_script(&self) -> Step<()> {
        let session = self.session;
        let _no_fill_meanwhile = session.filling.read().await;
        let (document, own) = self.exposures().await?;
        let origin = own.first().map(|top| top.origin.clone()).unwrap_or_default();
        own.iter().try_for_each(|each| each.require_no_secret(&session.secrets, &self.tab.id))?;
        for tab in session.open_tabs().iter().filter(|tab| tab.id != self.tab.id) {
            let (_, others) =
                readable(ActionRun::new(session, tab, self.deadline).exposures().await)?.unwrap_or_default();
            let mut in_sight = others.iter().filter(|each| each.origin == origin);
            in_sight.try_for_each(|each| each.require_no_secret(&session.secrets, &tab.id))?;
        }
        let (popups, mut scripted) = (session.popups(), lock(&session.scripted));
        if scripted.iter().all(|known| known.document != document) {
            scripted.push(Scripted { origin, tab: self.tab.id.clone(), document, popups });
        }
        Ok(())
    }

    /// The top document's id, and what a script could learn in it and in its frames of the same origin.
    async fn exposures(&self) -> Step<(String, Vec<Exposure>)> {
        let (top, secrets) = (self.steady_look().await?.top(), &self.session.secrets);
        let (id, mut unvisited, mut all) = (top.id.clone(), vec![top], Vec::new());
        while let Some(document) = unvisited.pop() {
            let mut exposure = self.call(&document, Call::exposure(secrets)).await?;
            if exposure.has_secret_in_history(secrets) {
                self.call(&document, Call::forget_requests()).await?;
                exposure = self.call(&document, Call::exposure(secrets)).await?;
            }
            for frame in &exposure.frames {
                unvisited.extend(self.enter(&document.element(*frame)).await?);
            }
            all.push(exposure);
        }
        Ok((id, all))
    }

    /// What could see a secret that is filled into this tab at this origin.
    pub(super) async fn watcher(&self, origin: &str) -> Step<Option<Watcher>> {
        let session = self.session;
        if lock(&session.scripted).iter().all(|known| known.origin != origin) {
            return Ok(None);
        }
        let (popups, _) = session.popups();
        for tab in session.open_tabs() {
            let shown = ActionRun::new(session, &tab, self.deadline).steady_look().await?;
            let (top, is_made) = (shown.top(), is_made_by_script(&shown.about.url));
            let (is_scripted, may_have_spread) = {
                let scripted = lock(&session.scripted);
                let mut here = scripted.iter().filter(|known| known.origin == origin);
                // The server does not say whose a popup is, and a script can pass between it and its opener.
                let has_met_a_popup = |known: &Scripted| known.popups.1 || known.popups.0 < popups;
                (
                    is_made || here.clone().any(|known| known.document == top.id),
                    here.any(|known| has_met_a_popup(known) && (known.tab == tab.id || tab.is_popup)),
                )
            };
            let is_own = tab.id == self.tab.id;
            match (is_scripted, may_have_spread) {
                (_, true) if is_own => return Ok(Some(Watcher::ThisTab)),
                (true, _) | (_, true) if !is_own => return Ok(Some(Watcher::OtherTab(tab.id.clone()))),
                _ if is_own && (is_made || self.call(&top, Call::leave_workers(true)).await? || is_scripted) => {
                    return Ok(Some(Watcher::ThisPage));
                }
                _ => {}
            }
        }
        Ok(None)
    }
}
