//! 1Password's `op`, version 2.

use std::collections::BTreeMap;

use serde_json::Value;
use tabyard_core::policy::Origin;
use tabyard_core::{Config, Result, Secret, async_trait};
use tokio::sync::RwLock;

use super::{CommandOutput, Manager, is_id};
use crate::item::origins_among;
use crate::settings::ONEPASSWORD_TOKEN;
use crate::store::locked;
use crate::{Item, Kind, Lock, Part, Store, Summary};

const TOKEN: &str = "OP_SERVICE_ACCOUNT_TOKEN";
const SIGNED_OUT: [&str; 5] =
    ["not currently signed in", "not signed in", "session expired", "no active session", "invalid session token"];

/// The logins and cards that `op` can read. An item's websites are its origins.
#[derive(Debug)]
pub struct OnePassword {
    manager: Manager,
    variables: RwLock<BTreeMap<String, Secret>>,
}

impl OnePassword {
    /// With the program and service account that the settings give.
    pub fn from_config(config: &Config) -> Result<Self> {
        let variables = config.get(&ONEPASSWORD_TOKEN)?.map(|token| (TOKEN.to_owned(), token)).into_iter().collect();
        Ok(Self { manager: Manager::from_config(config, "op")?, variables: RwLock::new(variables) })
    }

    async fn run(&self, words: &[&str], input: Option<&Secret>) -> Result<CommandOutput> {
        let variables = self.variables.read().await;
        self.manager
            .run(words, &variables.iter().map(|(name, value)| (name.as_str(), value)).collect::<Vec<_>>(), input)
            .await
    }

    /// `None` if there is no such thing.
    async fn ask(&self, words: &[&str]) -> Result<Option<Secret>> {
        match self.run(words, None).await? {
            Ok(printed) => Ok(Some(printed)),
            Err(complaint) if ["isn't an item", "isn't a vault"].iter().any(|words| complaint.contains(words)) => {
                Ok(None)
            }
            Err(complaint) if means_locked(&complaint) => Err(locked("1Password", TOKEN)),
            Err(complaint) => Err(self.manager.failure(&complaint)),
        }
    }

    /// A handle names the vault too, which a service account must give.
    async fn ask_about(&self, handle: &str, options: &[&str]) -> Result<Option<Secret>> {
        let Some((vault, id)) = handle.split_once(':').filter(|(vault, id)| is_id(vault) && is_id(id)) else {
            return Ok(None);
        };
        self.ask(&[&["item", "get", id, "--vault", vault], options].concat()).await
    }
}

#[async_trait]
impl Store for OnePassword {
    async fn list(&self) -> Result<Vec<Summary>> {
        let printed = self.ask(&["item", "list", "--categories", "Login,Credit Card", "--format", "json"]).await?;
        let items: Vec<Value> = self.manager.parse(&printed.unwrap_or_default())?;
        Ok(items.iter().filter_map(read_item).map(|item| item.summary).collect())
    }

    async fn get(&self, handle: &str) -> Result<Option<Item>> {
        let printed = self.ask_about(handle, &["--format", "json"]).await?;
        let found: Option<Value> = printed.map(|printed| self.manager.parse(&printed)).transpose()?;
        Ok(found.as_ref().and_then(read_item).filter(|item| item.summary.handle == handle))
    }

    async fn code(&self, login: &Item) -> Result<Secret> {
        self.ask_about(&login.summary.handle, &["--otp"])
            .await?
            .ok_or_else(|| self.manager.failure("the item has gone"))
    }

    /// With the desktop app, `op whoami` fails while items can be read, so this reads something.
    async fn lock(&self) -> Result<Lock> {
        match self.run(&["vault", "list", "--format", "json"], None).await? {
            Ok(_) => Ok(Lock::Open),
            Err(complaint) if means_locked(&complaint) => Ok(Lock::Locked),
            Err(complaint) => Err(self.manager.failure(&complaint)),
        }
    }

    fn how_to_add_origin(&self, _: &Summary, origin: &Origin) -> String {
        format!("add {origin} to the item in 1Password, as a website")
    }

    /// Without `--raw` it prints a line for a shell, which names the variable for this account.
    async fn unlock(&self, passphrase: Secret) -> Result<()> {
        let printed =
            self.run(&["signin", "--force"], Some(&passphrase)).await?.map_err(|why| self.manager.failure(&why))?;
        let assignment =
            printed.expose().split_once("OP_SESSION_").and_then(|(_, rest)| rest.lines().next()?.split_once('='));
        let variable = |(account, token): (&str, &str)| {
            (format!("OP_SESSION_{account}"), token.trim_matches(['"', ';', ' ']).into())
        };
        self.variables.write().await.extend(assignment.map(variable));
        Ok(())
    }
}

fn means_locked(complaint: &str) -> bool {
    let complaint = complaint.to_lowercase();
    SIGNED_OUT.iter().any(|words| complaint.contains(words))
}

fn read_item(found: &Value) -> Option<Item> {
    let kind = match found["category"].as_str()? {
        "LOGIN" => Kind::Login,
        "CREDIT_CARD" => Kind::Card,
        _ => return None,
    };
    let list = |name| found[name].as_array().into_iter().flatten();
    let origins = origins_among(list("urls").filter_map(|url| url["href"].as_str()));
    let item = Item::new(kind, found["title"].as_str().unwrap_or_default(), origins);
    let values = list("fields").filter_map(|field| Some((part_of(field)?, field["value"].as_str()?)));
    let mut item = values.fold(item, |item, (part, value)| item.with(part, value));
    let ids = [found["vault"]["id"].as_str()?, found["id"].as_str()?];
    item.summary.handle = ids.join(":");
    (ids.into_iter().all(is_id) && !item.summary.origins.is_empty()).then_some(item)
}

fn part_of(field: &Value) -> Option<Part> {
    Some(match ["purpose", "type", "id"].map(|name| field[name].as_str().unwrap_or_default()) {
        ["USERNAME", ..] => Part::Username,
        ["PASSWORD", ..] => Part::Password,
        [_, "OTP", _] => Part::Code,
        [.., "cardholder"] => Part::Name,
        [.., "ccnum"] => Part::Number,
        [.., "cvv"] => Part::SecurityCode,
        [.., "expiry"] => Part::Expiry,
        _ => return None,
    })
}
