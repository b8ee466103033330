//! Which server a model's name stands for, and with which key.

use reqwest::header::{HeaderMap, HeaderValue};
use tabyard_core::config::Setting;
use tabyard_core::{Config, Error, Result, Secret};
use url::Url;

use super::anthropic;
use super::api::Api;
use crate::settings::{self, API, API_KEY, BASE_URL, LOCAL_KEY, LOCAL_URL, OpenAiApi};

/// A service that `PREFIX/NAME` selects.
#[derive(Debug)]
struct Vendor {
    prefix: &'static str,
    api: Api,
    url: &'static Setting<Url>,
    key: Option<&'static Setting<Secret>>,
}

static OPENAI: Vendor = Vendor { prefix: "openai", api: Api::Responses, url: &BASE_URL, key: Some(&API_KEY) };
static VENDORS: [&Vendor; 7] = {
    use settings::*;
    [
        &OPENAI,
        &Vendor { prefix: "anthropic", api: Api::Anthropic, url: &ANTHROPIC_URL, key: Some(&ANTHROPIC_KEY) },
        &Vendor { prefix: "gemini", api: Api::Gemini, url: &GEMINI_URL, key: Some(&GEMINI_KEY) },
        &Vendor { prefix: "deepseek", api: Api::Chat, url: &DEEPSEEK_URL, key: Some(&DEEPSEEK_KEY) },
        &Vendor { prefix: "mistral", api: Api::Chat, url: &MISTRAL_URL, key: Some(&MISTRAL_KEY) },
        &Vendor { prefix: "openrouter", api: Api::Chat, url: &OPENROUTER_URL, key: Some(&OPENROUTER_KEY) },
        &Vendor { prefix: "ollama", api: Api::Chat, url: &OLLAMA_URL, key: None },
    ]
};

/// Where requests go.
#[derive(Debug)]
pub(crate) struct Server {
    pub(super) api: Api,
    pub(super) url: Url,
    key: Option<Secret>,
    pub(super) key_variable: &'static str,
    /// `None` for a server of the user's own, which gets each name as it is.
    vendor: Option<&'static Vendor>,
    usual_model: Option<String>,
}

impl Server {
    /// The server of the model that a setting names. A gateway in `agent.base_url` has names with prefixes of its own,
    /// so it gets them all.
    pub(crate) fn of(model: String, config: &Config) -> Result<Self> {
        let base = config.require(&BASE_URL)?;
        let is_openai = base.domain().is_some_and(|host| host == "api.openai.com" || host.ends_with(".api.openai.com"));
        let vendor = is_openai.then(|| vendor_of(&model).map_or(&OPENAI, |(vendor, _)| vendor));
        let Vendor { api, url, key, .. } = vendor.unwrap_or(&OPENAI);
        let api = match config.get(&API)?.filter(|_| *api == Api::Responses) {
            Some(OpenAiApi::Chat) => Api::Chat,
            Some(OpenAiApi::Responses) => Api::Responses,
            None => vendor.map_or(Api::Chat, |vendor| vendor.api),
        };
        let key_variable = key.map_or("its settings", variable_of);
        let key = match key {
            Some(key) if !config.is_set(url) => Some(config.require(key)?),
            Some(key) => config.get(key)?,
            None => None,
        };
        Ok(Self { api, url: config.require(url)?, key, key_variable, vendor, usual_model: Some(model) })
    }

    /// The server of `local_vision`.
    pub(crate) fn for_local_vision(usual_model: Option<String>, config: &Config) -> Result<Self> {
        let (url, key, key_variable) = (config.require(&LOCAL_URL)?, config.get(&LOCAL_KEY)?, variable_of(&LOCAL_KEY));
        Ok(Self { api: Api::Chat, url, key, key_variable, vendor: None, usual_model })
    }

    /// What the server calls the model. Only the settings choose a vendor: a caller who could would send pages to one,
    /// and spend there, merely because its key is in the environment.
    pub(super) fn model<'a>(&'a self, asked: Option<&'a str>) -> Result<Option<&'a str>> {
        let name = asked.or(self.usual_model.as_deref());
        match (self.vendor, name.and_then(vendor_of)) {
            (Some(own), Some((named, rest))) if own.prefix == named.prefix => Ok(Some(rest)),
            (Some(own), Some((named, _))) if own.prefix != "openrouter" => Err(Error::invalid(
                format!("The model is one of `{}`, and the settings name one of `{}`", named.prefix, own.prefix),
                "Name a model of the same vendor, or change TABYARD_MODEL",
            )),
            _ => Ok(name),
        }
    }

    pub(super) fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        let (name, scheme) = match self.api {
            Api::Chat | Api::Responses => ("authorization", "Bearer "),
            Api::Gemini => ("x-goog-api-key", ""),
            Api::Anthropic => {
                headers.insert("anthropic-version", HeaderValue::from_static(anthropic::VERSION));
                ("x-api-key", "")
            }
        };
        if let Some(key) = &self.key {
            let mut value = HeaderValue::try_from(format!("{scheme}{}", key.expose())).map_err(|_| {
                Error::invalid("The model's key holds a character that no header can", "Copy it again, on one line")
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }

    /// Servers quote a key that they refuse.
    pub(super) fn without_key(&self, words: &str) -> String {
        self.key.iter().fold(words.to_owned(), |words, key| words.replace(key.expose(), "[redacted]"))
    }
}

fn vendor_of(model: &str) -> Option<(&'static Vendor, &str)> {
    let (prefix, name) = model.split_once('/')?;
    let prefix = if prefix.eq_ignore_ascii_case("google") { "gemini" } else { prefix };
    Some((VENDORS.iter().find(|vendor| vendor.prefix.eq_ignore_ascii_case(prefix))?, name))
}

fn variable_of(key: &'static Setting<Secret>) -> &'static str {
    key.declaration().env.first().unwrap_or(&key.declaration().key)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_keys() -> Config {
        let keys = VENDORS.iter().filter_map(|vendor| Some((vendor.key?.declaration().key, vendor.prefix)));
        keys.fold(Config::new(), |config, (setting, key)| config.set(setting, key))
    }

    fn route(model: &str, config: &Config) -> String {
        let server = Server::of(model.to_owned(), config).unwrap();
        let (name, key) = (server.model(None).unwrap(), server.key.as_ref().map_or("none", Secret::expose));
        format!("{} {} {key}", server.api.endpoint(server.url.clone(), name), name.unwrap())
    }

    #[test]
    fn a_prefix_picks_the_address_the_api_and_that_vendors_key_alone() {
        for (model, expected) in [
            ("gpt-6", "https://api.openai.com/v1/responses gpt-6 openai"),
            ("openai/gpt-6", "https://api.openai.com/v1/responses gpt-6 openai"),
            ("Anthropic/claude", "https://api.anthropic.com/v1/messages claude anthropic"),
            (
                "google/a/../b",
                "https://generativelanguage.googleapis.com/v1beta/models/a%2F..%2Fb:generateContent a/../b gemini",
            ),
            ("deepseek/v4", "https://api.deepseek.com/chat/completions v4 deepseek"),
            ("mistral/large", "https://api.mistral.ai/v1/chat/completions large mistral"),
            (
                "openrouter/anthropic/claude",
                "https://openrouter.ai/api/v1/chat/completions anthropic/claude openrouter",
            ),
            ("ollama/qwen3:8b", "http://localhost:11434/v1/chat/completions qwen3:8b none"),
        ] {
            assert_eq!(route(model, &with_keys()), expected);
        }
        let error = Server::of("anthropic/claude".to_owned(), &Config::new().set("agent.api_key", "k")).unwrap_err();
        assert!(error.to_string().contains("ANTHROPIC_API_KEY"), "{error}");
    }

    #[test]
    fn a_gateway_gets_every_name_as_it_is() {
        let config = with_keys().set("agent.base_url", "https://gateway.test/v1");
        assert_eq!(
            route("anthropic/claude", &config),
            "https://gateway.test/v1/chat/completions anthropic/claude openai"
        );
        assert_eq!(route("a", &config.set("agent.api", "responses")), "https://gateway.test/v1/responses a openai");
    }

    #[test]
    fn a_caller_cannot_pick_another_vendor() {
        let server = Server::of("ollama/small".to_owned(), &with_keys()).unwrap();
        assert_eq!(["large", "ollama/large"].map(|name| server.model(Some(name)).unwrap()), [Some("large"); 2]);
        assert!(server.model(Some("anthropic/claude")).unwrap_err().message().contains("one of `ollama`"));
    }
}
