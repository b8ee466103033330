//! Checks a [`Config`] against the settings that the linked crates declare.

use serde_json::Value;

use super::{Config, Declaration, HOME_VARIABLE, Source};
use crate::internal::nearest;
use crate::{Error, Result, Secret};

impl Config {
    /// Refuses a wrong value, an unknown key and a misspelt variable. Keys in the `unlinked` tables
    /// pass, since one file serves builds with different features.
    pub(crate) fn check(&self, known: &[&Declaration], unlinked: &[&str]) -> Result<()> {
        for setting in known {
            if let Some((source, raw)) = self.values(setting).next() {
                (setting.check)(&raw).map_err(|hint| self.wrong_value(setting, source, &raw, hint))?;
            }
        }
        for (key, source) in self.unknown_keys(known) {
            if !key.split('.').next().is_some_and(|table| unlinked.contains(&table)) {
                let hint = match &nearest_keys(key, known)[..] {
                    [] => "Remove it; `tabyard reference settings` lists the settings".to_owned(),
                    near => format!("Did you mean `{}`?", near.join("` or `")),
                };
                return Err(Error::invalid(format!("{} is not a setting", self.describe(key, source)), hint));
            }
        }
        // Other programs may share the prefix, so only a near miss is an error.
        for name in self.unknown_variables(known) {
            let distance = |right: &&str| strsim::osa_distance(name, right);
            let names = known.iter().flat_map(|setting| setting.env).copied().chain([HOME_VARIABLE]);
            if let Some(right) = names.min_by_key(distance).filter(|right| distance(right) <= 1 + right.len() / 16) {
                return Err(Error::invalid(format!("{name} is not a setting"), format!("Did you mean {right}?")));
            }
        }
        Ok(())
    }

    /// Remarks on values that have no effect: overridden ones, and ones that nothing linked reads.
    pub(crate) fn ineffective(&self, known: &[&Declaration]) -> Vec<String> {
        let mut remarks = Vec::new();
        for setting in known {
            if let [winner, losers @ ..] = self.sources(setting).as_slice() {
                remarks.extend(losers.iter().map(|loser| format!("{loser} is shadowed by {winner}.")));
            }
        }
        let keys = self.unknown_keys(known).map(|(key, source)| self.describe(key, source));
        let unread = |name: &str| format!("{name} is set, but this build does not read it.");
        remarks.extend(keys.map(|key| unread(&key)));
        remarks.extend(self.unknown_variables(known).map(|name| match nearest_variable(name, known) {
            Some(right) => format!("{} Did you mean {right}?", unread(name)),
            None => unread(name),
        }));
        remarks
    }

    /// Each place that gives the setting a value, the one in force first.
    pub(crate) fn sources(&self, setting: &Declaration) -> Vec<String> {
        let given = self.values(setting).filter(|(source, _)| !matches!(source, Source::Default));
        given.map(|(source, _)| self.describe(setting.key, source)).collect()
    }

    /// The values of the secret settings.
    pub(crate) fn secrets(&self, known: &[&Declaration]) -> Vec<Secret> {
        fn collect(value: &Value, into: &mut Vec<Secret>) {
            match value {
                Value::String(text) => match serde_json::from_str(text) {
                    Ok(table) => collect(&Value::Object(table), into),
                    Err(_) => into.push(text.trim().into()),
                },
                Value::Array(items) => items.iter().for_each(|item| collect(item, into)),
                Value::Object(table) => table.values().for_each(|item| collect(item, into)),
                _ => {}
            }
        }
        let mut secrets = Vec::new();
        for setting in known.iter().filter(|setting| setting.secret) {
            self.values(setting).for_each(|(_, value)| collect(&value, &mut secrets));
        }
        secrets
    }

    fn unknown_keys(&self, known: &[&Declaration]) -> impl Iterator<Item = (&str, Source)> {
        let explicit = self.explicit.keys().map(|key| (key.as_str(), Source::Explicit));
        let from_file = self.file.keys().map(|key| (key.as_str(), Source::File));
        explicit.chain(from_file).filter(|(key, _)| known.iter().all(|setting| setting.key != *key))
    }

    fn unknown_variables(&self, known: &[&Declaration]) -> impl Iterator<Item = &str> {
        let ours = self.variables.keys().map(String::as_str).filter(|name| name.starts_with("TABYARD_"));
        ours.filter(|name| *name != HOME_VARIABLE && known.iter().all(|setting| !setting.env.contains(name)))
    }
}

/// The keys with the nearest last part, so that one in the wrong table is found. Those in the given
/// table come alone.
fn nearest_keys(given: &str, known: &[&Declaration]) -> Vec<&'static str> {
    fn parts(key: &str) -> (&str, &str) {
        key.rsplit_once('.').unwrap_or(("", key))
    }
    let keys = || known.iter().map(|setting| setting.key);
    let (table, leaf) = parts(given);
    let near_leaf = nearest(leaf, keys().map(|key| parts(key).1));
    let candidates = keys().filter(|key| Some(parts(key).1) == near_leaf);
    let (in_table, elsewhere): (Vec<_>, Vec<_>) = candidates.partition(|key| parts(key).0 == table);
    if in_table.is_empty() { elsewhere } else { in_table }
}

/// Compares variables by their last word, since all start alike and people add a table's name or leave it out.
fn nearest_variable(given: &str, known: &[&Declaration]) -> Option<&'static str> {
    let last_word = given.rsplit('_').next()?;
    let names = known.iter().flat_map(|setting| setting.env).copied();
    let alike = names.filter(|name| nearest(last_word, name.rsplit('_').next()).is_some());
    alike.min_by_key(|name| strsim::osa_distance(given, name))
}
