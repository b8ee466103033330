//! The snapshot model: each document's nodes, joined across frames and written as text.

use std::collections::HashMap;
use std::fmt::{self, Write};

use serde::Deserialize;
use tabyard_core::Ref;
use tabyard_core::action::TakeSnapshot;
use tabyard_core::outcome::Snapshot;
use tabyard_core::policy::displayed_url;

use crate::{Area, ElementId, Mark, Transform};

/// One document's nodes as its library reports them, with its frames still empty.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentOutline {
    title: String,
    url: String,
    viewport_height: f64,
    rows: Vec<Row>,
    is_drawing: bool,
    omissions: Omissions,
    messages: Vec<String>,
}

/// An array on the wire, since a large page has tens of thousands.
#[derive(Debug, Deserialize)]
pub(crate) struct Row {
    pub(crate) depth: usize,
    pub(crate) role: String,
    name: String,
    value: String,
    states: Vec<String>,
    /// Zero for a node that cannot be acted on.
    pub(crate) id: ElementId,
    extras: Option<Box<Extras>>,
}

#[derive(Debug, Deserialize)]
struct Extras {
    frame: Option<Transform>,
    url: Option<String>,
    area: Option<Area>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Omissions {
    modal: bool,
    too_deep: bool,
    too_many: bool,
    #[serde(skip)]
    unread_frames: usize,
}

impl Row {
    /// All that it says, whatever its ref and depth, and whichever of a menu's pages is open.
    pub(crate) fn words(&self) -> String {
        [&self.role, &self.name, &self.value]
            .into_iter()
            .chain(self.states.iter().filter(|state| *state != "current"))
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Whether it is a plain control, or a word or two beside one. A longer text may be a message.
    pub(crate) fn is_like_menu_item(&self) -> bool {
        let is_plain = matches!(self.role.as_str(), "link" | "button" | "menu" | "generic" | "img" | "text");
        is_plain && self.value.split(' ').count() <= 2
    }

    pub(crate) fn of_frame(name: String) -> Self {
        let (value, states) = Default::default();
        Self { depth: 0, role: "iframe".to_owned(), name, value, states, id: ElementId(0), extras: None }
    }

    fn frame(&self) -> Option<Transform> {
        self.extras.as_ref()?.frame
    }

    fn area(&self) -> Option<Area> {
        self.extras.as_ref()?.area
    }
}

impl DocumentOutline {
    /// The frames whose outlines belong inside this one.
    pub fn frames(&self) -> Vec<ElementId> {
        self.rows.iter().filter(|row| row.frame().is_some()).map(|row| row.id).collect()
    }
}

/// The nodes of a document and of the frames inside it. `D` is the backend's handle on a document.
#[derive(Debug)]
pub struct Outline<D> {
    title: String,
    url: String,
    viewport_height: f64,
    nodes: Vec<(D, Row)>,
    is_drawing: bool,
    omissions: Omissions,
    messages: Vec<String>,
}

impl<D: Clone> Outline<D> {
    /// Puts each frame's outline in its place. A frame without one is counted as unread.
    pub fn join(document: &D, own: DocumentOutline, mut frames: HashMap<ElementId, Self>) -> Self {
        let DocumentOutline { title, url, viewport_height, rows, is_drawing, omissions, messages } = own;
        let mut joined = Self {
            title,
            url,
            viewport_height,
            nodes: Vec::with_capacity(rows.len()),
            is_drawing,
            omissions,
            messages,
        };
        for row in rows {
            let (frame, id, depth) = (row.frame(), row.id, row.depth);
            joined.nodes.push((document.clone(), row));
            let Some(transform) = frame else { continue };
            let Some(mut inner) = frames.remove(&id) else {
                joined.omissions.unread_frames += 1;
                continue;
            };
            inner.transform(transform);
            inner.nodes.iter_mut().for_each(|(_, row)| row.depth += depth + 1);
            joined.nodes.append(&mut inner.nodes);
            joined.messages.append(&mut inner.messages);
            joined.omissions.modal |= inner.omissions.modal;
            joined.omissions.too_deep |= inner.omissions.too_deep;
            joined.omissions.too_many |= inner.omissions.too_many;
            joined.omissions.unread_frames += inner.omissions.unread_frames;
        }
        joined
    }

    /// Whether the top document has scripts, and shows nothing yet but a sign that it is busy.
    pub fn is_drawing(&self) -> bool {
        self.is_drawing
    }

    /// Takes the messages that have come up since the last reply, and gone again.
    pub fn take_messages(&mut self) -> Vec<String> {
        self.messages.drain(..).map(|message| OneLine(&message).to_string()).collect()
    }

    /// Carries every box out of the frame that this outline was taken in.
    pub fn transform(&mut self, transform: Transform) {
        for extras in self.nodes.iter_mut().filter_map(|(_, row)| row.extras.as_mut()) {
            extras.area = extras.area.map(|area| transform.apply(area));
        }
    }

    /// The box of each node that has a ref, labelled with it.
    pub fn marks(&self, mut ref_of: impl FnMut(&D, ElementId) -> Ref) -> Vec<Mark> {
        let mark =
            |(document, row): &(D, Row)| Some(Mark { area: row.area()?, label: ref_of(document, row.id).to_string() });
        self.nodes.iter().filter_map(mark).collect()
    }

    /// Writes the text. Refs are asked for in reading order. `why_unread` says of the frames without
    /// an outline that they, say, "could not be read in time".
    pub fn render(
        self,
        options: &TakeSnapshot,
        why_unread: &str,
        mut ref_of: impl FnMut(&D, ElementId) -> Ref,
    ) -> Snapshot {
        let shown = &self.nodes[..self.nodes.len().min(options.max_nodes)];
        let mut text = String::new();
        for (at, (document, row)) in shown.iter().enumerate() {
            let line = Line {
                row,
                marker: '-',
                reference: (row.id.0 != 0 && row.frame().is_none()).then(|| ref_of(document, row.id)),
                has_children: shown.get(at + 1).is_some_and(|(_, next)| next.depth > row.depth),
                fold: self.viewport_height,
            };
            let _ = write!(text, "{}{line}", if at == 0 { "" } else { "\n" });
        }

        let Omissions { modal, too_deep, too_many, unread_frames } = self.omissions;
        let notes = [
            self.is_drawing
                .then(|| "The page shows nothing yet, and may still be drawing. Take another snapshot.".to_owned()),
            modal.then(|| "A modal dialog is open, and what it covers is left out.".to_owned()),
            options.interactive_only.then(|| "What cannot be acted on is left out, except alerts.".to_owned()),
            too_deep.then(|| "Elements nested more than 1,000 deep are left out.".to_owned()),
            (unread_frames > 0).then(|| format!("{unread_frames} frame(s) {why_unread} and are shown empty.")),
            (too_many || shown.len() < self.nodes.len()).then(|| {
                format!(
                    "The snapshot stops at its limit of {} nodes. Raise it, or name a part with a selector.",
                    options.max_nodes
                )
            }),
        ];
        Snapshot::new(displayed_url(&self.url), self.title, text).notes(notes.into_iter().flatten().collect())
    }
}

pub(crate) struct Line<'a> {
    pub(crate) row: &'a Row,
    pub(crate) marker: char,
    pub(crate) reference: Option<Ref>,
    pub(crate) has_children: bool,
    pub(crate) fold: f64,
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Row { depth, role, name, value, states, extras, .. } = self.row;
        write!(f, "{:indent$}{} {role}", "", self.marker, indent = 2 * depth)?;
        if !name.is_empty() {
            write!(f, " \"{}\"", OneLine(&name.replace('"', "\\\"")))?;
        }
        states.iter().try_for_each(|state| write!(f, " [{}]", OneLine(state)))?;
        if let Some(reference) = self.reference {
            write!(f, " [ref={reference}]")?;
        }
        if let Some(centre) = self.row.area().map(Area::centre) {
            write!(
                f,
                " [at={:.0},{:.0}]{}",
                centre.x,
                centre.y,
                if centre.y > self.fold { " [below-fold]" } else { "" }
            )?;
        }
        if let Some(url) = extras.as_ref().and_then(|extras| extras.url.as_ref()) {
            write!(f, " [url={}]", OneLine(&displayed_url(url)))?;
        }
        match value.as_str() {
            "" if self.has_children => f.write_str(":"),
            "" => Ok(()),
            value => write!(f, ": {}", OneLine(value)),
        }
    }
}

/// A page's text, kept from starting a line or showing a ref of its own.
pub(crate) struct OneLine<'a>(pub(crate) &'a str);

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
        if !self.0.contains(breaks) && !self.0.contains("[ref=") {
            return f.write_str(self.0);
        }
        f.write_str(&self.0.replace('\n', "\\n").replace(breaks, " ").replace("[ref=", "[ref "))
    }
}
