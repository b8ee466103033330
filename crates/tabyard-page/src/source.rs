//! The JavaScript, as text that a browser can evaluate.
//!
//! The files are ES modules, so that linters and type checkers follow them. Joining them needs no
//! build step because their top-level names are unique.

use std::sync::LazyLock;

macro_rules! modules {
    ($($name:literal),+ $(,)?) => {
        [$(include_str!(concat!("../js/", $name, ".js"))),+]
    };
}

/// An expression whose value is a new instance of the library. It defines no global.
pub fn library_source() -> &'static str {
    static SOURCE: LazyLock<String> = LazyLock::new(|| {
        let modules = modules![
            "natives",
            "refusal",
            "image-map",
            "dom",
            "document-kind",
            "notation",
            "timing",
            "rows",
            "sensitive",
            "roles",
            "names",
            "facts",
            "changes",
            "figures",
            "tickers",
            "scopes",
            "records",
            "quote",
            "handles",
            "own-effects",
            "actions",
            "ref-checks",
            "unseen",
            "delegation",
            "editors",
            "targets",
            "validation",
            "geometry",
            "modal",
            "outline",
            "scroll",
            "snapshot",
            "query",
            "aim",
            "gesture",
            "entered",
            "clipboard",
            "fields",
            "requests",
            "drafts",
            "storage",
            "sections",
            "secrets",
            "exposure",
            "blind",
            "choices",
            "parts",
            "files",
            "links",
            "download-bursts",
            "markdown",
            "markup",
            "annotate",
            "mask",
            "main",
        ];
        // In a strict block, a name that two modules declare is a syntax error rather than a surprise.
        format!("(() => {{ 'use strict'; {{\n{}\nreturn library; }} }})()", join(&modules))
    });
    &SOURCE
}

/// Declares `native`, through which a script reads a form or a document whose named elements hide its members.
pub fn natives_source() -> &'static str {
    static SOURCE: LazyLock<String> = LazyLock::new(|| join(&modules!["natives"]));
    &SOURCE
}

/// A function that turns a script's value into plain data. It runs in the page's own world.
pub fn plain_value_source() -> &'static str {
    static SOURCE: LazyLock<String> = LazyLock::new(|| join(&modules!["plain-value"]));
    &SOURCE
}

/// A function that turns the page's dialogs into requests. It runs in the page's own world.
pub fn dialog_bridge_source() -> &'static str {
    static SOURCE: LazyLock<String> = LazyLock::new(|| join(&modules!["dialog-bridge"]));
    &SOURCE
}

/// The modules' code, without module syntax and the comments that every page would pay to parse.
fn join(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines()).map(str::trim);
    let is_comment = |line: &str| {
        line.starts_with("//")
            || line.starts_with('*')
            || line == "/**"
            || (line.starts_with("/**") && line.ends_with("*/"))
    };
    let mut is_importing = false;
    let code = lines.filter(|line| {
        let is_import = is_importing || line.starts_with("import ");
        is_importing = is_import && !line.ends_with(';');
        !(is_import || line.is_empty() || is_comment(line))
    });
    in_ascii(&code.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n"))
}

/// One other character would have the browser carry all of the code at two bytes each.
fn in_ascii(code: &str) -> String {
    let mut ascii = String::with_capacity(code.len());
    for unit in code.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
            _ => ascii += &format!("\\u{unit:04x}"),
        }
    }
    ascii
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_characters_become_escapes() {
        assert_eq!(in_ascii("'é東😀'\n"), concat!(r"'\u00e9\u6771\ud83d\ude00'", "\n"));
        assert!(library_source().is_ascii());
    }
}
