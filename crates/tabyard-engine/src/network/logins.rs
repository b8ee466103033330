//! The credentials with which a session answers HTTP challenges, each for one origin.

use std::collections::BTreeMap;
use std::sync::Mutex;

use tabyard_core::action::Bytes;
use tabyard_core::internal::lock;
use tabyard_core::policy::Origin;
use tabyard_core::{Error, ErrorCode, Result, Secret};

const MOST_ORIGINS: usize = 100;

/// A user's name and password.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Login {
    /// The name.
    pub username: Secret,
    /// The password.
    pub password: Secret,
}

/// A session's HTTP logins.
#[derive(Debug, Default)]
pub struct HttpLogins(Mutex<BTreeMap<Origin, Known>>);

#[derive(Debug)]
struct Known {
    login: Login,
    /// The scheme for which the browser has been given a login, which it then keeps and sends unasked.
    cached_for: Option<String>,
    /// Whether the one that the browser keeps is an earlier one.
    has_changed: bool,
}

impl HttpLogins {
    pub(crate) fn set(&self, origin: Origin, login: Login) -> Result<()> {
        let mut all = lock(&self.0);
        let is_full = all.len() >= MOST_ORIGINS;
        match all.get_mut(&origin) {
            Some(known) if known.login == login => {}
            Some(Known { cached_for: Some(scheme), .. }) if scheme != "basic" => {
                let message =
                    format!("The browser is signed in to {origin} as another user, and cannot be made to forget that");
                return Err(Error::new(ErrorCode::Unsupported, message, "Use another session"));
            }
            Some(known) => (known.login, known.has_changed) = (login, known.cached_for.is_some()),
            None if is_full => {
                let message = format!("This session has HTTP logins for {MOST_ORIGINS} origins, which is the limit");
                return Err(Error::new(ErrorCode::QuotaExceeded, message, "Use another session"));
            }
            None => drop(all.insert(origin, Known { login, cached_for: None, has_changed: false })),
        }
        Ok(())
    }

    /// The origins that it has a login for.
    pub fn origins(&self) -> Vec<Origin> {
        lock(&self.0).keys().cloned().collect()
    }

    /// The login to give the browser for this origin's challenge.
    pub fn answer(&self, origin: &Origin, scheme: &str) -> Option<Login> {
        let mut all = lock(&self.0);
        let known = all.get_mut(origin)?;
        known.cached_for = Some(scheme.to_lowercase());
        Some(known.login.clone())
    }

    /// Notes that the origin has refused its login, which makes a browser forget it.
    pub fn note_refusal(&self, origin: &Origin) {
        lock(&self.0)
            .get_mut(origin)
            .into_iter()
            .for_each(|known| (known.cached_for, known.has_changed) = (None, false));
    }

    /// The `Authorization` that must be put in place of the earlier login which the browser would send.
    pub fn replacement(&self, origin: &Origin) -> Option<String> {
        let all = lock(&self.0);
        let Login { username, password } = &all.get(origin).filter(|known| known.has_changed)?.login;
        let pair = Bytes::from(format!("{}:{}", username.expose(), password.expose()).into_bytes());
        Some(format!("Basic {}", pair.to_base64()))
    }
}
