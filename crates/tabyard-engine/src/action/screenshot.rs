//! Pictures, and the viewport that they are taken of.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use tabyard_core::action::{Bytes, File, ImageFormat, PrintPdf, Screenshot, TakeSnapshot};
use tabyard_core::internal::lock;
use tabyard_core::outcome::{Image, Size};
use tabyard_core::{Error, ErrorCode};
use tabyard_page::{Area, Call, ElementId, Mask, Viewport};

use super::ActionRun;
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, Capture, Clip, Document, Fault, OnDrop};

/// A larger picture is scaled down, since the browser draws it in one piece.
const MAX_PIXELS: f64 = 50e6;

impl ActionRun<'_> {
    pub(super) async fn screenshot(&self, options: &Screenshot) -> Attempt<Image> {
        let element = match &options.selector {
            Some(selector) => Some(
                self.on_element(selector, |element, _| async move { self.in_viewport(&element, Call::bounds).await })
                    .await?,
            ),
            None => None,
        };
        let viewport = self.viewport().await?;
        let visible = viewport.visible;
        let area = match element {
            Some(area) => Area { x: area.x + visible.x, y: area.y + visible.y, ..area },
            None if options.full_page => Area {
                width: viewport.page.width.max(visible.width),
                height: viewport.page.height.max(visible.height),
                ..viewport.page
            },
            None => visible,
        };
        let area = options.band.iter().try_fold(area, |area, band| {
            let (start, end) = (f64::from(band.start), f64::from(band.end).min(area.height));
            let outside = || {
                Error::invalid(
                    format!("The band lies outside the picture's {} pixels", area.height),
                    "Give a higher one",
                )
            };
            (start < end).then_some(Area { y: area.y + start, height: end - start, ..area }).ok_or_else(outside)
        })?;
        let area = Area { x: area.x.floor(), y: area.y.floor(), width: area.width.ceil(), height: area.height.ceil() };

        let (width, height) = (area.width * viewport.pixel_ratio, area.height * viewport.pixel_ratio);
        let scale =
            (f64::from(options.max_side) / width.max(height)).min((MAX_PIXELS / (width * height)).sqrt()).min(1.0);
        let clip = Clip { area, scale, is_beyond_viewport: !visible.encloses(area) };
        let clip = (element.is_some() || options.full_page || options.band.is_some() || scale < 1.0).then_some(clip);

        let top = self.tab.top_document();
        let _masked = self.mask_all_secrets().await?;
        let _erase = options.annotate.then(|| OnDrop(|| top.post(Call::erase_marks())));
        if options.annotate {
            let (outline, _) = self.outline(&TakeSnapshot::new().interactive_only(true).boxes(true)).await?;
            top.call(Call::draw_marks(&outline.marks(|document, id| document.ref_of(id)))).await?;
        }
        self.progress.if_overdue(Error::new(
            ErrorCode::Timeout,
            "The browser drew no picture in time",
            "If its window is minimized, restore it; otherwise take a snapshot instead",
        ));
        self.capture(Capture { format: options.format, clip, is_for_onlooker: false }, visible).await
    }

    pub(super) async fn print(&self, print: &PrintPdf) -> Attempt<File> {
        let (masked, _unmask) = self.mask_all_secrets().await?;
        for document in masked.iter().filter(|_| !self.abilities.prints_animations) {
            document
                .call(Call::hide_masked())
                .await
                .or_else(|fault| if fault.is_gone() { Ok(()) } else { Err(fault) })?;
        }
        let _capturing = self.tab.capturing.lock().await;
        self.progress.if_overdue(Error::new(
            ErrorCode::Timeout,
            "The browser did not print the page in time",
            "Allow more time",
        ));
        Ok(File::new("page.pdf".to_owned(), self.protocol.print(print).await?)
            .media_type(Some("application/pdf".to_owned())))
    }

    /// Masks the sensitive fields of every frame until the guard is dropped. Gives their documents too.
    async fn mask_all_secrets(&self) -> Attempt<(Vec<Arc<Document>>, impl Drop + Send + use<>)> {
        let (mask, masked) = (Mask::fresh(), Arc::<Mutex<Vec<Arc<Document>>>>::default());
        let to_unmask = masked.clone();
        let unmask = OnDrop(move || lock(&to_unmask).iter().for_each(|document| document.post(Call::unmask(mask))));
        self.progress.retry(Subject::Page, |_| self.mask_secrets(self.tab.top_document(), mask, &masked)).await?;
        Ok((lock(&masked).clone(), unmask))
    }

    pub(super) async fn viewport(&self) -> Attempt<Viewport> {
        self.progress.retry(Subject::Page, |_| async { self.tab.top_document().call(Call::viewport()).await }).await
    }

    pub(super) async fn capture(&self, capture: Capture, visible: Area) -> Attempt<Image> {
        let _capturing = self.tab.capturing.lock().await;
        let (bytes, format) = self.protocol.capture(capture).await?;
        image_of(bytes, format, capture.clip.map_or(visible, |clip| clip.area), visible)
    }

    /// A frame that does not answer is covered whole, since nobody knows what it shows.
    fn mask_secrets<'a>(
        &'a self,
        document: Arc<Document>,
        mask: Mask,
        masked: &'a Mutex<Vec<Arc<Document>>>,
    ) -> BoxFuture<'a, Attempt<()>> {
        Box::pin(async move {
            self.reveal(&document).await?;
            lock(masked).push(document.clone());
            let frames = document.call(Call::mask_secrets(mask)).await?;
            let done = self.in_frames(&document, &frames, |frame| self.mask_secrets(frame, mask, masked)).await;
            for (frame, _) in frames.into_iter().zip(done).filter(|(_, done)| done.is_none()) {
                document.call(Call::mask(frame, mask)).await?;
            }
            Ok(())
        })
    }

    /// One of an element's boxes, carried out of its frames into the tab's viewport.
    pub(super) async fn in_viewport(&self, element: &Element, measure: fn(ElementId) -> Call<Area>) -> Attempt<Area> {
        let mut area = element.document.call(measure(element.id)).await?;
        for frame in element.document.frames() {
            // Scrolling in a frame reaches the documents around it a moment later.
            frame.document.call(Call::painted()).await?;
            area = frame.document.call(Call::frame_transform(frame.id)).await?.apply(area);
        }
        Ok(area)
    }

    pub(super) async fn resize(&self, size: Size) -> Attempt<()> {
        let _capturing = self.tab.capturing.lock().await;
        self.protocol.set_viewport(size).await?;
        lock(&self.tab.session.memory.viewports).insert(self.tab.id.clone(), size);
        self.progress
            .retry(Subject::Page, |_| async {
                let top = self.tab.top_document();
                top.call(Call::painted()).await?;
                let Area { width, height, .. } = top.call(Call::viewport()).await?.visible;
                // A person's browser or a phone may zoom the page, which changes both sides alike.
                let (across, down) = (width / f64::from(size.width), height / f64::from(size.height));
                let zoom = if self.abilities.is_persons_profile || self.tab.session.memory.device().is_some() {
                    across
                } else {
                    1.0
                };
                if (across - zoom).abs() < 0.03 && (down - zoom).abs() < 0.03 {
                    return Ok(());
                }
                let message = format!("The viewport is {width} by {height}, not the size asked for");
                Err(Fault::NotYet(Error::new(ErrorCode::ProviderError, message, "Try another size")))
            })
            .await
    }
}

/// The bytes as a picture of this area.
pub(super) fn image_of(bytes: Bytes, format: ImageFormat, area: Area, visible: Area) -> Attempt<Image> {
    let size = imagesize::blob_size(&bytes).map_err(|_| {
        Error::new(ErrorCode::ProviderError, "The browser gave an empty picture", "Take one of a smaller area")
    })?;
    let size = Size::new(size.width as u32, size.height as u32);
    let scale = f64::from(size.width) / area.width;
    Ok(Image::new(bytes, format, size, Size::new(visible.width as u32, visible.height as u32), scale))
}
