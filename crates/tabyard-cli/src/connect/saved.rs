//! Changing two keys of `config.toml`, and nothing else in it.
//!
//! What they held goes into the same file, so that one write makes the whole change.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use tabyard::{Error, ErrorCode, Result};
use toml_edit::{DocumentMut, Item, TableLike, Value};

use crate::output::replace_text;

const CDP: &str = "cdp";
const PROVIDER: &str = "provider";
const ENDPOINT: &str = "endpoint";
const HEADERS: &str = "headers";
/// Present exactly while connected. It is empty if the file named no provider.
const PREVIOUS_PROVIDER: &str = "previous_provider";
const PREVIOUS_ENDPOINT: &str = "previous_endpoint";

pub(super) struct ConfigFile {
    path: PathBuf,
    document: DocumentMut,
    has_crlf: bool,
}

impl ConfigFile {
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        let wrong = |why: &dyn std::fmt::Display| {
            Error::invalid(format!("{} cannot be changed: {why}", path.display()), "Correct it, and run this again")
        };
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => "version = 1\n".to_owned(),
            read => read.map_err(|error| wrong(&error))?,
        };
        // The error's own `Display` quotes the line, which may hold a key.
        let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| wrong(&error.message()))?;
        if document.get(CDP).is_some_and(|cdp| !cdp.is_table_like()) {
            return Err(wrong(&"its `cdp` is not a table"));
        }
        Ok(Self { path, document, has_crlf: text.contains("\r\n") })
    }

    pub(super) fn provider(&self) -> Option<&str> {
        self.document.get(PROVIDER)?.as_str().map(str::trim).filter(|id| !id.is_empty())
    }

    pub(super) fn has_headers_for_another(&self, endpoint: &str) -> bool {
        let setting = |key| self.document.get(CDP)?.get(key);
        setting(HEADERS).is_some() && setting(ENDPOINT).is_some_and(|saved| saved.as_str() != Some(endpoint))
    }

    fn names_cdp(&self) -> bool {
        self.provider().is_some_and(|id| id.eq_ignore_ascii_case(CDP))
    }

    /// Connecting again keeps what the first time put aside.
    pub(super) fn connect(&mut self, endpoint: &str) {
        let provider = value_of(self.document.as_table(), PROVIDER).unwrap_or_else(|| "".into());
        let named_cdp = self.names_cdp();
        put(self.document.as_table_mut(), PROVIDER, Some(CDP.into()));
        let Some(cdp) = self.document.entry(CDP).or_insert_with(toml_edit::table).as_table_like_mut() else { return };
        let (was_connected, earlier) = (cdp.contains_key(PREVIOUS_PROVIDER), value_of(cdp, ENDPOINT));
        put(cdp, ENDPOINT, Some(endpoint.into()));
        if !was_connected || !named_cdp {
            put(cdp, PREVIOUS_PROVIDER, Some(provider));
        }
        if !was_connected {
            put(cdp, PREVIOUS_ENDPOINT, earlier);
        }
    }

    /// Whether there was anything to undo. A provider that has been set by hand since stays.
    pub(super) fn disconnect(&mut self) -> bool {
        let Some(cdp) = self.document.get_mut(CDP).and_then(Item::as_table_like_mut) else { return false };
        let Some(provider) = value_of(cdp, PREVIOUS_PROVIDER) else { return false };
        let endpoint = value_of(cdp, PREVIOUS_ENDPOINT);
        put(cdp, ENDPOINT, endpoint);
        cdp.remove(PREVIOUS_PROVIDER);
        cdp.remove(PREVIOUS_ENDPOINT);
        if let Some(table) = self.document[CDP].as_table_mut() {
            // An implicit table has no header once it is empty, and a comment would go with that.
            let decor = [table.decor().prefix(), table.decor().suffix()];
            let has_comment = decor.into_iter().filter_map(|text| text?.as_str()).any(|text| text.contains('#'));
            table.set_implicit(!has_comment);
        }
        if self.names_cdp() {
            put(
                self.document.as_table_mut(),
                PROVIDER,
                Some(provider).filter(|provider| provider.as_str() != Some("")),
            );
        }
        true
    }

    pub(super) fn save(&self) -> Result<()> {
        replace_text(&self.path, self.document.to_string(), self.has_crlf).map_err(|error| {
            let message = format!("{} cannot be written, and is as it was: {error}", self.path.display());
            Error::new(ErrorCode::Unavailable, message, "Make it and its folder writable, or set TABYARD_HOME")
        })
    }
}

/// A value without the comment beside it.
fn value_of(table: &dyn TableLike, key: &str) -> Option<Value> {
    let mut value = table.get(key)?.as_value()?.clone();
    value.decor_mut().clear();
    Some(value)
}

/// Sets or removes a key. One that is there keeps its place and its comments.
fn put(table: &mut dyn TableLike, key: &str, new: Option<Value>) {
    match (table.get_mut(key).and_then(Item::as_value_mut), new) {
        (Some(old), Some(mut new)) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        (None, Some(new)) => drop(table.insert(key, new.into())),
        (_, None) => drop(table.remove(key)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text after each change, with the file read anew each time.
    fn after(text: &str, change: impl FnOnce(&mut ConfigFile)) -> String {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config.toml");
        fs::write(&path, text).unwrap();
        let mut file = ConfigFile::open(path.clone()).unwrap();
        change(&mut file);
        file.save().unwrap();
        fs::read_to_string(path).unwrap()
    }

    #[test]
    fn disconnecting_gives_back_the_file_as_it_was() {
        for original in [
            "",
            "# Mine\n",
            "# Mine\nprovider  = 'grid' # for now\n\n[local]\nheaded = true # to watch\n",
            "provider = \"cdp\"\r\n\r\n# At work\r\n[cdp]\r\n# The usual\r\nendpoint = 9333 # port\r\n",
            "cdp.isolated = true\n",
            "cdp = { endpoint = \"a\" }\n",
            "# Later\n[cdp]\n",
        ] {
            let once = after(original, |file| file.connect("first"));
            let twice = after(&once, |file| file.connect("se\"cond\\"));
            let document: DocumentMut = twice.parse().unwrap();
            assert_eq!(
                [&document[PROVIDER], &document[CDP][ENDPOINT]].map(Item::as_str),
                [Some(CDP), Some("se\"cond\\")]
            );
            assert_eq!(after(&twice, |file| assert!(file.disconnect())), original);
            assert_eq!(after(original, |file| assert!(!file.disconnect())), original);
        }
    }

    #[test]
    fn a_provider_that_was_set_by_hand_meanwhile_stays() {
        let edited = after("provider = \"grid\"\n", |file| file.connect("1")).replace("\"cdp\"", "\"local\"");
        for connected in [after(&edited, |file| file.connect("2")), edited] {
            assert_eq!(after(&connected, |file| assert!(file.disconnect())), "provider = \"local\"\n");
        }
    }
}
