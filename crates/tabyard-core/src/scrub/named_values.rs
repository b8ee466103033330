//! Finding the values that their names give away as secrets, in addresses, forms, JSON and markup.
//!
//! The text may be cut or malformed, so it is scanned for names rather than parsed.

use std::ops::Range;

use super::spelling::merged;

const PASSWORD_WORDS: [&str; 14] = [
    "csc",
    "cvc",
    "cvv",
    "otp",
    "pass",
    "passcode",
    "passphrase",
    "passwd",
    "password",
    "pin",
    "psw",
    "pw",
    "pwd",
    "totp",
];
/// These also count where a name has no marks between its words.
const PASSWORD_ENDINGS: [&str; 7] =
    ["cardnumber", "ccnum", "ccnumber", "password", "passwort", "securitycode", "verificationcode"];
/// These follow `password` in the name of a second field for it.
const REPETITIONS: [&str; 5] = ["again", "confirm", "confirmation", "hash", "repeat"];
const TOKEN_WORDS: [&str; 8] = ["auth", "authorization", "csrf", "jwt", "session", "sid", "sig", "xsrf"];
const TOKEN_ENDINGS: [&str; 19] = [
    "accesskey",
    "apikey",
    "assertion",
    "authkey",
    "credential",
    "credentials",
    "privatekey",
    "samlresponse",
    "secret",
    "secretkey",
    "secrets",
    "sessid",
    "sessionid",
    "sessionkey",
    "signature",
    "subscriptionkey",
    "token",
    "tokens",
    "verifier",
];
/// In an address or a form these name a token if their value looks like one. In JSON they name much else.
const VAGUE_NAMES: [&str; 3] = ["code", "key", "ticket"];
const SHORTEST_VAGUE_TOKEN: usize = 16;
const LONGEST_NAME: usize = 100;
/// How far from a field's name its value is looked for, in a tag or an object.
const LONGEST_TAG: usize = 1000;
/// An address may hold another, which holds a third.
const MOST_ENCODINGS: u8 = 2;

/// Which values are hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Redaction {
    All,
    /// Passwords, codes and card numbers, but no cookies or tokens.
    Passwords,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Sent,
    /// Words with a space are no secret within an object or an array of errors.
    Received,
    /// A server says what is wrong with a field under that field's name, so words with a space are no secret.
    ReceivedWithFailure,
}

#[derive(Clone, Copy)]
struct Scan<'a> {
    text: &'a str,
    direction: Direction,
    redaction: Redaction,
    encodings: u8,
}

/// In order and apart.
pub(super) fn secret_places(text: &str, direction: Direction, redaction: Redaction) -> Vec<Range<usize>> {
    Scan { text, direction, redaction, encodings: 0 }.places()
}

pub(super) fn is_secret_name(name: &str, redaction: Redaction) -> bool {
    let mut words = words_of(name);
    if words.len() > 1 {
        words.pop_if(|last| REPETITIONS.contains(&last.as_str()));
    }
    let (joined, last) = (words.concat(), words.last().map_or("", String::as_str));
    let is_among =
        |whole: &[&str], endings: &[&str]| whole.contains(&last) || endings.iter().any(|it| joined.ends_with(it));
    is_among(&PASSWORD_WORDS, &PASSWORD_ENDINGS)
        || (redaction == Redaction::All && is_among(&TOKEN_WORDS, &TOKEN_ENDINGS))
}

/// The words of `user[newPassword2]`, in lower case and without digits.
fn words_of(name: &str) -> Vec<String> {
    let runs = name.as_bytes().chunk_by(|one, next| {
        one.is_ascii_alphabetic()
            && next.is_ascii_alphabetic()
            && !(one.is_ascii_lowercase() && next.is_ascii_uppercase())
    });
    runs.filter(|run| run[0].is_ascii_alphabetic())
        .map(|run| run.to_ascii_lowercase().into_iter().map(char::from).collect())
        .collect()
}

/// Whether a number of this name counts a model's tokens.
fn is_a_count(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with("tokens")
}

fn is_in_a_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.%[]".contains(&byte)
}

fn is_a_web_token(word: &str) -> bool {
    word.starts_with("eyJ") && word.split('.').count() >= 3
}

fn percent_decoded(text: &str) -> String {
    url::form_urlencoded::parse(text.as_bytes()).map(|(decoded, _)| decoded).collect()
}

impl<'a> Scan<'a> {
    fn places(self) -> Vec<Range<usize>> {
        let (bytes, mut places, mut at) = (self.text.as_bytes(), Vec::new(), 0);
        while let Some(start) = (at..bytes.len()).find(|at| is_in_a_name(bytes[*at])) {
            let end = self.end_of(start, |byte| !is_in_a_name(byte));
            let found = self.places_for(start..end);
            // What has been read as a value is not read again, which keeps this linear.
            at = found.iter().map(|place| place.end).fold(end, usize::max);
            places.extend(found.into_iter().filter(|place| !place.is_empty() && self.may_be_secret(place)));
        }
        merged(places)
    }

    fn may_be_secret(self, place: &Range<usize>) -> bool {
        let is_prose = self.text[place.clone()].trim_start_matches("Bearer ").contains(' ');
        match self.direction {
            Direction::Sent => true,
            Direction::Received => !(is_prose && self.lies_among_errors(place.start)),
            Direction::ReceivedWithFailure => !is_prose,
        }
    }

    fn lies_among_errors(self, start: usize) -> bool {
        let before = self.before(start).to_ascii_lowercase();
        before.rmatch_indices("error").any(|(at, _)| {
            let value = before[at..].trim_start_matches(|c: char| c.is_ascii_alphabetic() || "_\\\": ".contains(c));
            let mut depth = 0;
            let stays_open = |c| {
                depth += i32::from(matches!(c, '{' | '[')) - i32::from(matches!(c, '}' | ']'));
                depth > 0
            };
            !value.is_empty() && value.chars().all(stays_open)
        })
    }

    /// The values that this word is, or is the name of.
    fn places_for(self, word: Range<usize>) -> Vec<Range<usize>> {
        let (name, rest) = (&self.text[word.clone()], &self.text[word.end..]);
        let hides_tokens = self.redaction == Redaction::All;
        if hides_tokens && name == "Bearer" && rest.starts_with(' ') {
            let token = self.bare_value(word.end + 1);
            return Vec::from_iter(self.looks_random(&token).then_some(token));
        }
        let decoded = name.contains('%').then(|| percent_decoded(name));
        let nested = |text| {
            Scan { text, direction: self.direction, redaction: self.redaction, encodings: self.encodings + 1 }.places()
        };
        if (hides_tokens && is_a_web_token(name))
            || decoded.as_deref().is_some_and(|text| self.encodings < MOST_ENCODINGS && !nested(text).is_empty())
        {
            // A space is written as `+`, so the value may go on.
            let end = self.end_of(word.end, |byte| !is_in_a_name(byte) && !b"+*!~()".contains(&byte));
            return Vec::from_iter(Some(word.start..end));
        }
        let may_name_a_value = name.len() <= LONGEST_NAME && rest.starts_with(['=', ':', '"', '\'', '\\', '>', ' ']);
        if may_name_a_value && is_secret_name(decoded.as_deref().unwrap_or(name), self.redaction) {
            return self.values_named_by(word);
        }
        let is_vague = hides_tokens && VAGUE_NAMES.contains(&name) && rest.starts_with('=');
        Vec::from_iter(is_vague.then(|| self.bare_value(word.end + 1)).filter(|value| self.looks_random(value)))
    }

    fn looks_random(self, value: &Range<usize>) -> bool {
        value.len() >= SHORTEST_VAGUE_TOKEN && self.text[value.clone()].contains(|c: char| c.is_ascii_digit())
    }

    fn values_named_by(self, name: Range<usize>) -> Vec<Range<usize>> {
        let (before, rest) = (&self.text[..name.start], &self.text[name.end..]);
        let unquoted = rest.trim_start_matches('\\').strip_prefix(['"', '\'']).unwrap_or(rest);
        let value = match unquoted.trim_start_matches(' ').strip_prefix([':', '=']).map(str::trim_start) {
            _ if rest.starts_with('=') && !rest[1..].starts_with(['"', '\'', '\\', '=', '>']) => {
                Some(self.bare_value(name.end + 1))
            }
            Some(value) if value.starts_with(|c: char| c.is_ascii_digit()) && is_a_count(&self.text[name.clone()]) => {
                None
            }
            Some(value) => return self.literals(self.text.len() - value.len()),
            None if before.ends_with("name=\"") && rest.starts_with("\"\r\n") => self.part_body(name.end),
            None if rest.starts_with(['>', ' ']) && self.is_a_tags_name(name.start) => self.element_text(name.end),
            None if before.ends_with(['"', '\'', '=']) => self.sibling_value(&name),
            None => None,
        };
        Vec::from_iter(value)
    }

    /// A value of a query, a form or a cookie.
    fn bare_value(self, start: usize) -> Range<usize> {
        start..self.end_of(start, |byte| byte.is_ascii_whitespace() || b"&;#\"<>\\".contains(&byte))
    }

    fn is_a_tags_name(self, start: usize) -> bool {
        let before = self.before(start);
        before
            .strip_suffix(':')
            .map_or(before, |prefixed| prefixed.trim_end_matches(char::is_alphanumeric))
            .ends_with('<')
    }

    /// The text after the tag that goes on here.
    fn element_text(self, from: usize) -> Option<Range<usize>> {
        let start = from + self.up_to(from, LONGEST_TAG).find('>')? + 1;
        Some(start..self.end_of(start, |byte| byte == b'<'))
    }

    /// The body of the part of a multipart form whose headers go on here.
    fn part_body(self, from: usize) -> Option<Range<usize>> {
        let start = from + self.up_to(from, LONGEST_TAG).find("\r\n\r\n")? + 4;
        Some(start..self.text[start..].find("\r\n--").map_or(self.text.len(), |length| start + length))
    }

    /// The value beside a name that is a value itself, as in `<input name="csrf" value="…">`.
    fn sibling_value(self, name: &Range<usize>) -> Option<Range<usize>> {
        let before = self.before(name.start);
        let start = name.start - before.len() + before.rfind(['<', '{', '>', '}'])?;
        let tag = self.up_to(start, 2 * LONGEST_TAG).split(['>', '}']).next()?;
        let marks = [" value=", " content=", "\"value\":"];
        let value = marks.iter().find_map(|mark| Some(tag[tag.find(mark)? + mark.len()..].trim_start()))?;
        let at = start + tag.len() - value.len();
        Some(self.string(at).unwrap_or_else(|| self.bare_value(at)))
    }

    /// The string or number that starts here, or each string among the values of an array or an object.
    fn literals(self, start: usize) -> Vec<Range<usize>> {
        let (bytes, mut found, mut depth, mut at) = (self.text.as_bytes(), Vec::new(), 0_usize, start);
        if bytes.get(start).is_some_and(u8::is_ascii_digit) {
            return Vec::from_iter(Some(start..self.end_of(start, |byte| !byte.is_ascii_digit())));
        }
        while at < bytes.len() {
            if let Some(string) = self.string(at) {
                at = (string.end + (string.start - at)).min(bytes.len());
                found.extend((depth == 0 || bytes.get(at) != Some(&b':')).then_some(string));
            } else {
                depth = match bytes[at] {
                    b'[' | b'{' => depth + 1,
                    b']' | b'}' => depth.saturating_sub(1),
                    _ => depth,
                };
                at += 1;
            }
            if depth == 0 {
                break;
            }
        }
        // An empty place marks how far this has read.
        found.extend(Some(at).filter(|at| *at > start + 1).map(|at| at..at));
        found
    }

    /// The inside of the string that opens here. JSON inside JSON has backslashes before its quotes.
    fn string(self, start: usize) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        let escapes = bytes[start..].iter().take(8).take_while(|byte| **byte == b'\\').count();
        let quote = *bytes.get(start + escapes).filter(|byte| matches!(byte, b'"' | b'\''))?;
        let (inside, mut backslashes) = (start + escapes + 1, 0);
        for (at, byte) in bytes.iter().enumerate().skip(inside) {
            if *byte == quote && backslashes % (2 * escapes + 2) == escapes {
                return Some(inside..at - escapes);
            }
            backslashes = if *byte == b'\\' { backslashes + 1 } else { 0 };
        }
        Some(inside..bytes.len())
    }

    fn end_of(self, start: usize, ends: impl Fn(u8) -> bool) -> usize {
        self.text.as_bytes()[start..]
            .iter()
            .position(|byte| ends(*byte))
            .map_or(self.text.len(), |length| start + length)
    }

    /// As much as a tag may hold.
    fn before(self, end: usize) -> &'a str {
        &self.text[self.text.ceil_char_boundary(end.saturating_sub(LONGEST_TAG))..end]
    }

    fn up_to(self, start: usize, most: usize) -> &'a str {
        &self.text[start..self.text.floor_char_boundary(start + most)]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn hidden(text: &str, direction: Direction) -> String {
        let mut shown = text.to_owned();
        super::super::redact(&mut shown, secret_places(text, direction, Redaction::All));
        shown.replace("[redacted]", "█")
    }

    #[test]
    fn a_named_secret_is_hidden_in_each_way_of_sending_it() {
        for (text, expected) in [
            ("/a?page=2&access_token=abc&x=1#id_token=d", "/a?page=2&access_token=█&x=1#id_token=█"),
            ("user%5Bpassword%5D=a+b%21&user%5Bname%5D=ada", "user%5Bpassword%5D=█&user%5Bname%5D=ada"),
            ("?code=DE&code=4f0c1b2a3d4e5f6a7b8c&key=title", "?code=DE&code=█&key=title"),
            ("next=%2Fa%3Ftoken%3Dabc&to=%2Fb%3Fc%3D1", "next=█&to=%2Fb%3Fc%3D1"),
            ("data=%7B%22pw%22%3A%22a+b%22%7D&n=1", "data=█&n=1"),
            (r#"{"newPassword2": "a \"b\\", "pin":1234, "n":5}"#, r#"{"newPassword2": "█", "pin":█, "n":5}"#),
            (r#"{"body":"{\"password\":\"a\\\"b\",\"n\":\"c\"}"}"#, r#"{"body":"{\"password\":\"█\",\"n\":\"c\"}"}"#),
            (r#"{"auth":{"id":"a","keys":["b"]},"name":"c"}"#, r#"{"auth":{"id":"█","keys":["█"]},"name":"c"}"#),
            (
                r#"[{"name":"cvv","value":"123"},{"name":"n","value":"4"}]"#,
                r#"[{"name":"cvv","value":"█"},{"name":"n","value":"4"}]"#,
            ),
            ("mutation { in(password: 'é', user: 'a') }", "mutation { in(password: '█', user: 'a') }"),
            (
                "--b\r\nx; name=\"card_number\"\r\n\r\n42 42\r\n--b--",
                "--b\r\nx; name=\"card_number\"\r\n\r\n█\r\n--b--",
            ),
            (
                r#"<input value="a" name="_csrf"><input name=q value=b>"#,
                r#"<input value="█" name="_csrf"><input name=q value=b>"#,
            ),
            (
                r#"<meta name="csrf-token" content="a"><s:Password>b</s:Password>"#,
                r#"<meta name="csrf-token" content="█"><s:Password>█</s:Password>"#,
            ),
            (
                r#"<wsse:Token t="1">a</wsse:Token> {"max_tokens":500}"#,
                r#"<wsse:Token t="1">█</wsse:Token> {"max_tokens":500}"#,
            ),
            ("me eyJhbGc.eyJzdWI.c2ln, Bearer 0123456789abcdef of bad news", "me █, Bearer █ of bad news"),
            (r#"{"password":"cut of"#, r#"{"password":"█"#),
        ] {
            assert_eq!(hidden(text, Direction::Sent), expected);
        }
    }

    #[test]
    fn what_explains_a_failure_stays() {
        let text = r#"{"errors":{"password":["Too short, by far"]},"code":"E_0123456789ABCDEF","token_type":"x","author":"y",
            "total_tokens":12,"session":null,"passed":"z"} <label for="password">Password</label> The token has expired"#;
        assert_eq!(hidden(text, Direction::Received), text);
        let text = r#"{"password":["This field is required."]}"#;
        assert_eq!(hidden(text, Direction::ReceivedWithFailure), text);
    }

    #[test]
    fn a_received_secret_is_hidden_as_a_number_and_with_spaces() {
        let beside = |errors| hidden(&format!(r#"{{"errors":{errors},"secret":"a b"}}"#), Direction::Received);
        assert!(["null", "[]", r#"{"a":[1]}"#].map(beside).iter().all(|text| text.ends_with(r#""█"}"#)));
        let text = r#"{"card_number":4000056655665556,"cvc":987,"token":817,"passphrase":"blue sky","n":2}"#;
        assert_eq!(hidden(text, Direction::Received), r#"{"card_number":█,"cvc":█,"token":█,"passphrase":"█","n":2}"#);
    }

    proptest! {
        #![proptest_config(crate::properties::seeded())]

        #[test]
        fn no_text_makes_it_panic(text in r#"(password|token|name=|value=|Bearer |%22|%3D|é|\r\n|[\\"'=:<>\[\]{}& 1]){0,14}"#) {
            hidden(&text, Direction::Sent);
        }

        #[test]
        fn any_password_in_json_is_hidden_whole(password in ".{1,12}") {
            let json = serde_json::json!({ "password": password, "n": "1" }).to_string();
            prop_assert_eq!(hidden(&json, Direction::Sent), r#"{"password":"█","n":"1"}"#);
            let wrapped = serde_json::json!([json]).to_string();
            prop_assert_eq!(hidden(&wrapped, Direction::Sent), r#"["{\"password\":\"█\",\"n\":\"1\"}"]"#);
        }
    }
}
