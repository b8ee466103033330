//! Pointer events made by script, where an engine's own mouse cannot deliver them.

use tabyard_core::Effect;
use tabyard_core::action::{Click, Modifier};
use tabyard_page::Call;

use super::ActionRun;
use super::keyboard::HeldKeys;
use crate::Gap;
use crate::document::Element;
use crate::fault::Step;

impl ActionRun {
    pub(super) fn is_beyond_the_mouse(&self, element: &Element, modifiers: &[Modifier]) -> bool {
        let shared = &self.tab.shared;
        (shared.lacks(Gap::Layout) && element.document.owner.is_some())
            || (shared.lacks(Gap::MouseModifiers) && !modifiers.is_empty())
    }

    pub(super) async fn imitate_click(&self, element: &Element, click: &Click) -> Step<()> {
        self.aim(element, true, 0).await?;
        let keys = HeldKeys::press(&self.tab, &click.modifiers).await?;
        let imitation = Call::imitate_click(element.id, click.button, click.count, keys.mask());
        let checked = self.change(&element.document, imitation).await?.flatten();
        checked.into_iter().for_each(|checked| self.report(Effect::Checked(checked)));
        Ok(())
    }

    pub(super) async fn imitate_hover(&self, element: &Element) -> Step<()> {
        self.aim(element, false, 0).await?;
        self.change(&element.document, Call::imitate_hover(element.id)).await.map(drop)
    }
}
