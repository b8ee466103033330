//! What a client may do to a person's profile through a tab. The browser lets an extension read and
//! clear the cookies of every site, so the relay keeps each client to those that its tabs have shown.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tabyard_core::action::Cookie;
use url::Url;

use super::commands::read;

const MAX_SITES: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CommandRule {
    Pass,
    Refuse,
    /// It passes, and other sites' cookies are taken out of its answer.
    SiftCookies,
    /// It passes, and its answer tells which site the tab shows.
    NoteSite,
}

/// The hosts that a client's tabs have shown. A site that was only framed is not among them.
#[derive(Default)]
pub(super) struct Sites(HashSet<String>);

#[derive(Deserialize)]
struct Framed {
    frame: Frame,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    parent_id: Option<String>,
    security_origin: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tree {
    frame_tree: Framed,
}

#[derive(Deserialize)]
struct CookieList {
    cookies: Vec<Value>,
}

impl Sites {
    pub(super) fn judge(&self, method: &str, params: &RawValue) -> CommandRule {
        let field = |name: &str| read::<Value>(params).ok().and_then(|params| Some(params[name].as_str()?.to_owned()));
        let only_if = |holds: bool| if holds { CommandRule::Pass } else { CommandRule::Refuse };
        match method {
            "Storage.getCookies" | "Network.getCookies" | "Network.getAllCookies" => CommandRule::SiftCookies,
            "Page.getFrameTree" => CommandRule::NoteSite,
            "Network.deleteCookies" => only_if(field("url").is_none() && self.are_reached_by(field("domain"))),
            "Storage.clearDataForOrigin" => {
                only_if(field("origin").and_then(|origin| host_of(&origin)).is_some_and(|host| self.0.contains(&host)))
            }
            "Target.setAutoAttach" | "Target.detachFromTarget" => CommandRule::Pass,
            "Network.clearBrowserCookies"
            | "Network.clearBrowserCache"
            | "Page.getCookies"
            | "Page.deleteCookie"
            | "Page.close"
            | "Page.bringToFront" => CommandRule::Refuse,
            _ => only_if(!matches!(method.split('.').next(), Some("Browser" | "Storage" | "Target"))),
        }
    }

    /// Gives the answer that the client gets instead, if any.
    pub(super) fn review(&mut self, rule: CommandRule, answer: &RawValue) -> Result<Option<Value>, String> {
        match rule {
            CommandRule::SiftCookies => {
                let CookieList { mut cookies } = read(answer)?;
                cookies.retain(|cookie| self.are_reached_by(cookie["domain"].as_str().map(str::to_owned)));
                return Ok(Some(json!({ "cookies": cookies })));
            }
            CommandRule::NoteSite => self.note(read::<Tree>(answer)?.frame_tree.frame),
            CommandRule::Pass | CommandRule::Refuse => {}
        }
        Ok(None)
    }

    pub(super) fn note_frame(&mut self, navigated: &RawValue) {
        read(navigated).into_iter().for_each(|Framed { frame }| self.note(frame));
    }

    fn note(&mut self, frame: Frame) {
        if frame.parent_id.is_none() && self.0.len() < MAX_SITES {
            self.0.extend(host_of(&frame.security_origin));
        }
    }

    fn are_reached_by(&self, domain: Option<String>) -> bool {
        let cookie = Cookie::new(String::new(), "".into()).domain(domain);
        self.0.iter().any(|host| cookie.is_for(host))
    }
}

fn host_of(origin: &str) -> Option<String> {
    Some(Url::parse(origin).ok()?.host_str()?.to_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::value::to_raw_value;

    use super::*;

    fn sites() -> Sites {
        let mut sites = Sites::default();
        for frame in [
            json!({ "securityOrigin": "https://www.shop.test" }),
            json!({ "securityOrigin": "https://bank.test", "parentId": "1" }),
        ] {
            sites.note_frame(&to_raw_value(&json!({ "frame": frame })).unwrap());
        }
        sites
    }

    #[test]
    fn only_the_sites_that_a_tab_has_shown_can_be_cleared() {
        for (method, params, rule) in [
            ("Network.deleteCookies", json!({ "domain": ".shop.test" }), CommandRule::Pass),
            ("Network.deleteCookies", json!({ "domain": "bank.test" }), CommandRule::Refuse),
            (
                "Network.deleteCookies",
                json!({ "domain": ".shop.test", "url": "https://bank.test" }),
                CommandRule::Refuse,
            ),
            ("Storage.clearDataForOrigin", json!({ "origin": "https://www.shop.test" }), CommandRule::Pass),
            ("Storage.clearDataForOrigin", json!({ "origin": "https://bank.test" }), CommandRule::Refuse),
            ("Storage.clearCookies", json!({}), CommandRule::Refuse),
            ("Network.clearBrowserCookies", json!({}), CommandRule::Refuse),
            ("Target.createTarget", json!({}), CommandRule::Refuse),
            ("Page.close", json!({}), CommandRule::Refuse),
            ("Page.navigate", json!({}), CommandRule::Pass),
        ] {
            assert_eq!(sites().judge(method, &to_raw_value(&params).unwrap()), rule, "{method} {params}");
        }
    }

    #[test]
    fn other_sites_cookies_do_not_leave_the_relay() {
        let jar = |domains: &[&str]| json!({ "cookies": domains.iter().map(|domain| json!({ "domain": domain })).collect::<Vec<_>>() });
        let all =
            to_raw_value(&jar(&[".shop.test", "bank.test", "www.shop.test", "mail.shop.test", ".hop.test"])).unwrap();
        let rule = sites().judge("Storage.getCookies", RawValue::NULL);
        assert_eq!(sites().review(rule, &all), Ok(Some(jar(&[".shop.test", "www.shop.test"]))));
    }
}
