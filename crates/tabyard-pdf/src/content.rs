//! Runs a content stream, keeping only which text is drawn where.

use std::collections::HashMap;
use std::rc::Rc;

use lopdf::{Dictionary, Document, Object};

use crate::budget::{Budget, NESTING, PAGE_GLYPHS, SAVED_STATES};
use crate::failure::Result;
use crate::file::{get, numbers, one_or_many};
use crate::font::Font;
use crate::layout::Glyph;
use crate::syntax::{Parser, is_space};

type Matrix = [f32; 6];

const IDENTITY: Matrix = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0];

/// The transform that applies the first matrix and then the second.
fn multiply([a, b, c, d, e, f]: Matrix, [g, h, i, j, k, l]: Matrix) -> Matrix {
    [a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + l]
}

fn translate(matrix: Matrix, x: f32, y: f32) -> Matrix {
    multiply([1.0, 0.0, 0.0, 1.0, x, y], matrix)
}

#[derive(Clone, Default)]
struct State {
    transform: Matrix,
    text: Matrix,
    line: Matrix,
    font: Option<Rc<Font>>,
    size: f32,
    stretch: f32,
    character_spacing: f32,
    word_spacing: f32,
    leading: f32,
}

impl State {
    fn start_line(&mut self, line: Matrix) {
        (self.text, self.line) = (line, line);
    }

    fn next_line(&mut self) {
        self.start_line(translate(self.line, 0.0, -self.leading));
    }

    /// The unit step along the line, in text space.
    fn step(&self) -> (f32, f32) {
        if self.font.as_ref().is_some_and(|font| font.is_vertical) { (0.0, -1.0) } else { (self.stretch, 0.0) }
    }

    fn advance(&mut self, distance: f32) {
        let (x, y) = self.step();
        self.text = translate(self.text, x * distance, y * distance);
    }

    /// Places a glyph that is `width` ems wide at the current position.
    fn place(&self, text: String, width: f32) -> Glyph {
        let [a, b, c, d, x, y] = multiply(self.text, self.transform);
        let (right, up) = self.step();
        let (dx, dy) = ((right * a + up * c) * self.size, (right * b + up * d) * self.size);
        let (size, angle) = (dx.hypot(dy), dy.atan2(dx));
        let (sin, cos) = angle.sin_cos();
        let start = x * cos + y * sin;
        Glyph { text, start, end: start + width * size, baseline: y * cos - x * sin, size, angle }
    }

    /// Applies an operation that only sets numbers.
    fn set(&mut self, operator: &[u8], operands: &[Object]) -> Option<()> {
        match operator {
            b"cm" => self.transform = multiply(numbers(operands)?, self.transform),
            b"BT" => self.start_line(IDENTITY),
            b"Tm" => self.start_line(numbers(operands)?),
            b"Td" | b"TD" => {
                let [x, y] = numbers(operands)?;
                if operator == b"TD" {
                    self.leading = -y;
                }
                self.start_line(translate(self.line, x, y));
            }
            b"T*" | b"'" => self.next_line(),
            b"\"" => {
                [self.word_spacing, self.character_spacing] = numbers(operands)?;
                self.next_line();
            }
            b"Tf" => [self.size] = numbers(operands.get(1..)?)?,
            b"Tc" => [self.character_spacing] = numbers(operands)?,
            b"Tw" => [self.word_spacing] = numbers(operands)?,
            b"TL" => [self.leading] = numbers(operands)?,
            b"Tz" => [self.stretch] = numbers(operands)?.map(|percent| percent / 100.0),
            _ => {}
        }
        Some(())
    }
}

/// Marked content whose `ActualText` replaces its glyphs, as for a ligature.
struct Replacement {
    text: String,
    first_glyph: usize,
    depth: usize,
}

pub(crate) struct Interpreter<'a> {
    document: &'a Document,
    budget: &'a Budget<'a>,
    /// Keyed by address, since a font need not be a numbered object.
    fonts: HashMap<*const Dictionary, Rc<Font>>,
    glyphs: Vec<Glyph>,
    marked_depth: usize,
    replacement: Option<Replacement>,
}

impl<'a> Interpreter<'a> {
    pub(crate) fn new(document: &'a Document, budget: &'a Budget<'a>) -> Self {
        Self { document, budget, fonts: HashMap::new(), glyphs: Vec::new(), marked_depth: 0, replacement: None }
    }

    /// The glyphs of a page, in the order in which they are drawn.
    pub(crate) fn page(&mut self, content: &[u8], resources: &'a Object) -> Result<Vec<Glyph>> {
        (self.marked_depth, self.replacement) = (0, None);
        let state = State { transform: IDENTITY, text: IDENTITY, line: IDENTITY, stretch: 1.0, ..State::default() };
        self.run(content, resources, state, 0)?;
        Ok(std::mem::take(&mut self.glyphs))
    }

    fn run(&mut self, content: &[u8], resources: &'a Object, mut state: State, depth: usize) -> Result<()> {
        NESTING.check(depth)?;
        let mut parser = Parser::new(content, self.budget);
        let mut saved = Vec::new();
        while let Some((operator, operands)) = parser.operation()? {
            state.set(operator, &operands);
            match operator {
                b"q" => {
                    saved.push(state.clone());
                    SAVED_STATES.check(saved.len())?;
                }
                b"Q" => state = saved.pop().unwrap_or(state),
                b"Tf" => state.font = self.font(self.resource(resources, "Font", &operands))?,
                b"Tj" | b"TJ" | b"'" | b"\"" => self.show(operands.last().unwrap_or(&Object::Null), &mut state)?,
                b"BMC" | b"BDC" => self.begin_marked(&operands)?,
                b"EMC" => self.end_marked(),
                b"ID" => skip_inline_image(&mut parser),
                b"Do" => {
                    let form = self.resource(resources, "XObject", &operands);
                    // Otherwise each level of nesting would hold its operands.
                    drop(operands);
                    self.form(form, resources, state.clone(), depth)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The resource of this kind that the first operand names.
    fn resource(&self, resources: &'a Object, kind: &str, operands: &[Object]) -> Option<&'a Object> {
        let named = get(self.document, resources.as_dict().ok()?, kind).as_dict().ok()?;
        named.get_deref(operands.first()?.as_name().ok()?, self.document).ok()
    }

    fn font(&mut self, font: Option<&'a Object>) -> Result<Option<Rc<Font>>> {
        let Some(Object::Dictionary(dictionary)) = font else { return Ok(None) };
        let address = std::ptr::from_ref(dictionary);
        if !self.fonts.contains_key(&address) {
            self.fonts.insert(address, Rc::new(Font::load(self.document, dictionary, self.budget)?));
        }
        Ok(self.fonts.get(&address).cloned())
    }

    fn form(&mut self, form: Option<&'a Object>, outer: &'a Object, mut state: State, depth: usize) -> Result<()> {
        let Some(Object::Stream(form)) = form else { return Ok(()) };
        state.set(b"cm", one_or_many(get(self.document, &form.dict, "Matrix")));
        let resources = form.dict.get_deref(b"Resources", self.document).unwrap_or(outer);
        self.run(&self.budget.decompress(form)?, resources, state, depth + 1)
    }

    fn show(&mut self, shown: &Object, state: &mut State) -> Result<()> {
        let Some(font) = state.font.clone() else { return Ok(()) };
        for item in one_or_many(shown) {
            let Object::String(string, _) = item else {
                let shift = item.as_float().unwrap_or(0.0) / 1000.0 * state.size;
                state.advance(if font.is_vertical { shift } else { -shift });
                continue;
            };
            for code in string.chunks(font.code_length) {
                let (text, width) = font.glyph(code);
                self.budget.text.spend(text.len().max(1))?;
                let spacing = state.character_spacing + if code == b" " { state.word_spacing } else { 0.0 };
                self.glyphs.push(state.place(text, width));
                PAGE_GLYPHS.check(self.glyphs.len())?;
                state.advance(width * state.size + spacing);
            }
        }
        Ok(())
    }

    fn begin_marked(&mut self, operands: &[Object]) -> Result<()> {
        self.marked_depth += 1;
        if let (None, [_, Object::Dictionary(properties)]) = (&self.replacement, operands)
            && let Ok(text) = properties.get(b"ActualText").and_then(lopdf::decode_text_string)
        {
            self.budget.text.spend(text.len())?;
            self.replacement = Some(Replacement { text, first_glyph: self.glyphs.len(), depth: self.marked_depth });
        }
        Ok(())
    }

    fn end_marked(&mut self) {
        if let Some(replacement) = self.replacement.take_if(|replacement| replacement.depth == self.marked_depth) {
            let whole = self.glyphs.drain(replacement.first_glyph..).reduce(|whole, glyph| Glyph {
                start: whole.start.min(glyph.start),
                end: whole.end.max(glyph.end),
                ..whole
            });
            self.glyphs.extend(whole.map(|whole| Glyph { text: replacement.text, ..whole }));
        }
        self.marked_depth = self.marked_depth.saturating_sub(1);
    }
}

/// The image states no length. It ends at an `EI` that text, not more binary data, follows.
fn skip_inline_image(parser: &mut Parser) {
    let is_end = |at: &usize| {
        let after = &parser.rest[at + 2..];
        after.first().is_none_or(|&byte| is_space(byte)) && after[..after.len().min(8)].is_ascii()
    };
    let end = memchr::memmem::find_iter(parser.rest, b"EI").find(is_end);
    parser.take(end.unwrap_or(usize::MAX));
}
