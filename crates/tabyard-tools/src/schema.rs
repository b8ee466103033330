//! Schemas as models read them best: flat, short and true.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

use crate::Tool;
use crate::arguments::Common;

/// A tool's description, and the schema of its own and its common parameters.
pub(crate) fn describe<T: Tool>() -> (String, Map<String, Value>) {
    let (mut schema, common) = (generate::<T>(), generate::<Common>());
    let description =
        schema.shift_remove("description").and_then(|text| text.as_str().map(str::to_owned)).unwrap_or_default();
    if let Value::Object(properties) = schema.entry("properties").or_insert_with(|| Map::new().into()) {
        for &name in T::REACH.common_parameters() {
            properties.entry(name).or_insert_with(|| common["properties"][name].clone());
        }
    }
    (description, schema)
}

fn generate<T: JsonSchema>() -> Map<String, Value> {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings.with_transform(RecursiveTransform(trim)).into_generator().into_root_schema_for::<T>();
    std::mem::take(schema.ensure_object())
}

/// An optional parameter is simply not required; that it may also be `null` only misleads.
fn trim(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.retain(|key, value| match key.as_str() {
        "title" | "format" => false,
        "minimum" => *value != 0,
        _ => true,
    });
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(kind) = schema.get_mut("type")
        && let Some(real) = kind.as_array().and_then(|kinds| kinds.iter().find(|kind| *kind != "null")).cloned()
    {
        *kind = real;
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
