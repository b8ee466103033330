//! Pictures and prints.

use serde::Deserialize;
use serde_json::json;
use tabyard_core::Named;
use tabyard_core::action::{Bytes, PrintPdf};
use tabyard_engine::{Attempt, Capture, Document, inches_of};
use tabyard_page::Area;

use super::BidiTab;
use crate::remote::{data, text};

const CENTIMETRES_AN_INCH: f64 = 2.54;

#[derive(Deserialize)]
struct Captured {
    data: Bytes,
}

impl BidiTab {
    pub(super) async fn take_picture(&self, Capture { format, clip, is_for_onlooker }: Capture) -> Attempt<Bytes> {
        if !is_for_onlooker {
            self.take_focus().await;
        }
        let media_type = format!("image/{}", format.name());
        let mut params = json!({ "context": self.context(), "format": { "type": media_type, "quality": 0.8 } });
        if let Some(Area { x, y, width, height }) = clip.map(|clip| clip.area) {
            params["origin"] = "document".into();
            params["clip"] = json!({ "type": "box", "x": x, "y": y, "width": width, "height": height });
        }
        let Captured { data: picture } = self.client().ask("browsingContext.captureScreenshot", params).await?;
        let Some(scale) = clip.map(|clip| clip.scale).filter(|scale| *scale < 1.0) else { return Ok(picture) };

        // The command has no scale.
        let arguments = vec![text(&picture.to_base64()), data(&scale.into()), text(&media_type)];
        let scaled = self.top_realm().command("scalePicture", arguments).await?;
        Bytes::deserialize(scaled.value).map_err(|error| Document::library_failed(error.to_string()))
    }

    pub(super) async fn print_to_pdf(&self, print: &PrintPdf) -> Attempt<Bytes> {
        let [width, height] = inches_of(print.paper).map(|side| side * CENTIMETRES_AN_INCH);
        let params = json!({
            "context": self.context(),
            "page": { "width": width, "height": height },
            "orientation": if print.landscape { "landscape" } else { "portrait" },
            "background": true,
        });
        Ok(self.client().ask::<Captured>("browsingContext.print", params).await?.data)
    }
}
