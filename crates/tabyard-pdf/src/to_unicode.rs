//! Reads a font's `ToUnicode` map.

use std::collections::HashMap;

use lopdf::Object;

use crate::budget::Budget;
use crate::failure::Result;
use crate::syntax::Parser;

/// The most UTF-16 units that are kept for one code, so that counting entries bounds memory.
const LONGEST_TEXT: usize = 16;

pub(crate) fn read(map: &[u8], texts: &mut HashMap<u32, String>, budget: &Budget) -> Result<()> {
    let mut parser = Parser::new(map, budget);
    while let Some((keyword, values)) = parser.operation()? {
        // The entry for one code is read as a range from that code to itself.
        let length = match keyword {
            b"endbfchar" => 2,
            b"endbfrange" => 3,
            _ => continue,
        };
        for entry in values.chunks_exact(length) {
            let (Ok(first), Ok(last)) = (entry[0].as_str(), entry[length - 2].as_str()) else { continue };
            for (offset, code) in (code(first)..=code(last).min(0xffff)).enumerate() {
                budget.font_entries.spend(1)?;
                let text = match &entry[length - 1] {
                    Object::Array(targets) => targets.get(offset).and_then(|target| text(target, 0)),
                    target => text(target, offset as u16),
                };
                texts.extend(text.map(|text| (code, text)));
            }
        }
    }
    Ok(())
}

/// The number that big-endian `bytes` spell.
pub(crate) fn code(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte))
}

/// The text that is `offset` places after `target` in a range.
fn text(target: &Object, offset: u16) -> Option<String> {
    let mut units: Vec<_> = target.as_str().ok()?.chunks(2).take(LONGEST_TEXT).map(|unit| code(unit) as u16).collect();
    let last = units.last_mut()?;
    *last = last.wrapping_add(offset);
    Some(String::from_utf16_lossy(&units))
}
