//! How wide a font's glyphs are, which tells where a word ends.

use std::collections::HashMap;

use lopdf::{Dictionary, Document, Object};

use crate::budget::Budget;
use crate::failure::Result;
use crate::file::{get, numbers, one_or_many, resolve};

// A PDF may leave out the widths of a standard font. These are for ASCII from the space on, in thousandths of an em.
const HELVETICA: [u16; 95] = [
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278, 556, 556, 556, 556, 556, 556, 556,
    556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833,
    722, 778, 667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556,
    556, 278, 556, 556, 222, 222, 500, 222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334,
    260, 334, 584,
];
const TIMES: [u16; 95] = [
    250, 333, 408, 500, 500, 833, 778, 180, 333, 333, 500, 564, 250, 333, 250, 278, 500, 500, 500, 500, 500, 500, 500,
    500, 500, 500, 278, 278, 564, 564, 564, 444, 921, 722, 667, 667, 722, 611, 556, 722, 722, 333, 389, 722, 611, 889,
    722, 722, 556, 722, 667, 556, 611, 722, 722, 944, 722, 722, 611, 333, 278, 333, 469, 500, 333, 444, 500, 444, 500,
    444, 333, 500, 500, 278, 278, 500, 278, 778, 500, 500, 500, 500, 333, 389, 278, 500, 500, 722, 500, 500, 444, 480,
    200, 480, 541,
];

/// Widths in ems.
pub(crate) struct Widths {
    known: HashMap<u32, f32>,
    default: f32,
}

impl Widths {
    pub(crate) fn of(&self, code: u32) -> f32 {
        self.known.get(&code).copied().unwrap_or(self.default)
    }

    pub(crate) fn simple(document: &Document, font: &Dictionary, budget: &Budget) -> Result<Self> {
        let Object::Array(stated) = get(document, font, "Widths") else {
            return Ok(Self::standard(get(document, font, "BaseFont").as_name().unwrap_or_default()));
        };
        let [unit] = numbers(one_or_many(get(document, font, "FontMatrix"))).unwrap_or([0.001]);
        let first = get(document, font, "FirstChar").as_i64().unwrap_or(0) as u32;
        let mut widths = Self { known: HashMap::new(), default: 0.5 };
        widths.set(document, (first..=0xff).zip(stated), unit, budget)?;
        Ok(widths)
    }

    /// The widths are listed by glyph number, which is of no use if the codes are Unicode.
    pub(crate) fn composite(document: &Document, font: &Dictionary, is_unicode: bool, budget: &Budget) -> Result<Self> {
        let descendant = one_or_many(get(document, font, "DescendantFonts")).first();
        let Some(Object::Dictionary(font)) = descendant.filter(|_| !is_unicode).map(|font| resolve(document, font))
        else {
            return Ok(Self { default: 1.0, ..Self::standard(b"") });
        };
        let default = get(document, font, "DW").as_float().unwrap_or(1000.0) / 1000.0;
        let mut widths = Self { known: HashMap::new(), default };
        let mut items = one_or_many(get(document, font, "W")).iter().map(|item| resolve(document, item));
        while let (Some(&Object::Integer(first)), Some(second)) = (items.next(), items.next()) {
            budget.check_time()?;
            let codes = first as u32..=0xffff;
            if let Object::Array(listed) = second {
                widths.set(document, codes.zip(listed), 0.001, budget)?;
            } else if let (Ok(last), Some(width)) = (second.as_i64(), items.next()) {
                let codes = codes.take_while(|&code| code <= last as u32);
                widths.set(document, codes.map(|code| (code, width)), 0.001, budget)?;
            }
        }
        Ok(widths)
    }

    fn standard(name: &[u8]) -> Self {
        let (table, default) = match name {
            _ if name.starts_with(b"Courier") => ([].as_slice(), 0.6),
            _ if name.starts_with(b"Times") => (TIMES.as_slice(), 0.5),
            _ => (HELVETICA.as_slice(), 0.55),
        };
        Self { known: (32..).zip(table.iter().map(|&width| f32::from(width) / 1000.0)).collect(), default }
    }

    fn set<'a>(
        &mut self,
        document: &Document,
        widths: impl Iterator<Item = (u32, &'a Object)>,
        unit: f32,
        budget: &Budget,
    ) -> Result<()> {
        for (code, width) in widths {
            budget.font_entries.spend(1)?;
            self.known.insert(code, resolve(document, width).as_float().unwrap_or(0.0) * unit);
        }
        Ok(())
    }
}
