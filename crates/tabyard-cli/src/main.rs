//! The `tabyard` command. It uses only the library's public API.

#[cfg(feature = "real_profile")]
mod close_profile;
#[cfg(all(feature = "cdp", feature = "local"))]
mod connect;
#[cfg(feature = "controller")]
mod controller;
#[cfg(feature = "local")]
mod install;
mod mcp;
#[cfg(any(feature = "controller", feature = "real_profile", all(feature = "cdp", feature = "local")))]
mod prompt;
mod reference;
#[cfg(feature = "relay")]
mod relay;
mod rentals;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tabyard::{Config, Error, ErrorCode, Registry, Result};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// A browser for AI agents.
#[derive(Parser)]
#[command(name = "tabyard", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The backend to use, such as `local` or `cdp`
    #[arg(long, global = true, value_name = "ID")]
    provider: Option<String>,
    /// Any setting, such as `local.headed=true`; `tabyard reference settings` lists them
    #[arg(long = "set", global = true, value_name = "KEY=VALUE")]
    settings: Vec<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the browser tools over MCP on standard input and output
    Mcp,
    /// Say which provider would be used and why, without starting a browser
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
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
    /// Print a reference as Markdown
    Reference {
        /// Which one
        topic: reference::Topic,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    #[cfg(unix)]
    allow_more_descriptors();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime can be made");
    let result = runtime.block_on(run(cli));
    // A read of standard input cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    result.unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::from(if error.code() == ErrorCode::InvalidArgument { 2 } else { 1 })
    })
}

/// Each connection through a gate takes two, and a few busy sessions would use up the usual 256 or 1,024.
#[cfg(unix)]
fn allow_more_descriptors() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// The most that macOS grants.
    const WANTED: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let current = current.map(|current| current.max(WANTED.min(maximum.unwrap_or(WANTED))));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

async fn run(cli: Cli) -> Result<ExitCode> {
    let config = cli.config().and_then(|config| start_logging(&config).map(|()| config));
    match cli.command {
        Command::Mcp => mcp::serve(config?).await?,
        Command::Doctor { json } => {
            let report = Registry::linked().diagnose(config).await;
            print(if json { format!("{:#}", serde_json::json!(report)) } else { report.to_string() });
            return Ok(if report.selected.is_some() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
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
        Command::Reference { topic } => print(reference::markdown(topic)),
    }
    Ok(ExitCode::SUCCESS)
}

impl Cli {
    fn config(&self) -> Result<Config> {
        let mut config = Config::from_env()?;
        for setting in &self.settings {
            let (key, value) = setting
                .split_once('=')
                .ok_or_else(|| Error::invalid("A `--set` has no `=`", "Write it as --set KEY=VALUE"))?;
            config = config.set(key.trim(), value);
        }
        Ok(self.provider.iter().fold(config, |config, id| config.set("provider", id.as_str())))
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
