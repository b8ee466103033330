//! The backend itself.

use std::sync::Arc;
use std::time::Duration;

use tabyard_core::{
    ActionKind, BrowserBackend, BrowserSession, Capabilities, Config, Detail, Error, ErrorCode, Readiness, Result,
    SessionSpec, WaitDepth, async_trait,
};
use tokio::time::timeout;

use crate::api::Api;
use crate::config::{ACCESS_KEY, API_KEY, MAX_TABS, URL};
use crate::server::{Keys, Server};
use crate::session::{Session, User};

const GREETING_TIMEOUT: Duration = Duration::from_secs(10);

const ACTIONS: [ActionKind; 32] = [
    ActionKind::Navigate,
    ActionKind::Traverse,
    ActionKind::Reload,
    ActionKind::ListTabs,
    ActionKind::OpenTab,
    ActionKind::ActivateTab,
    ActionKind::CloseTab,
    ActionKind::TakeSnapshot,
    ActionKind::ReadContent,
    ActionKind::WaitFor,
    ActionKind::FindCandidates,
    ActionKind::ReadElement,
    ActionKind::Click,
    ActionKind::Type,
    ActionKind::UseKeyboard,
    ActionKind::Press,
    ActionKind::Hover,
    ActionKind::SelectOption,
    ActionKind::SetValue,
    ActionKind::SubmitForm,
    ActionKind::ReadRows,
    ActionKind::Scroll,
    ActionKind::FindFields,
    ActionKind::FillSecret,
    ActionKind::Upload,
    ActionKind::Download,
    ActionKind::Evaluate,
    ActionKind::SetCookies,
    ActionKind::ClearState,
    ActionKind::Screenshot,
    ActionKind::Glance,
    ActionKind::Resize,
];

const LACKS: [Detail; 8] = [
    Detail::Points,
    Detail::ClickOptions,
    Detail::ScreenshotOptions,
    Detail::HardReload,
    Detail::DataUrls,
    Detail::HostlessUrls,
    Detail::ForeignFrames,
    Detail::ClosedShadowRoots,
];

/// Drives a Camofox server that someone else runs. Each session is a new user of it.
#[derive(Debug)]
pub struct CamofoxBackend {
    server: Option<Server>,
    max_tabs: usize,
}

impl CamofoxBackend {
    /// A backend for the server at this address, which asks for no key.
    pub fn new(url: &str) -> Result<Self> {
        Self::from_config(&Config::new().set(URL.declaration().key, url))
    }

    /// A backend with the `camofox.*` settings of this config. Without an address it is not ready.
    pub fn from_config(config: &Config) -> Result<Self> {
        let keys = Keys::new(config.get(&ACCESS_KEY)?, config.get(&API_KEY)?)?;
        Ok(Self {
            server: config.get(&URL)?.map(|url| Server::new(url, keys)).transpose()?,
            max_tabs: config.require(&MAX_TABS)?.into(),
        })
    }

    /// A new user, once the server has been seen to admit it.
    ///
    /// Listing tabs checks the key and starts nothing. `/health` checks none, and may start a browser.
    async fn greet(&self) -> Result<Api> {
        let server = self.server.as_ref().ok_or_else(|| {
            let hint = "Set CAMOFOX_URL, or `camofox.url` in config.toml, to an address such as http://localhost:9377";
            Error::new(ErrorCode::Unavailable, "No Camofox server is named", hint)
        })?;
        let api = Api::for_new_user(server.clone())?;
        match timeout(GREETING_TIMEOUT, api.tabs()).await {
            Ok(listed) => listed.map(|_| api).map_err(Error::from),
            Err(_) => Err(server.unreachable("it gave no answer")),
        }
    }
}

#[async_trait]
impl BrowserBackend for CamofoxBackend {
    fn id(&self) -> &str {
        crate::ID
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of(ACTIONS)
            .lacks(LACKS.into())
            .isolated_cookies(true)
            .waits(WaitDepth::Scripts)
            .observes(true)
            .hosted(!self.server.as_ref().is_some_and(Server::is_loopback))
    }

    async fn probe(&self) -> Readiness {
        let ready = |api: Api| Readiness::ready(format!("The Camofox server at {} answers.", api.server()));
        self.greet().await.map_or_else(Readiness::from, ready)
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        let api = self.greet().await?;
        let user = spec.kept.get().unwrap_or_else(|| Arc::new(User::new(api)));
        spec.kept.set(user.clone());
        Session::open(user, &spec, self.max_tabs).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_loopback_server_is_not_hosted() {
        for (url, hosted) in [
            ("http://127.0.0.2:9377", false),
            ("http://[::1]:9377", false),
            ("http://localhost:9377", false),
            ("https://localhost.example.test", true),
        ] {
            assert_eq!(CamofoxBackend::new(url).unwrap().capabilities().hosted, hosted, "{url}");
        }
    }

    #[test]
    fn keys_are_not_shown() {
        let config = Config::new().set("camofox.url", "http://localhost/canary").set("camofox.api_key", "canary");
        assert!(!format!("{:?}", CamofoxBackend::from_config(&config).unwrap()).contains("canary"));
        let error = CamofoxBackend::from_config(&config.set("camofox.access_key", "can\nary")).unwrap_err().to_string();
        assert!(error.contains("CAMOFOX_ACCESS_KEY") && !error.contains("ary"), "{error}");
    }
}
