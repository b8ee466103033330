//! Pictures for an onlooker, taken while the page goes on changing.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::json;
use tabyard_core::action::ImageFormat;
use tabyard_core::outcome::Image;
use tabyard_page::{Call, Cover, Reason, Stamp};
use tokio::time::sleep_until;

use super::{ActionRun, is_interrupted};
use crate::document::Document;
use crate::fault::{Fault, Step};
use crate::tab::{Navigation, State};

const QUALITY: u8 = 75;
/// A frame in another process that takes longer is covered whole.
const FRAME_PATIENCE: Duration = Duration::from_secs(1);

impl ActionRun {
    /// `None` if the page is between documents or does not answer, or if a field has appeared meanwhile.
    pub(crate) async fn glance(self) -> Step<Option<Image>> {
        tokio::select! {
            biased;
            () = self.tab.until(|state: &State| is_interrupted(state) || state.navigation == Navigation::InFlight) => Ok(None),
            image = self.covered_picture() => match image {
                Err(Fault::Final(error)) => Err(error.into()),
                image => Ok(image.ok().flatten()),
            },
            () = sleep_until(self.deadline) => Ok(None),
        }
    }

    async fn covered_picture(&self) -> Step<Option<Image>> {
        let top = self.tab.top_document();
        let before = self.cover_secrets(top.clone()).await?;
        let visible = top.call(Call::viewport()).await?.visible;
        let image = {
            let _camera = self.tab.camera.lock().await;
            let _drawing = self.film();
            self.capture(ImageFormat::Jpeg, json!({ "quality": QUALITY }), visible, visible).await?
        };
        Ok((self.cover_secrets(self.tab.top_document()).await? == before).then_some(image))
    }

    fn cover_secrets(&self, document: Arc<Document>) -> BoxFuture<'_, Step<Vec<Stamp>>> {
        Box::pin(async move {
            // A capture has the tab's own process draw anew, but takes any other's frame as it last was.
            let is_drawn_anew = document.channel == self.tab.channel;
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
