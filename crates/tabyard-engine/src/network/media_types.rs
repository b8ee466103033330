//! The `Content-Type` of recent responses, since the browser's events about a download do not have it.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};

/// A download is announced right after its response.
const MOST_KEPT: usize = 64;
const LONGEST: usize = 256;

/// The media types of recent responses.
#[derive(Debug, Default)]
pub struct MediaTypes {
    /// Newest first. An address may be megabytes long, so only its hash is kept.
    recent: VecDeque<(u64, Option<String>)>,
    hasher: RandomState,
}

impl MediaTypes {
    /// Notes a response's.
    pub fn record(&mut self, url: &str, media_type: Option<&str>) {
        self.recent.truncate(MOST_KEPT - 1);
        self.recent.push_front((self.key(url), media_type.and_then(bounded)));
    }

    /// That of the latest response for this address.
    pub fn of(&self, url: &str) -> Option<String> {
        if let Some(rest) = url.strip_prefix("data:") {
            return bounded(rest.split_once(',')?.0);
        }
        let key = self.key(url);
        self.recent.iter().find(|(known, _)| *known == key)?.1.clone()
    }

    fn key(&self, url: &str) -> u64 {
        self.hasher.hash_one(url.split('#').next())
    }
}

fn bounded(media_type: &str) -> Option<String> {
    (media_type.len() <= LONGEST).then(|| media_type.to_owned())
}
