//! The engine's protocol over the server's routes.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::Value;
use tabyard_core::action::{Bytes, ImageFormat, Navigate};
use tabyard_core::internal::lock;
use tabyard_core::outcome::Size;
use tabyard_core::{Error, async_trait};
use tabyard_engine::{
    Abilities, Attempt, Capture, Departure, DocumentId, Download, Frame, Input, Protocol, TabState, Topic,
};
use tabyard_page::{ElementId, Rested, WorkStep};
use tokio::time::sleep;

use super::{CamofoxTab, POLL_PAUSE};
use crate::api::Command;
use crate::host::Operation;

const VIEWPORT_SIDES: RangeInclusive<u32> = 100..=4000;

impl CamofoxTab {
    fn other_tabs(&self, is_wanted: impl Fn(&Self) -> bool) -> Vec<Arc<dyn Protocol>> {
        let tabs = self.session.upgrade().map(|session| session.open_tabs()).unwrap_or_default();
        let others = tabs.into_iter().filter(|tab| tab.state.id != self.state.id && is_wanted(tab));
        others.map(|tab| tab as Arc<dyn Protocol>).collect()
    }
}

#[async_trait]
impl Protocol for CamofoxTab {
    fn state(&self) -> &TabState {
        &self.state
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            is_polled: true,
            streams: false,
            prints_animations: false,
            reports_requests: false,
            answers_challenges: false,
            has_layout: true,
            reaches_foreign_frames: false,
            stops_loading_in_place: false,
            is_mac: false,
            has_mouse_modifiers: false,
            // The server's browser has one clipboard for all of its users.
            has_own_clipboard: false,
            has_keys_in_lists: false,
            middle_click_pastes: false,
            follows_download_links: true,
            is_persons_profile: false,
            // In base64, this fits one request.
            part_bytes: 85_000,
        }
    }

    async fn poll(&self, topic: Topic) -> Attempt<()> {
        match topic {
            Topic::Page => self.poll_page().await,
            // The listing fails if the tab has gone, which would otherwise pass for a download that never ends.
            Topic::Downloads => self.session()?.poll_downloads(self).await.and(self.remote.listed().await.map(drop)),
        }
    }

    fn neighbours(&self) -> Vec<Arc<dyn Protocol>> {
        self.other_tabs(|_| true)
    }

    /// The server does not say whose a popup is, so it may be any tab's.
    fn relatives(&self) -> Vec<Arc<dyn Protocol>> {
        self.other_tabs(|other| other.remote.is_popup || self.remote.is_popup)
    }

    fn top_document(&self) -> DocumentId {
        lock(&self.documents).top
    }

    async fn enter_frame(&self, document: DocumentId, frame: ElementId) -> Attempt<Option<Frame>> {
        Ok(self.document_in(document, frame).await?.map(|document| Frame { document, has_own_process: false }))
    }

    async fn answer(&self, document: DocumentId, call: String) -> Attempt<String> {
        self.ask_for_text(document, Operation::call(&call)).await
    }

    fn post(&self, document: DocumentId, call: String) {
        self.post_operation(document, Operation::call(&call));
    }

    async fn origin(&self, document: DocumentId) -> Attempt<String> {
        self.pin_origin(document).await
    }

    async fn run_script(&self, top: DocumentId, source: &str) -> Attempt<Result<Value, String>> {
        self.run_to_its_end(top, source).await
    }

    async fn watch_work(&self, document: DocumentId, step: WorkStep) -> Attempt<Rested> {
        self.ask(document, Operation::watch_work(&step)).await
    }

    fn post_work_step(&self, document: DocumentId, step: &WorkStep) -> bool {
        self.post_operation(document, Operation::watch_work(step));
        true
    }

    fn stop_script(&self) {
        self.remote.abandon();
    }

    async fn navigate(&self, navigate: &Navigate) -> Attempt<Departure> {
        self.load(navigate).await
    }

    async fn traverse(&self, forward: bool) -> Attempt<Option<Departure>> {
        self.step_through_history(forward).await
    }

    async fn reload(&self, ignore_cache: bool) -> Attempt<Option<Departure>> {
        if ignore_cache { Ok(None) } else { self.refresh().await.map(Some) }
    }

    fn stop_loading(&self) {
        self.remote.abandon();
    }

    fn input(&self) -> Input<'_> {
        Input::Commands(self)
    }

    async fn insert_text(&self, document: DocumentId, text: &str, replaces_all: bool) -> Attempt<()> {
        self.enter_text(document, text, replaces_all).await
    }

    async fn capture(&self, capture: Capture) -> Attempt<(Bytes, ImageFormat)> {
        let is_full_page = capture.clip.is_some_and(|clip| clip.is_beyond_viewport);
        Ok((self.noting_closure(self.remote.screenshot(is_full_page)).await?.into(), ImageFormat::Png))
    }

    async fn set_viewport(&self, size: Size) -> Attempt<()> {
        if !(VIEWPORT_SIDES.contains(&size.width) && VIEWPORT_SIDES.contains(&size.height)) {
            let hint = format!("Give sides from {} to {}", VIEWPORT_SIDES.start(), VIEWPORT_SIDES.end());
            return Err(Error::invalid("The Camofox server has no viewport of this size", hint).into());
        }
        self.noting_closure(self.remote.run(Command::Resize(size))).await.map(drop)
    }

    async fn intercept_choosers(&self, document: DocumentId) -> Attempt<()> {
        self.ask(document, Operation::intercept_choosers()).await
    }

    fn release_choosers(&self, document: DocumentId) {
        self.post_operation(document, Operation::stop_intercepting());
    }

    async fn opened_chooser(&self, clicked_in: DocumentId) -> Attempt<DocumentId> {
        while !self.ask(clicked_in, Operation::has_chooser()).await? {
            sleep(POLL_PAUSE).await;
        }
        Ok(clicked_in)
    }

    async fn read_download(&self, download: &Download) -> Attempt<Vec<u8>> {
        self.session()?.fetch_download(download).await
    }

    fn discard_download(&self, download: &Download) {
        self.session.upgrade().into_iter().for_each(|session| session.release_download(download));
    }
}
