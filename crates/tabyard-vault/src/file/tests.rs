use std::fs;

use super::*;
use crate::{Kind, Part};

/// Written by the first release. It must open in every later one, so it is never made anew.
const VERSION_1: &[u8] = include_bytes!("version-1.vault");
const PASSPHRASE: &str = "correct horse";

fn copy_of(bytes: &[u8]) -> (tempfile::TempDir, FileStore) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("vault"), bytes).unwrap();
    let store = FileStore::at(folder.path().join("vault"));
    (folder, store)
}

fn login(username: &str, password: &str) -> Item {
    Item::login("example.com".parse().unwrap(), username.into(), password.into())
}

#[tokio::test]
async fn a_version_1_file_opens_whole() {
    let (_folder, store) = copy_of(VERSION_1);
    assert_eq!(store.lock().await, Ok(Lock::Locked));
    store.unlock(PASSPHRASE.into()).await.unwrap();
    let expected = serde_json::json!([
        { "handle": "example-com", "kind": "login", "label": "example.com",
          "origins": ["https://example.com", "https://sso.example.com"],
          "values": { "username": "ada", "password": " pä ss\"", "code": "GEZDGNBVGY3TQOJQ" } },
        { "handle": "visa", "kind": "card", "label": "Visa", "origins": ["https://shop.example"],
          "values": { "number": "4242424242424242", "expiry": "03/29", "securityCode": "737", "name": "Ada Byron" } },
        { "handle": "home", "kind": "address", "label": "Home", "origins": ["http://localhost:3000"],
          "values": { "name": "Ada Byron", "organization": "Engines", "street": "1 Loop Road", "street2": "Flat 2",
            "city": "Zürich", "region": "ZH", "postalCode": "8001", "country": "Switzerland",
            "email": "ada@example.test", "phone": "+41 00 000 00 00" } },
    ]);
    assert_eq!(serde_json::json!(store.items().await.unwrap()), expected);
}

#[tokio::test]
async fn each_failure_has_its_own_error_and_leaves_the_file() {
    let with = |at: usize, byte: u8| [&VERSION_1[..at], &[byte], &VERSION_1[at + 1..]].concat();
    for (bytes, passphrase, words) in [
        (VERSION_1.to_vec(), "wrong horse", "the passphrase is wrong"),
        (with(100, !VERSION_1[100]), PASSPHRASE, "is damaged"),
        (with(16, 0xff), PASSPHRASE, "is damaged"),
        (VERSION_1[..60].to_vec(), PASSPHRASE, "is damaged"),
        (Vec::new(), PASSPHRASE, "is damaged"),
        (with(15, 2), PASSPHRASE, "has the newer format 2"),
    ] {
        let (_folder, store) = copy_of(&bytes);
        lock(&store.opener).passphrase = Some(passphrase.into());
        let error = store.save(login("bob", "new")).await.unwrap_err();
        assert!(error.message().contains(words), "{error}");
        assert_eq!(fs::read(store.path()).unwrap(), bytes);
    }
}

#[tokio::test]
async fn adding_keeps_every_password_and_saving_updates_one() {
    let (_folder, store) = copy_of(VERSION_1);
    store.unlock(PASSPHRASE.into()).await.unwrap();
    assert!(store.unlock("wrong horse".into()).await.is_err());
    let added = store.add(vec![login("ada", " pä ss\""), login("ada", "other"), login("ada", "other")]).await.unwrap();
    assert_eq!((added.new[0].handle.as_str(), added.new.len(), added.known), ("example-com-2", 1, 2));

    assert_eq!(store.save(login("ada", "newer")).await.unwrap().handle, "example-com");
    let saved = store.get("example-com").await.unwrap().unwrap();
    assert_eq!(
        [saved.get(Part::Password), saved.get(Part::Code)],
        [Some(&"newer".into()), Some(&"GEZDGNBVGY3TQOJQ".into())]
    );
    let mut renamed = login("ada", "newer");
    renamed.summary.label = "Work".into();
    assert_eq!(store.save(renamed).await.unwrap().label, "Work");
    assert_eq!(store.save(login("ada", "newest")).await.unwrap().label, "Work");
    assert_eq!(store.remove("visa").await.unwrap().kind, Kind::Card);
    assert_eq!(store.remove("visa").await.unwrap_err().code(), ErrorCode::NotFound);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&store.path().metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn a_handle_keeps_its_labels_letters_in_any_script() {
    let long = "東".repeat(50);
    for (label, handle) in
        [("Crédit Agricole", "crédit-agricole"), ("Сбер!", "сбер"), ("?", "login"), (&long, &long[..120])]
    {
        let mut item = login("ada", "pw");
        item.summary.label = label.to_owned();
        assert_eq!(Contents::default().save(item).handle, handle);
    }
}
