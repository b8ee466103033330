//! Prints a page's snapshot: `cargo run --example minimal -- URL`.

#[tokio::main]
async fn main() -> tabyard::Result<()> {
    let browser = tabyard::Browser::from_env().await?;
    browser.navigate(&std::env::args().nth(1).unwrap_or_default()).await?;
    println!("{}", browser.snapshot().await?);
    browser.close().await
}
