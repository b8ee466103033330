//! Loading a page again: when asked, by a shortcut, or to answer its HTTP challenge.

use percent_encoding::percent_decode_str;
use tabyard_core::action::{Authenticate, KeyChord, Modifier, Reload};
use tabyard_core::outcome::{NoReload, Page};
use tabyard_core::{Effect, Error, ErrorCode};
use tabyard_page::Call;
use url::Url;

use super::ActionRun;
use crate::{Attempt, Document, Fault, Login, Status};

impl ActionRun<'_> {
    pub(super) async fn reload_as_asked(&self, reload: &Reload) -> Attempt<Page> {
        if !reload.resend && self.tab.read(Status::was_posted) {
            let message = "This page has answered a POST, so a reload would send its form again, and nothing was done";
            return Err(
                Error::new(ErrorCode::Blocked, message, "Navigate to its address instead, or set `resend`").into()
            );
        }
        self.prepare_to_leave().await?;
        self.deliver(self.unanswered("The page"));
        if !self.begin_reload(reload.ignore_cache).await? {
            return Err(Fault::unsupported("reload in that way", "Reload plainly"));
        }
        self.finish(None).await
    }

    /// Loads the page again from its server. Says whether the protocol can.
    pub(super) async fn reload_past_cache(&self) -> Attempt<bool> {
        self.prepare_to_leave().await?;
        Ok(self.begin_reload(true).await? && self.finish(None).await.map(|_| true)?)
    }

    pub(super) async fn begin_reload(&self, ignore_cache: bool) -> Attempt<bool> {
        let Some(departure) = self.protocol.reload(ignore_cache).await? else { return Ok(false) };
        self.follow(departure, "The page", "").await.map(|()| true)
    }

    /// For a shortcut that reloads, whether it also goes past the cache.
    pub(super) fn as_reload(&self, KeyChord { modifiers, key, .. }: &KeyChord) -> Option<bool> {
        let holds = |wanted| modifiers.iter().any(|held| self.on_this_keyboard(*held) == wanted);
        let (has_command, has_shift) = (holds(Modifier::Control) || holds(Modifier::Meta), holds(Modifier::Shift));
        match key.code.as_str() {
            _ if holds(Modifier::Alt) => None,
            "F5" => Some(has_command || has_shift),
            "KeyR" if has_command => Some(has_shift),
            _ => None,
        }
    }

    /// Keys that are sent to a page never reach the browser's own shortcuts, so this does what they would.
    pub(super) async fn reload_for_shortcut(&self, focused: &Document, ignore_cache: bool) -> Attempt<()> {
        let refusal = match self.tab.verify(focused, Call::was_shortcut_taken()).await? {
            None => return Ok(()),
            Some(true) => NoReload::KeyTaken,
            Some(false) if self.tab.read(Status::was_posted) => NoReload::Posted,
            Some(false) if (ignore_cache && self.begin_reload(true).await?) || self.begin_reload(false).await? => {
                return Ok(());
            }
            Some(false) => return Err(Fault::unsupported("reload", "Navigate to another address and back")),
        };
        self.tab.report([Effect::NotReloaded(refusal)]);
        Ok(())
    }

    pub(super) async fn authenticate(
        &self,
        Authenticate { origin, username, password, .. }: Authenticate,
    ) -> Attempt<Page> {
        self.tab.session.memory.logins.set(origin, Login { username, password })?;
        self.protocol.expect_challenges().await;
        self.reload_as_asked(&Reload::new()).await
    }

    /// Keeps a URL's credentials for its origin's challenges, and gives the URL without them. A page whose own address
    /// has them can `fetch` no relative one.
    pub(super) async fn take_login_from(&self, url: &Url) -> Attempt<Url> {
        let mut bare = url.clone();
        if (url.username().is_empty() && url.password().is_none()) || !self.abilities.answers_challenges {
            return Ok(bare);
        }
        let [username, password] = [url.username(), url.password().unwrap_or_default()]
            .map(|text| (*percent_decode_str(text).decode_utf8_lossy()).into());
        let _ = (bare.set_username(""), bare.set_password(None));
        self.tab.session.memory.logins.set(bare.as_str().parse()?, Login { username, password })?;
        self.protocol.expect_challenges().await;
        Ok(bare)
    }
}
