//! What the extension tells, on its way to the client that it concerns.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{from_str, json};

use super::commands::{OfSession, page_info, read};
use super::hub::{Hold, Hub, SharedHub};
use super::wire::{Event, ExtensionAnswer, FromExtension, Lost, Outgoing, Popup, ReportKind, ToExtension};

const REMEMBERED_OFFERS: usize = 32;
const OUT_OF_REACH: &str =
    "it shows one of the browser's own pages, or another extension such as a password manager has put a frame in it";

impl SharedHub {
    pub(super) fn take_report(&self, text: &str) {
        if self.try_report(text).is_err() {
            tracing::warn!(bytes = text.len(), "the extension sent something that the relay cannot read");
        }
    }

    fn try_report(&self, text: &str) -> serde_json::Result<()> {
        match from_str::<FromExtension>(text)?.kind {
            ReportKind::Answer => self.lock().on_answer(from_str(text)?),
            ReportKind::Event => self.lock().on_event(&from_str(text)?),
            ReportKind::Popup => self.lock().on_popup(&from_str(text)?),
            ReportKind::Lost => {
                let Lost { target, is_alive } = from_str(text)?;
                self.lock().end_hold(&target, is_alive.then_some(OUT_OF_REACH));
            }
            ReportKind::DownloadBegan => self.lock().on_download_began(&from_str(text)?),
            ReportKind::DownloadWent => self.on_download_went(from_str(text)?),
        }
        Ok(())
    }
}

impl Hub {
    fn on_answer(&mut self, ExtensionAnswer { id, result, error }: ExtensionAnswer<'_>) {
        /// A failure of CDP's own comes as JSON inside the error's message.
        #[derive(Deserialize)]
        struct Wrapped {
            message: String,
        }

        let Some((pending_command, awaited)) = self.awaited.remove(&id) else { return };
        let error = error.map(|words| from_str(&words).map_or(words, |Wrapped { message }| message));
        self.conclude(pending_command, awaited, error.map_or(Ok(result.unwrap_or(RawValue::NULL)), Err));
    }

    fn on_event(&mut self, event: &Event<'_>) {
        let Some(Hold { client, session: Some(top), .. }) = self.holds.get(&event.target) else { return };
        let (client, session) = (*client, event.session.unwrap_or(top).to_owned());
        let params = event.params.unwrap_or(RawValue::NULL);
        let child = || read(params).map(|OfSession { session_id }| session_id).ok();
        match event.method {
            "Target.attachedToTarget" => self.sessions.extend(child().map(|child| (child, event.target.clone()))),
            "Target.detachedFromTarget" => drop(child().map(|child| self.sessions.remove(&child))),
            "Page.frameNavigated" if let Some(client) = self.clients.get_mut(&client) => {
                client.sites.note_frame(params)
            }
            _ => {}
        }
        self.deliver(client, &Outgoing::Event { method: event.method, params, session_id: Some(&session) });
    }

    fn on_popup(&mut self, Popup { opener, target, url, is_held }: &Popup) {
        match self.holds.get_mut(opener) {
            Some(&mut Hold { client, .. }) if *is_held => {
                self.holds.insert(target.clone(), Hold::new(client, false));
                self.begin_session(client, target, Some(opener), url);
            }
            None if *is_held => self.order(&ToExtension::Release { target }),
            // The client attaches if it was the cause, and not the person.
            Some(Hold { client, offered, .. }) => {
                offered.truncate(REMEMBERED_OFFERS);
                offered.push_front(target.clone());
                let (client, info) = (*client, page_info(target, url, Some(opener)));
                self.announce(client, "Target.targetCreated", &json!({ "targetInfo": info }));
            }
            None => {}
        }
    }
}
