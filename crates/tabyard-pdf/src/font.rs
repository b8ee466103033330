//! What each code of a font stands for.

use std::collections::HashMap;

use lopdf::{Dictionary, Document, Object, dictionary};

use crate::budget::Budget;
use crate::failure::Result;
use crate::file::{get, one_or_many};
use crate::to_unicode::{self, code};
use crate::widths::Widths;

pub(crate) struct Font {
    pub(crate) code_length: usize,
    pub(crate) is_vertical: bool,
    /// Whether the codes are UTF-16 themselves.
    is_unicode: bool,
    texts: HashMap<u32, String>,
    widths: Widths,
}

impl Font {
    pub(crate) fn load(document: &Document, font: &Dictionary, budget: &Budget) -> Result<Self> {
        budget.font_entries.spend(256)?;
        let is_composite = matches!(get(document, font, "Subtype").as_name(), Ok(b"Type0"));
        let encoding = get(document, font, "Encoding");
        let name = encoding.as_name().unwrap_or_default();
        let (mut texts, widths) = if is_composite {
            (HashMap::new(), Widths::composite(document, font, name.starts_with(b"Uni"), budget)?)
        } else {
            (simple_encoding(document, encoding, budget)?, Widths::simple(document, font, budget)?)
        };
        if let Object::Stream(map) = get(document, font, "ToUnicode") {
            to_unicode::read(&budget.decompress(map)?, &mut texts, budget)?;
        }
        Ok(Self {
            code_length: if is_composite { 2 } else { 1 },
            is_vertical: name.ends_with(b"-V"),
            is_unicode: name.starts_with(b"Uni"),
            texts,
            widths,
        })
    }

    /// The text of a code, and its advance in ems.
    pub(crate) fn glyph(&self, bytes: &[u8]) -> (String, f32) {
        let code = code(bytes);
        let text = self.texts.get(&code).cloned().unwrap_or_else(|| {
            char::from_u32(code).filter(|_| self.is_unicode).unwrap_or(char::REPLACEMENT_CHARACTER).into()
        });
        (text, if self.is_vertical { 1.0 } else { self.widths.of(code) })
    }
}

fn simple_encoding(document: &Document, encoding: &Object, budget: &Budget) -> Result<HashMap<u32, String>> {
    let (base, differences) = match encoding {
        Object::Dictionary(encoding) => {
            (get(document, encoding, "BaseEncoding"), one_or_many(get(document, encoding, "Differences")))
        }
        name => (name, [].as_slice()),
    };
    budget.font_entries.spend(differences.len())?;
    let base = Object::Name(base.as_name().unwrap_or(b"StandardEncoding").to_vec());
    let mut texts: HashMap<_, _> = decode(document, base, 0..=u8::MAX).into_iter().collect();
    let mut code = 0;
    for difference in differences {
        budget.check_time()?;
        match difference {
            Object::Integer(next) => code = *next as u32,
            Object::Name(name) => {
                texts.extend(named_glyph(document, name).map(|text| (code, text)));
                code = code.wrapping_add(1);
            }
            _ => {}
        }
    }
    Ok(texts)
}

/// The text of a glyph with a name such as `eacute`, `uni20AC`, `f_i` or `a.sc`.
fn named_glyph(document: &Document, name: &[u8]) -> Option<String> {
    let name = str::from_utf8(name).ok().filter(|name| name.len() <= 64)?;
    let part = |part: &str| match part.strip_prefix("uni").and_then(|hex| u32::from_str_radix(hex, 16).ok()) {
        Some(scalar) => char::from_u32(scalar).map(String::from),
        // One name at a time, because lopdf drops a whole encoding for one name that it does not know.
        None => {
            let encoding = dictionary! { "Differences" => vec![0.into(), part.into()] };
            decode(document, encoding.into(), 0..=0).pop().map(|(_, text)| text)
        }
    };
    name.split('.').next()?.split('_').map(part).collect()
}

/// Those of `codes` that lopdf finds in `encoding`, each with its text.
fn decode(document: &Document, encoding: Object, codes: impl Iterator<Item = u8>) -> Vec<(u32, String)> {
    let font = dictionary! { "Type" => "Font", "Encoding" => encoding };
    let Ok(encoding) = font.get_font_encoding(document) else { return Vec::new() };
    let text = |code| encoding.bytes_to_string(&[code]).ok().filter(|text| !text.is_empty());
    codes.filter_map(|code| Some((code.into(), text(code)?))).collect()
}
