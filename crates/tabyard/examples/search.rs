//! Searches a site that has a field `#search` and a button Go: `cargo run --example search -- URL`.

use tabyard_core::{Browser, Result};
use tabyard_local::LocalBackend;

#[tokio::main]
async fn main() -> Result<()> {
    let browser = Browser::new(LocalBackend::default());
    browser.navigate(&std::env::args().nth(1).unwrap_or("localhost:3000".into())).await?;
    browser.fill("#search", "teapot").await?;
    browser.click("text=Go").await?;
    println!("{}", browser.snapshot().await?);
    browser.close().await
}
