//! Which of a page's fields gets which part of an item, and in what form.

use std::ops::Range;

use tabyard_core::action::Field;
use tabyard_core::{Error, ErrorCode, Result, Secret};

use crate::expiry::Expiry;
use crate::recognize::{FieldPurpose, declares, purpose, words};
use crate::{Item, Kind, Part};

/// A field that takes no more than this may be one box of several.
const WIDEST_BOX: usize = 6;
/// Nineteen digits, in groups.
const LONGEST_CARD_FIELD: usize = 25;

pub(crate) type Plan<'a> = Vec<(Part, &'a Field)>;

/// The fields of a sign-in form. Both are missing if there is none, and one may be on each step of two.
pub(crate) fn for_login(fields: &[Field]) -> Result<Plan<'_>> {
    let asking = |part| fields.iter().filter(move |field| purpose(field, Kind::Login) == FieldPurpose::Asks(part));
    // A form for registering asks twice, or says that the password is a new one.
    let password = best(asking(Part::Password), Part::Password, |field| {
        let is_alone = asking(Part::Password).filter(|other| other.form == field.form).count() == 1;
        (declares(field, "current-password"), is_alone, !declares(field, "new-password"))
    })?;
    let username = match password {
        None => best(asking(Part::Username), Part::Username, |field| declares(field, "username"))?,
        Some(password) => {
            let above = fields.iter().take_while(|field| field.reference != password.reference);
            let above: Vec<_> = above.filter(|field| field.form == password.form).collect();
            let last = |wanted| {
                above.iter().rfind(|field| is_one_line(field) && purpose(field, Kind::Login) == wanted).copied()
            };
            last(FieldPurpose::Asks(Part::Username))
                .or_else(|| last(FieldPurpose::Unknown))
                .or_else(|| asking(Part::Username).find(|field| declares(field, "username")))
        }
    };
    Ok([(Part::Username, username), (Part::Password, password)]
        .into_iter()
        .filter_map(|(part, field)| Some((part, field?)))
        .collect())
}

/// The field for a one-time code, or the first of its boxes.
pub(crate) fn for_code(fields: &[Field]) -> Result<Plan<'_>> {
    let is_box = |field: &Field| field.max_length == Some(1);
    let fits = |field: &&Field| {
        is_one_line(field) && (is_box(field) || purpose(field, Kind::Login) == FieldPurpose::Asks(Part::Code))
    };
    let mut firsts: Vec<_> = fields.iter().filter(fits).collect();
    firsts.dedup_by_key(|field| field.form);
    let first = best(firsts.into_iter(), Part::Code, |field| (declares(field, "one-time-code"), is_box(field)))?;
    Ok(first.map(|field| (Part::Code, field)).into_iter().collect())
}

/// The first field for each part of a card, which may each have a frame, or of the fullest address form.
pub(crate) fn for_details<'a>(item: &Item, fields: &'a [Field]) -> Result<Plan<'a>> {
    let kind = item.summary.kind;
    let asks = |field: &'a Field| match purpose(field, kind) {
        FieldPurpose::Asks(part) if value_for(item, part, field).is_some() => Some((part, field)),
        _ => None,
    };
    let mut plan: Plan<'a> = fields.iter().filter_map(asks).collect();
    if kind == Kind::Card {
        // The name of a delivery address is not the card's.
        plan.retain(|(_, field)| !["name", "given-name", "family-name"].iter().any(|token| declares(field, token)));
        for (part, token) in [(Part::Number, "cc-number"), (Part::SecurityCode, "cc-csc")] {
            let mut firsts: Vec<_> = plan.iter().filter(|(asked, _)| *asked == part).map(|(_, field)| *field).collect();
            firsts.dedup_by(|next, first| next.form == first.form && is_a_box(next));
            let chosen = best(firsts.into_iter(), part, |field| declares(field, token))?;
            plan.retain(|(asked, field)| *asked != part || Some(*field) == chosen);
        }
    } else {
        plan.retain(|(_, field)| !field.autocomplete.contains("cc-"));
        let size = |form: &usize| plan.iter().filter(|(_, field)| field.form == *form).count();
        let fullest = plan.iter().rev().map(|(_, field)| field.form).max_by_key(size);
        plan.retain(|(_, field)| Some(field.form) == fullest);
    }
    let mut seen = std::collections::BTreeSet::new();
    plan.retain(|(part, _)| seen.insert(*part));
    let has_month = seen.contains(&Part::ExpiryMonth);
    // A label such as "Expires" stands at the first of two lists.
    plan.iter_mut()
        .filter(|(part, _)| *part == Part::Expiry && !has_month && seen.contains(&Part::ExpiryYear))
        .for_each(|(part, _)| *part = Part::ExpiryMonth);
    Ok(plan)
}

/// Whether a field that the caller has named may get this part. A card's number must not end up in a review.
pub(crate) fn may_take(field: &Field, part: Part) -> bool {
    let is_short = field.max_length.is_some_and(|most| most <= LONGEST_CARD_FIELD);
    match purpose(field, Kind::Card) {
        _ if !matches!(part, Part::Number | Part::SecurityCode) => true,
        FieldPurpose::Asks(asked) => matches!(asked, Part::Number | Part::SecurityCode | Part::Password),
        FieldPurpose::Unknown => is_short || field.kind == "password",
        FieldPurpose::Unrelated => false,
    }
}

/// The field, or the boxes from it on that together take a value of this length.
pub(crate) fn boxes<'a>(first: &'a Field, fields: &'a [Field], length: usize) -> Vec<(&'a Field, Range<usize>)> {
    let onward = fields.iter().skip_while(|field| field.reference != first.reference);
    let onward: Vec<_> = onward.take_while(|field| field.form == first.form && field.kind == first.kind).collect();
    // Some widgets set no limit, so that a whole code can be pasted into any box.
    let is_one_each = onward.len() == length && onward.iter().all(|field| field.max_length == first.max_length);
    let (mut boxes, mut end) = (Vec::new(), 0);
    for field in onward {
        let Some(width) = is_one_each.then_some(1).or(field.max_length).filter(|width| *width <= WIDEST_BOX) else {
            break;
        };
        boxes.push((field, end..end + width));
        end += width;
        if end >= length {
            return boxes;
        }
    }
    vec![(first, 0..length)]
}

/// What the field is to get, followed by what a list may call that instead.
pub(crate) fn value_for(item: &Item, part: Part, field: &Field) -> Option<Vec<Secret>> {
    let text = |part| item.get(part).map(Secret::expose);
    let expiry = || Expiry::read(text(Part::Expiry)?);
    let wants_century = words(&format!("{} {}", field.label, field.placeholder)).contains("yyyy");
    let spellings = match part {
        Part::Expiry => {
            let Expiry { year, month } = expiry()?;
            vec![match field.max_length {
                _ if field.kind == "month" => format!("{year}-{month:02}"),
                _ if wants_century => format!("{month:02}/{year}"),
                Some(4) => format!("{month:02}{:02}", year % 100),
                _ => format!("{month:02}/{:02}", year % 100),
            }]
        }
        Part::ExpiryMonth => expiry()?.month_names(),
        Part::ExpiryYear => {
            let (long, short) = (expiry()?.year.to_string(), format!("{:02}", expiry()?.year % 100));
            let is_short = field.max_length == Some(2) || field.placeholder.eq_ignore_ascii_case("yy");
            if is_short { vec![short, long] } else { vec![long, short] }
        }
        _ if let Some(own) = text(part) => vec![own.to_owned()],
        Part::Name => vec![format!("{} {}", text(Part::GivenName)?, text(Part::FamilyName)?)],
        Part::GivenName => vec![text(Part::Name)?.rsplit_once(' ')?.0.to_owned()],
        Part::FamilyName => vec![text(Part::Name)?.rsplit(' ').next()?.to_owned()],
        _ => return None,
    };
    Some(spellings.into_iter().map(Secret::from).collect())
}

fn is_a_box(field: &Field) -> bool {
    field.max_length.is_some_and(|most| most <= WIDEST_BOX)
}

fn is_one_line(field: &Field) -> bool {
    !["select", "textarea"].contains(&field.kind.as_str())
}

/// The field that ranks highest. Where two tie, a secret goes into neither.
fn best<'a, R: Ord>(
    fields: impl Iterator<Item = &'a Field>,
    part: Part,
    rank: impl Fn(&Field) -> R,
) -> Result<Option<&'a Field>> {
    let mut fields: Vec<_> = fields.filter(|field| is_one_line(field)).collect();
    let highest = fields.iter().map(|field| rank(field)).max();
    fields.retain(|field| Some(rank(field)) == highest);
    if fields.len() <= 1 {
        return Ok(fields.pop());
    }
    let lines: Vec<_> = fields.iter().take(10).map(|field| format!("@{} {:?}", field.reference, field.label)).collect();
    let (message, hint) = (format!("{} fields could take the {part}", fields.len()), "Name the fields in `selectors`");
    Err(Error::new(ErrorCode::Ambiguous, message, hint).with_page_text(lines.join("\n")))
}
