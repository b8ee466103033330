//! Tabs, frames and workers as the `Target` domain tells of them.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tabyard_core::TabId;
use tabyard_engine::Attempt;

use crate::cdp::Channel;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attached {
    pub(crate) session_id: String,
    pub(crate) target_info: TargetInfo,
    #[serde(default)]
    pub(crate) waiting_for_debugger: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TargetInfo {
    pub(crate) target_id: TabId,
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) url: String,
    pub(crate) title: String,
    pub(crate) opener_id: Option<TabId>,
    pub(super) opener_frame_id: Option<String>,
    pub(crate) browser_context_id: Option<String>,
    #[serde(default)]
    pub(crate) embedder_data: EmbedderData,
    /// Whether a relay knows it to be another program's.
    #[serde(default)]
    pub(crate) claimed: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct EmbedderData {
    pub(crate) tab_active: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Detached {
    pub(crate) session_id: String,
    /// A relay's word on a tab that it has lost although nobody closed it.
    pub(crate) reason: Option<String>,
}

impl Attached {
    /// Lets a target that is none of our business run, and leaves it.
    pub(crate) fn release(&self, parent: &Channel) {
        let resumed = parent.child(&self.session_id).send("Runtime.runIfWaitingForDebugger", json!({}));
        let (parent, session) = (parent.clone(), self.session_id.clone());
        // A worker that is left before it has resumed never starts.
        tokio::spawn(async move {
            let _ = tokio::time::timeout(Duration::from_secs(5), resumed).await;
            parent.post("Target.detachFromTarget", json!({ "sessionId": session }));
        });
    }
}

impl TargetInfo {
    /// Whether it is one of the browser's or an extension's own pages, such as the settings.
    pub(crate) fn is_restricted(&self) -> bool {
        !matches!(self.url.split(':').next(), Some("http" | "https" | "file" | "data" | "blob"))
            && self.url != "about:blank"
    }
}

/// The browser's targets of one kind. Listing them wakes none.
pub(crate) async fn targets(browser: &Channel, kind: &str) -> Attempt<Vec<TargetInfo>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Listed {
        target_infos: Vec<TargetInfo>,
    }

    let listed: Listed = browser.ask("Target.getTargets", json!({ "filter": [{ "type": kind }] })).await?;
    Ok(listed.target_infos.into_iter().filter(|target| target.kind == kind).collect())
}
