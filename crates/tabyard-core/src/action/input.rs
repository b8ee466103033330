//! Mouse, keyboard and form actions.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{KeyChord, Modifier, Selector, require_within};
use crate::outcome::Point;
use crate::{Error, Result, Secret};

named! {
    /// A mouse button.
    pub enum MouseButton {
        /// The main one.
        Left = "left",
        /// The one for context menus.
        Right = "right",
        /// The wheel.
        Middle = "middle",
    }
}

/// Where the pointer goes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Aim {
    /// A visible, uncovered point of this element.
    Element(Selector),
    /// This point of the viewport, whatever is there.
    Point(Point),
}

record! {
    /// Clicks.
    pub struct Click {
        /// Where.
        aim: Aim,
    }
    with {
        /// With which button.
        button: MouseButton = MouseButton::Left,
        /// How often: 2 is a double click, 3 the most.
        count: u32 = 1,
        /// The keys held meanwhile.
        modifiers: Vec<Modifier> = Vec::new(),
    }
}

impl Click {
    pub(super) fn validate(&self) -> Result<()> {
        require_within("The click count", self.count, 1, 3)
    }
}

record! {
    /// Puts text into a field and reads it back.
    pub struct Type {
        /// The text, at most a million bytes.
        #[serde(serialize_with = "Secret::serialize_exposed")]
        text: Secret,
    }
    with {
        /// The field. By default, the focused one.
        selector: Option<Selector> = None,
        /// Whether the text replaces what is there, rather than following it.
        clear: bool = true,
        /// Sends each key with this pause between, rather than all the text at once.
        key_by_key: Option<Duration> = None,
        /// Whether the keys go to the focus as it is, with its caret and selection. What they do is then not checked.
        at_caret: bool = false,
        /// Whether to press Enter afterwards.
        submit: bool = false,
        /// Whether to refuse a sensitive field, also one that the page moves the focus to between two keys.
        spare_secrets: bool = false,
    }
}

impl Type {
    pub(super) fn validate(&self) -> Result<()> {
        if self.at_caret && self.selector.is_some() {
            return Err(Error::invalid("Text for the caret takes no selector", "Click the field first"));
        }
        require_within("The text's length in bytes", self.text.expose().len(), 0, 1_000_000)
    }
}

record! {
    /// Presses a key or chord.
    pub struct Press {
        /// The keys.
        chord: KeyChord,
    }
    with {
        /// The element to focus first.
        selector: Option<Selector> = None,
/// Whether to refuse while a sensitive field has the focus.
        spare_secrets: bool = false,
    }
}

record! {
    /// Moves the pointer onto an element and leaves it there.
    pub struct Hover {
        /// The element.
        selector: Selector,
    }
}

record! {
    /// Gives a control of any kind a value: by typing, by choosing, or by clicking a box that is not so yet.
    pub struct SetValue {
        /// The control.
        selector: Selector,
        /// A text, an option's label or value, or `true` or `false` for a box.
        #[serde(serialize_with = "Secret::serialize_exposed")]
        value: Secret,
    }
    with {
        /// As for [`Type`].
        spare_secrets: bool = false,
    }
}

impl SetValue {
    pub(super) fn validate(&self) -> Result<()> {
        Type::new(self.value.clone()).validate()
    }
}

record! {
    /// Sends the form around a control, by its submit button or else by Enter.
    pub struct SubmitForm {
        /// The control.
        selector: Selector,
    }
}

record! {
    /// Chooses in a `<select>`, or in an ARIA combobox or listbox.
    pub struct SelectOption {
        /// The control.
        selector: Selector,
        /// Each option's label or, where no label matches, its value.
        options: Vec<String>,
    }
    with {
        /// As for [`Type`], since a combobox is searched by typing.
        spare_secrets: bool = false,
    }
}

impl SelectOption {
    pub(super) fn validate(&self) -> Result<()> {
        if self.options.is_empty() {
            return Err(Error::invalid("No option was named", "Give an option's label or value"));
        }
        Ok(())
    }
}

/// How a pane should move.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum ScrollMotion {
    /// By this distance.
    By(Point),
    /// To this position. An axis without a value stays.
    To {
        /// From the left edge.
        x: Option<f64>,
        /// From the top.
        y: Option<f64>,
    },
    /// Down by most of its own height.
    PageDown,
    /// As far as it takes to show the element aimed at.
    IntoView,
}

record! {
    /// Scrolls the page or one of its panes.
    pub struct Scroll {
        /// How.
        motion: ScrollMotion,
    }
    with {
        /// Scrolls the nearest pane around this. By default the page, or else its largest pane.
        aim: Option<Aim> = None,
    }
}

record! {
    /// Answers the open dialog.
    pub struct AnswerDialog {
        /// OK rather than Cancel.
        accept: bool,
    }
    with {
        /// What to enter in a prompt. By default, the text that it offers.
        #[serde(serialize_with = "Secret::serialize_optional")]
        prompt_text: Option<Secret> = None,
        /// Answers only if this is the open dialog's id.
        dialog: Option<u64> = None,
    }
}
