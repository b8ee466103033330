//! Giving a control of any kind a value, and sending its form.

use tabyard_core::Selector;
use tabyard_core::action::{SelectOption, SetValue, Type};
use tabyard_page::{Call, StepToValue};

use super::ActionRun;
use super::pointer::Buttons;
use crate::Attempt;

impl ActionRun<'_> {
    pub(super) async fn set_value(&self, SetValue { selector, value, spare_secrets, .. }: &SetValue) -> Attempt<()> {
        let tick_if_box = self.on_element(selector, |control, tries| async move {
            let step = control.document.call(Call::step_to_value(control.id, value)).await?;
            if let StepToValue::Click(id) = step {
                self.click_element(&control.document.element(id), Buttons::PLAIN, tries).await?;
            }
            Ok(step)
        });
        let (selector, spare_secrets) = (selector.clone(), *spare_secrets);
        match tick_if_box.await? {
            StepToValue::Type => {
                self.type_text(&Type::new(value.clone()).selector(Some(selector)).spare_secrets(spare_secrets)).await
            }
            StepToValue::Choose => {
                let choice = SelectOption::new(selector, vec![value.expose().to_owned()]);
                self.select(&choice.spare_secrets(spare_secrets)).await.map(drop)
            }
            StepToValue::Click(_) | StepToValue::None => Ok(()),
        }
    }

    pub(super) async fn submit_form(&self, selector: &Selector) -> Attempt<()> {
        let send_form = self.on_element(selector, |control, tries| async move {
            match control.document.call(Call::submitter_of(control.id)).await? {
                Some(button) => self.click_element(&control.document.element(button), Buttons::PLAIN, tries).await,
                None => {
                    self.focus(control.clone()).await?;
                    self.progress.deliver();
                    self.strike(&"Enter".parse()?).await?;
                    self.let_page_react(&control.document).await
                }
            }
        });
        send_form.await
    }
}
