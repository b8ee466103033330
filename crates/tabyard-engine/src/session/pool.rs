//! Puts sessions on one connection, and lets it go with the last of them.

use std::sync::{Arc, Mutex, Weak};

use tabyard_core::Result;
use tabyard_core::internal::lock;

use super::SiteData;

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
    /// A share of the connection. `connect` is awaited only if there is none that is open.
    pub async fn share(&self, is_open: fn(&C) -> bool, connect: impl Future<Output = Result<C>>) -> Result<Arc<C>> {
        let mut current = self.current.lock().await;
        let connection = match current.upgrade().filter(|connection| is_open(connection)) {
            Some(connection) => connection,
            None => Arc::new(connect.await?),
        };
        *current = Arc::downgrade(&connection);
        Ok(connection)
    }

    /// Takes a share back. After the last one, the connection has ended.
    pub async fn release(&self, connection: Arc<C>) {
        let _no_launch_meanwhile = self.current.lock().await;
        if let Some(last) = Arc::into_inner(connection) {
            let _ = tokio::task::spawn_blocking(|| drop(last)).await;
        }
    }

    /// The copy of a shared profile's data, which lasts for as long as a session is open or asleep.
    pub fn site_data(&self) -> Arc<SiteData> {
        let mut shared = lock(&self.site_data);
        let site_data = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&site_data);
        site_data
    }
}
