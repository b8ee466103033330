//! A session and the process that is its alone.

use std::sync::Mutex;

use tabyard_core::event::{EventFilter, Events};
use tabyard_core::internal::lock;
use tabyard_core::{BrowserSession, Error, Outcome, Request, Result, SessionSpec, async_trait};
use tabyard_driver::{Connection, SoleSession};
use tabyard_system::BoundProcess;

pub(crate) struct Session {
    // The process ends first: one that is stuck in a script or a dialog would hold up the disconnecting.
    process: Mutex<Option<BoundProcess>>,
    driver: SoleSession,
}

impl Session {
    pub(crate) async fn open(process: BoundProcess, connection: Connection, spec: SessionSpec) -> Result<Self> {
        Ok(Self {
            driver: SoleSession::open(connection, spec).await.inspect_err(|_| process.terminate())?,
            process: Mutex::new(Some(process)),
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        lock(&self.process).iter().for_each(BoundProcess::terminate);
    }
}

#[async_trait]
impl BrowserSession for Session {
    async fn perform(&self, request: Request) -> Result<Outcome> {
        self.driver.perform(request).await
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.driver.subscribe(filter)
    }

    async fn lost(&self) -> Error {
        self.driver.disconnected().await;
        Error::lost("crashed or gave up on an endless script")
    }

    async fn suspend(&self) -> Result<()> {
        self.driver.save().await;
        self.close().await
    }

    async fn close(&self) -> Result<()> {
        let process = lock(&self.process).take().inspect(BoundProcess::terminate);
        let _ = tokio::task::spawn_blocking(|| drop(process)).await;
        self.driver.disconnect().await;
        Ok(())
    }
}
