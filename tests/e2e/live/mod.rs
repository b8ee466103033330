//! The live view, through its socket and in a second Chromium.

mod control;
mod devices;
mod frames;
mod handoff;
mod input;
mod page;
mod person;
mod states;

use futures_util::{SinkExt, StreamExt};
use image::RgbImage;
use serde_json::{Value, json};
use tabyard::live::{LiveView, Options};
use tabyard::tools::Toolbox;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use crate::support::in_time;

async fn view_of(toolbox: &Toolbox) -> (LiveView, String) {
    let view = LiveView::start(toolbox, Options::default()).await.unwrap();
    let url = view.url(None).expose().to_owned();
    (view, url)
}

fn socket_of(url: &str) -> String {
    let (page, query) = url.trim().rsplit_once('/').unwrap();
    format!("{}/socket{query}", page.replace("http:", "ws:"))
}

/// Stands where the page does. It asks for a picture only when the test does.
struct Viewer(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Viewer {
    async fn at(url: &str) -> Self {
        Self(tokio_tungstenite::connect_async(socket_of(url)).await.unwrap().0)
    }

    async fn send(&mut self, wish: Value) {
        self.0.send(wish.to_string().into()).await.unwrap();
    }

    async fn receive(&mut self) -> Message {
        in_time("the view's next message", self.0.next()).await.unwrap().unwrap()
    }

    /// The next news that holds these words.
    async fn told(&mut self, words: &str) -> Value {
        loop {
            match self.receive().await {
                Message::Text(text) if text.contains(words) => return serde_json::from_str(&text).unwrap(),
                _ => {}
            }
        }
    }

    async fn picture(&mut self) -> RgbImage {
        loop {
            if let Message::Binary(bytes) = self.receive().await {
                self.send(json!({ "type": "next" })).await;
                return image::load_from_memory(&bytes).unwrap().into_rgb8();
            }
        }
    }

    async fn take_control(&mut self) {
        self.send(json!({ "type": "take" })).await;
        self.told(r#""control":"person""#).await;
    }

    async fn press(&mut self, key: &str) {
        self.send(json!({ "type": "key", "key": key, "modifiers": [] })).await;
    }
}
