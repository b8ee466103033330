//! JSON as browsers write it.

/// Replaces each escaped lone UTF-16 surrogate with U+FFFD.
///
/// JavaScript strings may hold half a pair, browsers write it out as it is, and a JSON parser for
/// Rust strings would refuse the whole message.
pub fn mend_surrogates(json: &mut [u8]) {
    const ESCAPE: usize = br"\u0000".len();
    let unit_at = |json: &[u8], at: usize| {
        let digits = json.get(at..at + ESCAPE)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(distance) = json.get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += distance;
        at += match (unit_at(json, at), unit_at(json, at + ESCAPE)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 2 * ESCAPE,
            (Some(0xd800..=0xdfff), _) => {
                json[at..at + ESCAPE].copy_from_slice(br"\ufffd");
                ESCAPE
            }
            _ => 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_halves_are_replaced() {
        for (json, text) in [
            (r#""\ud83d\ude00""#, "😀"),
            (r#""a\ud83d""#, "a\u{fffd}"),
            (r#""\uDC4D\ud83d\ud83d\ude00""#, "\u{fffd}\u{fffd}😀"),
            (r#""\\ud83d\u00e9""#, r"\ud83dé"),
        ] {
            let mut bytes = json.as_bytes().to_vec();
            mend_surrogates(&mut bytes);
            assert_eq!(serde_json::from_slice::<String>(&bytes).unwrap(), text);
        }
    }

    #[test]
    fn a_cut_escape_is_left_alone() {
        for cut in [r"\", r"\u", r"\ud83"] {
            let mut bytes = cut.as_bytes().to_vec();
            mend_surrogates(&mut bytes);
            assert_eq!(bytes, cut.as_bytes());
        }
    }
}
