//! Puts sessions on one connection, and lets it go with the last of them.

use std::sync::Arc;

use tabyard_core::{BrowserSession, Result, SessionSpec};
use tabyard_engine::{ConnectionPool, Profile};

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
        let open_session = |Connection { link, .. }: &Connection| {
            let profile = match link.traits.shares_profile {
                true => Profile::Shared { copy: self.0.site_data(), browser: Arc::downgrade(link) as _ },
                false => Profile::Own,
            };
            Session::open(link.clone(), spec, profile)
        };
        self.0.open(|connection| connection.link.client.outbox().is_open(), connect, open_session).await
    }
}
