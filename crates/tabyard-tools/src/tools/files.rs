//! Uploads, downloads and saved output.

use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{self, File, MAX_FILE_BYTES};
use tabyard_core::{ActionKind, Browser, Error, ErrorCode, Output, Result, Selector};

use super::reading::char_limit;
use crate::arguments::{one_or_several, optional_selector};
use crate::disk::{PROJECT, on_disk};
use crate::effects::with_effects;
use crate::saving::{Destination, Retention, Saved};
use crate::text::Surroundings;
use crate::{Context, Draft, Job, Reach, SavedFile, Tool, text};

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
    /// Replaces an existing file.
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

/// Reads output that a reply cut short, or a downloaded text file or PDF.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ReadArtifact {
    /// An artifact_uri.
    uri: String,
    /// In characters.
    offset: Option<usize>,
    /// In characters. Default 16000.
    limit: Option<usize>,
    /// Only lines that match.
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
