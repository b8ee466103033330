//! Reading a table, a grid or a list of look-alike items as rows.

use super::{Ref, Selector, require_within};
use crate::Result;

record! {
    /// Reads the rows of one page, and scrolls to bring up those that are not drawn.
    pub struct ReadRows {}
    with {
        /// The table or list, an element around it, or each of its items. By default, the page's largest.
        selector: Option<Selector> = None,
        /// The control that turns the page. It is looked at, and not clicked.
        next: Option<Selector> = None,
        /// Stops after this many, at most [`MOST`](Self::MOST).
        max_rows: usize = 10_000,
    }
}

impl ReadRows {
    /// The most rows that can be asked for.
    pub const MOST: usize = 100_000;

    pub(super) fn validate(&self) -> Result<()> {
        require_within("The number of rows", self.max_rows, 1, Self::MOST)
    }
}

record! {
    /// The rows of one page.
    pub struct Rows {
        /// In their order.
        columns: Vec<Column>,
        /// Each has a text for each column.
        rows: Vec<Vec<String>>,
        /// CSS that finds the same table or list on a later page.
        place: String,
    }
    with {
        /// How many rows the page says that there are, on all of its pages.
        claimed: Option<usize> = None,
        /// Whether the reading came to the end, rather than to its limit or its deadline.
        is_whole: bool = true,
        /// The control that turns the page, unless it is missing or switched off.
        next: Option<NextPage> = None,
    }
}

record! {
    /// A column of [`Rows`].
    pub struct Column {
        /// What it is known by on every page.
        key: String,
        /// Its heading, or else a guess. Several may have the same.
        name: String,
    }
}

record! {
    /// A control that turns the page.
    pub struct NextPage {
        /// For a click.
        control: Ref,
        /// What `text=` finds it by on a later page.
        name: String,
    }
}
