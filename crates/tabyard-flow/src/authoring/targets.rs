//! What of a target's description a flow keeps.

use tabyard_core::action::Description;

use crate::flow::template::has_words;
use crate::matching::{could_be_mistaken, do_the_same};

/// Shorter typed text may be in a row by chance.
const SHORTEST_NAMING_TEXT: usize = 3;

/// `typed` is what earlier steps have typed, and `checked` the text that the step expects the element to have.
pub(crate) fn lasting_description(seen: &Description, typed: &[String], checked: Option<&str>) -> Description {
    let mut target = seen.clone();
    // A record that the flow has made gets another number and date each time, and keeps what was typed.
    let is_typed =
        |text: &String| typed.iter().any(|own| own.chars().count() >= SHORTEST_NAMING_TEXT && has_words(text, own));
    if target.row.iter().any(is_typed) {
        target.row.retain(is_typed);
    }
    let mut others = std::mem::take(&mut target.unlike);
    if others.iter().filter(|other| is_a_twin(seen, other)).all(|twin| do_the_same(seen, twin)) {
        target.position = None;
    }
    others.retain(|other| !(do_the_same(seen, other) || (target.position.is_some() && is_a_twin(seen, other))));
    others.retain(|other| could_be_mistaken(seen, other));
    for mut other in others {
        other.role.clear();
        other.row.retain(|_| seen.row.is_empty());
        if !target.unlike.contains(&other) {
            target.unlike.push(other);
        }
    }
    let is_known_otherwise =
        !(target.test_id.is_empty() && target.id.is_empty()) || ["status", "alert"].contains(&&*target.role);
    if checked.is_some() && is_known_otherwise {
        target.name.clear();
        target.unlike.clear();
    }
    target
}

fn is_a_twin(target: &Description, other: &Description) -> bool {
    let mut bare = target.clone();
    (bare.unlike, bare.position, bare.in_frame) = (Vec::new(), None, false);
    bare == *other
}
