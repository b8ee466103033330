//! Leaving the page library with the browser, so that it travels once for a tab and not for each of its pages.

use serde_json::json;

use crate::cdp::Channel;
use crate::realm::world_name;

/// An element's id could shadow a name, but not a symbol.
const PLACE: &str = "self[Symbol.for('tabyard')]";

/// A page that comes back from the cache must get the instance that knows its sensitive fields.
const INSTANCE: &str = "self[Symbol.for('tabyard instance')]";

/// Puts the library, not yet run, into the isolated world of each later document of the top frame.
///
/// The browser does so in every frame of that process, at half a millisecond each. It also frees such a world's
/// requests from the page's origin, so the library must fetch nothing there but the page's own `blob:` URLs.
pub(super) fn register(channel: &Channel, top_frame: &str) {
    let source = format!("{PLACE} = () => {}", tabyard_page::library_source());
    let script = json!({ "source": source, "worldName": world_name(top_frame) });
    channel.post("Page.addScriptToEvaluateOnNewDocument", script);
}

/// An expression for the document's instance of the library, or `undefined` in a document older than the preload script.
pub(super) fn take() -> String {
    format!("{INSTANCE} ??= {PLACE}?.()")
}

/// The same for any document, with the library's source in it.
pub(super) fn load() -> String {
    format!("{INSTANCE} ??= {}", tabyard_page::library_source())
}
