//! Texts with `{{name}}` in them. Two braces as such are written as four.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex_lite::Regex;
use tabyard_core::{Error, Result};

const ESCAPED_IN_AN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

static BLANK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{\{\{|\{\{([\w-]+)\}\}").expect("it is valid"));

/// The value of each variable, by name.
pub(crate) type Values = BTreeMap<String, String>;

/// Where a text stands, which decides how a value is written so as to stay text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// It is typed, chosen or expected.
    Input,
    /// It describes an element or a page.
    Target,
    Address,
    FilePath,
    Script,
    /// It names one of a tool's choices.
    Keyword,
}

impl Place {
    pub(crate) fn of_parameter(name: &str) -> Self {
        match name {
            "url" => Self::Address,
            "path" | "paths" => Self::FilePath,
            "expression" => Self::Script,
            "action" | "state" | "key" | "button" | "modifiers" | "handle" => Self::Keyword,
            _ => Self::Input,
        }
    }

    pub(crate) fn spell(self, value: &str) -> String {
        match self {
            Self::Address => utf8_percent_encode(value, ESCAPED_IN_AN_ADDRESS).to_string(),
            Self::FilePath => value.replace(['/', '\\'], "_"),
            Self::Script => serde_json::Value::from(value).to_string(),
            Self::Input | Self::Target | Self::Keyword => value.to_owned(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    Variable(&'a str),
}

pub(crate) fn require_name(name: &str) -> Result<()> {
    if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
        return Ok(());
    }
    Err(Error::invalid(format!("`{name}` cannot be a variable's name"), "Use the letters a to z, digits, - and _"))
}

pub(crate) fn pieces(template: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    for blank in BLANK.captures_iter(template) {
        let whole = blank.get(0).map_or(0..0, |whole| whole.range());
        let meaning = blank.get(1).map_or(Piece::Text("{{"), |name| Piece::Variable(name.as_str()));
        pieces.extend([Piece::Text(&template[from..whole.start]), meaning]);
        from = whole.end;
    }
    pieces.push(Piece::Text(&template[from..]));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

pub(crate) fn names_in(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).into_iter().filter_map(|piece| if let Piece::Variable(name) = piece { Some(name) } else { None })
}

pub(crate) fn has_a_variable(template: &str) -> bool {
    names_in(template).next().is_some()
}

/// A variable that is the whole of an address or a path is taken as it is.
pub(crate) fn fill(template: &str, place: Place, values: &Values) -> String {
    let value = |name: &str| values.get(name).map_or("", String::as_str);
    match &pieces(template)[..] {
        [Piece::Variable(name)] if place != Place::Script => value(name).to_owned(),
        pieces => {
            let text = |piece: &Piece<'_>| match *piece {
                Piece::Text(text) => text.to_owned(),
                Piece::Variable(name) => place.spell(value(name)),
            };
            pieces.iter().map(text).collect()
        }
    }
}

/// The template that gives this text, with a variable wherever its value stands as whole words.
pub(crate) fn from_text(text: &str, place: Place, values: &Values) -> String {
    if let Some((name, _)) =
        values.iter().find(|(_, value)| *value == text && !text.is_empty() && place != Place::Keyword)
    {
        return format!("{{{{{name}}}}}");
    }
    let mut spelled = Vec::from_iter(values.iter().map(|(name, value)| (name, place.spell(value))));
    spelled.retain(|(_, value)| !value.is_empty() && place != Place::Keyword);
    spelled.sort_by_key(|(_, value)| Reverse(value.len()));
    let (mut template, mut from, mut at) = (String::new(), 0, 0);
    while let Some(next) = text[at..].chars().next() {
        match spelled.iter().find(|(_, value)| stands_at(text, at, value)) {
            Some((name, value)) => {
                template += &format!("{}{{{{{name}}}}}", text[from..at].replace("{{", "{{{{"));
                (from, at) = (at + value.len(), at + value.len());
            }
            None => at += next.len_utf8(),
        }
    }
    template + &text[from..].replace("{{", "{{{{")
}

/// Whether the text has these words, and not only as a part of others.
pub(crate) fn has_words(text: &str, words: &str) -> bool {
    !words.is_empty() && text.match_indices(words).any(|(at, _)| stands_at(text, at, words))
}

fn stands_at(text: &str, at: usize, words: &str) -> bool {
    let joins = |one: &str, next: &str| one.ends_with(char::is_alphanumeric) && next.starts_with(char::is_alphanumeric);
    text[at..].strip_prefix(words).is_some_and(|rest| !joins(&text[..at], words) && !joins(words, rest))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_value_stays_text_wherever_it_is_put() {
        let values = Values::from([("v".to_owned(), "../a&b=\"{{v}}".to_owned())]);
        for (template, place, text) in [
            ("Dear {{v}}", Place::Input, "Dear ../a&b=\"{{v}}"),
            ("/find?q={{v}}", Place::Address, "/find?q=..%2Fa%26b%3D%22%7B%7Bv%7D%7D"),
            ("out/{{v}}.pdf", Place::FilePath, "out/.._a&b=\"{{v}}.pdf"),
            ("{{v}}", Place::Script, r#""../a&b=\"{{v}}""#),
        ] {
            assert_eq!(fill(template, place, &values), text);
        }
    }

    #[test]
    fn only_whole_words_become_a_variable() {
        let values = Values::from([("n".to_owned(), "12".to_owned())]);
        assert_eq!(from_text("12 of 120, #12", Place::Input, &values), "{{n}} of 120, #{{n}}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_template_gives_back_its_text(text in "[{}av é]{0,14}", value in "[{a é]{1,3}") {
            let values = Values::from([("v".to_owned(), value)]);
            prop_assert_eq!(fill(&from_text(&text, Place::Input, &values), Place::Input, &values), text);
        }
    }
}
