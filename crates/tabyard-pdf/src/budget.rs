//! Every limit on reading one PDF.

use std::cell::Cell;
use std::io::{self, Read};

use flate2::read::DeflateDecoder;
use lopdf::{DecompressError, Object, Stream};

use crate::failure::{Failure, Result};

pub(crate) const NESTING: Limit = Limit(32, "levels of nesting");
pub(crate) const PAGES: Limit = Limit(5_000, "pages");
pub(crate) const OBJECT_VALUES: Limit = Limit(200_000, "values in one object");
pub(crate) const PAGE_GLYPHS: Limit = Limit(200_000, "characters on one page");
pub(crate) const SAVED_STATES: Limit = Limit(10_000, "saved graphics states");
pub(crate) const STREAM_BYTES: Limit = Limit(32 << 20, "bytes in one decompressed stream");

#[derive(Clone, Copy)]
pub(crate) struct Limit(usize, &'static str);

impl Limit {
    pub(crate) fn check(self, amount: usize) -> Result<()> {
        if amount > self.0 { Err(self.failure()) } else { Ok(()) }
    }

    fn failure(self) -> Failure {
        Failure::Limit(self.0, self.1)
    }
}

/// A limit on a total for the whole PDF.
pub(crate) struct Quota {
    limit: Limit,
    spent: Cell<usize>,
}

impl Quota {
    fn new(most: usize, what: &'static str) -> Self {
        Self { limit: Limit(most, what), spent: Cell::new(0) }
    }

    pub(crate) fn spend(&self, amount: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(amount));
        self.limit.check(self.spent.get())
    }
}

pub(crate) struct Budget<'a> {
    is_abandoned: &'a dyn Fn() -> bool,
    decompressed: Quota,
    pub(crate) values: Quota,
    pub(crate) tree_nodes: Quota,
    pub(crate) font_entries: Quota,
    pub(crate) text: Quota,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(is_abandoned: &'a dyn Fn() -> bool) -> Self {
        Self {
            is_abandoned,
            decompressed: Quota::new(256 << 20, "decompressed bytes"),
            values: Quota::new(1_000_000, "values"),
            tree_nodes: Quota::new(20_000, "nodes in the page tree"),
            font_entries: Quota::new(1_000_000, "entries in font tables"),
            text: Quota::new(16 << 20, "bytes of text"),
        }
    }

    /// Fails once nobody waits for the result. Loops whose length the PDF decides call this.
    pub(crate) fn check_time(&self) -> Result<()> {
        if (self.is_abandoned)() { Err(Failure::Timeout) } else { Ok(()) }
    }

    pub(crate) fn decompress(&self, stream: &Stream) -> Result<Vec<u8>> {
        self.check_time()?;
        check_buffers(stream)?;
        let bytes = stream.get_plain_content_with_limit(STREAM_BYTES.0).map_err(|error| match error {
            lopdf::Error::Decompress(DecompressError::MemoryLimitExceeded { .. }) => STREAM_BYTES.failure(),
            _ => Failure::Damaged,
        })?;
        check_deflation(stream)?;
        // The least charge ends an explosion of tiny forms that draw each other.
        self.decompressed.spend(bytes.len().max(512))?;
        Ok(bytes)
    }
}

/// Refuses what sizes a buffer before there is output to count: Brotli's window and a predictor's rows.
fn check_buffers(stream: &Stream) -> Result<()> {
    if stream.filters().is_ok_and(|filters| filters.contains(&b"BrotliDecode".as_slice())) {
        return Err(Failure::Damaged);
    }
    let parameters = stream.dict.get(b"DecodeParms").map(crate::file::one_or_many).unwrap_or_default();
    parameters.iter().flat_map(Object::as_dict).try_for_each(|parameters| {
        let factor = |key: &str| parameters.get(key.as_bytes()).and_then(Object::as_i64).unwrap_or(1).max(1) as usize;
        STREAM_BYTES
            .check(["Columns", "Colors", "BitsPerComponent"].map(factor).into_iter().fold(1, usize::saturating_mul))
    })
}

/// lopdf gives what comes before a corrupt place, and a page would pass for shorter than it is. Writers often get the
/// checksum or the last block wrong, which loses nothing.
fn check_deflation(stream: &Stream) -> Result<()> {
    let is_deflated = stream.filters().is_ok_and(|filters| filters.first() == Some(&b"FlateDecode".as_slice()));
    let Some(blocks) = stream.content.get(2..).filter(|_| is_deflated) else { return Ok(()) };
    match io::copy(&mut DeflateDecoder::new(blocks).take(STREAM_BYTES.0 as u64), &mut io::sink()) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(Failure::Damaged),
        _ => Ok(()),
    }
}
