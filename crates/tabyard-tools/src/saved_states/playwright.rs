//! Playwright's storage-state file.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tabyard_core::action::{Cookie, SameSite, SiteState, StorageState};
use tabyard_core::policy::Origin;
use tabyard_core::{Error, Result, Secret};

use super::values::{Decoder, encode, pack_plain};

#[derive(Serialize, Deserialize)]
struct StateFile {
    cookies: Option<Vec<FileCookie>>,
    origins: Option<Vec<Site>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileCookie {
    name: String,
    value: String,
    domain: String,
    path: Option<String>,
    /// -1 for one that ends with the browser.
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    same_site: Option<SameSite>,
    #[serde(default, skip_serializing)]
    partition_key: Value,
}

#[derive(Serialize, Deserialize)]
struct Site {
    origin: Origin,
    #[serde(rename = "localStorage", default)]
    local_storage: Vec<Item>,
    #[serde(rename = "indexedDB", default)]
    databases: Vec<Box<RawValue>>,
    #[serde(default, skip_serializing)]
    opfs: Vec<serde::de::IgnoredAny>,
}

/// Kept as JSON text, since a site that compresses its values stores strings that are not valid Unicode.
#[derive(Serialize, Deserialize)]
struct Item {
    name: Box<RawValue>,
    value: Box<RawValue>,
}

/// Also gives a sentence for each kind of thing that is left out.
pub(super) fn read(json: &str) -> Result<(StorageState, Vec<String>)> {
    let mut reader = serde_json::Deserializer::from_str(json.trim_start_matches('\u{feff}'));
    // The error's own words may quote a cookie.
    let file: StateFile = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let (line, column) = (error.inner().line(), error.inner().column());
        refusal(&match error.inner().is_data() {
            true => format!("`{}` lacks a field or is of the wrong kind, at line {line}", error.path()),
            false => format!("it is not valid JSON at line {line}, column {column}"),
        })
    })?;
    reader.end().map_err(|error| refusal(&format!("more follows its end, at line {}", error.line())))?;
    if file.cookies.is_none() && file.origins.is_none() {
        return Err(refusal("it has neither `cookies` nor `origins`"));
    }
    let mut omissions = Vec::new();
    let (cookies, partitioned): (Vec<_>, Vec<_>) =
        file.cookies.into_iter().flatten().partition(|cookie| cookie.partition_key.is_null());
    if !partitioned.is_empty() {
        omissions.push(format!("{} partitioned cookie(s) of frames are left out.", partitioned.len()));
    }
    let sites =
        file.origins.into_iter().flatten().map(|site| site.into_state(&mut omissions)).collect::<Result<_>>()?;
    Ok((StorageState::new().cookies(cookies.into_iter().map(Cookie::from).collect()).sites(sites), omissions))
}

/// Also gives a sentence for each database that is left out.
pub(super) fn write(state: &StorageState) -> (Secret, Vec<String>) {
    let mut omissions = Vec::new();
    let origins = state.sites.iter().map(|site| Site::of(site, &mut omissions)).collect();
    let file =
        StateFile { cookies: Some(state.cookies.iter().map(FileCookie::from).collect()), origins: Some(origins) };
    (serde_json::to_string_pretty(&file).unwrap_or_default().into(), omissions)
}

fn refusal(cause: &str) -> Error {
    Error::invalid(
        format!("This is no storage-state file: {cause}"),
        "Give one that Playwright's storageState() has written",
    )
}

impl From<FileCookie> for Cookie {
    fn from(cookie: FileCookie) -> Self {
        Self::new(cookie.name, cookie.value.into())
            .domain(Some(cookie.domain))
            .path(cookie.path.or(Some("/".to_owned())))
            .expires(cookie.expires.filter(|expires| *expires >= 0.0))
            .http_only(cookie.http_only)
            .secure(cookie.secure)
            .same_site(cookie.same_site)
    }
}

impl From<&Cookie> for FileCookie {
    fn from(cookie: &Cookie) -> Self {
        Self {
            name: cookie.name.clone(),
            value: cookie.value.expose().to_owned(),
            domain: cookie.domain.clone().unwrap_or_default(),
            path: cookie.path.clone().or(Some("/".to_owned())),
            expires: cookie.expires.or(Some(-1.0)),
            http_only: cookie.http_only,
            secure: cookie.secure,
            same_site: cookie.same_site.or(Some(SameSite::Lax)),
            partition_key: Value::Null,
        }
    }
}

impl Site {
    fn into_state(self, omissions: &mut Vec<String>) -> Result<SiteState> {
        let pairs = Vec::from_iter(self.local_storage.iter().map(|item| [&item.name, &item.value]));
        if !pairs.iter().flatten().all(|text| text.get().starts_with('"')) {
            return Err(refusal(&format!("the local storage of {} holds something other than strings", self.origin)));
        }
        let local_storage = serde_json::to_string(&pairs).ok().filter(|_| !pairs.is_empty());
        let mut state = SiteState::new(self.origin).local_storage(local_storage.map(Secret::from));
        for (database, number) in self.databases.iter().zip(1..) {
            match serde_json::from_str(database.get()).ok().and_then(|database| read_database(&database)) {
                Some((name, saved)) => drop(state.databases.insert(name, saved.to_string().into())),
                None => omissions.push(format!(
                    "Database {number} of {} is left out: it holds what cannot be converted.",
                    state.origin
                )),
            }
        }
        if !self.opfs.is_empty() {
            omissions.push(format!("The private files of {} are left out.", state.origin));
        }
        Ok(state)
    }

    fn of(state: &SiteState, omissions: &mut Vec<String>) -> Self {
        let pairs: Option<Vec<_>> =
            state.local_storage.as_ref().and_then(|pairs| serde_json::from_str(pairs.expose()).ok());
        let local_storage = pairs.into_iter().flatten().map(|(name, value)| Item { name, value }).collect();
        let mut databases = Vec::new();
        for (name, saved) in &state.databases {
            let written = serde_json::from_str(saved.expose()).ok().and_then(|saved| write_database(name, &saved));
            match written.and_then(|database| serde_json::value::to_raw_value(&database).ok()) {
                Some(database) => databases.push(database),
                None => omissions.push(format!(
                    "The database {name:?} of {} is left out: Playwright's file cannot hold its values.",
                    state.origin
                )),
            }
        }
        Self { origin: state.origin.clone(), local_storage, databases, opfs: Vec::new() }
    }
}

/// Its name, and the rest as the page library saves it.
fn read_database(database: &Value) -> Option<(String, Value)> {
    let key_path = |holder: &Value| holder.get("keyPathArray").unwrap_or(&holder["keyPath"]).clone();
    let packed = |record: &Value, name: &str| match record.get(format!("{name}Encoded")) {
        Some(encoded) => Decoder::default().pack(encoded),
        None => Some(pack_plain(&record[name])),
    };
    let store = |store: &Value| {
        Some(json!({
            "name": store["name"].as_str()?,
            "keyPath": key_path(store),
            "autoIncrement": store["autoIncrement"] == true,
            "indexes": each(&store["indexes"], |index| Some(json!({
                "name": index["name"].as_str()?,
                "keyPath": key_path(index),
                "unique": index["unique"] == true,
                "multiEntry": index["multiEntry"] == true,
            })))?,
            "records": each(&store["records"], |record| Some(json!([packed(record, "key")?, packed(record, "value")?])))?,
        }))
    };
    let saved = json!({ "version": database["version"].as_u64()?, "stores": each(&database["stores"], store)? });
    Some((database["name"].as_str()?.to_owned(), saved))
}

fn write_database(name: &str, saved: &Value) -> Option<Value> {
    let with_key_path = |holder: &Value| {
        let mut fields = holder.as_object()?.clone();
        match fields.shift_remove("keyPath")? {
            Value::Null => None,
            path @ Value::Array(_) => fields.insert("keyPathArray".to_owned(), path),
            path => fields.insert("keyPath".to_owned(), path),
        };
        Some(Value::Object(fields))
    };
    let store = |saved: &Value| {
        let record = |record: &Value| {
            let parts = [("keyEncoded", &record[0]), ("valueEncoded", &record[1])];
            // A store with a key path takes its keys from the values.
            let parts = parts.into_iter().skip(usize::from(!saved["keyPath"].is_null()));
            parts
                .map(|(name, packed)| Some((name.to_owned(), encode(packed)?)))
                .collect::<Option<Map<_, _>>>()
                .map(Value::from)
        };
        let mut store = with_key_path(saved)?;
        (store["indexes"], store["records"]) =
            (each(&saved["indexes"], with_key_path)?, each(&saved["records"], record)?);
        Some(store)
    };
    Some(json!({ "name": name, "version": saved["version"], "stores": each(&saved["stores"], store)? }))
}

fn each(list: &Value, convert: impl Fn(&Value) -> Option<Value>) -> Option<Value> {
    list.as_array()?.iter().map(convert).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = r#"{"cookies": [
        {"name": "sid", "value": "canary", "domain": ".a.test", "path": "/", "expires": -1, "httpOnly": true, "secure": true, "sameSite": "None"},
        {"name": "frame", "value": "1", "domain": "b.test", "path": "/", "partitionKey": "https://a.test"}],
      "origins": [{"origin": "https://a.test", "localStorage": [{"name": "packed", "value": "\ud83d!"}], "indexedDB": [
        {"name": "auth", "version": 2, "stores": [
          {"name": "users", "autoIncrement": false, "keyPathArray": ["a", "b"], "records": [{"value": {"a": 1, "b": null}}],
           "indexes": [{"name": "by a", "keyPath": "a", "multiEntry": false, "unique": true}]},
          {"name": "times", "autoIncrement": true, "indexes": [], "records": [{"key": 1, "valueEncoded": {"d": "2026-01-02T00:00:00.000Z"}}]}]},
        {"name": "odd", "version": 1, "stores": [{"name": "s", "indexes": [], "records": [{"key": 1, "valueEncoded": {"r": {}}}]}]}]}]}"#;

    #[test]
    fn a_file_survives_the_way_in_and_out_and_what_cannot_is_named() {
        let (state, omissions) = read(&format!("\u{feff}{}", FILE.replace('\n', "\r\n"))).unwrap();
        assert!(
            matches!(&omissions[..], [cookie, database] if cookie.starts_with("1 partitioned") && database.starts_with("Database 2"))
        );
        assert_eq!(state.cookies[0].expires, None);
        assert_eq!(state.sites[0].local_storage.as_ref().unwrap().expose(), r#"[["packed","\ud83d!"]]"#);
        assert!(state.sites[0].databases["auth"].expose().contains(r#"[["number","1"],["Date",1767312000000]]"#));
        let (text, omissions) = write(&state);
        assert_eq!(read(text.expose()), Ok((state, omissions)));
    }

    #[test]
    fn another_file_is_refused_with_the_cause_and_none_of_its_values() {
        for (text, cause) in [
            ("", "not valid JSON"),
            (&FILE[..80], "not valid JSON at line 2"),
            (r#"{"name": "canary"}"#, "neither"),
            (r#"{"cookies": "canary"}"#, "`cookies` lacks a field or is of the wrong kind"),
            (r#"{"cookies": [{"name": "a", "value": "canary"}]}"#, "`cookies[0]`"),
            (r#"{"cookies": []} {"cookies": []}"#, "more follows"),
            (r#"{"origins": [{"origin": "https://a.test", "localStorage": [{"name": "a", "value": {}}]}]}"#, "strings"),
        ] {
            let refusal = read(text).unwrap_err().to_string();
            assert!(refusal.contains(cause) && !refusal.contains("canary"), "{refusal}");
        }
    }
}
