//! Choosing among a control's options.

use tabyard_core::Selector;
use tabyard_core::action::SelectOption;
use tabyard_page::{Call, Reason, Refusal};

use super::Turn;
use super::retry::Subject;
use crate::fault::{Fault, Step};
use crate::host::Element;

impl Turn<'_> {
    pub(super) async fn select(&self, SelectOption { selector, options, .. }: &SelectOption) -> Step<Vec<String>> {
        let (control, chosen) = self.on_element(selector, |control, _| self.select_natively(control, options)).await?;
        if let Some(labels) = chosen {
            return Ok(labels);
        }
        let mut labels = Vec::new();
        for wanted in options {
            labels.push(self.select_by_clicking(selector, &control, wanted).await?);
        }
        Ok(labels)
    }

    /// A `<select>`'s list is drawn by the system, out of the pointer's reach, so it is set by script.
    async fn select_natively(&self, control: Element, options: &[String]) -> Step<(Element, Option<Vec<String>>)> {
        let chosen = match self.change(&control.document, Call::select_options(control.id, options)).await {
            // The choice has taken the page away.
            Err(fault) if fault.is_gone() => Some(options.to_vec()),
            chosen => chosen?,
        };
        Ok((control, chosen))
    }

    async fn select_by_clicking(&self, selector: &Selector, control: &Element, wanted: &str) -> Step<String> {
        let (subject, document) = (Subject::Element(selector), &control.document);
        let find = || self.call(document, Call::find_option(control.id, wanted));
        if matches!(find().await, Err(Fault::Refused(Refusal { reason: Reason::ListClosed, .. }))) {
            self.retry(subject, |tries| self.click_element(control.clone(), tries)).await?;
        }
        let label = self
            .retry(subject, |tries| async move {
                let option = find().await?;
                // In a list of several choices, a second click would undo this one.
                if !(option.selected && option.toggles) {
                    self.click_element(document.element(option.id), tries).await?;
                }
                Ok(option.label)
            })
            .await?;
        self.retry(subject, |_| self.verify(document, Call::confirm_choice(control.id, &label))).await?;
        Ok(label)
    }
}
