//! A caller's own CDP commands, which have passed the rules in core.

use futures_util::future::join_all;
use serde_json::{Value, json};
use tabyard_core::action::{CdpAnswer, SendCdp};
use tabyard_core::policy::{Route, displayed_url};
use tabyard_core::{Error, ErrorCode};
use tabyard_page::Subject;

use super::Turn;
use crate::Disk;
use crate::fault::Step;
use crate::tab::{PageWorld, judge_shown};

impl Turn {
    pub(super) async fn send_cdp(&self, command: SendCdp) -> Step<CdpAnswer> {
        if command.names_files() && !matches!(self.tab.shared.link.traits.disk, Disk::Shared) {
            let message = "A path would name a file on the browser's own disk, which may not be this machine's";
            return Err(Error::new(ErrorCode::Unsupported, message, "Use browser_upload_file").into());
        }
        self.tab.journal.widen();
        self.effort.retry(Subject::Page, |_| async { self.tab.top_document().vet().await }).await?;
        let SendCdp { method, params, frame, .. } = command;
        if method == "Target.getTargets" {
            return Ok(CdpAnswer::new(json!({ "targetInfos": self.inner_frames().await })));
        }
        let (mut params, mut channel) = (Value::Object(params), self.tab.channel.clone());
        if let Some(frame) = frame.filter(|frame| frame != self.tab.id.as_str()) {
            let world = self.enter(&frame).await?;
            aim_at(&frame, &world, &method, &mut params);
            channel = world.channel;
        }
        let _drawing = (method == "Page.captureScreenshot").then(|| self.keep_drawing());
        self.effort.deliver();
        self.effort.if_overdue(Error::new(
            ErrorCode::Timeout,
            format!("The browser did not answer {method} in time, and it may have taken effect"),
            "Look at the page before repeating it, or allow more time",
        ));
        channel.pass_on(&method, &params).await
    }

    async fn enter(&self, frame: &str) -> Step<PageWorld> {
        if self.tab.world_of(frame).is_none() {
            // A frame that has just been listed may not have been announced yet.
            join_all(self.tab.channels().iter().map(|channel| channel.send("Runtime.enable", json!({})))).await;
        }
        let world = self.tab.world_of(frame).ok_or_else(|| {
            let message = format!("This tab has no frame with the id `{frame}`");
            Error::new(ErrorCode::TargetNotFound, message, "List its frames with Target.getTargets")
        })?;
        if !self.tab.shared.is_gated() && world.origin.starts_with("http") {
            judge_shown(&self.tab.shared.policy, &world.origin, Route::Auto).await?;
        }
        Ok(world)
    }

    /// Every frame but the top one, whichever process it is in, described as a target.
    async fn inner_frames(&self) -> Vec<Value> {
        let ask = |channel: &crate::cdp::Channel| channel.ask::<Value>("Page.getFrameTree", json!({}));
        let trees = join_all(self.tab.channels().iter().map(ask)).await;
        let mut unvisited: Vec<_> = trees.iter().flatten().map(|answer| &answer["frameTree"]).rev().collect();
        let mut frames = Vec::new();
        while let Some(tree) = unvisited.pop() {
            unvisited.extend(tree["childFrames"].as_array().into_iter().flatten().rev());
            let (id, url) = (&tree["frame"]["id"], displayed_url(tree["frame"]["url"].as_str().unwrap_or_default()));
            if id != self.tab.id.as_str() {
                frames.push(json!({ "targetId": id, "type": "iframe", "title": "", "url": url, "attached": true }));
            }
        }
        frames
    }
}

/// A frame may share its process, and so its channel, with the page around it.
fn aim_at(frame: &str, world: &PageWorld, method: &str, params: &mut Value) {
    let names_a_place = ["contextId", "executionContextId", "uniqueContextId", "objectId", "frameId"];
    if names_a_place.iter().any(|name| params.get(name).is_some()) {
        return;
    }
    match method {
        "Runtime.evaluate" => params["contextId"] = world.context.into(),
        "Runtime.callFunctionOn" => params["executionContextId"] = world.context.into(),
        "Accessibility.getFullAXTree" | "Page.navigate" => params["frameId"] = frame.into(),
        _ => {}
    }
}
