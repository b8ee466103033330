//! What a selector's matches in all of a page's documents come to.

use std::sync::Arc;

use tabyard_core::action::{ElementState, WaitFor};
use tabyard_core::{Error, ErrorCode, Selector};
use tabyard_page::{Matches, Reason};

use crate::document::Element;
use crate::{Attempt, Document, Fault};

const MOST_LISTED: usize = 10;

/// One document's matches.
pub(crate) type Found = (Arc<Document>, Matches);

/// The one element that a selector names. Visible matches come before hidden ones, those on top before those
/// under a modal, and exact text before partial.
pub(crate) fn sole_match(selector: &Selector, found: &[Found]) -> Attempt<Element> {
    let best @ (any_shown, ..) = found.iter().map(rank).max().unwrap_or_default();
    let found = found.iter().filter(|each| rank(each) == best);
    let counts = found.clone().map(|(_, matches)| if any_shown { matches.shown } else { matches.total });
    let count = counts.fold(0, usize::saturating_add);

    let mut listed = found.flat_map(|(document, matches)| matches.listed.iter().map(move |each| (document, each)));
    if count <= 1 {
        return listed.next().map(|(document, only)| document.element(only.id)).ok_or(Reason::Missing.into());
    }
    let lines: Vec<_> = listed
        .take(MOST_LISTED)
        .map(|(document, each)| format!("@{} {}", document.ref_of(each.ref_id), each.description))
        .collect();
    let message = format!("`{selector}` matches {count} {} elements", if any_shown { "visible" } else { "hidden" });
    let error = Error::new(ErrorCode::Ambiguous, message, "Use one of their refs, or a narrower selector")
        .with_page_text(lines.join("\n"));
    Err(if any_shown { error.into() } else { Fault::NotYet(error) })
}

/// How many of the best matches a person sees.
pub(crate) fn count_shown(found: &[Found]) -> usize {
    let best = found.iter().map(rank).max().unwrap_or_default();
    found.iter().filter(|each| rank(each) == best).map(|(_, matches)| matches.shown).fold(0, usize::saturating_add)
}

fn rank((_, matches): &Found) -> (bool, bool, bool, bool) {
    (matches.shown > 0, matches.is_on_top, matches.total > 0, matches.exact)
}

/// The first of the best matches that a person sees.
pub(crate) fn first_match(found: &[Found]) -> Option<Element> {
    let shown = found.iter().rev().filter(|(_, matches)| matches.shown > 0);
    let (document, matches) = shown.max_by_key(|(_, matches)| (matches.is_on_top, matches.exact))?;
    matches.listed.first().map(|first| document.element(first.id))
}

/// The most that a page has of what a selector names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Presence {
    /// Nothing.
    Absent,
    /// Only what a person does not see.
    Hidden,
    /// Something that a person sees.
    Visible,
}

impl Presence {
    /// The presence of a selector that has these matches.
    pub(crate) fn among(found: &[Found]) -> Self {
        let of = |(_, matches): &Found| match (matches.total, matches.shown) {
            (_, 1..) => Self::Visible,
            (1.., _) => Self::Hidden,
            _ => Self::Absent,
        };
        found.iter().map(of).max().unwrap_or(Self::Absent)
    }

    /// The presence of one element, from whether a person sees it.
    pub(crate) fn of_element(answer: Attempt<bool>) -> Attempt<Self> {
        match answer {
            Err(fault) if fault.is_gone() => Ok(Self::Absent),
            answer => answer.map(|is_seen| if is_seen { Self::Visible } else { Self::Hidden }),
        }
    }

    /// Ends the wait, or says what stands in its way.
    pub(crate) fn satisfy(self, WaitFor { selector, state, .. }: &WaitFor) -> Attempt<()> {
        let present = match (state, self) {
            (ElementState::Visible, Self::Visible)
            | (ElementState::Hidden, Self::Hidden | Self::Absent)
            | (ElementState::Attached, Self::Hidden | Self::Visible)
            | (ElementState::Detached, Self::Absent) => return Ok(()),
            (_, Self::Absent) if matches!(selector, Selector::Ref(_)) => return Err(Reason::Gone.into()),
            (_, Self::Absent) => "nothing matches it",
            (_, Self::Hidden) => "it is in the page but hidden",
            (_, Self::Visible) => "it is still visible",
        };
        let message = format!("`{selector}` did not become {state} in time: {present}");
        Err(Fault::NotYet(Error::new(ErrorCode::Timeout, message, "Take a snapshot to see the page, or wait longer")))
    }
}
