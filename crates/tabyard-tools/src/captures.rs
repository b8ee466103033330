//! Pictures that were taken with raw CDP.

use imagesize::ImageType;
use serde::Deserialize;
use serde_json::Value;
use tabyard_core::action::{Bytes, File};
use tabyard_core::{Error, ErrorCode, Result};

use crate::saving::{Destination, Retention};
use crate::{Attachment, Context, Draft, SavedFile};

/// Model APIs refuse a larger picture once a conversation holds many.
pub(crate) const LONGEST_ATTACHED_SIDE: u32 = 2000;

impl Context {
    /// Saves the picture in a result of `Page.captureScreenshot`, and attaches it if a model can take it.
    pub async fn show_capture(&self, result: &Value) -> Result<Draft> {
        let bytes = Bytes::deserialize(&result["data"]).ok().filter(|bytes| !bytes.is_empty());
        let bytes = bytes.ok_or_else(|| {
            Error::new(ErrorCode::CdpError, "The browser gave an empty picture", "Take a smaller one")
        })?;
        let format = match imagesize::image_type(&bytes) {
            Ok(ImageType::Png) => "png",
            Ok(ImageType::Jpeg) => "jpeg",
            _ => "webp",
        };
        let file = File::new(format!("screenshot.{format}"), bytes.clone());
        let path = Destination::Folder(Retention::UntilPruned).save(self, &file).await?.path;
        let mut draft = Draft::new().say(format!("Saved {}", path.display()));
        draft.files.push(SavedFile { path, send_to_channel: false });
        let fits = |size: imagesize::ImageSize| size.width.max(size.height) <= LONGEST_ATTACHED_SIDE as usize;
        Ok(if imagesize::blob_size(&bytes).is_ok_and(fits) {
            draft.attach(Attachment { media_type: format!("image/{format}"), bytes })
        } else {
            draft.say(format!("It is not attached: that takes at most {LONGEST_ATTACHED_SIDE} pixels a side."))
        })
    }
}
