//! Cookies, storage and the viewport.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tabyard_core::action::{self, SameSite};
use tabyard_core::outcome::Size;
use tabyard_core::policy::parse_url;
use tabyard_core::{ActionKind, Result};

use crate::arguments::Choice;
use crate::context::DEFAULT_LIMIT;
use crate::effects::with_effects;
use crate::{Context, Draft, Impact, Job, Reach, Tool};

/// Lists cookies, one a line.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetCookies {
    /// Only those sent to this URL.
    url: Option<String>,
    /// Otherwise values are redacted.
    include_values: Option<bool>,
}

impl Tool for GetCookies {
    const NAME: &str = "browser_get_cookies";
    const NEEDS: &[ActionKind] = &[ActionKind::GetCookies];
    const REACH: Reach = Reach::ReadsSession;
    const USAGE: Option<&str> = Some("cookies url");

    fn plan(self, context: Context) -> Result<Job> {
        let url = self.url.filter(|url| !url.is_empty()).map(|url| parse_url(&url)).transpose()?;
        let get = action::GetCookies::new().url(url).include_values(self.include_values.unwrap_or(false));
        Ok(Box::pin(async move {
            let outcome = context.browser.run(get).await?;
            let lines: Vec<_> = outcome.value.iter().map(cookie_line).collect();
            let draft = if lines.is_empty() {
                Draft::new().say("No cookies.")
            } else {
                context.quote_within(lines.join("\n"), DEFAULT_LIMIT).await
            };
            Ok(with_effects(draft.with_value(&outcome.value), &outcome))
        }))
    }
}

/// In the form that `browser_set_cookies` takes.
fn cookie_line(cookie: &action::Cookie) -> String {
    let mut fields = serde_json::to_value(cookie).unwrap_or_default();
    if let Value::Object(fields) = &mut fields {
        fields.retain(|_, value| !value.is_null());
    }
    fields.to_string()
}

/// Sets cookies. Each needs a url, or a domain.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SetCookies {
    cookies: Vec<Cookie>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Cookie {
    name: String,
    value: String,
    url: Option<String>,
    domain: Option<String>,
    path: Option<String>,
    /// Unix seconds.
    expires: Option<f64>,
    http_only: Option<bool>,
    secure: Option<bool>,
    same_site: Option<Choice<SameSite>>,
}

impl Tool for SetCookies {
    const NAME: &str = "browser_set_cookies";
    const NEEDS: &[ActionKind] = &[ActionKind::SetCookies];
    const REACH: Reach = Reach::ChangesSession;
    const IMPACT: Impact = Impact::Destroys;

    fn plan(self, context: Context) -> Result<Job> {
        let line = format!("Set {} cookie(s).", self.cookies.len());
        let convert = |cookie: Cookie| {
            Ok(action::Cookie::new(cookie.name, cookie.value.into())
                .url(cookie.url.map(|url| parse_url(&url)).transpose()?)
                .domain(cookie.domain)
                .path(cookie.path)
                .expires(cookie.expires)
                .http_only(cookie.http_only.unwrap_or(false))
                .secure(cookie.secure.unwrap_or(false))
                .same_site(cookie.same_site.map(|choice| choice.0)))
        };
        context
            .act_and_say(action::SetCookies::new(self.cookies.into_iter().map(convert).collect::<Result<_>>()?), line)
    }
}

/// Clears cookies, the storage of the sites visited, and events. Each defaults to true.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ClearState {
    clear_cookies: Option<bool>,
    clear_storage: Option<bool>,
    clear_events: Option<bool>,
}

impl Tool for ClearState {
    const NAME: &str = "browser_clear_state";
    const NEEDS: &[ActionKind] = &[ActionKind::ClearState];
    const REACH: Reach = Reach::ChangesSession;
    const IMPACT: Impact = Impact::Destroys;

    fn plan(self, context: Context) -> Result<Job> {
        let [cookies, storage, events] =
            [self.clear_cookies, self.clear_storage, self.clear_events].map(|wanted| wanted.unwrap_or(true));
        let kinds = [(cookies, "cookies"), (storage, "storage"), (events, "events")];
        let cleared: Vec<_> = kinds.into_iter().filter_map(|(wanted, name)| wanted.then_some(name)).collect();
        let line = format!("Cleared {}.", if cleared.is_empty() { "nothing".to_owned() } else { cleared.join(", ") });
        context.act_and_say(action::ClearState::new().cookies(cookies).storage(storage).events(events), line)
    }
}

/// Sets the viewport's size in CSS pixels. It starts at 1280 by 720.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Resize {
    width: u32,
    height: u32,
}

impl Tool for Resize {
    const NAME: &str = "browser_resize";
    const NEEDS: &[ActionKind] = &[ActionKind::Resize];
    const REACH: Reach = Reach::ActsOnPage;
    const IMPACT: Impact = Impact::Harmless;

    fn plan(self, context: Context) -> Result<Job> {
        let Self { width, height } = self;
        context
            .act_and_say(action::Resize::new(Size::new(width, height)), format!("The viewport is {width} by {height}."))
    }
}
