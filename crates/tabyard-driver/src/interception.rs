//! Holding the requests of a whole browser. Only this sees those of shared and service workers, and the first ones
//! of a sandboxed frame.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::connection::Link;
use crate::session::Session;
use crate::tab::{HeldRequest, TargetInfo, Verdict};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    target_info: TargetInfo,
}

impl Link {
    /// Holds nothing yet. A page that began without any pattern would be out of reach of a later one.
    pub(crate) fn prepare_interception(&self) {
        self.browser.post("Fetch.enable", json!({ "patterns": [{ "urlPattern": "tabyard:*" }] }));
    }

    pub(crate) async fn hold_all_requests(&self) {
        // If this fails nothing is vouched for, and the gate refuses.
        let _ = self.browser.send("Fetch.enable", json!({ "patterns": [{ "urlPattern": "http*" }] })).await;
    }

    pub(crate) async fn judge_held_request(self: Arc<Self>, request: HeldRequest) {
        let sessions = self.sessions.all();
        let tab = sessions.iter().find_map(|session| session.tab_of_frame(&request.frame_id));
        let verdict = match (&tab, Url::parse(request.url())) {
            // A tab's emulation does not reach its dedicated workers.
            (Some(tab), _) if request.is_from_a_script() && tab.is_offline() => Verdict::Offline,
            (Some(tab), Ok(url)) if tab.shared.guard.judges_senders() => {
                let checked = tab.shared.check_resource(Some(tab), &request, &url).await;
                checked
                    .inspect_err(|refusal| tab.note_block(&request, refusal))
                    .map_or(Verdict::Fail, |()| Verdict::Continue)
            }
            (None, Ok(url)) => self.judge_without_tab(sessions, &request, &url).await,
            _ => Verdict::Continue,
        };
        request.conclude(&self.browser, verdict);
    }

    /// The request of a worker that no tab owns, of a frame that has not been announced yet, or of a person's tab.
    async fn judge_without_tab(&self, mut sessions: Vec<Arc<Session>>, request: &HeldRequest, url: &Url) -> Verdict {
        let mut request = request.clone();
        let described = self.browser.ask("Target.getTargetInfo", json!({ "targetId": request.frame_id })).await;
        if let Ok(Described { target_info: target }) = described {
            sessions.retain(|session| session.shared.has_context(target.browser_context_id.as_deref()));
            if sessions.iter().any(|session| session.shared.has_offline_workers()) {
                return Verdict::Offline;
            }
            // A person's tab shows where it is going if they have typed that, and otherwise the page that asks.
            let is_typed = target.kind == "page" && target.opener_id.is_none() && request.named_sender().is_none();
            request.target_url = (is_typed || target.kind.ends_with("worker")).then_some(target.url);
        }
        let mut verdict = Ok(());
        for session in sessions.iter().filter(|session| session.shared.guard.judges_senders()) {
            verdict = session.shared.check_resource(None, &request, url).await;
            match &verdict {
                Ok(()) => break,
                Err(refusal) => session.shared.memory.engine.record_block(refusal),
            }
        }
        verdict.map_or(Verdict::Fail, |()| Verdict::Continue)
    }
}
