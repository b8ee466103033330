//! The tools' arguments as TypeScript types, written from their schemas.

use serde_json::Value;
use tabyard::tools::Toolbox;

use crate::parameters::{is_required, meaning, properties};

pub(crate) fn declarations() -> String {
    let members = Toolbox::catalogue().into_iter().map(|tool| {
        let arguments = type_of(&tool.name, &tool.input_schema.into(), 1);
        member(&tool.description, &tool.name, &arguments, 1)
    });
    format!(
        "/** The arguments of each tool, by its name. */\nexport interface Tools {{\n{}}}",
        String::from_iter(members)
    )
}

fn member(comment: &str, name: &str, kind: &str, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    // A glob may hold the two characters that end a comment.
    format!("{indent}/** {} */\n{indent}{name}: {kind};\n", comment.replace("*/", r"*\/"))
}

fn type_of(tool: &str, schema: &Value, depth: usize) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return Vec::from_iter(choices.iter().map(Value::to_string)).join(" | ");
    }
    match schema["type"].as_str() {
        Some("integer" | "number") => "number".to_owned(),
        Some(plain @ ("string" | "boolean")) => plain.to_owned(),
        Some("array") => format!("Array<{}>", type_of(tool, &schema["items"], depth)),
        Some("object") if properties(schema).next().is_none() => "Record<string, unknown>".to_owned(),
        Some("object") => {
            let members = properties(schema).map(|(name, property)| {
                let label = format!("{name}{}", if is_required(schema, name) { "" } else { "?" });
                member(meaning(tool, name, property), &label, &type_of(tool, property, depth + 1), depth + 1)
            });
            format!("{{\n{}{}}}", String::from_iter(members), "  ".repeat(depth))
        }
        _ => "unknown".to_owned(),
    }
}
