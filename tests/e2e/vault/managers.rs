//! Bitwarden and 1Password. Neither can be signed in to without an account, so scripts stand in for their commands.
//! They behave as a free account's `bw`, and as an `op` whose `whoami` fails while it is open.

use serde_json::{Value, json};
use tabyard::vault::{Bitwarden, OnePassword, Prompt, Question, Store, Vault};
use tabyard::{ErrorCode, Result, Secret, async_trait};

use super::{CODE_KEY, PASSPHRASE, PASSWORD, fill};
use crate::support::{Agent, Home, assert_has, assert_lacks, quiet};

const BW: &str = r#"case "$1:$BW_SESSION" in
    unlock:*) [ "$BW_PASSWORD" = "canary passphrase" ] && echo canary-session ;;
    status:canary-session) echo '{"status": "unlocked"}' ;;
    status:*) echo '{"status": "locked"}' ;;
    sync:*) cp item copy ;;
    list:canary-session) echo "[$(cat copy)]" ;;
    get:canary-session) [ "$2" = item ] && cat copy || { echo 'Premium status is required to use this feature.' >&2; exit 1; } ;;
    *) echo 'Vault is locked.' >&2; exit 1 ;;
esac"#;
const OP: &str = r#"case "$1 $2:$OP_SESSION_ACME" in
    signin*) read -r given; [ "$given" = "canary passphrase" ] && echo 'export OP_SESSION_ACME="canary-session"' ;;
    "vault list:canary-session") echo '[]' ;;
    "item list:canary-session") [ -e item ] && echo "[$(cat item)]" || { echo '[ERROR] no such host' >&2; exit 1; } ;;
    "item get:canary-session") [ "$4 $5" = "--vault v1" ] && if [ "$6" = --otp ]; then echo 654321; else cat item; fi ;;
    *) echo '[ERROR] You are not currently signed in.' >&2; exit 1 ;;
esac"#;

struct Person;

#[async_trait]
impl Prompt for Person {
    async fn ask(&self, _: &Question) -> Result<Vec<Secret>> {
        Ok(vec![PASSPHRASE.into()])
    }
}

async fn sign_in<S: Store>(
    agent: &mut Agent,
    open: fn(&tabyard::Config) -> Result<S>,
    script: &str,
    item: Value,
    handle: &str,
) {
    let home = Home::new();
    std::fs::write(home.path("item"), item.to_string()).unwrap();
    let program = home
        .script(
            "manager",
            &format!("cd \"${{0%/*}}\"; echo() {{ printf '%s\\n' \"$*\"; }}; echo \"$*\" >> arguments\n{script}"),
        )
        .await;
    let store = open(&quiet().set("vault.program", program)).unwrap();
    agent.tools = Vault::new(store).with_prompt(Person).install(agent.tools.clone());
    let form =
        "<input type=password oninput='tell(value.length)'><input name=otp oninput='tell(`code` + value.length)'>";
    agent.open(form.replace("tell(", &format!("tell(`{handle}-` + ")).as_str()).await;

    assert_has(&agent.fails(ErrorCode::Unavailable, "vault", fill(handle)).await, "is locked");
    agent.ok("vault", json!({ "action": "unlock" })).await;
    assert_eq!(
        agent.ok("vault", json!({ "action": "list" })).await,
        format!("handle={handle} login \"Tea\" {}", agent.site.home)
    );
    agent.ok("vault", fill(handle)).await;
    agent.ok("vault", json!({ "action": "enter_code", "handle": handle })).await;
    agent.site.told(&format!("{handle}-{}", PASSWORD.chars().count())).await;
    agent.site.told(&format!("{handle}-code6")).await;
    agent.fails(ErrorCode::NotFound, "vault", fill("--help")).await;
    agent.fails(ErrorCode::Unsupported, "vault", json!({ "action": "save_login" })).await;
    // An open store asks for no passphrase, and its other failures are not told as a lock.
    agent.ok("vault", json!({ "action": "unlock" })).await;
    std::fs::remove_file(home.path("item")).unwrap();
    agent.fails(ErrorCode::ProviderError, "vault", json!({ "action": "list" })).await;
    let arguments = std::fs::read_to_string(home.path("arguments")).unwrap();
    ["canary", "--help"].iter().for_each(|text| assert_lacks(&arguments, text));
    assert_eq!(arguments.lines().filter(|line| line.starts_with("unlock") || line.starts_with("signin")).count(), 1);
}

#[tokio::test]
async fn each_manager_is_unlocked_and_read_with_no_secret_in_its_arguments() {
    let mut agent = Agent::new().await;
    let url = format!("{}/sign-in", agent.site.home);
    let uris = json!([{ "uri": url, "match": null }, { "uri": "https://never.example", "match": 5 }]);
    let login = json!({ "username": "ada", "password": PASSWORD, "totp": CODE_KEY, "uris": uris });
    sign_in(
        &mut agent,
        Bitwarden::from_config,
        BW,
        json!({ "id": "i1", "name": "Tea", "type": 1, "login": login }),
        "i1",
    )
    .await;

    let fields = json!([{ "id": "password", "purpose": "PASSWORD", "value": PASSWORD }, { "type": "OTP", "value": "canary-seed" }]);
    let item = json!({ "id": "i1", "title": "Tea", "category": "LOGIN", "vault": { "id": "v1" }, "urls": [{ "href": url }], "fields": fields });
    sign_in(&mut agent, OnePassword::from_config, OP, item, "v1:i1").await;
}
