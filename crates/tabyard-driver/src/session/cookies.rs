//! A session's cookies.

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tabyard_core::action::Cookie;
use tabyard_engine::{Attempt, Fault, Sent, StoredCookie, has_expired};
use url::Url;

use super::Session;
use crate::Jar;

#[derive(Deserialize)]
struct CookieList<T = Stored> {
    cookies: Vec<T>,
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
    pub(super) async fn plain_cookies(&self, url: Option<&Url>) -> Attempt<Vec<Cookie>> {
        Ok(self.stored_cookies(url).await?.into_iter().map(Stored::into_cookie).collect())
    }

    /// Also counts the others, which a [`Cookie`] cannot describe.
    pub(super) async fn cookies_of_top_pages(&self) -> Attempt<(Vec<Cookie>, usize)> {
        let (plain, partitioned): (Vec<_>, Vec<_>) =
            self.stored_cookies(None).await?.into_iter().partition(|stored| stored.partition_key.is_none());
        Ok((plain.into_iter().map(Stored::into_cookie).collect(), partitioned.len()))
    }

    async fn stored_cookies(&self, url: Option<&Url>) -> Attempt<Vec<Stored>> {
        let mut cookies = self.unfiltered_cookies(url).await?;
        if self.shared.link.traits.jar == Jar::Borrowed {
            let sites = self.shared.memory.engine.sites.all();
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

    pub(super) async fn store_cookie(&self, cookie: &Cookie) -> Attempt<bool> {
        let mut params = serde_json::to_value(cookie).unwrap_or_default();
        if let Value::Object(fields) = &mut params {
            // Playwright writes a session cookie's end as -1, and the default of `secure` follows the URL.
            fields.retain(|name, value| {
                !value.is_null() && *value != false && !(name == "expires" && value.as_f64() < Some(0.0))
            });
        }
        match self.tab(None).await?.channel.ask::<Value>("Network.setCookie", params).await {
            Err(Fault::Rejected(_)) => Ok(false),
            answer => Ok(answer?["success"] != false || has_expired(cookie)),
        }
    }

    pub(super) async fn cookies_in_full(&self) -> Attempt<Vec<StoredCookie>> {
        let jar: CookieList<_> =
            self.shared.link.browser.ask("Storage.getCookies", self.shared.in_context(json!({}))).await?;
        Ok(jar.cookies)
    }

    /// One at a time, since the browser refuses a whole list for one.
    pub(super) fn store_in_full(&self, mut cookie: StoredCookie) -> Sent {
        let lasts = cookie.get("expires").and_then(Value::as_f64) > Some(0.0);
        cookie.retain(|key, _| !matches!(key.as_str(), "size" | "session") && (lasts || key != "expires"));
        Box::pin(
            self.shared.link.browser.send("Storage.setCookies", self.shared.in_context(json!({ "cookies": [cookie] }))),
        )
    }

    pub(super) async fn delete_cookies(&self) -> Attempt<()> {
        let channel = &self.tab(None).await?.channel;
        if self.shared.link.traits.jar != Jar::Borrowed {
            return self.shared.link.browser.send("Storage.clearCookies", self.shared.in_context(json!({}))).await;
        }
        let delete = |Stored { cookie, partition_key }| {
            let mut which = json!({ "name": cookie.name, "domain": cookie.domain, "path": cookie.path });
            partition_key.into_iter().for_each(|key| which["partitionKey"] = key);
            channel.send("Network.deleteCookies", which)
        };
        try_join_all(self.stored_cookies(None).await?.into_iter().map(delete)).await.map(drop)
    }
}
