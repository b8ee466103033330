//! Replies, which keep tabyard's words and a page's apart.

use std::fmt::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabyard_core::action::Bytes;
use tabyard_core::{Effect, Error, ErrorCode, Output, TabId};

const SHORTEST_ID: usize = 5;

/// What a model is told of a call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Reply {
    /// The words. What came from a page sits between `<untrusted id=N>` and `</untrusted id=N>` lines.
    pub text: String,
    /// The kind of failure, if the call failed.
    pub error: Option<ErrorCode>,
    /// The result as data, for a program. It is never cut, and what came from a page is not marked.
    pub value: Value,
    /// The tab that was acted on.
    pub target_id: Option<TabId>,
    /// Pictures for the model to see.
    pub images: Vec<Attachment>,
    /// The files that the call saved.
    pub files: Vec<SavedFile>,
    /// What its actions caused, less the changes of the page. It is not serialized.
    #[serde(skip)]
    pub effects: Vec<Effect>,
}

/// A picture in a reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Attachment {
    /// Its media type, such as `image/png`.
    pub media_type: String,
    /// The encoded picture.
    pub bytes: Bytes,
}

impl Attachment {
    /// A picture of this media type.
    pub fn new(media_type: impl Into<String>, bytes: Bytes) -> Self {
        Self { media_type: media_type.into(), bytes }
    }

    /// It as a `data:` address.
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.bytes.to_base64())
    }
}

/// A file that a call saved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SavedFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whether the model asked the host to deliver it to the person.
    pub send_to_channel: bool,
}

/// A reply that is being put together.
#[derive(Debug, Default)]
#[must_use]
pub struct Draft {
    parts: Vec<DraftPart>,
    pub(crate) error: Option<Error>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) has_opened_a_modal: bool,
    pub(crate) value: Value,
    pub(crate) images: Vec<Attachment>,
    pub(crate) files: Vec<SavedFile>,
    /// The tab that was acted on.
    pub(crate) tab: Option<TabId>,
    /// Whether it already says how the page stands at its end, or the page cannot be looked at.
    pub(crate) needs_no_look: bool,
}

#[derive(Debug)]
enum DraftPart {
    Said(String),
    Quoted(String),
}

impl DraftPart {
    fn is_quoted(&self) -> bool {
        matches!(self, Self::Quoted(_))
    }

    fn text(&self) -> &str {
        let (Self::Said(text) | Self::Quoted(text)) = self;
        text
    }
}

impl Draft {
    /// A reply that says nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a line of the tool's own words. Nothing in it may come from a page.
    pub fn say(mut self, line: impl Into<String>) -> Self {
        self.parts.push(DraftPart::Said(line.into()));
        self
    }

    /// Adds text that came from a page.
    pub fn quote(mut self, text: impl Into<String>) -> Self {
        self.parts.push(DraftPart::Quoted(text.into()));
        self
    }

    /// Sets the result as data.
    pub fn with_value(self, value: impl Serialize) -> Self {
        Self { value: serde_json::to_value(value).unwrap_or_default(), ..self }
    }

    pub(crate) fn with_output(self, output: &Output) -> Self {
        let tagged = serde_json::to_value(output).ok();
        Self { value: tagged.and_then(|mut tagged| Some(tagged.get_mut("value")?.take())).unwrap_or_default(), ..self }
    }

    /// Adds a picture from another reply.
    pub fn attach(mut self, image: Attachment) -> Self {
        self.images.push(image);
        self
    }

    /// Takes the last picture out.
    pub fn detach(&mut self) -> Option<Attachment> {
        self.images.pop()
    }

    /// Adds all that another draft holds.
    pub fn then(mut self, next: Self) -> Self {
        self.parts.extend(next.parts);
        self.images.extend(next.images);
        self.files.extend(next.files);
        self.effects.extend(next.effects);
        let value = if self.value.is_null() { next.value } else { self.value };
        Self {
            error: self.error.or(next.error),
            tab: self.tab.or(next.tab),
            has_opened_a_modal: self.has_opened_a_modal || next.has_opened_a_modal,
            needs_no_look: self.needs_no_look || next.needs_no_look,
            value,
            ..self
        }
    }

    /// Adds an error's words without making the reply a failure.
    pub fn mention(self, error: &Error) -> Self {
        error.page_text().into_iter().fold(self.say(error.headline()), Self::quote)
    }

    /// A failed reply that starts with this error.
    pub fn failure(error: &Error) -> Self {
        Self { error: Some(error.clone()), ..Self::new() }.mention(error)
    }

    /// What has made it a failure.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// What its actions have caused, less the changes of the page.
    pub fn effects(&self) -> &[Effect] {
        &self.effects
    }

    /// Whether its actions were observed, and have brought up a modal.
    pub fn has_opened_a_modal(&self) -> bool {
        self.has_opened_a_modal
    }

    /// The tab that was acted on.
    pub fn tab(&self) -> Option<&TabId> {
        self.tab.as_ref()
    }

    /// Its texts in order, each with whether it came from a page.
    pub fn texts(&self) -> impl Iterator<Item = (&str, bool)> {
        self.parts.iter().map(|part| (part.text(), part.is_quoted()))
    }

    /// A number that occurs nowhere in the reply, so that the page cannot have written the end of its own words. It is
    /// drawn after the page has had its say, and grows longer if the page has listed the short ones.
    fn unused_id(&self) -> String {
        let is_unused = |id: &String| self.parts.iter().all(|part| !part.text().contains(id));
        let mut drawn = (SHORTEST_ID..).map(|digits| random_id().to_string().chars().take(digits).collect());
        drawn.find(is_unused).unwrap_or_default()
    }

    /// The finished reply.
    pub fn finish(self) -> Reply {
        let id = self.unused_id();
        let mut text = String::new();
        for run in self.parts.chunk_by(|one, next| one.is_quoted() == next.is_quoted()) {
            let words = run.iter().map(DraftPart::text).collect::<Vec<_>>().join("\n");
            let _ = match run[0].is_quoted() {
                true => writeln!(text, "<untrusted id={id}>\n{words}\n</untrusted id={id}>"),
                false => writeln!(text, "{words}"),
            };
        }
        text.pop();
        Reply {
            text,
            error: self.error.as_ref().map(Error::code),
            value: self.value,
            target_id: self.tab,
            images: self.images,
            files: self.files,
            effects: self.effects.into_iter().filter(|effect| !matches!(effect, Effect::Targeted(_))).collect(),
        }
    }
}

/// Ten digits that nobody can predict: the standard library keys each hasher from the system's entropy.
pub(crate) fn random_id() -> u64 {
    use std::hash::{BuildHasher, RandomState};
    1_000_000_000 + RandomState::new().hash_one(()) % 9_000_000_000
}
