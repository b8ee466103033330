//! Keeping the secrets that a session has filled in or found out of all that it gives back.

mod address;
mod credentials;
mod named_values;
mod spelling;
mod state;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::Value;

use self::address::is_in_an_address;
pub(crate) use self::credentials::redact_credentials;
pub use self::credentials::{names_a_secret, without_credentials};
pub(crate) use self::named_values::Redaction;
use self::spelling::{Spellings, find, find_encoded, merged};
use crate::action::{Column, File, LoggedRequest, PageTool, Rows};
use crate::internal::lock;
use crate::outcome::Page;
use crate::outcome::{Changes, Differences};
use crate::secret::REDACTED;
use crate::{Effect, Outcome, Output, Secret};

/// The limit on filled secrets is high, since each one-time code adds one.
const MOST_FILLED: usize = 1000;
/// The limit on other secrets is low, since pages supply them and each makes scrubbing slower.
const MOST_FOUND: usize = 100;
const LONGEST_FOUND: usize = 300;
/// One box of a code would otherwise hide `?page=2`.
const SHORTEST_FOUND: usize = 3;
/// A shorter value is as likely to be a file's own data, which must not be damaged.
const SHORTEST_IN_A_FILE: usize = 8;

/// How a session has come to know a secret, which decides where it is hidden. The weakest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Provenance {
    /// The caller has typed it into a sensitive field, and knows it. It is hidden in addresses, which get logged and shared.
    Typed,
    /// It was in a sensitive field, but could be ordinary words anywhere else. It is hidden in addresses.
    Found,
    /// A person or their browser has entered it. It is hidden everywhere.
    Entered,
    /// [`FillSecret`](crate::action::FillSecret) has entered it. It is hidden everywhere.
    Filled,
}

/// One session's secrets. Clones share them.
// The list is copied on write, so that scrubbing a large file holds no lock.
#[derive(Clone, Default)]
pub struct SessionSecrets(Arc<Mutex<Arc<Vec<Known>>>>);

#[derive(Clone)]
struct Known {
    secret: Secret,
    spellings: Spellings,
    provenance: Provenance,
}

impl Known {
    fn is_hidden_everywhere(&self) -> bool {
        self.provenance >= Provenance::Entered
    }

    fn is_hidden_in_files(&self) -> bool {
        self.is_hidden_everywhere() && self.spellings.len() >= SHORTEST_IN_A_FILE
    }
}

impl SessionSecrets {
    /// Hides a value from now on.
    pub fn add(&self, secret: &Secret, provenance: Provenance) {
        let length = secret.expose().trim().chars().count();
        if length == 0 || provenance < Provenance::Filled && !(SHORTEST_FOUND..=LONGEST_FOUND).contains(&length) {
            return;
        }
        let mut secrets = lock(&self.0);
        // A value that the caller has typed stays `Typed` when a page shows it again, since the caller knows it.
        let is_kept_as_it_is = |known: &Known| {
            known.provenance >= provenance || (known.provenance == Provenance::Typed && provenance < Provenance::Filled)
        };
        if secrets.iter().any(|known| known.secret == *secret && is_kept_as_it_is(known)) {
            return;
        }
        let secrets = Arc::make_mut(&mut secrets);
        secrets.retain(|known| known.secret != *secret);
        // Each kind has its own room, so that a page cannot push out what was filled in.
        let most = if provenance == Provenance::Filled { MOST_FILLED } else { MOST_FOUND };
        if secrets.iter().filter(|known| known.provenance == provenance).count() >= most {
            secrets.iter().position(|known| known.provenance == provenance).map(|oldest| secrets.remove(oldest));
        }
        secrets.push(Known { secret: secret.clone(), spellings: Spellings::of(secret.expose()), provenance });
    }

    /// Stops hiding what has turned out to be only the start of a value.
    #[doc(hidden)]
    pub fn remove_unless_filled(&self, secret: &Secret) {
        Arc::make_mut(&mut lock(&self.0))
            .retain(|known| known.secret != *secret || known.provenance == Provenance::Filled);
    }

    /// Whether it knows a secret of this provenance or a stronger one.
    #[doc(hidden)]
    pub fn has(&self, provenance: Provenance) -> bool {
        self.secrets().iter().any(|known| known.provenance >= provenance)
    }

    /// Whether the text holds a secret of this provenance or a stronger one, where that would be hidden.
    #[doc(hidden)]
    pub fn are_in(&self, text: &str, provenance: Provenance) -> bool {
        !self.places(text, provenance).is_empty()
    }

    fn places(&self, text: &str, weakest: Provenance) -> Vec<Range<usize>> {
        let (secrets, text) = (self.secrets(), text.as_bytes());
        let (everywhere, in_addresses): (Vec<_>, Vec<_>) =
            secrets.iter().filter(|known| known.provenance >= weakest).partition(|known| known.is_hidden_everywhere());
        let search = |known: Vec<&Known>| find(text, &known.iter().map(|known| &known.spellings).collect::<Vec<_>>());
        let mut places = search(everywhere);
        places.extend(search(in_addresses).into_iter().filter(|place| is_in_an_address(text, place)));
        merged(places)
    }

    /// The text with `[redacted]` wherever a reply would hide a secret.
    #[doc(hidden)]
    pub fn cleaned(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.clean(&mut text);
        text
    }

    pub(crate) fn clean(&self, text: &mut String) {
        redact(text, self.places(text, Provenance::Typed));
    }

    /// What a page has sent or received gets logged and shared as an address does, so all secrets are hidden there.
    fn clean_traffic<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        let secrets = self.secrets();
        let spellings: Vec<_> = secrets.iter().map(|known| &known.spellings).collect();
        texts.into_iter().for_each(|text| redact(text, find(text.as_bytes(), &spellings)));
    }

    pub(crate) fn clean_outcome(&self, Outcome { value, effects, notices, .. }: &mut Outcome) {
        if self.secrets().is_empty() {
            return;
        }
        effects.iter_mut().for_each(|effect| self.clean_effect(effect));
        notices.iter_mut().for_each(|notice| self.clean(notice));
        match value {
            Output::None | Output::Scrolled(_) | Output::Image(_) | Output::Pointer(_) => {}
            // These are the caller's own words.
            Output::Mocks(_) | Output::Emulation(_) => {}
            Output::Requests(list) => self.clean_requests(&mut list.requests),
            Output::Candidates(found) => {
                self.clean_all(found.elements.iter_mut().flat_map(|(_, each)| each.texts_mut()))
            }
            Output::Element(read) => {
                self.clean_all(
                    [&mut read.url, &mut read.text].into_iter().chain(&mut read.value).chain(&mut read.states),
                );
            }
            Output::State(state) => notices.extend(self.clean_state(state)),
            Output::Vitals(vitals) => self.clean_all(credentials::causes_of(vitals)),
            Output::PageTools(tools) => {
                for PageTool { name, description, input_schema } in tools {
                    self.clean_all([name, description, input_schema]);
                }
            }
            Output::Page(page) => self.clean_page(page),
            Output::Tabs(tabs) => tabs.iter_mut().for_each(|tab| self.clean_all([&mut tab.url, &mut tab.title])),
            Output::View(view) => {
                view.tabs.iter_mut().for_each(|tab| self.clean_all([&mut tab.url, &mut tab.title]));
                view.dialog.iter_mut().for_each(|open| self.clean_all([&mut open.message, &mut open.default_text]));
                self.clean_requests(&mut view.requests);
                self.clean_all(view.errors.iter_mut().map(|event| &mut event.text));
            }
            Output::Snapshot(page) => self.clean_all([&mut page.url, &mut page.title, &mut page.outline]),
            Output::Content(page) => {
                self.clean_all(
                    [&mut page.url, &mut page.title].into_iter().chain(&mut page.markdown).chain(&mut page.html),
                );
                notices.extend(page.pdf.as_mut().and_then(|file| self.clean_file(file)));
            }
            Output::Rows(Rows { columns, rows, place, next, claimed: _, is_whole: _ }) => {
                self.clean_all(columns.iter_mut().flat_map(|Column { key, name }| [key, name]));
                self.clean_all(
                    rows.iter_mut().flatten().chain([place]).chain(next.iter_mut().map(|next| &mut next.name)),
                );
            }
            Output::Selected(labels) => self.clean_all(labels),
            Output::Fields(page) => {
                for field in &mut page.fields {
                    self.clean_all([
                        &mut field.autocomplete,
                        &mut field.name,
                        &mut field.label,
                        &mut field.placeholder,
                    ]);
                }
            }
            Output::File(file) => notices.extend(self.clean_file(file)),
            Output::Value(value) => self.clean_json(value),
            Output::Events(recent) => self.clean_all(recent.events.iter_mut().map(|event| &mut event.text)),
            Output::Cookies(cookies) => {
                for cookie in cookies {
                    cookie.value = self.cleaned(cookie.value.expose()).into();
                    self.clean_all([&mut cookie.name].into_iter().chain(&mut cookie.path));
                }
            }
            Output::Cdp(answer) => {
                self.clean_json(&mut answer.result);
                if let Some(rejection) = &mut answer.rejection {
                    self.clean(&mut rejection.message);
                    rejection.data.iter_mut().for_each(|data| self.clean_json(data));
                }
            }
            Output::CdpEvents(read) => read.events.iter_mut().for_each(|event| self.clean_json(&mut event.params)),
        }
    }

    fn clean_requests(&self, requests: &mut [LoggedRequest]) {
        for LoggedRequest { method, url, failure, contents, .. } in requests {
            self.clean_all([method, url].into_iter().chain(failure));
            self.clean_traffic(contents.iter_mut().flat_map(|contents| credentials::texts_of(contents)));
        }
    }

    fn clean_effect(&self, effect: &mut Effect) {
        match effect {
            Effect::Navigated(page) => self.clean_page(page),
            Effect::Blocked(error) => *error = error.clone().map_text(|text| self.cleaned(text)),
            Effect::DialogOpened(dialog) | Effect::DialogAccepted(dialog) | Effect::DialogDismissed(dialog) => {
                self.clean_all([&mut dialog.message, &mut dialog.default_text]);
            }
            Effect::TabOpened(tab) => self.clean_all([&mut tab.url, &mut tab.title]),
            Effect::NavigationFailed(text)
            | Effect::CertificateAccepted(text)
            | Effect::CredentialsNeeded(text)
            | Effect::CredentialsRefused(text)
            | Effect::DownloadStarted(text)
            | Effect::DownloadLeftToOwner(text)
            | Effect::ValueAltered(text)
            | Effect::SubmitStopped(text)
            | Effect::RequestUnanswered(text)
            | Effect::RequestFailed(_, text) => self.clean(text),
            Effect::LateRequest(late) => self.clean_all([&mut late.action, &mut late.url]),
            Effect::Targeted(target) => self.clean_all(target.description.texts_mut()),
            Effect::PickerOpened(picker) => {
                let options = picker.options.iter_mut().flat_map(|option| [&mut option.label, &mut option.group]);
                self.clean_all(options.chain([&mut picker.label]));
            }
            Effect::Copied(text) => self.clean(text),
            Effect::Pending(requests) => self.clean_all(requests),
            Effect::Changed(changes) => {
                let Changes { now, earlier, messages, earlier_action, kind: _ } = &mut **changes;
                for Differences { lines, gone, omitted: _, gone_count: _ } in [now, earlier] {
                    self.clean_all(lines.iter_mut().chain(gone));
                }
                self.clean_all(messages.iter_mut().chain(earlier_action));
            }
            Effect::Reloaded
            | Effect::NotReloaded(_)
            | Effect::NavigationPending
            | Effect::TabClosed
            | Effect::TabReleased
            | Effect::Checked(_)
            | Effect::StillChecked(_)
            | Effect::ValueUnknown
            | Effect::FilesDropped => {}
        }
    }

    fn clean_page(&self, page: &mut Page) {
        self.clean_all([&mut page.url, &mut page.title]);
    }

    fn clean_all<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        texts.into_iter().for_each(|text| self.clean(text));
    }

    fn clean_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.clean(text),
            // A short number is more likely an id or a size.
            Value::Number(number)
                if number.as_u64() >= Some(100_000) && self.cleaned(&number.to_string()).contains(REDACTED) =>
            {
                *value = REDACTED.into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean_json(item)),
            Value::Object(entries) => {
                entries.values_mut().for_each(|value| self.clean_json(value));
                *entries =
                    std::mem::take(entries).into_iter().map(|(key, value)| (self.cleaned(&key), value)).collect();
            }
            _ => {}
        }
    }

    /// Overwrites secrets in place, since a file's format may hold offsets. Gives a notice if there were any.
    fn clean_file(&self, file: &mut File) -> Option<String> {
        self.clean(&mut file.name);
        let secrets = self.secrets();
        let long: Vec<_> = secrets.iter().filter(|known| known.is_hidden_in_files()).collect();
        let mut places = find(&file.bytes, &long.iter().map(|known| &known.spellings).collect::<Vec<_>>());
        places.extend(long.iter().flat_map(|known| find_encoded(&file.bytes, known.secret.expose())));
        places.first()?;
        let mut bytes = file.bytes.to_vec();
        places.into_iter().for_each(|place| bytes[place].fill(b'*'));
        file.bytes = bytes.into();
        Some("The file held a filled secret, which is overwritten with `*`.".to_owned())
    }

    fn secrets(&self) -> Arc<Vec<Known>> {
        lock(&self.0).clone()
    }
}

/// The places must be in order and apart.
fn redact(text: &mut String, places: Vec<Range<usize>>) {
    let (mut kept, mut from) = (String::new(), 0);
    for place in places {
        kept.extend([&text[from..place.start], REDACTED]);
        from = place.end;
    }
    if from > 0 {
        *text = kept + &text[from..];
    }
}

impl fmt::Debug for SessionSecrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_loses_a_secret_in_any_encoding() {
        let secrets = SessionSecrets::default();
        secrets.add(&"grüß-canary".into(), Provenance::Filled);
        let wide = "grüß-canary".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [b"gr\xfc\xdf-canary".to_vec(), wide] {
            let mut file = File::new("export.csv".to_owned(), bytes.into());
            assert!(secrets.clean_file(&mut file).is_some() && file.bytes.iter().all(|byte| *byte == b'*'));
        }
    }
}
