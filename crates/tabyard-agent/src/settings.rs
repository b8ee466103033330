//! The `agent.*` and `vision.*` settings.

use std::num::{NonZeroU16, NonZeroU32};
use std::time::Duration;

use serde_json::Value;
use tabyard_core::config::{Setting, SettingValue};
use tabyard_core::{Config, Result, Secret, named};
use url::Url;

use crate::Usage;

named! {
    /// How a model says which tool it calls.
    pub(crate) enum ToolCalls {
        /// Through the API's own tool calls.
        Native = "native",
        /// As JSON that the server holds to the tools' schemas. Small local models need this.
        Schema = "schema",
        /// As JSON in plain text, which any server passes on.
        Text = "text",
    }
}

named! {
    pub(crate) enum OpenAiApi {
        Chat = "chat",
        Responses = "responses",
    }
}

named! {
    pub(crate) enum VisionProvider {
        OpenAi = "openai_vision",
        Local = "local_vision",
    }
}

pub(crate) static MODEL: Setting<String> = Setting::new(
    "agent.model",
    "The model that does tasks, as NAME or VENDOR/NAME. With it, `browser_agent` and `browser_analyze` are listed.",
)
.env(&["TABYARD_MODEL"]);
pub(crate) static BASE_URL: Setting<Url> = Setting::new(
    "agent.base_url",
    "OpenAI's API, or a compatible one up to `/chat/completions`, which then gets every model.",
)
.env(&["OPENAI_BASE_URL"])
.default_value("https://api.openai.com/v1");
pub(crate) static API_KEY: Setting<Secret> =
    Setting::new("agent.api_key", "Its key, if it needs one.").env(&["OPENAI_API_KEY"]);
pub(crate) static API: Setting<OpenAiApi> = Setting::new(
    "agent.api",
    "Which API is spoken there. By default Responses to OpenAI, and chat completions to others.",
)
.env(&["TABYARD_AGENT_API"]);
pub(crate) static ANTHROPIC_URL: Setting<Url> = Setting::new("anthropic.base_url", "Where `anthropic/NAME` is asked.")
    .env(&["ANTHROPIC_BASE_URL"])
    .default_value("https://api.anthropic.com");
pub(crate) static ANTHROPIC_KEY: Setting<Secret> =
    Setting::new("anthropic.api_key", "Its key.").env(&["ANTHROPIC_API_KEY"]);
pub(crate) static GEMINI_URL: Setting<Url> = Setting::new("gemini.base_url", "Where `gemini/NAME` is asked.")
    .env(&["GOOGLE_GEMINI_BASE_URL"])
    .default_value("https://generativelanguage.googleapis.com");
pub(crate) static GEMINI_KEY: Setting<Secret> =
    Setting::new("gemini.api_key", "Its key.").env(&["GEMINI_API_KEY", "GOOGLE_API_KEY"]);
pub(crate) static DEEPSEEK_URL: Setting<Url> = Setting::new("deepseek.base_url", "Where `deepseek/NAME` is asked.")
    .env(&["TABYARD_DEEPSEEK_URL"])
    .default_value("https://api.deepseek.com");
pub(crate) static DEEPSEEK_KEY: Setting<Secret> =
    Setting::new("deepseek.api_key", "Its key.").env(&["DEEPSEEK_API_KEY"]);
pub(crate) static MISTRAL_URL: Setting<Url> = Setting::new("mistral.base_url", "Where `mistral/NAME` is asked.")
    .env(&["TABYARD_MISTRAL_URL"])
    .default_value("https://api.mistral.ai/v1");
pub(crate) static MISTRAL_KEY: Setting<Secret> = Setting::new("mistral.api_key", "Its key.").env(&["MISTRAL_API_KEY"]);
pub(crate) static OPENROUTER_URL: Setting<Url> =
    Setting::new("openrouter.base_url", "Where `openrouter/NAME` is asked.")
        .env(&["TABYARD_OPENROUTER_URL"])
        .default_value("https://openrouter.ai/api/v1");
pub(crate) static OPENROUTER_KEY: Setting<Secret> =
    Setting::new("openrouter.api_key", "Its key.").env(&["OPENROUTER_API_KEY"]);
pub(crate) static OLLAMA_URL: Setting<Url> = Setting::new("ollama.base_url", "Where `ollama/NAME` is asked.")
    .env(&["TABYARD_OLLAMA_URL"])
    .default_value("http://localhost:11434/v1");
pub(crate) static TOOL_CALLS: Setting<ToolCalls> = Setting::new(
    "agent.tool_calls",
    "How the model names a tool: by the API's tool calls, as JSON that the server holds to a schema, or as JSON in plain text.",
)
.env(&["TABYARD_AGENT_TOOL_CALLS"])
.default_value("native");
pub(crate) static ANSWER_TOKENS: Setting<NonZeroU32> = Setting::new(
    "agent.answer_tokens",
    "The most tokens in one answer, reasoning included. By default 4,096 with chat completions, else 16,000.",
)
.env(&["TABYARD_AGENT_ANSWER_TOKENS"]);
static PAGE_CHARS: Setting<NonZeroU16> =
    Setting::new("agent.page_chars", "How many characters of a page, and of the latest reply, the model is shown.")
        .env(&["TABYARD_AGENT_PAGE_CHARS"])
        .default_value("12000");
static TIMEOUT: Setting<Duration> =
    Setting::new("agent.timeout", "How long a run may take, with its time in the queue.")
        .env(&["TABYARD_AGENT_TIMEOUT"])
        .default_value("600");
static LEAST_TIME: Setting<Duration> =
    Setting::new("agent.least_time", "How much of that time a run gets however long it has queued.")
        .env(&["TABYARD_AGENT_LEAST_TIME"])
        .default_value("30");
static MAX_STEPS: Setting<NonZeroU32> =
    Setting::new("agent.max_steps", "The most steps of a run.").env(&["TABYARD_AGENT_MAX_STEPS"]).default_value("50");
static MAX_TOKENS: Setting<NonZeroU32> =
    Setting::new("agent.max_tokens", "The model is not asked again once a run has used this many tokens.")
        .env(&["TABYARD_AGENT_MAX_TOKENS"])
        .default_value("1000000");
static DAILY_STEPS: Setting<NonZeroU32> = Setting::new("agent.daily_steps", "The most steps of one user in a UTC day.")
    .env(&["TABYARD_AGENT_DAILY_STEPS"])
    .default_value("1000");
static MAX_RUNS: Setting<NonZeroU16> = Setting::new("agent.max_runs", "The most runs at once. Further ones queue.")
    .env(&["TABYARD_AGENT_MAX_RUNS"])
    .default_value("4");
static RUNS_PER_USER: Setting<NonZeroU16> = Setting::new("agent.runs_per_user", "The most runs of one user at once.")
    .env(&["TABYARD_AGENT_RUNS_PER_USER"])
    .default_value("1");
static INPUT_PRICE: Setting<Price> =
    Setting::new("agent.input_price", "What a million tokens of input cost. With both prices, a run reports its cost.")
        .env(&["TABYARD_AGENT_INPUT_PRICE"]);
static CACHED_PRICE: Setting<Price> =
    Setting::new("agent.cached_price", "What a million tokens of cached input cost. By default, as other input.")
        .env(&["TABYARD_AGENT_CACHED_PRICE"]);
static OUTPUT_PRICE: Setting<Price> =
    Setting::new("agent.output_price", "What a million tokens of output cost.").env(&["TABYARD_AGENT_OUTPUT_PRICE"]);

pub(crate) static VISION_PROVIDER: Setting<VisionProvider> = Setting::new(
    "vision.provider",
    "Where `browser_analyze` asks unless a call says. By default `local_vision` if that has an address, else the agent's API.",
)
.env(&["TABYARD_VISION_PROVIDER"]);
pub(crate) static VISION_MODEL: Setting<String> =
    Setting::new("vision.model", "The model that it asks, if not the agent's.").env(&["TABYARD_VISION_MODEL"]);
pub(crate) static LOCAL_URL: Setting<Url> =
    Setting::new("vision.local_url", "The OpenAI-compatible API of `local_vision`. It is never sent `agent.api_key`.")
        .env(&["TABYARD_VISION_LOCAL_URL"]);
pub(crate) static LOCAL_KEY: Setting<Secret> =
    Setting::new("vision.local_key", "Its key, if it needs one.").env(&["TABYARD_VISION_LOCAL_KEY"]);

tabyard_core::register_settings!(
    MODEL,
    BASE_URL,
    API_KEY,
    API,
    ANTHROPIC_URL,
    ANTHROPIC_KEY,
    GEMINI_URL,
    GEMINI_KEY,
    DEEPSEEK_URL,
    DEEPSEEK_KEY,
    MISTRAL_URL,
    MISTRAL_KEY,
    OPENROUTER_URL,
    OPENROUTER_KEY,
    OLLAMA_URL,
    TOOL_CALLS,
    ANSWER_TOKENS,
    PAGE_CHARS,
    TIMEOUT,
    LEAST_TIME,
    MAX_STEPS,
    MAX_TOKENS,
    DAILY_STEPS,
    MAX_RUNS,
    RUNS_PER_USER,
    INPUT_PRICE,
    CACHED_PRICE,
    OUTPUT_PRICE,
    VISION_PROVIDER,
    VISION_MODEL,
    LOCAL_URL,
    LOCAL_KEY,
);

/// What bounds a run, and what it costs.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) page_chars: usize,
    pub(crate) timeout: Duration,
    least_time: Duration,
    pub(crate) steps: u32,
    pub(crate) tokens: u64,
    pub(crate) daily_steps: u32,
    pub(crate) runs: usize,
    pub(crate) runs_per_user: usize,
    prices: Option<Prices>,
}

/// For a million tokens each.
#[derive(Debug, Clone, Copy)]
struct Prices {
    input: Price,
    cached: Price,
    output: Price,
}

impl Limits {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        let is_priced = config.is_set(&INPUT_PRICE) || config.is_set(&OUTPUT_PRICE);
        let prices = || {
            let (input, output) = (config.require(&INPUT_PRICE)?, config.require(&OUTPUT_PRICE)?);
            Ok(Prices { input, cached: config.get(&CACHED_PRICE)?.unwrap_or(input), output })
        };
        Ok(Self {
            page_chars: config.require(&PAGE_CHARS)?.get().into(),
            timeout: config.require(&TIMEOUT)?,
            least_time: config.require(&LEAST_TIME)?,
            steps: config.require(&MAX_STEPS)?.get(),
            tokens: config.require(&MAX_TOKENS)?.get().into(),
            daily_steps: config.require(&DAILY_STEPS)?.get(),
            runs: config.require(&MAX_RUNS)?.get().into(),
            runs_per_user: config.require(&RUNS_PER_USER)?.get().into(),
            prices: is_priced.then(prices).transpose()?,
        })
    }

    pub(crate) fn time_left(&self, queued_for: Duration) -> Duration {
        self.timeout.saturating_sub(queued_for).max(self.least_time.min(self.timeout))
    }

    pub(crate) fn cost(&self, usage: Usage) -> Option<f64> {
        let Prices { input, cached, output } = self.prices?;
        let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens);
        let items = [(fresh, input), (usage.cached_tokens, cached), (usage.output_tokens, output)];
        Some(items.into_iter().map(|(tokens, Price(price))| tokens as f64 * price).sum::<f64>() / 1e6)
    }
}

#[derive(Debug, Clone, Copy)]
struct Price(f64);

impl SettingValue for Price {
    fn expected() -> String {
        "a number such as 2.5".to_owned()
    }

    fn parse(raw: &Value) -> Option<Self> {
        String::parse(raw)?.parse().ok().filter(|price: &f64| price.is_finite() && *price >= 0.0).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_in_the_queue_counts_but_leaves_half_a_minute() {
        let left =
            |config: Config, queued| Limits::read(&config).unwrap().time_left(Duration::from_secs(queued)).as_secs();
        assert_eq!([0, 100, 580, 9000].map(|queued| left(Config::new(), queued)), [600, 500, 30, 30]);
        assert_eq!(left(Config::new().set("agent.timeout", 10), 9000), 10);
    }
}
