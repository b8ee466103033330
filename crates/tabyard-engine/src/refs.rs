//! Which element each of a session's refs names.

use std::collections::HashMap;
use std::sync::{Mutex, Weak};

use tabyard_core::internal::lock;
use tabyard_core::{Error, Ref, RefCounter, Result, TabId};
use tabyard_page::ElementId;

use crate::document::{Document, Element};

pub(crate) struct Refs {
    counter: RefCounter,
    elements: Mutex<HashMap<Ref, (Weak<Document>, ElementId)>>,
}

impl Refs {
    pub(crate) fn new(counter: RefCounter) -> Self {
        Self { counter, elements: Mutex::default() }
    }

    pub(crate) fn issue(&self, document: Weak<Document>, id: ElementId) -> Ref {
        let reference = self.counter.issue();
        lock(&self.elements).insert(reference, (document, id));
        reference
    }

    pub(crate) fn forget(&self, references: impl IntoIterator<Item = Ref>) {
        let mut elements = lock(&self.elements);
        references.into_iter().for_each(|reference| drop(elements.remove(&reference)));
    }

    /// The element that a ref names in this tab. `None` if its document is gone.
    pub(crate) fn element(&self, reference: Ref, tab: &TabId) -> Result<Option<Element>> {
        self.counter.require_issued(reference)?;
        let entry = lock(&self.elements).get(&reference).cloned();
        let element = entry.and_then(|(document, id)| Some(Element { document: document.upgrade()?, id }));
        match element.filter(|element| !element.document.is_gone()) {
            Some(Element { document, .. }) if document.tab != *tab => {
                let hint = format!("Activate targetId={} first, or pass that targetId", document.tab);
                Err(Error::invalid(format!("@{reference} belongs to another tab"), hint))
            }
            element => Ok(element),
        }
    }
}
