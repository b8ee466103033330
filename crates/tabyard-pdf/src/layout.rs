//! Turns placed glyphs into lines of words.
//!
//! Lines keep the order in which they were drawn. Nearly every producer draws in reading order, so columns of prose
//! stay apart.

use unicode_bidi::{BidiClass, BidiInfo, Level, bidi_class};
use unicode_normalization::UnicodeNormalization;

use crate::budget::Budget;
use crate::failure::Result;

/// A wider gap between glyphs, in ems, is a space.
const WORD_GAP: f32 = 0.15;
/// A wider gap, in ems, is between the cells of a table.
const CELL_GAP: f32 = 1.0;
/// Baselines that are closer, in ems, are those of one line.
const SAME_LINE: f32 = 0.7;
/// How many earlier lines are searched for the row that a cell belongs to.
const ROWS_SEARCHED: usize = 200;

/// A glyph, measured along and across its own direction of writing.
pub(crate) struct Glyph {
    pub(crate) text: String,
    pub(crate) start: f32,
    pub(crate) end: f32,
    pub(crate) baseline: f32,
    pub(crate) size: f32,
    pub(crate) angle: f32,
}

impl Glyph {
    fn is_level_with(&self, other: &Self) -> bool {
        (self.angle - other.angle).abs() < 0.05
            && (self.baseline - other.baseline).abs() <= SAME_LINE * self.size.min(other.size)
    }

    /// The distance to `next`, in ems.
    fn gap(&self, next: &Self) -> f32 {
        (next.start - self.end) / self.size.max(next.size)
    }
}

/// Never empty.
type Line = Vec<Glyph>;

pub(crate) fn text(glyphs: Vec<Glyph>, fields: Vec<Glyph>, budget: &Budget) -> Result<String> {
    let mut lines: Vec<Line> = Vec::new();
    let drawn = drawn_lines(glyphs).into_iter().map(|line| (holds_figures(&line), line));
    for (is_cell, line) in drawn.chain(fields.into_iter().map(|field| (true, vec![field]))) {
        budget.check_time()?;
        match is_cell.then(|| row_of(&line[0], &mut lines)).flatten() {
            Some(row) => row.extend(line),
            None => lines.push(line),
        }
    }
    let lines: Vec<_> = lines.iter().map(|line| line_text(line)).filter(|line| !line.is_empty()).collect();
    let text = lines.join("\n");
    let is_readable = text.chars().any(|c| !c.is_whitespace() && c != char::REPLACEMENT_CHARACTER);
    Ok(if is_readable { text } else { String::new() })
}

fn drawn_lines(glyphs: Vec<Glyph>) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for glyph in glyphs {
        match lines.last_mut() {
            Some(line) if line.last().is_some_and(|last| last.is_level_with(&glyph)) => line.push(glyph),
            _ => lines.push(vec![glyph]),
        }
    }
    lines
}

/// Whether `line` looks like a table's figures, which may be drawn after a wrapped cell or a whole column.
fn holds_figures(line: &[Glyph]) -> bool {
    let count = |is_kind: fn(char) -> bool| line.iter().filter(|glyph| glyph.text.starts_with(is_kind)).count();
    let (digits, letters) = (count(char::is_numeric), count(char::is_alphabetic));
    digits > letters || digits > 0 && line.windows(2).any(|pair| pair[0].gap(&pair[1]) > CELL_GAP)
}

/// The earlier line that starts nearest to the left of `cell`.
fn row_of<'a>(cell: &Glyph, lines: &'a mut [Line]) -> Option<&'a mut Line> {
    let recent = lines.iter_mut().rev().take(ROWS_SEARCHED);
    let beside = recent.filter(|line| line[0].is_level_with(cell) && line[0].start < cell.start);
    beside.max_by(|a, b| a[0].start.total_cmp(&b[0].start))
}

fn line_text(line: &[Glyph]) -> String {
    // Whole runs are sorted, so that strings which overlap are not shuffled together.
    let mut runs: Vec<_> = line.chunk_by(|a, b| (-0.5..=WORD_GAP).contains(&a.gap(b)) || b.end == b.start).collect();
    runs.sort_by(|a, b| a[0].start.total_cmp(&b[0].start));
    let mut pieces = Vec::new();
    let mut previous: Option<&Glyph> = None;
    for run in runs {
        if previous.is_some_and(|previous| previous.gap(&run[0]).abs() > WORD_GAP) {
            pieces.push(" ");
        }
        pieces.extend(run.iter().map(|glyph| glyph.text.as_str()));
        previous = run.iter().rfind(|glyph| glyph.end != glyph.start).or(run.last());
    }
    let mut text = String::new();
    reading_order(pieces).into_iter().flat_map(str::chars).for_each(|c| push_plain(&mut text, c));
    text.trim().to_owned()
}

/// Reorders pieces that stand from left to right, where some are of a script that is read from right to left.
fn reading_order(pieces: Vec<&str>) -> Vec<&str> {
    if pieces.iter().all(|piece| piece.is_ascii()) {
        return pieces;
    }
    let initials: String = pieces.iter().map(|piece| piece.chars().next().unwrap_or(' ')).collect();
    let count = |classes: &[BidiClass]| initials.chars().filter(|&c| classes.contains(&bidi_class(c))).count();
    let base = match count(&[BidiClass::R, BidiClass::AL]) {
        0 => return pieces,
        right_to_left if right_to_left > count(&[BidiClass::L]) => Level::rtl(),
        _ => Level::ltr(),
    };
    let levels = BidiInfo::new(&initials, Some(base)).levels;
    let levels: Vec<_> = initials.char_indices().map(|(at, _)| levels[at]).collect();
    BidiInfo::reorder_visual(&levels).into_iter().map(|index| pieces[index]).collect()
}

/// Adds `c` as a reader would type it.
fn push_plain(text: &mut String, c: char) {
    match c {
        _ if c.is_whitespace() => text.extend((!text.ends_with(' ')).then_some(' ')),
        _ if c.is_control() || c == '\u{feff}' => {}
        // Radicals that share a glyph with an ideograph, ligatures, and the joined forms of Arabic letters.
        '\u{2f00}'..='\u{2fd5}' | '\u{fb00}'..='\u{fdef}' | '\u{fe70}'..='\u{fefc}' => text.extend(c.nfkc()),
        _ => text.push(c),
    }
}
