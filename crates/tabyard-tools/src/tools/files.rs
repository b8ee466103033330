//! Uploads, downloads, screenshots and saved output.

use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tabyard_core::action::{self, File, ImageFormat, MAX_FILE_BYTES};
use tabyard_core::outcome::Image;
use tabyard_core::{Action, ActionKind, Browser, Error, ErrorCode, Output, Result, Selector};

use super::reading::char_limit;
use crate::arguments::{Choice, one_or_several, optional_selector};
use crate::captures::LONGEST_ATTACHED_SIDE;
use crate::disk::{PROJECT, on_disk};
use crate::effects::with_effects;
use crate::saving::{Destination, Retention, Saved};
use crate::text::Surroundings;
use crate::{Attachment, Context, Draft, Job, Reach, SavedFile, Tool, text};

/// Gives files of the project folder to a page.
#[derive(Deserialize, JsonSchema)]
pub(super) struct UploadFile {
    /// A file input, or what opens its chooser.
    selector: String,
    path: Option<String>,
    paths: Option<Vec<String>>,
}

impl Tool for UploadFile {
    const NAME: &str = "browser_upload_file";
    const NEEDS: &[ActionKind] = &[ActionKind::Upload];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("upload selector paths");

    fn plan(self, context: Context) -> Result<Job> {
        let (selector, paths): (Selector, _) = (self.selector.parse()?, one_or_several("path", self.path, self.paths)?);
        // Whether they exist is left for later, since an earlier step of a batch may make them.
        paths.iter().try_for_each(|path| context.browser.policy().check_path(Path::new(path)).map(drop))?;
        Ok(Box::pin(async move {
            let files = load(&context.browser, &paths).await?;
            let line = format!(
                "Gave {} file(s) of {} bytes to {selector}.",
                files.len(),
                files.iter().map(|file| file.bytes.len()).sum::<usize>()
            );
            context.act_and_say(action::Upload::new(selector, files), line)?.await
        }))
    }
}

async fn load(browser: &Browser, given: &[String]) -> Result<Vec<File>> {
    let (mut files, mut total) = (Vec::new(), 0);
    for given in given {
        let path = browser.policy().check_upload(Path::new(given))?;
        total += fs::metadata(&path).map_or(0, |metadata| metadata.len());
        if total > MAX_FILE_BYTES {
            let message = format!("With `{given}` the upload is larger than 100 MiB");
            return Err(Error::new(ErrorCode::QuotaExceeded, message, "Upload less at once"));
        }
        let name = Path::new(given).file_name().unwrap_or_default().to_string_lossy().into_owned();
        files.push(File::new(name, on_disk("read the file to upload", PROJECT, || fs::read(path)).await?.into()));
    }
    Ok(files)
}

/// Waits for a download and saves it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Download {
    /// Clicked first. Without it, the latest or next download.
    selector: Option<String>,
    /// In the project folder. Default: under .tabyard/artifacts.
    path: Option<String>,
    /// Replaces a file that this session did not write.
    overwrite: Option<bool>,
}

impl Tool for Download {
    const NAME: &str = "browser_download";
    const NEEDS: &[ActionKind] = &[ActionKind::Download];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("download selector path");

    fn plan(self, context: Context) -> Result<Job> {
        let download = action::Download::new().selector(optional_selector(self.selector)?);
        let destination = Destination::new(self.path.as_deref(), self.overwrite, Retention::Forever);
        destination.check(&context)?;
        Ok(Box::pin(async move { save_download(&context, download, destination).await }))
    }
}

pub(super) async fn save_download(
    context: &Context,
    download: action::Download,
    destination: Destination,
) -> Result<Draft> {
    let mut outcome = context.browser.perform(download.into()).await?;
    let Output::File(file) = std::mem::replace(&mut outcome.value, Output::None) else {
        return Ok(with_effects(Draft::new().say("The element was clicked, and nothing is downloaded yet."), &outcome));
    };
    let (draft, saved) = save_somewhere(context, &file, destination).await.map_err(|error| {
        let message = format!("The download arrived, but is not kept. {}", error.message());
        Error::new(error.code(), message, format!("{} Then start it again", error.hint()))
    })?;
    let artifacts = &context.toolbox.shared.artifacts;
    let uri = artifacts.keep_file(&context.browser, saved.path.clone(), file.media_type.as_deref()).await?;
    // The file's name is the page's choice.
    let draft = draft
        .say(format!("Downloaded {} bytes, as artifact_uri={uri} and to this path:", file.bytes.len()))
        .quote(saved.path.display().to_string());
    let mut draft = saved.explain(draft);
    draft.files.push(SavedFile { path: saved.path, send_to_channel: false });
    Ok(with_effects(draft, &outcome))
}

/// A download may not be had twice, so one that cannot go to its path goes to the artifact folder. The draft is then
/// a failure that says why.
async fn save_somewhere(context: &Context, file: &File, destination: Destination) -> Result<(Draft, Saved)> {
    match destination.save(context, file).await {
        Err(error) if matches!(destination, Destination::Named { .. }) && error.code() != ErrorCode::QuotaExceeded => {
            let saved = Destination::Folder(Retention::Forever).save(context, file).await?;
            let message = format!("The download is kept, but not at `path`. {}", error.message());
            Ok((Draft::failure(&Error::new(error.code(), message, "Use it where it is")), saved))
        }
        saved => Ok((Draft::new(), saved?)),
    }
}

/// Saves a picture of the viewport, the page or an element. To act on a page, prefer a snapshot.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Screenshot {
    /// In the project folder. Default: under .tabyard/artifacts.
    path: Option<String>,
    /// Replaces a file that this session did not write.
    overwrite: Option<bool>,
    selector: Option<String>,
    full_page: Option<bool>,
    #[serde(rename = "type")]
    format: Option<Choice<ImageFormat>>,
    /// Set it to see the picture yourself.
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
            draft = attach(draft, context, shot, image).await;
        }
        Ok(with_effects(draft, &outcome))
    }
}

/// The file is saved by now, so a smaller copy that cannot be had does not fail the call.
async fn attach(mut draft: Draft, context: &Context, shot: action::Screenshot, image: &Image) -> Draft {
    let mut attached = image.clone();
    if image.size.width.max(image.size.height) > LONGEST_ATTACHED_SIDE {
        let lead = format!("No image is attached: a side is over {LONGEST_ATTACHED_SIDE} pixels");
        attached = match context.browser.run(shot.max_side(LONGEST_ATTACHED_SIDE)).await {
            Ok(smaller) => smaller.value,
            Err(error) if error.code() == ErrorCode::Unsupported => {
                return draft
                    .say(format!("{lead}, and this provider cannot scale it down. Take a viewport within that."));
            }
            Err(error) => return draft.say(format!("{lead}, and a smaller copy failed:")).mention(&error),
        };
        draft = draft.say(format!("The attached copy is {}.", measures(&attached)));
    }
    draft.images.push(Attachment { media_type: format!("image/{}", attached.format), bytes: attached.bytes });
    draft
}

fn measures(image: &Image) -> String {
    format!("{}x{}, pixel ratio {}", image.size.width, image.size.height, (image.pixel_ratio * 1000.0).round() / 1000.0)
}

/// Reads output that a reply cut short, or a downloaded text file or PDF.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadArtifact {
    /// An artifact_uri.
    uri: String,
    /// In characters.
    offset: Option<usize>,
    /// In characters. Default 16000.
    limit: Option<usize>,
    /// Reads only the lines with this text or regular expression.
    grep: Option<String>,
    /// Lines after each match.
    after: Option<usize>,
}

impl Tool for ReadArtifact {
    const NAME: &str = "browser_read_artifact";
    const NEEDS: &[ActionKind] = &[];
    const REACH: Reach = Reach::ReadsSession;

    fn plan(self, context: Context) -> Result<Job> {
        let (offset, limit) = (self.offset.unwrap_or(0), char_limit("limit", self.limit)?);
        Ok(Box::pin(async move {
            let mut whole = context.toolbox.shared.artifacts.read(&context.browser, &self.uri).await?;
            if let Some(pattern) = &self.grep {
                let Some(lines) = text::grep(
                    &whole,
                    pattern,
                    Surroundings { after: self.after.unwrap_or(0), ..Surroundings::default() },
                ) else {
                    return Ok(Draft::new().say("No line matches `grep`."));
                };
                whole = lines;
            }
            let total = whole.chars().count();
            if offset > total {
                return Err(Error::invalid(
                    format!("`offset` is {offset}, and there are {total} characters"),
                    "Give a smaller one",
                ));
            }
            let shown = text::head(whole.char_indices().nth(offset).map_or("", |(start, _)| &whole[start..]), limit);
            let (draft, end) =
                (Draft::new().quote(shown.strip_prefix('\n').unwrap_or(shown)), offset + shown.chars().count());
            Ok(if end < total {
                draft.say(format!("Cut at {end} of {total} characters. Go on with offset={end}"))
            } else {
                draft
            })
        }))
    }
}
