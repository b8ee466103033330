//! Keys by name, on a US keyboard.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::internal::nearest;
use crate::{Error, Named, Result};

named! {
    /// A key that is held while another is pressed.
    pub enum Modifier {
        /// Alt, or Option.
        Alt = "Alt",
        /// Control.
        Control = "Control",
        /// Command, or the Windows key.
        Meta = "Meta",
        /// Shift.
        Shift = "Shift",
        /// Meta where the browser runs on macOS, and Control elsewhere.
        ControlOrMeta = "ControlOrMeta",
    }
}

/// One key, as a page's keyboard events describe it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Key {
    /// `KeyboardEvent.key`: a character, or a name such as `Enter`.
    pub value: String,
    /// `KeyboardEvent.code`. Empty for a character that the keyboard lacks.
    pub code: String,
    /// `KeyboardEvent.keyCode`.
    pub key_code: u8,
    /// Whether a person would hold Shift to get it.
    pub shifted: bool,
}

/// Code and key code of each key that types nothing. Its value is the code, less any `Left`.
const CONTROL_KEYS: [(&str, u8); 25] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("ShiftLeft", 16),
    ("ControlLeft", 17),
    ("AltLeft", 18),
    ("Pause", 19),
    ("CapsLock", 20),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("PrintScreen", 44),
    ("Insert", 45),
    ("Delete", 46),
    ("MetaLeft", 91),
    ("ContextMenu", 93),
    ("NumLock", 144),
    ("ScrollLock", 145),
    ("AltGraph", 225),
];

/// Code, key code, character and shifted character of each key that types punctuation.
const PUNCTUATION_KEYS: [(&str, u8, char, char); 17] = [
    ("Space", 32, ' ', ' '),
    ("Semicolon", 186, ';', ':'),
    ("Equal", 187, '=', '+'),
    ("Comma", 188, ',', '<'),
    ("Minus", 189, '-', '_'),
    ("Period", 190, '.', '>'),
    ("Slash", 191, '/', '?'),
    ("Backquote", 192, '`', '~'),
    ("BracketLeft", 219, '[', '{'),
    ("Backslash", 220, '\\', '|'),
    ("BracketRight", 221, ']', '}'),
    ("Quote", 222, '\'', '"'),
    ("NumpadMultiply", 106, '*', '*'),
    ("NumpadAdd", 107, '+', '+'),
    ("NumpadSubtract", 109, '-', '-'),
    ("NumpadDecimal", 110, '.', '.'),
    ("NumpadDivide", 111, '/', '/'),
];

const ALIASES: [(&str, &str); 14] = [
    ("Esc", "Escape"),
    ("Return", "Enter"),
    ("Del", "Delete"),
    ("Up", "ArrowUp"),
    ("Down", "ArrowDown"),
    ("Left", "ArrowLeft"),
    ("Right", "ArrowRight"),
    ("Ctrl", "Control"),
    ("Cmd", "Meta"),
    ("Command", "Meta"),
    ("Option", "Alt"),
    ("Spacebar", "Space"),
    ("\n", "Enter"),
    ("\t", "Tab"),
];

/// Every key; a character's plain and shifted forms stand side by side, the plain one first.
static KEYBOARD: std::sync::LazyLock<Vec<Key>> = std::sync::LazyLock::new(|| {
    let key = |value: String, code: &str, key_code, shifted| Key { value, code: code.to_owned(), key_code, shifted };
    let mut keys = Vec::new();
    for (code, key_code) in CONTROL_KEYS {
        match code.strip_suffix("Left").filter(|name| Modifier::from_name(name).is_some()) {
            Some(name) => {
                keys.extend([code, &format!("{name}Right")].map(|side| key(name.into(), side, key_code, false)))
            }
            None => keys.push(key(code.into(), code, key_code, false)),
        }
    }
    keys.push(key("Enter".into(), "NumpadEnter", 13, false));
    keys.extend((1..=24).map(|n| key(format!("F{n}"), &format!("F{n}"), 111 + n, false)));

    let letters = (b'A'..=b'Z').map(|c| (format!("Key{}", c as char), c, c.to_ascii_lowercase() as char, c as char));
    let digits =
        (b'0'..).zip(")!@#$%^&*(".chars()).map(|(c, upper)| (format!("Digit{}", c as char), c, c as char, upper));
    let punctuation = PUNCTUATION_KEYS.map(|(code, key_code, plain, upper)| (code.to_owned(), key_code, plain, upper));
    let numpad = (b'0'..=b'9').map(|c| (format!("Numpad{}", c as char), c + 48, c as char, c as char));
    for (code, key_code, plain, upper) in letters.chain(digits).chain(punctuation).chain(numpad) {
        keys.push(key(plain.into(), &code, key_code, false));
        keys.extend((upper != plain).then(|| key(upper.into(), &code, key_code, true)));
    }
    keys
});

impl Key {
    /// The key that types this character.
    pub fn for_char(character: char) -> Self {
        let value = character.to_string();
        let name = unalias(&value);
        let known = KEYBOARD.iter().find(|key| key.value == name).cloned();
        known.unwrap_or(Self { value, code: String::new(), key_code: 0, shifted: false })
    }

    /// What the same key gives with Shift held, or not held.
    fn with_shift(&self, shifted: bool) -> Self {
        KEYBOARD.iter().find(|key| key.code == self.code && key.shifted == shifted).unwrap_or(self).clone()
    }

    /// The character that it types, if any.
    pub fn text(&self) -> Option<&str> {
        (self.value.chars().count() == 1).then_some(&self.value)
    }
}

fn unalias(name: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name)).map_or(name, |(_, name)| name)
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut characters = name.chars();
        if let (Some(character), None) = (characters.next(), characters.next()) {
            return Ok(Self::for_char(character));
        }
        let wanted = unalias(name);
        let named = |key: &&Key| key.code.eq_ignore_ascii_case(wanted) || key.value.eq_ignore_ascii_case(wanted);
        KEYBOARD.iter().find(named).cloned().ok_or_else(|| {
            let guess = nearest(name, KEYBOARD.iter().map(|key| key.code.as_str()));
            let guess = guess.map(|guess| format!("Did you mean `{guess}`? ")).unwrap_or_default();
            Error::invalid(
                format!("`{name}` is not a key"),
                format!(
                    "{guess}Give one character, a name such as Enter, Tab or ArrowDown, or a chord such as Control+a"
                ),
            )
        })
    }
}

/// A key with the modifiers held for it. Parse one from `Enter`, `a` or `Control+Shift+T`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub struct KeyChord {
    /// What is held.
    pub modifiers: Vec<Modifier>,
    /// What is pressed.
    pub key: Key,
}

impl From<Key> for KeyChord {
    fn from(key: Key) -> Self {
        Self { modifiers: Vec::new(), key }
    }
}

impl FromStr for KeyChord {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut rest = text;
        let mut modifiers = Vec::new();
        while let Some((name, after)) = rest.trim_start().split_once('+').filter(|(name, _)| !name.is_empty()) {
            let modifier = Modifier::from_name(unalias(name.trim())).ok_or_else(|| {
                Error::invalid(format!("`{name}` is not a modifier"), crate::suggest(name, &Modifier::names()))
            })?;
            if !modifiers.contains(&modifier) {
                modifiers.push(modifier);
            }
            rest = after;
        }
        // White space by itself is a key, too.
        let mut key: Key = if rest.trim().is_empty() { rest } else { rest.trim() }.parse()?;
        if modifiers.contains(&Modifier::Shift) {
            key = key.with_shift(true);
        } else if !modifiers.is_empty() && key.code.starts_with("Key") {
            // Shortcuts are written with capitals that do not mean Shift.
            key = key.with_shift(false);
        }
        Ok(Self { modifiers, key })
    }
}

impl fmt::Display for KeyChord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modifiers.iter().try_for_each(|modifier| write!(f, "{modifier}+"))?;
        let value_names_it = self.key.value != " " && self.key.value.parse().is_ok_and(|key: Key| key == self.key);
        f.write_str(if value_names_it { &self.key.value } else { &self.key.code })
    }
}

impl From<KeyChord> for String {
    fn from(chord: KeyChord) -> Self {
        chord.to_string()
    }
}

impl TryFrom<String> for KeyChord {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_chords_parse_in_any_case() {
        for (text, canonical, code, key_code) in [
            ("enter", "Enter", "Enter", 13),
            ("ESC", "Escape", "Escape", 27),
            (".", ".", "Period", 190),
            (" ", "Space", "Space", 32),
            ("A", "A", "KeyA", 65),
            ("ctrl+A", "Control+a", "KeyA", 65),
            ("Shift+Digit1", "Shift+!", "Digit1", 49),
            ("control + shift + t", "Control+Shift+T", "KeyT", 84),
            ("Control++", "Control++", "Equal", 187),
            ("numpad7", "Numpad7", "Numpad7", 103),
            ("f12", "F12", "F12", 123),
            ("shift", "Shift", "ShiftLeft", 16),
            ("arrowleft", "ArrowLeft", "ArrowLeft", 37),
            ("é", "é", "", 0),
        ] {
            let chord: KeyChord = text.parse().unwrap();
            assert_eq!((&*chord.to_string(), &*chord.key.code, chord.key.key_code), (canonical, code, key_code));
            assert_eq!(canonical.parse(), Ok(chord));
        }
    }

    #[test]
    fn a_wrong_name_gets_the_nearest_right_one() {
        assert!("Entr".parse::<KeyChord>().unwrap_err().hint().contains("`Enter`"));
        assert!("Contrl+a".parse::<KeyChord>().unwrap_err().hint().contains("`Control`"));
        assert!("Control+".parse::<KeyChord>().is_err() && "".parse::<KeyChord>().is_err());
    }
}
