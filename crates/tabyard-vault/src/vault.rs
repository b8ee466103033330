//! A store, with the prompt that asks its owner.

use std::fmt;

use tabyard_core::policy::Origin;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret};

use crate::prompt::{LoopbackPage, PERSONS_TIME, nobody_to_ask, unanswered};
use crate::settings::{OPENER, PROMPT, PromptName, STORE, StoreName};
use crate::store::read_only;
use crate::{Bitwarden, FileStore, Item, Kind, Lock, OnePassword, Part, Prompt, Question, Store, Summary, Terminal};

/// What `browser_vault` works with.
pub struct Vault {
    store: Box<dyn Store>,
    prompt: Option<Asker>,
}

enum Asker {
    /// It can tell the person what came of their answer, and ask again.
    Page(LoopbackPage),
    Once(Box<dyn Prompt>),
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
        let opener = config.get(&OPENER)?.map(|program| program.0);
        Ok(match config.require(&PROMPT)? {
            PromptName::None => vault,
            PromptName::Terminal => vault.with_prompt(Terminal::default()),
            PromptName::Page => Self { prompt: Some(Asker::Page(LoopbackPage { opener })), ..vault },
        })
    }

    /// Asks the person through this.
    #[must_use]
    pub fn with_prompt(self, prompt: impl Prompt) -> Self {
        Self { prompt: Some(Asker::Once(Box::new(prompt))), ..self }
    }

    /// Where its items are.
    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// Asks for the store's passphrase, unless it is open.
    pub async fn unlock(&self) -> Result<()> {
        match self.store.lock().await? {
            Lock::Open => Ok(()),
            Lock::Locked => {
                let question = Question::new("Unlock the vault").masked("Passphrase");
                self.ask(question, "The vault is open.", |[passphrase]| self.store.unlock(passphrase)).await
            }
            Lock::New => {
                let question =
                    Question::new("Choose a passphrase for the new vault").masked("Passphrase").masked("Once more");
                let choose = |[passphrase, again]: [Secret; 2]| async move {
                    if passphrase != again {
                        return Err(Error::invalid("The two passphrases differ", "Type them again"));
                    }
                    self.store.unlock(passphrase).await
                };
                self.ask(question, "The vault will be made with this passphrase when its first item is saved.", choose)
                    .await
            }
        }
    }

    /// Refuses at once what [`save_login`](Self::save_login) could never do.
    pub(crate) fn check_saving(&self) -> Result<()> {
        self.store.is_writable().then_some(()).ok_or_else(read_only)?;
        self.prompt().map(drop)
    }

    pub(crate) async fn save_login(&self, origin: Origin, label: &str) -> Result<Summary> {
        self.unlock().await?;
        let question = Question::new(format!("Save a login for {origin}")).plain("Username").masked("Password");
        let login = &Item::new(Kind::Login, label, vec![origin]);
        let save = |[username, password, key]: [Secret; 3]| async move {
            if password.expose().is_empty() {
                return Err(Error::new(
                    ErrorCode::Blocked,
                    "No password was given, so nothing was saved",
                    "It needs one",
                ));
            }
            let login = login.clone().with(Part::Username, username).with(Part::Password, password);
            self.store.save(login.with(Part::Code, key)).await
        };
        self.ask(question.masked("Key for one-time codes (optional)"), "The login is saved.", save).await
    }

    pub(crate) async fn item(&self, handle: &str) -> Result<Item> {
        self.store.get(handle).await?.ok_or_else(|| {
            Error::new(ErrorCode::NotFound, format!("No item has the handle `{handle}`"), "Use one from action=list")
        })
    }

    /// Gives the person's answers to `take`.
    async fn ask<const N: usize, T, F: Future<Output = Result<T>>>(
        &self,
        question: Question,
        success: &'static str,
        take: impl Fn([Secret; N]) -> F,
    ) -> Result<T> {
        let take_all = |answers: Vec<Secret>| {
            let taking = answers.try_into().map(&take).map_err(|_| {
                let message = "The prompt gave the wrong number of answers";
                Error::new(ErrorCode::ProviderError, message, "Report this to its author")
            });
            async { taking?.await }
        };
        match self.prompt()? {
            Asker::Page(page) => page.ask(question, success, take_all).await,
            Asker::Once(prompt) => {
                take_all(tokio::time::timeout(PERSONS_TIME, prompt.ask(&question)).await.map_err(|_| unanswered())??)
                    .await
            }
        }
    }

    fn prompt(&self) -> Result<&Asker> {
        self.prompt.as_ref().ok_or_else(|| nobody_to_ask("`vault.prompt` is not set"))
    }
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vault").finish_non_exhaustive()
    }
}
