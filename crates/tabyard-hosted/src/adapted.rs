//! A session on a rented browser that an [`Adapter`](crate::Adapter) drives.

use tabyard_core::event::{EventFilter, Events};
use tabyard_core::{BrowserSession, Error, Outcome, Request, Result, async_trait};

use crate::lease::Lease;

pub(crate) struct AdaptedSession {
    // The connection ends before the browser is released.
    pub(crate) session: Box<dyn BrowserSession>,
    pub(crate) lease: Lease,
}

#[async_trait]
impl BrowserSession for AdaptedSession {
    async fn perform(&self, request: Request) -> Result<Outcome> {
        self.session.perform(request).await
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.session.subscribe(filter)
    }

    async fn lost(&self) -> Error {
        self.session.lost().await
    }

    async fn suspend(&self) -> Result<()> {
        self.session.suspend().await.and(self.lease.release().await)
    }

    async fn close(&self) -> Result<()> {
        self.session.close().await.and(self.lease.release().await)
    }
}
