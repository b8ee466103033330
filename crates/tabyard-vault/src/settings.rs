//! The `vault.*` settings.

use std::path::PathBuf;

use tabyard_core::config::{Program, Setting};
use tabyard_core::{Config, Error, ErrorCode, Policy, Result, Secret, named};

named! {
    /// The stores that come with tabyard.
    pub(crate) enum StoreName {
        File = "file",
        Bitwarden = "bitwarden",
        OnePassword = "1password",
    }
}

named! {
    /// The prompts that come with tabyard.
    pub(crate) enum PromptName {
        None = "none",
        Terminal = "terminal",
        Page = "page",
    }
}

pub(crate) static STORE: Setting<StoreName> = Setting::new(
    "vault.store",
    "Where `browser_vault` finds its items. The tool is listed once this, a passphrase or a prompt is set, or the file exists.",
)
.env(&["TABYARD_VAULT_STORE"])
.default_value("file");
static PASSPHRASE: Setting<Secret> =
    Setting::new("vault.passphrase", "Opens the vault's file.").env(&["TABYARD_VAULT_PASSPHRASE"]);
static KEY_FILE: Setting<PathBuf> =
    Setting::new("vault.key_file", "A text file that holds that passphrase.").env(&["TABYARD_VAULT_KEY_FILE"]);
pub(crate) static PROMPT: Setting<PromptName> = Setting::new(
    "vault.prompt",
    "How `unlock` and `save_login` ask the person: at the terminal, or on a loopback page.",
)
.env(&["TABYARD_VAULT_PROMPT"])
.default_value("none");
pub(crate) static OPENER: Setting<Program> =
    Setting::new("vault.opener", "The program that is given that page's address. By default, the system's own.")
        .env(&["TABYARD_VAULT_OPENER"]);
pub(crate) static PROGRAM: Setting<Program> =
    Setting::new("vault.program", "The password manager's command, if it is not `bw` or `op` on the PATH.")
        .env(&["TABYARD_VAULT_PROGRAM"]);
pub(crate) static BITWARDEN_SESSION: Setting<Secret> =
    Setting::new("vault.bitwarden_session", "The key that `bw unlock` gave.").env(&["BW_SESSION"]);
pub(crate) static BITWARDEN_SYNC: Setting<bool> = Setting::new(
    "vault.bitwarden_sync",
    "Whether `bw sync` runs before each use. Without it, a changed password is filled in stale.",
)
.env(&["TABYARD_VAULT_BITWARDEN_SYNC"])
.default_value("true");
pub(crate) static ONEPASSWORD_TOKEN: Setting<Secret> =
    Setting::new("vault.1password_token", "The token of a 1Password service account.")
        .env(&["OP_SERVICE_ACCOUNT_TOKEN"]);

tabyard_core::register_settings!(
    STORE,
    PASSPHRASE,
    KEY_FILE,
    PROMPT,
    OPENER,
    PROGRAM,
    BITWARDEN_SESSION,
    BITWARDEN_SYNC,
    ONEPASSWORD_TOKEN
);

tabyard_core::internal::inventory::submit! { tabyard_core::internal::VaultCheck(name_a_vault) }

pub(crate) fn name_a_vault(config: &Config) -> bool {
    config.is_set(&STORE)
        || config.is_set(&PASSPHRASE)
        || config.is_set(&KEY_FILE)
        || config.is_set(&PROMPT)
        || file(config).is_ok_and(|file| file.exists())
}

pub(crate) fn file(config: &Config) -> Result<PathBuf> {
    let home = config.home().ok_or_else(|| {
        Error::new(ErrorCode::Unavailable, "This user has no home folder for the vault", "Set TABYARD_HOME")
    })?;
    Ok(home.state_folder().join("vault"))
}

pub(crate) fn passphrase(config: &Config) -> Result<Option<Secret>> {
    let (None, Some(path)) = (config.get(&PASSPHRASE)?, config.get(&KEY_FILE)?) else { return config.get(&PASSPHRASE) };
    let wrong = |why: &dyn std::fmt::Display| {
        Error::invalid(format!("The key file {} {why}", path.display()), "Put the passphrase in it, as UTF-8 text")
    };
    let text = std::fs::read_to_string(&path).map_err(|error| wrong(&format!("cannot be read: {error}")))?;
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Err(wrong(&"is empty")),
        passphrase => Ok(Some(passphrase.into())),
    }
}

/// Refuses a key file that a model could open or upload.
pub(crate) fn check_key_file(config: &Config, policy: &Policy) -> Result<()> {
    let path = config.get(&KEY_FILE)?.and_then(|path| std::path::absolute(path).ok());
    if path.is_none_or(|path| policy.check_path(&path).is_err()) {
        return Ok(());
    }
    let message = "The vault's key file lies in the project folder, where a page could be given it";
    Err(Error::new(ErrorCode::Blocked, message, "Have the user move it out, or into tabyard's home"))
}
