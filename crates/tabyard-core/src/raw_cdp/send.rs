//! Sends a raw command on, or serves it with one of our own actions, as the rules decide.

use serde_json::{Value, json};

use super::rules::{OwnAction, Rule};
use crate::action::{ActivateTab, AnswerDialog, CdpAnswer, ListTabs, Navigate, OpenTab, SendCdp, WaitUntil};
use crate::gateway::{CallContext, Gateway};
use crate::outcome::Tab;
use crate::policy::parse_url;
use crate::{Action, Error, ErrorCode, Outcome, Output, Result, TabId};

pub(crate) async fn send(
    gateway: &Gateway,
    context: CallContext<'_>,
    tab: Option<TabId>,
    mut command: SendCdp,
) -> Result<Outcome> {
    gateway.capabilities.admit(&SendCdp::new(String::new()).into(), &gateway.provider)?;
    match command.rule()? {
        Rule::Served(own_action) => return serve(gateway, context, tab, own_action, command).await,
        Rule::NeedsOwnJar | Rule::NeedsOwnJarAs(_) if !gateway.capabilities.isolated_cookies => {
            let message =
                format!("{} is refused, because this browser's cookies and storage are shared", command.method);
            let hint = "Use browser_get_cookies, browser_set_cookies or browser_clear_state";
            return Err(Error::new(ErrorCode::Blocked, message, hint));
        }
        Rule::NeedsOwnJarAs(method) => command.method = method.to_owned(),
        Rule::NeedsOwnJar | Rule::Pass => {}
    }
    command.pin_files(context.policy)?;
    let has_no_result = command.method.starts_with("Input.dispatch");
    let outcome = gateway.perform_unless_locked(context, tab, command.into()).await?;
    // A click that raises a dialog or closes its tab has worked.
    Ok(if has_no_result && outcome.value == Output::None { answered(outcome, json!({})) } else { outcome })
}

async fn serve(
    gateway: &Gateway,
    context: CallContext<'_>,
    tab: Option<TabId>,
    own_action: OwnAction,
    command: SendCdp,
) -> Result<Outcome> {
    let named = command.text("targetId").ok().map(TabId::from).or(tab);
    let perform = async |action: Action| gateway.perform(context, named.clone(), action).await;
    let page = || Ok::<_, Error>(Navigate::new(parse_url(command.text("url")?)?).wait_until(Some(WaitUntil::Commit)));
    let (action, id_field): (Action, _) = match own_action {
        OwnAction::Navigate => (page()?.into(), Some("frameId")),
        OwnAction::OpenTab if command.text("url")?.is_empty() => (OpenTab::new().into(), Some("targetId")),
        OwnAction::OpenTab => (OpenTab::new().page(Some(page()?)).into(), Some("targetId")),
        OwnAction::ActivateTab => (ActivateTab::new().into(), None),
        OwnAction::AnswerDialog => {
            let accept = command.params.get("accept").and_then(Value::as_bool).ok_or_else(|| {
                Error::invalid(format!("{} needs `accept` among its parameters", command.method), "Give true or false")
            })?;
            (AnswerDialog::new(accept).prompt_text(command.text("promptText").ok().map(Into::into)).into(), None)
        }
        OwnAction::ListTargets | OwnAction::DescribeTarget => {
            // A backend answers this command with one tab's frames, and checks that it is ours.
            let mut outcome = perform(SendCdp::new("Target.getTargets".to_owned()).into()).await?;
            let Output::Cdp(frames) = &mut outcome.value else { return Ok(outcome) };
            let Output::Tabs(tabs) = perform(ListTabs::new().into()).await?.value else { return Ok(outcome) };
            let result = if own_action == OwnAction::ListTargets {
                let frames = frames.result["targetInfos"].as_array().into_iter().flatten().cloned();
                json!({ "targetInfos": tabs.iter().map(target_info).chain(frames).collect::<Vec<_>>() })
            } else {
                json!({ "targetInfo": tabs.iter().find(|tab| Some(&tab.id) == outcome.tab.as_ref()).map(target_info) })
            };
            return Ok(answered(outcome, result));
        }
    };
    let outcome = perform(action).await?;
    let result = id_field.map_or(json!({}), |field| json!({ field: outcome.tab }));
    Ok(answered(outcome, result))
}

fn answered(outcome: Outcome, result: Value) -> Outcome {
    Outcome { value: Output::Cdp(CdpAnswer::new(result)), ..outcome }
}

fn target_info(tab: &Tab) -> Value {
    json!({ "targetId": tab.id, "type": "page", "title": tab.title, "url": tab.url, "attached": true })
}
