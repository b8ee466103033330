//! The list of running browsers, and the two other ways to get one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tabyard::cdp::{Found, Search};
use tabyard::local::{DataFolder, LocalBackend};
use tabyard::{Config, Error, ErrorCode, Result};

use crate::print;
use crate::prompt::ask;

const LAUNCH_TIMEOUT: Duration = Duration::from_secs(60);
/// Nothing announces that a browser has opened its port.
const LAUNCH_POLL: Duration = Duration::from_millis(100);

const NONE_FOUND: &str = "No browser with remote debugging was found.\n\
    Since version 136, Chrome ignores --remote-debugging-port on its default profile. From version 144, turn it on at \
    chrome://inspect/#remote-debugging and run this again. Otherwise the browser needs a --user-data-dir of its own, \
    which the first choice gives it.";

/// Asks which browser to use, and gives its endpoint.
pub(super) async fn choose(
    config: &Config,
    own_profile: &Path,
    folders: Vec<PathBuf>,
    ports: Vec<u16>,
) -> Result<String> {
    let usual = DataFolder::usual();
    let search = Search::default().folders(usual.iter().map(|folder| folder.path.clone())).folders(folders);
    let found = search.folders([own_profile.to_owned()]).ports(ports).run().await;
    if found.is_empty() {
        print(NONE_FOUND.to_owned());
    }
    let others = ["Launch one for me: a visible browser on a profile of its own", "Enter an endpoint"];
    let lines = found.iter().map(|browser| describe(browser, &usual)).chain(others.map(str::to_owned));
    lines.zip(1..).for_each(|(line, number)| print(format!("{number:>2}. {line}")));

    let count = found.len() + others.len();
    let answer = ask(&format!("Which one? [1-{count}]")).await?.unwrap_or_default();
    let index = answer.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).filter(|index| *index < count);
    match index {
        Some(index) if let Some(browser) = found.get(index) => Ok(browser.endpoint.clone()),
        Some(index) if index == found.len() => launch(config, own_profile).await,
        Some(_) => super::lasting_form(&ask("Address, port or data folder:").await?.unwrap_or_default()),
        None => Err(Error::invalid(
            "None of the choices was picked, and nothing was saved",
            format!("Answer with a number from 1 to {count}, or run `tabyard connect ENDPOINT`"),
        )),
    }
}

fn describe(browser: &Found, usual: &[DataFolder]) -> String {
    let brand = usual.iter().find(|usual| Some(&usual.path) == browser.folder.as_ref()).map(|usual| usual.brand);
    // Every brand calls itself Chrome or Edg, so the folder says more.
    let name = match (brand, browser.product.as_deref()) {
        (Some(brand), Some(product)) => format!("{brand} ({})", product.escape_debug()),
        (None, Some(product)) => product.escape_debug().to_string(),
        (Some(brand), None) => format!("{brand} (asks before each connection)"),
        (None, None) => "A browser that asks before each connection".to_owned(),
    };
    let folder = browser.folder.as_ref().map(|folder| format!(", {}", folder.display()));
    format!("{name}, port {}{}", browser.port, folder.unwrap_or_default())
}

/// The endpoint of a visible browser on tabyard's own profile, which is started unless it runs.
pub(super) async fn launch(config: &Config, profile: &Path) -> Result<String> {
    let search = Search::default().folders([profile.to_owned()]);
    if let Some(running) = search.run().await.pop() {
        return Ok(running.endpoint);
    }
    let mut browser = LocalBackend::from_config(config)?.launch_visible(profile)?;
    let appear = async {
        loop {
            tokio::time::sleep(LAUNCH_POLL).await;
            browser.check_running()?;
            if let Some(found) = search.run().await.pop() {
                return Ok(found.endpoint);
            }
        }
    };
    tokio::time::timeout(LAUNCH_TIMEOUT, appear).await.unwrap_or_else(|_| {
        browser.abandon();
        let message = format!("The browser opened no debugging port within {} s", LAUNCH_TIMEOUT.as_secs());
        Err(Error::new(ErrorCode::Timeout, message, "Check that no policy of this machine forbids remote debugging"))
    })
}
