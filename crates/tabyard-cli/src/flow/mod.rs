//! `tabyard flow`.

#[cfg(feature = "agent")]
mod of_agent;
mod run;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};
use tabyard::flow::{Flow, ToolCaller};
use tabyard::host::{Call, Caller, Request};
use tabyard::tools::{Draft, Reply};
use tabyard::{Config, Error, Result, async_trait};

#[cfg(feature = "agent")]
pub(crate) use self::of_agent::RecordFlags;
use crate::{print, tell};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Save the session's steps that worked as a flow
    Save {
        /// A .json file
        file: String,
        /// Make a variable of a text that was typed
        #[arg(long = "var", value_name = "NAME=TEXT")]
        vars: Vec<String>,
        /// Replace a file that the session did not write
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        session: SessionFlag,
    },
    /// Leave the session's steps so far out of the next flow
    Start(SessionFlag),
    /// Replay flows without a model. Exits with 0 only if every step and check held
    Run(run::Options),
    /// Print a flow as a test for Playwright
    Export {
        /// The flow
        file: PathBuf,
    },
}

#[derive(clap::Args)]
pub(crate) struct SessionFlag {
    /// The session [env: TABYARD_SESSION]
    #[arg(long = "session", value_name = "NAME")]
    name: Option<String>,
}

impl Command {
    pub(crate) async fn run(self, config: Config, caller: Caller) -> Result<ExitCode> {
        let host = HostTools { config, caller };
        let arguments = match self {
            Self::Run(options) => return options.run(&host).await,
            Self::Export { file } => {
                let name = file.file_stem().unwrap_or_default().to_string_lossy();
                print(Flow::read(&file)?.to_playwright(&name)?.trim_end().to_owned());
                return Ok(ExitCode::SUCCESS);
            }
            Self::Start(session) => json!({ "action": "start", "session": session.name }),
            Self::Save { file, vars, overwrite, session } => {
                json!({ "action": "save", "path": file, "vars": variables(&vars)?, "overwrite": overwrite, "session": session.name })
            }
        };
        let reply = host.call("browser_flow", arguments).await;
        if reply.error.is_some() {
            tell(&reply.text)
        } else {
            print(reply.text)
        }
        Ok(crate::exit_code(reply.error))
    }
}

fn variables(words: &[String]) -> Result<BTreeMap<String, String>> {
    let pair = |words: &String| match words.split_once('=') {
        Some((name, value)) => Ok((name.trim().to_owned(), value.to_owned())),
        None => Err(Error::invalid("A `--var` has no `=`", "Write it as --var NAME=TEXT")),
    };
    words.iter().map(pair).collect()
}

/// The host's tools, whose sessions outlast this command.
struct HostTools {
    config: Config,
    caller: Caller,
}

impl HostTools {
    async fn send(&self, request: Request) -> Reply {
        let reply = async { crate::shell::host::start(&self.config).await?.1.send(&request).await }.await;
        reply.unwrap_or_else(|error| Draft::failure(&error).finish())
    }

    fn call_of(&self, tool: &str, arguments: Value) -> Call {
        let mut call = Call::new(tool, arguments, self.caller.clone());
        call.by_program = true;
        call
    }
}

#[async_trait]
impl ToolCaller for HostTools {
    async fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.send(Request::Call(self.call_of(tool, arguments))).await
    }

    async fn close(&self, session: &str) -> Result<()> {
        let reply = self.send(Request::close(session.to_owned())).await;
        reply.error.map_or(Ok(()), |code| {
            Err(Error::new(code, format!("A session was not closed: {}", reply.text), "Run `tabyard stop`"))
        })
    }
}

/// Writes a file that the person has named.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = std::fs::create_dir_all(path.with_file_name("")).and_then(|()| std::fs::write(path, bytes));
    written.map_err(|error| Error::disk(&format!("write {}", path.display()), "its folder", &error))?;
    tell(&format!("Saved {}", path.display()));
    Ok(())
}
