//! Saving files in the project folder, without losing one that is there.

mod folder;
mod written;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tabyard_core::action::File;
use tabyard_core::{Error, Result};
use tabyard_system::create_private_folder;
use tempfile::NamedTempFile;

pub(crate) use self::folder::Retention;
pub(crate) use self::written::WrittenFiles;
use crate::disk::{PROJECT, on_disk};
use crate::{Context, Draft};

/// A place to save to, checked before the browser does anything.
pub(crate) enum Destination {
    /// A file that the caller named. One that the session did not write is replaced only with `overwrite`.
    Named { given: String, overwrite: bool },
    /// The artifact folder, in which nothing is replaced.
    Folder(Retention),
}

/// A file that has been saved.
pub(crate) struct Saved {
    pub(crate) path: PathBuf,
    has_replaced: bool,
}

impl Saved {
    /// Adds what a reply must say besides the path.
    pub(crate) fn explain(&self, draft: Draft) -> Draft {
        if self.has_replaced { draft.say("It replaced the file that was there.") } else { draft }
    }
}

impl Destination {
    /// The place that a call's `path` and `overwrite` name, or else the artifact folder.
    pub(crate) fn new(path: Option<&str>, overwrite: Option<bool>, retention: Retention) -> Self {
        match path.filter(|given| !given.is_empty()) {
            Some(given) => Self::Named { given: given.to_owned(), overwrite: overwrite == Some(true) },
            None => Self::Folder(retention),
        }
    }

    /// Its real path, if a file could be saved there now.
    pub(crate) fn check(&self, context: &Context) -> Result<PathBuf> {
        let policy = context.browser.policy();
        let Self::Named { given, overwrite } = self else { return policy.check_path(Path::new(folder::PATH)) };
        let path = policy.check_path(Path::new(given))?;
        let is_under_a_file = path.ancestors().skip(1).any(|parent| parent.exists() && !parent.is_dir());
        if given.ends_with(std::path::is_separator)
            || given.contains('\0')
            || is_under_a_file
            || (path.exists() && !path.is_file())
            || path == policy.project_folder()?.path
        {
            let hint = "Give the path of a file, such as out/page.png";
            return Err(Error::invalid(format!("`{given}` cannot be a file"), hint));
        }
        if !overwrite && path.exists() && !context.toolbox.shared.written.of(context.browser.scope()).has(&path) {
            return Err(taken(given));
        }
        Ok(path)
    }

    /// Writes the file whole or not at all. The place is checked again, since a download takes time.
    pub(crate) async fn save(&self, context: &Context, file: &File) -> Result<Saved> {
        let (path, project) = (self.check(context)?, context.browser.policy().project_folder()?);
        if project.instead_of.is_some() {
            on_disk("make tabyard's own project folder", "its home", move || create_private_folder(&project.path))
                .await?;
        }
        let (file, written) = (file.clone(), context.toolbox.shared.written.of(context.browser.scope()));
        match *self {
            Self::Named { ref given, overwrite } => {
                let write = move || {
                    let partial = written_in(path.parent().unwrap_or(&path), &file.bytes)?;
                    written.put(partial, path, overwrite)
                };
                on_disk("save the file", PROJECT, write).await?.ok_or_else(|| taken(given))
            }
            Self::Folder(retention) => {
                on_disk("save the file", PROJECT, move || written.add(folder::add(&path, &file, retention)?)).await
            }
        }
    }
}

fn taken(given: &str) -> Error {
    Error::invalid(
        format!("`{given}` exists, and this session did not write what it holds"),
        "Give another path, or set `overwrite` to replace it",
    )
}

/// A file with these bytes under a temporary name, which is removed unless it is persisted.
fn written_in(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    // Opened like any other file, so that it gets the usual permissions.
    let mut partial = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    partial.write_all(bytes).map(|()| partial)
}
