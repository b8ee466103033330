//! Cutting, searching and comparing text by lines.

use std::collections::HashMap;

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

/// The lines that contain the pattern in any letter case or, if none does, that match it as a
/// regular expression, each with `context` neighbours. `--` marks a gap. `None` if there are none.
pub(crate) fn grep(text: &str, pattern: &str, context: usize) -> Option<String> {
    let lines: Vec<_> = text.lines().collect();
    let (mut found, mut next) = (Vec::new(), 0);
    for hit in matches_among(&lines, pattern) {
        let (from, to) = (hit.saturating_sub(context).max(next), hit.saturating_add(context).min(lines.len() - 1));
        found.extend((context > 0 && from > next && !found.is_empty()).then_some("--"));
        found.extend(lines.get(from..=to).into_iter().flatten());
        next = to + 1;
    }
    (!found.is_empty()).then(|| found.join("\n"))
}

/// As [`grep`] without context, but a line of a snapshot's short row or list item comes with all of that.
pub(crate) fn grep_rows(outline: &str, pattern: &str) -> Vec<String> {
    const LONGEST_ROW: usize = 10;

    let lines: Vec<_> = outline.lines().collect();
    let depth = |at: usize| lines[at].len() - lines[at].trim_start().len();
    let row_from = |start: usize| {
        let end =
            (start + 1..lines.len()).take(LONGEST_ROW).find(|&at| depth(at) <= depth(start)).unwrap_or(lines.len());
        (matches!(lines[start].trim_start(), "- row:" | "- listitem:") && end - start <= LONGEST_ROW)
            .then_some(start..end)
    };
    let (mut found, mut next) = (Vec::new(), 0);
    for hit in matches_among(&lines, pattern) {
        let mut rows = (hit.saturating_sub(LONGEST_ROW)..=hit).rev().filter_map(row_from);
        let part = rows.find(|row| row.contains(&hit)).unwrap_or(hit..hit + 1);
        found.extend((part.start.max(next)..part.end).map(|at| lines[at][depth(part.start)..].to_owned()));
        next = next.max(part.end);
    }
    found
}

fn matches_among(lines: &[&str], pattern: &str) -> Vec<usize> {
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
