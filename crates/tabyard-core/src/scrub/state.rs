//! Keeping the session's secrets out of its saved state, which a session that does not know them would not hide.

use serde_json::value::RawValue;

use super::SessionSecrets;
use super::spelling::find;
use crate::Secret;
use crate::action::StorageState;

impl SessionSecrets {
    /// Leaves out each cookie, key and database that holds one. Gives a notice if there were any.
    pub(super) fn clean_state(&self, state: &mut StorageState) -> Option<String> {
        let (secrets, mut left_out) = (self.secrets(), 0);
        let hidden = secrets.iter().filter(|known| known.is_hidden_in_files());
        let spellings: Vec<_> = hidden.map(|known| &known.spellings).collect();
        let mut is_clean = |text: &str| {
            let is_clean = find(text.as_bytes(), &spellings).is_empty();
            left_out += usize::from(!is_clean);
            is_clean
        };
        state.cookies.retain(|cookie| is_clean(cookie.value.expose()));
        for site in &mut state.sites {
            site.databases.retain(|_, database| is_clean(database.expose()));
            site.local_storage = site.local_storage.take().and_then(|pairs| {
                let mut pairs: Vec<&RawValue> = serde_json::from_str(pairs.expose()).ok()?;
                pairs.retain(|pair| is_clean(pair.get()));
                serde_json::to_string(&pairs).ok().map(Secret::from)
            });
        }
        (left_out > 0)
            .then(|| format!("{left_out} cookie(s), key(s) or database(s) held a password, and are left out."))
    }
}
