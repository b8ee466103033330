//! How an action names an element.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::require_within;
use crate::{Error, Result};

/// A snapshot's name for one element, such as `e5`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ref(u64);

impl Ref {
    /// The ref of this number.
    pub fn new(number: u64) -> Self {
        Self(number)
    }

    /// Its number.
    pub fn number(self) -> u64 {
        self.0
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "e{}", self.0)
    }
}

/// Names an element. Parse one from `@e5` or `e5`, from `text=Sign in`, `label=Email` or
/// `role=button[name="Save"]`, or from CSS.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Selector {
    /// The element that a snapshot gave this ref.
    Ref(Ref),
    /// A CSS selector, which also reaches into frames and open shadow roots.
    Css(String),
    /// The innermost element with this text, in any letter case; or, if none has exactly this
    /// text, one that contains it.
    Text(String),
    /// The field of this name, compared as a text is.
    Label(String),
    /// What a snapshot shows with this role.
    Role {
        /// Such as `button`.
        role: String,
        /// Its name, compared as a text is.
        name: Option<String>,
    },
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORMS: &str = "Give a ref from a snapshot (`@e5`), CSS (`#save`), `text=Save`, `label=Email` or `role=button[name=\"Save\"]`";
        require_within("The selector's length in bytes", text.len(), 0, 10_000)?;
        let text = text.trim();
        let marked = text.strip_prefix('@').or_else(|| text.strip_prefix("ref="));
        let digits = marked.unwrap_or(text).strip_prefix('e').filter(|rest| !rest.starts_with('+'));
        if let Some(number) = digits.and_then(|digits| digits.parse().ok()) {
            return Ok(Self::Ref(Ref(number)));
        }
        if marked.is_some() {
            return Err(Error::invalid(format!("`{text}` is not a ref"), FORMS));
        }
        let (selector, body): (fn(String) -> Self, _) = match text.split_once('=') {
            Some(("role", rest)) => {
                return by_role(rest)
                    .ok_or_else(|| Error::invalid(format!("`{text}` is not a role and a name"), FORMS));
            }
            Some(("text", words)) => (Self::Text, unquote(words.trim())),
            Some(("label", words)) => (Self::Label, unquote(words.trim())),
            Some(("css", css)) => (Self::Css, css),
            _ => (Self::Css, text),
        };
        if body.trim().is_empty() {
            return Err(Error::invalid("The selector is empty", FORMS));
        }
        Ok(selector(body.to_owned()))
    }
}

fn by_role(text: &str) -> Option<Selector> {
    let (role, name) = match text.split_once('[') {
        None => (text, None),
        Some((role, rest)) => {
            let given = rest.strip_suffix(']')?.trim().strip_prefix("name")?.trim_start().strip_prefix('=')?.trim();
            let name = unquote(given);
            // A second condition would otherwise pass for a part of the name.
            (!name.trim().is_empty() && (name != given || !name.contains(['"', ']']))).then_some(())?;
            (role, Some(name.replace("\\\"", "\"")))
        }
    };
    let role = role.trim().to_lowercase();
    (!role.is_empty() && role.chars().all(|letter| letter.is_ascii_lowercase()))
        .then_some(Selector::Role { role, name })
}

fn unquote(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => write!(f, "@{reference}"),
            Self::Css(css) => f.write_str(css),
            Self::Text(text) => write!(f, "text={text}"),
            Self::Label(label) => write!(f, "label={label}"),
            Self::Role { role, name: None } => write!(f, "role={role}"),
            Self::Role { role, name: Some(name) } => write!(f, "role={role}[name=\"{}\"]", name.replace('"', "\\\"")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_parses() {
        for (text, selector) in [
            ("@e5", Selector::Ref(Ref(5))),
            (" e12 ", Selector::Ref(Ref(12))),
            ("ref=e3", Selector::Ref(Ref(3))),
            ("em", Selector::Css("em".into())),
            ("e+1", Selector::Css("e+1".into())),
            ("css=e5", Selector::Css("e5".into())),
            ("label=Email", Selector::Label("Email".into())),
            ("role=Tab", Selector::Role { role: "tab".into(), name: None }),
            (
                r#"role=link[name="A \"b\" [1]"]"#,
                Selector::Role { role: "link".into(), name: Some(r#"A "b" [1]"#.into()) },
            ),
            ("role=link[ name = Home ]", Selector::Role { role: "link".into(), name: Some("Home".into()) }),
            ("[role=tab]", Selector::Css("[role=tab]".into())),
            ("text=Sign in", Selector::Text("Sign in".into())),
            ("text=\"Sign in\"", Selector::Text("Sign in".into())),
        ] {
            assert_eq!(text.parse(), Ok(selector));
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, message) in [("", "empty"), ("text= ", "empty"), ("@5", "`@5` is not a ref"), ("@e", "not a ref")] {
            assert!(text.parse::<Selector>().unwrap_err().message().contains(message), "{text}");
        }
        for text in ["role=", "role=tab[", "role=tab[level=2]", "role=tab[name=]", r#"role=tab[name="A"][checked]"#] {
            assert!(text.parse::<Selector>().unwrap_err().message().contains("not a role and a name"), "{text}");
        }
    }
}
