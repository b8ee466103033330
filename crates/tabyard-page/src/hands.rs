//! What the routines that backends share need of each.

use serde::de::DeserializeOwned;
use tabyard_core::action::{KeyChord, Type};

use crate::{Call, ElementId, Setback};

/// A backend's means of acting in one document.
pub trait Hands: Sync {
    /// Its kind of failure.
    type Setback: Setback + Send;

    /// Makes a call in the document.
    fn call<T: DeserializeOwned + Send>(&self, call: Call<T>) -> impl Future<Output = Result<T, Self::Setback>> + Send;

    /// Makes a call after an action. `None` if that is taking the page away.
    fn verify<T: DeserializeOwned + Send>(
        &self,
        call: Call<T>,
    ) -> impl Future<Output = Result<Option<T>, Self::Setback>> + Send;

    /// One try at a click, after this many.
    fn click(&self, element: ElementId, tries: u32) -> impl Future<Output = Result<(), Self::Setback>> + Send;

    /// Presses and releases keys.
    fn strike(&self, chord: &KeyChord) -> impl Future<Output = Result<(), Self::Setback>> + Send;

    /// Puts the text in place of the selection, as keyboard input.
    fn enter(&self, typing: &Type) -> impl Future<Output = Result<(), Self::Setback>> + Send;
}
