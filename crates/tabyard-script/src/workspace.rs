//! The folder in which a session's scripts keep things from one call to the next.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tabyard_core::{Browser, Error, Result, Scope};

const FOLDER: &str = ".tabyard/workspaces";
const LONGEST_PLAIN_NAME: usize = 40;

/// It lies in the project folder, so that the tools can upload from it and save to it.
pub(crate) fn open(browser: &Browser) -> Result<PathBuf> {
    let all = browser.policy().check_path(Path::new(FOLDER))?;
    let own = browser.policy().check_path(&all.join(name_for(browser.scope())))?;
    fs::create_dir_all(&own).map_err(|error| Error::disk("make the workspace", "the project folder", &error))?;
    let _ = fs::File::create_new(all.join(".gitignore")).and_then(|mut ignore| ignore.write_all(b"*\n"));
    Ok(own)
}

/// No two scopes get one name, even on a disk that ignores letter case.
fn name_for(scope: &Scope) -> String {
    let is_plain = |c: &char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(*c);
    let plain: String = scope.session.to_lowercase().chars().filter(is_plain).take(LONGEST_PLAIN_NAME).collect();
    if !plain.is_empty() && scope.identity() == Scope::new(plain.clone()).identity() {
        return plain;
    }
    let Scope { session, profile, run, user, role, .. } = scope;
    let digest = Sha256::digest(serde_json::json!([session, profile, run, user, role]).to_string());
    // A name that starts with a dot is hidden, and so closed to the tools.
    let start = if plain.is_empty() { "session" } else { &plain };
    digest.iter().take(8).fold(format!("{start}."), |name, byte| format!("{name}{byte:02x}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_is_a_folder_of_its_own_whatever_it_is_called() {
        let name = |session: &str| name_for(&Scope::new(session.to_owned()));
        assert_eq!(name("shop-2"), "shop-2");
        assert!(name("Shop-2").starts_with("shop-2.") && name("Shop-2") != name("SHOP-2"));
        assert!(!name("../..").contains('/') && name("../..").starts_with("session."));
        assert_ne!(name_for(&Scope::default().user(Some("ada".to_owned()))), name("default"));
    }
}
