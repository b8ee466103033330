//! `tabyard doctor`: the report, and on request a trial of the browser.

use std::process::ExitCode;
use std::time::Instant;

use serde_json::json;
use tabyard::{Browser, Config, Error, ErrorCode, Registry, Result};

use crate::print;

/// Its text is there only if scripts run.
const TRIAL_PAGE: &str = "data:text/html,<p><script>document.write(6*7)</script>";
const TRIAL_TEXT: &str = "42";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also start the browser and load a page. On a paid provider, this rents one for a moment
    #[arg(long)]
    launch: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(options: Options, config: Result<Config>) -> ExitCode {
    let report = Registry::linked().diagnose(config.clone()).await;
    let trial = match config {
        Ok(config) if options.launch && report.selected.is_some() => Some(try_browser(&config).await),
        _ => None,
    };
    let is_sound = report.selected.is_some() && trial.as_ref().is_none_or(Result::is_ok);
    let said = trial.map(|trial| trial.unwrap_or_else(|error| error.to_string()));
    print(match (options.json, said) {
        (true, said) => {
            let mut report = json!(report);
            said.into_iter().for_each(|said| report["launch"] = json!({ "ok": is_sound, "reason": said }));
            format!("{report:#}")
        }
        (false, Some(said)) => format!("{report}\n\nlaunch     {said}"),
        (false, None) => report.to_string(),
    });
    if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn try_browser(config: &Config) -> Result<String> {
    let (began, browser) = (Instant::now(), Browser::from_config(config).await?.session("doctor"));
    let reading = async {
        // Some backends load no `data:` address. For those, a tab that answers is the trial.
        let loads_it = browser.capabilities().has(tabyard::Detail::DataUrls);
        browser.navigate(if loads_it { TRIAL_PAGE } else { "about:blank" }).await?;
        if loads_it && !browser.markdown().await?.contains(TRIAL_TEXT) {
            let hint = "Check the browser's policies, and any switches in the settings";
            return Err(Error::new(ErrorCode::Unavailable, "The browser started, but ran no script of a page", hint));
        }
        Ok(format!("The browser started and loaded a page in {:.1} s.", began.elapsed().as_secs_f32()))
    };
    let read = reading.await;
    let closed = browser.close().await;
    read.and_then(|said| closed.map(|()| said))
}
