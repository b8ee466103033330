//! The `[firecrawl]` settings.

use tabyard_core::Secret;
use tabyard_core::config::Setting;
use tabyard_hosted::Seconds;
use url::Url;

pub(crate) static API_KEY: Setting<Secret> =
    Setting::new("firecrawl.api_key", "The account's key. A server of your own may need none.")
        .env(&["FIRECRAWL_API_KEY"]);
pub(crate) static API_URL: Setting<Url> = Setting::new("firecrawl.api_url", "Where the API is.")
    .env(&["FIRECRAWL_API_URL"])
    .default_value("https://api.firecrawl.dev");
pub(crate) static BROWSER_TTL: Setting<Seconds<30, 3600>> = Setting::new(
    "firecrawl.browser_ttl",
    "When Firecrawl ends a browser, in use or not. The account's credits must cover all of it.",
)
.env(&["FIRECRAWL_BROWSER_TTL"])
.default_value("600");
pub(crate) static PROFILE: Setting<String> =
    Setting::new("firecrawl.profile", "The name of a saved profile, whose cookies every session starts with.")
        .env(&["FIRECRAWL_PROFILE"]);
pub(crate) static PROFILE_SAVE: Setting<bool> = Setting::new(
    "firecrawl.profile_save",
    "Saves a session's changes to that profile. Only one session at a time can.",
)
.env(&["FIRECRAWL_PROFILE_SAVE"])
.default_value("true");
pub(crate) static RECORD_SESSION: Setting<bool> = Setting::new(
    "firecrawl.record_session",
    "Lets Firecrawl record pages for its replays. By default it does, unless a vault is set up.",
)
.env(&["FIRECRAWL_RECORD_SESSION"]);
