//! Searching and trimming a snapshot's outline.

use std::cmp::Reverse;

const MOST_MATCHES: usize = 20;
const FILLERS: [&str; 9] = ["a", "an", "the", "to", "of", "for", "in", "on", "with"];
/// What people call controls, and the roles that they mean.
const ROLES: [(&[&str], &[&str]); 4] = [
    (&["bar", "box", "field", "input"], &["textbox", "searchbox", "combobox", "spinbutton"]),
    (&["dropdown", "select", "menu"], &["combobox", "listbox"]),
    (&["toggle", "tick"], &["checkbox", "switch"]),
    (&["icon", "image", "picture"], &["img", "button"]),
];

/// The lines with a ref that share most words with the query, best first.
pub(crate) fn find<'a>(outline: &'a str, query: &str) -> Vec<&'a str> {
    let wanted = Vec::from_iter(words(query).filter(|word| !FILLERS.contains(&word.as_str())));
    let score = |line: &str| {
        let held = Vec::from_iter(words(line.split("[ref=").next().unwrap_or_default()));
        let has_role = |word: &str| {
            let mut roles = ROLES.iter().filter(|(names, _)| names.contains(&word)).flat_map(|(_, roles)| *roles);
            roles.any(|role| held.first().is_some_and(|first| first == role))
        };
        let points = |word: &String| match held.iter().rposition(|each| each.contains(word.as_str())) {
            // A name says more than a role, which is the first word.
            Some(1..) => 2,
            found => usize::from(found.is_some() || has_role(word)),
        };
        wanted.iter().map(points).sum::<usize>()
    };
    let lines = outline.lines().filter(|line| line.contains("[ref=")).map(|line| (Reverse(score(line)), line.trim()));
    let mut matches = Vec::from_iter(lines.filter(|(Reverse(score), _)| *score > 0));
    matches.sort_by_key(|(score, _)| *score);
    matches.into_iter().take(MOST_MATCHES).map(|(_, line)| line).collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// The text less the lines that lie deeper, with a word on those.
pub(crate) fn down_to(text: &str, depth: usize) -> String {
    let is_shown = |line: &&str| (line.len() - line.trim_start_matches(' ').len()) / 2 < depth.max(1);
    let (shown, deeper): (Vec<_>, Vec<_>) = text.lines().partition(is_shown);
    let rest = (!deeper.is_empty()).then(|| format!("{} deeper lines are left out.", deeper.len()));
    Vec::from_iter(shown.into_iter().chain(rest.as_deref())).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTLINE: &str = "- button \"Search\" [ref=e1]\n- form\n  - searchbox \"Search teas\" [ref=e2]\n  \
        - button \"Add to cart\" [ref=e3]\n- text: cart";

    #[test]
    fn a_description_finds_its_control_first() {
        let first = |query| find(OUTLINE, query).first().map(|line| &line[line.len() - 3..]);
        assert_eq!(
            ["the add to cart button", "search button", "checkout"].map(first),
            [Some("e3]"), Some("e1]"), None]
        );
        assert_eq!(first("search bar"), Some("e2]"));
    }

    #[test]
    fn deeper_lines_are_counted() {
        assert_eq!(
            down_to(OUTLINE, 1),
            "- button \"Search\" [ref=e1]\n- form\n- text: cart\n2 deeper lines are left out."
        );
    }
}
