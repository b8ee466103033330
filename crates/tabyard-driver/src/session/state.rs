//! Cookies and what else sites store.

use std::time::{SystemTime, UNIX_EPOCH};

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::action::{ClearState, Cookie};
use tabyard_core::event::EventFilter;
use tabyard_core::internal::lock;
use tabyard_core::{Error, Outcome, Output};
use tabyard_engine::{Attempt, Fault};
use url::Url;

use super::Session;
use crate::Jar;

#[derive(Deserialize)]
struct CookieList {
    cookies: Vec<Stored>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    #[serde(flatten)]
    cookie: Cookie,
    /// Without it, deleting a partitioned cookie succeeds and does nothing.
    partition_key: Option<Value>,
}

impl Stored {
    fn into_cookie(self) -> Cookie {
        let expires = self.cookie.expires.filter(|expires| *expires > 0.0);
        self.cookie.expires(expires)
    }
}

impl Session {
    pub(crate) async fn cookies(&self, url: Option<&Url>) -> Attempt<Vec<Cookie>> {
        Ok(self.stored_cookies(url).await?.into_iter().map(Stored::into_cookie).collect())
    }

    /// Also counts the others, which a [`Cookie`] cannot describe.
    pub(super) async fn unpartitioned_cookies(&self) -> Attempt<(Vec<Cookie>, usize)> {
        let (plain, partitioned): (Vec<_>, Vec<_>) =
            self.stored_cookies(None).await?.into_iter().partition(|stored| stored.partition_key.is_none());
        Ok((plain.into_iter().map(Stored::into_cookie).collect(), partitioned.len()))
    }

    async fn stored_cookies(&self, url: Option<&Url>) -> Attempt<Vec<Stored>> {
        let mut cookies = self.unfiltered_cookies(url).await?;
        if self.shared.link.traits.jar == Jar::Borrowed {
            let sites = lock(&self.shared.memory.sites);
            cookies
                .retain(|Stored { cookie, .. }| sites.iter().filter_map(Url::host_str).any(|host| cookie.is_for(host)));
        }
        Ok(cookies)
    }

    async fn unfiltered_cookies(&self, url: Option<&Url>) -> Attempt<Vec<Stored>> {
        // The `Storage` domain's cookies are the default context's unless told, even on a page's session.
        let jar: CookieList = match url {
            Some(url) => self.tab(None).await?.channel.ask("Network.getCookies", json!({ "urls": [url] })).await?,
            // An extension can speak to nothing but a tab.
            None if self.shared.link.has_peer_as_coordinator() => {
                self.tab(None).await?.channel.ask("Storage.getCookies", json!({})).await?
            }
            None => self.shared.link.browser.ask("Storage.getCookies", self.shared.in_context(json!({}))).await?,
        };
        Ok(jar.cookies)
    }

    pub(crate) async fn set_cookies(&self, cookies: &[Cookie]) -> Attempt<()> {
        let channel = &self.tab(None).await?.channel;
        let refused = |cookie: &Cookie| {
            Error::invalid(
                format!("The browser refused the cookie `{}`; those before it were set", cookie.name),
                "Check its characters, size and domain; `SameSite=None` and the `__Host-` and `__Secure-` prefixes need `secure`",
            )
        };
        for cookie in cookies {
            let mut params = serde_json::to_value(cookie).unwrap_or_default();
            if let Value::Object(fields) = &mut params {
                // Playwright writes a session cookie's end as -1, and the default of `secure` follows the URL.
                fields.retain(|name, value| {
                    !value.is_null() && *value != false && !(name == "expires" && value.as_f64() < Some(0.0))
                });
            }
            let stored = match channel.ask::<Value>("Network.setCookie", params).await {
                Err(Fault::Rejected(_)) => false,
                answer => answer?["success"] != false || has_expired(cookie),
            };
            if !stored {
                return Err(refused(cookie).into());
            }
        }
        Ok(())
    }

    pub(super) async fn clear_state(&self, clear: &ClearState) -> Attempt<Outcome> {
        let mut outcome = Outcome::new(Output::None);
        let channel = &self.tab(None).await?.channel;
        if clear.cookies && self.shared.link.traits.jar == Jar::Borrowed {
            let delete = |Stored { cookie, partition_key }| {
                let mut which = json!({ "name": cookie.name, "domain": cookie.domain, "path": cookie.path });
                partition_key.into_iter().for_each(|key| which["partitionKey"] = key);
                channel.send("Network.deleteCookies", which)
            };
            try_join_all(self.stored_cookies(None).await?.into_iter().map(delete)).await?;
        } else if clear.cookies {
            self.shared.link.browser.send("Storage.clearCookies", self.shared.in_context(json!({}))).await?;
        }
        if clear.storage {
            outcome.notices.extend(self.shared.link.dialect().clear_storage(self).await?.map(str::to_owned));
        }
        if clear.events {
            self.shared.memory.engine.events.read(&EventFilter::new(), 0, true);
            self.shared.memory.engine.requests.clear();
        }
        Ok(outcome)
    }
}

pub(super) fn has_expired(cookie: &Cookie) -> bool {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
    cookie.expires.is_some_and(|expires| (0.0..now).contains(&expires))
}
