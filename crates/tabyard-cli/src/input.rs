//! The text of a file that a person names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use tabyard::{Error, Result};

const MAX_INPUT_BYTES: u64 = 32 << 20;

/// `-` is standard input.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let read = |source: &mut dyn Read| std::io::read_to_string(source.take(MAX_INPUT_BYTES + 1));
    let text =
        if path == "-" { read(&mut std::io::stdin()) } else { File::open(path).and_then(|mut file| read(&mut file)) };
    match text {
        Ok(text) if text.len() as u64 <= MAX_INPUT_BYTES => Ok(text),
        Ok(_) => Err(Error::invalid("The input is larger than 32 MiB", "Split it")),
        Err(error) => Err(Error::invalid(
            format!("`{}` cannot be read: {error}", path.display()),
            "Give a file that is saved as UTF-8",
        )),
    }
}
