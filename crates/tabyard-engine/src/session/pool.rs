//! Puts sessions on one connection, and lets it go with the last of them.

use std::sync::{Arc, Mutex, Weak};

use tabyard_core::event::{EventFilter, Events};
use tabyard_core::internal::lock;
use tabyard_core::{BrowserSession, Error, Outcome, Request, Result, async_trait};

use super::{SessionProtocol, SessionRun, SiteData};

/// A backend's one connection to a browser, for as long as it has sessions. Dropping a connection may block.
#[derive(Debug)]
pub struct ConnectionPool<C> {
    /// Held while a browser starts or ends, so that two never overlap on one profile.
    current: tokio::sync::Mutex<Weak<C>>,
    site_data: Mutex<Weak<SiteData>>,
}

impl<C> Default for ConnectionPool<C> {
    fn default() -> Self {
        Self { current: tokio::sync::Mutex::default(), site_data: Mutex::default() }
    }
}

impl<C: Send + Sync + 'static> ConnectionPool<C> {
    /// Opens a session on the connection. `connect` is awaited only if there is none that is open.
    pub async fn open<S: SessionProtocol, F: Future<Output = Result<Arc<S>>>>(
        self: &Arc<Self>,
        is_open: fn(&C) -> bool,
        connect: impl Future<Output = Result<C>>,
        open_session: impl FnOnce(&C) -> F,
    ) -> Result<Box<dyn BrowserSession>> {
        let connection = {
            let mut current = self.current.lock().await;
            let connection = match current.upgrade().filter(|connection| is_open(connection)) {
                Some(connection) => connection,
                None => Arc::new(connect.await?),
            };
            *current = Arc::downgrade(&connection);
            connection
        };
        match open_session(&connection).await {
            Ok(session) => {
                Ok(Box::new(PooledSession { session, connection: Some(connection).into(), pool: self.clone() }))
            }
            Err(error) => {
                self.release(connection).await;
                Err(error)
            }
        }
    }

    /// The copy of a shared profile's data, which lasts for as long as a session is open or asleep.
    pub fn site_data(&self) -> Arc<SiteData> {
        let mut shared = lock(&self.site_data);
        let site_data = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&site_data);
        site_data
    }

    /// After the last session's release, the connection has ended.
    async fn release(&self, connection: Arc<C>) {
        let _no_launch_meanwhile = self.current.lock().await;
        if let Some(last) = Arc::into_inner(connection) {
            let _ = tokio::task::spawn_blocking(|| drop(last)).await;
        }
    }
}

struct PooledSession<C, S: SessionProtocol> {
    session: Arc<S>,
    /// `None` once it is closed.
    connection: Mutex<Option<Arc<C>>>,
    pool: Arc<ConnectionPool<C>>,
}

#[async_trait]
impl<C: Send + Sync + 'static, S: SessionProtocol> BrowserSession for PooledSession<C, S> {
    async fn perform(&self, request: Request) -> Result<Outcome> {
        SessionRun::new(&*self.session).perform(request).await
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.session.state().context.memory.events.subscribe(filter)
    }

    async fn lost(&self) -> Error {
        self.session.disconnected().await
    }

    async fn suspend(&self) -> Result<()> {
        SessionRun::new(&*self.session).save().await;
        self.close().await
    }

    async fn close(&self) -> Result<()> {
        if lock(&self.connection).is_some() {
            self.session.close().await;
        }
        let connection = lock(&self.connection).take();
        if let Some(connection) = connection {
            self.pool.release(connection).await;
        }
        Ok(())
    }
}

impl<C, S: SessionProtocol> Drop for PooledSession<C, S> {
    fn drop(&mut self) {
        if lock(&self.connection).is_some() {
            self.session.abandon();
        }
    }
}
