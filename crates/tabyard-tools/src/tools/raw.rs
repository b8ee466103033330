//! Raw CDP.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tabyard_core::action::{CdpCursor, ReadCdpEvents, SendCdp};
use tabyard_core::config::Setting;
use tabyard_core::{Action, ActionKind, Output, Result};

use crate::{Context, DEFAULT_LIMIT, DEVELOPER_MODE, Draft, Job, Reach, Tool, with_effects};

/// Sends one Chrome DevTools Protocol command to a tab. Commands that would end the browser, move downloads or lift
/// the guard are refused.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cdp {
    /// Such as DOM.getDocument.
    method: String,
    params: Option<Map<String, Value>>,
    /// Sends it to this frame. Target.getTargets lists them.
    frame_id: Option<String>,
}

impl Tool for Cdp {
    const NAME: &str = "browser_cdp";
    const NEEDS: &[ActionKind] = &[ActionKind::SendCdp];
    const REACH: Reach = Reach::ActsOnPage;
    const SWITCH: Option<&Setting<bool>> = Some(&DEVELOPER_MODE);
    const USAGE: Option<&str> = Some("cdp method params");

    fn plan(self, context: Context) -> Result<Job> {
        let is_capture = self.method == "Page.captureScreenshot";
        let frame = self.frame_id.filter(|id| !id.is_empty());
        let command = Action::from(SendCdp::new(self.method).params(self.params.unwrap_or_default()).frame(frame));
        command.validate()?;
        Ok(Box::pin(async move {
            let mut outcome = context.browser.perform(command).await?;
            let Output::Cdp(answer) = std::mem::replace(&mut outcome.value, Output::None) else {
                return Ok(with_effects(
                    Draft::new().say("The command was interrupted before it had a result."),
                    &outcome,
                ));
            };
            let draft = match answer.into_result() {
                Ok(result) if is_capture => context.show_capture(&result).await?.with_value(result),
                Ok(result) => context.quote_within(result.to_string(), DEFAULT_LIMIT).await.with_value(result),
                Err(rejection) => return Err(rejection),
            };
            Ok(with_effects(draft, &outcome))
        }))
    }
}

/// Gives a program the tab's CDP events since it last asked.
#[derive(Deserialize, JsonSchema)]
pub(super) struct CdpEvents {}

impl Tool for CdpEvents {
    const NAME: &str = "browser_cdp_events";
    const NEEDS: &[ActionKind] = &[ActionKind::ReadCdpEvents];
    const REACH: Reach = Reach::ReadsPage;

    fn plan(self, context: Context) -> Result<Job> {
        context.act(ReadCdpEvents::new(CdpCursor::Unread), |_| Draft::new())
    }
}
