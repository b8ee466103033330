//! The JSON Schema that a task's answer must fit.

use boon::{CompileError, Compiler, ErrorKind, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::{Map, Value};
use tabyard_core::{Error, Result};
use tabyard_tools::internal::start_of;

const MAX_BYTES: usize = 50_000;
const ADDRESS: &str = "tabyard:/answer";
const LONGEST_PROBLEM: usize = 1000;
/// What the whole schema is called where one of its references points into it.
const ROOT: &str = "wholeAnswerSchema";

pub(crate) struct AnswerSchema {
    source: Value,
    compiled: Schemas,
    index: SchemaIndex,
}

impl AnswerSchema {
    pub(crate) fn new(source: Value) -> Result<Self> {
        if !source.is_object() || source.to_string().len() > MAX_BYTES {
            let hint = r#"Give a JSON Schema such as {"type": "object", "properties": {…}, "required": […]}"#;
            return Err(Error::invalid(format!("The schema is no object of at most {MAX_BYTES} bytes"), hint));
        }
        let (mut compiler, mut compiled) = (Compiler::new(), Schemas::new());
        // The usual loader would read any file that a `$ref` names.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.enable_format_assertions();
        let unusable = |error: CompileError| {
            let why = start_of(&format!("{error:#}"), LONGEST_PROBLEM);
            Error::invalid(
                format!("The schema cannot be used: {why}"),
                "Correct it. It may have no `$ref` to another file, and no pattern that looks ahead or behind",
            )
        };
        compiler.add_resource(ADDRESS, source.clone()).map_err(unusable)?;
        let index = compiler.compile(ADDRESS, &mut compiled).map_err(unusable)?;
        if compiled.validate(&Value::Null, index).is_err_and(|error| is_a_cycle(&error)) {
            return Err(Error::invalid("The schema is only a `$ref` to itself", "Correct it"));
        }
        Ok(Self { source, compiled, index })
    }

    /// The data if it fits, or else what is wrong, for the model.
    pub(crate) fn accept(&self, data: Option<&Value>) -> Result<Value, String> {
        let data = data.ok_or("`finish` needs the answer as `data`")?;
        self.check(data).map(|()| data.clone()).or_else(|problem| {
            // Models often give JSON as a string.
            let parsed = data.as_str().and_then(|text| serde_json::from_str(text).ok());
            parsed.filter(|parsed| self.check(parsed).is_ok()).ok_or(problem)
        })
    }

    fn check(&self, data: &Value) -> Result<(), String> {
        let Some(error) = self.compiled.validate(data, self.index).err().filter(is_a_misfit) else { return Ok(()) };
        let causes =
            Vec::from_iter(error.causes.iter().filter(|cause| is_a_misfit(cause)).map(|cause| format!("{cause:#}")));
        Err(start_of(&format!("`data` does not fit its schema: {}", causes.join("; ")), LONGEST_PROBLEM))
    }

    /// Makes it the schema of one of a tool's parameters.
    pub(crate) fn add_to(&self, parameters: &mut Value, name: &str) {
        let (mut schema, mut definitions) = (self.source.clone(), Map::new());
        let refers_to_itself = repoint(&mut schema, self.source["$id"].as_str().unwrap_or_default());
        if let Some(members) = schema.as_object_mut() {
            members.retain(|keyword, _| !["$schema", "$id"].contains(&keyword.as_str()));
            let own = ["$defs", "definitions"].map(|keyword| members.shift_remove(keyword));
            definitions.extend(own.iter().flatten().filter_map(Value::as_object).flat_map(Map::clone));
        }
        definitions.extend(refers_to_itself.then(|| (ROOT.to_owned(), schema.clone())));
        parameters["properties"][name] = schema;
        if !definitions.is_empty() {
            parameters["$defs"] = definitions.into();
        }
    }
}

fn is_a_cycle(error: &ValidationError<'_, '_>) -> bool {
    matches!(error.kind, ErrorKind::RefCycle { .. }) || error.causes.iter().any(is_a_cycle)
}

/// The validator divides in binary, where 19.99 is no multiple of 0.01.
fn is_a_misfit(error: &ValidationError<'_, '_>) -> bool {
    match &error.kind {
        ErrorKind::MultipleOf { got, want } => {
            let times = got.as_f64().zip(want.as_f64()).map_or(0.5, |(got, want)| got / want);
            want.is_u64() || (times - times.round()).abs() > 4.0 * f64::EPSILON * times.abs()
        }
        _ if error.causes.is_empty() => true,
        ErrorKind::AnyOf | ErrorKind::OneOf(None) => error.causes.iter().all(is_a_misfit),
        _ => error.causes.iter().any(is_a_misfit),
    }
}

/// Points each reference into the `$defs` of the schema around this one. Says whether one needs [`ROOT`].
fn repoint(schema: &mut Value, own_id: &str) -> bool {
    let mut needs_root = false;
    if let Some(Value::String(target)) = schema.get_mut("$ref") {
        if let Some(fragment) = target.strip_prefix(own_id).filter(|rest| rest.is_empty() || rest.starts_with('#')) {
            *target = format!("#{}", fragment.trim_start_matches('#'));
        }
        if let Some(name) = target.strip_prefix("#/definitions/") {
            *target = format!("#/$defs/{name}");
        } else if *target == "#" || target.starts_with("#/") && !target.starts_with("#/$defs/") {
            (*target, needs_root) = (format!("#/$defs/{ROOT}{}", &target[1..]), true);
        }
    }
    match schema {
        Value::Object(members) => members.values_mut().fold(needs_root, |needs, each| repoint(each, own_id) | needs),
        Value::Array(items) => items.iter_mut().fold(needs_root, |needs, each| repoint(each, own_id) | needs),
        _ => needs_root,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn data_is_taken_only_if_it_fits() {
        let prices = json!({ "type": "array", "items": { "properties": { "price": { "type": "number" } } } });
        let schema = AnswerSchema::new(prices).unwrap();
        assert_eq!(schema.accept(Some(&json!(r#"[{"price": 1}]"#))), Ok(json!([{ "price": 1 }])));
        let problem = schema.accept(Some(&json!([{ "price": "1" }]))).unwrap_err();
        assert!(problem.contains("/0/price") && problem.contains("want number"), "{problem}");
        assert!(schema.accept(None).is_err());

        let cents = AnswerSchema::new(json!({ "anyOf": [{ "type": "null" }, { "multipleOf": 0.01 }] })).unwrap();
        assert!((0..10_000).all(|count| cents.check(&json!(f64::from(count) / 100.0)).is_ok()));
        assert!(cents.check(&json!(19.995)).is_err());
    }

    #[test]
    fn references_hold_inside_a_tools_parameters() {
        let tree = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "$id": "urn:a:tree",
            "properties": { "name": { "$ref": "urn:a:tree#/definitions/name" }, "parts": { "items": { "$ref": "#" } } },
            "definitions": { "name": { "type": "string" } },
        });
        let mut parameters = json!({ "properties": {} });
        AnswerSchema::new(tree).unwrap().add_to(&mut parameters, "data");
        let whole = AnswerSchema::new(parameters).unwrap();
        let fits = |name: Value| whole.check(&json!({ "data": { "parts": [{ "name": name }] } })).is_ok();
        assert!(fits(json!("leaf")) && !fits(json!(1)));
    }

    #[test]
    fn a_schema_that_is_wrong_or_names_a_file_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{}").unwrap();
        let address = url::Url::from_file_path(&file).unwrap();
        for source in [
            json!([]),
            json!({ "type": "text" }),
            json!({ "$ref": address }),
            json!({ "$ref": "#/none" }),
            json!({ "$ref": "#" }),
        ] {
            assert!(AnswerSchema::new(source.clone()).is_err(), "{source}");
        }
    }
}
