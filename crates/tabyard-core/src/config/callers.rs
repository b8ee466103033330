//! Settings for a process that serves callers who each have their own.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::{Config, Declaration, Source};

#[doc(hidden)]
impl Config {
    /// The values that anything but a default gives, as a caller in `folder` means them. Spellings of one
    /// value come out equal. Secrets are among them.
    pub fn given(&self, known: &[&Declaration], folder: &Path) -> BTreeMap<&'static str, Value> {
        let given = |setting: &&Declaration| match self.values(setting).next()? {
            (Source::Default, _) => None,
            (_, raw) => Some((setting.key, (setting.plain)(&raw, folder))),
        };
        known.iter().filter_map(given).collect()
    }

    /// Whether the setting has this value here, by default or not. The value is one that [`given`](Self::given) gave.
    pub fn has_value(&self, setting: &Declaration, value: &Value) -> bool {
        self.values(setting).next().is_some_and(|(_, raw)| (setting.plain)(&raw, Path::new("")) == *value)
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use serde_json::json;

    use super::*;
    use crate::config::{Program, Setting, SettingValue};
    use crate::policy::settings::NETWORK;

    static MAX_SESSIONS: Setting<u16> = Setting::new("max_sessions", "").default_value("64");

    fn plain<T: SettingValue>(raw: Value) -> Value {
        let setting = Setting::<T>::new("key", "");
        Config::new().set("key", raw).given(&[setting.declaration()], Path::new("/work"))["key"].clone()
    }

    #[test]
    #[cfg(unix)]
    fn spellings_of_one_value_are_equal_and_paths_start_at_the_callers_folder() {
        assert_eq!(plain::<bool>(json!(" Yes")), plain::<bool>(json!(true)));
        assert_eq!(plain::<u16>(json!("80")), plain::<u16>(json!(80)));
        assert_eq!(plain::<Vec<String>>(json!("a, b,")), json!(["a", "b"]));
        assert_eq!(plain::<PathBuf>(json!("./profile/")), "/work/profile");
        assert_eq!(plain::<Program>(json!("chromium")), "chromium");
        assert_eq!(plain::<Program>(json!("./chromium")), "/work/chromium");
    }

    #[test]
    fn a_default_counts_as_the_value_but_not_as_given() {
        let known = [MAX_SESSIONS.declaration(), NETWORK.declaration()];
        let given = Config::new().set("max_sessions", 64).set("network", "ANY").given(&known, Path::new(""));
        assert!(Config::new().has_value(known[0], &given["max_sessions"]));
        assert!(!Config::new().has_value(known[1], &given["network"]));
        assert!(Config::new().given(&known, Path::new("")).is_empty());
    }
}
