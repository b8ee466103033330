//! The authorities that the browser trusts beside the system's, and the sites that it shows a client certificate.
//!
//! No switch does either safely, so both go into the profile's preferences, which the headless shell does not read.

use std::path::Path;

use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use serde_json::{Value, json};
use tabyard_core::action::Bytes;
use tabyard_core::policy::Origin;
use tabyard_core::{Config, Error, Result};

use crate::config::{CA_FILE, CLIENT_CERTIFICATE_ORIGINS};

const AUTHORITIES: &[&str] = &["certificates", "ca_certificates"];
const CLIENT_CERTIFICATES: &[&str] = &["profile", "content_settings", "exceptions", "auto_select_certificate"];

#[derive(Debug, Clone)]
pub(crate) struct Certificates {
    authorities: Vec<Bytes>,
    client_origins: Vec<Origin>,
}

impl Certificates {
    pub(crate) fn read(config: &Config) -> Result<Self> {
        Ok(Self {
            authorities: config.get(&CA_FILE)?.map(|path| read_authorities(&path)).transpose()?.unwrap_or_default(),
            client_origins: config.get(&CLIENT_CERTIFICATE_ORIGINS)?.unwrap_or_default(),
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.authorities.is_empty() && self.client_origins.is_empty()
    }

    /// Makes the profile's preferences say this. A kept profile so loses what an earlier run has put there.
    pub(crate) fn write_to(&self, profile: &Path) -> std::io::Result<()> {
        let path = profile.join("Preferences");
        let before = std::fs::read(&path).ok().and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or(json!({}));
        let mut preferences: Value = before.clone();
        let any_certificate = |origin: &Origin| {
            // Without a port, the pattern would cover them all.
            let has_port = origin.as_str().rsplit(':').next().is_some_and(|port| port.parse::<u16>().is_ok());
            (format!("{origin}{},*", if has_port { "" } else { ":443" }), json!({ "setting": { "filters": [{}] } }))
        };
        set(&mut preferences, AUTHORITIES, (!self.authorities.is_empty()).then(|| json!(self.authorities)));
        let origins = Value::Object(self.client_origins.iter().map(any_certificate).collect());
        set(&mut preferences, CLIENT_CERTIFICATES, (!self.client_origins.is_empty()).then_some(origins));
        if preferences == before { Ok(()) } else { std::fs::write(path, preferences.to_string()) }
    }
}

fn set(table: &mut Value, keys: &[&str], value: Option<Value>) {
    match (table.as_object_mut(), keys, value) {
        (Some(table), [key], Some(value)) => drop(table.insert((*key).to_owned(), value)),
        // The browser itself writes an empty table there.
        (Some(table), [key], None) => table.retain(|known, value| known != key || *value == json!({})),
        (Some(table), [key, rest @ ..], value) if value.is_some() || table.contains_key(*key) => {
            set(table.entry(*key).or_insert(json!({})), rest, value);
        }
        _ => {}
    }
}

fn read_authorities(path: &Path) -> Result<Vec<Bytes>> {
    let refusal = |why: &dyn std::fmt::Display| {
        let hint = "Give a UTF-8 file with a BEGIN CERTIFICATE line. `openssl x509 -inform der` converts a binary one";
        Error::invalid(format!("`local.ca_file` names {}, which {why}", path.display()), hint)
    };
    let text = std::fs::read_to_string(path).map_err(|error| refusal(&format_args!("cannot be read: {error}")))?;
    let certificates = CertificateDer::pem_slice_iter(text.trim_start_matches('\u{feff}').as_bytes());
    match certificates.map(|read| read.map(|der| der.to_vec().into())).collect::<Result<Vec<_>, _>>() {
        Ok(found) if found.is_empty() => Err(refusal(&"holds no certificate")),
        read => read.map_err(|error| refusal(&format_args!("is not valid PEM: {error}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_profile_trusts_only_what_the_present_settings_name() {
        let folder = tempfile::tempdir().unwrap();
        let (pem, preferences) = (folder.path().join("ca.pem"), folder.path().join("Preferences"));
        std::fs::write(&pem, "\u{feff}-----BEGIN CERTIFICATE-----\r\nAQID\r\n-----END CERTIFICATE-----\r\n").unwrap();
        std::fs::write(&preferences, r#"{"kept":1}"#).unwrap();
        let written = |config: Config| {
            Certificates::read(&config).unwrap().write_to(folder.path()).unwrap();
            std::fs::read_to_string(&preferences).unwrap()
        };
        let both = Config::new().set("local.ca_file", pem.to_str()).set("local.client_certificate_origins", "a.test");
        let text = written(both);
        assert!(text.contains(r#""ca_certificates":["AQID"]"#) && text.contains("https://a.test:443,*"), "{text}");
        let text = written(Config::new());
        assert!(text.contains(r#""kept":1"#) && !text.contains("AQID") && !text.contains("a.test"), "{text}");
    }
}
