//! The engine's protocol, in BiDi.

use std::sync::Arc;

use serde_json::{Value, json};
use tabyard_core::action::{Bytes, ImageFormat, Navigate, PrintPdf};
use tabyard_core::outcome::{Dialog, Size};
use tabyard_core::{Result, async_trait};
use tabyard_engine::{
    Abilities, Attempt, BodyOf, Capture, Departure, DocumentId, Download, Fault, Frame, Input, Protocol, Sent,
    StoredPage, TabState,
};
use tabyard_page::{Call, ElementId, Reason, Rested, WorkStep};

use super::{BidiTab, PART_BYTES};
use crate::scripts::Hook;

#[async_trait]
impl Protocol for BidiTab {
    fn state(&self) -> &TabState {
        &self.state
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            is_polled: false,
            streams: false,
            prints_animations: false,
            reports_requests: true,
            answers_challenges: true,
            has_layout: true,
            reaches_foreign_frames: true,
            stops_loading_in_place: true,
            is_mac: self.shared.link.is_mac,
            has_mouse_modifiers: true,
            has_own_clipboard: self.shared.link.has_own_clipboard(),
            has_keys_in_lists: false,
            middle_click_pastes: false,
            follows_download_links: true,
            is_persons_profile: false,
            part_bytes: PART_BYTES,
        }
    }

    async fn disconnected(&self) -> Fault {
        self.client().outbox().closed().await;
        self.client().outbox().loss().into()
    }

    fn neighbours(&self) -> Vec<Arc<dyn Protocol>> {
        self.shared
            .tabs_on_profile()
            .into_iter()
            .filter(|tab| tab.state.id != self.state.id)
            .map(|tab| tab as _)
            .collect()
    }

    fn relatives(&self) -> Vec<Arc<dyn Protocol>> {
        self.family_members().into_iter().map(|tab| tab as _).collect()
    }

    fn top_document(&self) -> DocumentId {
        self.top_realm().id
    }

    async fn enter_frame(&self, document: DocumentId, frame: ElementId) -> Attempt<Option<Frame>> {
        let inner = self.realm_in(self.realm(document)?, frame).await?;
        Ok(inner.map(|(realm, is_foreign)| Frame { document: realm.id, has_own_process: is_foreign }))
    }

    async fn answer(&self, document: DocumentId, call: String) -> Attempt<String> {
        self.arrived().await;
        let realm = self.realm(document)?;
        let answering = realm.answer(&call, &[]);
        let answer = if self.state.is_acting() { self.with_focus(answering).await } else { answering.await };
        self.requests_heard().await;
        answer
    }

    fn post(&self, document: DocumentId, call: String) {
        let _ = self.realm(document).map(|realm| realm.post(&call));
    }

    async fn load_library(&self, document: DocumentId) {
        if let Ok(realm) = self.realm(document) {
            let _ = realm.library().await;
        }
    }

    async fn origin(&self, document: DocumentId) -> Attempt<String> {
        let origin = self.realm(document)?.in_sandbox("() => window.origin", Vec::new()).await?.value;
        Ok(origin.as_str().unwrap_or("null").to_owned())
    }

    async fn reveal(&self, document: DocumentId) -> Attempt<bool> {
        self.arrived().await;
        self.realm(document)?.reveal().await
    }

    fn may_frame(&self, origins: &[&str]) -> bool {
        self.may_have_frame_of(origins)
    }

    async fn run_script(&self, top: DocumentId, source: &str) -> Attempt<Result<Value, String>> {
        self.evaluate(top, source).await
    }

    /// Firefox ends it by itself, after the time that its preferences give.
    fn stop_script(&self) {}

    async fn watch_work(&self, document: DocumentId, step: WorkStep) -> Attempt<Rested> {
        let rested = self.realm(document)?.watch_work(&step).await;
        self.requests_heard().await;
        rested
    }

    fn post_work_step(&self, document: DocumentId, step: &WorkStep) -> bool {
        self.realm(document).is_ok_and(|realm| realm.post_work_step(step))
    }

    async fn navigate(&self, navigate: &Navigate) -> Attempt<Departure> {
        self.go_to(&navigate.url).await
    }

    async fn traverse(&self, forward: bool) -> Attempt<Option<Departure>> {
        self.go_through_history(forward).await
    }

    async fn reload(&self, ignore_cache: bool) -> Attempt<Option<Departure>> {
        self.load_again(ignore_cache).await.map(Some)
    }

    fn stop_loading(&self) {
        drop(self.glimpse("stop()"));
    }

    async fn make_responsive(&self) -> Attempt<()> {
        self.require_an_answer().await
    }

    fn explain_failure(&self, address: &str, code: &str) -> Result<String> {
        self.cause_of_failure(address, code)
    }

    async fn stored_page(&self) -> Option<StoredPage> {
        self.posted_page().await
    }

    fn substitute_next_page(&self, page: Option<StoredPage>) -> bool {
        self.details.send_modify(|details| details.substitute = page);
        true
    }

    async fn catch_up(&self) {
        let _ = self.glimpse("0").await;
        self.requests_heard().await;
    }

    async fn read_body(&self, key: &str, part: BodyOf) -> Option<Bytes> {
        self.stored_body(key, part).await
    }

    fn input(&self) -> Input<'_> {
        Input::Events(self)
    }

    async fn hears_keys(&self) -> bool {
        !self
            .shared
            .link
            .hook(self.context(), Hook::HearsKeys, Vec::new())
            .await
            .is_ok_and(|heard| heard.value == false)
    }

    async fn insert_text(&self, document: DocumentId, text: &str, _: bool) -> Attempt<()> {
        self.edit(&*self.realm(document)?, text).await
    }

    fn answer_dialog(&self, _: &Dialog, accept: bool, text: &str) -> Sent {
        self.client().send(
            "browsingContext.handleUserPrompt",
            json!({ "context": self.context(), "accept": accept, "userText": text }),
        )
    }

    async fn capture(&self, capture: Capture) -> Attempt<(Bytes, ImageFormat)> {
        Ok((self.take_picture(capture).await?, capture.format))
    }

    async fn print(&self, print: &PrintPdf) -> Attempt<Bytes> {
        self.print_to_pdf(print).await
    }

    async fn set_viewport(&self, size: Size) -> Attempt<()> {
        self.resize(size).await
    }

    /// Firefox dismisses every chooser.
    async fn intercept_choosers(&self, _: DocumentId) -> Attempt<()> {
        self.details.send_modify(|details| details.chooser = None);
        Ok(())
    }

    fn release_choosers(&self, _: DocumentId) {}

    async fn opened_chooser(&self, clicked_in: DocumentId) -> Attempt<DocumentId> {
        let mut details = self.details.subscribe();
        let opened = details
            .wait_for(|details| details.chooser.is_some())
            .await
            .ok()
            .and_then(|details| details.chooser.clone());
        let (context, input) = opened.ok_or(Reason::Gone)?;
        let realm = self.known_realm(&context).map_or_else(|| self.realm(clicked_in), Ok)?;
        realm.call(Call::note_file_input(), &[input]).await.map(|()| realm.id)
    }

    async fn read_download(&self, download: &Download) -> Attempt<Vec<u8>> {
        self.collect(download).await
    }

    fn discard_download(&self, download: &Download) {
        self.shared.link.discard(&download.id);
    }
}
