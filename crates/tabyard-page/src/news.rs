//! What a document tells along with any answer: the values of its sensitive fields, and what has been copied.

use serde::{Deserialize, Serialize};
use tabyard_core::{Provenance, Secret};

/// What came with an answer.
#[derive(Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct News {
    /// The latest value of each sensitive field.
    pub entered: Vec<Entered>,
    /// What the caller's input has copied.
    pub copied: Option<Clipping>,
}

/// The value of a sensitive field.
#[derive(Debug, Deserialize)]
#[non_exhaustive]
pub struct Entered {
    /// The value.
    pub value: Secret,
    /// Who has put it there.
    pub provenance: Provenance,
    /// The start of it, which was reported while a person was still typing.
    pub outdates: Option<Secret>,
}

/// What was copied.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Clipping {
    #[serde(serialize_with = "Secret::serialize_exposed")]
    text: Secret,
    #[serde(serialize_with = "Secret::serialize_exposed")]
    html: Secret,
}

impl Clipping {
    /// Plain text.
    pub fn of_text(text: Secret) -> Self {
        Self { text, html: "".into() }
    }
}

impl News {
    /// Reads the second line of the text that the library's `answer` method gave.
    pub fn in_answer(answer: &str) -> Self {
        let Some((_, news)) = answer.split_once('\n') else { return Self::default() };
        let mut news = news.as_bytes().to_vec();
        crate::mend_surrogates(&mut news);
        serde_json::from_slice(&news).unwrap_or_default()
    }
}
