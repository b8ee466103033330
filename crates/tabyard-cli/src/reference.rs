//! The references for tools and settings, written from their declarations.

use serde_json::Value;
use tabyard::Registry;
use tabyard::config::Declaration;
use tabyard::tools::{Definition, Toolbox};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Topic {
    Tools,
    Settings,
}

pub(crate) fn markdown(topic: Topic) -> String {
    match topic {
        Topic::Tools => Toolbox::catalogue().iter().map(tool_section).collect::<Vec<_>>().join("\n\n"),
        Topic::Settings => {
            let rows = Registry::linked().settings().into_iter().map(setting_row);
            table(["Key", "Variable", "Value", "Default", "Meaning"], rows)
        }
    }
}

fn setting_row(setting: &Declaration) -> [String; 5] {
    [code([setting.key]), code(setting.env), setting.expected(), code(setting.default), setting.help.to_owned()]
}

fn tool_section(tool: &Definition) -> String {
    let rows = parameter_rows("", &tool.input_schema.clone().into());
    format!("### `{}`\n\n{}\n\n{}", tool.name, tool.description, table(["Parameter", "Type", "Meaning"], rows))
}

/// A row for each property, followed by those of the objects that it lists.
fn parameter_rows(prefix: &str, object: &Value) -> Vec<[String; 3]> {
    let mut rows = Vec::new();
    for (name, schema) in object["properties"].as_object().into_iter().flatten() {
        let is_required =
            object["required"].as_array().is_some_and(|required| required.contains(&name.as_str().into()));
        let label = format!("`{prefix}{name}`{}", if is_required { " (required)" } else { "" });
        rows.push([label, type_of(schema), schema["description"].as_str().unwrap_or_default().to_owned()]);
        rows.extend(parameter_rows(&format!("{name}[]."), &schema["items"]));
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

fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let lines = [head.map(str::to_owned), ["---"; N].map(str::to_owned)].into_iter().chain(rows);
    lines.map(|cells| format!("| {} |", cells.join(" | "))).collect::<Vec<_>>().join("\n")
}
