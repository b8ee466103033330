//! What each document says of its fields, and whether it may be sent a secret.

use serde::Deserialize;
use tabyard_core::Ref;
use tabyard_core::action::{Field, Fields, FillSecret};
use tabyard_core::policy::Origin;

use crate::{ElementId, Reason, Refusal};

/// One document's fields.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentFields {
    origin: String,
    holds_secret: bool,
    fields: Vec<Described>,
    /// Its frames, each with whether it is seen.
    pub frames: Vec<(ElementId, bool)>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    id: ElementId,
    form: u16,
    kind: String,
    autocomplete: String,
    name: String,
    label: String,
    placeholder: String,
    max_length: Option<usize>,
}

impl DocumentFields {
    /// Those of a page that has only this document.
    pub fn into_fields(self, ref_of: impl Fn(ElementId) -> Ref) -> Fields {
        let origin = origin_of(&self.origin);
        let field = |each: Described| {
            Field::new(ref_of(each.id), each.kind)
                .origin(origin.clone())
                .form(each.form.into())
                .autocomplete(each.autocomplete)
                .name(each.name)
                .label(each.label)
                .placeholder(each.placeholder)
                .max_length(each.max_length)
        };
        let fields = self.fields.into_iter().map(field).collect();
        Fields::new(origin, fields, self.holds_secret)
    }
}

/// Adds a frame's fields to its page's. One that nobody sees may still hold a secret.
pub fn add_frame(page: &mut Fields, frame: Fields, is_seen: bool) {
    let forms = page.fields.iter().map(|field| field.form + 1).max().unwrap_or(0);
    let renumber = |field: Field| {
        let form = forms + field.form;
        field.form(form)
    };
    page.holds_secret |= frame.holds_secret;
    page.fields.extend(frame.fields.into_iter().filter(|_| is_seen).map(renumber));
}

/// Refuses a document whose `origin` is not the value's. Take that from where the page cannot have changed it.
pub fn require_origin(fill: &FillSecret, origin: &str) -> Result<(), Refusal> {
    let shown = origin_of(origin);
    if shown.as_ref().is_some_and(|origin| fill.origins.contains(origin)) {
        return Ok(());
    }
    Err(Refusal::with_detail(Reason::ForeignOrigin, shown.as_ref().map_or("(no origin)", Origin::as_str)))
}

/// Reads a document's `origin`. A sandboxed one's is `null`, which must not pass for a host's name.
pub fn origin_of(text: &str) -> Option<Origin> {
    text.parse().ok().filter(|origin: &Origin| origin.as_str() == text)
}
