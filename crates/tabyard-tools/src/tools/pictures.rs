//! A page as a picture or a PDF.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::{self, File, ImageFormat, Paper, PrintPdf};
use tabyard_core::outcome::Image;
use tabyard_core::{Action, ActionKind, Error, ErrorCode, Result};

use crate::arguments::{Choice, optional_selector};
use crate::captures::LONGEST_ATTACHED_SIDE;
use crate::effects::with_effects;
use crate::saving::{Destination, Retention};
use crate::{Attachment, Context, Draft, Job, Reach, SavedFile, Tool, ToolSet};

/// In CSS pixels. Models scale a picture of much more down.
const TILE_HEIGHT: u32 = 1500;
const MOST_TILES: u32 = 8;
/// The fewest pixels to a CSS pixel at which ordinary text can be read.
const READABLE_RATIO: f64 = 0.7;

/// Saves a picture of the viewport, the page or an element. To act on a page, prefer a snapshot.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Screenshot {
    /// In the project folder. Default: under .tabyard/artifacts.
    path: Option<String>,
    /// Replaces an existing file.
    overwrite: Option<bool>,
    selector: Option<String>,
    full_page: Option<bool>,
    #[serde(rename = "type")]
    format: Option<Choice<ImageFormat>>,
    /// Shows you the picture.
    include_image: Option<bool>,
    /// Draws the refs on it.
    annotate: Option<bool>,
    /// Marks it for the host to deliver.
    send_to_channel: Option<bool>,
}

impl Tool for Screenshot {
    const NAME: &str = "browser_screenshot";
    const NEEDS: &[ActionKind] = &[ActionKind::Screenshot];
    const REACH: Reach = Reach::SavesPage;
    const USAGE: Option<&str> = Some("screenshot path");

    fn plan(self, context: Context) -> Result<Job> {
        let destination = Destination::new(self.path.as_deref(), self.overwrite, Retention::UntilPruned);
        destination.check(&context)?;
        let shot = action::Screenshot::new()
            .selector(optional_selector(self.selector.clone())?)
            .full_page(self.full_page.unwrap_or(false))
            .format(self.format()?)
            .annotate(self.annotate.unwrap_or(false));
        Action::from(shot.clone()).validate()?;
        Ok(Box::pin(async move { self.take(&context, shot, destination).await }))
    }
}

impl Screenshot {
    fn format(&self) -> Result<ImageFormat> {
        let extension = self.path.as_ref().and_then(|path| Path::new(path).extension());
        let by_name = match extension.map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            None => None,
            Some("jpg" | "jpeg") => Some(ImageFormat::Jpeg),
            Some("png") => Some(ImageFormat::Png),
            Some(other) => {
                let message = format!("`path` ends in .{other}, but a screenshot is a PNG or a JPEG");
                return Err(Error::invalid(message, "End it in .png or .jpg"));
            }
        };
        match (self.format.as_ref().map(|choice| choice.0), by_name) {
            (Some(asked), Some(named)) if asked != named => {
                Err(Error::invalid(format!("`type` is {asked}, but `path` ends as a {named} does"), "Make them agree"))
            }
            (asked, named) => Ok(asked.or(named).unwrap_or(ImageFormat::Png)),
        }
    }

    async fn take(&self, context: &Context, shot: action::Screenshot, destination: Destination) -> Result<Draft> {
        let outcome = context.browser.run(shot.clone()).await?;
        let image = &outcome.value;
        let file = File::new(format!("screenshot.{}", image.format), image.bytes.clone());
        let saved = destination.save(context, &file).await?;
        let send_to_channel = self.send_to_channel.unwrap_or(false);
        let mut draft = saved.explain(Draft::new().say(format!("Saved {}", saved.path.display()))).say(format!(
            "Image {}; viewport {}x{} CSS pixels.{}",
            measures(image),
            image.viewport.width,
            image.viewport.height,
            if send_to_channel { " Marked for delivery." } else { "" },
        ));
        draft.value = json!({ "image": image.size, "viewport": image.viewport, "pixelRatio": image.pixel_ratio });
        draft.files.push(SavedFile { path: saved.path, send_to_channel });
        if self.include_image == Some(true) {
            draft = draft.then(attachments(context, shot, image).await);
        }
        Ok(with_effects(draft, &outcome))
    }
}

/// The file is saved by now, so a copy that cannot be had does not fail the call.
async fn attachments(context: &Context, shot: action::Screenshot, image: &Image) -> Draft {
    if image.size.width.max(image.size.height) <= LONGEST_ATTACHED_SIDE {
        return with_image(Draft::new(), image.clone());
    }
    let (shot, height) = (shot.max_side(LONGEST_ATTACHED_SIDE), f64::from(image.size.height) / image.pixel_ratio);
    let copies = if f64::from(LONGEST_ATTACHED_SIDE) / height < READABLE_RATIO {
        tiles(context, shot, height.floor() as u32).await
    } else {
        context.browser.run(shot).await.map(|smaller| {
            with_image(Draft::new().say(format!("The attached copy is {}.", measures(&smaller.value))), smaller.value)
        })
    };
    let lead = format!("No image is attached: a side is over {LONGEST_ATTACHED_SIDE} pixels");
    copies.unwrap_or_else(|error| match error.code() {
        ErrorCode::Unsupported => {
            Draft::new().say(format!("{lead}, and this provider cannot scale it down. Take a viewport within that."))
        }
        _ => Draft::new().say(format!("{lead}, and a smaller copy failed:")).mention(&error),
    })
}

async fn tiles(context: &Context, shot: action::Screenshot, height: u32) -> Result<Draft> {
    let count = height.div_ceil(TILE_HEIGHT).min(MOST_TILES);
    let each = height.div_ceil(count).min(TILE_HEIGHT);
    let mut draft =
        Draft::new().say(format!("It is attached as {count} tiles from the top, each {each} CSS pixels high."));
    for start in (0..count).map(|tile| tile * each) {
        let tile = context.clone().with_time_left().browser.run(shot.clone().band(Some(start..start + each))).await?;
        draft = with_image(draft, tile.value);
    }
    if count * each < height {
        draft = draft.say(format!("They end at {} of {height}. To see the rest, scroll there.", count * each));
    }
    Ok(draft)
}

fn with_image(draft: Draft, image: Image) -> Draft {
    draft.attach(Attachment { media_type: format!("image/{}", image.format), bytes: image.bytes })
}

fn measures(image: &Image) -> String {
    format!("{}x{}, pixel ratio {}", image.size.width, image.size.height, (image.pixel_ratio * 1000.0).round() / 1000.0)
}

/// Prints the page to a PDF, with sensitive fields masked.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Pdf {
    /// In the project folder. Default: under .tabyard/artifacts.
    path: Option<String>,
    /// Replaces an existing file.
    overwrite: Option<bool>,
    /// Default a4, unless the page's style names one.
    paper: Option<Choice<Paper>>,
    landscape: Option<bool>,
}

impl Tool for Pdf {
    const NAME: &str = "browser_pdf";
    const NEEDS: &[ActionKind] = &[ActionKind::PrintPdf];
    const REACH: Reach = Reach::SavesPage;
    const SET: Option<ToolSet> = Some(ToolSet::Devtools);
    const USAGE: Option<&str> = Some("pdf path");

    fn plan(self, context: Context) -> Result<Job> {
        let destination = Destination::new(self.path.as_deref(), self.overwrite, Retention::Forever);
        destination.check(&context)?;
        let print = PrintPdf::new().paper(Choice::or(self.paper, Paper::A4)).landscape(self.landscape == Some(true));
        Ok(Box::pin(async move {
            let outcome = context.browser.run(print).await?;
            Ok(with_effects(context.save_readable(&destination, &outcome.value).await?, &outcome))
        }))
    }
}
