//! The live view of a command that keeps sessions.

use std::sync::Arc;

use tabyard::host::ViewOpener;
use tabyard::tools::{Notifier, Toolbox};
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
    use tabyard::live::{LiveView, Options};

    /// Starts the view when it is first asked for. Later it changes only the settings that are given.
    struct OnDemand<F>(Arc<F>, tokio::sync::Mutex<Option<LiveView>>);

    #[tabyard::async_trait]
    impl<F: Fn() -> Vec<Toolbox> + Send + Sync + 'static> ViewOpener for OnDemand<F> {
        async fn open(&self, config: &Config, session: Option<&str>) -> Result<tabyard::Secret> {
            let (toolboxes, mut running) = (self.0.clone(), self.1.lock().await);
            let view = match &mut *running {
                Some(view) => view,
                None => {
                    running.insert(LiveView::start_for_all(move || toolboxes(), Options::from_config(config)?).await?)
                }
            };
            view.change(view.options().changed_by(config)?).await?;
            Ok(view.url(session))
        }

        fn is_watched(&self) -> bool {
            self.1.try_lock().is_ok_and(|running| running.as_ref().is_some_and(LiveView::is_watched))
        }
    }

    OnDemand(Arc::new(toolboxes), tokio::sync::Mutex::default())
}

#[cfg(not(feature = "live"))]
pub(crate) fn view_opener(_: impl Fn() -> Vec<Toolbox>) -> impl ViewOpener {}

/// Reaches the person at this machine.
pub(crate) fn local_notifier() -> Arc<dyn Notifier> {
    #[cfg(feature = "live")]
    let notifier = tabyard::live::LocalNotifier::default();
    #[cfg(not(feature = "live"))]
    let notifier = ();
    Arc::new(notifier)
}
