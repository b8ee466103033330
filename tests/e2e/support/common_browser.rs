//! The two browsers in which most tests have a session, since starting one costs more than a short test does.

use std::sync::Arc;

use tabyard::local::LocalBackend;
use tabyard::{Browser, Config};
use tokio::sync::{OnceCell, oneshot};

use super::in_time;

pub(super) static FULL: CommonBrowser = CommonBrowser::with(super::quiet);
pub(super) static SHELL: CommonBrowser = CommonBrowser::with(super::light);

pub(super) struct CommonBrowser {
    pub(super) config: fn() -> Config,
    backend: OnceCell<Arc<LocalBackend>>,
}

impl CommonBrowser {
    const fn with(config: fn() -> Config) -> Self {
        Self { config, backend: OnceCell::const_new() }
    }

    /// A handle whose sessions have browser contexts of their own.
    pub(super) async fn join(&self) -> Browser {
        let backend = self.backend.get_or_init(|| launch((self.config)())).await;
        Browser::with_config(backend.clone(), &(self.config)()).unwrap()
    }
}

/// A session on a runtime that outlives every test keeps the browser open. It ends with this process.
async fn launch(config: Config) -> Arc<LocalBackend> {
    let (announce, announced) = oneshot::channel();
    let keep_open = async move {
        let backend = Arc::new(LocalBackend::from_config(&config).unwrap());
        let browser = Browser::with_config(backend.clone(), &config).unwrap();
        browser.evaluate("1").await.unwrap();
        announce.send(backend).unwrap();
        std::future::pending::<()>().await;
    };
    std::thread::spawn(|| {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(keep_open)
    });
    in_time("the browser to start", announced).await.expect("the browser did not start")
}
