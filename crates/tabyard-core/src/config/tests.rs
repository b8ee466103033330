use std::time::Duration;

use super::*;
use crate::{DialogPolicy, Secret};

static IDLE_TIMEOUT: Setting<Duration> = Setting::new("idle_timeout", "");
static DIALOG_POLICY: Setting<DialogPolicy> = Setting::new("dialog_policy", "");
static HEADED: Setting<bool> = Setting::new("acme.headed", "").env(&["TABYARD_HEADED", "ACME_HEADED"]);
static HEADERS: Setting<BTreeMap<String, Secret>> = Setting::new("acme.headers", "").env(&["ACME_HEADERS"]);

fn known() -> [&'static Declaration; 5] {
    [
        PROVIDER.declaration(),
        IDLE_TIMEOUT.declaration(),
        DIALOG_POLICY.declaration(),
        HEADED.declaration(),
        HEADERS.declaration(),
    ]
}

fn load(file: &str, variables: &[(&str, &str)]) -> Result<Config> {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("config.toml"), file).unwrap();
    let variables = variables.iter().copied().chain([(HOME_VARIABLE, home.path().to_str().unwrap())]);
    let config = Config::from_variables(variables.map(|(name, value)| (name.to_owned(), value.to_owned())))?;
    config.check(&known(), &["other"]).map(|()| config)
}

#[test]
fn explicit_beats_environment_beats_file_beats_default() {
    let provider = |config: Config| config.require(&PROVIDER).unwrap();
    let file = "provider = 'file'";
    assert_eq!(provider(load("", &[]).unwrap()), "auto");
    assert_eq!(provider(load(file, &[("TABYARD_PROVIDER", " ")]).unwrap()), "file");
    assert_eq!(provider(load(file, &[("TABYARD_PROVIDER", "env")]).unwrap()), "env");
    assert_eq!(provider(load(file, &[("TABYARD_PROVIDER", "env")]).unwrap().set("provider", "flag")), "flag");
}

#[test]
fn a_version_1_file_opens_as_editors_save_it() {
    let file = "version = 1\nidle_timeout = 1.5\n[acme]\nheaded = true\n[acme.headers]\nA = 'b'\n[other]\nx = 1\n";
    for file in [file.to_owned(), format!("\u{feff}{}", file.replace('\n', "\r\n"))] {
        let config = load(&file, &[]).unwrap();
        assert_eq!(config.require(&IDLE_TIMEOUT), Ok(Duration::from_millis(1500)));
        assert_eq!(config.require(&HEADED), Ok(true));
        assert_eq!(config.require(&HEADERS).unwrap()["A"].expose(), "b");
    }
}

#[test]
fn values_are_read_as_people_write_them() {
    static FOLDER: Setting<PathBuf> = Setting::new("acme.folder", "");

    for (spellings, meaning) in [(["1", "TRUE", " Yes ", "oN"], true), (["0", "False", "no\r", "OFF"], false)] {
        for text in spellings {
            assert_eq!(load("", &[("ACME_HEADED", text)]).unwrap().require(&HEADED), Ok(meaning), "{text:?}");
            for file in [format!("acme.headed = {text:?}"), format!("[acme]\r\nheaded={} # a = b", text.trim())] {
                assert_eq!(load(&file, &[]).unwrap().require(&HEADED), Ok(meaning), "{file}");
            }
        }
    }
    let config =
        load("version = '1'\nacme.headed = 1\nidle_timeout = ' 90 '\ndialog_policy = ' Auto-Accept '", &[]).unwrap();
    assert_eq!((config.require(&HEADED), config.require(&IDLE_TIMEOUT)), (Ok(true), Ok(Duration::from_secs(90))));
    assert_eq!(config.require(&DIALOG_POLICY), Ok(DialogPolicy::AutoAccept));
    for (text, below_home) in [("~", ""), (" ~/a b/ ", "a b"), ("~/a//", "a")] {
        assert_eq!(
            Config::new().set("acme.folder", text).get(&FOLDER),
            Ok(std::env::home_dir().map(|home| home.join(below_home)))
        );
    }
}

#[test]
fn mistakes_name_their_place_and_the_nearest_right_word() {
    for (file, variable, words) in [
        ("provder = 'x'", ("", ""), "config.toml is not a setting. Did you mean `provider`?"),
        ("headed = true", ("", ""), "Did you mean `acme.headed`?"),
        ("[acme]\nheeded = true", ("", ""), "Did you mean `acme.headed`?"),
        ("dialog_policy = 'auto_acept'", ("", ""), "cannot be \"auto_acept\". Did you mean `auto_accept`?"),
        ("idle_timeout = -1", ("", ""), "cannot be -1. Give seconds"),
        ("\nprovider = local", ("", ""), "not valid TOML at line 2"),
        (r#"provider = "C:\Users\ada""#, ("", ""), "Put a Windows path in single quotes"),
        ("version = 2", ("", ""), "reads version 1. Upgrade tabyard"),
        ("", ("TABYARD_HEADED", "maybe"), "TABYARD_HEADED cannot be \"maybe\". Give true or false."),
        ("", ("TABYARD_PROVIDR", "local"), "Did you mean TABYARD_PROVIDER?"),
    ] {
        let error = load(file, &[variable]).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn secrets_stay_out_of_errors_and_debug() {
    for error in [load("", &[("ACME_HEADERS", "hunter2")]), load("[acme]\nheaders = { A = hunter2 }", &[])] {
        assert!(!error.unwrap_err().to_string().contains("hunter2"));
    }
    let config = load("[acme.headers]\nA = 'hunter2'", &[("ACME_HEADERS", r#"{"B": "hunter3"}"#)]).unwrap();
    assert!(!format!("{config:?}").contains("hunter"));
    assert_eq!(config.secrets(&known()), ["hunter3".into(), "hunter2".into()]);
}

#[test]
fn values_without_effect_are_pointed_out() {
    let config =
        load("", &[("TABYARD_HEADED", "ON"), ("ACME_HEADED", "0"), ("TABYARD_BIN", "x"), ("TABYARD_HEADLESS", "1")])
            .unwrap();
    assert_eq!(config.require(&HEADED), Ok(true));
    assert_eq!(
        config.ineffective(&known()),
        [
            "ACME_HEADED is shadowed by TABYARD_HEADED.",
            "TABYARD_BIN is set, but this build does not read it.",
            "TABYARD_HEADLESS is set, but this build does not read it. Did you mean TABYARD_HEADED?"
        ]
    );
}
