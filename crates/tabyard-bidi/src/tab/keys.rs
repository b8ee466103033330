//! WebDriver's names for keys: a character, which is one of the private use area for a key that writes none.

use tabyard_core::action::Key;

/// By each key's `code`, from the standard's table of normalised key values.
const SPECIAL: [(&str, char); 29] = [
    ("Backspace", '\u{E003}'),
    ("Tab", '\u{E004}'),
    ("Enter", '\u{E006}'),
    ("NumpadEnter", '\u{E007}'),
    ("ShiftLeft", '\u{E008}'),
    ("ControlLeft", '\u{E009}'),
    ("AltLeft", '\u{E00A}'),
    ("Pause", '\u{E00B}'),
    ("Escape", '\u{E00C}'),
    ("PageUp", '\u{E00E}'),
    ("PageDown", '\u{E00F}'),
    ("End", '\u{E010}'),
    ("Home", '\u{E011}'),
    ("ArrowLeft", '\u{E012}'),
    ("ArrowUp", '\u{E013}'),
    ("ArrowRight", '\u{E014}'),
    ("ArrowDown", '\u{E015}'),
    ("Insert", '\u{E016}'),
    ("Delete", '\u{E017}'),
    ("NumpadMultiply", '\u{E024}'),
    ("NumpadAdd", '\u{E025}'),
    ("NumpadSubtract", '\u{E027}'),
    ("NumpadDecimal", '\u{E028}'),
    ("NumpadDivide", '\u{E029}'),
    ("MetaLeft", '\u{E03D}'),
    ("ShiftRight", '\u{E050}'),
    ("ControlRight", '\u{E051}'),
    ("AltRight", '\u{E052}'),
    ("MetaRight", '\u{E053}'),
];
const NUMPAD_0: u32 = 0xE01A;
const F1: u32 = 0xE031;

/// `None` for a key that WebDriver has no name for.
pub(super) fn name_of(key: &Key) -> Option<String> {
    let number_after = |prefix| key.code.strip_prefix(prefix).and_then(|number| number.parse::<u32>().ok());
    let special = match (number_after("Numpad"), number_after("F")) {
        (Some(digit), _) => char::from_u32(NUMPAD_0 + digit),
        (_, Some(number @ 1..=12)) => char::from_u32(F1 + number - 1),
        _ => SPECIAL.iter().find(|(code, _)| *code == key.code).map(|(_, name)| *name),
    };
    // Typed as text, one of those characters would be a key.
    let is_text = |text: &&str| !text.starts_with(|first| ('\u{E000}'..='\u{E05D}').contains(&first));
    special.map(String::from).or_else(|| key.text().filter(is_text).map(str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_has_its_name_or_none() {
        let name = |key: &str| name_of(&key.parse().unwrap());
        for (key, expected) in [
            ("a", "a"),
            ("Enter", "\u{E006}"),
            ("F12", "\u{E03C}"),
            ("Numpad7", "\u{E021}"),
            ("Shift", "\u{E008}"),
            ("é", "é"),
        ] {
            assert_eq!(name(key).as_deref(), Some(expected), "{key}");
        }
        assert_eq!([name("F13"), name("CapsLock"), name_of(&Key::for_char('\u{E007}'))], [None, None, None]);
    }
}
