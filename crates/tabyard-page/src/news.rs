//! What a document tells along with any answer: the values of its sensitive fields, and what has been copied.

use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tabyard_core::action::{KeyChord, Modifier};
use tabyard_core::{Error, ErrorCode, Provenance, Result, Secret, SessionSecrets};

use crate::{Refusal, mend_surrogates};

/// What came with an answer.
#[derive(Debug, Default, Deserialize)]
pub struct News {
    entered: Vec<Entered>,
    copied: Option<Clipping>,
}

#[derive(Debug, Deserialize)]
struct Entered {
    value: Secret,
    provenance: Provenance,
    outdates: Option<Secret>,
}

/// What was copied.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Clipping {
    text: Secret,
    html: Secret,
}

/// A session's own clipboard, for a browser whose clipboard others use too.
#[derive(Debug, Default)]
pub struct Clipboard(Mutex<Option<Clipping>>);

/// Reads the text that the library's `answer` method gave.
pub fn read_answer<T: DeserializeOwned>(answer: String) -> (serde_json::Result<Result<T, Refusal>>, News) {
    let mut answer = answer.into_bytes();
    mend_surrogates(&mut answer);
    let mut lines = answer.splitn(2, |byte| *byte == b'\n');
    let result = serde_json::from_slice(lines.next().unwrap_or_default());
    (result, lines.next().and_then(|news| serde_json::from_slice(news).ok()).unwrap_or_default())
}

impl News {
    /// Hands it to the session.
    pub fn tell(self, secrets: &SessionSecrets, clipboard: &Clipboard) {
        for Entered { value, provenance, outdates } in self.entered {
            outdates.iter().for_each(|start| secrets.remove_unless_filled(start));
            // Where the library shares the page's world, the page could say anything.
            secrets.add(&value, provenance.min(Provenance::Entered));
        }
        if self.copied.is_some() {
            *clipboard.0.lock().unwrap_or_else(PoisonError::into_inner) = self.copied;
        }
    }
}

impl Clipboard {
    /// Whether a browser on any system takes these keys for a paste.
    pub fn is_pasted_by(KeyChord { modifiers, key, .. }: &KeyChord) -> bool {
        let is_command = |held| matches!(held, &Modifier::Control | &Modifier::Meta | &Modifier::ControlOrMeta);
        (key.key_code == b'V' && modifiers.iter().any(is_command))
            || (key.value == "Insert" && modifiers.contains(&Modifier::Shift))
    }

    /// What the session has copied last.
    pub fn contents(&self) -> Result<Clipping> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone().ok_or_else(|| {
            let message = "This session has copied nothing with keys, and the browser's clipboard is not its alone";
            Error::new(ErrorCode::NotFound, message, "Type the text, or select it and press ControlOrMeta+c first")
        })
    }
}

/// Notes the secrets that a form has put into its address, which a person may have sent between two calls.
pub fn note_secrets_in(address: &str, secrets: &SessionSecrets) {
    const WORDS: [&str; 11] =
        ["cardnumber", "csc", "cvc", "cvv", "otp", "pass", "passcode", "passwd", "password", "pw", "pwd"];
    let query = address.split(['?', '#']).nth(1).unwrap_or_default();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        let name = name.to_lowercase();
        if name.split(|c: char| !c.is_alphabetic()).any(|word| WORDS.contains(&word)) || name.contains("password") {
            secrets.add(&(*value).into(), Provenance::Found);
        }
    }
}
