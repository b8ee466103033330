//! Whether a stretch of text is a value that an address carries.

use std::ops::Range;

/// Replies cut an address at this length.
const LONGEST_ADDRESS: usize = 2000;
/// Less could be a part of another value, or a path's ordinary word.
const SHORTEST_IN_A_QUERY: usize = 6;
const SHORTEST_IN_A_PATH: usize = 9;

pub(super) fn is_in_an_address(text: &[u8], place: &Range<usize>) -> bool {
    let ends_an_address = |byte: &u8| byte.is_ascii_whitespace() || b"\"<>".contains(byte);
    let before = &text[place.start.saturating_sub(LONGEST_ADDRESS)..place.start];
    let before = before.rsplit(ends_an_address).next().unwrap_or_default();
    let is_followed_by =
        |marks: &[u8]| text.get(place.end).is_none_or(|next| ends_an_address(next) || marks.contains(next));
    if before.iter().any(|byte| b"?#".contains(byte)) {
        let is_a_whole_value = before.ends_with(b"=") && is_followed_by(b"&#;)]'\\");
        // A value such as `password` is also its own field's name.
        let is_a_name = text.get(place.end) == Some(&b'=') && !before.ends_with(b"=");
        return is_a_whole_value || (place.len() >= SHORTEST_IN_A_QUERY && before.contains(&b'=') && !is_a_name);
    }
    let is_a_segment = before.ends_with(b"/") && !before.ends_with(b"//") && is_followed_by(b"/?#");
    is_a_segment && place.len() >= SHORTEST_IN_A_PATH
}

#[cfg(test)]
mod tests {
    use crate::{Provenance, SessionSecrets};

    fn cleaned(typed: &str, text: &str) -> String {
        let secrets = SessionSecrets::default();
        secrets.add(&typed.into(), Provenance::Typed);
        secrets.cleaned(text).replace("[redacted]", "*")
    }

    #[test]
    fn what_the_caller_has_typed_is_hidden_in_addresses_and_nowhere_else() {
        for (typed, text, shown) in [
            (
                "test",
                "A test | http://a.test/test?user=tester&pw=test#test",
                "A test | http://a.test/test?user=tester&pw=*#test",
            ),
            ("password", "Your password | /password?password=password&a=b", "Your password | /password?password=*&a=b"),
            ("open sesame", "open sesame /in?next=%2Fx%3Fpw%3Dopen%2Bsesame", "open sesame /in?next=%2Fx%3Fpw%3D*"),
            ("plum-canary", "http://plum-canary/check/plum-canary/", "http://plum-canary/check/*/"),
            ("123", "?cvc=123&order=51234 123", "?cvc=*&order=51234 123"),
            ("2", "?page=2", "?page=2"),
        ] {
            assert_eq!(cleaned(typed, text), shown);
        }
    }

    #[test]
    fn a_page_cannot_push_out_a_filled_secret() {
        let secrets = SessionSecrets::default();
        secrets.add(&"plum-canary".into(), Provenance::Filled);
        (0..1100).for_each(|number| secrets.add(&format!("n{number:04}").into(), Provenance::Entered));
        assert_eq!(secrets.cleaned("plum-canary n0000 n1099"), "[redacted] n0000 [redacted]");
    }
}
