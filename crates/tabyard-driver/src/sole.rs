//! A session that has a browser to itself, and can outlive a connection to it.

use std::fmt;
use std::sync::{Arc, Mutex};

use serde_json::json;
use tabyard_core::event::{EventFilter, Events};
use tabyard_core::internal::lock;
use tabyard_core::{ErrorCode, Outcome, Request, Result, SessionSpec};

use crate::Connection;
use crate::session::{Session, Start};

/// The one session of a browser whose connections have [`Jar::Whole`](crate::Jar::Whole). It never
/// closes the browser or, when it ends, any tab: whoever obtained the browser ends it.
pub struct SoleSession {
    spec: SessionSpec,
    session: Mutex<Arc<Session>>,
    connection: Mutex<Option<Connection>>,
}

impl SoleSession {
    /// Takes over the browser's pages.
    pub async fn open(connection: Connection, spec: SessionSpec) -> Result<Self> {
        let session = Session::open(connection.link.clone(), spec.clone(), Start::NewBrowser(None)).await?;
        Ok(Self { spec, session: session.into(), connection: Some(connection).into() })
    }

    /// Carries on over a new connection to the same browser, with its tabs, events and finished
    /// downloads. Its refs are stale.
    pub async fn resume(&self, connection: Connection) -> Result<()> {
        let session =
            Session::open(connection.link.clone(), self.spec.clone(), Start::SameBrowser(&self.current())).await?;
        self.disconnect().await;
        (*lock(&self.session), *lock(&self.connection)) = (session, Some(connection));
        Ok(())
    }

    /// Carries out an action. Without a connection it fails with `SESSION_LOST`.
    pub async fn perform(&self, request: Request) -> Result<Outcome> {
        let session = self.current();
        let result = session.perform(request).await;
        // Whatever else went wrong as the connection ended says less than that.
        let browser = &session.shared.link.browser;
        result.map_err(|error| match error.code() {
            code if code == ErrorCode::SessionLost || browser.is_open() => error,
            _ => browser.silence().cut_short(true).into(),
        })
    }

    /// What its pages report from now on, over this and later connections.
    pub fn subscribe(&self, filter: EventFilter) -> Events {
        self.current().shared.memory.engine.events.subscribe(filter)
    }

    /// Whether the connection is open, which does not show that anyone is at its other end.
    pub fn is_connected(&self) -> bool {
        self.current().shared.link.browser.is_open()
    }

    /// Resolves when the connection has ended.
    pub async fn disconnected(&self) {
        self.current().shared.link.browser.closed().await;
    }

    /// Resolves when the browser has answered a command that costs it nothing, or cannot any more.
    pub async fn ping(&self) {
        let _ = self.current().shared.link.browser.send("Browser.getVersion", json!({})).await;
    }

    /// Keeps the tabs, cookies and storage for the session's next browser. This one is then fit only to be ended.
    pub async fn save(&self) {
        self.current().run().save().await;
    }

    /// Ends the connection.
    pub async fn disconnect(&self) {
        let connection = lock(&self.connection).take();
        let _ = tokio::task::spawn_blocking(|| drop(connection)).await;
    }

    fn current(&self) -> Arc<Session> {
        lock(&self.session).clone()
    }
}

impl fmt::Debug for SoleSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SoleSession").field("connected", &self.is_connected()).finish_non_exhaustive()
    }
}
