//! Features decide which backends a program has, and a setting picks among them:
//! `cargo run --example by_feature --features browserbase -- browserbase`.

use std::process::ExitCode;

use tabyard::{Browser, Config, Registry};

#[tokio::main]
async fn main() -> ExitCode {
    println!("This build has: {}", Registry::linked().ids().join(", "));
    let provider = std::env::args().nth(1).unwrap_or_else(|| "auto".to_owned());
    match async { Browser::from_config(&Config::from_env()?.set("provider", provider)).await }.await {
        Ok(browser) => {
            println!("`{}` is ready, with {:?}", browser.provider(), browser.capabilities().features());
            ExitCode::SUCCESS
        }
        // Nothing takes the place of a provider that is missing or not ready.
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
