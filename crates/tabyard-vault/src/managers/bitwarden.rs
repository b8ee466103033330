//! Bitwarden's `bw`.

use serde_json::Value;
use tabyard_core::policy::Origin;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret, async_trait};
use tokio::sync::RwLock;

use super::{Manager, is_id};
use crate::settings::{BITWARDEN_SESSION, BITWARDEN_SYNC};
use crate::store::locked;
use crate::totp::Generator;
use crate::{Item, Kind, Lock, Part, Store, Summary};

/// An address's `match` that makes it a pattern, or says never to use it.
const NO_ORIGIN: [u64; 2] = [4, 5];
const PARTS: [(&str, Part); 17] = [
    ("/login/username", Part::Username),
    ("/login/password", Part::Password),
    ("/login/totp", Part::Code),
    ("/card/cardholderName", Part::Name),
    ("/card/number", Part::Number),
    ("/card/code", Part::SecurityCode),
    ("/identity/firstName", Part::GivenName),
    ("/identity/lastName", Part::FamilyName),
    ("/identity/company", Part::Organization),
    ("/identity/address1", Part::Street),
    ("/identity/address2", Part::Street2),
    ("/identity/city", Part::City),
    ("/identity/state", Part::Region),
    ("/identity/postalCode", Part::PostalCode),
    ("/identity/country", Part::Country),
    ("/identity/email", Part::Email),
    ("/identity/phone", Part::Phone),
];

/// The items of the account that `bw` is logged in to. A custom field named `origin` adds an origin to one.
#[derive(Debug)]
pub struct Bitwarden {
    manager: Manager,
    session: RwLock<Secret>,
    syncs: bool,
}

impl Bitwarden {
    /// With the program and session key that the settings give.
    pub fn from_config(config: &Config) -> Result<Self> {
        let session = config.get(&BITWARDEN_SESSION)?.unwrap_or_default();
        let (manager, syncs) = (Manager::from_config(config, "bw")?, config.require(&BITWARDEN_SYNC)?);
        Ok(Self { manager, session: RwLock::new(session), syncs })
    }

    /// `bw` reads only its own copy, and a stale password can lock an account.
    async fn sync(&self) -> Result<()> {
        if !self.syncs {
            return Ok(());
        }
        self.require(&["sync"], None).await.map(drop).map_err(|error| match error.code() {
            ErrorCode::ProviderError => {
                let hint = "Have the user check the way to its server, or set `vault.bitwarden_sync` to false to use its last copy";
                Error::new(error.code(), error.message(), hint)
            }
            _ => error,
        })
    }

    /// `None` if there is no such thing.
    async fn ask(&self, words: &[&str], password: Option<&Secret>) -> Result<Option<Secret>> {
        let (session, yes) = (self.session.read().await.clone(), "true".into());
        let mut variables = vec![("BW_NOINTERACTION", &yes), ("BW_SESSION", &session)];
        variables.extend(password.map(|password| ("BW_PASSWORD", password)));
        match self.manager.run(words, &variables, None).await? {
            Ok(printed) => Ok(Some(printed)),
            Err(complaint) if complaint.starts_with("Not found") => Ok(None),
            Err(complaint) if complaint.contains("is locked") => Err(locked("Bitwarden", "BW_SESSION")),
            Err(complaint) if complaint.contains("not logged in") => Err(logged_out()),
            Err(complaint) => Err(self.manager.failure(&complaint)),
        }
    }

    async fn require(&self, words: &[&str], password: Option<&Secret>) -> Result<Secret> {
        self.ask(words, password).await?.ok_or_else(|| self.manager.failure("Not found"))
    }
}

#[async_trait]
impl Store for Bitwarden {
    async fn list(&self) -> Result<Vec<Summary>> {
        self.sync().await?;
        let items: Vec<Value> = self.manager.parse(&self.require(&["list", "items"], None).await?)?;
        Ok(items.iter().filter_map(read_item).map(|item| item.summary).collect())
    }

    async fn get(&self, handle: &str) -> Result<Option<Item>> {
        if !is_id(handle) {
            return Ok(None);
        }
        self.sync().await?;
        let printed = self.ask(&["get", "item", handle], None).await?;
        let found: Option<Value> = printed.map(|printed| self.manager.parse(&printed)).transpose()?;
        Ok(found.as_ref().and_then(read_item).filter(|item| item.summary.handle == handle))
    }

    /// `bw` gives codes only to paying accounts, so it is asked only about a key of its own kind, such as Steam's.
    async fn code(&self, login: &Item) -> Result<Secret> {
        match Generator::read(login.get(Part::Code).map_or("", Secret::expose)) {
            Ok(generator) => Ok(generator.current().await),
            Err(_) => self.require(&["get", "totp", &login.summary.handle], None).await,
        }
    }

    fn how_to_add_origin(&self, item: &Summary, origin: &Origin) -> String {
        let place = if item.kind == Kind::Login { "a website (URI)" } else { "a custom field named origin" };
        format!("add {origin} to the item in Bitwarden, as {place}")
    }

    async fn lock(&self) -> Result<Lock> {
        match self.manager.parse::<Value>(&self.require(&["status"], None).await?)?["status"].as_str() {
            Some("unlocked") => Ok(Lock::Open),
            Some("locked") => Ok(Lock::Locked),
            _ => Err(logged_out()),
        }
    }

    async fn unlock(&self, passphrase: Secret) -> Result<()> {
        let session = self.require(&["unlock", "--raw", "--passwordenv", "BW_PASSWORD"], Some(&passphrase)).await?;
        *self.session.write().await = session;
        Ok(())
    }
}

fn logged_out() -> Error {
    Error::new(ErrorCode::Unavailable, "Bitwarden is not logged in", "Have the user run `bw login`")
}

/// Leaves out an item that is archived or in the trash, or whose owner wants to be asked for the master password.
fn read_item(found: &Value) -> Option<Item> {
    let is_in_use = found["reprompt"] != 1 && found["archivedDate"].is_null() && found["deletedDate"].is_null();
    let kind = match found["type"].as_u64().filter(|_| is_in_use)? {
        1 => Kind::Login,
        3 => Kind::Card,
        4 => Kind::Address,
        _ => return None,
    };
    let text = |pointer| found.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let list = |pointer| found.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
    let uris =
        list("/login/uris").filter(|uri| !NO_ORIGIN.iter().any(|way| uri["match"] == *way)).map(|uri| &uri["uri"]);
    let is_origin =
        |field: &&Value| field["name"].as_str().is_some_and(|name| name.trim().eq_ignore_ascii_case("origin"));
    let addresses =
        uris.chain(list("/fields").filter(is_origin).map(|field| &field["value"])).filter_map(Value::as_str);
    let item = Item::new(kind, text("/name"), crate::item::origins_among(addresses));
    let mut item = PARTS.iter().fold(item, |item, (pointer, part)| item.with(*part, text(pointer)));
    if kind == Kind::Card {
        item = item.with(Part::Expiry, format!("{}/{}", text("/card/expMonth"), text("/card/expYear")));
    }
    item.summary.handle = text("/id").to_owned();
    (is_id(&item.summary.handle) && !item.summary.origins.is_empty()).then_some(item)
}
