//! Browserbase's copies of a session's downloads.
//!
//! Its SDK fetches them as one zip archive, by a route that its API's description has dropped. The routes for single
//! files have not been open to every account, so they come second.

use std::io::{Cursor, Read};
use std::time::Duration;

use serde::Deserialize;
use tabyard_core::action::MAX_FILE_BYTES;
use tabyard_core::{Error, ErrorCode, Result, async_trait};
use tabyard_hosted::{Api, DownloadStore, Method};
use zip::ZipArchive;

use crate::api::refusal;

const LARGEST_ARCHIVE: usize = 512 << 20;
const LONGEST_LIST: &str = "100";
/// Nothing announces that a copy has arrived.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Downloads {
    pub(crate) api: Api,
    pub(crate) session: String,
}

#[derive(Deserialize)]
struct Listing {
    downloads: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    id: String,
    created_at: String,
}

#[async_trait]
impl DownloadStore for Downloads {
    fn folder(&self) -> &str {
        "downloads"
    }

    async fn fetch(&self, name: &str, earlier: usize) -> Result<Vec<u8>> {
        let mut pause = FIRST_PAUSE;
        loop {
            if let Some(bytes) = self.look_in_archive(name, earlier).await? {
                return Ok(bytes);
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

impl Downloads {
    async fn look_in_archive(&self, name: &str, earlier: usize) -> Result<Option<Vec<u8>>> {
        let call = self.api.call(Method::GET, &["v1", "sessions", &self.session, "downloads"]);
        let reply = call.accept("application/zip", LARGEST_ARCHIVE).send().await?;
        if matches!(reply.status(), 404 | 410) {
            return self.look_in_list(name, earlier).await;
        }
        extract(reply.success(refusal)?.into_bytes(), name, earlier).map_err(|error| {
            let message = format!("Browserbase's archive of downloads cannot be read: {error}");
            Error::new(ErrorCode::ProviderError, message, "Ask for the download again, without a selector")
        })
    }

    async fn look_in_list(&self, name: &str, earlier: usize) -> Result<Option<Vec<u8>>> {
        let call = self.api.call(Method::GET, &["v1", "downloads"]).query("sessionId", &self.session);
        let reply = call.query("filename", name).query("limit", LONGEST_LIST).send().await?;
        let Listing { mut downloads } = reply.success(refusal)?.read()?;
        downloads.sort_by(|one, other| one.created_at.cmp(&other.created_at));
        let Some(Listed { id, .. }) = downloads.get(earlier) else { return Ok(None) };
        let call = self.api.call(Method::GET, &["v1", "downloads", id]);
        let reply = call.accept("application/octet-stream", MAX_FILE_BYTES as usize + 1).send().await?;
        Ok(Some(reply.success(refusal)?.into_bytes()))
    }
}

fn extract(archive: Vec<u8>, name: &str, earlier: usize) -> std::io::Result<Option<Vec<u8>>> {
    if archive.is_empty() {
        return Ok(None);
    }
    let mut archive = ZipArchive::new(Cursor::new(archive))?;
    let stamp_at = |at| Some((stamp_of(&archive.name_for_index(at)?.ok()?, name)?, at));
    let mut copies: Vec<_> = (0..archive.len()).filter_map(stamp_at).collect();
    copies.sort_unstable();
    let Some(&(_, at)) = copies.get(earlier) else { return Ok(None) };
    let mut bytes = Vec::new();
    archive.by_index(at)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// The time in the name of a copy of `name`: `a.pdf` is kept as `a-<Unix milliseconds>.pdf`.
fn stamp_of(copy: &str, name: &str) -> Option<u64> {
    let copy = copy.rsplit('/').next()?;
    copy.match_indices('-')
        .find_map(|(at, _)| copy[at + 1..].strip_suffix(name.strip_prefix(&copy[..at])?)?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_known_by_its_name_around_the_stamp() {
        for (copy, name, stamp) in [
            ("a-17.pdf", "a.pdf", Some(17)),
            ("downloads/q-1-17.tar.gz", "q-1.tar.gz", Some(17)),
            ("q.tar-17.gz", "q.tar.gz", Some(17)),
            ("é-17", "é", Some(17)),
            ("a-1-17.pdf", "a.pdf", None),
            ("a-17.pdf", "ab.pdf", None),
            ("a.pdf", "a.pdf", None),
        ] {
            assert_eq!(stamp_of(copy, name), stamp, "{copy}");
        }
    }
}
