//! Texts and targets as JavaScript. Each text is a string literal, so that it stays text.

use serde_json::Value;
use tabyard_core::Selector;
use tabyard_core::action::Description;

use crate::flow::template::{Piece, Place, has_a_variable, pieces};

pub(super) fn literal(text: &str) -> String {
    Value::from(text).to_string()
}

/// An expression for a text with variables.
pub(super) fn expression(template: &str, place: Place) -> String {
    let pieces = pieces(template);
    let code = |piece: &Piece<'_>| match (*piece, place) {
        (Piece::Text(text), _) => literal(text),
        (Piece::Variable(name), Place::Address) if pieces.len() > 1 => {
            format!("encodeURIComponent(vars[{}])", literal(name))
        }
        (Piece::Variable(name), Place::Script) => format!("JSON.stringify(vars[{}])", literal(name)),
        (Piece::Variable(name), Place::FilePath) if pieces.len() > 1 => {
            format!(r"vars[{}].replace(/[\\/]/g, '_')", literal(name))
        }
        (Piece::Variable(name), _) => format!("vars[{}]", literal(name)),
    };
    if pieces.is_empty() { literal("") } else { Vec::from_iter(pieces.iter().map(code)).join(" + ") }
}

fn text(template: &str) -> String {
    expression(template, Place::Input)
}

/// Takes the description that Playwright reads most as tabyard does.
pub(super) fn of_target(target: &Description) -> String {
    let Description { role, name, row, section, test_id, field, href, id, .. } = target;
    let by = |attributes: &[&str], value: &str| {
        let css = Vec::from_iter(attributes.iter().map(|name| format!("[{name}={}]", literal(value)))).join(", ");
        format!("page.locator({})", text(&css))
    };
    let is_filled = ["textbox", "searchbox", "spinbutton", "combobox", "listbox", "slider"].contains(&role.as_str());
    let shares = |key: fn(&Description) -> &String| target.unlike.iter().any(|other| key(other) == key(target));
    let is_cut = name.ends_with('…');
    let mut locator = match () {
        () if !test_id.is_empty() && !shares(|it| &it.test_id) => {
            by(&["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"], test_id)
        }
        () if !field.is_empty()
            && !field.contains('=')
            && (is_filled || name.is_empty())
            && !shares(|it| &it.field) =>
        {
            by(&["name"], field)
        }
        () if !name.is_empty() && role == "button" && !is_cut => format!("button(page, {})", text(name)),
        () if !name.is_empty() && role == "generic" && !is_cut => format!("page.getByText(words({}))", text(name)),
        () if name.is_empty()
            && let (Some(words), "row" | "listitem" | "article") = (row.first(), role.as_str()) =>
        {
            let has = format!("page.getByText({}, {{ exact: true }})", text(words));
            return format!("page.getByRole({}).filter({{ has: {has} }}).last()", literal(role));
        }
        () if !name.is_empty() && role != "generic" => {
            format!(
                "page.getByRole({}, {{ name: {}, exact: {} }})",
                literal(role),
                text(name.trim_end_matches('…')),
                !is_cut
            )
        }
        () if !name.is_empty() => {
            format!("page.getByText({}, {{ exact: {} }})", text(name.trim_end_matches('…')), !is_cut)
        }
        () if !id.is_empty() => by(&["id"], id),
        () if !href.is_empty() => by(&["href"], href),
        () if !is_filled
            && !["checkbox", "radio", "switch"].contains(&role.as_str())
            && let Some(word) = target.label.split_whitespace().next() =>
        {
            format!("icon(page, {}, {})", literal(role), text(word))
        }
        () => format!("page.getByRole({})", literal(role)),
    };
    let has_twin = target.unlike.iter().any(|other| other.name == *name && other.section != *section);
    let beside = row.first().filter(|text| *text != name).or(Some(section).filter(|_| has_twin));
    if let Some(words) =
        beside.or(Some(&target.label).filter(|label| is_filled && !label.is_empty() && field.is_empty()))
    {
        locator = format!("near(page, {}, {locator})", text(words));
    }
    match target.position {
        Some([place, _]) => locator += &format!(".nth({})", place.saturating_sub(1)),
        // Several of these do the same.
        None if !href.is_empty() || (role == "button" && !field.is_empty()) => locator += ".first()",
        None if role == "link" && has_a_variable(name) => locator = format!("(await oneLink({locator}))"),
        None => {}
    }
    if target.in_frame { format!("(await inAFrame(page, (page) => {locator}))") } else { locator }
}

pub(super) fn of_selector(selector: &str) -> Option<String> {
    let locator = match selector.parse().ok()? {
        Selector::Css(css) => format!("page.locator({})", text(&css)),
        Selector::Text(words) => format!("page.getByText({})", text(&words)),
        Selector::Label(words) => format!("page.getByLabel({})", text(&words)),
        Selector::Role { role, name: Some(name) } => {
            format!("page.getByRole({}, {{ name: {} }})", literal(&role), text(&name))
        }
        Selector::Role { role, name: None } => format!("page.getByRole({})", literal(&role)),
        _ => return None,
    };
    Some(locator + ".filter({ visible: true })")
}
