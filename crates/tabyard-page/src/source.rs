//! The JavaScript, as text that a browser can evaluate.
//!
//! The files are ES modules, so that linters and type checkers follow them. Joining them needs no
//! build step because their top-level names are unique.

use std::sync::LazyLock;

use crate::bundle;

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
            "checked",
            "generated",
            "grid",
            "beside",
            "names",
            "guesses",
            "branches",
            "states",
            "facts",
            "readings",
            "changes",
            "figures",
            "tickers",
            "scopes",
            "records",
            "quote",
            "insertions",
            "handles",
            "redraws",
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
            "item-names",
            "unspoken",
            "walk",
            "look-alikes",
            "snapshot",
            "query",
            "similar",
            "aim",
            "unreachable",
            "view",
            "line-diff",
            "view-diff",
            "clocks",
            "condense",
            "entries",
            "mutations",
            "focus-moves",
            "observation",
            "setting",
            "gesture",
            "entered",
            "clipboard",
            "fields",
            "requests",
            "drafts",
            "packing",
            "scene",
            "pickers",
            "calendars",
            "persons-keys",
            "description",
            "candidates",
            "databases",
            "storage",
            "sections",
            "steps",
            "commit",
            "secrets",
            "exposure",
            "blind",
            "chips",
            "choices",
            "parts",
            "files",
            "links",
            "download-bursts",
            "main-content",
            "markdown",
            "cards",
            "claims",
            "collection",
            "extraction",
            "markup",
            "annotate",
            "mask",
            "shortcuts",
            "vitals",
            "page-tools",
            "main",
        ];
        // In a strict block, a name that two modules declare is a syntax error rather than a surprise.
        format!("(() => {{ 'use strict'; {{\n{}\nreturn library; }} }})()", bundle(&modules))
    });
    &SOURCE
}

/// Declares `native`, through which a script reads a form or a document whose named elements hide its members.
pub fn natives_source() -> &'static str {
    static SOURCE: LazyLock<String> = LazyLock::new(|| bundle(&modules!["natives"]));
    &SOURCE
}

/// An expression whose value is a function that takes a [`WorkStep`](crate::WorkStep). It runs in the page's own world.
pub fn work_watch_source() -> &'static str {
    static SOURCE: LazyLock<String> = LazyLock::new(|| {
        format!(
            "(() => {{ 'use strict';\n{}\nreturn watchWork; }})()",
            bundle(&modules!["natives", "file-pickers", "work-watch"])
        )
    });
    &SOURCE
}

/// An expression for the page's own world and the console's API. It is `false` if nothing listens for keys there.
pub fn key_listeners_source() -> &'static str {
    static SOURCE: LazyLock<String> =
        LazyLock::new(|| format!("(() => {{\n{}\nreturn hearsKeys; }})()(getEventListeners)", hears_keys_source()));
    &SOURCE
}

/// Declares `native` and `hearsKeys`, which takes a function like the console's `getEventListeners`.
pub fn hears_keys_source() -> &'static str {
    static SOURCE: LazyLock<String> = LazyLock::new(|| bundle(&modules!["natives", "key-listeners"]));
    &SOURCE
}

/// A function that turns a script's value into plain data. It runs in the page's own world.
pub fn plain_value_source() -> &'static str {
    static SOURCE: LazyLock<String> = LazyLock::new(|| bundle(&modules!["plain-value"]));
    &SOURCE
}

/// A function that turns the page's dialogs into requests. It runs in the page's own world.
pub fn dialog_bridge_source() -> &'static str {
    static SOURCE: LazyLock<String> = LazyLock::new(|| bundle(&modules!["dialog-bridge"]));
    &SOURCE
}
