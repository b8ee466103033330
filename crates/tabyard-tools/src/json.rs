//! Reading a caller's JSON, with errors that name the cause.

use serde_json::Value;
use tabyard_core::{Error, Result};

/// Parses JSON that a caller has sent. The error starts with `what` and quotes nothing of the input, which may hold
/// a secret. `syntax_hint` is its next step if the JSON is merely malformed.
pub fn read_json(what: &str, bytes: &[u8], syntax_hint: &str) -> Result<Value> {
    let refusal = |cause: &str, hint| Error::invalid(format!("{what} cannot be read as JSON: {cause}"), hint);
    let text = str::from_utf8(bytes)
        .map_err(|error| refusal(&format!("byte {} is not valid UTF-8", error.valid_up_to() + 1), "Send UTF-8"))?;
    // serde_json tells these causes apart only in its words.
    serde_json::from_str(text).map_err(|error| match error.to_string() {
        words if words.contains("recursion limit") => {
            refusal("it is nested too deep, past the limit of 127 levels", "Send flatter data")
        }
        words if words.contains("hex escape") => refusal(
            &format!("it has half of a character such as an emoji (a lone surrogate) at column {}", error.column()),
            "Send the whole character, or leave it out",
        ),
        words => refusal(&words, syntax_hint),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cause_is_named_and_nothing_is_quoted() {
        let nested = |depth| "[".repeat(depth) + r#""canary \ud83d\ude00""# + &"]".repeat(depth);
        assert!(read_json("It", nested(127).as_bytes(), "").is_ok());
        for (json, cause) in [
            (nested(128).as_bytes(), "nested too deep"),
            (br#""canary \ud83d""#, "lone surrogate"),
            (br#""canary \ud83d\n""#, "lone surrogate"),
            (br#""canary \ud83d\ud83d""#, "lone surrogate"),
            (br#"{"\ude00 canary": 1}"#, "lone surrogate"),
            (b"\"canary \xe9\"", "byte 9 is not valid UTF-8"),
            (br#"["canary", 1e999]"#, "number out of range"),
            (br#"["canary", "#, "EOF"),
        ] {
            let refusal = read_json("It", json, "Correct it").unwrap_err().to_string();
            assert!(refusal.contains(cause) && !refusal.contains("canary"), "{refusal}");
        }
    }
}
