//! A flow's text: a step to a line, so that a change to one is one line of a diff.

use std::fmt;

use serde_json::Value;

use super::Flow;

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(Value::Object(fields)) = serde_json::to_value(self) else { return Err(fmt::Error) };
        let field = |(name, value): (&String, &Value)| match value {
            Value::Array(steps) => {
                format!("\"{name}\": [\n    {}\n  ]", Vec::from_iter(steps.iter().map(one_line)).join(",\n    "))
            }
            _ => format!("\"{name}\": {}", one_line(value)),
        };
        writeln!(f, "{{\n  {}\n}}", Vec::from_iter(fields.iter().map(field)).join(",\n  "))
    }
}

fn one_line(value: &Value) -> String {
    let entry = |(name, value): (&String, _)| format!("{}: {}", Value::from(name.as_str()), one_line(value));
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(one_line)).join(", ")),
        Value::Object(fields) => format!("{{{}}}", Vec::from_iter(fields.iter().map(entry)).join(", ")),
        plain => plain.to_string(),
    }
}
