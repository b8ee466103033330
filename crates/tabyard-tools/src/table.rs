//! The rows of several pages as one table, and that as CSV or JSON.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Map, Value};
use tabyard_core::action::Column;

/// A text for each column that was known when the row was added.
type Row = Vec<String>;

#[derive(Default)]
pub(crate) struct Table {
    columns: Vec<Column>,
    rows: Vec<Row>,
    /// The places in `rows` of those that a page has begun with, and that the page before had too.
    repeats: HashSet<usize>,
    /// The fingerprints of the latest page's rows.
    last_page: Vec<u64>,
    seen_pages: HashSet<u64>,
    hasher: RandomState,
}

/// What a page has turned out to be.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Added {
    NewRows,
    /// The page before, so that it has not turned yet.
    SamePage,
    /// One from further back, as after the last page of a pager that goes round.
    EarlierPage,
}

impl Table {
    pub(crate) fn add_page(&mut self, columns: &[Column], rows: Vec<Row>) -> Added {
        let places: Vec<_> = columns.iter().map(|column| self.place_of(column)).collect();
        let page: Vec<_> = rows.into_iter().map(|row| in_places(row, &places)).collect();
        let prints: Vec<_> = page.iter().map(|row| self.fingerprint(row)).collect();
        if !self.seen_pages.insert(self.hasher.hash_one(&prints)) {
            return if prints == self.last_page { Added::SamePage } else { Added::EarlierPage };
        }
        // Rows that are pinned begin every page, and one that loads more begins with all that it had.
        let same_start = prints.iter().zip(&self.last_page).take_while(|(now, before)| now == before).count();
        let kept = if same_start == self.last_page.len() { same_start } else { 0 };
        let repeated = same_start + overlap(&self.last_page[same_start..], &prints[same_start..]) - kept;
        self.repeats.extend(self.rows.len()..self.rows.len() + repeated);
        self.rows.extend_from_slice(&page[kept..]);
        self.last_page = prints;
        Added::NewRows
    }

    /// A row is the same although its `3 seconds ago` has moved on.
    fn fingerprint(&self, row: &Row) -> u64 {
        static RELATIVE_TIME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)\b(\d+|an?|a few) ?(s|secs?|seconds?|m|mins?|minutes?) ago\b|\bjust now\b")
                .expect("it is valid")
        });
        self.hasher.hash_one(Vec::from_iter(row.iter().map(|text| RELATIVE_TIME.replace_all(text, ""))))
    }

    fn place_of(&mut self, column: &Column) -> usize {
        self.columns.iter().position(|known| known.key == column.key).unwrap_or_else(|| {
            self.columns.push(column.clone());
            self.columns.len() - 1
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len() - self.repeats.len()
    }

    /// Rows that stand on both sides of a page's end are one, unless the page's own count shows that they are two.
    pub(crate) fn finish(self, claimed: Option<usize>, most: usize) -> Sheet {
        let are_repeats = claimed != Some(self.rows.len());
        let is_kept = |(at, _): &(usize, Row)| !(are_repeats && self.repeats.contains(at));
        let rows: Vec<_> = self.rows.into_iter().enumerate().filter(is_kept).map(|(_, row)| row).take(most).collect();
        let is_used = |at: &usize| {
            !self.columns[*at].name.is_empty()
                || rows.iter().any(|row| row.get(*at).is_some_and(|text| !text.is_empty()))
        };
        let used: Vec<_> = (0..self.columns.len()).filter(is_used).collect();
        let cells_of = |row: &Row| used.iter().map(|at| row.get(*at).cloned().unwrap_or_default()).collect();
        Sheet {
            names: distinct_names(used.iter().map(|at| self.columns[*at].name.as_str())),
            rows: rows.iter().map(cells_of).collect(),
            repeats: if are_repeats { self.repeats.len() } else { 0 },
        }
    }
}

/// Without empty texts at its end, so that it stays equal to itself when columns are added.
fn in_places(row: Row, places: &[usize]) -> Row {
    let mut placed = Vec::new();
    for (text, &place) in row.into_iter().zip(places).filter(|(text, _)| !text.is_empty()) {
        placed.resize(placed.len().max(place + 1), String::new());
        placed[place] = text;
    }
    placed
}

/// The most rows that `earlier` ends with and `later` begins with.
fn overlap(earlier: &[u64], later: &[u64]) -> usize {
    let start = (0..earlier.len()).find(|&start| later.starts_with(&earlier[start..]));
    start.map_or(0, |start| earlier.len() - start)
}

fn distinct_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let (mut taken, mut counts) = (HashSet::new(), HashMap::<String, usize>::new());
    let distinct = |(at, name): (usize, &str)| {
        let name = if name.is_empty() { format!("column {}", at + 1) } else { name.to_owned() };
        let (count, mut numbered) = (counts.entry(name.clone()).or_insert(1), name.clone());
        while !taken.insert(numbered.clone()) {
            *count += 1;
            numbered = format!("{name} {count}");
        }
        numbered
    };
    names.enumerate().map(distinct).collect()
}

/// A finished table.
pub(crate) struct Sheet {
    names: Vec<String>,
    pub(crate) rows: Vec<Row>,
    /// How many rows were left out for standing on two pages.
    pub(crate) repeats: usize,
}

impl Sheet {
    /// The names and the first rows.
    pub(crate) fn to_csv(&self, most_rows: usize) -> String {
        let line = |row: &Row| row.iter().map(|text| csv_field(text)).collect::<Vec<_>>().join(",") + "\n";
        [&self.names].into_iter().chain(self.rows.iter().take(most_rows)).map(line).collect()
    }

    pub(crate) fn to_json(&self) -> Value {
        let object =
            |row: &Row| Map::from_iter(self.names.iter().cloned().zip(row.iter().map(|text| text.as_str().into())));
        self.rows.iter().map(object).collect()
    }
}

/// A spreadsheet would run a text that starts like a formula, and takes one that starts with `'` as it is.
pub fn csv_field(text: &str) -> String {
    let is_a_number = text.strip_prefix(['+', '-']).is_some_and(|rest| {
        let digits = rest.strip_suffix('%').unwrap_or(rest);
        digits.starts_with(|first: char| first.is_ascii_digit())
            && digits.chars().all(|each| each.is_ascii_digit() || matches!(each, '.' | ','))
    });
    let is_like_a_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_a_number;
    let text = if is_like_a_formula { format!("'{text}") } else { text.to_owned() };
    // Where the separator is a semicolon or a tab, what follows one would be a cell of its own.
    if text.contains([',', ';', '\t', '"', '\n', '\r']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn add(table: &mut Table, texts: &[impl ToString]) -> Added {
        let rows = texts.iter().map(|text| vec![text.to_string()]).collect();
        table.add_page(&[Column::new("0".into(), "n".into())], rows)
    }

    #[test]
    fn a_formula_stays_text_and_a_number_a_number() {
        for (text, field) in [
            ("=1+1", "'=1+1"),
            ("@SUM(A1)", "'@SUM(A1)"),
            ("-2+3", "'-2+3"),
            ("+41 44 000", "'+41 44 000"),
            ("=A(\"b\",1)", "\"'=A(\"\"b\"\",1)\""),
            ("a;=1", "\"a;=1\""),
            ("-4.5%", "-4.5%"),
            ("-1,200", "\"-1,200\""),
        ] {
            assert_eq!(csv_field(text), field);
        }
    }

    #[test]
    fn the_pages_count_tells_twins_from_a_repeat() {
        for (claimed, csv) in [(None, "n\na\nb\nc\n"), (Some(3), "n\na\nb\nc\n"), (Some(4), "n\na\nb\nb\nc\n")] {
            let mut table = Table::default();
            let added = [["a", "b"], ["b", "c"], ["b", "c"], ["a", "b"]].map(|page| add(&mut table, &page));
            assert_eq!(added, [Added::NewRows, Added::NewRows, Added::SamePage, Added::EarlierPage]);
            assert_eq!(table.finish(claimed, 10).to_csv(10), csv);
        }
    }

    #[test]
    fn a_pinned_row_and_one_whose_age_has_moved_on_count_once() {
        let mut table = Table::default();
        add(&mut table, &["top", "a 2 s ago"]);
        add(&mut table, &["top", "a 3 s ago", "b"]);
        add(&mut table, &["top", "c"]);
        assert_eq!(table.finish(None, 10).to_csv(10), "n\ntop\na 2 s ago\nb\nc\n");
    }

    #[test]
    fn a_column_keeps_its_texts_whichever_pages_have_it_and_gets_a_name_of_its_own() {
        let column = |key: &str, name: &str| Column::new(key.into(), name.into());
        let mut table = Table::default();
        table.add_page(&[column("a", "text"), column("box", "")], vec![vec!["Tea".into(), String::new()]]);
        table.add_page(&[column("b", "text"), column("a", "text")], vec![vec!["New".into(), "Fig".into()]]);
        assert_eq!(table.finish(None, 10).to_csv(10), "text,text 2\nTea,\nFig,New\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn pages_that_follow_overlap_or_grow_give_each_row_once(steps in prop::collection::vec((0_usize..6, 1_usize..5), 1..8)) {
            let (mut table, mut page) = (Table::default(), 0..0);
            for (kept, new) in steps {
                page = page.end - kept.min(page.len())..page.end + new;
                prop_assert_eq!(add(&mut table, &Vec::from_iter(page.clone())), Added::NewRows);
            }
            let expected: Vec<_> = (0..page.end).map(|number| vec![number.to_string()]).collect();
            prop_assert_eq!(table.finish(None, usize::MAX).rows, expected);
        }
    }
}
