//! A command for each tool, made from its schema and its usage line.

use std::sync::LazyLock;

use clap::builder::{BoolishValueParser, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Map, Value};
use tabyard::tools::{Definition, Toolbox, read_json};
use tabyard::{Error, Result};

use crate::parameters::{meaning, required};

/// Every other tool has a command, so none needs `browser_more`. `tabyard flow` is a command of its own.
static TOOLS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    Toolbox::catalogue().into_iter().filter(|tool| !["browser_more", "browser_flow"].contains(&&*tool.name)).collect()
});
/// Parameters that hold a program, for which `-` means standard input.
const SOURCES: [&str; 2] = ["code", "expression"];
/// The parameter whose objects may be given as a selector and a value each, in place of JSON.
const PAIRS: &str = "fields";

struct UsageLine<'a> {
    tool: &'a Definition,
    command: String,
    positional: Vec<&'a str>,
    /// Whether those are two texts, of which one alone is the second.
    first_is_optional: bool,
}

impl<'a> UsageLine<'a> {
    fn of(tool: &'a Definition) -> Self {
        let Some(mut words) = tool.usage.map(str::split_whitespace) else {
            return Self {
                tool,
                command: plain_name(tool),
                positional: required(&tool.input_schema).collect(),
                first_is_optional: false,
            };
        };
        let command = words.next().unwrap_or_default().to_owned();
        let first_is_optional = words.clone().next().is_some_and(|first| first.ends_with('?'));
        Self { tool, command, positional: words.map(|word| word.trim_end_matches('?')).collect(), first_is_optional }
    }

    fn parameters(&self) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        let properties = self.tool.input_schema.get("properties").and_then(Value::as_object);
        properties.into_iter().flatten().filter(|(name, _)| *name != "session")
    }

    fn command(&self) -> Command {
        let is_taken =
            |plain: &String| *plain == self.command || <crate::Command as clap::Subcommand>::has_subcommand(plain);
        let alias = Some(plain_name(self.tool)).filter(|plain| !is_taken(plain));
        let command = Command::new(self.command.clone())
            .about(self.tool.description.clone())
            .aliases(alias)
            .args(self.parameters().map(|(name, schema)| self.argument(name, schema)));
        match &self.positional.iter().map(|name| kebab(name).to_uppercase()).collect::<Vec<_>>()[..] {
            [first, second] if self.first_is_optional => {
                command.override_usage(format!("tabyard {} [OPTIONS] [{first}] <{second}>", self.command))
            }
            _ => command,
        }
    }

    fn argument(&self, name: &str, schema: &Value) -> Arg {
        let mut help = meaning(&self.tool.name, name, schema).to_owned();
        if SOURCES.contains(&name) {
            help += " With -, it is read from standard input.";
        }
        let may_come_first = self.first_is_optional && self.positional.contains(&name);
        let arg = Arg::new(name.to_owned())
            .help(help.trim().to_owned())
            .required(!may_come_first && required(&self.tool.input_schema).any(|known| known == name));
        let arg = match self.positional.iter().position(|known| *known == name) {
            Some(at) => arg.index(at + 1),
            None => arg.long(kebab(name)),
        };
        let arg = arg.value_name(kebab(name).to_uppercase()).allow_negative_numbers(true);
        let (arg, schema) =
            if is_list(schema) { (arg.action(ArgAction::Append), &schema["items"]) } else { (arg, schema) };
        match (schema["type"].as_str(), schema["enum"].as_array()) {
            _ if name == PAIRS => arg.action(ArgAction::Append).value_name("SELECTOR VALUE"),
            (_, Some(choices)) => {
                let choices = choices.iter().filter_map(Value::as_str).map(str::to_owned);
                arg.value_parser(PossibleValuesParser::new(choices)).ignore_case(true)
            }
            (Some("boolean"), _) => {
                let flag = arg.num_args(0..=1).require_equals(true).default_missing_value("true").value_name("BOOL");
                flag.value_parser(BoolishValueParser::new()).hide_possible_values(true)
            }
            (Some("array" | "object"), _) => arg.value_name("JSON"),
            _ => arg,
        }
    }

    fn arguments(&self, matches: &ArgMatches) -> Result<Map<String, Value>> {
        let mut arguments = Map::new();
        for (name, schema) in self.parameters().filter(|(name, _)| matches.contains_id(name)) {
            let words = || matches.get_many::<String>(name).into_iter().flatten();
            let first = || words().next().map_or("", String::as_str);
            let value = match schema["type"].as_str() {
                Some("boolean") => matches.get_one::<bool>(name).copied().into(),
                Some("string") if SOURCES.contains(&name.as_str()) => or_standard_input(first())?.into(),
                Some("string") => first().into(),
                Some("integer" | "number") => first().trim().parse().map(Value::Number).map_err(|_| {
                    Error::invalid(format!("`{}` cannot be `{}`", kebab(name), first()), "Give a number")
                })?,
                _ if name == PAIRS && words().count() > 1 => pairs(&words().collect::<Vec<_>>())?,
                _ if is_list(schema) => words().map(String::as_str).collect(),
                _ => parse_json(&format!("`{}`", kebab(name)), &or_standard_input(first())?)?,
            };
            arguments.insert(name.clone(), value);
        }
        // clap's own way to skip one goes wrong when an option stands between the two.
        if let (true, [first, second]) = (self.first_is_optional, &self.positional[..])
            && !arguments.contains_key(*second)
            && let Some(only) = arguments.shift_remove(*first)
        {
            arguments.insert((*second).to_owned(), only);
        }
        Ok(arguments)
    }
}

pub(super) fn commands() -> impl Iterator<Item = Command> {
    TOOLS.iter().map(|tool| UsageLine::of(tool).command())
}

/// The tool and arguments that a parsed command stands for.
pub(super) fn call(command: &str, matches: &ArgMatches) -> Result<(String, Value)> {
    let usage = TOOLS.iter().map(UsageLine::of).find(|usage| usage.command == command);
    let usage =
        usage.ok_or_else(|| Error::invalid(format!("There is no command `{command}`"), "See tabyard --help"))?;
    Ok((usage.tool.name.clone(), usage.arguments(matches)?.into()))
}

pub(super) fn or_standard_input(word: &str) -> Result<String> {
    if word != "-" {
        return Ok(word.to_owned());
    }
    std::io::read_to_string(std::io::stdin())
        .map_err(|error| Error::invalid(format!("Standard input cannot be read: {error}"), "Give UTF-8 text"))
}

pub(super) fn parse_json(what: &str, text: &str) -> Result<Value> {
    read_json(what, text.as_bytes(), "Put it in single quotes, with double ones inside")
}

fn pairs(words: &[&String]) -> Result<Value> {
    let (pairs, []) = words.as_chunks() else {
        let message = format!("{} words were given, so a selector has no value", words.len());
        return Err(Error::invalid(message, "Give a value after each selector, in quotes if it has spaces"));
    };
    Ok(pairs.iter().map(|[selector, value]| serde_json::json!({ "selector": selector, "value": value })).collect())
}

fn is_list(schema: &Value) -> bool {
    schema["items"]["type"] == "string"
}

fn plain_name(tool: &Definition) -> String {
    kebab(tool.name.trim_start_matches("browser_"))
}

fn kebab(name: &str) -> String {
    let part = |c: char| if c.is_ascii_uppercase() { format!("-{}", c.to_ascii_lowercase()) } else { c.to_string() };
    name.replace('_', "-").chars().map(part).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(line: &[&str], tool: &str, arguments: Value) {
        let root = crate::command_line().try_get_matches_from([&["tabyard"], line].concat()).unwrap();
        let (name, matches) = root.subcommand().unwrap();
        assert_eq!(call(name, matches).unwrap(), (format!("browser_{tool}"), arguments), "{line:?}");
    }

    #[test]
    fn every_command_is_well_formed_and_names_real_parameters() {
        crate::command_line().debug_assert();
        for usage in TOOLS.iter().map(UsageLine::of) {
            assert!(
                usage.positional.iter().all(|word| usage.parameters().any(|(name, _)| name == word)),
                "{}",
                usage.command
            );
        }
    }

    #[test]
    fn words_become_arguments_of_the_right_kind() {
        let fields = json!([{ "selector": "@e1", "value": "a b" }, { "selector": "@e2", "value": "true" }]);
        check(
            &["fill", "@e1", "a b", "@e2", "true", "--submit", "@e3"],
            "fill_form",
            json!({ "fields": fields, "submit": "@e3" }),
        );
        check(&["fill", &fields.to_string()], "fill_form", json!({ "fields": fields }));
        check(&["open", "a.test", "--wait-until", "load"], "navigate", json!({ "url": "a.test", "waitUntil": "load" }));
        check(&["navigate", "a.test"], "navigate", json!({ "url": "a.test" }));
        check(
            &["type", "@e3", "007", "--clear=false", "--submit"],
            "type",
            json!({ "selector": "@e3", "text": "007", "clear": false, "submit": true }),
        );
        check(&["type", "-5"], "type", json!({ "text": "-5" }));
        check(&["type", "@e3", "--", "--help"], "type", json!({ "selector": "@e3", "text": "--help" }));
        check(&["type", "--submit", "@e3", "tea"], "type", json!({ "selector": "@e3", "text": "tea", "submit": true }));
        check(&["type", "@e3", "--submit", "tea"], "type", json!({ "selector": "@e3", "text": "tea", "submit": true }));
        check(&["select", "@e1", "a, b", "c"], "select_option", json!({ "selector": "@e1", "values": ["a, b", "c"] }));
        check(&["scroll", "--delta-y", "-1.5"], "scroll", json!({ "deltaY": -1.5 }));
        check(&["resize", "800", "600"], "resize", json!({ "width": 800, "height": 600 }));
        check(
            &["cdp", "DOM.getDocument", r#"{"depth": 1}"#],
            "cdp",
            json!({ "method": "DOM.getDocument", "params": { "depth": 1 } }),
        );
    }
}
