//! Reading what an action has changed, in its page and in the frames on the screen.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use tabyard_core::internal::lock;
use tabyard_core::outcome::{ChangeKind, Changes};
use tabyard_page::{Call, Observation, Wanted};
use tokio::time::sleep_until;

use super::ActionRun;
use crate::{Attempt, Document, Navigation, Status};

/// Another site's frame that takes longer is left out.
const FRAME_PATIENCE: Duration = Duration::from_millis(500);

impl ActionRun<'_> {
    /// A page that cannot be read fails the action itself.
    pub(super) async fn begin_observing(&self) {
        let top = self.tab.top_document();
        if top.was_observed_alone.load(Ordering::Relaxed) {
            top.post(Call::begin_observing_unanswered());
        } else {
            let _ = self.begin_observing_in(top).await;
        }
    }

    fn begin_observing_in(&self, document: Arc<Document>) -> BoxFuture<'_, Attempt<()>> {
        Box::pin(async move {
            let frames = self.revealing_on_request(&document, Call::begin_observing).await?;
            let frames: Vec<_> = frames.iter().map(|frame| frame.id).collect();
            let begin = |frame: Arc<Document>| -> BoxFuture<'_, _> {
                Box::pin(async move { frame.unless_hung(FRAME_PATIENCE, self.begin_observing_in(frame.clone())).await })
            };
            self.in_frames(&document, &frames, begin).await;
            Ok(())
        })
    }

    /// The action has worked even if its page cannot be read.
    pub(super) async fn end_observing(&self, wanted: Wanted) -> Changes {
        let is_unreadable = |status: &Status| status.is_interrupted() || status.navigation == Navigation::InFlight;
        let observation = tokio::select! {
            biased;
            () = self.tab.until(is_unreadable) => None,
            () = sleep_until(self.deadline) => None,
            observation = self.observation_of(self.tab.top_document(), wanted) => observation.ok(),
        };
        let render = |observation: Observation<Arc<Document>>| {
            observation.render(wanted, &mut lock(&self.tab.seen_screens), |document, id| document.ref_of(id))
        };
        observation.map_or_else(|| Changes::new(ChangeKind::Unknown), render)
    }

    fn observation_of(
        &self,
        document: Arc<Document>,
        wanted: Wanted,
    ) -> BoxFuture<'_, Attempt<Observation<Arc<Document>>>> {
        Box::pin(async move {
            let own =
                self.revealing_on_request(&document, |is_revealed| Call::end_observing(wanted, is_revealed)).await?;
            document.was_observed_alone.store(own.frames.is_empty(), Ordering::Relaxed);
            let (frames, mut observation) = (own.frames.clone(), Observation::of(&document, own));
            let observe = |frame: Arc<Document>| -> BoxFuture<'_, _> {
                Box::pin(
                    async move { frame.unless_hung(FRAME_PATIENCE, self.observation_of(frame.clone(), wanted)).await },
                )
            };
            let inner = self.in_frames(&document, &Vec::from_iter(frames.iter().map(|frame| frame.id)), observe).await;
            for (frame, inner) in frames.iter().zip(inner) {
                inner.into_iter().for_each(|inner| observation.add_frame(frame, inner));
            }
            Ok(observation)
        })
    }

    /// Revealing costs as much as the page is large, so the library asks for it only when elements have been added.
    async fn revealing_on_request<T: DeserializeOwned>(
        &self,
        document: &Document,
        call: impl Fn(bool) -> Call<Option<T>>,
    ) -> Attempt<T> {
        if document.was_revealed.load(Ordering::Relaxed)
            && let Some(answer) = document.call(call(false)).await?
        {
            return Ok(answer);
        }
        self.reveal(document).await?;
        document.call(call(true)).await?.ok_or_else(|| Document::library_failed(String::new()))
    }
}
