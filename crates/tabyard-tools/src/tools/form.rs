//! A whole form in one call.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tabyard_core::action::{Aim, Click, SelectOption, SetValue, SubmitForm};
use tabyard_core::{Action, ActionKind, Effect, Error, ErrorCode, Observe, Result, Selector};

use crate::effects::with_effects;
use crate::{Context, Draft, Job, Reach, Tool};

const MAX_FIELDS: usize = 100;

/// Sets several controls of any kind, in order, and stops at the first failure.
#[derive(Deserialize, JsonSchema)]
pub(super) struct FillForm {
    fields: Vec<Field>,
    /// A button to click afterwards, or true for the form's own.
    #[schemars(with = "Option<String>")]
    submit: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Field {
    selector: String,
    /// Text, an option's label, or true or false for a box.
    #[schemars(with = "String")]
    value: Value,
}

/// One action, and what a reply calls it.
struct Part {
    selector: Selector,
    action: Action,
}

impl Tool for FillForm {
    const NAME: &str = "browser_fill_form";
    const NEEDS: &[ActionKind] =
        &[ActionKind::SetValue, ActionKind::SelectOption, ActionKind::SubmitForm, ActionKind::Click];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("fill fields");

    fn plan(self, context: Context) -> Result<Job> {
        if !(1..=MAX_FIELDS).contains(&self.fields.len()) {
            let message = format!("`fields` has {} entries", self.fields.len());
            return Err(Error::invalid(message, format!("Give 1 to {MAX_FIELDS}")));
        }
        let fields = self.fields.into_iter().map(Field::into_part).collect::<Result<Vec<_>>>()?;
        let submission = match self.submit.as_ref().map(text_of).transpose()?.as_deref() {
            None | Some("" | "false") => None,
            Some("true") => fields.last().map(|Part { selector, .. }| Part {
                selector: selector.clone(),
                action: SubmitForm::new(selector.clone()).into(),
            }),
            Some(button) => {
                let selector: Selector = button.parse()?;
                Some(Part { action: Click::new(Aim::Element(selector.clone())).into(), selector })
            }
        };
        Ok(Box::pin(fill(fields, submission, context)))
    }
}

impl Field {
    fn into_part(self) -> Result<Part> {
        let selector: Selector = self.selector.parse()?;
        let action: Action = match &self.value {
            Value::Array(options) => {
                SelectOption::new(selector.clone(), options.iter().map(text_of).collect::<Result<_>>()?).into()
            }
            value => SetValue::new(selector.clone(), text_of(value)?.into()).into(),
        };
        action.validate().map(|()| Part { selector, action })
    }
}

fn text_of(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        _ => Err(Error::invalid("A `value` or `submit` is of the wrong kind", "Give a text, a number, true or false")),
    }
}

async fn fill(fields: Vec<Part>, submission: Option<Part>, mut context: Context) -> Result<Draft> {
    let (observe, last) = (context.observe, fields.len() - usize::from(submission.is_none()));
    let mut report = Report { count: fields.len(), set: Vec::new(), remarks: Draft::new() };
    // Each field may wait for what it causes, so only a `timeoutMs` of the caller's is shared among them.
    for (at, Part { selector, action }) in fields.into_iter().chain(submission).enumerate() {
        context.observe = match (at == 0 && observe.begins(), at == last && observe.ends()) {
            (true, true) => Observe::Whole,
            (true, false) => Observe::Begin,
            (false, true) => Observe::End,
            (false, false) => Observe::Off,
        };
        let kind = action.kind();
        let mut outcome = match context.clone().with_time_left().perform(action).await {
            Ok(outcome) => outcome,
            Err(error) => return Ok(report.stopped(&error)),
        };
        context = outcome.tab.iter().fold(context, |context, tab| context.on_tab(tab.as_str()));
        let has = |is_it: fn(&Effect) -> bool| outcome.effects.iter().any(is_it);
        let is_stuck = has(|effect| matches!(effect, Effect::StillChecked(_)));
        let is_cut_off = has(|effect| matches!(effect, Effect::DialogOpened(_) | Effect::TabClosed));
        let is_replaced = has(|effect| matches!(effect, Effect::Navigated(page) if page.replaced));
        let is_invalid = has(|effect| matches!(effect, Effect::SubmitStopped(_)));
        if has(|effect| matches!(effect, Effect::ValueAltered(_) | Effect::ValueUnknown)) {
            report.remarks = report.remarks.say(format!("{selector}:"));
        }
        outcome.effects.retain(|effect| !matches!(effect, Effect::Checked(_) | Effect::StillChecked(_)));
        report.remarks = with_effects(report.remarks, &outcome);
        if at == report.count {
            return Ok(report.done(&match kind {
                ActionKind::Click => format!(" Clicked {selector}."),
                _ if is_invalid => String::new(),
                _ => " Submitted the form.".to_owned(),
            }));
        }
        if is_stuck {
            let message = format!("{selector} was clicked, but is as it was");
            return Ok(report.stopped(&Error::new(ErrorCode::NotActionable, message, "See what the page needs first")));
        }
        report.set.push(selector.to_string());
        if is_cut_off && at < last {
            let (message, hint) = ("The page has interrupted the form", "Deal with that, then send the rest");
            return Ok(report.stopped(&Error::new(ErrorCode::DialogOpen, message, hint)));
        }
        // The rest would go to whatever matches it there.
        if is_replaced && at < last {
            let message = format!("{selector} made the tab load a page, which may not have the form or its values");
            return Ok(report.stopped(&Error::new(
                ErrorCode::StaleRef,
                message,
                "Look at it, then send what it lacks",
            )));
        }
    }
    Ok(report.done(""))
}

/// How far a form has come.
struct Report {
    count: usize,
    /// The selectors of the fields that have been set.
    set: Vec<String>,
    remarks: Draft,
}

impl Report {
    fn done(self, submission: &str) -> Draft {
        Draft::new().say(format!("Set {}.{submission}", self.set.join(", "))).then(self.remarks)
    }

    fn stopped(self, error: &Error) -> Draft {
        let draft = Draft::failure(error).say(match self.set.len() {
            set if set < self.count => {
                format!("Stopped at field {} of {}, and submitted nothing.", set + 1, self.count)
            }
            _ => "Stopped at `submit`.".to_owned(),
        });
        draft.then(if self.set.is_empty() { self.remarks } else { self.done("") })
    }
}
