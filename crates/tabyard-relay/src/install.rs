//! Writing the extension where a browser can load it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tabyard_core::action::Bytes;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret};

use crate::config::TOKEN;
use crate::pairing::{self, Pairing, extension_folder};

macro_rules! files {
    ($($name:literal),+) => { &[$(($name, include_bytes!(concat!("../extension/", $name)))),+] };
}

const FILES: &[(&str, &[u8])] = files![
    "downloads.js",
    "icon.png",
    "link.js",
    "manifest.json",
    "options.html",
    "options.js",
    "panel.js",
    "popup.html",
    "proof.js",
    "settings.js",
    "status.js",
    "style.css",
    "tabs.js",
    "worker.js"
];

/// What [`install`] does about a token that an earlier one made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Token {
    /// It stays good.
    Keep,
    /// A new one takes its place.
    Replace,
}

/// An extension that is ready to be loaded.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Installed {
    /// The folder to load as an unpacked extension. It holds the token.
    pub folder: PathBuf,
    /// The port that it will dial.
    pub port: u16,
}

/// Writes the extension into tabyard's home, with the port and a token, for this user's eyes only.
pub fn install(config: &Config, token: Token) -> Result<Installed> {
    if token == Token::Replace && config.is_set(&TOKEN) {
        let message = "The token was not replaced, since `relay.token` is set and would stay in force";
        return Err(Error::invalid(message, "Change that setting, or remove it"));
    }
    let folder =
        extension_folder(config).ok_or_else(|| Error::invalid("This user has no home folder", "Set TABYARD_HOME"))?;
    let failed = |error: io::Error| {
        let message = format!("Could not write the extension to {}: {error}", folder.display());
        Error::new(ErrorCode::ProviderError, message, "Check its space and permissions, and run this again")
    };
    let fresh = Secret::from(Bytes::from(crate::handshake::random().map_err(failed)?).to_base64());
    let earlier = match token {
        Token::Keep => Pairing::installed(config)?,
        Token::Replace => Pairing::installed(config).unwrap_or_default().map(|mut pairing| {
            pairing.token = fresh.clone();
            pairing
        }),
    };
    let pairing = Pairing::over(config, earlier, || Ok(fresh))?;
    write_all(&folder, &pairing).map_err(failed)?;
    Ok(Installed { folder, port: pairing.port })
}

fn write_all(folder: &Path, pairing: &Pairing) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let pairing = serde_json::to_vec_pretty(pairing)?;
    for (name, bytes) in FILES.iter().copied().chain([(pairing::FILE, pairing.as_slice())]) {
        // A temporary file is its owner's alone, and a running browser never reads half of one.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.persist(folder.join(name))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tabyard_core::config::Home;

    use super::*;

    #[test]
    fn every_file_is_written_and_the_token_lasts_until_it_is_replaced() {
        let home = tempfile::tempdir().unwrap();
        let config = Config::new().with_home(Home::at(home.path()));
        let folder = install(&config.clone().set("relay.port", 9300), Token::Keep).unwrap().folder;
        for source in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/extension")).unwrap().map(Result::unwrap) {
            assert_eq!(fs::read(folder.join(source.file_name())).unwrap(), fs::read(source.path()).unwrap());
        }
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&folder.join(pairing::FILE).metadata().unwrap()) & 0o077, 0);

        let first = Pairing::in_force(&config).unwrap().token;
        for (token, stays) in [(Token::Keep, true), (Token::Replace, false)] {
            assert_eq!(install(&config, token).unwrap().port, 9300);
            assert_eq!(Pairing::in_force(&config).unwrap().token == first, stays);
        }
        let refusal = install(&config.set("relay.token", "chosen-0123456789"), Token::Replace).unwrap_err();
        assert!(refusal.message().contains("was not replaced"), "{refusal}");
    }
}
