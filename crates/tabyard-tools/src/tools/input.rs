//! The mouse, the keyboard and dialogs.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{self, Aim, Modifier, MouseButton, ScrollMotion};
use tabyard_core::outcome::{Point, Scrolled};
use tabyard_core::{ActionKind, Browser, Error, Named, Output, Result, Selector};

use crate::arguments::{Choice, Id, one_or_several, optional_selector, within};
use crate::{Context, Definition, Draft, Impact, Job, Reach, Tool};

/// Clicks an element once it is visible, enabled and uncovered; or clicks a point.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Click {
    /// A ref (@e5), CSS, text=Sign in or label=Email.
    selector: Option<String>,
    /// In CSS pixels of the viewport, with y, instead of a selector.
    x: Option<f64>,
    y: Option<f64>,
    button: Option<Choice<MouseButton>>,
    /// 2 double-clicks.
    click_count: Option<u32>,
    modifiers: Option<Vec<Choice<Modifier>>>,
}

impl Tool for Click {
    const NAME: &str = "browser_click";
    const NEEDS: &[ActionKind] = &[ActionKind::Click];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("click selector");

    fn plan(self, context: Context) -> Result<Job> {
        let (line, aim) = match (optional_selector(self.selector)?, self.x, self.y) {
            (Some(selector), None, None) => (format!("Clicked {selector}."), Aim::Element(selector)),
            (None, Some(x), Some(y)) => (format!("Clicked at {x},{y}."), Aim::Point(Point::new(x, y))),
            _ => {
                return Err(Error::invalid(
                    "browser_click needs either `selector`, or `x` and `y`",
                    "Give exactly one of the two",
                ));
            }
        };
        let click = action::Click::new(aim)
            .button(Choice::or(self.button, MouseButton::Left))
            .count(within("clickCount", self.click_count.unwrap_or(1), 1, 3)?)
            .modifiers(self.modifiers.into_iter().flatten().map(|choice| choice.0).collect());
        context.act_and_say(click, line)
    }
}

/// Puts text into a field or editor and checks what it holds. Dates are ISO: 2027-03-14.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Type {
    text: String,
    /// Default: the focused field.
    selector: Option<String>,
    /// false appends. Default true.
    clear: Option<bool>,
    /// false sends each key. Default true.
    use_fill: Option<bool>,
    /// Sends each key, this far apart.
    delay_ms: Option<u64>,
    /// Presses Enter afterwards.
    submit: Option<bool>,
    /// Sends the keys to the focus as it is, with its caret and selection, and does not check the result.
    at_caret: Option<bool>,
}

impl Tool for Type {
    const NAME: &str = "browser_type";
    const NEEDS: &[ActionKind] = &[ActionKind::Type];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("type selector? text");

    /// A model that has refs names its field.
    fn adapt(definition: &mut Definition, _: Option<&Browser>) {
        definition.hide("atCaret");
    }

    fn plan(self, context: Context) -> Result<Job> {
        let pause = Duration::from_millis(within("delayMs", self.delay_ms.unwrap_or(0), 0, 5000)?);
        let selector = optional_selector(self.selector)?;
        let submit = self.submit.unwrap_or(false);
        let focus = if self.at_caret == Some(true) { "whatever has the focus" } else { "the focused field" };
        let field = selector.as_ref().map_or(focus.to_owned(), Selector::to_string);
        let typing = action::Type::new(self.text.into())
            .selector(selector)
            .clear(self.clear.unwrap_or(true))
            .key_by_key((!self.use_fill.unwrap_or(pause.is_zero())).then_some(pause))
            .at_caret(self.at_caret == Some(true))
            .submit(submit);
        context.act_and_say(typing, format!("Typed into {field}{}.", if submit { " and pressed Enter" } else { "" }))
    }
}

/// Presses a key or chord.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Press {
    /// Such as a, Enter, ArrowDown or Control+a.
    key: String,
    /// Focused first.
    selector: Option<String>,
}

impl Tool for Press {
    const NAME: &str = "browser_press";
    const NEEDS: &[ActionKind] = &[ActionKind::Press];
    const REACH: Reach = Reach::ActsOnPage;

    fn plan(self, context: Context) -> Result<Job> {
        context.act_and_say(
            action::Press::new(self.key.parse()?).selector(optional_selector(self.selector)?),
            "Pressed the key.".to_owned(),
        )
    }
}

/// Moves the pointer onto an element and leaves it there.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Hover {
    selector: String,
}

impl Tool for Hover {
    const NAME: &str = "browser_hover";
    const NEEDS: &[ActionKind] = &[ActionKind::Hover];
    const REACH: Reach = Reach::ActsOnPage;
    const IMPACT: Impact = Impact::Harmless;

    fn plan(self, context: Context) -> Result<Job> {
        let selector: Selector = self.selector.parse()?;
        let line = format!("The pointer is on {selector}.");
        context.act_and_say(action::Hover::new(selector), line)
    }
}

/// Chooses in a select, combobox or listbox. With no match, it lists the options.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SelectOption {
    selector: String,
    /// An option's label or value.
    value: Option<String>,
    values: Option<Vec<String>>,
}

impl Tool for SelectOption {
    const NAME: &str = "browser_select_option";
    const NEEDS: &[ActionKind] = &[ActionKind::SelectOption];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("select selector values");

    fn plan(self, context: Context) -> Result<Job> {
        let select =
            action::SelectOption::new(self.selector.parse()?, one_or_several("value", self.value, self.values)?);
        context.act(select, |output| match output {
            Output::Selected(labels) => Draft::new().say("Selected:").quote(labels.join("\n")),
            _ => Draft::new().say("Selected."),
        })
    }
}

/// Scrolls the page or a pane and reports the distance. By default, one screen down.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Scroll {
    /// Alone, is brought into view. With a distance, its pane scrolls.
    selector: Option<String>,
    /// With deltas, x and y are a point over the pane; without, the distance.
    x: Option<f64>,
    y: Option<f64>,
    delta_x: Option<f64>,
    /// Pixels down; negative is up.
    delta_y: Option<f64>,
    /// The distance is a position to scroll to.
    absolute: Option<bool>,
}

impl Tool for Scroll {
    const NAME: &str = "browser_scroll";
    const NEEDS: &[ActionKind] = &[ActionKind::Scroll];
    const REACH: Reach = Reach::ActsOnPage;
    const IMPACT: Impact = Impact::Harmless;
    const USAGE: Option<&str> = Some("scroll selector");

    fn plan(self, context: Context) -> Result<Job> {
        let element = optional_selector(self.selector)?.map(Aim::Element);
        let has_deltas = self.delta_x.or(self.delta_y).is_some();
        let (aim, (x, y)) = match (element, self.x, self.y) {
            (element, x, y) if !has_deltas => (element, (x, y)),
            (None, Some(x), Some(y)) => (Some(Aim::Point(Point::new(x, y))), (self.delta_x, self.delta_y)),
            (element, None, None) => (element, (self.delta_x, self.delta_y)),
            _ => {
                return Err(Error::invalid(
                    "With deltas, the pane is named by `selector` or by both `x` and `y`",
                    "Give one of the two",
                ));
            }
        };
        let motion = match x.or(y) {
            None if aim.is_some() => ScrollMotion::IntoView,
            None => ScrollMotion::PageDown,
            Some(_) if self.absolute == Some(true) => ScrollMotion::To { x, y },
            Some(_) => ScrollMotion::By(Point::new(x.unwrap_or(0.0), y.unwrap_or(0.0))),
        };
        context.act(action::Scroll::new(motion).aim(aim), |output| match output {
            Output::Scrolled(scrolled) if scrolled.by_wheel => {
                Draft::new().say("Turned the wheel, which the page handles itself.")
            }
            Output::Scrolled(scrolled) => Draft::new().say(distance(scrolled)),
            _ => Draft::new().say("Scrolled."),
        })
    }
}

fn distance(Scrolled { moved, position, limit, .. }: &Scrolled) -> String {
    let pair = |point: &Point| format!("x={} y={}", point.x.round() as i64, point.y.round() as i64);
    let lead = if moved.x.abs() + moved.y.abs() < 0.5 { "Nothing moved: scrolled" } else { "Scrolled" };
    format!("{lead} by {}. Now at {}, of at most {}.", pair(moved), pair(position), pair(limit))
}

#[derive(Clone, Copy, PartialEq)]
enum DialogChoice {
    Accept,
    Dismiss,
}

impl Named for DialogChoice {
    const ALL: &[Self] = &[Self::Accept, Self::Dismiss];

    fn name(self) -> &'static str {
        if self == Self::Accept { "accept" } else { "dismiss" }
    }
}

/// Answers an open alert, confirm, prompt or beforeunload dialog.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Dialog {
    action: Choice<DialogChoice>,
    prompt_text: Option<String>,
    /// Answers only this dialog.
    dialog_id: Option<Id>,
}

impl Tool for Dialog {
    const NAME: &str = "browser_dialog";
    const NEEDS: &[ActionKind] = &[ActionKind::AnswerDialog];
    const REACH: Reach = Reach::ActsOnPage;
    const USAGE: Option<&str> = Some("dialog action promptText");

    fn plan(self, context: Context) -> Result<Job> {
        let accept = self.action.0 == DialogChoice::Accept;
        let answer = action::AnswerDialog::new(accept)
            .prompt_text(self.prompt_text.map(Into::into))
            .dialog(self.dialog_id.map(|id| id.0));
        context.act_and_say(answer, format!("{} the dialog.", if accept { "Accepted" } else { "Dismissed" }))
    }
}
