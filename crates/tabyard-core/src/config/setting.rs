//! How a crate declares a setting, and how its value is read.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ipnet::IpNet;
use serde_json::Value;

use crate::{Named, Secret, suggest};

/// A setting whose value is a `T`.
///
/// ```
/// use tabyard_core::config::{Config, Setting};
///
/// static REGION: Setting<String> =
///     Setting::new("acme.region", "Where browsers run.").env(&["ACME_REGION"]).default_value("eu");
///
/// assert_eq!(Config::new().get(&REGION)?.as_deref(), Some("eu"));
/// # Ok::<(), tabyard_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Setting<T> {
    declaration: Declaration,
    value: PhantomData<fn() -> T>,
}

impl<T: SettingValue> Setting<T> {
    /// A setting with this key in `config.toml`. A backend's keys start with its id and a dot.
    pub const fn new(key: &'static str, help: &'static str) -> Self {
        let declaration = Declaration {
            key,
            help,
            env: &[],
            default: None,
            secret: T::SECRET,
            expected: T::expected,
            check: |raw| T::read(raw).map(drop),
            plain: T::plain,
        };
        Self { declaration, value: PhantomData }
    }

    /// The environment variables that set it. The first one that has a value wins.
    #[must_use]
    pub const fn env(mut self, names: &'static [&'static str]) -> Self {
        self.declaration.env = names;
        self
    }

    /// Its value when nothing sets it, written as in an environment variable.
    #[must_use]
    pub const fn default_value(mut self, text: &'static str) -> Self {
        self.declaration.default = Some(text);
        self
    }

    /// The setting without its type, for lists of settings.
    pub const fn declaration(&self) -> &Declaration {
        &self.declaration
    }
}

/// What is known of a [`Setting`] apart from its type.
#[derive(Debug)]
#[non_exhaustive]
pub struct Declaration {
    /// Its key in `config.toml`.
    pub key: &'static str,
    /// What it does.
    pub help: &'static str,
    /// Its environment variables.
    pub env: &'static [&'static str],
    /// Its default.
    pub default: Option<&'static str>,
    /// Whether its value is never shown.
    pub secret: bool,
    expected: fn() -> String,
    pub(super) check: fn(&Value) -> Result<(), String>,
    pub(super) plain: fn(&Value, &Path) -> Value,
}

impl Declaration {
    /// The values that it takes, in words.
    pub fn expected(&self) -> String {
        (self.expected)()
    }
}

/// Settings that belong to no backend. Submit them with [`register_settings!`](crate::register_settings).
#[derive(Debug)]
pub struct SettingGroup(pub &'static [&'static Declaration]);

inventory::collect!(SettingGroup);

/// Announces settings that belong to no backend, so that they count as known and are checked.
#[macro_export]
macro_rules! register_settings {
    ($($setting:expr),+ $(,)?) => {
        $crate::internal::inventory::submit! { $crate::internal::SettingGroup(&[$($setting.declaration()),+]) }
    };
}

/// A type that a setting can have.
pub trait SettingValue: Sized {
    /// Whether values must stay out of errors and reports.
    const SECRET: bool = false;

    /// The values that it takes, in words that follow "Give".
    fn expected() -> String;

    /// Reads a value from the file, or a string from the environment.
    fn parse(raw: &Value) -> Option<Self>;

    /// Like [`parse`](Self::parse), with the next step as the error.
    fn read(raw: &Value) -> Result<Self, String> {
        Self::parse(raw).ok_or_else(|| format!("Give {}", Self::expected()))
    }

    /// One spelling of a valid value that was given in `folder`, which means the same in any other.
    fn plain(raw: &Value, _folder: &Path) -> Value {
        scalar(raw).map_or_else(|| raw.clone(), Value::from)
    }
}

/// The text of a string, number or boolean.
fn scalar(raw: &Value) -> Option<String> {
    match raw {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(raw.to_string()),
        _ => None,
    }
}

macro_rules! scalar_setting {
    ($type:ty, $expected:literal, $parse:expr $(, plainly $plain:expr)?) => {
        impl SettingValue for $type {
            fn expected() -> String {
                $expected.to_owned()
            }

            fn parse(raw: &Value) -> Option<Self> {
                scalar(raw).and_then($parse)
            }

            $(fn plain(raw: &Value, folder: &Path) -> Value {
                let plain: fn(Self, &Path) -> Value = $plain;
                Self::parse(raw).map_or_else(|| raw.clone(), |value| plain(value, folder))
            })?
        }
    };
}

scalar_setting!(String, "text", Some);
scalar_setting!(u16, "a whole number up to 65535", |text| text.parse().ok());
scalar_setting!(std::num::NonZeroU16, "a whole number from 1 to 65535", |text| text.parse().ok());
scalar_setting!(std::num::NonZeroU32, "a whole number above 0", |text| text.parse().ok());
scalar_setting!(f64, "a number", |text| text.parse().ok());
scalar_setting!(crate::policy::Origin, "an origin such as https://example.com", |text| text.parse().ok());
scalar_setting!(crate::action::Position, "a latitude and a longitude, such as 48.86,2.35", |text| text.parse().ok());
scalar_setting!(url::Url, "an http or https address without a user name", |text| {
    let url = url::Url::parse(&text).ok()?;
    (matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()).then_some(url)
});
scalar_setting!(
    bool,
    "true or false",
    |text| match text.to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    },
    plainly | value,
    _ | value.into()
);
scalar_setting!(
    Duration,
    "seconds, up to a year",
    |text| {
        let duration = Duration::try_from_secs_f64(text.parse().ok()?).ok()?;
        (!duration.is_zero() && duration <= Duration::from_hours(365 * 24)).then_some(duration)
    },
    plainly | duration,
    _ | duration.as_secs_f64().into()
);
scalar_setting!(
    PathBuf,
    "a path",
    |text| match Path::new(&text).strip_prefix("~") {
        Ok(rest) => Some(std::env::home_dir()?.join(rest)),
        Err(_) => Some(text.into()),
    },
    plainly | path,
    folder | folder.join(path).components().collect::<PathBuf>().to_string_lossy().into()
);

/// A program's path, or a bare name to look for on the `PATH`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Program(pub PathBuf);

scalar_setting!(
    Program,
    "a program's name or path",
    |text| PathBuf::parse(&text.into()).map(Program),
    plainly | Program(path),
    folder | {
        let given = path.to_string_lossy().into();
        if path.components().count() > 1 { PathBuf::plain(&given, folder) } else { given }
    }
);
scalar_setting!(IpNet, "addresses or ranges such as 198.18.0.0/15", |text| {
    text.parse().ok().or_else(|| text.parse::<std::net::IpAddr>().ok().map(IpNet::from))
});

impl SettingValue for Secret {
    const SECRET: bool = true;

    fn expected() -> String {
        String::expected()
    }

    fn parse(raw: &Value) -> Option<Self> {
        scalar(raw).map(Self::from)
    }
}

impl<T: Named> SettingValue for T {
    fn expected() -> String {
        format!("one of {}", T::names().join(", "))
    }

    fn parse(raw: &Value) -> Option<Self> {
        T::from_name(raw.as_str()?)
    }

    fn read(raw: &Value) -> Result<Self, String> {
        Self::parse(raw).ok_or_else(|| suggest(raw.as_str().unwrap_or_default(), &T::names()))
    }

    fn plain(raw: &Value, _: &Path) -> Value {
        Self::parse(raw).map_or_else(|| raw.clone(), |choice| choice.name().into())
    }
}

/// An array, or in the environment a comma-separated list.
impl<T: SettingValue> SettingValue for Vec<T> {
    const SECRET: bool = T::SECRET;

    fn expected() -> String {
        format!("a list of {}", T::expected())
    }

    fn parse(raw: &Value) -> Option<Self> {
        items(raw)?.iter().map(T::parse).collect()
    }

    fn plain(raw: &Value, folder: &Path) -> Value {
        items(raw).map_or_else(|| raw.clone(), |items| items.iter().map(|item| T::plain(item, folder)).collect())
    }
}

fn items(list: &Value) -> Option<Vec<Value>> {
    match list {
        Value::Array(items) => Some(items.clone()),
        Value::String(text) => Some(text.split(',').filter(|item| !item.trim().is_empty()).map(Value::from).collect()),
        _ => None,
    }
}

/// A table, or in the environment a JSON object.
impl<T: SettingValue> SettingValue for BTreeMap<String, T> {
    const SECRET: bool = T::SECRET;

    fn expected() -> String {
        format!("a table of {} (a JSON object in a variable)", T::expected())
    }

    fn parse(raw: &Value) -> Option<Self> {
        match raw {
            Value::Object(table) => table.iter().map(|(key, value)| Some((key.clone(), T::parse(value)?))).collect(),
            Value::String(text) => Self::parse(&Value::Object(serde_json::from_str(text).ok()?)),
            _ => None,
        }
    }
}
