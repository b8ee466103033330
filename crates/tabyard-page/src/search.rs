//! What a selector's matches in all of a page's documents come to.

use tabyard_core::action::{ElementState, WaitFor};
use tabyard_core::{Error, ErrorCode, Ref, Selector};

use crate::{Call, ElementId, Matches, Reason, Setback};

const MOST_LISTED: usize = 10;

impl Call<Matches> {
    /// The elements that match a selector other than a ref.
    pub fn query(selector: &Selector) -> Result<Self, Reason> {
        match selector {
            Selector::Css(css) => Ok(Self::query_css(css)),
            Selector::Text(text) => Ok(Self::query_text(text)),
            _ => Err(Reason::InvalidSelector),
        }
    }
}

/// The one element that a selector names. Visible matches come before hidden ones, and exact text
/// before partial. `D` is the backend's handle on a document.
pub fn sole_match<'a, D, S: Setback>(
    selector: &Selector,
    found: &'a [(D, Matches)],
    ref_of: impl Fn(&D, ElementId) -> Ref,
) -> Result<(&'a D, ElementId), S> {
    let rank = |(_, matches): &(D, Matches)| (matches.shown > 0, matches.total > 0, matches.exact);
    let best @ (any_shown, _, _) = found.iter().map(rank).max().unwrap_or_default();
    let found = found.iter().filter(|each| rank(each) == best);
    let counts = found.clone().map(|(_, matches)| if any_shown { matches.shown } else { matches.total });
    let count = counts.fold(0, usize::saturating_add);

    let mut listed = found.flat_map(|(document, matches)| matches.listed.iter().map(move |each| (document, each)));
    if count <= 1 {
        return listed.next().map(|(document, only)| (document, only.id)).ok_or(Reason::Missing.into());
    }
    let lines: Vec<_> = listed
        .take(MOST_LISTED)
        .map(|(document, each)| format!("@{} {}", ref_of(document, each.ref_id), each.description))
        .collect();
    let message = format!("`{selector}` matches {count} {} elements", if any_shown { "visible" } else { "hidden" });
    let error = Error::new(ErrorCode::Ambiguous, message, "Use one of their refs, or a narrower selector")
        .with_page_text(lines.join("\n"));
    Err(if any_shown { error.into() } else { S::not_yet(error) })
}

/// The most that a page has of what a selector names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Presence {
    /// Nothing.
    Absent,
    /// Only what a person does not see.
    Hidden,
    /// Something that a person sees.
    Visible,
}

impl Presence {
    /// That of a selector with these matches.
    pub fn among<D>(found: &[(D, Matches)]) -> Self {
        let of = |(_, matches): &(D, Matches)| match (matches.total, matches.shown) {
            (_, 1..) => Self::Visible,
            (1.., _) => Self::Hidden,
            _ => Self::Absent,
        };
        found.iter().map(of).max().unwrap_or(Self::Absent)
    }

    /// That of one element, from the answer to [`Call::is_present`].
    pub fn of_element<S: Setback>(answer: Result<bool, S>) -> Result<Self, S> {
        match answer {
            Err(setback) if setback.as_refusal().is_some_and(|refusal| refusal.reason == Reason::Gone) => {
                Ok(Self::Absent)
            }
            answer => answer.map(|is_seen| if is_seen { Self::Visible } else { Self::Hidden }),
        }
    }

    /// Ends the wait, or says what stands in its way.
    pub fn satisfy<S: Setback>(self, WaitFor { selector, state, .. }: &WaitFor) -> Result<(), S> {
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
        Err(S::not_yet(Error::new(ErrorCode::Timeout, message, "Take a snapshot to see the page, or wait longer")))
    }
}

/// The error for a ref that is used in another tab than its own.
pub fn in_another_tab(reference: Ref, own: &tabyard_core::TabId) -> Error {
    Error::invalid(
        format!("@{reference} belongs to another tab"),
        format!("Activate targetId={own} first, or pass that targetId"),
    )
}
