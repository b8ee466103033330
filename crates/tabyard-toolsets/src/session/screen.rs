//! Screenshots, and the points that a model reads from them.

use serde_json::{Value, json};
use tabyard_core::action::Screenshot;
use tabyard_core::outcome::Image;
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_tools::{Attachment, Draft, with_effects};

use super::{Session, Told};
use crate::picture::{self, LONGEST_SIDE};
use crate::step::{Distance, Place};

/// How far one notch of a wheel scrolls, in CSS pixels.
const NOTCH: f64 = 100.0;

#[derive(Default)]
pub(super) struct Screen {
    latest: Option<Image>,
    /// In CSS pixels.
    pointer: [f64; 2],
}

/// Of the latest screenshot.
struct Measures {
    pixel_ratio: f64,
    /// In CSS pixels.
    viewport: [f64; 2],
}

impl Measures {
    fn of_pixels(&self, x: f64, y: f64) -> [f64; 2] {
        [x / self.pixel_ratio, y / self.pixel_ratio]
    }

    fn of_thousandths(&self, x: f64, y: f64) -> [f64; 2] {
        [x * self.viewport[0] / 1000.0, y * self.viewport[1] / 1000.0]
    }
}

impl Session<'_> {
    /// For an API that wants a screenshot with each answer. Where none can be taken, the words say why.
    pub(crate) async fn final_screenshot(&mut self) -> Result<Attachment> {
        if self.screenshot().await.is_err() {
            self.done.words.push("No new screenshot could be taken, so this one is not current.".to_owned());
        }
        let latest = self.state.screen.latest.as_ref().map(|image| Ok(picture::attachment(image.bytes.clone())));
        latest.unwrap_or_else(picture::blank)
    }

    pub(super) async fn screenshot(&mut self) -> Result<(), Told> {
        let image = self.capture(Screenshot::new().max_side(LONGEST_SIDE)).await?;
        self.done.picture = Some(picture::attachment(image.bytes.clone()));
        self.state.screen.latest = Some(image);
        Ok(())
    }

    pub(super) async fn zoom(&mut self, region: [f64; 4]) -> Result<(), Told> {
        let (ratio, image) = (self.measures().await?.pixel_ratio, self.capture(Screenshot::new()).await?);
        let zoomed = tokio::task::spawn_blocking(move || picture::zoom(&image, region.map(|edge| edge / ratio))).await;
        let stopped = |_| Error::new(ErrorCode::Unavailable, "The zoom was stopped", "Try again");
        self.done.picture = Some(self.checked(zoomed.map_err(stopped).flatten())?);
        Ok(())
    }

    /// Unlike the tool, this saves no file.
    async fn capture(&mut self, screenshot: Screenshot) -> Result<Image, Told> {
        let take = async || {
            self.toolbox.validate("browser_screenshot", json!({})).await?;
            let browser = self.toolbox.connect().await?;
            self.tab.iter().fold(browser, |browser, id| browser.tab(id.as_str().into())).run(screenshot.clone()).await
        };
        let taken = match take().await {
            // A popup has closed itself, and the screen shows what was behind it.
            Err(error) if error.code() == ErrorCode::TabDestroyed && self.tab.is_none() => take().await,
            taken => taken,
        };
        let outcome = self.checked(taken)?;
        self.tell(with_effects(Draft::new(), &outcome).finish()).await.map(|()| outcome.value)
    }

    async fn measures(&mut self) -> Result<Measures, Told> {
        let image = match self.state.screen.latest.take() {
            Some(image) => image,
            None => self.capture(Screenshot::new().max_side(LONGEST_SIDE)).await?,
        };
        let Image { pixel_ratio, viewport, .. } = self.state.screen.latest.insert(image);
        Ok(Measures { pixel_ratio: *pixel_ratio, viewport: [viewport.width, viewport.height].map(f64::from) })
    }

    /// Puts the place among a tool's arguments.
    pub(super) async fn aim(&mut self, place: &Place, arguments: &mut Value) -> Result<(), Told> {
        if let Place::Ref(reference) = place {
            arguments["selector"] = reference.as_str().into();
        } else {
            [arguments["x"], arguments["y"]] = self.move_to(place).await?.map(Value::from);
        }
        Ok(())
    }

    /// Notes that the pointer goes there, and gives the point in CSS pixels.
    async fn move_to(&mut self, place: &Place) -> Result<[f64; 2], Told> {
        self.state.screen.pointer = match *place {
            Place::Pixels(x, y) => self.measures().await?.of_pixels(x, y),
            Place::Thousandths(x, y) => self.measures().await?.of_thousandths(x, y),
            Place::Pointer => self.state.screen.pointer,
            Place::Ref(_) => self.checked(Err(Error::invalid("This action takes no ref", "Give a coordinate")))?,
        };
        Ok(self.state.screen.pointer)
    }

    pub(super) async fn scroll(&mut self, at: Option<Place>, by: Distance) -> Result<(), Told> {
        let [x, y] = match by {
            Distance::Notches(x, y) => [x * NOTCH, y * NOTCH],
            Distance::Pixels(x, y) => self.measures().await?.of_pixels(x, y),
            Distance::Thousandths(x, y) => self.measures().await?.of_thousandths(x, y),
        };
        let mut arguments = json!({ "deltaX": x, "deltaY": y });
        if let Some(at) = at {
            self.aim(&at, &mut arguments).await?;
        }
        self.call("browser_scroll", arguments).await
    }

    pub(super) async fn drag(&mut self, path: &[Place], mut modifiers: Vec<String>) -> Result<(), Told> {
        let mut points = Vec::new();
        for place in path {
            points.push(self.move_to(place).await?);
        }
        modifiers.extend(self.state.held.iter().cloned());
        self.call("browser_mouse", json!({ "action": "path", "points": points, "modifiers": modifiers })).await
    }

    pub(super) async fn tell_pointer(&mut self) -> Result<(), Told> {
        let ratio = self.measures().await?.pixel_ratio;
        let [x, y] = self.state.screen.pointer.map(|along| (along * ratio).round());
        self.done.words = vec![format!("X={x},Y={y}")];
        Ok(())
    }
}
