//! Finding a value in text, however it has been encoded on the way.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use encoding_rs::{Encoding, WINDOWS_1252};
use memchr::memmem;

/// A shorter value is also part of ordinary words and numbers, so it counts only where it stands alone.
const SHORTEST_DISTINCT: usize = 6;
/// Longer base64 is a picture or the like, in which a short value turns up by chance.
const LONGEST_ENCODED_TEXT: usize = 4096;
/// Text is cut before it is scrubbed, by us and by the browser, and the cut is marked with this.
const CUT: &[u8] = "…".as_bytes();
/// Less of a value beside a cut gives little away, and is too likely to be other text.
const SHORTEST_REMNANT: usize = 4;
/// Between the groups of a card's number or of a code.
const DIGIT_GAPS: [&str; 5] = [" ", "-", "+", "%20", "\u{a0}"];
/// Each encoding of the Encoding Standard in which a form can be sent, but for UTF-8.
const LEGACY_ENCODINGS: &str = "big5 euc-jp euc-kr gb18030 gbk ibm866 iso-2022-jp iso-8859-2 iso-8859-3 iso-8859-4 \
    iso-8859-5 iso-8859-6 iso-8859-7 iso-8859-8 iso-8859-10 iso-8859-13 iso-8859-14 iso-8859-15 iso-8859-16 koi8-r \
    koi8-u macintosh shift_jis windows-874 windows-1250 windows-1251 windows-1252 windows-1253 windows-1254 \
    windows-1255 windows-1256 windows-1257 windows-1258 x-mac-cyrillic";

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// One value, as the ways to write each of its characters. Encoders differ in which characters they escape.
#[derive(Clone)]
pub(super) struct Spellings {
    characters: Vec<Vec<String>>,
    first_bytes: [bool; 256],
}

impl Spellings {
    pub(super) fn of(value: &str) -> Self {
        let is_grouped = value.len() >= SHORTEST_DISTINCT && value.bytes().all(|byte| byte.is_ascii_digit());
        let spell = |(at, character): (usize, char)| {
            let gaps = DIGIT_GAPS.iter().filter(|_| is_grouped && at > 0).map(|gap| format!("{gap}{character}"));
            ways_to_write(character).into_iter().chain(gaps).collect()
        };
        let characters: Vec<Vec<String>> = value.trim().chars().enumerate().map(spell).collect();
        let mut first_bytes = [false; 256];
        for byte in characters.first().into_iter().flatten().filter_map(|way| way.bytes().next()) {
            first_bytes[usize::from(byte.to_ascii_lowercase())] = true;
        }
        Self { characters, first_bytes }
    }

    pub(super) fn len(&self) -> usize {
        self.characters.len()
    }

    pub(super) fn is_distinct(&self) -> bool {
        self.len() >= SHORTEST_DISTINCT
    }

    fn places<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let starts = (0..text.len()).filter(|at| self.first_bytes[usize::from(text[*at].to_ascii_lowercase())]);
        let places = starts.filter_map(|start| Some(start..self.end_from(text, start, 0)?));
        let cuts = (CUT.len()..text.len()).filter(|at| text[..*at].ends_with(CUT));
        let ends = cuts.filter_map(|start| {
            (1..=self.len().saturating_sub(SHORTEST_REMNANT))
                .find_map(|lost| Some(start..self.end_from(text, start, lost)?))
        });
        places.chain(ends).filter(|place| self.is_distinct() || stands_alone(text, place))
    }

    /// Where the value, less its first `lost` characters, ends or is cut off. `%` and `\` may each be a character or the
    /// start of one, so every reading is followed.
    fn end_from(&self, text: &[u8], start: usize, lost: usize) -> Option<usize> {
        let mut ends = vec![start];
        for (found, ways) in self.characters[lost..].iter().enumerate() {
            if let Some(end) = ends.iter().find(|end| found >= SHORTEST_REMNANT && text[**end..].starts_with(CUT)) {
                return Some(*end);
            }
            let after = |at: usize, way: &String| {
                let end = at + way.len();
                text.get(at..end)?.eq_ignore_ascii_case(way.as_bytes()).then_some(end)
            };
            ends = ends.iter().flat_map(|at| ways.iter().filter_map(|way| after(*at, way))).collect();
            ends.sort_unstable();
            ends.dedup();
            ends.first()?;
        }
        ends.pop()
    }
}

/// Where the text holds any of the values, in order and apart. Base64 that holds one counts as a whole.
pub(super) fn find(text: &[u8], values: &[&Spellings]) -> Vec<Range<usize>> {
    if values.is_empty() {
        return Vec::new();
    }
    let mut places: Vec<_> = values.iter().flat_map(|value| value.places(text)).collect();
    places.extend(base64_runs(text).filter(|(_, digits)| encodes_any(digits, values)).map(|(place, _)| place));
    merged(places)
}

pub(super) fn merged(mut places: Vec<Range<usize>>) -> Vec<Range<usize>> {
    places.sort_by_key(|place| place.start);
    places.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    places
}

fn ways_to_write(character: char) -> Vec<String> {
    let (plain, number) = (character.to_string(), u32::from(character));
    let bytes = |lead: &str| plain.bytes().map(|byte| format!("{lead}{byte:02x}")).collect::<String>();
    let units = |lead: &str| plain.encode_utf16().map(|unit| format!("{lead}u{unit:04x}")).collect::<String>();
    let mut ways = vec![bytes(""), bytes("%"), bytes("%25"), units("\\"), units("\\\\")];
    ways.extend([format!("&#{number};"), format!("&#{number:03};"), format!("&#x{number:x};")]);
    if !character.is_ascii() {
        ways.extend(in_other_encodings(&plain));
    }
    let named: &[&str] = match character {
        '&' => &["&amp;"],
        '<' => &["&lt;"],
        '>' => &["&gt;"],
        '"' => &["&quot;"],
        '\'' => &["&apos;"],
        // Text as it is drawn has one space for any run of them.
        _ if character.is_whitespace() => &["", " ", "+", "%2b", "\\n", "\\r", "\\t"],
        _ => &[],
    };
    ways.extend(named.iter().map(|way| (*way).to_owned()));
    ways.extend([plain.to_uppercase(), plain.to_lowercase(), plain]);
    if character.is_ascii_punctuation() {
        // JSON that is then put into a page or an address has its backslash before any of the above.
        let escaped = |lead| ways.iter().map(move |way| format!("{lead}{way}"));
        ways = ["", r"\", r"\\", r"\\\", "%5c"].into_iter().flat_map(escaped).collect();
    }
    ways
}

/// Where a file that is not in UTF-8 holds the value.
pub(super) fn find_encoded(file: &[u8], value: &str) -> Vec<Range<usize>> {
    let wide = [u16::to_le_bytes, u16::to_be_bytes].map(|order| value.encode_utf16().flat_map(order).collect());
    let mut forms: BTreeSet<Vec<u8>> = legacy_encodings().map(|each| each.encode(value).0.into()).chain(wide).collect();
    forms.remove(value.as_bytes());
    let places = forms.iter().flat_map(|form| memmem::find_iter(file, form).map(|start| start..start + form.len()));
    places.collect()
}

fn legacy_encodings() -> impl Iterator<Item = &'static Encoding> {
    LEGACY_ENCODINGS.split(' ').filter_map(|label| Encoding::for_label(label.as_bytes()))
}

/// A form sends its page's own encoding, and a server may show the bytes as if they were in yet another.
fn in_other_encodings(character: &str) -> BTreeSet<String> {
    const SHIFT_IN: &str = "%1b%24B";
    const SHIFT_OUT: &str = "%1b%28B";
    let mut ways = BTreeSet::from([WINDOWS_1252.decode_without_bom_handling(character.as_bytes()).0.into_owned()]);
    for encoding in legacy_encodings() {
        // A character that the encoding lacks becomes `&#number;`, as in a browser.
        let sent: String = url::form_urlencoded::byte_serialize(&encoding.encode(character).0).collect();
        // ISO-2022-JP shifts only at the ends of a run of such characters.
        let bare = sent.replace("%1B%24B", "").replace("%1B%28B", "");
        if bare != sent {
            ways.extend([format!("{SHIFT_IN}{bare}"), format!("{bare}{SHIFT_OUT}")]);
        }
        ways.extend([bare.replace('%', "%25"), bare, sent]);
    }
    ways
}

fn stands_alone(text: &[u8], place: &Range<usize>) -> bool {
    let follows_an_escape = matches!(text[..place.start], [.., b'%', _, _] | [.., b'\\', _]);
    let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    (follows_an_escape || !is_word(text[..place.start].last())) && !is_word(text.get(place.end))
}

/// Each stretch that could be base64, with its digits in the standard alphabet.
fn base64_runs(text: &[u8]) -> impl Iterator<Item = (Range<usize>, Vec<u8>)> {
    let digit_at = |at: usize| match text.get(at..)? {
        [b'%', b'2', b'B' | b'b', ..] => Some((b'+', 3)),
        [b'%', b'2', b'F' | b'f', ..] => Some((b'/', 3)),
        [b'\\', b'/', ..] => Some((b'/', 2)),
        [b'+' | b'-', ..] => Some((b'+', 1)),
        [b'/' | b'_', ..] => Some((b'/', 1)),
        [byte, ..] if byte.is_ascii_alphanumeric() => Some((*byte, 1)),
        _ => None,
    };
    let mut at = 0;
    std::iter::from_fn(move || {
        let (start, mut digits) = ((at..text.len()).find(|at| digit_at(*at).is_some())?, Vec::new());
        at = start;
        while let Some((digit, width)) = digit_at(at) {
            digits.push(digit);
            at += width;
        }
        Some((start..at, digits))
    })
}

/// The stretch may start with something else, such as a path, so each of the four alignments is tried.
fn encodes_any(digits: &[u8], values: &[&Spellings]) -> bool {
    let fits = |value: &Spellings| {
        digits.len() * 3 / 4 >= value.len() && (value.is_distinct() || digits.len() <= LONGEST_ENCODED_TEXT)
    };
    let decode = |skipped: usize| {
        let rest = digits.get(skipped..)?;
        BASE64.decode(&rest[..rest.len() - usize::from(rest.len() % 4 == 1)]).ok()
    };
    let holds_any = |bytes: Vec<u8>| values.iter().any(|value| fits(value) && value.places(&bytes).next().is_some());
    values.iter().any(|value| fits(value)) && (0..4).filter_map(decode).any(holds_any)
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

    use super::*;

    fn found<'a>(value: &str, text: &'a str) -> Vec<&'a str> {
        find(text.as_bytes(), &[&Spellings::of(value)]).into_iter().map(|place| &text[place]).collect()
    }

    #[test]
    fn a_value_is_found_in_every_encoding() {
        let value = r#"p%25 "ä\<&>?~😀"#;
        let query: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        let json = |text: &str| serde_json::json!(text).to_string().trim_matches('"').to_owned();
        let mut encodings = vec![
            value.to_owned(),
            value.to_uppercase(),
            query.to_lowercase(),
            url::form_urlencoded::byte_serialize(query.as_bytes()).collect(),
            url::Url::parse(&format!("http://a/?{value}")).unwrap().query().unwrap().to_owned(),
            json(value),
            json(&json(value)),
            json(value).replace('&', "&amp;").replace('"', "&quot;"),
            url::form_urlencoded::byte_serialize(json(value).as_bytes()).collect(),
            r#"p%25 \"\u00e4\\\u003c\u0026\u003e?~\ud83d\ude00"#.to_owned(),
            r"p%25 &quot;ä\&lt;&amp;&gt;?~&#128512;".to_owned(),
        ];
        for lead in ["", "a", "ab", "user:"] {
            encodings.push(URL_SAFE_NO_PAD.encode(format!("{lead}{value}")));
            encodings.push(format!("/path/{}", URL_SAFE_NO_PAD.encode(format!("{lead}{query}&next=1"))));
            let standard = STANDARD.encode(format!("{lead}{value}"));
            encodings.push(standard.trim_end_matches('=').replace('+', "%2B").replace('/', "%2F"));
        }
        for encoded in encodings {
            assert_eq!(found(value, &format!("é({encoded}) p%25")), [&encoded]);
        }
    }

    #[test]
    fn what_a_cut_leaves_of_a_value_is_found() {
        let text = "Zebra-Quartz-M… and …go-9172, Zebra…-9172, but not Zeb…172 or Zebra-Quartz";
        assert_eq!(found("Zebra-Quartz-Mango-9172", text), ["Zebra-Quartz-M", "go-9172", "Zebra", "-9172"]);
    }

    #[test]
    fn a_number_is_found_in_groups_and_a_short_one_only_alone() {
        assert_eq!(found("4242424242424242", "4242 4242-4242 4242 4242, ending 4242"), ["4242 4242-4242 4242 4242"]);
        assert_eq!(found("737", "[ref=e737] 17370 cvc=737&c%3D737 NzM3"), ["737", "737", "NzM3"]);
        assert_eq!(found(" ", "a b"), [""; 0]);
    }
}
