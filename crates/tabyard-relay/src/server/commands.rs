//! A client's commands. Those for a tab pass through; those for the browser, which an extension cannot
//! send, are carried out here.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::guard::CommandRule;
use super::hub::{Awaited, ClientId, Hold, Hub, PendingCommand};
use super::wire::{Command, DownloadId, ListedTab, Target, ToExtension};

/// Why a command failed, in words for its client.
type CommandError = String;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetParams {
    target_id: Target,
    /// On attaching: the adopted tab whose popup this is, which makes it the client's to close.
    opener_id: Option<Target>,
    #[serde(default)]
    url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OfSession {
    pub(super) session_id: String,
}

#[derive(Deserialize)]
struct OfDownload {
    guid: String,
}

pub(super) fn read<T: DeserializeOwned>(json: &RawValue) -> Result<T, CommandError> {
    serde_json::from_str(json.get()).map_err(|_| "its parameters or result have an unexpected form".to_owned())
}

impl Hub {
    pub(super) fn take_command(&mut self, client: ClientId, text: &str) {
        let Some(command) =
            serde_json::from_str::<Command<'_>>(text).ok().filter(|_| self.clients.contains_key(&client))
        else {
            return self.client_disconnected(client);
        };
        let pending_command = PendingCommand { client, id: command.id };
        let begun = match command.session_id {
            Some(session) => self.pass_on(pending_command, session, &command),
            None => self.act_as_browser(pending_command, &command),
        };
        if let Err(refusal) = begun {
            self.fail(pending_command, &refusal);
        }
    }

    fn hold_of(&self, client: ClientId, target: &Target) -> Result<&Hold, CommandError> {
        self.holds
            .get(target)
            .filter(|hold| hold.client == client)
            .ok_or_else(|| "this client does not hold that tab".to_owned())
    }

    fn tab_of(&self, session: &str) -> Result<Target, CommandError> {
        self.sessions.get(session).cloned().ok_or_else(|| "the tab or frame has gone".to_owned())
    }

    fn pass_on(
        &mut self,
        pending_command: PendingCommand,
        session: &str,
        &Command { method, params, .. }: &Command<'_>,
    ) -> Result<(), CommandError> {
        let target = &self.tab_of(session)?;
        let is_top = self.hold_of(pending_command.client, target)?.session.as_deref() == Some(session);
        let rule = self
            .clients
            .get(&pending_command.client)
            .map_or(CommandRule::Refuse, |client| client.sites.judge(method, params));
        if rule == CommandRule::Refuse {
            return Err("the relay does not allow that on a person's browser".to_owned());
        }
        let session = (!is_top).then_some(session);
        self.ask(&ToExtension::Send { target, session, method, params }, pending_command, Awaited::Result(rule));
        Ok(())
    }

    fn act_as_browser(
        &mut self,
        pending_command: PendingCommand,
        &Command { method, params, .. }: &Command<'_>,
    ) -> Result<(), CommandError> {
        match method {
            "Browser.getVersion" => {
                let hello = self.extension.as_ref().map(|extension| &extension.hello);
                let version = hello.map(|hello| json!({ "product": hello.browser, "userAgent": hello.user_agent }));
                self.succeed(pending_command, &version);
            }
            // The browser is not a client's to close, and popups are always announced.
            "Browser.close" | "Target.setAutoAttach" => self.succeed(pending_command, &json!({})),
            "Browser.setDownloadBehavior" => {
                let download_destination = read(params)?;
                self.clients
                    .entry(pending_command.client)
                    .and_modify(|client| client.download_destination = download_destination);
                self.succeed(pending_command, &json!({}));
            }
            "Browser.cancelDownload" => {
                let id = read::<OfDownload>(params)?.guid.parse().map(DownloadId).ok();
                let id =
                    id.filter(|id| self.downloads.get(id).is_some_and(|(owner, _)| *owner == pending_command.client));
                let id = id.ok_or("this client has no such download")?;
                self.ask(&ToExtension::CancelDownload { id }, pending_command, Awaited::Result(CommandRule::Pass));
            }
            "Target.getTargets" => self.ask(&ToExtension::List, pending_command, Awaited::List),
            "Target.createTarget" if read::<Value>(params)?["url"] == "about:blank" => {
                self.ask(&ToExtension::Open, pending_command, Awaited::NewTab)
            }
            "Target.attachToTarget" => self.attach(pending_command, read(params)?)?,
            "Target.closeTarget" => {
                let target = read::<TargetParams>(params)?.target_id;
                if self.hold_of(pending_command.client, &target)?.is_adopted {
                    return Err("an adopted tab is never closed".to_owned());
                }
                self.release(pending_command, target);
            }
            "Target.detachFromTarget" => {
                let target = self.tab_of(&read::<OfSession>(params)?.session_id)?;
                self.hold_of(pending_command.client, &target)?;
                self.release(pending_command, target);
            }
            _ => return Err("the relay does not offer that".to_owned()),
        }
        Ok(())
    }

    fn release(&mut self, pending_command: PendingCommand, target: Target) {
        self.ask(&ToExtension::Release { target: &target.clone() }, pending_command, Awaited::Release(target));
    }

    fn attach(
        &mut self,
        pending_command: PendingCommand,
        TargetParams { target_id: target, opener_id: opener, url }: TargetParams,
    ) -> Result<(), CommandError> {
        if let Some(opener) = &opener
            && !self.hold_of(pending_command.client, opener)?.offered.contains(&target)
        {
            return Err("that tab was not offered as a popup".to_owned());
        }
        match self.holds.get(&target) {
            Some(Hold { client, session: None, is_adopted: false, .. }) if *client == pending_command.client => {
                let session = self.begin_session(pending_command.client, &target, None, "about:blank");
                self.succeed(pending_command, &json!({ "sessionId": session }));
            }
            Some(_) => return Err("the tab is already held".to_owned()),
            None => {
                // Held from now, so that of two clients that ask at once only one gets it.
                self.holds.insert(target.clone(), Hold::new(pending_command.client, opener.is_none()));
                let call = ToExtension::Attach { target: &target.clone(), is_popup: opener.is_some() };
                self.ask(&call, pending_command, Awaited::Attachment { target, opener, url });
            }
        }
        Ok(())
    }

    /// Tells the client that it is attached, and gives the session's id.
    pub(super) fn begin_session(
        &mut self,
        client: ClientId,
        target: &Target,
        opener: Option<&Target>,
        url: &str,
    ) -> String {
        let session = format!("relay-{}", self.next_number());
        self.holds.entry(target.clone()).and_modify(|hold| hold.session = Some(session.clone()));
        self.sessions.insert(session.clone(), target.clone());
        let info = page_info(target, url, opener);
        self.announce(client, "Target.attachedToTarget", &json!({ "sessionId": session, "targetInfo": info }));
        session
    }

    /// Finishes a command with what the extension has answered.
    pub(super) fn conclude(
        &mut self,
        pending_command: PendingCommand,
        awaited: Awaited,
        answer: Result<&RawValue, CommandError>,
    ) {
        if let Err(refusal) = self.try_to_conclude(pending_command, awaited, answer) {
            self.fail(pending_command, &refusal);
        }
    }

    fn try_to_conclude(
        &mut self,
        pending_command: PendingCommand,
        awaited: Awaited,
        answer: Result<&RawValue, CommandError>,
    ) -> Result<(), CommandError> {
        let client = self.clients.get_mut(&pending_command.client);
        match (awaited, client) {
            (Awaited::Result(rule), Some(client)) => match client.sites.review(rule, answer.clone()?)? {
                Some(changed) => self.succeed(pending_command, &changed),
                None => self.succeed(pending_command, answer?),
            },
            (Awaited::List, Some(_)) => {
                let infos: Vec<_> = read::<Vec<ListedTab>>(answer?)?
                    .iter()
                    .map(|tab| self.describe(pending_command.client, tab))
                    .collect();
                self.succeed(pending_command, &json!({ "targetInfos": infos }));
            }
            (Awaited::NewTab, Some(_)) => {
                let target: Target = read(answer?)?;
                self.holds.insert(target.clone(), Hold::new(pending_command.client, false));
                self.succeed(pending_command, &json!({ "targetId": target }));
            }
            (Awaited::Attachment { target, .. }, Some(_)) if answer.is_err() => {
                // It may have turned out to be another client's popup.
                if self.holds.get(&target).is_some_and(|hold| hold.session.is_none()) {
                    self.end_hold(&target, None);
                }
                answer?;
            }
            (Awaited::Attachment { target, opener, url }, Some(_)) => {
                self.hold_of(pending_command.client, &target)?;
                let session = self.begin_session(pending_command.client, &target, opener.as_ref(), &url);
                self.succeed(pending_command, &json!({ "sessionId": session }));
            }
            (Awaited::Release(target), Some(_)) => {
                if self.hold_of(pending_command.client, &target).is_ok() {
                    self.end_hold(&target, None);
                }
                self.succeed(pending_command, &json!({}));
            }
            // Its client has gone while the extension was getting it.
            (Awaited::NewTab, None) => self.order(&ToExtension::Release { target: &read(answer?)? }),
            (Awaited::Attachment { target, .. }, None) if answer.is_ok() => {
                self.order(&ToExtension::Release { target: &target })
            }
            (_, None) => {}
        }
        Ok(())
    }

    /// Describes a tab. Of another client's tab, it tells only that the tab is taken.
    fn describe(&self, client: ClientId, tab: &ListedTab) -> Value {
        let is_claimed = self.holds.get(&tab.target).is_some_and(|hold| hold.client != client);
        let (url, title) = if is_claimed { ("", "") } else { (&*tab.url, &*tab.title) };
        json!({
            "targetId": tab.target,
            "type": "page",
            "url": url,
            "title": title,
            "claimed": is_claimed,
            "embedderData": { "tabActive": tab.active },
        })
    }
}

pub(super) fn page_info(target: &Target, url: &str, opener: Option<&Target>) -> Value {
    json!({ "targetId": target, "type": "page", "url": url, "title": "", "openerId": opener })
}
