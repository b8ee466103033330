//! Starting and stopping the server.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::serve::ListenerExt;
use tabyard_core::{Error, ErrorCode, Result, Secret};
use tabyard_tools::Toolbox;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::state::{Ending, ViewState};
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
        // A picture must not wait for the acknowledgement of the news before it.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let serving = axum::serve(listener, routes::routes(state.clone()));
        Ok(Self { address, state, server: tokio::spawn(async move { drop(serving.await) }) })
    }

    /// The page's address, for the session of this name or else any. Show it to the person, never to a model.
    pub fn url(&self, session: Option<&str>) -> Secret {
        let name = session.map(|name| url::form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>());
        let query = name.map(|name| format!("?session={name}")).unwrap_or_default();
        format!("http://{}/{}/{query}", self.address, self.state.token.expose()).into()
    }

    /// How it is served, with the port that it has got.
    pub fn options(&self) -> Options {
        Options { port: self.address.port(), sensitive_input: self.state.sensitive_input.load(Ordering::Relaxed) }
    }

    /// Serves it with these options from now on. Only another port gives it a new address, and its viewers are then told so.
    pub async fn change(&mut self, options: Options) -> Result<()> {
        if [0, self.address.port()].contains(&options.port) {
            self.state.sensitive_input.store(options.sensitive_input, Ordering::Relaxed);
        } else {
            let state = self.state.clone();
            let earlier = std::mem::replace(self, Self::start_for_all(move || state.toolboxes(), options).await?);
            earlier.state.ending.send_replace(Some(Ending::Replaced));
        }
        Ok(())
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
        self.state.ending.send_modify(|ending| _ = ending.get_or_insert(Ending::Stopped));
    }
}

impl fmt::Debug for LiveView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveView").field("address", &self.address).finish_non_exhaustive()
    }
}
