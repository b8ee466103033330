//! `tabyard skill`: the guide for an agent that has a shell.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use tabyard::{Error, Result};

use crate::clients::Client;
use crate::output::replace_text;

const GUIDE: &str = include_str!("skill.md");

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Put the guide where agents look for skills
    Install {
        /// Only for this one [default: all]
        client: Option<Client>,
        /// Put it into the project in the working folder, and not into your home
        #[arg(long)]
        project: bool,
    },
}

pub(crate) fn run(command: Option<Command>) -> Result<String> {
    let Some(Command::Install { client, project }) = command else { return Ok(GUIDE.trim_end().to_owned()) };
    let clients = client.map_or(vec![Client::ClaudeCode, Client::Codex], |client| vec![client]);
    let folders = clients.into_iter().map(|client| client.skills(project)).collect::<Result<BTreeSet<_>>>()?;
    Ok(folders.into_iter().map(install).collect::<Result<Vec<_>>>()?.join("\n"))
}

/// A guide that differs may hold the person's own changes, so it is kept under a name that is not taken.
fn install(skills: PathBuf) -> Result<String> {
    let path = skills.join("tabyard/SKILL.md");
    let failed = |error| Error::disk("write the guide", &path.display().to_string(), &error);
    let mut words = format!("Wrote {}", path.display());
    if fs::read(&path).is_ok_and(|earlier| earlier != GUIDE.as_bytes()) {
        let mut copies = (1..).map(|number| path.with_extension(format!("md.{number}.bak")));
        let copy = copies.find(|copy| !copy.exists()).unwrap_or_default();
        fs::copy(&path, &copy).map_err(failed)?;
        words += &format!(", and kept the earlier one as {}", copy.display());
    }
    replace_text(&path, GUIDE.to_owned(), false).map(|()| words).map_err(failed)
}
