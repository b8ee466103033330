//! The cut output and saved files that `browser_read_artifact` reads.

use std::collections::VecDeque;
use std::fs;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use data_url::mime::Mime;
use encoding_rs::{Encoding, UTF_8};
use tabyard_core::internal::lock;
use tabyard_core::{Browser, Error, ErrorCode, Result, Scope};

use crate::disk::{PROJECT, TEMPORARY, on_disk};
use crate::pdf;
use crate::reply::random_id;

const MOST_KEPT: usize = 100;
const MOST_BYTES: u64 = 1 << 30;

/// What `browser_read_artifact` can read, newest first.
#[derive(Debug, Default)]
pub(crate) struct Artifacts(Mutex<VecDeque<Artifact>>);

#[derive(Debug)]
struct Artifact {
    uri: String,
    owner: Scope,
    size: u64,
    encoding: &'static Encoding,
    contents: Arc<Mutex<fs::File>>,
}

impl Artifacts {
    /// Keeps text in a file that has no name, so that no other session can reach it by path and
    /// nothing is left when the process ends. Gives its URI.
    pub(crate) async fn keep_text(&self, browser: &Browser, text: String) -> Result<String> {
        let write = move || tempfile::tempfile().and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file));
        Ok(self.add(browser, on_disk("keep the whole output", TEMPORARY, write).await?, UTF_8))
    }

    /// Makes a saved file readable, in the charset that its media type declares. Gives its URI.
    pub(crate) async fn keep_file(&self, browser: &Browser, path: PathBuf, media_type: Option<&str>) -> Result<String> {
        let file = on_disk("open the saved file", PROJECT, || fs::File::open(path)).await?;
        Ok(self.add(browser, file, media_type.and_then(declared_encoding).unwrap_or(UTF_8)))
    }

    pub(crate) async fn read(&self, browser: &Browser, uri: &str) -> Result<String> {
        let owner = browser.scope().identity();
        let found = lock(&self.0)
            .iter()
            .find(|each| each.uri == uri.trim() && each.owner == owner)
            .map(|each| (each.contents.clone(), each.encoding));
        let (contents, declared) = found.ok_or_else(|| {
            Error::new(
                ErrorCode::NotFound,
                format!("This session has no artifact `{uri}`"),
                format!("Give one of the newest {MOST_KEPT} that its replies named. A download is still at its path"),
            )
        })?;
        let bytes = on_disk("read the artifact", TEMPORARY, move || {
            let (mut file, mut bytes) = (lock(&contents), Vec::new());
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        });
        let bytes = bytes.await?;
        if pdf::is_pdf(&bytes) {
            return pdf::text_of(bytes, browser).await;
        }
        let (text, encoding, is_malformed) = declared.decode(&bytes);
        if is_malformed {
            let message = format!("`{uri}` is not {} text", encoding.name());
            return Err(Error::invalid(message, "Open the saved file with another tool"));
        }
        // In another encoding, a secret may have got past the scrubbing of the file's bytes.
        Ok(browser.redact(&text))
    }

    fn add(&self, browser: &Browser, file: fs::File, encoding: &'static Encoding) -> String {
        let uri = format!("artifact://{}", random_id());
        let mut all = lock(&self.0);
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        let kept = room_for([size].into_iter().chain(all.iter().map(|each| each.size)));
        all.truncate(kept - 1);
        all.push_front(Artifact {
            uri: uri.clone(),
            owner: browser.scope().identity(),
            size,
            encoding,
            contents: Arc::new(Mutex::new(file)),
        });
        uri
    }
}

/// How many artifacts of these sizes are kept, newest first. The newest always is.
pub(crate) fn room_for(sizes: impl Iterator<Item = u64>) -> usize {
    let totals = sizes.take(MOST_KEPT).scan(0, |total, size| {
        *total += size;
        Some(*total)
    });
    totals.take_while(|total| *total <= MOST_BYTES).count().max(1)
}

fn declared_encoding(media_type: &str) -> Option<&'static Encoding> {
    Encoding::for_label(media_type.parse::<Mime>().ok()?.get_parameter("charset")?.as_bytes())
}
