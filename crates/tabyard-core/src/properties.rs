//! Properties of the pure logic, over inputs from a fixed seed.

use std::path::{Component, Path};

use base64::Engine;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::action::{File, Key, KeyChord, Modifier};
use crate::policy::{Origin, displayed_url, parse_url};
use crate::{Config, Named, Policy, Provenance, Ref, Selector, SessionSecrets};

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// Text made of these pieces, which reaches more of a parser than random characters do.
fn made_of(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces), 0..6).prop_map(|pieces| pieces.concat())
}

fn key() -> impl Strategy<Value = Key> {
    let names = select(&["Enter", "NumpadEnter", "Numpad7", "NumpadAdd", "ShiftRight", "F12", "Space", "Tab"]);
    prop_oneof![any::<char>().prop_map(Key::for_char), names.prop_map(|name| name.parse().unwrap())]
}

fn knowing(secret: &str) -> SessionSecrets {
    let secrets = SessionSecrets::default();
    secrets.add(&secret.into(), Provenance::Filled);
    secrets
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_spelling_of_a_ref_names_it(number: u64, mark in select(&["", "@", "ref="]), space in "[ \t\n]{0,2}") {
        let selector = Selector::Ref(Ref::new(number));
        prop_assert_eq!(selector.to_string().parse(), Ok(selector.clone()));
        prop_assert_eq!(format!("{space}{mark}e{number}{space}").parse(), Ok(selector));
    }

    #[test]
    fn quoted_text_is_taken_as_it_is(text in r"\PC{0,10}\w\PC{0,10}") {
        prop_assert_eq!(format!("text=\"{text}\"").parse(), Ok(Selector::Text(text)));
    }

    #[test]
    fn no_selector_is_blank(text in made_of(&["text=", "css=", "ref=", "@", "e", "5", "'", "\"", " ", "é"])) {
        if let Ok(Selector::Css(body) | Selector::Text(body)) = text.parse() {
            prop_assert!(!body.trim().is_empty());
        }
    }

    /// A chord crosses a controller's connection as its text.
    #[test]
    fn a_chord_survives_its_own_text(key in key(), held in prop::sample::subsequence(Modifier::ALL, 0..3)) {
        let mut chord = KeyChord::from(key);
        chord.modifiers = held;
        let read: KeyChord = chord.to_string().parse()?;
        prop_assert_eq!((&read.modifiers, &read.key.code), (&chord.modifiers, &chord.key.code));
        prop_assert_eq!(read.to_string().parse(), Ok(read));
    }

    #[test]
    fn a_filled_secret_is_removed_in_each_encoding(secret in r"[a-z]\PC{5,12}[a-z]", around in "[ é東(]{0,3}") {
        let json = serde_json::json!(secret).to_string();
        let encodings = [
            secret.clone(),
            json[1..json.len() - 1].to_owned(),
            url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(&secret),
        ];
        let secrets = knowing(&secret);
        for encoded in encodings {
            let cleaned = secrets.cleaned(&format!("{around}{encoded}{around}"));
            prop_assert_eq!(cleaned, format!("{around}[redacted]{around}"), "{}", encoded);
        }
    }

    #[test]
    fn text_without_the_secret_is_left_as_it_is(text in r"\PC{0,60}") {
        prop_assert_eq!(knowing("plum-canary").cleaned(&text), text);
    }

    #[test]
    fn a_safe_name_is_one_visible_component(
        name in made_of(&["a", ".", "..", "/", "\\", " ", ":", "\n", "\0", "con", "1", "é"]),
    ) {
        let safe = |name: &str| File::new(name.to_owned(), Vec::new().into()).safe_name();
        let name = safe(&name);
        prop_assert!(matches!(Path::new(&name).components().collect::<Vec<_>>()[..], [Component::Normal(_)]));
        prop_assert!(!name.starts_with('.') && !name.ends_with(['.', ' ']) && !name.contains(['\\', ':', '\0']));
        prop_assert_eq!(safe(&name), name);
    }

    #[test]
    fn an_allowed_path_is_inside_the_project_and_not_hidden(
        path in made_of(&["a/", "../", "./", "/", "project/", ".git/", ".env", "id_rsa", "b"]),
    ) {
        let project = std::path::absolute("no-such-folder/project")?;
        let policy = Policy::from_config(&Config::new())?.in_folder(project);
        if let Ok(real) = policy.check_path(Path::new(&path)) {
            let inside = real.strip_prefix(policy.project_folder()?.path)?;
            prop_assert!(inside.iter().all(|name| !name.to_string_lossy().starts_with('.')));
            prop_assert!(!inside.ends_with("id_rsa"));
        }
    }

    #[test]
    fn an_address_reads_the_same_again_and_shows_no_password(
        scheme in select(&["", "http://", "HTTPS://", "http://ada:canary@"]),
        host in select(&["localhost", "Shop.test", "bücher.test.", "127.1", "[::1]", "router.lan"]),
        rest in made_of(&[":80", ":443", "/", "..", "?", "#", " a", "%", "é"]),
    ) {
        let text = format!("{scheme}{host}{rest}");
        if let Ok(url) = parse_url(&text) {
            prop_assert!(!displayed_url(url.as_str()).contains("canary"));
            prop_assert_eq!(parse_url(url.as_str()), Ok(url));
        }
        if let Ok(origin) = text.parse::<Origin>() {
            prop_assert_eq!(origin.as_str().parse(), Ok(origin));
        }
    }
}
