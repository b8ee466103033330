//! `tabyard import-state` and `export-state`: saved states as Playwright's storage-state files.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use tabyard::tools::SavedStates;
use tabyard::{Config, Error, Result, Scope};

use crate::input::read_text;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The saved state, as `tabyard state` names it
    name: String,
    /// Playwright's storage-state file, or - for standard input or output
    file: PathBuf,
    /// Replace what is there
    #[arg(long)]
    overwrite: bool,
}

pub(crate) async fn import(Options { name, file, overwrite }: Options, config: &Config) -> Result<()> {
    let states = SavedStates::of(config, &Scope::default())?;
    states.import_playwright(&name, &read_text(&file)?, overwrite).await?.iter().for_each(|words| crate::tell(words));
    crate::print(format!("Imported it. Use it with `tabyard state load {name}`."));
    Ok(())
}

pub(crate) async fn export(Options { name, file, overwrite }: Options, config: &Config) -> Result<()> {
    let (json, omissions) = SavedStates::of(config, &Scope::default())?.export_playwright(&name).await?;
    omissions.iter().for_each(|words| crate::tell(words));
    if file.as_os_str() == "-" {
        crate::print(json.expose().to_owned());
        return Ok(());
    }
    // A temporary file can be read by its user alone, and stays so under its new name.
    let write = || {
        let mut partial = tempfile::NamedTempFile::new_in(std::path::absolute(&file)?.with_file_name(""))?;
        writeln!(partial, "{}", json.expose())?;
        std::io::Result::Ok(if overwrite { partial.persist(&file) } else { partial.persist_noclobber(&file) }?)
    };
    write().map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Error::invalid(format!("`{}` exists", file.display()), "Give another path, or --overwrite")
        }
        _ => Error::disk("write the file", "its folder", &error),
    })?;
    crate::print(format!(
        "Wrote {}. It holds the logins in the clear, so keep it out of version control.",
        file.display()
    ));
    Ok(())
}
