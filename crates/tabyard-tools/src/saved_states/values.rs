//! An IndexedDB value in Playwright's encoding, and as the page library packs it: a kind and its contents.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Value, json};

/// Playwright's word for each kind of typed array.
const VIEWS: [(&str, &str); 11] = [
    ("i8", "Int8Array"),
    ("ui8", "Uint8Array"),
    ("ui8c", "Uint8ClampedArray"),
    ("i16", "Int16Array"),
    ("ui16", "Uint16Array"),
    ("i32", "Int32Array"),
    ("ui32", "Uint32Array"),
    ("f32", "Float32Array"),
    ("f64", "Float64Array"),
    ("bi64", "BigInt64Array"),
    ("bui64", "BigUint64Array"),
];
/// References could make a short value unfold into a huge one.
const MOST_REPEATED: usize = 10_000;

/// Packs a value that is plain JSON.
pub(super) fn pack_plain(value: &Value) -> Value {
    match value {
        Value::Null => json!(["null", null]),
        Value::Bool(_) => json!(["boolean", value]),
        Value::Number(number) => json!(["number", number.to_string()]),
        Value::String(_) => json!(["string", value]),
        Value::Array(items) => packed("Array", items.iter().map(pack_plain).collect()),
        Value::Object(fields) => {
            let entry = |(name, value): (&String, _)| packed("Array", vec![json!(["string", name]), pack_plain(value)]);
            packed("Object", fields.iter().map(entry).collect())
        }
    }
}

fn packed(kind: &str, items: Vec<Value>) -> Value {
    Value::Array(vec![kind.into(), items.into()])
}

/// Reads one encoded value, in which a collection that occurs again is a reference to its number.
#[derive(Default)]
pub(super) struct Decoder<'a> {
    /// Those that have been read to their end.
    finished: HashMap<u64, &'a Value>,
    begun: u64,
    is_repeating: bool,
    repeated: usize,
}

impl<'a> Decoder<'a> {
    /// `None` for what cannot be packed, such as a regular expression or a value that holds itself.
    pub(super) fn pack(&mut self, encoded: &'a Value) -> Option<Value> {
        self.repeated += usize::from(self.is_repeating);
        (self.repeated <= MOST_REPEATED).then_some(())?;
        let fields = match encoded {
            Value::Array(_) => return self.pack_collection(encoded),
            Value::Object(fields) => fields,
            plain => return Some(pack_plain(plain)),
        };
        let (tag, contents) = fields.iter().find(|(tag, _)| *tag != "id")?;
        Some(match (tag.as_str(), contents.as_str()) {
            ("v", Some(kind @ ("null" | "undefined"))) => json!([kind, null]),
            ("v", Some(number)) => json!(["number", number]),
            ("bi", Some(digits)) => json!(["bigint", digits]),
            ("d", Some(date)) => json!(["Date", date.parse::<Timestamp>().ok()?.as_millisecond()]),
            ("ab", _) => json!(["ArrayBuffer", contents["b"].as_str()?]),
            ("ta", _) => {
                json!(["view", [VIEWS.iter().find(|(word, _)| contents["k"] == *word)?.1, contents["b"].as_str()?]])
            }
            ("ref", _) => {
                let (earlier, was_repeating) = (*self.finished.get(&contents.as_u64()?)?, self.is_repeating);
                self.is_repeating = true;
                let again = self.pack(earlier)?;
                self.is_repeating = was_repeating;
                again
            }
            _ => self.pack_collection(encoded)?,
        })
    }

    /// Newer versions write `["a", …]`, and older ones `{"a": […], "id": 1}`.
    fn pack_collection(&mut self, encoded: &'a Value) -> Option<Value> {
        let (tag, items): (_, Vec<_>) = match encoded {
            Value::Array(list) => (list.first()?.as_str()?, list[1..].iter().collect()),
            _ if let Some(items) = encoded["a"].as_array() => ("a", items.iter().collect()),
            _ => ("o", encoded["o"].as_array()?.iter().flat_map(|entry| [&entry["k"], &entry["v"]]).collect()),
        };
        self.begun += u64::from(!self.is_repeating);
        let number = encoded["id"].as_u64().unwrap_or(self.begun);
        let items = items.into_iter().map(|item| self.pack(item)).collect::<Option<Vec<_>>>()?;
        if !self.is_repeating {
            self.finished.entry(number).or_insert(encoded);
        }
        let entries = |items: Vec<Value>| {
            let mut items = items.into_iter();
            std::iter::from_fn(|| Some(packed("Array", vec![items.next()?, items.next()?]))).collect()
        };
        match tag {
            "a" => Some(packed("Array", items)),
            "s" => Some(packed("Set", items)),
            "o" => Some(packed("Object", entries(items))),
            "m" => Some(packed("Map", entries(items))),
            _ => None,
        }
    }
}

/// `None` for what Playwright has no encoding for, such as a blob.
pub(super) fn encode(packed: &Value) -> Option<Value> {
    let (kind, contents) = (packed[0].as_str()?, &packed[1]);
    let items = || contents.as_array().into_iter().flatten();
    let tagged =
        |tag: &str, items: Vec<&Value>| [Some(tag.into())].into_iter().chain(items.into_iter().map(encode)).collect();
    Some(match kind {
        "string" | "boolean" => contents.clone(),
        "null" | "undefined" => json!({ "v": kind }),
        "number" => contents.as_str()?.parse().map_or_else(|_| json!({ "v": contents }), Value::Number),
        "bigint" => json!({ "bi": contents }),
        "Date" => json!({ "d": Timestamp::from_millisecond(contents.as_i64()?).ok()?.to_string() }),
        "ArrayBuffer" => json!({ "ab": { "b": contents } }),
        "view" => json!({ "ta": { "b": contents[1], "k": VIEWS.iter().find(|(_, name)| contents[0] == *name)?.0 } }),
        "Array" => return tagged("a", items().collect()),
        "Set" => return tagged("s", items().collect()),
        "Object" => return tagged("o", items().flat_map(|entry| [&entry[1][0], &entry[1][1]]).collect()),
        "Map" => return tagged("m", items().flat_map(|entry| [&entry[1][0], &entry[1][1]]).collect()),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn pack(encoded: &Value) -> Option<Value> {
        Decoder::default().pack(encoded)
    }

    #[test]
    fn both_encodings_of_a_collection_are_read_with_their_references() {
        let expected = Some(pack_plain(&json!({ "x": [1], "y": [1] })));
        assert_eq!(pack(&json!(["o", "x", ["a", 1], "y", { "ref": 2 }])), expected);
        let older =
            json!({ "o": [{ "k": "x", "v": { "a": [1], "id": 2 } }, { "k": "y", "v": { "ref": 2 } }], "id": 1 });
        assert_eq!(pack(&older), expected);
    }

    #[test]
    fn a_value_that_holds_itself_or_unfolds_without_end_is_refused() {
        assert_eq!(pack(&json!(["a", { "ref": 1 }])), None);
        let doubling = (2..60).map(|earlier| json!(["a", { "ref": earlier }, { "ref": earlier }]));
        assert_eq!(pack(&[json!("a"), json!(["a"])].into_iter().chain(doubling).collect()), None);
    }

    fn any_encoded() -> impl Strategy<Value = Value> {
        let special = [
            json!({ "v": "undefined" }),
            json!({ "v": "null" }),
            json!({ "v": "NaN" }),
            json!({ "bi": "12" }),
            json!({ "d": "2026-01-02T03:04:05.006Z" }),
            json!({ "ab": { "b": "AQI=" } }),
            json!({ "ta": { "b": "AQI=", "k": "ui16" } }),
        ];
        let leaf = prop_oneof![
            prop::sample::select(special.to_vec()),
            any::<i32>().prop_map(Value::from),
            ".{0,3}".prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 20, 3, |inner| {
            ("[asom]", prop::collection::vec(("[xyz]", inner), 0..3)).prop_map(|(tag, pairs)| {
                [tag.into()].into_iter().chain(pairs.into_iter().flat_map(|(key, value)| [key.into(), value])).collect()
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn packing_loses_nothing(encoded in any_encoded()) {
            prop_assert_eq!(pack(&encoded).and_then(|packed| encode(&packed)), Some(encoded));
        }
    }
}
