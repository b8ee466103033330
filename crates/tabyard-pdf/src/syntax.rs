//! The syntax that files, content streams and character maps share.

use lopdf::{Object, StringFormat};

use crate::budget::{Budget, NESTING, OBJECT_VALUES};
use crate::failure::Result;

/// A keyword, with the values that came before it.
pub(crate) type Operation<'a> = (&'a [u8], Vec<Object>);

/// Reads forwards only, so its time is linear in its input.
pub(crate) struct Parser<'a> {
    pub(crate) rest: &'a [u8],
    /// How many values the latest operation holds, nested ones included.
    pub(crate) values: usize,
    budget: &'a Budget<'a>,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(bytes: &'a [u8], budget: &'a Budget<'a>) -> Self {
        Self { rest: bytes, values: 0, budget }
    }

    /// The next operation. Values at the very end come with an empty keyword.
    pub(crate) fn operation(&mut self) -> Result<Option<Operation<'a>>> {
        self.values = 0;
        if self.rest.is_empty() { Ok(None) } else { self.until_keyword(0).map(Some) }
    }

    /// A closing bracket counts as a keyword, so any keyword also ends an unclosed array or dictionary.
    fn until_keyword(&mut self, depth: usize) -> Result<Operation<'a>> {
        NESTING.check(depth)?;
        let mut values = Vec::new();
        loop {
            self.budget.check_time()?;
            let value = match self.token() {
                b"%" => {
                    self.take_while(|byte| !matches!(byte, b'\r' | b'\n'));
                    continue;
                }
                b"[" => Object::Array(self.until_keyword(depth + 1)?.1),
                b"<<" => dictionary(self.until_keyword(depth + 1)?.1),
                b"(" => Object::string_literal(self.literal_string()),
                b"<" => Object::String(self.hex_string(), StringFormat::Hexadecimal),
                b"/" => Object::Name(name(self.take_while(is_regular))),
                b"true" => Object::Boolean(true),
                b"false" => Object::Boolean(false),
                b"null" => Object::Null,
                b"R" => match (values.pop(), values.pop()) {
                    (Some(Object::Integer(generation)), Some(Object::Integer(number))) => {
                        Object::Reference((number as u32, generation as u16))
                    }
                    _ => Object::Null,
                },
                word @ [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => number(word),
                keyword => {
                    if depth > 0 {
                        values.shrink_to_fit();
                    }
                    return Ok((keyword, values));
                }
            };
            self.values += 1;
            OBJECT_VALUES.check(self.values)?;
            values.push(value);
        }
    }

    fn token(&mut self) -> &'a [u8] {
        self.take_while(is_space);
        match self.rest {
            [b'<', b'<', ..] | [b'>', b'>', ..] => self.take(2),
            [first, ..] if is_regular(*first) => self.take_while(is_regular),
            _ => self.take(1),
        }
    }

    pub(crate) fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.rest.iter().position(|&byte| !wanted(byte)).unwrap_or(self.rest.len()))
    }

    /// Skips a line break, if one is next.
    pub(crate) fn line_break(&mut self) {
        self.rest = self.rest.strip_prefix(b"\r").unwrap_or(self.rest);
        self.rest = self.rest.strip_prefix(b"\n").unwrap_or(self.rest);
    }

    fn literal_string(&mut self) -> Vec<u8> {
        let (mut string, mut open) = (Vec::new(), 0_usize);
        while let &[byte] = self.take(1) {
            match byte {
                b'\\' => {
                    string.extend(self.escape());
                    continue;
                }
                b')' if open == 0 => break,
                b')' => open -= 1,
                b'(' => open += 1,
                _ => {}
            }
            string.push(byte);
        }
        string
    }

    fn escape(&mut self) -> Option<u8> {
        let octal = self.rest.iter().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        if octal > 0 {
            return Some(self.take(octal).iter().fold(0, |byte, digit| byte << 3 | (digit - b'0')));
        }
        if matches!(self.rest, [b'\r' | b'\n', ..]) {
            self.line_break();
            return None;
        }
        Some(match *self.take(1).first()? {
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'b' => 0x08,
            b'f' => 0x0c,
            other => other,
        })
    }

    fn hex_string(&mut self) -> Vec<u8> {
        let digits: Vec<u8> = self.take_while(|byte| byte != b'>').iter().filter_map(hex_digit).collect();
        self.take(1);
        digits.chunks(2).map(|pair| pair[0] << 4 | pair.get(1).unwrap_or(&0)).collect()
    }
}

pub(crate) fn is_space(byte: u8) -> bool {
    byte == 0 || byte.is_ascii_whitespace()
}

fn is_regular(byte: u8) -> bool {
    !is_space(byte) && !matches!(byte, b'(' | b')' | b'<' | b'>' | b'[' | b']' | b'{' | b'}' | b'/' | b'%')
}

fn hex_digit(byte: &u8) -> Option<u8> {
    char::from(*byte).to_digit(16).map(|digit| digit as u8)
}

fn number(word: &[u8]) -> Object {
    let word = str::from_utf8(word).unwrap_or_default();
    word.parse().map_or_else(|_| Object::Real(word.parse().unwrap_or(0.0)), Object::Integer)
}

fn name(mut word: &[u8]) -> Vec<u8> {
    let mut name = Vec::new();
    while let [first, rest @ ..] = word {
        let (byte, rest) = if let [b'#', high, low, rest @ ..] = word
            && let (Some(high), Some(low)) = (hex_digit(high), hex_digit(low))
        {
            (high << 4 | low, rest)
        } else {
            (*first, rest)
        };
        name.push(byte);
        word = rest;
    }
    name
}

fn dictionary(values: Vec<Object>) -> Object {
    let mut values = values.into_iter();
    let entries = std::iter::from_fn(|| match (values.next()?, values.next()?) {
        (Object::Name(key), value) => Some((key, value)),
        _ => None,
    });
    Object::Dictionary(entries.collect())
}
