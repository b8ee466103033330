//! The adapter's own JavaScript, as text that Firefox can evaluate.

use std::sync::LazyLock;

use serde::Serialize;
use tabyard_page::bundle;

/// Calls a [`Hook`] with the key and its arguments. A document that began without the hooks gives `undefined`.
pub(crate) const CALL_HOOK: &str = "(key, step, ...args) => window.__tabyard?.(key, step, args)";

/// A step of `hooks.js`.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Hook {
    /// Takes closed roots that were just found. Gives the elements that take drops, those that listen for the pointer,
    /// closed roots, and the elements that may have one.
    TakeUnseen,
    HearsKeys,
    InterceptDrags,
    DragAt,
    EndDrag,
}

/// A function for each document's own world, which takes a channel. The modules get `native` with `hearsKeys`.
pub(crate) fn hooks(key: &str) -> String {
    let modules = bundle(&[
        include_str!("../js/wrapping.js"),
        include_str!("../js/listeners.js"),
        include_str!("../js/closed-roots.js"),
        include_str!("../js/announcements.js"),
        include_str!("../js/window-focus.js"),
        include_str!("../js/drags.js"),
        include_str!("../js/hooks.js"),
    ]);
    format!(
        "(channel) => {{ 'use strict';\n{}\n{modules}\ninstallHooks(channel, '{key}'); }}",
        tabyard_page::hears_keys_source()
    )
}

/// The function of this name in `commands.js`.
pub(crate) fn command(name: &'static str) -> String {
    static SOURCE: LazyLock<String> = LazyLock::new(|| bundle(&[include_str!("../js/commands.js")]));
    format!("(...args) => {{\n{}\nreturn {name}(...args); }}", *SOURCE)
}
