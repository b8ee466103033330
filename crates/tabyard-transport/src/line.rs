//! The thread that carries a connection's messages.

use std::fmt;
use std::thread::JoinHandle;
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::{Client, Transport};

/// How long the last commands get to arrive before the connection is cut.
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);

/// A connection on a thread of its own. Dropping it disconnects, and blocks until that is done.
///
/// A page that floods it cannot starve the caller's runtime, and a session that is dropped as that runtime shuts down
/// can still close its tabs.
#[derive(Debug)]
pub struct Line {
    closes_browser: bool,
    hang_up: Option<oneshot::Sender<bool>>,
    thread: Option<JoinHandle<()>>,
}

impl Line {
    /// Dials on the thread's own runtime.
    pub async fn start<C: Client>(dial: impl Future<Output = Result<Transport>> + Send + 'static) -> Result<(Self, C)> {
        let failed = |why: &dyn fmt::Display| {
            Error::new(
                ErrorCode::ProviderError,
                format!("The connection's thread did not start: {why}"),
                "Check the process's limits",
            )
        };
        let (dialled, connected) = oneshot::channel();
        let (hang_up, mut hung_up) = oneshot::channel();
        let talk = async move {
            let transport = tokio::select! {
                transport = dial => transport,
                _ = &mut hung_up => return,
            };
            let (browser, traffic) = match transport {
                Ok(transport) => transport.start::<C>(),
                Err(error) => return drop(dialled.send(Err(error))),
            };
            let _ = dialled.send(Ok(browser.clone()));
            let farewell = async {
                let _ = match hung_up.await {
                    Ok(true) => timeout(FAREWELL_TIMEOUT, browser.close_browser()).await,
                    // Its answer shows that everything before it has arrived.
                    Ok(false) => timeout(FAREWELL_TIMEOUT, browser.ping()).await,
                    Err(_) => Ok(()),
                };
            };
            tokio::select! {
                () = traffic => {}
                () = farewell => {}
            }
        };
        let run = move || {
            if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() {
                runtime.block_on(talk);
                // A name look-up may still be running, and nobody needs it.
                runtime.shutdown_background();
            }
        };
        let thread =
            std::thread::Builder::new().name("tabyard-line".to_owned()).spawn(run).map_err(|error| failed(&error))?;
        let line = Self { closes_browser: false, hang_up: Some(hang_up), thread: Some(thread) };
        Ok((line, connected.await.map_err(|error| failed(&error))??))
    }

    /// Has the browser told to end when this is dropped.
    pub fn close_browser_at_the_end(&mut self) {
        self.closes_browser = true;
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        let _ = self.hang_up.take().map(|hang_up| hang_up.send(self.closes_browser));
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
