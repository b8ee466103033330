//! Cookies, and what else sites store.

use serde_json::{Value, json};
use tabyard_core::action::{ClearState, Cookie};
use tabyard_core::{Error, ErrorCode};
use tabyard_engine::{Attempt, Fault};
use url::Url;

use super::Session;
use crate::api::Api;

/// The server takes 100 KB a request, and a browser 4 KB a cookie.
const COOKIES_A_REQUEST: usize = 20;

impl Session {
    pub(super) async fn set_cookies(&self, cookies: &[Cookie]) -> Attempt<()> {
        for batch in cookies.chunks(COOKIES_A_REQUEST) {
            self.api.add_cookies(&batch.iter().map(for_server).collect::<Vec<_>>()).await.map_err(|fault| {
                let Fault::Rejected(rejection) = &fault else { return fault };
                if !matches!(rejection.status, Some(400 | 413 | 500)) {
                    return fault;
                }
                let names = batch.iter().map(|cookie| format!("`{}`", cookie.name)).collect::<Vec<_>>().join(" or ");
                Error::invalid(
                    format!("The browser refused the cookie {names}; any before were set"),
                    "Check its characters, size and domain; `SameSite=None` and the `__Host-` and `__Secure-` prefixes need `secure`",
                )
                .into()
            })?;
        }
        Ok(())
    }

    /// The server can only erase the whole user, so each tab is replaced by a blank one.
    pub(super) async fn clear_state(&self, clear: &ClearState) -> Attempt<()> {
        match (clear.cookies, clear.storage) {
            (true, true) => {}
            (false, false) => return Ok(()),
            _ => {
                let message = "The provider `camofox` can clear cookies and storage only together";
                return Err(Error::new(ErrorCode::Unsupported, message, "Clear both, or use another provider").into());
            }
        }
        let _bookkeeping = self.bookkeeping.lock().await;
        erase_wholly(&self.api).await?;
        for tab in self.open_tabs() {
            self.create(Some(&tab.state.id)).await?;
        }
        self.notify(Some("Every tab is blank now: this provider clears state by starting afresh.".to_owned()));
        Ok(())
    }
}

/// Leaves nothing of the user on the server, or else as little as it allows.
pub(super) async fn erase(api: &Api) -> Attempt<()> {
    match erase_wholly(api).await {
        Err(Fault::Final(refusal)) if refusal.code() == ErrorCode::Unavailable => {
            api.close_user().await?;
            let message = format!("{} The tabs were closed, but their cookies stay on its disk", refusal.message());
            Err(Error::new(refusal.code(), message, refusal.hint()).into())
        }
        erased => erased,
    }
}

async fn erase_wholly(api: &Api) -> Attempt<()> {
    match api.erase_user().await {
        // A server without that route saves nothing.
        Err(Fault::Rejected(rejection)) if rejection.status == Some(404) => api.close_user().await,
        erased => erased,
    }
}

/// The server takes no `url`, so what a browser would make of one is spelled out.
fn for_server(cookie: &Cookie) -> Value {
    let url = cookie.url.as_ref();
    let folder = url.and_then(|url| url.path().rsplit_once('/')).map(|(folder, _)| folder);
    let mut fields = json!({
        "name": cookie.name,
        "value": cookie.value.expose(),
        "domain": cookie.domain.as_deref().or(url.and_then(Url::host_str)),
        "path": cookie.path.as_deref().or(folder.filter(|folder| !folder.is_empty())).unwrap_or("/"),
        "expires": cookie.expires.filter(|expires| *expires >= 0.0).unwrap_or(-1.0),
        "httpOnly": cookie.http_only,
        "secure": cookie.secure || url.is_some_and(|url| url.scheme() == "https"),
    });
    if let Some(same_site) = cookie.same_site {
        fields["sameSite"] = json!(same_site);
    }
    fields
}
