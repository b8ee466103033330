//! Keeping the secrets that a session has filled in out of all that it gives back.

mod spelling;

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use serde_json::Value;

use self::spelling::{Spellings, find};
use crate::action::File;
use crate::outcome::Page;
use crate::secret::REDACTED;
use crate::{Effect, Outcome, Output, Secret};

/// Each one-time code adds one.
const MOST_SECRETS: usize = 1000;
/// A shorter value is as likely to be a file's own data, which must not be damaged.
const SHORTEST_IN_A_FILE: usize = 8;

/// One session's secrets. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Scrubber(Arc<RwLock<Vec<(Secret, Spellings)>>>);

impl Scrubber {
    pub(crate) fn add(&self, secret: &Secret) {
        let mut secrets = self.0.write().unwrap_or_else(PoisonError::into_inner);
        secrets.retain(|(known, _)| known != secret);
        secrets.insert(0, (secret.clone(), Spellings::of(secret.expose())));
        secrets.truncate(MOST_SECRETS);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.secrets().is_empty()
    }

    pub(crate) fn cleaned(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.clean(&mut text);
        text
    }

    pub(crate) fn clean(&self, text: &mut String) {
        let secrets = self.secrets();
        if secrets.is_empty() {
            return;
        }
        let (mut kept, mut from) = (String::new(), 0);
        for place in find(text.as_bytes(), &secrets.iter().map(|(_, value)| value).collect::<Vec<_>>()) {
            kept.extend([&text[from..place.start], REDACTED]);
            from = place.end;
        }
        if from > 0 {
            *text = kept + &text[from..];
        }
    }

    pub(crate) fn clean_outcome(&self, Outcome { value, effects, notices, .. }: &mut Outcome) {
        if self.is_empty() {
            return;
        }
        effects.iter_mut().for_each(|effect| self.clean_effect(effect));
        notices.iter_mut().for_each(|notice| self.clean(notice));
        match value {
            Output::None | Output::Scrolled(_) | Output::Image(_) => {}
            Output::Page(page) => self.clean_page(page),
            Output::Tabs(tabs) => tabs.iter_mut().for_each(|tab| self.clean_all([&mut tab.url, &mut tab.title])),
            Output::View(view) => {
                view.tabs.iter_mut().for_each(|tab| self.clean_all([&mut tab.url, &mut tab.title]));
                view.dialog.iter_mut().for_each(|open| self.clean_all([&mut open.message, &mut open.default_text]));
            }
            Output::Snapshot(page) => self.clean_all([&mut page.url, &mut page.title, &mut page.outline]),
            Output::Content(page) => {
                self.clean_all(
                    [&mut page.url, &mut page.title].into_iter().chain(&mut page.markdown).chain(&mut page.html),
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

    fn clean_effect(&self, effect: &mut Effect) {
        match effect {
            Effect::Navigated(page) => self.clean_page(page),
            Effect::Blocked(error) => *error = error.clone().map_text(|text| self.cleaned(text)),
            Effect::DialogOpened(dialog) | Effect::DialogAccepted(dialog) | Effect::DialogDismissed(dialog) => {
                self.clean_all([&mut dialog.message, &mut dialog.default_text]);
            }
            Effect::TabOpened(tab) => self.clean_all([&mut tab.url, &mut tab.title]),
            Effect::NavigationFailed(text)
            | Effect::DownloadStarted(text)
            | Effect::DownloadLeftToOwner(text)
            | Effect::ValueAltered(text)
            | Effect::SubmitStopped(text)
            | Effect::RequestFailed(_, text) => self.clean(text),
            Effect::NavigationPending
            | Effect::TabClosed
            | Effect::TabReleased
            | Effect::Checked(_)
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

    /// Keeps the length, which a format's offsets may count on. Gives what there is to say.
    fn clean_file(&self, file: &mut File) -> Option<String> {
        self.clean(&mut file.name);
        let secrets = self.secrets();
        let long = secrets.iter().map(|(_, value)| value).filter(|value| value.len() >= SHORTEST_IN_A_FILE);
        let places = Some(find(&file.bytes, &long.collect::<Vec<_>>())).filter(|places| !places.is_empty())?;
        let mut bytes = file.bytes.to_vec();
        places.into_iter().for_each(|place| bytes[place].fill(b'*'));
        file.bytes = bytes.into();
        Some("The file held a filled secret, which is overwritten with `*`.".to_owned())
    }

    fn secrets(&self) -> RwLockReadGuard<'_, Vec<(Secret, Spellings)>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Scrubber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}
