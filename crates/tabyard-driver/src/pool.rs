//! Puts sessions on one connection, and lets it go with the last of them.

use std::sync::{Arc, Mutex};

use tabyard_core::event::{EventFilter, Events};
use tabyard_core::internal::lock;
use tabyard_core::{BrowserSession, Error, Outcome, Request, Result, SessionSpec, async_trait};
use tabyard_engine::ConnectionPool;

use crate::session::{Session, Start};
use crate::{Connection, Jar};

/// A backend's one browser, for as long as it has sessions.
#[derive(Debug, Clone, Default)]
pub struct Pool(Arc<ConnectionPool<Connection>>);

impl Pool {
    /// Opens a session. `connect` is awaited only if there is no live connection.
    pub async fn open(
        &self,
        spec: SessionSpec,
        connect: impl Future<Output = Result<Connection>>,
    ) -> Result<Box<dyn BrowserSession>> {
        let connection = self.0.share(|connection| connection.link.browser.is_open(), connect).await?;
        let site_data = (connection.link.traits.jar == Jar::Profile).then(|| self.0.site_data());
        match Session::open(connection.link.clone(), spec, Start::NewBrowser(site_data)).await {
            Ok(session) => {
                Ok(Box::new(Member { session, connection: Mutex::new(Some(connection)), pool: self.clone() }))
            }
            Err(error) => {
                self.0.release(connection).await;
                Err(error)
            }
        }
    }
}

/// A session with its share of the connection.
struct Member {
    session: Arc<Session>,
    connection: Mutex<Option<Arc<Connection>>>,
    pool: Pool,
}

#[async_trait]
impl BrowserSession for Member {
    async fn perform(&self, request: Request) -> Result<Outcome> {
        self.session.perform(request).await
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.session.shared.memory.engine.events.subscribe(filter)
    }

    async fn lost(&self) -> Error {
        let browser = &self.session.shared.link.browser;
        browser.closed().await;
        browser.silence().into()
    }

    async fn suspend(&self) -> Result<()> {
        self.session.save().await;
        self.close().await
    }

    async fn close(&self) -> Result<()> {
        self.session.close().await;
        let connection = lock(&self.connection).take();
        if let Some(connection) = connection {
            self.pool.0.release(connection).await;
        }
        Ok(())
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        if lock(&self.connection).is_some() {
            drop(self.session.send_closing_commands());
        }
    }
}
