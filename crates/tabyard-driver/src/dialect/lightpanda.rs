//! Lightpanda's CDP: one page at a time, made-up boxes, and no world apart from the page's own.

use serde_json::json;
use tabyard_core::event::EventKind;
use tabyard_core::policy::displayed_url;
use tabyard_core::{Action, ActionKind, Detail, Effect, Error, ErrorCode, async_trait};
use tabyard_engine::{Abilities, Attempt, Health, Navigation, SessionProtocol, TabEvent};
use tabyard_page::Reason;

use super::Dialect;
use crate::cdp::Event;
use crate::realm::{Library, Realm};
use crate::remote::{Evaluated, Remote};
use crate::session::Session;
use crate::tab::{CdpTab, DialogOpened, HeldRequest, LoadingFailed, Verdict};

pub(crate) struct Lightpanda;

#[async_trait]
impl Dialect for Lightpanda {
    fn lacks(&self) -> &'static [Detail] {
        &[
            Detail::HardReload,
            Detail::Layout,
            Detail::Points,
            Detail::Popups,
            Detail::ClosedShadowRoots,
            Detail::FileUrls,
        ]
    }

    fn unserved(&self) -> &'static [ActionKind] {
        &[ActionKind::Authenticate, ActionKind::ListPageTools, ActionKind::CallPageTool]
    }

    fn limit(&self, abilities: &mut Abilities) {
        abilities.answers_challenges = false;
        (abilities.has_layout, abilities.has_mouse_modifiers, abilities.follows_download_links) = (false, false, false);
    }

    /// Its cache is shared with other sessions.
    fn cache_passes_gate(&self) -> bool {
        false
    }

    fn name_cause(&self, words: &str, cause: &str) -> String {
        if words == "Proxy" { cause } else { words }.to_owned()
    }

    /// It has no cookie jar until it has had a page.
    async fn on_session_opened(&self, session: &Session) -> Attempt<()> {
        session.tab(None).await.map(drop)
    }

    /// The page may have brought a new browser context with it.
    async fn on_tab_created(&self, session: &Session) -> Attempt<()> {
        session.shared.direct_downloads().await
    }

    /// It answers no command at all while a bridged dialog is open.
    fn require_ready(&self, session: &Session, action: &Action) -> Attempt<()> {
        if matches!(action, Action::AnswerDialog(_) | Action::ReadEvents(_) | Action::ReadCdpEvents(_)) {
            return Ok(());
        }
        Ok(session.own_tabs().iter().try_for_each(|tab| tab.state.require_no_dialog())?)
    }

    fn take_event(&self, tab: &CdpTab, event: &Event<'_>) -> bool {
        match event.method {
            // It dismisses its own dialogs as they open.
            "Page.javascriptDialogOpening" if let Some(opened) = event.read::<DialogOpened>() => {
                tab.state.apply(TabEvent::DialogDismissed(opened.into()));
                return true;
            }
            // No `Page` event tells of a cancelled navigation. After any other failure an error page follows.
            "Network.loadingFailed" if let Some(LoadingFailed { request_id, canceled: true }) = event.read() => {
                let is_in_flight = tab.state.read(|status| status.navigation == Navigation::InFlight);
                if is_in_flight && tab.details.borrow().next_loader == request_id {
                    tab.state.apply(TabEvent::NavigationEnded);
                }
            }
            _ => {}
        }
        false
    }

    /// A window that the page opens could not be driven, and loading it could use up a link that works only once.
    fn intercept(&self, tab: &CdpTab, request: &HeldRequest) -> Option<Verdict> {
        (request.is_document() && !tab.has_frame(&request.frame_id)).then_some(())?;
        let (message, url) =
            ("The page asked for a new tab, and this browser has only one", displayed_url(request.url()));
        tab.state.log(EventKind::RequestBlocked, format!("{message}: {url}"));
        let refusal = Error::new(ErrorCode::Unsupported, message, "Navigate to the address instead");
        tab.state.apply(TabEvent::Effect(Effect::Blocked(refusal.with_page_text(url))));
        tab.state.apply(TabEvent::FrameLoaded(request.frame_id.clone()));
        Some(Verdict::Fail)
    }

    /// An event that an isolated world causes would run the page's handlers in that world, so the library runs in the
    /// page's own. The isolated one only leads the way to the frame.
    async fn load_library(&self, realm: &Realm, isolated: i64) -> Attempt<Library> {
        let document = realm.evaluate("document", isolated).await?.into_object()?.ok_or(Reason::Gone)?;
        let root = realm.in_pages_world(Remote::new(&realm.channel, document)).await?;
        let function = format!("() => {}", tabyard_page::library_source());
        let call = json!({ "objectId": root.id, "functionDeclaration": function });
        let object = realm.ask::<Evaluated>("Runtime.callFunctionOn", call).await?.into_object()?;
        Ok(Library { object: object.ok_or(Reason::Gone)?, context: None })
    }

    /// It forgets what sites stored only together with its page, so the session starts afresh with its cookies.
    async fn clear_storage(&self, session: &Session) -> Attempt<Option<&'static str>> {
        let (cookies, old) = (SessionProtocol::cookies(session, None).await?, session.tab(None).await?);
        let context = session.pages().await?.into_iter().find_map(|page| page.browser_context_id);
        session
            .shared
            .link
            .browser
            .send("Target.disposeBrowserContext", json!({ "browserContextId": context }))
            .await?;
        old.state.until(|status| status.health == Health::Closed).await;
        session.run().replace_closed_active_tab();
        session.run().set_cookies(&cookies).await?;
        Ok(Some("This browser clears storage only by closing its page, so it now has a new, blank tab."))
    }
}
