//! Pictures, and the viewport that they are taken of.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::action::{Bytes, ImageFormat, Screenshot, TakeSnapshot};
use tabyard_core::outcome::{Image, Size};
use tabyard_core::{Error, ErrorCode};
use tabyard_page::{Area, Call, ElementId, Mask, Subject};

use super::ActionRun;
use crate::document::{Document, Element};
use crate::fault::{Fault, Step};
use crate::{Undo, lock};

/// A larger picture is scaled down, since the browser draws it in one piece.
const MAX_PIXELS: f64 = 50e6;

#[derive(Deserialize)]
struct Captured {
    data: Bytes,
}

impl ActionRun {
    pub(super) async fn screenshot(&self, options: &Screenshot) -> Step<Image> {
        let element = match &options.selector {
            Some(selector) => Some(
                self.on_element(selector, |element, _| async move { self.in_viewport(&element, Call::bounds).await })
                    .await?,
            ),
            None => None,
        };
        let viewport = self
            .progress
            .retry(Subject::Page, |_| async { self.tab.top_document().call(Call::viewport()).await })
            .await?;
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
        let area = Area { x: area.x.floor(), y: area.y.floor(), width: area.width.ceil(), height: area.height.ceil() };

        let (width, height) = (area.width * viewport.pixel_ratio, area.height * viewport.pixel_ratio);
        let scale =
            (f64::from(options.max_side) / width.max(height)).min((MAX_PIXELS / (width * height)).sqrt()).min(1.0);
        let mut capture = json!({});
        if element.is_some() || options.full_page || scale < 1.0 {
            capture["clip"] =
                json!({ "x": area.x, "y": area.y, "width": area.width, "height": area.height, "scale": scale });
            // Drawing beyond the viewport lays the page out anew, so it is asked for only when needed.
            capture["captureBeyondViewport"] = (!visible.encloses(area)).into();
        }

        let top = self.tab.top_document();
        let (mask, masked) = (Mask::fresh(), Mutex::<Vec<Arc<Document>>>::default());
        let _unmask = Undo(|| lock(&masked).iter().for_each(|document| document.post(Call::unmask(mask))));
        self.progress.retry(Subject::Page, |_| self.mask_secrets(self.tab.top_document(), mask, &masked)).await?;
        let _erase = options.annotate.then(|| Undo(|| top.post(Call::erase_marks())));
        if options.annotate {
            let (outline, _) = self.outline(&TakeSnapshot::new().interactive_only(true).boxes(true)).await?;
            top.call(Call::draw_marks(&outline.marks(|document, id| document.ref_of(id)))).await?;
        }
        self.progress.if_overdue(Error::new(
            ErrorCode::Timeout,
            "The browser drew no picture in time",
            "If its window is minimized, restore it; otherwise take a snapshot instead",
        ));
        let _camera = self.tab.camera.lock().await;
        let _drawing = self.keep_drawing();
        self.capture(options.format, capture, area, visible).await
    }

    /// `terms` must ask for `area`. The caller holds the tab's camera.
    pub(super) async fn capture(
        &self,
        format: ImageFormat,
        mut terms: Value,
        area: Area,
        visible: Area,
    ) -> Step<Image> {
        (terms["format"], terms["optimizeForSpeed"]) = (json!(format), true.into());
        let Captured { data } = self.tab.channel.ask("Page.captureScreenshot", terms).await?;
        let size = imagesize::blob_size(&data).map_err(|_| {
            Error::new(ErrorCode::CdpError, "The browser gave an empty picture", "Take one of a smaller area")
        })?;
        let (size, viewport) =
            (Size::new(size.width as u32, size.height as u32), Size::new(visible.width as u32, visible.height as u32));
        Ok(Image::new(data, format, size, viewport, f64::from(size.width) / area.width))
    }

    /// A tab behind another is drawn only now and then, unless it is being filmed.
    pub(super) fn keep_drawing(&self) -> Option<impl Drop + Send + '_> {
        if self.tab.shared.link.traits.may_raise_tabs {
            self.tab.channel.post("Page.bringToFront", json!({}));
            return None;
        }
        Some(self.film())
    }

    pub(super) fn film(&self) -> impl Drop + Send + '_ {
        let channel = &self.tab.channel;
        channel.post("Page.startScreencast", json!({ "maxWidth": 1, "maxHeight": 1 }));
        Undo(|| channel.post("Page.stopScreencast", json!({})))
    }

    /// A frame that does not answer is covered whole, since nobody knows what it shows.
    fn mask_secrets<'a>(
        &'a self,
        document: Arc<Document>,
        mask: Mask,
        masked: &'a Mutex<Vec<Arc<Document>>>,
    ) -> BoxFuture<'a, Step<()>> {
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
    pub(super) async fn in_viewport(&self, element: &Element, measure: fn(ElementId) -> Call<Area>) -> Step<Area> {
        let mut area = element.document.call(measure(element.id)).await?;
        for frame in element.frames() {
            // Scrolling in a frame reaches the documents around it a moment later.
            frame.document.call(Call::painted()).await?;
            area = frame.document.call(Call::frame_transform(frame.id)).await?.apply(area);
        }
        Ok(area)
    }

    pub(super) async fn resize(&self, size: Size) -> Step<()> {
        let _camera = self.tab.camera.lock().await;
        self.tab.channel.send("Emulation.setDeviceMetricsOverride", crate::tab::viewport(size)).await?;
        lock(&self.tab.shared.memory.viewports).insert(self.tab.id.clone(), size);
        self.progress
            .retry(Subject::Page, |_| async {
                let top = self.tab.top_document();
                top.call(Call::painted()).await?;
                let Area { width, height, .. } = top.call(Call::viewport()).await?.visible;
                // A person's browser may zoom the page, which changes both sides alike.
                if (width / f64::from(size.width) - height / f64::from(size.height)).abs() < 0.03 {
                    return Ok(());
                }
                let message = format!("The viewport is {width} by {height}, not the size asked for");
                Err(Fault::NotYet(Error::new(ErrorCode::CdpError, message, "Try another size")))
            })
            .await
    }
}
