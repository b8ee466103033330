//! Orders from a small bundled shop. Given a URL, prints that page's snapshot instead.

mod shop;

use std::process::ExitCode;

use tabyard::Browser;
use tabyard::outcome::Snapshot;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SCREENSHOT: &str = "tabyard-demo.png";

#[tokio::main]
async fn main() -> ExitCode {
    match run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> Result<()> {
    let browser = Browser::from_env().await?;
    match std::env::args().nth(1) {
        Some(url) => {
            browser.navigate(&url).await?;
            println!("{}", browser.snapshot().await?);
        }
        None => order(&browser).await?,
    }
    Ok(browser.close().await?)
}

async fn order(browser: &Browser) -> Result<()> {
    let shop = shop::Shop::open().await?;
    println!("> navigate {}", shop.url);
    browser.navigate(&shop.url).await?;
    let page = browser.snapshot().await?;
    println!("> snapshot\n{page}");

    let click = async |name: &str| -> Result<()> {
        let element = find(&page, name)?;
        println!("> click {element} ({name})");
        Ok(browser.click(&element).await.map(drop)?)
    };
    click("Add Teapot").await?;
    for (name, text) in
        [("Email", "buyer@example.test"), ("Address", "1 Loop Road, Zürich"), ("Card number", "4242424242424242")]
    {
        let field = find(&page, name)?;
        println!("> fill {field} ({name})");
        browser.fill(&field, text).await?;
    }
    let delivery = find(&page, "Delivery")?;
    println!("> select {delivery} (Delivery)");
    browser.select(&delivery, "Express").await?;
    click("Accept terms").await?;
    click("Place order").await?;

    println!("> snapshot\n{}", browser.snapshot().await?);
    std::fs::write(SCREENSHOT, browser.screenshot().await?.bytes)?;
    println!("> screenshot {SCREENSHOT}");
    println!("The shop received {:?}", shop.orders().pop().ok_or("the shop received no order")?);
    Ok(())
}

/// The ref of the element with this name, found as a model would find it.
fn find(page: &Snapshot, name: &str) -> Result<String> {
    let mut named = page.outline.lines().filter(|line| line.contains(&format!("\"{name}\"")));
    let reference = named.find_map(|line| line.split_once("[ref=")?.1.split_once(']'));
    Ok(format!("@{}", reference.ok_or(format!("the snapshot has no ref for {name}"))?.0))
}
