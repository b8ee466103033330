//! Actions that read a page.

use std::ops::Range;

use super::{Selector, require_within};
use crate::event::Level;
use crate::outcome::Size;
use crate::{Error, Result};

record! {
    /// Outlines a page: roles, names, states and refs.
    pub struct TakeSnapshot {}
    with {
        /// Only this element and what is inside it.
        selector: Option<Selector> = None,
        /// Stops after this many nodes, and says so. At most a million.
        max_nodes: usize = 50_000,
        /// Only what has a ref, with alerts, dialogs and frames.
        interactive_only: bool = false,
        /// Whether plain text is shown. By default it is, unless `interactive_only`.
        include_text: Option<bool> = None,
        /// Adds each ref's centre in the viewport.
        boxes: bool = false,
        /// Adds each link's address.
        urls: bool = false,
    }
}

impl TakeSnapshot {
    pub(super) fn validate(&self) -> Result<()> {
        require_within("The node limit", self.max_nodes, 1, 1_000_000)
    }
}

record! {
    /// Reads a page as Markdown, HTML or both.
    pub struct ReadContent {}
    with {
        /// Only this element.
        selector: Option<Selector> = None,
        /// Whether to give Markdown.
        markdown: bool = true,
        /// Whether to give sanitized HTML.
        html: bool = false,
        /// Whether each link has its whole address. If not, only the main content has addresses, and short ones.
        urls: bool = true,
        /// Whether to give the PDF that the tab shows, or that its latest action has begun to download.
        pdf: bool = false,
    }
}

named! {
    /// A condition on the elements that a selector matches.
    pub enum ElementState {
        /// At least one is shown.
        Visible = "visible",
        /// None is shown.
        Hidden = "hidden",
        /// At least one is in the page.
        Attached = "attached",
        /// None is in the page.
        Detached = "detached",
    }
}

record! {
    /// Waits for an element to appear or go.
    pub struct WaitFor {
        /// The element.
        selector: Selector,
    }
    with {
        /// What to wait for.
        state: ElementState = ElementState::Visible,
    }
}

record! {
    /// Runs JavaScript in the page's own world and gives its value as JSON, `undefined` as `null`.
    pub struct Evaluate {
        /// An expression, or statements with a top-level `return`. Promises are awaited.
        expression: String,
    }
    with {
        /// As [`Navigate::local`](super::Navigate#structfield.local).
        local: bool = false,
    }
}

impl Evaluate {
    pub(super) fn validate(&self) -> Result<()> {
        if self.expression.trim().is_empty() {
            return Err(Error::invalid("The expression is empty", "Give JavaScript such as `document.title`"));
        }
        require_within("The expression's length in bytes", self.expression.len(), 1, 10_000_000)
    }
}

record! {
    /// Reads the session's buffered events: the request's tab's, or else all.
    pub struct ReadEvents {}
    with {
        /// Only the newest so many.
        limit: usize = 50,
        /// Only those of this level and above.
        level: Level = Level::Debug,
        /// Whether to forget them afterwards.
        clear: bool = false,
    }
}

named! {
    /// A screenshot's encoding.
    pub enum ImageFormat {
        /// Exact.
        Png = "png",
        /// Smaller.
        Jpeg = "jpeg",
    }
}

record! {
    /// Takes a picture of the viewport, the whole page or one element.
    pub struct Screenshot {}
    with {
        /// Only this element.
        selector: Option<Selector> = None,
        /// The whole page rather than the viewport.
        full_page: bool = false,
        /// The encoding.
        format: ImageFormat = ImageFormat::Png,
        /// Whether to draw each ref on its element.
        annotate: bool = false,
        /// Scales a larger picture down to this many pixels a side.
        max_side: u32 = Screenshot::LONGEST_SIDE,
        /// Only this band of it, in CSS pixels from its top.
        band: Option<Range<u32>> = None,
    }
}

impl Screenshot {
    /// The most pixels that a picture has on either side.
    pub(crate) const LONGEST_SIDE: u32 = 16_000;

    pub(super) fn validate(&self) -> Result<()> {
        if self.full_page && self.selector.is_some() {
            return Err(Error::invalid(
                "A screenshot was asked of both the full page and a selector",
                "Give one of the two",
            ));
        }
        require_within("The longest side", self.max_side, 1, Self::LONGEST_SIDE)
    }
}

record! {
    /// Changes a tab's viewport.
    pub struct Resize {
        /// The new size in CSS pixels, from 50 to 8,000 a side.
        size: Size,
    }
}

impl Resize {
    pub(super) fn validate(&self) -> Result<()> {
        require_within("The width", self.size.width, 50, 8000)?;
        require_within("The height", self.size.height, 50, 8000)
    }
}

named! {
    /// A size of paper.
    pub enum Paper {
        /// 210 by 297 mm.
        A4 = "a4",
        /// 297 by 420 mm.
        A3 = "a3",
        /// 8.5 by 11 inches.
        Letter = "letter",
        /// 8.5 by 14 inches.
        Legal = "legal",
    }
}

record! {
    /// Prints a page to a PDF, with its backgrounds, and with sensitive fields masked.
    pub struct PrintPdf {}
    with {
        /// The paper, unless the page's style names one.
        paper: Paper = Paper::A4,
        /// Whether the paper lies on its side.
        landscape: bool = false,
    }
}
