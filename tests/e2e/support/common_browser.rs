//! The browsers in which most tests have a session, since starting one costs more than a short test does.

use std::sync::Arc;

use tabyard::{Browser, BrowserBackend, Config, Registry};
use tokio::sync::{OnceCell, oneshot};

use super::in_time;

pub(super) static FULL: CommonBrowser = CommonBrowser::with("local", super::quiet);
pub(super) static FIREFOX: CommonBrowser = CommonBrowser::with("firefox", super::on_firefox);
pub(super) static SHELL: CommonBrowser = CommonBrowser::with("local", super::light);

pub(super) struct CommonBrowser {
    provider: &'static str,
    pub(super) config: fn() -> Config,
    backend: OnceCell<Arc<dyn BrowserBackend>>,
}

impl CommonBrowser {
    const fn with(provider: &'static str, config: fn() -> Config) -> Self {
        Self { provider, config, backend: OnceCell::const_new() }
    }

    /// A handle whose sessions have browser contexts of their own.
    pub(super) async fn join(&self) -> Browser {
        let backend = self.backend.get_or_init(|| launch(self.provider, (self.config)())).await;
        Browser::with_config(backend.clone(), &(self.config)()).unwrap()
    }
}

/// A session on a runtime that outlives every test keeps the browser open. It ends with this process.
async fn launch(provider: &'static str, config: Config) -> Arc<dyn BrowserBackend> {
    let (announce, announced) = oneshot::channel();
    let keep_open = async move {
        let backend = Registry::linked().backend(provider, &config).unwrap();
        let browser = Browser::with_config(backend.clone(), &config).unwrap();
        browser.evaluate("1").await.unwrap();
        assert!(announce.send(backend).is_ok());
        std::future::pending::<()>().await;
    };
    std::thread::spawn(|| {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(keep_open)
    });
    in_time("the browser to start", announced).await.expect("the browser did not start")
}
