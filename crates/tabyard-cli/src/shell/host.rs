//! The host as a process of this program.

use std::process::Command;
use std::sync::Arc;

use tabyard::config::LOG;
use tabyard::host::{Address, Client, Host, Listener};
use tabyard::{Config, Result};

use crate::ending::until_told_to_end;

/// Connects to the host, which is started if need be.
pub(crate) async fn start(config: &Config) -> Result<(Address, Client)> {
    let (address, log) = (Address::of(config)?, config.require(&LOG)?);
    let command = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["host", "--inherit", "--set", &format!("log={log}")]);
        // The host works in another folder.
        if let Some(home) = config.home().filter(|home| home.state_folder().is_relative()) {
            command.env("TABYARD_HOME", std::path::absolute(home.state_folder())?);
        }
        Ok(command)
    };
    let client = Client::start(&address, command).await?;
    Ok((address, client))
}

pub(crate) async fn be(config: Config) -> Result<()> {
    let host = Host::new(&Address::of(&config)?).with_notifier(crate::live::local_notifier());
    let (listener, host) = (Listener::inherit()?, Arc::new(host));
    let shown = host.clone();
    let view_opener = crate::live::view_opener(move || shown.toolboxes());
    until_told_to_end(config, host.serve(listener, &view_opener), host.close()).await
}
