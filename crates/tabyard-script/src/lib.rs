//! Tools that run a model's own script, so that ten steps cost one turn. Linking this crate adds them to every
//! [`Toolbox`](tabyard_tools::Toolbox), each off until its setting is on.
//!
//! | feature | tool | setting |
//! |---|---|---|
//! | `python` | `browser_exec`: a fresh `python3`, with no sandbox | `allow_exec` |
//! | `javascript` | `browser_execute`: embedded QuickJS, with raw CDP | `developer_mode` |
//!
//! ```no_run,standalone_crate
//! use tabyard_script as _;
//!
//! # async fn run() -> tabyard_core::Result<()> {
//! let config = tabyard_core::Config::from_env()?.set("allow_exec", true);
//! let code = "goto_url('localhost:3000')\nprint(page_info()['title'])";
//! let toolbox = tabyard_tools::Toolbox::from_config(config).await?;
//! println!("{}", toolbox.call("browser_exec", serde_json::json!({ "code": code })).await.text);
//! # Ok(())
//! # }
//! ```

#![cfg(any(feature = "javascript", feature = "python"))]

#[cfg(feature = "javascript")]
mod javascript;
#[cfg(feature = "python")]
mod python;
mod transcript;
mod workspace;

use tabyard_core::{Error, Result};

const MAX_CODE_BYTES: usize = 1 << 20;

fn check_code(code: &str) -> Result<()> {
    if code.trim().is_empty() {
        return Err(Error::invalid("`code` is empty", "Give the script to run"));
    }
    if code.len() > MAX_CODE_BYTES {
        return Err(Error::invalid("`code` is longer than 1 MiB", "Put the rest in a file in the workspace"));
    }
    Ok(())
}
