//! The `tabyard` command. It uses only the library's public API.

mod clients;
#[cfg(feature = "real_profile")]
mod close_profile;
#[cfg(all(feature = "cdp", feature = "local"))]
mod connect;
#[cfg(feature = "controller")]
mod controller;
mod doctor;
mod ending;
#[cfg(feature = "flow")]
mod flow;
mod help;
mod input;
#[cfg(feature = "local")]
mod install;
mod live;
mod mcp;
mod output;
mod parameters;
#[cfg(any(feature = "controller", feature = "real_profile", all(feature = "cdp", feature = "local")))]
mod prompt;
mod reference;
#[cfg(feature = "relay")]
mod relay;
mod rentals;
#[cfg(feature = "agent")]
mod run;
#[cfg(feature = "serve")]
mod serve;
mod shell;
mod skill;
mod states;
mod system;
mod typescript;
#[cfg(feature = "vault")]
mod vault;

use std::io::Write;
use std::process::ExitCode;

use clap::{ArgMatches, Args, FromArgMatches, Subcommand};
use tabyard::host::Caller;
use tabyard::{Config, Error, ErrorCode, Result};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// What every command takes.
#[derive(Args)]
struct Settings {
    /// The backend to use, such as `local` or `cdp`
    #[arg(long, global = true, value_name = "ID")]
    provider: Option<String>,
    /// Any setting, such as `local.headed=true`; `tabyard reference settings` lists them
    #[arg(long = "set", global = true, value_name = "KEY=VALUE")]
    settings: Vec<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Have a model do a task in a browser
    #[cfg(feature = "agent")]
    Run(run::Options),
    /// Save a session's steps, replay them without a model, or export them for Playwright
    #[cfg(feature = "flow")]
    #[command(subcommand)]
    Flow(flow::Command),
    /// Serve the browser tools over MCP on standard input and output
    Mcp(mcp::Options),
    /// Serve them over MCP on a loopback port, and be the shell's host meanwhile
    #[cfg(feature = "serve")]
    Serve(serve::Options),
    /// Start the host unless it is running, and print its socket's path
    Host {
        /// Be the host, on the socket that is standard input
        #[arg(long, hide = true)]
        inherit: bool,
    },
    /// Print a one-page guide to the shell commands, for an agent
    Skill {
        #[command(subcommand)]
        command: Option<skill::Command>,
    },
    /// Print a script that completes commands in this shell
    Completions {
        /// Which one
        shell: clap_complete::Shell,
    },
    /// Say which provider would be used and why
    Doctor(doctor::Options),
    /// List the browsers rented from this machine, with their live views
    Sessions,
    /// Release the rented browsers that killed processes left behind
    Sweep,
    /// Download Chrome for Testing into tabyard's home
    #[cfg(feature = "local")]
    Install {
        /// The list of versions to read, for a mirror
        #[arg(long, value_name = "URL", default_value = install::INDEX)]
        index: url::Url,
    },
    /// Share your own browser through an extension
    #[cfg(feature = "relay")]
    #[command(subcommand)]
    Relay(relay::Command),
    /// Pick a running browser, and save it as the one to use
    #[cfg(all(feature = "cdp", feature = "local"))]
    Connect(connect::Options),
    /// Go back to the provider that was set before `connect`
    #[cfg(all(feature = "cdp", feature = "local"))]
    Disconnect,
    /// Close the browser that holds your own profile, after asking
    #[cfg(feature = "real_profile")]
    CloseProfile {
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Let a browser on another machine serve an agent on this one
    #[cfg(feature = "controller")]
    #[command(subcommand)]
    Controller(controller::Command),
    /// Save the logins, cards and addresses that an agent may fill in
    #[cfg(feature = "vault")]
    #[command(subcommand)]
    Vault(vault::Command),
    /// Save Playwright's storage-state file as a state that a session can load
    ImportState(states::Options),
    /// Write a saved state as Playwright's storage-state file
    ExportState(states::Options),
    /// Print a reference as Markdown, or the tools' types for TypeScript
    Reference {
        /// Which one
        topic: reference::Topic,
    },
}

fn main() -> ExitCode {
    let matches = command_line().get_matches();
    system::allow_more_descriptors();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime can be made");
    let result = runtime.block_on(run(&matches));
    // A read of standard input cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    result.unwrap_or_else(|error| {
        tell(&error.to_string());
        exit_code(Some(error.code()))
    })
}

fn command_line() -> clap::Command {
    let root = clap::Command::new("tabyard").version(env!("CARGO_PKG_VERSION"));
    let root = Command::augment_subcommands(Settings::augment_args(shell::augment(root)));
    help::summarize(root.subcommand_required(true).arg_required_else_help(true))
}

fn exit_code(error: Option<ErrorCode>) -> ExitCode {
    ExitCode::from(match error {
        None => 0,
        Some(ErrorCode::InvalidArgument) => 2,
        Some(_) => 1,
    })
}

async fn run(matches: &ArgMatches) -> Result<ExitCode> {
    let settings = Settings::from_arg_matches(matches).unwrap_or_else(|usage| usage.exit());
    let config = settings.config().and_then(|config| start_logging(&config).map(|()| config));
    if !matches.subcommand_name().is_some_and(Command::has_subcommand) {
        return Ok(shell::run(matches, config, settings.caller()).await);
    }
    shell::refuse_its_options(matches)?;
    match Command::from_arg_matches(matches).unwrap_or_else(|usage| usage.exit()) {
        #[cfg(feature = "agent")]
        Command::Run(options) => return run::run(options, config?).await,
        #[cfg(feature = "flow")]
        Command::Flow(command) => return command.run(config?, settings.caller()?).await,
        Command::Mcp(options) => mcp::run(options, config).await?,
        #[cfg(feature = "serve")]
        Command::Serve(options) => serve::run(options, config?, settings.caller()?).await?,
        Command::Host { inherit: true } => shell::host::be(config?).await?,
        Command::Host { inherit: false } => print(shell::host::start(&config?).await?.0.socket().display().to_string()),
        Command::Skill { command } => print(skill::run(command)?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command_line(), "tabyard", &mut script);
            print(String::from_utf8_lossy(&script).into_owned());
        }
        Command::Doctor(options) => return Ok(doctor::run(options, config).await),
        #[cfg(feature = "local")]
        Command::Install { index } => print(install::install(&config?, index).await?),
        #[cfg(all(feature = "cdp", feature = "local"))]
        Command::Connect(options) => connect::connect(options, &config?).await?,
        #[cfg(all(feature = "cdp", feature = "local"))]
        Command::Disconnect => connect::disconnect(&config?)?,
        #[cfg(feature = "real_profile")]
        Command::CloseProfile { yes } => return close_profile::run(&config?, yes).await,
        #[cfg(feature = "controller")]
        Command::Controller(command) => command.run(&config?).await?,
        Command::Sessions => print(rentals::list(&config?).await?),
        Command::Sweep => {
            let (report, is_done) = rentals::sweep(&config?).await?;
            print(report);
            return Ok(if is_done { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        #[cfg(feature = "relay")]
        Command::Relay(command) => command.run(&config?).await?,
        #[cfg(feature = "vault")]
        Command::Vault(command) => print(command.run(&config?).await?),
        Command::ImportState(options) => states::import(options, &config?).await?,
        Command::ExportState(options) => states::export(options, &config?).await?,
        Command::Reference { topic } => print(reference::text(topic)),
    }
    Ok(ExitCode::SUCCESS)
}

impl Settings {
    fn config(&self) -> Result<Config> {
        Ok(self.pairs()?.into_iter().fold(Config::from_env()?, |config, (key, value)| config.set(key, value)))
    }

    fn caller(&self) -> Result<Caller> {
        Ok(self.pairs()?.into_iter().fold(Caller::here()?, |caller, (key, value)| caller.set(key, value)))
    }

    fn pairs(&self) -> Result<Vec<(&str, &str)>> {
        let pairs = self.settings.iter().map(|setting| match setting.split_once('=') {
            Some((key, value)) => Ok((key.trim(), value)),
            None => Err(Error::invalid("A `--set` has no `=`", "Write it as --set KEY=VALUE")),
        });
        pairs.chain(self.provider.iter().map(|id| Ok(("provider", id.as_str())))).collect()
    }
}

fn start_logging(config: &Config) -> Result<()> {
    let level = config.require(&tabyard::config::LOG)?;
    let level: LevelFilter = level.parse().map_err(|_| {
        Error::invalid(
            format!("The setting `log` cannot be `{level}`"),
            tabyard::suggest(&level, &["off", "error", "warn", "info", "debug", "trace"]),
        )
    })?;
    // Other crates log whole messages and URLs, so only ours are heard.
    let ours = Targets::new().with_target("tabyard", level);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .with(ours)
        .init();
    Ok(())
}

/// Unlike `println!`, does not panic when the reader has gone, as `head` does.
fn print(text: String) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// The same for standard error.
fn tell(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// A page's words must not steer the terminal.
#[cfg(any(feature = "agent", feature = "flow"))]
fn plain(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}
