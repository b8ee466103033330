//! What of a target's description a flow keeps.

use tabyard_core::action::Description;

use tabyard_core::internal::without_credentials;

use crate::flow::template::{Place, Values, from_text, has_a_variable, has_words};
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
    let forget_token = |it: &mut Description| _ = (without_credentials(&it.href) != it.href).then(|| it.href.clear());
    target.unlike.iter_mut().for_each(forget_token);
    forget_token(&mut target);
    let is_known_otherwise =
        !(target.test_id.is_empty() && target.id.is_empty()) || ["status", "alert"].contains(&&*target.role);
    if checked.is_some() && is_known_otherwise {
        target.name.clear();
        target.unlike.clear();
    }
    target
}

/// Puts variables in place of their values. An element that one of them names is another with each value, so what else
/// told the recorded one goes.
pub(crate) fn with_variables(target: &mut Description, values: &Values) {
    let mut values = values.clone();
    values.retain(|_, value| value.chars().count() >= SHORTEST_NAMING_TEXT);
    target.texts_mut().into_iter().for_each(|text| *text = from_text(text, Place::Target, &values));
    if has_a_variable(target.caption()) {
        let caption = target.caption().to_owned();
        target.unlike.retain(|other| other.caption() == caption);
        target.row.retain(|text| has_a_variable(text));
    }
    if has_a_variable(target.caption()) || target.row.iter().any(|text| has_a_variable(text)) {
        target.href.clear();
    }
}

/// Whether nothing but its place tells it from any other of its role.
pub(super) fn is_blank(target: &Description) -> bool {
    target.row.is_empty()
        && [target.caption(), &target.test_id, &target.field, &target.href, &target.id]
            .iter()
            .all(|text| text.is_empty())
}

fn is_a_twin(target: &Description, other: &Description) -> bool {
    let mut bare = target.clone();
    (bare.unlike, bare.position, bare.in_frame) = (Vec::new(), None, false);
    bare == *other
}
