//! Puts sessions on one connection, and lets it go with the last of them.

use std::sync::{Arc, Mutex};

use tabyard_core::event::{EventFilter, Events};
use tabyard_core::internal::lock;
use tabyard_core::{BrowserSession, Error, Outcome, Request, Result, SessionSpec, async_trait};
use tabyard_engine::{ConnectionPool, Profile, SessionRun};

use crate::Connection;
use crate::session::Session;

/// A backend's one Firefox, for as long as it has sessions.
#[derive(Debug, Clone, Default)]
pub struct Pool(Arc<ConnectionPool<Connection>>);

impl Pool {
    /// Opens a session. `connect` is awaited only if there is no live connection.
    pub async fn open(
        &self,
        spec: SessionSpec,
        connect: impl Future<Output = Result<Connection>>,
    ) -> Result<Box<dyn BrowserSession>> {
        let connection = self.0.share(|connection| connection.link.client.outbox().is_open(), connect).await?;
        let link = connection.link.clone();
        let profile = match link.traits.shares_profile {
            true => Profile::Shared { copy: self.0.site_data(), browser: Arc::downgrade(&link) as _ },
            false => Profile::Own,
        };
        match Session::open(link, spec, profile).await {
            Ok(session) => Ok(Box::new(PooledSession { session, share: Some(connection).into(), pool: self.clone() })),
            Err(error) => {
                self.0.release(connection).await;
                Err(error)
            }
        }
    }
}

struct PooledSession {
    session: Arc<Session>,
    share: Mutex<Option<Arc<Connection>>>,
    pool: Pool,
}

#[async_trait]
impl BrowserSession for PooledSession {
    async fn perform(&self, request: Request) -> Result<Outcome> {
        SessionRun::new(&*self.session).perform(request).await
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.session.shared.memory().events.subscribe(filter)
    }

    async fn lost(&self) -> Error {
        let outbox = self.session.client().outbox();
        outbox.closed().await;
        outbox.loss()
    }

    async fn suspend(&self) -> Result<()> {
        if self.session.client().outbox().is_open() {
            SessionRun::new(&*self.session).save().await;
        }
        self.close().await
    }

    async fn close(&self) -> Result<()> {
        let Some(connection) = lock(&self.share).take() else { return Ok(()) };
        self.session.close().await;
        self.pool.0.release(connection).await;
        Ok(())
    }
}

impl Drop for PooledSession {
    fn drop(&mut self) {
        if lock(&self.share).is_some() {
            drop(self.session.close());
        }
    }
}
