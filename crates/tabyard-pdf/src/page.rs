//! Walks the page tree and reads each page.

use lopdf::{Dictionary, Document, Object};

use crate::budget::{Budget, NESTING, PAGES, STREAM_BYTES};
use crate::content::Interpreter;
use crate::failure::Result;
use crate::file::{get, one_or_many, resolve};
use crate::{fields, layout};

struct Page<'a> {
    dictionary: &'a Dictionary,
    /// Its own resources, or those that it inherits.
    resources: &'a Object,
}

pub(crate) fn texts(document: &Document, budget: &Budget) -> Result<Vec<String>> {
    let root = Page { dictionary: get(document, document.catalog()?, "Pages").as_dict()?, resources: &Object::Null };
    let mut pages = Vec::new();
    collect(document, root, 0, &mut pages, budget)?;
    let mut interpreter = Interpreter::new(document, budget);
    let mut texts = Vec::new();
    for page in pages {
        let glyphs = interpreter.page(&content(document, page.dictionary, budget)?, page.resources)?;
        texts.push(layout::text(glyphs, fields::values(document, page.dictionary, budget)?, budget)?);
    }
    Ok(texts)
}

fn collect<'a>(
    document: &'a Document,
    mut node: Page<'a>,
    depth: usize,
    pages: &mut Vec<Page<'a>>,
    budget: &Budget,
) -> Result<()> {
    NESTING.check(depth)?;
    budget.tree_nodes.spend(1)?;
    if let own @ Object::Dictionary(_) = get(document, node.dictionary, "Resources") {
        node.resources = own;
    }
    let Object::Array(kids) = get(document, node.dictionary, "Kids") else {
        pages.push(node);
        return PAGES.check(pages.len());
    };
    kids.iter().try_for_each(|kid| {
        let kid = Page { dictionary: resolve(document, kid).as_dict()?, resources: node.resources };
        collect(document, kid, depth + 1, pages, budget)
    })
}

/// A page's streams as one, since an operation may be split between two.
fn content(document: &Document, page: &Dictionary, budget: &Budget) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    for part in one_or_many(get(document, page, "Contents")) {
        budget.check_time()?;
        if let Object::Stream(stream) = resolve(document, part) {
            content.extend(budget.decompress(stream)?);
            STREAM_BYTES.check(content.len())?;
            content.push(b'\n');
        }
    }
    Ok(content)
}
