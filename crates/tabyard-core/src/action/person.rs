//! A person's input, passed on as it comes. Unlike a caller's, it waits for no request or timer that it causes.

use serde::{Deserialize, Serialize};

use super::{KeyChord, Modifier, MouseButton, Scene, require_within};
use crate::outcome::Point;
use crate::{Result, Secret};

named! {
    /// What a mouse does.
    pub enum MouseEvent {
        /// It moves.
        Move = "move",
        /// A button goes down.
        Down = "down",
        /// A button comes up.
        Up = "up",
        /// Its wheel turns.
        Wheel = "wheel",
    }
}

record! {
    /// Passes on one event of a person's mouse. A button stays down until the caller sends its release.
    pub struct UseMouse {
        /// What the mouse does.
        #[serde(rename = "deed")]
        event: MouseEvent,
        /// Where, in the viewport.
        at: Point,
    }
    with {
        /// The button that goes down or up, or is held during a move.
        button: Option<MouseButton> = None,
        /// Which click of a series that is, up to 3.
        count: u32 = 1,
        /// The keys held meanwhile.
        modifiers: Vec<Modifier> = Vec::new(),
        /// How far the wheel asks to scroll.
        delta: Point = Point::default(),
        /// What the person saw. A press is refused if something else has come to be at its point since.
        shown: Option<Scene> = None,
    }
}

impl UseMouse {
    pub(super) fn validate(&self) -> Result<()> {
        require_within("The click count", self.count, 1, 3)?;
        [self.at, self.delta].into_iter().try_for_each(super::mouse::require_sane)
    }
}

/// What a keyboard gives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum KeyboardInput {
    /// A key or a shortcut.
    Chord(KeyChord),
    /// Text from an input method, in place of the selection.
    Text(#[serde(serialize_with = "Secret::serialize_exposed")] Secret),
    /// Text from the person's clipboard, in place of the selection.
    Paste(#[serde(serialize_with = "Secret::serialize_exposed")] Secret),
}

impl KeyboardInput {
    /// The text that it enters, which is empty for a key that enters none.
    pub fn text(&self) -> &str {
        match self {
            Self::Chord(chord) => chord.key.text().filter(|_| chord.modifiers.is_empty()).unwrap_or_default(),
            Self::Text(text) | Self::Paste(text) => text.expose(),
        }
    }
}

record! {
    /// Passes on a person's typing. What it puts into a sensitive field is a secret from the caller.
    pub struct UseKeyboard {
        /// A key, or at most a million bytes of text.
        input: KeyboardInput,
    }
    with {
        /// Whether to refuse while a sensitive field has the focus.
        spare_secrets: bool = false,
    }
}

impl UseKeyboard {
    pub(super) fn validate(&self) -> Result<()> {
        require_within("The text's length in bytes", self.input.text().len(), 0, 1_000_000)
    }
}

named! {
    /// What a [`Picker`] is for. Each but the first has the name of its input's type.
    pub enum PickerKind {
        /// An option of a `<select>`.
        Select = "select",
        /// A day.
        Date = "date",
        /// A time of day.
        Time = "time",
        /// A day and a time.
        DateAndTime = "datetime-local",
        /// A month.
        Month = "month",
        /// A week.
        Week = "week",
        /// A colour.
        Colour = "color",
        /// A file.
        File = "file",
    }
}

record! {
    /// One of the browser's own lists or pickers, which no picture shows truly and no mouse event reaches.
    pub struct Picker {
        /// What it is for.
        kind: PickerKind,
        /// What its control is called.
        label: String,
        /// An input's value, or the index of the option that is selected.
        value: String,
        /// An input's `min`, `max` and `step`.
        limits: [String; 3],
        /// A list's options.
        options: Vec<PickerOption>,
    }
}

record! {
    /// One option of a [`Picker`].
    pub struct PickerOption {
        /// Its words.
        label: String,
        /// Those of its group.
        group: String,
        /// Whether it cannot be chosen.
        is_disabled: bool,
    }
}

record! {
    /// Gives what the person has picked to the control of the latest [`Picker`].
    pub struct AnswerPicker {
        /// In the form of the picker's own `value`.
        value: String,
    }
}
