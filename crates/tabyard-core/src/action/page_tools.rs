//! The tools that a page offers through WebMCP.

use serde_json::{Map, Value};

use super::require_within;
use crate::Result;

record! {
    /// Lists the tools that a page offers, at most 100.
    pub struct ListPageTools {}
}

record! {
    /// A tool of a page's. All of it is the page's word, and untrusted.
    pub struct PageTool {
        /// Its name.
        name: String,
        /// What it says that it does.
        description: String,
        /// The JSON Schema of its input, as text.
        input_schema: String,
    }
}

record! {
    /// Calls one of a page's tools. It gives the tool's answer as a string, or `null` if there is none yet.
    pub struct CallPageTool {
        /// Its name.
        name: String,
    }
    with {
        /// Its input, of at most a million bytes as JSON.
        input: Map<String, Value> = Map::new(),
    }
}

impl CallPageTool {
    pub(super) fn validate(&self) -> Result<()> {
        require_within("The tool's name's length in bytes", self.name.len(), 1, 200)?;
        let length = serde_json::to_string(&self.input).map_or(0, |json| json.len());
        require_within("The input's length in bytes", length, 0, 1_000_000)
    }
}
