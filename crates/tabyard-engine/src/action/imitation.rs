//! Pointer events made by script, where the browser's own mouse cannot deliver them.

use tabyard_core::action::Modifier;
use tabyard_page::Call;

use super::ActionRun;
use super::pointer::Buttons;
use crate::Attempt;
use crate::document::Element;

impl ActionRun<'_> {
    pub(super) fn is_beyond_the_mouse(&self, element: &Element, modifiers: &[Modifier]) -> bool {
        (!self.abilities.has_layout && element.document.owner.is_some())
            || (!self.abilities.has_mouse_modifiers && !modifiers.is_empty())
    }

    pub(super) async fn imitate_click(&self, element: &Element, buttons: Buttons<'_>) -> Attempt<()> {
        self.aim(element, true, 0).await?;
        self.dispatch_click(element, buttons).await
    }

    pub(super) async fn dispatch_click(&self, element: &Element, buttons: Buttons<'_>) -> Attempt<()> {
        let keys = self.hold_keys(buttons.modifiers).await?;
        let imitation = Call::imitate_click(element.id, buttons.button, buttons.count, keys.modifiers());
        self.change(&element.document, imitation).await?.into_iter().for_each(|state| self.note_box(element, state));
        Ok(())
    }

    pub(super) async fn imitate_hover(&self, element: &Element) -> Attempt<()> {
        self.aim(element, false, 0).await?;
        self.change(&element.document, Call::imitate_hover(element.id)).await.map(drop)
    }
}
