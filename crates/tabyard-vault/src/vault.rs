//! A store, with the prompt that asks its owner.

use std::fmt;
use std::time::Duration;

use tabyard_core::policy::Origin;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret};

use crate::prompt::{LoopbackPage, nobody_to_ask};
use crate::settings::{OPENER, PROMPT, PromptName, STORE, StoreName};
use crate::store::read_only;
use crate::{Bitwarden, FileStore, Item, Kind, Lock, OnePassword, Part, Prompt, Question, Store, Summary, Terminal};

const PERSONS_TIME: Duration = Duration::from_secs(120);

/// What `browser_vault` works with.
pub struct Vault {
    store: Box<dyn Store>,
    prompt: Option<Box<dyn Prompt>>,
}

impl Vault {
    /// A vault without a prompt, so that it can ask nobody.
    pub fn new(store: impl Store) -> Self {
        Self { store: Box::new(store), prompt: None }
    }

    /// The store and prompt that the settings name.
    pub fn from_config(config: &Config) -> Result<Self> {
        let vault = match config.require(&STORE)? {
            StoreName::File => Self::new(FileStore::from_config(config)?),
            StoreName::Bitwarden => Self::new(Bitwarden::from_config(config)?),
            StoreName::OnePassword => Self::new(OnePassword::from_config(config)?),
        };
        let opener = config.get(&OPENER)?.map(|program| LoopbackPage::opened_by(program.0));
        Ok(match config.require(&PROMPT)? {
            PromptName::None => vault,
            PromptName::Terminal => vault.with_prompt(Terminal::default()),
            PromptName::Page => vault.with_prompt(opener.unwrap_or_default()),
        })
    }

    /// Asks the person through this.
    #[must_use]
    pub fn with_prompt(self, prompt: impl Prompt) -> Self {
        Self { prompt: Some(Box::new(prompt)), ..self }
    }

    /// Where its items are.
    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// Asks for the store's passphrase, unless it is open.
    pub async fn unlock(&self) -> Result<()> {
        let passphrase = match self.store.lock().await? {
            Lock::Open => return Ok(()),
            Lock::Locked => {
                let [passphrase] = self.ask(Question::new("Unlock the vault").masked("Passphrase")).await?;
                passphrase
            }
            Lock::New => {
                let question =
                    Question::new("Choose a passphrase for the new vault").masked("Passphrase").masked("Once more");
                let [passphrase, again] = self.ask(question).await?;
                (passphrase == again)
                    .then_some(passphrase)
                    .ok_or_else(|| Error::invalid("The two passphrases differ", "Try again"))?
            }
        };
        self.store.unlock(passphrase).await
    }

    /// Refuses at once what [`save_login`](Self::save_login) could never do.
    pub(crate) fn check_saving(&self) -> Result<()> {
        self.store.is_writable().then_some(()).ok_or_else(read_only)?;
        self.prompt().map(drop)
    }

    pub(crate) async fn save_login(&self, origin: Origin, label: &str) -> Result<Summary> {
        self.unlock().await?;
        let question = Question::new(format!("Save a login for {origin}")).plain("Username").masked("Password");
        let [username, password, key] = self.ask(question.masked("Key for one-time codes (optional)")).await?;
        if password.expose().is_empty() {
            return Err(Error::new(ErrorCode::Blocked, "The user gave no password", "Ask them how to go on"));
        }
        let login = Item::new(Kind::Login, label, vec![origin]);
        self.store.save(login.with(Part::Username, username).with(Part::Password, password).with(Part::Code, key)).await
    }

    pub(crate) async fn item(&self, handle: &str) -> Result<Item> {
        self.store.get(handle).await?.ok_or_else(|| {
            Error::new(ErrorCode::NotFound, format!("No item has the handle `{handle}`"), "Use one from action=list")
        })
    }

    async fn ask<const N: usize>(&self, question: Question) -> Result<[Secret; N]> {
        let answers = tokio::time::timeout(PERSONS_TIME, self.prompt()?.ask(&question)).await.map_err(|_| {
            Error::new(ErrorCode::Timeout, "The user did not answer within two minutes", "Tell them, then call again")
        })?;
        answers?.try_into().map_err(|_| {
            Error::new(
                ErrorCode::ProviderError,
                "The prompt gave the wrong number of answers",
                "Report this to its author",
            )
        })
    }

    fn prompt(&self) -> Result<&dyn Prompt> {
        self.prompt.as_deref().ok_or_else(|| nobody_to_ask("`vault.prompt` is not set"))
    }
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vault").finish_non_exhaustive()
    }
}
