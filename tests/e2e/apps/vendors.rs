//! The vendors' own SDKs and commands, as far as they work without an account.

use serde_json::{Value, json};
use tabyard::ErrorCode;
use tabyard::vault::{Bitwarden, Store};

use super::installed;
use crate::agent::providers::work_with;
use crate::stand_in::models::Provider;
use crate::support::{Home, Shell, assert_has, quiet, run};
use crate::vendor_examples::Vendor;

async fn assert_fit_the_sdks(shell: &Shell, requests: Value) {
    std::fs::write(shell.0.path("requests.json"), requests.to_string()).unwrap();
    let (code, said) = run(shell.python_in("sdks", "tests/apps/check_requests.py").arg("requests.json")).await;
    assert_eq!(code, 0, "{said}");
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn the_agents_requests_fit_each_sdks_types() {
    let mut requests = Vec::new();
    for (provider, sdk) in [
        (Provider::OpenAi, "responses"),
        (Provider::Anthropic, "anthropic"),
        (Provider::Gemini, "gemini"),
        (Provider::Mistral, "mistral"),
        (Provider::Ollama, "chat"),
    ] {
        requests.extend(work_with(provider).await.into_iter().map(|(_, body)| json!([sdk, body])));
    }
    assert_fit_the_sdks(&Shell::new(), requests.into()).await;
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn each_python_example_drives_a_page_through_its_sdk() {
    let (shell, mut requests) = (Shell::new(), Vec::new());
    for (vendor, sdk) in
        [(Vendor::Anthropic, "anthropic_beta"), (Vendor::OpenAi, "responses"), (Vendor::Gemini, "gemini")]
    {
        requests.extend(vendor.run_example("sdks").await.into_iter().map(|body| json!([sdk, body])));
    }
    assert_fit_the_sdks(&shell, requests.into()).await;
}

/// Without a server it can only be logged out. It has then still read each command and its options.
#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn the_real_bw_takes_our_commands_and_says_that_it_is_logged_out() {
    let (home, bw) = (Home::new(), installed("bw/node_modules/.bin/bw"));
    let script = format!("export BITWARDENCLI_APPDATA_DIR={:?}; exec {bw:?} \"$@\"", home.path("bw"));
    let config = quiet().set("vault.program", home.script("manager", &script).await);
    for syncs in [true, false] {
        let store = Bitwarden::from_config(&config.clone().set("vault.bitwarden_sync", syncs)).unwrap();
        let errors = [
            store.list().await.err(),
            store.get("a").await.err(),
            store.lock().await.err(),
            store.unlock("a".into()).await.err(),
        ];
        for error in errors.map(Option::unwrap) {
            assert_eq!(error.code(), ErrorCode::Unavailable, "{error}");
            assert_has(error.hint(), "`bw login`");
        }
    }
}
