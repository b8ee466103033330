//! A browser for AI agents, through one interface, wherever that browser runs.
//!
//! ```no_run,standalone_crate
//! # async fn visit() -> tabyard::Result<()> {
//! let browser = tabyard::Browser::from_env().await?;
//! browser.navigate("localhost:3000").await?;
//! println!("{}", browser.snapshot().await?);
//! browser.click("@e5").await?;
//! browser.close().await
//! # }
//! ```
//!
//! This crate is `tabyard-core` with a cargo feature for each other crate. Naming a backend here is
//! what links it, and so registers it.
//!
//! | feature | default | adds |
//! |---|---|---|
//! | `local` | yes | the backend that launches Chromium on this machine |
//! | `cdp` | yes | the backend that attaches to a running browser |
//! | `browser_use` | no | the backend that gets its browsers from Browser Use Cloud |
//! | `browserbase` | no | the backend that gets its browsers from Browserbase |
//! | `camofox` | no | the backend that drives a Camofox server |
//! | `controller` | no | the backend whose browser dials in from another machine, and the side that dials |
//! | `firecrawl` | no | the backend that gets its browsers from Firecrawl |
//! | `grid` | no | the backend that gets its browsers from a Selenium Grid |
//! | `firefox` | no | the backend that launches Firefox on this machine |
//! | `lightpanda` | no | the backend that launches Lightpanda on this machine |
//! | `real_profile` | no | `use_real_profile` for `local`: a copy of the person's own profile. It builds SQLite |
//! | `relay` | no | the backend that shares a person's own browser through an extension, and its server |
//! | `tools` | no | the tools for a model: definitions, calls and replies |
//! | `host` | no | those tools on a private socket, for callers who come and go |
//! | `javascript` | no | the tool `browser_execute`. It builds QuickJS |
//! | `python` | no | the tool `browser_exec` |
//! | `vault` | no | the tool `browser_vault`, and its stores |
//! | `agent` | no | the model loop, and the tools `browser_agent` and `browser_analyze` |
//! | `toolsets` | no | adapters for the browser and computer tools of Anthropic, OpenAI and Gemini |
//! | `flow` | no | traces, flows and their replay, and the tools `browser_assert`, `browser_flow` and `browser_trace` |
//! | `live` | no | the page on which a person watches a session and takes control |

#[cfg(feature = "agent")]
pub use tabyard_agent as agent;
#[cfg(feature = "browser_use")]
pub use tabyard_browser_use as browser_use;
#[cfg(feature = "browserbase")]
pub use tabyard_browserbase as browserbase;
#[cfg(feature = "camofox")]
pub use tabyard_camofox as camofox;
#[cfg(feature = "cdp")]
pub use tabyard_cdp as cdp;
#[cfg(feature = "controller")]
pub use tabyard_controller as controller;
pub use tabyard_core::*;
#[cfg(feature = "firecrawl")]
pub use tabyard_firecrawl as firecrawl;
#[cfg(feature = "firefox")]
pub use tabyard_firefox as firefox;
#[cfg(feature = "flow")]
pub use tabyard_flow as flow;
#[cfg(feature = "grid")]
pub use tabyard_grid as grid;
#[cfg(feature = "host")]
pub use tabyard_host as host;
#[cfg(feature = "lightpanda")]
pub use tabyard_lightpanda as lightpanda;
#[cfg(feature = "live")]
pub use tabyard_live as live;
#[cfg(feature = "local")]
pub use tabyard_local as local;
#[cfg(feature = "relay")]
pub use tabyard_relay as relay;
#[cfg(any(feature = "javascript", feature = "python"))]
pub use tabyard_script as script;
#[cfg(feature = "tools")]
pub use tabyard_tools as tools;
#[cfg(feature = "toolsets")]
pub use tabyard_toolsets as toolsets;
#[cfg(feature = "vault")]
pub use tabyard_vault as vault;
