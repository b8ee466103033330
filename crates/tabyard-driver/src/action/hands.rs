//! What the page crate's routines need of a running action.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use tabyard_core::action::{Aim, Click, KeyChord, Type};
use tabyard_page::{Call, ElementId, Hands};

use super::ActionRun;
use crate::document::Document;
use crate::fault::{Fault, Step};

pub(super) struct InDocument<'a>(pub(super) &'a ActionRun, pub(super) &'a Arc<Document>);

impl Hands for InDocument<'_> {
    type Setback = Fault;

    async fn call<T: DeserializeOwned + Send>(&self, call: Call<T>) -> Step<T> {
        self.1.call(call).await
    }

    async fn verify<T: DeserializeOwned + Send>(&self, call: Call<T>) -> Step<Option<T>> {
        self.0.verify(self.1, call).await
    }

    async fn click(&self, element: ElementId, tries: u32) -> Step<()> {
        // The element stands in for the aim.
        self.0.click_element(self.1.element(element), &Click::new(Aim::Point(Default::default())), tries).await
    }

    async fn strike(&self, chord: &KeyChord) -> Step<()> {
        self.0.strike(chord).await
    }

    async fn enter(&self, typing: &Type) -> Step<()> {
        self.0.enter_text(typing).await
    }
}
