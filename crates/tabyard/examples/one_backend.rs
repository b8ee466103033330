//! Reads a page as Markdown with only `tabyard-core` and `tabyard-local`: `cargo run --example one_backend -- URL`.
//! No setting can make it use another backend.

use tabyard_core::{Browser, Config, Result};
use tabyard_local::LocalBackend;

#[tokio::main]
async fn main() -> Result<()> {
    let config = Config::from_env()?;
    let browser = Browser::with_config(LocalBackend::from_config(&config)?, &config)?;
    browser.navigate(&std::env::args().nth(1).unwrap_or_default()).await?;
    println!("{}", browser.markdown().await?);
    browser.close().await
}
