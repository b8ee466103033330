//! Which of a page's elements a step's target is. In doubt it is none.

mod wording;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use tabyard_core::action::Description;
use tabyard_core::{Error, ErrorCode, Ref, Result};

use self::wording::{Likeness, has_other_numbers, likeness, shared_words};
use crate::flow::template::has_a_variable;

const MOST_NAMED_CANDIDATES: usize = 5;
/// A page may turn one of these into another of its line.
const INTERCHANGEABLE_ROLES: [&[&str]; 3] = [
    &["button", "link", "menuitem", "tab"],
    &["textbox", "searchbox", "combobox", "spinbutton"],
    &["checkbox", "switch"],
];

pub(crate) type Candidate = (Ref, Description);

/// The texts of a target that have a variable's value. Those name a record, so no other wording stands for them.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Exact {
    caption: bool,
    section: bool,
}

impl Exact {
    /// `written` is the target as its flow has it.
    pub(crate) fn of(written: &Description) -> Self {
        Self { caption: has_a_variable(written.caption()), section: has_a_variable(&written.section) }
    }

    /// The candidate, less any number that its page puts beside the variable's heading. `None` if it is of another record.
    fn admit(self, target: &Description, candidate: &Description) -> Option<Description> {
        let plain = |text: &str| format!(" {} ", Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase());
        let mut admitted = candidate.clone();
        if self.section {
            let rest = plain(&candidate.section).replacen(&plain(&target.section), "", 1);
            let is_numbered = rest != plain(&candidate.section) && !rest.contains(char::is_alphabetic);
            (is_numbered || likeness(&target.section, &candidate.section) == Likeness::Same).then_some(())?;
            admitted.section.clone_from(&target.section);
        }
        (!self.caption || plain(target.caption()) == plain(candidate.caption())).then_some(admitted)
    }
}

/// The one candidate that is the target, or else an error that lists the nearest.
pub(crate) fn choose<'a>(target: &Description, exact: Exact, candidates: &'a [Candidate]) -> Result<&'a Candidate> {
    let is_it = |each: &Description| {
        exact.admit(target, each).is_some_and(|each| fits(target, &each) && !is_a_look_alike(target, &each))
    };
    let fitting = Vec::from_iter(candidates.iter().filter(|(_, each)| is_it(each)));
    let best = fitting.iter().map(|(_, each)| rank(target, each)).max();
    let best = Vec::from_iter(fitting.into_iter().filter(|(_, each)| Some(rank(target, each)) == best));
    let chosen = match (target.position, &best[..]) {
        (Some([place, count]), _) => best.get(place.wrapping_sub(1)).filter(|_| best.len() == count),
        (None, [first, others @ ..]) => others.iter().all(|(_, other)| do_the_same(&first.1, other)).then_some(first),
        (None, []) => None,
    };
    chosen.copied().ok_or_else(|| no_clear_match(target, candidates, best.len()))
}

fn no_clear_match(target: &Description, candidates: &[Candidate], fitting: usize) -> Error {
    let (code, cause) = match (fitting, target.position) {
        (0, _) => (ErrorCode::NotFound, "No element is clearly the step's target".to_owned()),
        (_, Some([_, count])) => {
            (ErrorCode::Ambiguous, format!("The target was one of {count} alike, and now there are {fitting}"))
        }
        _ => (ErrorCode::Ambiguous, format!("{fitting} elements fit the step's target equally")),
    };
    let mut nearest = Vec::from_iter(candidates);
    nearest.sort_by_key(|(_, each)| {
        Reverse((fits(target, each), agreement(target, each) + 200 * usize::from(is_in_its_row(target, each))))
    });
    let lines =
        nearest.iter().take(MOST_NAMED_CANDIDATES).map(|(reference, each)| format!("\nnearest: @{reference} {each}"));
    Error::new(code, format!("{cause}, so nothing was done"), "Do this step by hand, and go on from the next")
        .with_page_text(format!("wanted: {target}{}", String::from_iter(lines)))
}

/// Whether the descriptions that agree are enough, with none that speaks against it.
fn fits(target: &Description, candidate: &Description) -> bool {
    let is_of_its_kind = |roles: &&[&str]| [target, candidate].iter().all(|each| roles.contains(&each.role.as_str()));
    if !(target.role == candidate.role || INTERCHANGEABLE_ROLES.iter().any(is_of_its_kind))
        || !is_in_its_row(target, candidate)
        || (target.row.is_empty() && has_other_numbers(&target.section, &candidate.section))
    {
        return false;
    }
    let [test_id, href, field, id] = keys(target, candidate).map(|(wanted, own)| agrees(wanted, own));
    let has_a_key = test_id || href || field || id;
    let has_another_test_id = !test_id && !target.test_id.is_empty() && !candidate.test_id.is_empty();
    let sections = compare_sections(target, candidate);
    // Under another heading, the same caption is likely that of another form or record.
    let is_in_place = has_a_key || !target.row.is_empty() || sections.is_none_or(|it| it >= Likeness::Reworded);
    match likeness(target.caption(), candidate.caption()) {
        // A check's target goes without the words that are checked.
        _ if target.caption().is_empty() => {
            is_in_place
                && !has_another_test_id
                && (has_a_key || target.role != "generic" || candidate.caption().is_empty())
        }
        Likeness::Same => is_in_place,
        Likeness::Reworded | Likeness::Extended => is_in_place && !has_another_test_id,
        Likeness::Overlapping => has_a_key && !has_another_test_id,
        Likeness::Unrelated => test_id || href || (field && !is_pushed(target)),
        Likeness::Opposed => false,
    }
}

/// The first of the row's texts must be there, each that has a number, and at least half of all.
/// A card that now stands alone is a section.
fn is_in_its_row(target: &Description, candidate: &Description) -> bool {
    if candidate.row.is_empty() && target.row.first() == Some(&target.section) {
        return candidate.section == target.section;
    }
    let is_there = |text: &&String| candidate.row.contains(text);
    let numbered = target.row.iter().filter(|text| text.contains(char::is_numeric));
    target.row.first().into_iter().chain(numbered).all(|text| is_there(&text))
        && 2 * target.row.iter().filter(is_there).count() >= target.row.len()
}

/// Whether it is as much like an element that stood beside the target as it is like the target.
fn is_a_look_alike(target: &Description, candidate: &Description) -> bool {
    let in_a_row =
        |one: &Description| 100 * usize::from(target.row.is_empty() && one.row.is_empty() == candidate.row.is_empty());
    let score = |one: &Description| agreement(one, candidate) + in_a_row(one);
    target.unlike.iter().any(|other| score(other) >= score(target))
}

fn rank(target: &Description, candidate: &Description) -> (bool, usize, usize) {
    let has_its_caption = likeness(target.caption(), candidate.caption()) == Likeness::Same;
    let row = target.row.iter().filter(|text| candidate.row.contains(text)).count();
    let same_form = [target.role == candidate.role, target.row.is_empty() == candidate.row.is_empty()];
    (has_its_caption, row, agreement(target, candidate) + 100 * same_form.into_iter().filter(|holds| *holds).count())
}

/// 100 for each description that agrees, and up to 200 for the caption.
fn agreement(one: &Description, candidate: &Description) -> usize {
    let keys = keys(one, candidate).into_iter().filter(|(wanted, own)| agrees(wanted, own)).count();
    100 * keys + 2 * shared_words(one.caption(), candidate.caption()) + shared_words(&one.section, &candidate.section)
}

fn keys<'a>(one: &'a Description, other: &'a Description) -> [(&'a str, &'a str); 4] {
    [(&one.test_id, &other.test_id), (&one.href, &other.href), (&one.field, &other.field), (&one.id, &other.id)]
}

fn agrees(wanted: &str, own: &str) -> bool {
    !wanted.is_empty() && wanted == own
}

/// `None` if either has none. A flow leaves out of a heading the number of a record that each run makes anew.
fn compare_sections(one: &Description, other: &Description) -> Option<Likeness> {
    (!one.section.is_empty() && !other.section.is_empty())
        .then(|| likeness(&without_digits(&one.section), &without_digits(&other.section)))
}

/// A number that stands alone goes with its signs, as in `#12`.
fn without_digits(text: &str) -> String {
    let is_a_number =
        |word: &str| word.contains(char::is_numeric) && !word.contains(|c: char| c.is_alphabetic() || c == '/');
    Vec::from_iter(text.split_whitespace().filter(|word| !is_a_number(word))).join(" ").replace(char::is_numeric, "")
}

/// Two links to one place do the same, and so do the same button above and below a form.
pub(crate) fn do_the_same(one: &Description, other: &Description) -> bool {
    let is_one_button =
        is_pushed(one) && agrees(&one.field, &other.field) && (&one.section, &one.row) == (&other.section, &other.row);
    one.name == other.name && ((agrees(&one.href, &other.href) && !one.href.contains('#')) || is_one_button)
}

fn is_pushed(element: &Description) -> bool {
    INTERCHANGEABLE_ROLES[0].contains(&element.role.as_str())
}

/// Whether one of the look-alikes could be chosen for the target, were that gone or its caption changed.
pub(crate) fn could_be_mistaken(target: &Description, other: &Description) -> bool {
    fits(target, other) || likeness(target.caption(), other.caption()) >= Likeness::Overlapping
}

/// Whether it was found by something other than its caption.
pub(crate) fn is_reworded(target: &Description, found: &Description) -> bool {
    !target.caption().is_empty() && likeness(target.caption(), found.caption()) != Likeness::Same
}

/// How the element that was found differs from its description. Numbers that each run makes anew do not count.
pub(crate) fn changes(target: &Description, found: &Description) -> Vec<String> {
    let lost_of_row =
        Vec::from_iter(target.row.iter().filter(|text| !found.row.is_empty() && !found.row.contains(text)).cloned())
            .join(" | ");
    let parts = [
        ("role", &*target.role, &*found.role),
        ("name", target.caption(), found.caption()),
        ("row's text", &lost_of_row, ""),
        ("section", &target.section, &found.section),
        ("test id", &target.test_id, &found.test_id),
        ("field", &target.field, &found.field),
        ("href", &target.href, &found.href),
        ("id", &target.id, &found.id),
    ];
    let has_changed = |(part, was, is): &(&str, &str, &str)| {
        !was.is_empty()
            && if ["section", "href", "field"].contains(part) {
                without_digits(was) != without_digits(is)
            } else {
                was != is
            }
    };
    let words = |(part, was, is): (&str, &str, &str)| match is {
        "" => format!("its {part} {was:?} is gone"),
        _ => format!("its {part} {was:?} is now {is:?}"),
    };
    parts.into_iter().filter(has_changed).map(words).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// The place of the one that is chosen. All are buttons unless they say otherwise.
    fn chosen(target: Value, page: Value) -> Option<u64> {
        let read = |fields: &Value| {
            let mut element: Description = serde_json::from_value(fields.clone()).unwrap();
            element.role = fields["role"].as_str().unwrap_or("button").to_owned();
            element
        };
        let candidates = Vec::from_iter((0..).map(Ref::new).zip(page.as_array().unwrap().iter().map(read)));
        choose(&read(&target), Exact::default(), &candidates).ok().map(|(reference, _)| reference.number())
    }

    #[test]
    fn a_variables_heading_may_have_the_records_number_beside_it() {
        let under =
            |section| serde_json::from_value(json!({ "role": "button", "name": "Close", "section": section })).unwrap();
        let (target, exact) = (under("Run 1"), Exact { caption: false, section: true });
        let is_chosen = |section| choose(&target, exact, &[(Ref::new(1), under(section))]).is_ok();
        assert_eq!(
            ["run 1", "Run 1 #2", "#2 - Run 1", "Run 11", "Run 1 again"].map(is_chosen),
            [true, true, true, false, false]
        );
        assert_eq!(changes(&target, &under("Run 1 #2")), [""; 0]);
    }

    #[test]
    fn a_changed_control_is_found_by_what_still_agrees() {
        for (target, changed) in [
            (
                json!({ "name": "Save", "id": "a", "unlike": [{ "name": "Save note" }] }),
                json!({ "name": "Save changes", "id": "b" }),
            ),
            (
                json!({ "name": "Place order", "testId": "buy" }),
                json!({ "name": "Buy", "testId": "buy", "role": "link" }),
            ),
            (
                json!({ "role": "textbox", "name": "Town", "field": "c" }),
                json!({ "role": "combobox", "label": "City", "field": "c" }),
            ),
            (
                json!({ "name": "Edit", "row": ["Ada", "open"] }),
                json!({ "name": "Edit", "row": ["7", "Ada", "closed"] }),
            ),
            (json!({ "name": "Pay", "section": "Order" }), json!({ "name": "Pay", "section": "Your order 13" })),
        ] {
            assert_eq!(chosen(target.clone(), json!([{ "name": "Save note" }, changed])), Some(1), "{target}");
        }
    }

    #[test]
    fn what_is_left_once_the_target_has_gone_is_not_taken_for_it() {
        for (target, left) in [
            (json!({ "name": "Save", "unlike": [{ "name": "Save note" }] }), json!({ "name": "Save note" })),
            (json!({ "name": "Save", "unlike": [{ "name": "Save note" }] }), json!({ "name": "Save the note" })),
            (json!({ "name": "Save" }), json!({ "name": "Save draft" })),
            (
                json!({ "name": "Edit", "row": ["Ada"], "testId": "edit" }),
                json!({ "name": "Edit", "row": ["Adam"], "testId": "edit" }),
            ),
            (json!({ "name": "Edit", "row": ["1042", "Ada"] }), json!({ "name": "Edit", "row": ["1050", "Ada"] })),
            (json!({ "name": "Save", "section": "Profile" }), json!({ "name": "Save", "section": "Billing" })),
            (json!({ "name": "Add", "id": "a", "unlike": [{ "name": "Add" }] }), json!({ "name": "Add" })),
            (
                json!({ "name": "Delete", "unlike": [{ "name": "Delete", "row": ["Ada"] }] }),
                json!({ "name": "Delete", "row": ["Bob"] }),
            ),
            (
                json!({ "name": "Pay", "row": ["Ada", "1041", "Open"] }),
                json!({ "name": "Pay", "row": ["Ada", "1077", "Open"] }),
            ),
            (
                json!({ "name": "Stop", "section": "Server 1", "id": "a" }),
                json!({ "name": "Stop", "section": "Server 2", "id": "a" }),
            ),
            (json!({ "name": "Add", "section": "Red mug" }), json!({ "name": "Add", "section": "Red mug deluxe set" })),
            (json!({ "name": "Follow", "testId": "f" }), json!({ "name": "Unfollow", "testId": "f" })),
            (json!({ "name": "Add", "position": [1, 2] }), json!({ "name": "Add" })),
        ] {
            assert_eq!(chosen(target.clone(), json!([left])), None, "{target}");
        }
    }

    #[test]
    fn twins_are_ambiguous_unless_they_do_the_same_or_are_as_many_as_they_were() {
        let (add, link) = (json!({ "name": "Add" }), json!({ "name": "Home", "href": "/" }));
        assert_eq!(chosen(add.clone(), json!([add, add])), None);
        assert_eq!(chosen(json!({ "name": "Add", "position": [2, 2] }), json!([add, add])), Some(1));
        assert_eq!(chosen(link.clone(), json!([link, link])), Some(0));
    }
}
