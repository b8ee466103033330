//! `tabyard relay`: the extension, and the server that it dials.

use tabyard::relay::{Installed, Relay, Token, install};
use tabyard::{Config, Registry, Result};

use crate::print;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write the extension with a token, and say how to load it
    Install {
        /// Replace the token of an earlier install
        #[arg(long)]
        new_token: bool,
    },
    /// Run the server between the extension and any number of agents
    Start,
}

impl Command {
    pub(crate) async fn run(self, config: &Config) -> Result<()> {
        Registry::linked().check(config)?;
        match self {
            Self::Install { new_token } => {
                print(steps_left(&install(config, if new_token { Token::Replace } else { Token::Keep })?));
                Ok(())
            }
            Self::Start => serve(Relay::start(config).await?).await,
        }
    }
}

fn steps_left(Installed { folder, port, .. }: &Installed) -> String {
    format!(
        "Wrote the extension, with a token for port {port}. Three steps are left:

1. In your browser, open chrome://extensions and switch on Developer mode.
2. Click \"Load unpacked\" and choose this folder. If the extension is already there, reload it.
   {}
3. Run `tabyard relay start`. The extension's badge then shows ON.",
        folder.display()
    )
}

/// Runs until the process is ended, at which the extension lets go of every tab by itself.
async fn serve(relay: Relay) -> ! {
    print(format!("Listening on 127.0.0.1:{}, and waiting for the extension.", relay.port()));
    loop {
        print(format!("{} is connected.", relay.connected().await.escape_debug()));
        relay.disconnected().await;
        print("The browser has disconnected.".to_owned());
    }
}
