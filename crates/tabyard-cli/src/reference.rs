//! The references for tools, settings and backends, written from their declarations.

use std::borrow::Borrow;

use serde_json::Value;
use tabyard::config::Declaration;
use tabyard::tools::{Definition, Toolbox};
use tabyard::{ActionKind, Capabilities, Config, Detail, Named, Registry};

use crate::parameters::{is_required, meaning, properties};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Topic {
    Tools,
    Settings,
    Backends,
    Typescript,
}

pub(crate) fn text(topic: Topic) -> String {
    match topic {
        Topic::Tools => Toolbox::catalogue().iter().map(tool_section).collect::<Vec<_>>().join("\n\n"),
        Topic::Typescript => crate::typescript::declarations(),
        Topic::Backends => capability_table(),
        Topic::Settings => {
            let rows = Registry::linked().settings().into_iter().map(setting_row);
            table(&["Key", "Variable", "Value", "Default", "Meaning"], rows)
        }
    }
}

/// A column for each linked backend, as it is with the default settings.
fn capability_table() -> String {
    // Nothing is dialled: `cdp` only cannot be built without an endpoint.
    let (registry, config) = (Registry::linked(), Config::new().set("cdp.endpoint", 9222));
    let backends: Vec<_> = registry.ids().into_iter().filter_map(|id| registry.backend(id, &config).ok()).collect();
    let row = |label: String, cell: &dyn Fn(&Capabilities) -> String| {
        [label].into_iter().chain(backends.iter().map(|backend| cell(&backend.capabilities()))).collect::<Vec<_>>()
    };
    let mark = |holds: bool| if holds { "yes" } else { "–" }.to_owned();
    let actions = ActionKind::ALL.iter().map(|kind| row(code([kind]), &|can| mark(can.supports(*kind))));
    let details = Detail::ALL.iter().map(|detail| row(format!("with `{detail}`"), &|can| mark(can.has(*detail))));
    let traits = [
        row("cookies for each session".to_owned(), &|can| mark(can.isolated_cookies)),
        row("an action waits for".to_owned(), &|can| code([can.waits])),
        row("the guard sees".to_owned(), &|can| code([can.guard])),
    ];
    let head = [String::new()].into_iter().chain(backends.iter().map(|backend| code([backend.id()])));
    table(&head.collect::<Vec<_>>(), actions.chain(details).chain(traits))
}

fn setting_row(setting: &Declaration) -> [String; 5] {
    [code([setting.key]), code(setting.env), setting.expected(), code(setting.default), setting.help.to_owned()]
}

fn tool_section(tool: &Definition) -> String {
    let rows = parameter_rows(&tool.name, "", &tool.input_schema.clone().into());
    let set = tool.set.map(|set| format!(" In the set `{set}`.")).unwrap_or_default();
    format!("### `{}`\n\n{}{set}\n\n{}", tool.name, tool.description, table(&["Parameter", "Type", "Meaning"], rows))
}

/// A row for each property, followed by those of the objects that it lists.
fn parameter_rows(tool: &str, prefix: &str, object: &Value) -> Vec<[String; 3]> {
    let mut rows = Vec::new();
    for (name, schema) in properties(object) {
        let label = format!("`{prefix}{name}`{}", if is_required(object, name) { " (required)" } else { "" });
        rows.push([label, type_of(schema), meaning(tool, name, schema).to_owned()]);
        rows.extend(parameter_rows(tool, &format!("{name}[]."), &schema["items"]));
    }
    rows
}

fn type_of(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema.get("items")) {
        (Some(choices), _) => code(choices.iter().filter_map(Value::as_str)),
        (_, Some(items)) => format!("array of {}", type_of(items)),
        _ => schema["type"].as_str().unwrap_or("any").to_owned(),
    }
}

fn code(words: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    words.into_iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

fn table(head: &[impl Borrow<str>], rows: impl IntoIterator<Item = impl AsRef<[String]>>) -> String {
    let rows = rows.into_iter().map(|cells| cells.as_ref().join(" | "));
    let lines = [head.join(" | "), vec!["---"; head.len()].join(" | ")].into_iter().chain(rows);
    lines.map(|cells| format!("| {cells} |")).collect::<Vec<_>>().join("\n")
}
