//! Saying how a clicked box stands once the page has answered the click.

use tabyard_core::Effect;
use tabyard_core::internal::lock;
use tabyard_page::{BoxState, Call};
use tokio::time::timeout_at;

use super::ActionRun;
use crate::document::Element;

impl ActionRun<'_> {
    pub(super) fn note_box(&self, element: &Element, state: BoxState) {
        if state.checked.or(state.was_checked).is_some() {
            *lock(&self.clicked_box) = Some((element.clone(), state));
        }
    }

    /// A page may tick a box only when its server has agreed, or draw it anew.
    pub(super) async fn box_effect(&self, has_waited: bool) -> Option<Effect> {
        let (Element { document, id }, BoxState { was_checked, mut checked }) = lock(&self.clicked_box).take()?;
        if (has_waited || checked.is_none()) && !self.tab.read(|status| status.is_interrupted()) {
            let reading = timeout_at(self.deadline, self.tab.verify(&document, Call::checked_around(id))).await;
            checked = reading.ok().and_then(Result::ok).flatten().flatten().or(checked);
        }
        checked.map(if checked == was_checked { Effect::StillChecked } else { Effect::Checked })
    }
}
