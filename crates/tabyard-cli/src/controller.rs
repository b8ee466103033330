//! `tabyard controller ticket` and `tabyard controller join`.

use std::time::Duration;

use tabyard::controller::{Grant, Join, Tickets};
use tabyard::{Browser, Config, Error, Feature, Named, Registry, Result, Role, Secret};

use crate::print;
use crate::prompt::ask;
use crate::system::told_to_end;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// On the agent's machine: print a ticket that lets one controller join, once
    Ticket(TicketOptions),
    /// On the browser's machine: dial the agent and serve it. The ticket is read from standard input
    Join(JoinOptions),
}

#[derive(clap::Args)]
pub(crate) struct TicketOptions {
    /// The controller's name [default: the setting `controller.name`]
    #[arg(long, value_name = "NAME")]
    controller: Option<String>,
    /// The profile that it serves [default: the setting `controller.profile`]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// A session that it serves; may be repeated
    #[arg(long = "session", value_name = "NAME", default_value = "default")]
    sessions: Vec<String>,
    /// The only run that it serves [default: the setting `controller.run`, else any]
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
    /// How long the ticket can be redeemed
    #[arg(long, value_name = "SECONDS", default_value_t = Tickets::DEFAULT_LIFETIME.as_secs())]
    ttl: u64,
    /// The families of actions to allow
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = feature, default_values = Feature::names())]
    capabilities: Vec<Feature>,
}

#[derive(clap::Args)]
pub(crate) struct JoinOptions {
    /// The agent's wss:// address, or ws:// through a tunnel on this machine
    url: String,
    /// Allow ws:// to another machine, on a network that encrypts by itself
    #[arg(long)]
    plaintext: bool,
    /// Let the agent list and adopt your own tabs, if the provider shares your browser
    #[arg(long)]
    share_tabs: bool,
    /// The families of actions to serve; `raw_cdp` must be named
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = feature)]
    #[arg(default_values = Join::usual_capabilities().map(Feature::name))]
    capabilities: Vec<Feature>,
}

fn feature(name: &str) -> Result<Feature, String> {
    Feature::from_name(name).ok_or_else(|| tabyard::suggest(name, &Feature::names()))
}

impl Command {
    pub(crate) async fn run(self, config: &Config) -> Result<()> {
        Registry::linked().check(config)?;
        match self {
            Self::Ticket(options) => issue(options, config),
            Self::Join(options) => join(options, config).await,
        }
    }
}

/// Only the ticket goes to standard output, so that it can be piped.
fn issue(options: TicketOptions, config: &Config) -> Result<()> {
    let mut config = config.clone();
    for (key, name) in [("name", options.controller), ("profile", options.profile), ("run", options.run)] {
        match name {
            // A blank setting counts as unset, which would leave the ticket bound to something else.
            Some(name) if name.trim().is_empty() => {
                return Err(Error::invalid(
                    format!("The ticket's {key} is empty"),
                    "Give one, or leave the option out",
                ));
            }
            Some(name) => config = config.set(&format!("controller.{key}"), name),
            None => {}
        }
    }
    let grant = Grant::from_config(&config)?.sessions(options.sessions).capabilities(options.capabilities);
    let ticket = Tickets::from_config(&config)?.issue(&grant, Duration::from_secs(options.ttl))?;
    eprintln!("This ticket works once, within {} s, for {grant}.", options.ttl);
    print(ticket.expose().to_owned());
    Ok(())
}

async fn join(options: JoinOptions, config: &Config) -> Result<()> {
    let join = Join::new(&options.url)?.plaintext(options.plaintext).share_tabs(options.share_tabs);
    let join = join.capabilities(options.capabilities);
    // Resolved first, so that a provider which is not ready costs no ticket.
    let browser = Browser::from_config(config).await?;
    let ticket = Secret::from(ask("Ticket:").await?.unwrap_or_default());
    let joined = join.connect(&ticket).await?;
    print(format!("Joined with the provider `{}` as {}.", browser.provider(), joined.grant()));
    if !browser.capabilities().isolated_cookies {
        let tabs = if joined.shares_tabs() && browser.scope().role == Role::Main { "can" } else { "cannot" };
        print(format!("The agent acts with that browser's logins, and {tabs} see or adopt your own tabs."));
    }
    joined.serve(&browser, told_to_end()).await?;
    print("The connection has ended, and its sessions are closed.".to_owned());
    Ok(())
}
