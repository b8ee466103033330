//! A caller's own CDP commands, which have passed the rules in core.

use futures_util::future::join_all;
use serde_json::{Map, Value, json};
use tabyard_core::action::{CdpAnswer, SendCdp};
use tabyard_core::policy::{Route, displayed_url};
use tabyard_core::{Error, ErrorCode};
use tabyard_engine::{ActionRun, Attempt, Reach};

use super::frames::PageWorld;
use super::input::{CONTROL, META, SHIFT};
use super::journal::ALWAYS_ON;
use super::{CdpTab, judge_shown};
use crate::Disk;

impl CdpTab {
    pub(super) async fn send_raw(&self, run: &ActionRun<'_>, command: SendCdp) -> Attempt<CdpAnswer> {
        if command.names_files() && !matches!(self.shared.link.traits.disk, Disk::Shared) {
            let message = "A path would name a file on the browser's own disk, which may not be this machine's";
            return Err(Error::new(ErrorCode::Unsupported, message, "Use browser_upload_file").into());
        }
        self.journal.widen();
        run.retry_on_page(|| async { self.top_realm().vet().await }).await?;
        let SendCdp { method, params, frame, .. } = command;
        if method == "Target.getTargets" {
            return Ok(CdpAnswer::new(json!({ "targetInfos": self.inner_frames().await })));
        }
        self.require_own_clipboard(&method, &params)?;
        // Input and the like read nothing, and leave nothing in the page.
        if !["Browser.", "Emulation.", "Input."].iter().any(|domain| method.starts_with(domain)) {
            let is_a_picture = method == "Page.captureScreenshot";
            run.admit_code(if is_a_picture { Reach::TabOnce } else { Reach::Tab }).await?;
        }
        let (mut params, mut channel) = (Value::Object(params), self.channel.clone());
        if let Some(frame) = frame.filter(|frame| !self.is_top_frame(frame)) {
            let world = self.enter(&frame).await?;
            aim_at(&frame, &world, &method, &mut params);
            channel = world.channel;
        }
        let is_typing = matches!(&*method, "Input.insertText" | "Input.dispatchKeyEvent" | "Input.imeSetComposition");
        let _claimed_keys = if is_typing { Some(run.claim_keys().await?) } else { None };
        let _drawing = (method == "Page.captureScreenshot").then(|| self.keep_drawing(true));
        if let Some((domain, switch @ ("enable" | "disable"))) =
            method.split_once('.').filter(|(it, _)| ALWAYS_ON.contains(it))
        {
            self.journal.keep_domain(domain, switch == "enable");
            if switch == "disable" {
                return Ok(CdpAnswer::new(json!({})));
            }
        }
        run.deliver(Error::new(
            ErrorCode::Timeout,
            format!("The browser did not answer {method} in time, and it may have taken effect"),
            "Look at the page before repeating it, or allow more time",
        ));
        channel.pass_on(&method, &params).await
    }

    fn require_own_clipboard(&self, method: &str, params: &Map<String, Value>) -> Attempt<()> {
        const V: u64 = 86;
        const INSERT: u64 = 45;

        let (link, number) = (&self.shared.link, |name| params.get(name).and_then(Value::as_u64).unwrap_or(0));
        let is_chord = |key, modifiers: u8| {
            number("windowsVirtualKeyCode") == key && number("modifiers") & u64::from(modifiers) != 0
        };
        let has_command =
            params.get("commands").is_some_and(|commands| commands.to_string().to_lowercase().contains("paste"));
        let by_keys =
            (has_command || is_chord(V, CONTROL | META) || is_chord(INSERT, SHIFT)) && !link.has_own_clipboard();
        let by_mouse = params.get("button").is_some_and(|button| button == "middle") && link.middle_click_pastes;
        if method.starts_with("Input.") && (by_keys || by_mouse) {
            let message = "This would paste from a clipboard that is not this session's alone";
            return Err(Error::new(ErrorCode::Blocked, message, "Use browser_press or browser_click").into());
        }
        Ok(())
    }

    async fn enter(&self, frame: &str) -> Attempt<PageWorld> {
        if self.world_of(frame).is_none() {
            // A frame that has just been listed may not have been announced yet.
            join_all(self.channels().iter().map(|channel| channel.send("Runtime.enable", json!({})))).await;
        }
        let world = self.world_of(frame).ok_or_else(|| {
            let message = format!("This tab has no frame with the id `{frame}`");
            Error::new(ErrorCode::TargetNotFound, message, "List its frames with Target.getTargets")
        })?;
        if !self.shared.is_gated() && world.origin.starts_with("http") {
            judge_shown(&self.shared.policy, &world.origin, Route::Auto).await?;
        }
        Ok(world)
    }

    /// Every frame but the top one, whichever process it is in, described as a target.
    async fn inner_frames(&self) -> Vec<Value> {
        let ask = |channel: &crate::cdp::Channel| channel.ask::<Value>("Page.getFrameTree", json!({}));
        let trees = join_all(self.channels().iter().map(ask)).await;
        let mut unvisited: Vec<_> = trees.iter().flatten().map(|answer| &answer["frameTree"]).rev().collect();
        let mut frames = Vec::new();
        while let Some(tree) = unvisited.pop() {
            unvisited.extend(tree["childFrames"].as_array().into_iter().flatten().rev());
            let (id, url) = (&tree["frame"]["id"], displayed_url(tree["frame"]["url"].as_str().unwrap_or_default()));
            if id != self.state.id.as_str() {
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
