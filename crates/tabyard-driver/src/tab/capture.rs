//! Pictures and prints.

use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::{Bytes, PrintPdf};
use tabyard_engine::{Attempt, Capture, Clip, OnDrop, Protocol, inches_of};
use tabyard_page::Area;

use super::CdpTab;

const ONLOOKERS_QUALITY: u8 = 75;

#[derive(Deserialize)]
struct Captured {
    data: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ScreencastFrame {
    data: Bytes,
    session_id: i64,
    metadata: FrameMetadata,
}

#[derive(Deserialize)]
struct FrameMetadata {
    /// In seconds since 1970.
    #[serde(default)]
    timestamp: f64,
}

impl CdpTab {
    pub(super) async fn take_picture(&self, Capture { format, clip, is_for_onlooker }: Capture) -> Attempt<Bytes> {
        let mut params = json!({ "format": format, "optimizeForSpeed": true });
        if is_for_onlooker {
            params["quality"] = ONLOOKERS_QUALITY.into();
        }
        if let Some(Clip { area: Area { x, y, width, height }, scale, is_beyond_viewport }) = clip {
            params["clip"] = json!({ "x": x, "y": y, "width": width, "height": height, "scale": scale });
            // Drawing beyond the viewport lays the page out anew, so it is asked for only when needed.
            params["captureBeyondViewport"] = is_beyond_viewport.into();
        }
        let _drawing = self.keep_drawing(!is_for_onlooker);
        let picture = self.channel.ask::<Captured>("Page.captureScreenshot", params);
        self.keep_touch();
        let _kept_afterwards = OnDrop(|| self.keep_touch());
        Ok(picture.await?.data)
    }

    /// A tab behind another is drawn only now and then, unless it is being filmed.
    pub(super) fn keep_drawing(&self, may_raise: bool) -> Option<impl Drop + Send + '_> {
        if may_raise && self.shared.link.traits.may_raise_tabs {
            self.channel.post("Page.bringToFront", json!({}));
            return None;
        }
        let unless_streaming = |method, params| _ = (!self.is_streaming()).then(|| self.channel.post(method, params));
        unless_streaming("Page.startScreencast", json!({ "maxWidth": 1, "maxHeight": 1 }));
        Some(OnDrop(move || unless_streaming("Page.stopScreencast", json!({}))))
    }

    pub(super) fn start_screencast(&self) {
        self.details.send_modify(|details| details.is_streaming = true);
        self.channel.post("Page.stopScreencast", json!({}));
        self.channel.post("Page.startScreencast", json!({ "format": "jpeg", "quality": ONLOOKERS_QUALITY }));
    }

    pub(super) fn on_screencast_frame(&self, ScreencastFrame { data, session_id, metadata }: ScreencastFrame) {
        if self.state.add_frame(data, metadata.timestamp * 1000.0) {
            return self.channel.post("Page.screencastFrameAck", json!({ "sessionId": session_id }));
        }
        self.details.send_modify(|details| details.is_streaming = false);
        self.channel.post("Page.stopScreencast", json!({}));
    }

    pub(super) async fn print_to_pdf(&self, print: &PrintPdf) -> Attempt<Bytes> {
        let [width, height] = inches_of(print.paper);
        let params = json!({
            "paperWidth": width, "paperHeight": height, "landscape": print.landscape,
            "printBackground": true, "preferCSSPageSize": true,
        });
        // A tab in the background would otherwise stop painting once it has been printed.
        let _drawing = self.keep_drawing(false);
        Ok(self.channel.ask::<Captured>("Page.printToPDF", params).await?.data)
    }
}
