//! Keys as the models name them, mostly after X11.

/// By their names in lower case, without `_`. The keyboard knows the others already, in any letter case.
const NAMES: [(&str, &str); 17] = [
    // A model cannot see the browser's system, and means the usual shortcut by either.
    ("ctrl", "ControlOrMeta"),
    ("control", "ControlOrMeta"),
    ("cmd", "ControlOrMeta"),
    ("command", "ControlOrMeta"),
    ("meta", "ControlOrMeta"),
    ("super", "ControlOrMeta"),
    ("win", "Meta"),
    ("option", "Alt"),
    ("prior", "PageUp"),
    ("next", "PageDown"),
    ("pgup", "PageUp"),
    ("pgdn", "PageDown"),
    ("kpenter", "NumpadEnter"),
    ("plus", "+"),
    ("apostrophe", "Quote"),
    ("grave", "Backquote"),
    ("menu", "ContextMenu"),
];

pub(crate) fn key(name: &str) -> String {
    if name.chars().count() == 1 {
        return name.to_owned();
    }
    let bare = name.trim().trim_end_matches("_L").trim_end_matches("_R").replace('_', "");
    NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(&bare)).map_or(bare, |(_, key)| (*key).to_owned())
}

/// The keys of `ctrl+shift` or `ctrl++`.
pub(crate) fn split(chord: &str) -> Vec<String> {
    let (keys, is_plus) = (chord.split('+').filter(|name| !name.is_empty()), chord.ends_with('+'));
    keys.chain(is_plus.then_some("+")).map(key).collect()
}

/// A capital in a shortcut, as in CTRL+A, is the key's label and does not ask for Shift.
pub(crate) fn chord(mut keys: Vec<String>) -> String {
    if let [_, .., last] = &mut keys[..]
        && last.len() == 1
    {
        last.make_ascii_lowercase();
    }
    keys.join("+")
}

#[cfg(test)]
mod tests {
    use tabyard_core::action::KeyChord;

    use super::*;

    #[test]
    fn the_models_names_are_keys() {
        for (given, meant) in [
            ("CTRL+A", "ControlOrMeta+a"),
            ("cmd+shift+Tab", "ControlOrMeta+Shift+Tab"),
            ("Return", "Enter"),
            ("Page_Down", "PageDown"),
            ("BackSpace", "Backspace"),
            ("ARROWLEFT", "ArrowLeft"),
            ("Shift_L+space", "Shift+Space"),
            ("ctrl++", "ControlOrMeta++"),
            ("_", "_"),
            ("A", "A"),
        ] {
            assert_eq!(chord(split(given)).parse::<KeyChord>().unwrap(), meant.parse().unwrap(), "{given}");
        }
    }
}
