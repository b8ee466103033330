//! Pictures for an onlooker, taken while the page goes on changing.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tabyard_core::action::ImageFormat;
use tabyard_core::outcome::Image;
use tabyard_page::{Call, Cover, Reason, Stamp};
use tokio::time::sleep_until;

use super::ActionRun;
use crate::{Attempt, Capture, Document, Fault, Navigation, Status, Topic};

/// A frame in another process that takes longer is covered whole.
const FRAME_PATIENCE: Duration = Duration::from_secs(1);

impl ActionRun<'_> {
    /// A picture for an onlooker, with every sensitive field covered.
    ///
    /// `None` if the page is between documents or does not answer, or if a field has appeared meanwhile.
    pub async fn glance(self) -> Attempt<Option<Image>> {
        tokio::select! {
            biased;
            () = self.tab.until(|status: &Status| status.is_interrupted() || status.navigation == Navigation::InFlight) => Ok(None),
            image = self.covered_picture() => match image {
                Err(Fault::Final(error)) => Err(error.into()),
                image => Ok(image.ok().flatten()),
            },
            () = sleep_until(self.deadline) => Ok(None),
        }
    }

    pub(super) async fn covered_picture(&self) -> Attempt<Option<Image>> {
        self.protocol.poll(Topic::Page).await?;
        let top = self.tab.top_document();
        let before = self.cover_secrets(top.clone()).await?;
        let visible = top.call(Call::viewport()).await?.visible;
        let capture = Capture { format: ImageFormat::Jpeg, clip: None, is_for_onlooker: true };
        let image = self.capture(capture, visible).await?;
        Ok((self.cover_secrets(self.tab.top_document()).await? == before).then_some(image))
    }

    fn cover_secrets(&self, document: Arc<Document>) -> BoxFuture<'_, Attempt<Vec<Stamp>>> {
        Box::pin(async move {
            // A capture has the tab's own process draw anew, but takes any other's frame as it last was.
            let is_drawn_anew = document.is_in_top_process();
            let shown = |cover: Cover| (cover.is_drawn || is_drawn_anew).then_some(cover).ok_or(Reason::Hidden);
            let own = shown(self.once_revealed(&document, || document.call(Call::cover_secrets())).await?)?;
            let in_time = |frame: Arc<Document>| -> BoxFuture<'_, _> {
                Box::pin(async move { frame.unless_hung(FRAME_PATIENCE, self.cover_secrets(frame.clone())).await })
            };
            let (inner, mut stamps) = (self.in_frames(&document, &own.frames, in_time).await, vec![own.stamp]);
            for (frame, inner) in own.frames.into_iter().zip(inner) {
                match inner {
                    Some(inner) => stamps.extend(inner),
                    None => stamps[0] = shown(document.call(Call::cover(frame)).await?)?.stamp,
                }
            }
            Ok(stamps)
        })
    }
}
