//! The live view of a command that keeps sessions.

use tabyard::host::ViewOpener;
use tabyard::tools::Toolbox;
use tabyard::{Config, Result};

#[derive(clap::Args)]
pub(crate) struct Flag {
    /// Print the address of a page on which to watch, and to take control
    #[arg(long)]
    pub(crate) live: bool,
}

impl Flag {
    /// Opens the view if it is asked for. Standard output may be a protocol's or a result's.
    pub(crate) async fn announce(&self, view_opener: &impl ViewOpener, config: &Config) -> Result<()> {
        if self.live {
            crate::tell(&format!("Watch at {}", view_opener.open(config, None).await?.expose()));
        }
        Ok(())
    }
}

#[cfg(feature = "live")]
pub(crate) fn view_opener(toolboxes: impl Fn() -> Vec<Toolbox> + Send + Sync + 'static) -> impl ViewOpener {
    use std::sync::Arc;

    use tabyard::live::{LiveView, Options};

    /// Starts the view when it is first asked for, and anew when it is asked for with other settings.
    struct OnDemand<F>(Arc<F>, tokio::sync::Mutex<Option<LiveView>>);

    #[tabyard::async_trait]
    impl<F: Fn() -> Vec<Toolbox> + Send + Sync + 'static> ViewOpener for OnDemand<F> {
        async fn open(&self, config: &Config, session: Option<&str>) -> Result<tabyard::Secret> {
            let (options, toolboxes, mut running) =
                (Options::from_config(config)?, self.0.clone(), self.1.lock().await);
            if let Some(other) = running.take_if(|view| view.options() != options) {
                other.stop().await;
            }
            let view = match running.take() {
                Some(view) => view,
                None => LiveView::start_for_all(move || toolboxes(), options).await?,
            };
            Ok(running.insert(view).url(session))
        }

        fn is_watched(&self) -> bool {
            self.1.try_lock().is_ok_and(|running| running.as_ref().is_some_and(LiveView::is_watched))
        }
    }

    OnDemand(Arc::new(toolboxes), tokio::sync::Mutex::default())
}

#[cfg(not(feature = "live"))]
pub(crate) fn view_opener(_: impl Fn() -> Vec<Toolbox>) -> impl ViewOpener {}
