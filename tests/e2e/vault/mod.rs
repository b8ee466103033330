//! Signing in and paying without the model seeing the values.

mod command;
mod filling;
mod managers;
mod prompts;
mod refusals;
pub(crate) mod scripts;
mod signing_in;

use serde_json::{Value, json};
use tabyard::vault::{Item, Kind, Part, Store, Summary, Vault};
use tabyard::{Result, async_trait};

use crate::support::{Agent, Home, run_with_input};

const PASSPHRASE: &str = "canary passphrase";
/// It reads differently in each encoding.
pub(crate) const PASSWORD: &str = "canary &\"ä/+?7";
const CODE_KEY: &str = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";
const LOGIN_FORM: &str = "<form onsubmit='return false'><label>Email <input id=user></label>
    <label>Password <input id=pass type=password oninput='tell(`filled`)'></label><button>Sign in</button></form>";

/// A host's own store. Each item's handle is its kind.
struct Given(Vec<Item>);

#[async_trait]
impl Store for Given {
    async fn list(&self) -> Result<Vec<Summary>> {
        Ok(self.0.iter().map(|item| item.summary.clone()).collect())
    }

    async fn get(&self, handle: &str) -> Result<Option<Item>> {
        Ok(self.0.iter().find(|item| item.summary.handle == handle).cloned())
    }
}

/// Gives the agent a login, a card and an address for these origins.
pub(crate) fn provide(agent: &mut Agent, origins: &[String]) {
    let item = |kind: Kind, values: &[(Part, &str)]| {
        let mut item = Item::new(kind, "", origins.iter().map(|origin| origin.parse().unwrap()).collect());
        item.summary.handle = kind.to_string();
        values.iter().fold(item, |item, (part, value)| item.with(*part, *value))
    };
    let name = (Part::Name, "Ada Byron");
    let items = vec![
        item(Kind::Login, &[(Part::Username, "ada"), (Part::Password, PASSWORD), (Part::Code, CODE_KEY)]),
        item(
            Kind::Card,
            &[name, (Part::Number, "4242 4242 4242 4242"), (Part::Expiry, "3/2029"), (Part::SecurityCode, "737")],
        ),
        item(Kind::Address, &[name, (Part::Street, "1 Loop Road"), (Part::PostalCode, "8001"), (Part::Country, "CH")]),
    ];
    agent.tools = Vault::new(Given(items)).install(agent.tools.clone());
}

async fn agent_with_items() -> Agent {
    let mut agent = Agent::new().await;
    let home = agent.site.home.clone();
    provide(&mut agent, &[home]);
    agent
}

fn fill(handle: &str) -> Value {
    json!({ "action": "fill", "handle": handle })
}

/// Runs `tabyard vault`, and gives its exit code and words.
async fn vault(home: &Home, words: &[&str], input: &str) -> (i32, String) {
    let mut command = home.tabyard(&[&["vault"], words].concat());
    run_with_input(command.env("TABYARD_VAULT_PASSPHRASE", PASSPHRASE), input).await
}

/// Saves a login with one-time codes as a person would, under the handle `site`.
pub(crate) async fn save_login(home: &Home, origin: &str, [username, password, key]: [&str; 3]) {
    let words =
        ["add", "--origin", origin, "--label", "site", "--username", username, "--password-stdin", "--totp-stdin"];
    let (code, said) = vault(home, &words, &format!("{password}\r\n{key}\n")).await;
    assert_eq!((code, said), (0, format!("Saved handle=site login \"site\" {origin}\n")));
}

/// `tabyard mcp`, which can open the vault that [`save_login`] wrote.
pub(crate) fn mcp(home: &Home) -> tokio::process::Command {
    let mut command = home.tabyard(&["mcp"]);
    command.env("TABYARD_VAULT_PASSPHRASE", PASSPHRASE);
    command
}

/// The codes that a site takes now: this half minute's and the last one's.
pub(crate) fn codes(key: &str) -> [String; 2] {
    let totp = totp_rs::Builder::new().with_secret(totp_rs::Secret::try_from_base32(key).unwrap()).build_noncompliant();
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    [now, now - 30].map(|time| totp.generate(time).to_string())
}
