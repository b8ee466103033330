//! Cutting, searching and comparing text by lines.

use std::collections::HashMap;
use std::ops::Range;

use regex_lite::RegexBuilder;

/// The longest start of the text within `limit` characters that ends at a line end. Where that
/// would keep less than half, as before one huge line, it ends inside the line.
pub(crate) fn head(text: &str, limit: usize) -> &str {
    let Some((end, next)) = text.char_indices().nth(limit) else { return text };
    let line_end = text[..end + next.len_utf8()].rfind('\n').filter(|line_end| *line_end > 0);
    let next_line_fits =
        |line_end: &usize| text[line_end + 1..].split('\n').next().is_none_or(|line| line.chars().nth(limit).is_none());
    &text[..line_end.filter(|line_end| *line_end >= end / 2 || next_line_fits(line_end)).unwrap_or(end)]
}

/// What comes with each line that matches.
#[derive(Clone, Copy, Default)]
pub(crate) struct Surroundings {
    pub(crate) before: usize,
    pub(crate) after: usize,
    /// Whether the text is a snapshot, in which a match comes with its row.
    pub(crate) has_rows: bool,
}

/// The lines that contain the pattern in any letter case or, if none does, that match it as a regular expression.
/// With neighbours, `--` marks a gap. `None` if there are none.
pub(crate) fn grep(
    text: &str,
    pattern: &str,
    Surroundings { before, after, has_rows }: Surroundings,
) -> Option<String> {
    let lines: Vec<_> = text.lines().collect();
    let mut wanted = Vec::new();
    for hit in matches_among(&lines, pattern) {
        wanted.push(hit.saturating_sub(before)..hit.saturating_add(after).saturating_add(1).min(lines.len()));
        wanted.extend(has_rows.then(|| row_around(&lines, hit)).flatten());
    }
    wanted.sort_by_key(|range| range.start);
    let (mut found, mut next) = (Vec::new(), 0);
    for Range { start, end } in wanted {
        found.extend((before.max(after) > 0 && start > next && !found.is_empty()).then_some("--"));
        found.extend(lines.get(start.max(next)..end).into_iter().flatten());
        next = next.max(end);
    }
    (!found.is_empty()).then(|| found.join("\n"))
}

/// The lines of the innermost row or list item around a snapshot's line. Of a long one, only its first few.
fn row_around(lines: &[&str], at: usize) -> Option<Range<usize>> {
    const LONGEST_WHOLE_ROW: usize = 10;
    const START_OF_A_ROW: usize = 3;
    const FARTHEST_START: usize = 60;

    let depth = |at: usize| lines[at].len() - lines[at].trim_start().len();
    let is_row = |at: usize| {
        let role = lines[at].trim_start().split([' ', ':']).nth(1);
        matches!(role, Some("row" | "listitem" | "article"))
    };
    let mut shallowest = depth(at) + 1;
    let mut outwards = (at.saturating_sub(FARTHEST_START)..=at).rev().filter(|&line| {
        let is_around = depth(line) < shallowest;
        shallowest = shallowest.min(depth(line));
        is_around
    });
    let start = outwards.find(|&line| is_row(line))?;
    let inner = (start + 1..lines.len()).take(LONGEST_WHOLE_ROW).take_while(|&line| depth(line) > depth(start)).count();
    Some(start..start + if inner < LONGEST_WHOLE_ROW { inner + 1 } else { START_OF_A_ROW })
}

/// A snapshot's lines, each indented only under those of them that it lies in.
pub(crate) fn unindented(text: &str) -> String {
    let mut around: Vec<(usize, bool)> = Vec::new();
    let line = |line: &str| {
        let (words, depth) = (line.trim_start(), line.len() - line.trim_start().len());
        around.retain(|&(outer, has_children)| outer < depth && has_children);
        around.push((depth, words.ends_with(':')));
        format!("{}{words}", "  ".repeat(around.len() - 1))
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// A snapshot less its mark of the focus, whose moving is no change of the page.
pub(crate) fn without_focus(outline: &str) -> String {
    outline.replace(" [focused] [ref=", " [ref=")
}

pub(crate) fn matches_among(lines: &[&str], pattern: &str) -> Vec<usize> {
    let matching = |test: &dyn Fn(&str) -> bool| -> Vec<_> { (0..lines.len()).filter(|&at| test(lines[at])).collect() };
    let literal = pattern.to_lowercase();
    let hits = matching(&|line| line.to_lowercase().contains(&literal));
    if !hits.is_empty() {
        return hits;
    }
    let regex = RegexBuilder::new(pattern).case_insensitive(true).size_limit(1 << 16).build();
    regex.map(|regex| matching(&|line| regex.is_match(line))).unwrap_or_default()
}

/// The lines that went, marked `-`, then those that came, marked `+`. Lines that only moved are
/// neither, which keeps this linear.
pub(crate) fn changes(before: &str, after: &str) -> String {
    fn surplus<'a>(mark: char, text: &'a str, other: &'a str) -> impl Iterator<Item = String> {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        other.lines().for_each(|line| *counts.entry(line.trim_start()).or_default() += 1);
        text.lines().map(str::trim_start).filter_map(move |line| {
            match counts.get_mut(line).filter(|count| **count > 0) {
                Some(count) => {
                    *count -= 1;
                    None
                }
                None => Some(format!("{mark} {}", line.strip_prefix("- ").unwrap_or(line))),
            }
        })
    }
    surplus('-', before, after).chain(surplus('+', after, before)).collect::<Vec<_>>().join("\n")
}

/// At most so many characters of a text, and `…` if there were more.
pub fn start_of(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn grep(text: &str, pattern: &str, context: usize) -> Option<String> {
        super::grep(text, pattern, Surroundings { before: context, after: context, has_rows: false })
    }

    #[test]
    fn a_match_comes_with_what_follows_it_or_with_its_row() {
        let outline = "- table:\n  - row:\n    - cell: Tea\n    - button \"Buy\"\n  - row: Fig | 2\n- text: End";
        let find =
            |pattern, after, has_rows| super::grep(outline, pattern, Surroundings { before: 0, after, has_rows });
        assert_eq!(find("fig", 1, false).unwrap(), "  - row: Fig | 2\n- text: End");
        assert_eq!(unindented(&find("buy", 0, true).unwrap()), "- row:\n  - cell: Tea\n  - button \"Buy\"");
        assert_eq!(find("end", 0, true).unwrap(), "- text: End");

        let long = format!("- listitem:\n  - text: Ada\n{}  - link \"Edit\"", "  - img\n".repeat(20));
        let found = super::grep(&long, "edit", Surroundings { has_rows: true, ..Surroundings::default() });
        assert_eq!(found.unwrap(), "- listitem:\n  - text: Ada\n  - img\n  - link \"Edit\"");
    }

    #[test]
    fn text_is_cut_at_a_line_end_and_never_inside_a_character() {
        assert_eq!(head("one\ntwo\nthree", 13), "one\ntwo\nthree");
        assert_eq!(head("one\ntwo\nthree", 12), "one\ntwo");
        assert_eq!(head("one\ntwo\nthree", 7), "one\ntwo");
        assert_eq!(head("a\n1234567\nb", 8), "a");
        assert_eq!(head("a\n東京東京東京東京", 6), "a\n東京東京");
    }

    #[test]
    fn grep_prefers_the_literal_and_shows_neighbours_once() {
        let text = "a\nTotal $5.00\nb\nc\nd\ne [ref=e5]\ntotal";
        assert_eq!(grep(text, "$5.00", 0).unwrap(), "Total $5.00");
        assert_eq!(grep(text, "[ref=e5]", 0).unwrap(), "e [ref=e5]");
        assert_eq!(grep(text, "total", 1).unwrap(), "a\nTotal $5.00\nb\n--\ne [ref=e5]\ntotal");
        assert_eq!(grep(text, "^(b|c)$", usize::MAX).unwrap(), text);
        assert_eq!(grep(text, "(", 0), None);
    }

    #[test]
    fn changes_count_repeated_lines() {
        assert_eq!(changes("- a\n- b\n- b", "- b\n  - a\n- c"), "- b\n+ c");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_head_fits_and_always_makes_progress(text in "[ab東\n]{1,40}", limit in 1_usize..50) {
            let start = head(&text, limit);
            prop_assert!(text.starts_with(start) && (1..=limit).contains(&start.chars().count()));
            prop_assert_eq!(start == text, text.chars().count() <= limit);
        }

        #[test]
        fn grep_gives_each_hit_once_and_in_order(text in "([abc]{1,2}\n){0,12}", context in 0_usize..4) {
            let found = grep(&text, "A", context).unwrap_or_default();
            let hits = |text: &str| text.lines().filter(|line| line.contains('a')).collect::<Vec<_>>().join(" ");
            prop_assert_eq!(hits(&found), hits(&text));
            prop_assert!(found.lines().filter(|line| *line != "--").count() <= text.lines().count());
        }

        #[test]
        fn changes_lead_from_one_text_to_the_other(before in "( ?[abc]\n){0,8}", after in "( ?[abc]\n){0,8}") {
            let (listed, mut lines) = (changes(&before, &after), before.split_whitespace().collect::<Vec<_>>());
            for change in listed.lines() {
                match change.split_at(2) {
                    ("- ", gone) => _ = lines.remove(lines.iter().position(|line| *line == gone).unwrap()),
                    (_, new) => lines.push(new),
                }
            }
            let mut expected: Vec<_> = after.split_whitespace().collect();
            lines.sort_unstable();
            expected.sort_unstable();
            prop_assert_eq!(lines, expected);
        }
    }
}
