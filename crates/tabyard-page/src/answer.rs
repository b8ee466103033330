//! What the library's methods answer with.

use serde::{Deserialize, Serialize};
use tabyard_core::action::KeyChord;
use tabyard_core::outcome::Scrolled;

use crate::{Area, ElementId};

/// What a document says of itself.
#[derive(Debug, Deserialize)]
#[non_exhaustive]
pub struct About {
    /// Its title.
    pub title: String,
    /// Its address.
    pub url: String,
    /// The HTTP status that it came with.
    pub status: Option<u16>,
}

/// A file that the page has fetched for a link.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LinkedFile {
    /// The name that its server or its link gives it.
    pub name: String,
    /// Its length in bytes.
    pub size: u64,
    /// Its `Content-Type`.
    pub media_type: Option<String>,
}

/// A page's extent, in its own coordinates.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Viewport {
    /// What shows.
    pub visible: Area,
    /// All of it.
    pub page: Area,
    /// Device pixels to one CSS pixel.
    pub pixel_ratio: f64,
}

/// The element that has the focus.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Focused {
    /// The element.
    pub id: ElementId,
    /// Whether it is a frame, in which case the focus lies further in.
    pub is_frame: bool,
}

/// Part of a page's Markdown.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Piece {
    /// Text.
    Text(String),
    /// The place of this frame's text.
    Frame(ElementId),
}

impl Piece {
    /// The frame that it stands for, if any.
    pub fn frame(&self) -> Option<ElementId> {
        match self {
            Self::Text(_) => None,
            Self::Frame(frame) => Some(*frame),
        }
    }
}

/// What a selector matches in one document.
#[derive(Debug, Deserialize)]
#[non_exhaustive]
pub struct Matches {
    /// How many elements.
    pub total: usize,
    /// How many of them are visible.
    pub shown: usize,
    /// Whether they have exactly the text asked for, rather than containing it.
    pub exact: bool,
    /// Whether they are visible, and under no modal.
    #[serde(rename = "isOnTop")]
    pub is_on_top: bool,
    /// The first few visible ones, or hidden ones if none is visible.
    pub listed: Vec<Match>,
    /// The visible frames, which may hold more.
    pub frames: Vec<ElementId>,
}

/// One element that a selector matches.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Match {
    /// The element.
    pub id: ElementId,
    /// The element as part of its present record, for a ref.
    pub ref_id: ElementId,
    /// Its role and name.
    pub description: String,
}

/// What came of scrolling.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ScrollResult {
    /// A pane of this document moved.
    Scrolled(Scrolled),
    /// The pane to move is in this frame.
    Frame(ElementId),
}

/// What a document saw of the pointer.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Gesture {
    /// How far it got.
    pub stage: GestureStage,
    /// The target as a box.
    #[serde(flatten)]
    pub ticked: BoxState,
    /// Whether a native drag began.
    pub dragging: bool,
    /// Whether a native drag was dropped.
    pub dropped: bool,
    /// The field that has stopped a submit, and why.
    pub stopped_submit: Option<String>,
}

/// Whether a clicked box is checked. `None` for what is no box, is gone or is mixed.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BoxState {
    /// Before the click.
    pub was_checked: Option<bool>,
    /// After it.
    pub checked: Option<bool>,
}

/// What gives a control a value.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StepToValue {
    /// Typing it.
    Type,
    /// Choosing it among the control's options.
    Choose,
    /// A click on this box.
    Click(ElementId),
    /// Nothing, since the control has it.
    None,
}

/// How far a pointer gesture got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum GestureStage {
    /// Nothing has reached the target.
    Unseen,
    /// The pointer moved over it.
    Hovered,
    /// A button went down on it.
    Pressed,
    /// The button is down, and its release must land on the target too.
    Following,
    /// The release did.
    Released,
    /// The press landed elsewhere and was kept from the page.
    Missed,
    /// The press reached the target; the release did not, and was kept from the page.
    Slipped,
    /// This document cannot be watched.
    Unobservable,
}

/// How text must be sent to a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TypingMethod {
    /// As keyboard input.
    Input,
    /// As keyboard input, to an editor that may keep a selection of its own.
    Editor,
    /// Through the clipboard's events, since the editor indents and closes brackets as keys arrive.
    Code,
    /// Key by key, to each of this many sections.
    Sections(usize),
    /// Through [`Call::assign_value`](crate::Call::assign_value).
    Assigned,
    /// As the arrow keys that [`Call::next_steps`](crate::Call::next_steps) gives.
    Steps,
}

/// Keys that move a slider or a spin button.
#[derive(Debug, Deserialize)]
pub struct Steps {
    /// Which.
    pub key: KeyChord,
    /// How often.
    pub presses: usize,
}

/// What to wait for before more rows are gathered.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RowsWait {
    /// That the page has been drawn.
    Paint,
    /// That the page has done what a scroll made it do.
    Work,
}

/// What has come of choosing by script.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Selection {
    /// The options of these labels are selected.
    Made(Vec<String>),
    /// Nothing, since the choice must be made in this drawn control.
    Drawn(ElementId),
}

/// An option of an ARIA control.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FoundOption {
    /// The option. `None` if it is among a list's several choices already, where a click would undo it.
    pub id: Option<ElementId>,
    /// Its label.
    pub label: String,
    /// Whether a list of several marks it, as chosen or as the one that the keys are on.
    pub is_marked: bool,
}

/// How an ARIA control's list stands.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ListState {
    /// Whether it shows.
    pub is_open: bool,
    /// Whether it takes several choices, and so stays open after one.
    pub takes_several: bool,
    /// Whether Escape would close a dialog around it.
    pub is_in_a_dialog: bool,
    /// What a click opens it by.
    pub opener: ElementId,
    /// Whether no click reaches it, since its choices are drawn over it.
    pub is_under_its_choices: bool,
    /// The field that searches it, with what that holds.
    pub search: Option<(ElementId, String)>,
}

/// How a list of several loses one of its choices.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Removal {
    /// What to click.
    pub id: ElementId,
    /// Whether the click only marks the choice, and the Delete key removes it.
    pub needs_delete: bool,
}

/// A box to draw, in the viewport's coordinates.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Mark {
    /// What to write on it.
    pub label: String,
    /// Where.
    pub area: Area,
}

/// How the call of a page's tool has ended.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToolResult {
    /// With this answer.
    Answered(String),
    /// With this error.
    Failed(String),
    /// The page has no tool of that name.
    Missing,
}

/// One document's elements that a description may mean.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentCandidates {
    /// Each with its number for a ref.
    pub elements: Vec<(ElementId, tabyard_core::action::Description)>,
    /// The frames that may hold more.
    pub frames: Vec<ElementId>,
    /// Whether a modal covers the document.
    pub has_modal: bool,
}

/// What a person's keys are about to go to.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyTarget {
    /// Whether it is a sensitive field.
    pub is_sensitive: bool,
    /// What it will then hold, if that is to be hidden everywhere.
    pub secret: Option<tabyard_core::Secret>,
}

/// How a point of one document stands since a person's picture.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangeAtPoint {
    /// Whether something has come there, or moved there.
    pub has_changed: bool,
    /// The frame that lies there.
    pub frame: Option<ElementId>,
}

/// One of the browser's own lists or pickers.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FoundPicker {
    /// What it offers.
    pub picker: tabyard_core::action::Picker,
    /// Whether it is still open.
    pub is_open: bool,
}
