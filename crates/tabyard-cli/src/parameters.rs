//! What the tools' parameters mean, for people.
//!
//! A model pays for each word of a schema on every turn, so schemas describe only what a name does not tell it.

use serde_json::{Map, Value};

/// A tool's name without `browser_`, or `*` for any; a parameter; and its meaning.
const MEANINGS: &[(&str, &str, &str)] = &[
    ("agent", "action", "Starts a run, waits for its result, or ends it."),
    ("agent", "maxSteps", "The most steps that the model may take."),
    ("agent", "model", "Such as anthropic/NAME, in place of the one in the settings."),
    ("agent", "vars", "Values for the {{name}} places in the task."),
    ("analyze", "detail", "How closely the model looks at the picture."),
    ("analyze", "model", "The vision model, in place of the one in the settings."),
    ("analyze", "provider", "Which vision service to ask."),
    ("analyze", "responseFormat", "The form of the model's answer."),
    ("assert", "state", "The state that the element must be in."),
    ("assert", "timeoutMs", "How long to wait for it to hold. Default 5000."),
    ("back", "forward", "Goes forward instead."),
    ("batch", "steps", "The calls to make, in order."),
    ("clear_state", "clearCookies", "Whether to remove the cookies."),
    ("clear_state", "clearEvents", "Whether to forget the console's messages, errors and failed requests."),
    ("clear_state", "clearStorage", "Whether to empty what pages have stored."),
    ("cdp", "params", "The command's parameters."),
    ("dialog", "action", "The answer."),
    ("dialog", "promptText", "The text to give to a prompt."),
    ("emulate", "colorScheme", "What `prefers-color-scheme` reports."),
    ("emulate", "deniedPermissions", "Refuses these."),
    ("emulate", "network", "The speed of the connection."),
    ("emulate", "offline", "Cuts the page off from the network."),
    ("emulate", "reducedMotion", "What `prefers-reduced-motion` reports."),
    ("exec", "code", "Python."),
    ("execute", "code", "JavaScript."),
    ("extract", "timeoutMs", "How long it may read. Default: about 50 s."),
    ("fill_form", "fields", "A selector and a value for each: text, an option's label, or true or false for a box."),
    ("flow", "action", "Saves the steps so far, replays a file, or begins anew."),
    ("handoff", "reason", "What the person is asked to do."),
    ("handoff", "timeoutMs", "How long to wait. Default 45000."),
    ("mock", "headers", "The answer's headers."),
    ("mouse", "action", "What the mouse does."),
    ("navigate", "waitUntil", "The stage of loading to wait for."),
    ("page_tools", "input", "The arguments of the page's tool."),
    ("pdf", "landscape", "Turns the paper sideways."),
    ("requests", "id", "Shows this request in full."),
    ("resize", "height", "The viewport's height, in CSS pixels."),
    ("resize", "width", "The viewport's width, in CSS pixels."),
    ("select_option", "values", "Several options, for a control that takes more than one."),
    ("set_cookies", "cookies", "The cookies to set."),
    ("set_cookies", "domain", "The domain that it is for, unless `url` is given."),
    ("set_cookies", "httpOnly", "Hides it from the page's scripts."),
    ("set_cookies", "name", "The cookie's name."),
    ("set_cookies", "path", "The path that it is for."),
    ("set_cookies", "sameSite", "When requests from other sites carry it."),
    ("set_cookies", "secure", "Sends it over HTTPS only."),
    ("set_cookies", "url", "An address of the site that it is for."),
    ("set_cookies", "value", "The cookie's value."),
    (
        "snapshot",
        "maxNodes",
        "The most nodes to read. Default: a quarter of `maxChars`, and at least 4000; with `grep`, 50000.",
    ),
    ("state", "action", "What to do with the saved state."),
    ("tab_activate", "targetId", "The tab."),
    ("tab_close", "targetId", "The tab."),
    ("tab_open", "route", "On `hybrid`, which side opens the tab."),
    ("trace", "action", "Begins, writes or ends the recording."),
    ("type", "text", "The text to enter."),
    ("upload_file", "path", "A file in the project folder."),
    ("upload_file", "paths", "Several such files."),
    ("vault", "action", "What to do with the saved items."),
    ("vault", "handle", "The item, as `list` names it."),
    ("*", "annotate", "Draws the refs on the picture."),
    ("*", "arguments", "The tool's arguments."),
    ("*", "button", "The mouse button. Default: left."),
    ("*", "deltaX", "How far to the right, in CSS pixels."),
    ("*", "deltaY", "How far down, in CSS pixels."),
    ("*", "fullPage", "Takes the whole page, not only the viewport."),
    ("*", "includeImage", "Puts the picture in the reply."),
    ("*", "modifiers", "The keys to hold meanwhile."),
    ("*", "observe", "With false, the reply leaves out what changed."),
    ("*", "overwrite", "Replaces an existing file."),
    ("*", "path", "Where to save, in the project folder."),
    ("*", "selector", "A snapshot ref (@e5), CSS, or text=Sign in."),
    ("*", "sendToChannel", "Marks the file for the host to deliver."),
    ("*", "session", "The session's name."),
    ("*", "show", "A text or regular expression. The reply has the page's matching lines in place of what changed."),
    ("*", "targetId", "The tab. Default: the active one."),
    ("*", "timeoutMs", "How long it may take. For most tools, the default is 30000."),
    ("*", "tool", "The tool's name."),
    ("*", "type", "The picture's format."),
    ("*", "y", "The point's distance from the top, measured as `x` is."),
];

pub(crate) fn meaning<'a>(tool: &str, name: &str, schema: &'a Value) -> &'a str {
    let tool = tool.trim_start_matches("browser_");
    let listed = || MEANINGS.iter().find(|(owner, known, _)| *known == name && [tool, "*"].contains(owner));
    schema["description"].as_str().or_else(|| listed().map(|(_, _, meaning)| *meaning)).unwrap_or_default()
}

pub(crate) fn properties(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object["properties"].as_object().into_iter().flatten()
}

pub(crate) fn required(object: &Map<String, Value>) -> impl Iterator<Item = &str> {
    object.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

pub(crate) fn is_required(object: &Value, name: &str) -> bool {
    object.as_object().into_iter().flat_map(required).any(|each| each == name)
}

#[cfg(test)]
mod tests {
    use tabyard::tools::Toolbox;

    use super::*;

    fn assert_described(tool: &str, object: &Value) {
        for (name, schema) in properties(object) {
            assert_ne!(meaning(tool, name, schema), "", "{tool}: {name}");
            assert_described(tool, &schema["items"]);
        }
    }

    #[test]
    fn every_parameter_has_a_meaning() {
        Toolbox::catalogue().into_iter().for_each(|tool| assert_described(&tool.name, &tool.input_schema.into()));
    }
}
