//! Puts sessions on one connection, and lets it go with the last of them.

use std::sync::Arc;

use tabyard_core::{BrowserSession, Result, SessionSpec};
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
        let open_session = |Connection { link, .. }: &Connection| {
            let site_data = (link.traits.jar == Jar::Profile).then(|| self.0.site_data());
            Session::open(link.clone(), spec, Start::NewBrowser(site_data))
        };
        self.0.open(|connection| connection.link.browser.is_open(), connect, open_session).await
    }
}
