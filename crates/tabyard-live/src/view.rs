//! Starting and stopping the server.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use tabyard_core::{Error, ErrorCode, Result, Secret};
use tabyard_tools::Toolbox;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::state::ViewState;
use crate::{Options, routes};

/// A running view. It takes no picture while nobody watches, and ends when it is dropped.
pub struct LiveView {
    address: SocketAddr,
    state: Arc<ViewState>,
    server: JoinHandle<()>,
}

impl LiveView {
    /// Serves a view of this toolbox's sessions.
    pub async fn start(toolbox: &Toolbox, options: Options) -> Result<Self> {
        let toolbox = toolbox.clone();
        Self::start_for_all(move || vec![toolbox.clone()], options).await
    }

    /// Serves a view of the sessions of whichever toolboxes there are at the time.
    pub async fn start_for_all(
        toolboxes: impl Fn() -> Vec<Toolbox> + Send + Sync + 'static,
        options: Options,
    ) -> Result<Self> {
        let taken = |error| {
            let message = format!("The live view cannot use port {}: {error}", options.port);
            Error::new(ErrorCode::Unavailable, message, "Give another `live.port`, or 0 for any")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await.map_err(taken)?;
        let (address, state) =
            (listener.local_addr().map_err(taken)?, Arc::new(ViewState::new(Box::new(toolboxes), options)?));
        let serving = axum::serve(listener, routes::routes(state.clone()));
        Ok(Self { address, state, server: tokio::spawn(async move { drop(serving.await) }) })
    }

    /// The page's address, for the session of this name or else any. Show it to the person, never to a model.
    pub fn url(&self, session: Option<&str>) -> Secret {
        let name = session.map(|name| url::form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>());
        let query = name.map(|name| format!("?session={name}")).unwrap_or_default();
        format!("http://{}/{}/{query}", self.address, self.state.token.expose()).into()
    }

    /// What it was started with.
    pub fn options(&self) -> Options {
        self.state.options
    }

    /// Whether anyone has the page open.
    pub fn is_watched(&self) -> bool {
        self.state.has_viewers()
    }

    /// Ends it, and waits until its port is free.
    pub async fn stop(mut self) {
        self.server.abort();
        let _ = (&mut self.server).await;
    }
}

impl Drop for LiveView {
    fn drop(&mut self) {
        self.server.abort();
        self.state.has_ended.send_replace(true);
    }
}

impl fmt::Debug for LiveView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveView").field("address", &self.address).finish_non_exhaustive()
    }
}
