//! Pictures for a model.

use std::io::Cursor;

use image::imageops::FilterType;
use image::{DynamicImage, ImageFormat, ImageResult};
use tabyard_core::outcome::Image;
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_tools::Attachment;

/// An API would scale a larger screenshot down, and the model's points would then be off.
pub(crate) const LONGEST_SIDE: u32 = 1366;
const MOST_MAGNIFICATION: f64 = 4.0;

pub(crate) fn attachment(png: impl Into<tabyard_core::action::Bytes>) -> Attachment {
    Attachment::new("image/png", png.into())
}

/// For an API that demands a screenshot where none can be had.
pub(crate) fn blank() -> Result<Attachment> {
    encode(&DynamicImage::new_luma8(64, 64)).map_err(unreadable)
}

/// A region of the viewport, in CSS pixels, magnified.
pub(crate) fn zoom(screenshot: &Image, region: [f64; 4]) -> Result<Attachment> {
    let [left, top, right, bottom] = region.map(|edge| (edge * screenshot.pixel_ratio).round() as u32);
    let (right, bottom) = (right.min(screenshot.size.width), bottom.min(screenshot.size.height));
    if right <= left || bottom <= top {
        return Err(Error::invalid(
            "The region is empty, or outside the screenshot",
            "Give [left, top, right, bottom]",
        ));
    }
    let (width, height) = (right - left, bottom - top);
    let factor = MOST_MAGNIFICATION.min(f64::from(LONGEST_SIDE) / f64::from(width.max(height)));
    let [wide, high] = [width, height].map(|side| (f64::from(side) * factor).ceil() as u32);
    let part = image::load_from_memory(&screenshot.bytes).map_err(unreadable)?.crop_imm(left, top, width, height);
    encode(&part.resize_exact(wide, high, FilterType::Triangle)).map_err(unreadable)
}

fn encode(image: &DynamicImage) -> ImageResult<Attachment> {
    let mut png = Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png).map(|()| attachment(png.into_inner()))
}

fn unreadable(error: image::ImageError) -> Error {
    Error::new(ErrorCode::ProviderError, format!("The screenshot cannot be read: {error}"), "Take another")
}
