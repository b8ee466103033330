//! The values of a page's form fields, which are not part of its content.

use lopdf::{Dictionary, Document, Object};

use crate::budget::{Budget, PAGE_GLYPHS};
use crate::failure::Result;
use crate::file::{get, numbers, one_or_many, resolve};
use crate::layout::Glyph;

const HIDDEN: i64 = 1 << 1;
const PASSWORD: i64 = 1 << 13;
/// The font size that is assumed for a value.
const SIZE: f32 = 12.0;

/// Each filled field as one glyph in the field's place.
pub(crate) fn values(document: &Document, page: &Dictionary, budget: &Budget) -> Result<Vec<Glyph>> {
    let mut values = Vec::new();
    for annotation in one_or_many(get(document, page, "Annots")) {
        budget.check_time()?;
        if let Object::Dictionary(widget) = resolve(document, annotation)
            && let Some(text) = value(document, widget)
            && let Some([start, bottom, end, top]) = numbers(one_or_many(get(document, widget, "Rect")))
        {
            budget.text.spend(text.len().max(1))?;
            values.push(Glyph {
                text,
                start,
                end,
                baseline: (bottom + top) / 2.0 - SIZE / 3.0,
                size: SIZE,
                angle: 0.0,
            });
            PAGE_GLYPHS.check(values.len())?;
        }
    }
    Ok(values)
}

fn value(document: &Document, widget: &Dictionary) -> Option<String> {
    let inherited = |key: &str| {
        let ancestry = std::iter::successors(Some(widget), |field| get(document, field, "Parent").as_dict().ok());
        ancestry.take(8).find_map(|field| field.get_deref(key.as_bytes(), document).ok())
    };
    let has_flag = |key, flag| matches!(inherited(key), Some(Object::Integer(flags)) if flags & flag != 0);
    match inherited("FT")?.as_name().ok()? {
        _ if has_flag("F", HIDDEN) || has_flag("Ff", PASSWORD) => None,
        b"Tx" | b"Ch" => lopdf::decode_text_string(inherited("V")?).ok(),
        b"Btn" => Some(if inherited("AS")?.as_name().ok()? == b"Off" { "[ ]" } else { "[x]" }.to_owned()),
        _ => None,
    }
}
