//! Which element each of a session's refs names. The server's own refs are positions, and are not used.

use std::collections::HashMap;
use std::sync::Mutex;

use tabyard_core::{Ref, RefCounter, Result, TabId};

use crate::host::Element;
use crate::lock;

pub(crate) struct Refs {
    counter: RefCounter,
    pages: Mutex<HashMap<TabId, PageRefs>>,
}

/// The refs of the page that a tab shows.
#[derive(Default)]
struct PageRefs {
    document: String,
    elements: HashMap<Ref, Element>,
    refs: HashMap<Element, Ref>,
}

impl Refs {
    pub(crate) fn new(counter: RefCounter) -> Self {
        Self { counter, pages: Mutex::default() }
    }

    /// Notes the tab's top document. A new one ends the refs of the last, even if history brings that back.
    pub(crate) fn note_document(&self, tab: &TabId, document: &str) {
        let mut pages = lock(&self.pages);
        if pages.get(tab).is_none_or(|page| page.document != document) {
            pages.insert(tab.clone(), PageRefs { document: document.to_owned(), ..PageRefs::default() });
        }
    }

    pub(crate) fn forget(&self, tab: &TabId) {
        lock(&self.pages).remove(tab);
    }

    /// The element's ref, which is issued on first use.
    pub(crate) fn name(&self, tab: &TabId, element: Element) -> Ref {
        let mut pages = lock(&self.pages);
        let page = pages.entry(tab.clone()).or_default();
        *page.refs.entry(element).or_insert_with_key(|element| {
            let reference = self.counter.issue();
            page.elements.insert(reference, element.clone());
            reference
        })
    }

    /// The element that a ref names in this tab. `None` if its page is known to be gone.
    pub(crate) fn element(&self, reference: Ref, tab: &TabId) -> Result<Option<Element>> {
        self.counter.require_issued(reference)?;
        match lock(&self.pages).iter().find_map(|(owner, page)| Some((owner, page.elements.get(&reference)?))) {
            Some((owner, _)) if owner != tab => Err(tabyard_page::in_another_tab(reference, owner)),
            found => Ok(found.map(|(_, element)| element.clone())),
        }
    }
}
