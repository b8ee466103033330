//! Making a tab, so that none is left behind wherever the call is cancelled.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::TabId;
use tabyard_core::internal::lock;
use tabyard_engine::{Attempt, Fault, TabOwnership};
use tokio::sync::oneshot;

use super::Session;
use crate::cdp::Channel;
use crate::claims::Claim;
use crate::tab::CdpTab;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Created {
    target_id: TabId,
}

/// A new tab, which closes when this is dropped unless its session has it by then.
struct Fresh {
    id: TabId,
    browser: Channel,
    claim: Option<Claim>,
    is_kept: bool,
}

impl Drop for Fresh {
    fn drop(&mut self) {
        if !self.is_kept {
            self.browser.post("Target.closeTarget", json!({ "targetId": self.id }));
        }
    }
}

impl Session {
    pub(super) async fn open_blank_tab(&self) -> Attempt<Arc<CdpTab>> {
        let _place = self.reserve_place()?;
        let mut fresh = self.ask_for_tab().await?;
        let id = fresh.id.clone();
        // A page in our own context was claimed as it appeared. In a shared one, only its id tells.
        let is_unattached = {
            let mut tabs = lock(&self.tabs);
            tabs.claims.extend(fresh.claim.take().map(|claim| (id.clone(), claim)));
            tabs.roster.get(&id).is_none() && tabs.expected.insert(id.clone(), TabOwnership::Opened).is_none()
        };
        if is_unattached {
            fresh.browser.send("Target.attachToTarget", json!({ "targetId": id, "flatten": true })).await?;
        }
        fresh.is_kept = true;
        self.shared.link.dialect().on_tab_created(self).await?;
        self.own_tab(&id).ok_or(Fault::Detached)
    }

    async fn ask_for_tab(&self) -> Attempt<Fresh> {
        let (browser, link) = (&self.shared.link.browser, self.shared.link.clone());
        let blank = self.shared.in_context(json!({ "url": "about:blank", "background": !link.traits.may_raise_tabs }));
        let (made, fresh) = oneshot::channel();
        browser.then("Target.createTarget", blank, move |created: Attempt<Created>| {
            let _ = made.send(created.map(|Created { target_id: id }| Fresh {
                claim: link.claims.take(&id, TabOwnership::Opened),
                id,
                browser: link.browser.clone(),
                is_kept: false,
            }));
        });
        fresh.await.map_err(|_| browser.silence())?
    }
}
