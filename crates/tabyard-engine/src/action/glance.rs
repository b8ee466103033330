//! Pictures for an onlooker, taken while the page goes on changing.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, OptionFuture};
use tabyard_core::action::{CoveredField, Glance, ImageFormat, Scene, View};
use tabyard_core::outcome::Point;
use tabyard_page::{Area, Call, Cover, Dots, Reason, Stamp};
use tokio::time::sleep_until;

use super::ActionRun;
use super::screenshot::image_of;
use crate::tab::FrameStream;
use crate::{Attempt, Capture, Document, Fault, Navigation, Status, Topic};

/// A frame in another process that takes longer is covered whole.
const FRAME_PATIENCE: Duration = Duration::from_secs(1);

/// The covers of a document and its frames.
struct Covers {
    stamps: Vec<Stamp>,
    fields: Vec<Dots>,
}

impl<'a> ActionRun<'a> {
    /// A view without its tabs, in whose picture every sensitive field is covered.
    ///
    /// It has no picture if the page is between documents or does not answer, or if a field has appeared meanwhile.
    pub fn glance(self, glance: &'a Glance) -> BoxFuture<'a, Attempt<View>> {
        Box::pin(async move {
            if !glance.picture {
                return Ok(View::new(Vec::new()));
            }
            let is_away = |status: &Status| status.is_interrupted() || status.navigation == Navigation::InFlight;
            let look = async {
                match glance.after_frame.filter(|_| self.protocol.is_streaming()) {
                    Some(after) if let Some(view) = self.streamed_view(after).await? => Ok(Some(view)),
                    _ => self.captured_view(glance).await,
                }
            };
            let view = tokio::select! {
                biased;
                () = self.tab.until(is_away) => None,
                view = look => match view {
                    Err(Fault::Final(error)) => return Err(error.into()),
                    view => view.ok().flatten(),
                },
                () = sleep_until(self.deadline) => None,
            };
            Ok(view.unwrap_or_else(|| View::new(Vec::new())))
        })
    }

    pub(super) async fn captured_view(&self, glance: &Glance) -> Attempt<Option<View>> {
        self.protocol.poll(Topic::Page).await?;
        let top = self.tab.top_document();
        let before = self.cover_secrets(top.clone(), glance.for_input).await?;
        let scene = OptionFuture::from(glance.for_input.then(|| top.call(Call::scene()))).await.transpose()?;
        let visible = top.call(Call::viewport()).await?.visible;
        let capture = Capture { format: ImageFormat::Jpeg, clip: None, is_for_onlooker: true };
        let image = self.capture(capture, visible).await?;
        let after = self.cover_secrets(self.tab.top_document(), false).await?;
        if after.stamps != before.stamps {
            return Ok(None);
        }
        let mut frame = None;
        if glance.after_frame.is_some() && self.abilities.streams {
            frame = Some(self.tab.stream.begin(before.stamps, top.call(Call::scene()).await?.time_ms));
            self.protocol.start_stream();
        }
        Ok(Some(after.into_view().image(Some(image)).scene(scene).frame(frame)))
    }

    /// `None` unless the frame is of the viewport, and its covers have been all that the page needed since the stream began.
    async fn streamed_view(&self, after: u64) -> Attempt<Option<View>> {
        let Some(frame) = self.tab.stream.next(after, || self.protocol.start_stream()).await else { return Ok(None) };
        let top = self.tab.top_document();
        let (covers, viewport, now) = tokio::try_join!(
            self.cover_secrets(top.clone(), false),
            top.call(Call::viewport()),
            top.call(Call::scene())
        )?;
        let visible = viewport.visible;
        let image = image_of(frame.bytes, ImageFormat::Jpeg, visible, visible)?;
        let is_whole =
            (f64::from(image.size.height) * visible.width / f64::from(image.size.width) - visible.height).abs() <= 2.0;
        if covers.stamps != frame.covers || !is_whole {
            return Ok(None);
        }
        // A change that has led to no frame for this long has changed nothing in sight.
        let time_ms = frame.time_ms.max(now.time_ms - FrameStream::PATIENCE.as_millis() as f64);
        let scene = Scene::new(now.document, time_ms);
        Ok(Some(covers.into_view().image(Some(image)).scene(Some(scene)).frame(Some(frame.number))))
    }

    /// With `for_input`, each document also begins to note what changes after this picture.
    fn cover_secrets(&self, document: Arc<Document>, for_input: bool) -> BoxFuture<'_, Attempt<Covers>> {
        Box::pin(async move {
            // A capture has the tab's own process draw anew, but takes any other's frame as it last was.
            let is_drawn_anew = document.is_in_top_process();
            let shown = |cover: Cover| (cover.is_drawn || is_drawn_anew).then_some(cover).ok_or(Reason::Hidden);
            let own = shown(self.once_revealed(&document, || document.call(Call::cover_secrets())).await?)?;
            if for_input {
                document.call(Call::scene()).await?;
            }
            let in_time = |frame: Arc<Document>| -> BoxFuture<'_, _> {
                Box::pin(async move {
                    frame.unless_hung(FRAME_PATIENCE, self.cover_secrets(frame.clone(), for_input)).await
                })
            };
            let inner = self.in_frames(&document, &own.frames, in_time).await;
            let mut covers = Covers { stamps: vec![own.stamp], fields: own.fields };
            for (frame, inner) in own.frames.into_iter().zip(inner) {
                let Some(Covers { stamps, fields }) = inner else {
                    covers.stamps[0] = shown(document.call(Call::cover(frame)).await?)?.stamp;
                    continue;
                };
                covers.stamps.extend(stamps);
                if !fields.is_empty()
                    && let Ok(transform) = document.call(Call::frame_transform(frame)).await
                {
                    covers.fields.extend(fields.into_iter().map(|it| Dots { area: transform.apply(it.area), ..it }));
                }
            }
            Ok(covers)
        })
    }
}

impl Covers {
    fn into_view(self) -> View {
        let field = |Dots { area: Area { x, y, width, height }, dots, has_focus }| {
            CoveredField::new([Point::new(x, y), Point::new(x + width, y + height)], dots, has_focus)
        };
        View::new(Vec::new()).covered(self.fields.into_iter().map(field).collect())
    }
}
