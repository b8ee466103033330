//! What part of a page shows: scrolling, the viewport's size, and pictures.

use std::ops::RangeInclusive;
use std::sync::Arc;

use tabyard_core::action::{Aim, ImageFormat, Scroll};
use tabyard_core::outcome::{Image, Scrolled, Size};
use tabyard_core::{Error, ErrorCode};
use tabyard_page::{Area, Call, Mask, ScrollResult, Stamp, Subject, Viewport};

use super::ActionRun;
use super::locate::readable;
use crate::api::Command;
use crate::fault::{Fault, Step, unintelligible};
use crate::host::Document;

const VIEWPORT_SIDES: RangeInclusive<u32> = 100..=4000;

impl ActionRun<'_> {
    pub(super) async fn scroll(&self, scroll: &Scroll) -> Step<Scrolled> {
        let selector = match &scroll.aim {
            Some(Aim::Element(selector)) => Some(selector),
            Some(_) => {
                let message = "The provider `camofox` scrolls only the page or an element's pane";
                return Err(Error::new(ErrorCode::Unsupported, message, "Name the element with a selector").into());
            }
            None => None,
        };
        self.progress
            .retry(Subject::or_page(selector), |_| async move {
                let (mut document, mut element) = self.scope(selector).await?;
                loop {
                    let frame = match self.change(&document, Call::scroll(element.take(), None, scroll.motion)).await? {
                        ScrollResult::Scrolled(scrolled) => return Ok(scrolled),
                        ScrollResult::Frame(frame) => document.element(frame),
                    };
                    document = self.enter(&frame).await?.ok_or_else(|| {
                        let message = "The provider `camofox` cannot scroll inside a frame of another origin";
                        Error::new(ErrorCode::Unsupported, message, "Navigate to the frame's own address")
                    })?;
                }
            })
            .await
    }

    pub(super) async fn resize(&self, size: Size) -> Step<()> {
        if !(VIEWPORT_SIDES.contains(&size.width) && VIEWPORT_SIDES.contains(&size.height)) {
            let hint = format!("Give sides from {} to {}", VIEWPORT_SIDES.start(), VIEWPORT_SIDES.end());
            return Err(Error::invalid("The Camofox server has no viewport of this size", hint).into());
        }
        self.send(Command::Resize(size)).await?;
        self.progress
            .retry(Subject::Page, |_| async {
                match size_of(self.viewport().await?.visible) {
                    reached if reached == size => Ok(()),
                    Size { width, height, .. } => {
                        let message = format!("The viewport is {width} by {height}, not the size asked for");
                        Err(Fault::NotYet(Error::new(ErrorCode::ProviderError, message, "Try another size")))
                    }
                }
            })
            .await
    }

    pub(super) async fn screenshot(&self, full_page: bool) -> Step<Image> {
        let Viewport { visible, page, .. } = self.progress.retry(Subject::Page, |_| self.viewport()).await?;
        let hint = "Take a snapshot instead, or allow more time";
        self.progress.if_overdue(Error::new(ErrorCode::Timeout, "The browser drew no picture in time", hint));
        let mask = Mask::fresh();
        let masked = self.progress.retry(Subject::Page, |_| self.mask_secrets(mask)).await?;
        let png = self.tab.screenshot(full_page).await;
        for document in &masked {
            readable(self.call(document, Call::unmask(mask)).await)?;
        }
        image_of(png?, visible, if full_page { page.width.max(visible.width) } else { visible.width })
    }

    /// A picture for an onlooker. `None` if a field has appeared meanwhile.
    pub(crate) async fn glance(self) -> Step<Option<Image>> {
        self.allowed_page().await?;
        let (before, visible) = (self.cover_secrets().await?, self.viewport().await?.visible);
        let image = image_of(self.tab.screenshot(false).await?, visible, visible.width)?;
        Ok((self.cover_secrets().await? == before).then_some(image))
    }

    /// A frame of another origin is covered whole.
    async fn cover_secrets(&self) -> Step<Vec<Stamp>> {
        let (mut unvisited, mut stamps) = (vec![self.top().await?], Vec::new());
        while let Some(document) = unvisited.pop() {
            let mut own = self.call(&document, Call::cover_secrets()).await?;
            for frame in own.frames {
                match self.enter(&document.element(frame)).await? {
                    Some(inner) => unvisited.push(inner),
                    None => own.stamp = self.call(&document, Call::cover(frame)).await?.stamp,
                }
            }
            stamps.push(own.stamp);
        }
        Ok(stamps)
    }

    /// Gives the documents that it has been in. A frame of another origin is masked whole.
    async fn mask_secrets(&self, mask: Mask) -> Step<Vec<Arc<Document>>> {
        let (mut unvisited, mut masked) = (vec![self.top().await?], Vec::new());
        while let Some(document) = unvisited.pop() {
            for frame in self.call(&document, Call::mask_secrets(mask)).await? {
                match self.enter(&document.element(frame)).await? {
                    Some(inner) => unvisited.push(inner),
                    None => self.call(&document, Call::mask(frame, mask)).await?,
                }
            }
            masked.push(document);
        }
        Ok(masked)
    }

    async fn viewport(&self) -> Step<Viewport> {
        self.call(&*self.top().await?, Call::viewport()).await
    }
}

fn image_of(png: Vec<u8>, visible: Area, shown_width: f64) -> Step<Image> {
    let measured = imagesize::blob_size(&png).map_err(|_| unintelligible())?;
    let size = Size::new(measured.width as u32, measured.height as u32);
    Ok(Image::new(png.into(), ImageFormat::Png, size, size_of(visible), f64::from(size.width) / shown_width))
}

fn size_of(area: Area) -> Size {
    Size::new(area.width as u32, area.height as u32)
}
