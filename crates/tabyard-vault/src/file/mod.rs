//! tabyard's own store: one encrypted file.

mod contents;
mod disk;
mod envelope;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tabyard_core::internal::lock;
use tabyard_core::policy::Origin;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret, async_trait};
use zeroize::Zeroizing;

use self::contents::Contents;
use self::disk::Writer;
use self::envelope::{Envelope, KeyParameters, ReadError, VERSION, VaultKey};
use crate::store::locked;
use crate::{Item, Lock, Store, Summary, settings};

/// Items in a file, under a passphrase. Each call reads the file anew, so processes can share it.
#[derive(Clone)]
pub struct FileStore {
    path: PathBuf,
    opener: Arc<Mutex<Opener>>,
}

#[derive(Default)]
struct Opener {
    passphrase: Option<Secret>,
    /// Kept, since deriving it is slow on purpose.
    key: Option<Arc<VaultKey>>,
}

/// What came of [`FileStore::add`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Added {
    /// The items that were added.
    pub new: Vec<Summary>,
    /// How many were there already.
    pub known: usize,
}

impl FileStore {
    /// A locked store in this file, which the first write makes.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), opener: Arc::default() }
    }

    /// The store in tabyard's home, with the passphrase that the settings give, if any.
    pub fn from_config(config: &Config) -> Result<Self> {
        let store = Self::at(settings::file(config)?);
        lock(&store.opener).passphrase = settings::passphrase(config)?;
        Ok(store)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds all of these items or none. Those that it has already are passed over, and none is changed.
    pub async fn add(&self, items: Vec<Item>) -> Result<Added> {
        items.iter().try_for_each(Item::validate)?;
        self.change(|contents| Ok(contents.add(items))).await
    }

    /// Removes an item.
    pub async fn remove(&self, handle: &str) -> Result<Summary> {
        let handle = handle.to_owned();
        self.change(move |Contents { items }| match items.iter().position(|item| item.summary.handle == handle) {
            Some(at) => Ok(items.remove(at).summary),
            None => Err(no_item(&handle)),
        })
        .await
    }

    /// Lets an item be filled in on one more origin.
    pub async fn add_origin(&self, handle: &str, origin: Origin) -> Result<Summary> {
        let handle = handle.to_owned();
        self.change(move |Contents { items }| {
            let item = items.iter_mut().find(|item| item.summary.handle == handle).ok_or_else(|| no_item(&handle))?;
            if !item.summary.origins.contains(&origin) {
                item.summary.origins.push(origin);
            }
            item.validate().map(|()| item.summary.clone())
        })
        .await
    }

    async fn items(&self) -> Result<Vec<Item>> {
        self.off_the_runtime(|store| Ok(store.load()?.map(|(contents, _)| contents.items).unwrap_or_default())).await
    }

    async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Contents) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.off_the_runtime(|store| {
            let failed = |error| Error::disk("write the vault", &store.path.display().to_string(), &error);
            let writer = Writer::wait_for(&store.path).map_err(failed)?;
            let (mut contents, key) = match store.load()? {
                Some(loaded) => loaded,
                None => (Contents::default(), store.key(KeyParameters::fresh().map_err(failed)?)?),
            };
            let result = change(&mut contents)?;
            let text = Zeroizing::new(serde_json::to_vec(&contents).map_err(|error| failed(error.into()))?);
            let bytes = key.seal(&text).map_err(failed)?;
            if bytes.len() > disk::MAX_BYTES {
                return Err(Error::new(ErrorCode::QuotaExceeded, "The vault would pass 64 MiB", "Remove some items"));
            }
            writer.replace(&bytes).map_err(failed).map(|()| result)
        })
        .await
    }

    /// `None` before the first write.
    fn load(&self) -> Result<Option<(Contents, Arc<VaultKey>)>> {
        let Some(bytes) = self.bytes()? else { return Ok(None) };
        let envelope = Envelope::read(&bytes).map_err(|flaw| self.explain(flaw))?;
        let key = self.key(envelope.parameters)?;
        let text = envelope.open(&key).map_err(|flaw| self.explain(flaw))?;
        Ok(Some((serde_json::from_slice(&text).map_err(|_| self.explain(ReadError::Damaged))?, key)))
    }

    fn bytes(&self) -> Result<Option<Vec<u8>>> {
        disk::read(&self.path).map_err(|error| Error::disk("read the vault", &self.path.display().to_string(), &error))
    }

    fn key(&self, parameters: KeyParameters) -> Result<Arc<VaultKey>> {
        let mut opener = lock(&self.opener);
        if let Some(key) = opener.key.clone().filter(|key| key.parameters == parameters) {
            return Ok(key);
        }
        let passphrase = opener.passphrase.as_ref().ok_or_else(|| locked("The vault", "TABYARD_VAULT_PASSPHRASE"))?;
        let key = Arc::new(parameters.derive(passphrase).map_err(|flaw| self.explain(flaw))?);
        Ok(opener.key.insert(key).clone())
    }

    fn explain(&self, flaw: ReadError) -> Error {
        let (problem, hint) = match flaw {
            ReadError::WrongPassphrase => {
                ("does not open: the passphrase is wrong".to_owned(), "Give the one that it was made with")
            }
            ReadError::Damaged => ("is damaged".to_owned(), "Restore it from a backup, or move it away to start anew"),
            ReadError::NoVault => {
                ("is damaged, or is some other file".to_owned(), "Restore it, or move it away to start anew")
            }
            ReadError::Newer(version) => {
                (format!("has the newer format {version}, and this tabyard reads {VERSION}"), "Upgrade tabyard")
            }
        };
        Error::new(ErrorCode::Unavailable, format!("The vault {} {problem}", self.path.display()), hint)
    }

    async fn off_the_runtime<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&store)).await;
        done.map_err(|_| Error::new(ErrorCode::ProviderError, "Work on the vault was cut short", "Try again"))?
    }
}

#[async_trait]
impl Store for FileStore {
    async fn list(&self) -> Result<Vec<Summary>> {
        Ok(self.items().await?.into_iter().map(|item| item.summary).collect())
    }

    async fn get(&self, handle: &str) -> Result<Option<Item>> {
        Ok(self.items().await?.into_iter().find(|item| item.summary.handle == handle))
    }

    async fn lock(&self) -> Result<Lock> {
        self.off_the_runtime(|store| {
            let has_passphrase = lock(&store.opener).passphrase.is_some();
            match store.bytes()? {
                _ if has_passphrase => store.load().map(|_| Lock::Open),
                // Nobody should type a passphrase for a file that none would open.
                Some(bytes) => Envelope::read(&bytes).map(|_| Lock::Locked).map_err(|flaw| store.explain(flaw)),
                None => Ok(Lock::New),
            }
        })
        .await
    }

    async fn unlock(&self, passphrase: Secret) -> Result<()> {
        if passphrase.expose().trim().is_empty() {
            return Err(Error::invalid("The passphrase is empty", "Give one"));
        }
        let trial = Self::at(&self.path);
        lock(&trial.opener).passphrase = Some(passphrase);
        trial.items().await?;
        *lock(&self.opener) = std::mem::take(&mut lock(&trial.opener));
        Ok(())
    }

    fn is_writable(&self) -> bool {
        true
    }

    fn how_to_add_origin(&self, item: &Summary, origin: &Origin) -> String {
        format!("run `tabyard vault add-origin {} {origin}`", item.handle)
    }

    async fn save(&self, item: Item) -> Result<Summary> {
        item.validate()?;
        self.change(|contents| Ok(contents.save(item))).await
    }
}

impl fmt::Debug for FileStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FileStore").field(&self.path).finish()
    }
}

#[cfg(test)]
mod tests;

fn no_item(handle: &str) -> Error {
    Error::new(ErrorCode::NotFound, format!("No item has the handle `{handle}`"), "List them")
}
