//! Choosing among a control's options.

use tabyard_core::action::SelectOption;
use tabyard_page::Call;

use super::ActionRun;
use super::hands::InDocument;
use crate::document::Element;
use crate::fault::Step;

impl ActionRun {
    pub(super) async fn select(&self, select: &SelectOption) -> Step<Vec<String>> {
        let natively = |control, _| self.select_natively(control, &select.options);
        let (Element { document, id }, chosen) = self.on_element(&select.selector, natively).await?;
        if let Some(labels) = chosen {
            return Ok(labels);
        }
        self.progress.choose_by_clicking(&InDocument(self, &document), select, id).await
    }

    /// A `<select>`'s list is drawn by the system, out of the pointer's reach, so it is set by script.
    async fn select_natively(&self, control: Element, options: &[String]) -> Step<(Element, Option<Vec<String>>)> {
        let chosen = self.change(&control.document, Call::select_options(control.id, options)).await?;
        Ok((control, chosen.unwrap_or_else(|| Some(options.to_vec()))))
    }
}
