//! The trace and the flow of `tabyard run`.

use std::path::PathBuf;

use tabyard::flow::Recording;
use tabyard::tools::Toolbox;
use tabyard::{Browser, Config, Error, Result};

use super::write;
use crate::tell;

#[derive(clap::Args)]
pub(crate) struct RecordFlags {
    /// Write a trace of the run, with pictures, and a video beside it
    #[arg(long, value_name = "FILE.html")]
    trace: Option<PathBuf>,
    /// Save the run as a flow if it completes. Each --var that it has typed becomes a variable
    #[arg(long, value_name = "FILE.json")]
    save_flow: Option<PathBuf>,
}

impl RecordFlags {
    /// Refuses now what would otherwise be found once the model has been paid.
    pub(crate) fn configure(&self, config: Config) -> Result<Config> {
        if let Some(path) = self.save_flow.as_ref().filter(|path| path.exists()) {
            return Err(Error::invalid(
                format!("{} exists", path.display()),
                "Give --save-flow another file, or remove that one",
            ));
        }
        Ok(if self.trace.is_some() { config.set("trace.pictures", true) } else { config })
    }

    /// Says whether all that was asked for is saved.
    pub(crate) async fn save(
        &self,
        toolbox: &Toolbox,
        browser: Option<&Browser>,
        vars: &[String],
        is_completed: bool,
    ) -> bool {
        let Some(browser) = browser.filter(|_| self.trace.is_some() || self.save_flow.is_some()) else { return true };
        let saving = async {
            let recording = Recording::of(toolbox, browser).await?;
            if let Some(path) = &self.trace {
                write(path, recording.to_html().as_bytes())?;
                match recording.to_video().await {
                    Ok(video) => video.iter().try_for_each(|video| write(&path.with_extension("webm"), video))?,
                    Err(error) => tell(&format!("No video is saved: {error}")),
                }
            }
            if let Some(path) = self.save_flow.as_ref().filter(|_| is_completed) {
                let mut variables = Vec::from_iter(super::variables(vars)?);
                variables.retain(|variable| recording.to_flow(std::slice::from_ref(variable)).is_ok());
                let (flow, notes) = recording.to_flow(&variables)?;
                notes.iter().for_each(|note| tell(note));
                write(path, flow.to_string().as_bytes())?;
            }
            Ok(())
        };
        saving.await.inspect_err(|error: &Error| tell(&error.to_string())).is_ok()
    }
}
