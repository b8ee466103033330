//! `tabyard connect` and `tabyard disconnect`: which running browser `cdp` attaches to.

mod menu;
mod saved;

use std::path::{Path, PathBuf};
use std::time::Duration;

use tabyard::cdp::CdpBackend;
use tabyard::config::Home;
use tabyard::local::LocalBackend;
use tabyard::{Browser, Config, Error, ErrorCode, Registry, Result};

use self::saved::ConfigFile;
use crate::print;
use crate::prompt::confirm;

/// How long a person has to answer the browser's question.
const APPROVAL_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// An address, a port or a data folder. Without it, the running browsers are listed
    endpoint: Option<String>,
    /// Launch a visible browser on a profile of tabyard's own, without listing any
    #[arg(long, conflicts_with = "endpoint")]
    launch: bool,
    /// Also look in this data folder; may be repeated
    #[arg(long = "folder", value_name = "PATH")]
    folders: Vec<PathBuf>,
    /// The port to try on this machine; may be repeated
    #[arg(long = "port", value_name = "PORT", default_value = "9222")]
    ports: Vec<u16>,
}

/// Nothing is saved unless the browser has answered.
pub(crate) async fn connect(options: Options, config: &Config) -> Result<()> {
    Registry::linked().check(config)?;
    let home = home(config)?;
    let own_profile = LocalBackend::from_config(config)?.data_folder(home.state_folder(), "connect-profile");
    let endpoint = match options.endpoint {
        Some(given) => lasting_form(&given)?,
        None if options.launch => menu::launch(config, &own_profile).await?,
        None => menu::choose(config, &own_profile, options.folders, options.ports).await?,
    };
    confirm_headers(&ConfigFile::open(home.config_file())?, &endpoint).await?;
    try_once(config, &endpoint).await?;
    // Read again, since it may have been edited while the browser waited for its person.
    let mut file = ConfigFile::open(home.config_file())?;
    file.connect(&endpoint);
    file.save()?;
    print(format!(
        "Connected. {} now has provider = \"cdp\"; `tabyard disconnect` undoes that.",
        home.config_file().display()
    ));
    if endpoint.contains("/devtools/browser/") {
        eprintln!("This address ends when the browser does. Its port or data folder would outlast a restart.");
    }
    warn_of_variables(&["provider", "cdp.endpoint"]);
    Ok(())
}

pub(crate) fn disconnect(config: &Config) -> Result<()> {
    let mut file = ConfigFile::open(home(config)?.config_file())?;
    if !file.disconnect() {
        print("`tabyard connect` has saved nothing, so nothing was changed.".to_owned());
        return Ok(());
    }
    file.save()?;
    print(format!(
        "Disconnected. The provider is `{}`, and the browser was left as it is.",
        file.provider().unwrap_or("auto")
    ));
    warn_of_variables(&["provider"]);
    Ok(())
}

fn home(config: &Config) -> Result<Home> {
    config
        .home()
        .ok_or_else(|| Error::new(ErrorCode::Unavailable, "There is no home folder for settings", "Set TABYARD_HOME"))
}

/// What was typed, in the form that works from any folder.
fn lasting_form(given: &str) -> Result<String> {
    let given = given.trim();
    if given.is_empty() {
        return Err(Error::invalid("The endpoint is empty", "Give an address, a port or a data folder"));
    }
    let is_folder = given.parse::<u16>().is_err() && Path::new(given).is_dir();
    let folder = is_folder.then(|| std::path::absolute(given).ok()?.into_os_string().into_string().ok());
    Ok(folder.flatten().unwrap_or_else(|| given.to_owned()))
}

/// Headers are often one service's key, which another must not get by oversight. A folder gets none.
async fn confirm_headers(file: &ConfigFile, endpoint: &str) -> Result<()> {
    let question = "`cdp.headers` was set for another endpoint. Send those headers to this one too?";
    if Path::new(endpoint).is_absolute() || !file.has_headers_for_another(endpoint) || confirm(question).await? {
        return Ok(());
    }
    Err(Error::invalid("Nothing was sent or saved", "Remove `cdp.headers` from config.toml, or name a data folder"))
}

/// One connection that is held until it is answered, since each new one stacks another question.
async fn try_once(config: &Config, endpoint: &str) -> Result<()> {
    let config = config.clone().set("cdp.endpoint", endpoint).set("cdp.connect_timeout", APPROVAL_TIMEOUT.as_secs());
    let browser = Browser::with_config(CdpBackend::from_config(&config)?, &config)?;
    eprintln!("Connecting. If the browser asks \"Allow remote debugging?\", click Allow.");
    let listed = browser.with_timeout(APPROVAL_TIMEOUT + Browser::DEFAULT_TIMEOUT).tabs().await;
    listed.map_err(|error| Error::new(error.code(), format!("{} Nothing was saved", error.message()), error.hint()))?;
    browser.close().await
}

fn warn_of_variables(keys: &[&str]) {
    let is_set = |name: &&&str| std::env::var(name).is_ok_and(|value| !value.trim().is_empty());
    for setting in Registry::linked().settings().into_iter().filter(|setting| keys.contains(&setting.key)) {
        if let Some(name) = setting.env.iter().find(is_set) {
            eprintln!("{name} is set, and wins over the saved `{}` wherever it is.", setting.key);
        }
    }
}
