//! Choosing among an ARIA control's options, which takes clicks.

use tabyard_core::action::SelectOption;

use crate::{Call, Effort, ElementId, FoundOption, Reason, Setback, Subject};

impl Effort {
    /// Clicks each option, after the control if its list is closed, and gives their labels.
    ///
    /// `find` and `confirm` make their call in the control's document. `click` is one try at a click
    /// there, and gets the number of tries before it.
    pub async fn choose_by_clicking<S, Found, Clicked, Confirmed, T>(
        &self,
        SelectOption { selector, options, .. }: &SelectOption,
        control: ElementId,
        find: impl Fn(Call<FoundOption>) -> Found,
        click: impl Fn(ElementId, u32) -> Clicked,
        confirm: impl Fn(Call<()>) -> Confirmed,
    ) -> Result<Vec<String>, S>
    where
        S: Setback,
        Found: Future<Output = Result<FoundOption, S>>,
        Clicked: Future<Output = Result<(), S>>,
        Confirmed: Future<Output = Result<T, S>>,
    {
        let (subject, click, mut labels) = (Subject::Element(selector), &click, Vec::new());
        let is_closed = |setback: S| setback.as_refusal().is_some_and(|refusal| refusal.reason == Reason::ListClosed);
        for wanted in options {
            let find = || find(Call::find_option(control, wanted));
            if find().await.is_err_and(is_closed) {
                self.retry(subject, |tries| click(control, tries)).await?;
            }
            let pick = |tries| async move {
                let option = find().await?;
                // In a list of several choices, a second click would undo this one.
                if !(option.selected && option.toggles) {
                    click(option.id, tries).await?;
                }
                Ok::<_, S>(option.label)
            };
            let label = self.retry(subject, pick).await?;
            self.retry(subject, |_| confirm(Call::confirm_choice(control, &label))).await?;
            labels.push(label);
        }
        Ok(labels)
    }
}
