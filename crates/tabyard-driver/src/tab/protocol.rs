//! The engine's protocol, in CDP.

use std::sync::Arc;

use serde_json::{Value, json};
use tabyard_core::action::{Bytes, File, ImageFormat, Navigate, PrintPdf};
use tabyard_core::internal::lock;
use tabyard_core::outcome::{Dialog, Size};
use tabyard_core::{Action, Error, ErrorCode, Output, Result, async_trait};
use tabyard_engine::{
    Abilities, ActionRun, Attempt, BodyOf, Capture, Departure, DocumentId, Download, Fault, Frame, History, Input,
    Protocol, Sent, StoredPage, TabState,
};
use tabyard_page::{ElementId, Rested, WorkStep};

use super::CdpTab;
use super::files::PART_BYTES;
use crate::Jar;
use crate::remote::Evaluated;

#[async_trait]
impl Protocol for CdpTab {
    fn state(&self) -> &TabState {
        &self.state
    }

    fn abilities(&self) -> Abilities {
        let link = &self.shared.link;
        let mut abilities = Abilities {
            is_polled: false,
            streams: true,
            prints_animations: true,
            reports_requests: true,
            answers_challenges: true,
            has_layout: true,
            reaches_foreign_frames: true,
            stops_loading_in_place: true,
            is_mac: link.is_mac,
            has_mouse_modifiers: true,
            has_own_clipboard: link.has_own_clipboard(),
            has_keys_in_lists: true,
            middle_click_pastes: link.middle_click_pastes,
            follows_download_links: true,
            is_persons_profile: link.traits.jar == Jar::Borrowed,
            part_bytes: PART_BYTES,
        };
        link.dialect().limit(&mut abilities);
        abilities
    }

    async fn disconnected(&self) -> Fault {
        self.channel.closed().await;
        self.channel.silence()
    }

    fn neighbours(&self) -> Vec<Arc<dyn Protocol>> {
        let others = self.shared.tabs_on_profile().into_iter().filter(|tab| tab.state.id != self.state.id);
        others.map(|tab| tab as _).collect()
    }

    fn relatives(&self) -> Vec<Arc<dyn Protocol>> {
        self.family_members().into_iter().map(|tab| tab as _).collect()
    }

    fn top_document(&self) -> DocumentId {
        self.top_realm().id
    }

    async fn enter_frame(&self, document: DocumentId, frame: ElementId) -> Attempt<Option<Frame>> {
        let around = self.realm(document)?;
        let inner = self.realm_in(&around, frame).await?;
        Ok(Some(Frame { document: inner.id, has_own_process: inner.channel != around.channel }))
    }

    async fn answer(&self, document: DocumentId, call: String) -> Attempt<String> {
        self.realm(document)?.answer(call, &[]).await
    }

    fn post(&self, document: DocumentId, call: String) {
        let _ = self.realm(document).map(|realm| realm.post(call));
    }

    async fn load_library(&self, document: DocumentId) {
        if let Ok(realm) = self.realm(document) {
            let _ = tokio::join!(realm.load_library(), realm.root());
        }
    }

    async fn origin(&self, document: DocumentId) -> Attempt<String> {
        self.realm(document)?.origin().await
    }

    async fn reveal(&self, document: DocumentId) -> Attempt<bool> {
        self.shared.link.dialect().reveal(&*self.realm(document)?).await
    }

    fn may_frame(&self, origins: &[&str]) -> bool {
        lock(&self.frames).may_have(origins)
    }

    async fn run_script(&self, top: DocumentId, source: &str) -> Attempt<Result<Value, String>> {
        self.evaluate(top, source).await
    }

    async fn watch_work(&self, document: DocumentId, step: WorkStep) -> Attempt<Rested> {
        self.realm(document)?.watch_work(&step).await
    }

    fn post_work_step(&self, document: DocumentId, step: &WorkStep) -> bool {
        self.realm(document).is_ok_and(|realm| realm.post_work_step(step))
    }

    fn stop_script(&self) {
        if let Some(tab) = self.itself.upgrade() {
            tokio::spawn(async move { tab.stop_hung_script().await });
        }
    }

    async fn navigate(&self, navigate: &Navigate) -> Attempt<Departure> {
        self.go_to(&navigate.url).await
    }

    async fn traverse(&self, forward: bool) -> Attempt<Option<Departure>> {
        self.go_through_history(forward).await
    }

    async fn reload(&self, ignore_cache: bool) -> Attempt<Option<Departure>> {
        self.channel.send("Page.reload", json!({ "ignoreCache": ignore_cache })).await?;
        Ok(Some(Departure::Unconfirmed))
    }

    async fn expect_challenges(&self) {
        self.shared.renew_interception().await;
    }

    async fn catch_up(&self) {
        let _ = self.ping().await;
    }

    async fn read_body(&self, key: &str, part: BodyOf) -> Option<Bytes> {
        self.stored_body(key, part).await
    }

    fn stop_loading(&self) {
        self.channel.post("Page.stopLoading", json!({}));
    }

    async fn make_responsive(&self) -> Attempt<()> {
        if !self.stop_hung_script().await && self.can_be_replaced() {
            return Err(Fault::Hung);
        }
        if self.channel.is_open() { Ok(()) } else { Err(self.channel.silence()) }
    }

    async fn navigation_lapsed(&self) {
        self.shared.link.dialect().navigation_lapsed(self).await;
    }

    fn explain_failure(&self, address: &str, code: &str) -> Result<String> {
        self.shared.explain_failure(address, code)
    }

    async fn history(&self) -> Attempt<Option<History>> {
        self.read_history().await.map(|history| Some(history.into()))
    }

    /// The browser refuses this while a navigation is under way, which a retry outlasts.
    async fn clear_history(&self) -> Attempt<()> {
        self.top_realm().ask::<Value>("Page.resetNavigationHistory", json!({})).await.map(drop)
    }

    async fn stored_page(&self) -> Option<StoredPage> {
        self.posted_page().await
    }

    fn kept_pdf(&self) -> Option<Bytes> {
        let (address, bytes) = self.details.borrow().pdf.clone()?;
        self.state.read(|status| status.url.split('#').next() == Some(&address)).then_some(bytes)
    }

    fn substitute_next_page(&self, page: Option<StoredPage>) -> bool {
        let bypass = page.is_some() || !self.shared.memory.engine.mocks.is_empty();
        self.channel.post("Network.setBypassServiceWorker", json!({ "bypass": bypass }));
        self.details.send_modify(|details| details.substitute = page);
        true
    }

    fn input(&self) -> Input<'_> {
        Input::Events(self)
    }

    async fn hears_keys(&self) -> bool {
        let script = tabyard_page::key_listeners_source();
        let params = json!({ "expression": script, "includeCommandLineAPI": true, "silent": true });
        !self.channel.ask::<Evaluated>("Runtime.evaluate", params).await.is_ok_and(|heard| heard.result.value == false)
    }

    async fn insert_text(&self, _: DocumentId, text: &str, _: bool) -> Attempt<()> {
        self.channel.send("Input.insertText", json!({ "text": text })).await
    }

    fn answer_dialog(&self, _: &Dialog, accept: bool, text: &str) -> Sent {
        self.answer_bridged_dialog(accept, text).unwrap_or_else(|| {
            Box::pin(self.channel.send("Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text })))
        })
    }

    async fn capture(&self, capture: Capture) -> Attempt<(Bytes, ImageFormat)> {
        Ok((self.take_picture(capture).await?, capture.format))
    }

    fn start_stream(&self) {
        self.start_screencast();
    }

    fn is_streaming(&self) -> bool {
        self.details.borrow().is_streaming
    }

    async fn print(&self, print: &PrintPdf) -> Attempt<Bytes> {
        self.print_to_pdf(print).await
    }

    async fn set_viewport(&self, size: Size) -> Attempt<()> {
        self.resize(size).await
    }

    async fn intercept_choosers(&self, _: DocumentId) -> Attempt<()> {
        self.start_intercepting_choosers().await;
        Ok(())
    }

    fn release_choosers(&self, _: DocumentId) {
        drop(self.set_chooser_interception(false));
    }

    async fn opened_chooser(&self, clicked_in: DocumentId) -> Attempt<DocumentId> {
        self.note_chooser_input(clicked_in).await
    }

    async fn give_files(&self, document: DocumentId, files: &[File]) -> Attempt<bool> {
        self.give_files_by_path(document, files).await
    }

    async fn accept_downloads(&self, is_to_be_clicked: bool) -> Attempt<Box<dyn Send + Sync>> {
        if is_to_be_clicked {
            self.shared.end_of_burst().await;
        }
        Ok(Box::new(self.shared.redirect_downloads().await?))
    }

    async fn read_download(&self, download: &Download) -> Attempt<Vec<u8>> {
        self.collect(download).await
    }

    fn discard_download(&self, download: &Download) {
        self.shared.discard(download);
    }

    async fn act(&self, run: &ActionRun<'_>, action: Action) -> Attempt<Output> {
        let Action::SendCdp(command) = action else {
            let message = format!("This driver cannot do `{}`", action.kind());
            return Err(
                Error::new(ErrorCode::Unsupported, message, "Use matching versions of the tabyard crates").into()
            );
        };
        self.send_raw(run, command).await.map(Output::Cdp)
    }
}
