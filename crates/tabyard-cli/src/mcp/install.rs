//! `tabyard mcp install`: one entry in a client's settings, and no other change there.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use tabyard::{Error, ErrorCode, Registry, Result};
use toml_edit::{Array, DocumentMut, Item, Table};

use crate::clients::Client;
use crate::output::{has_only_crlf, replace_text};

const NAME: &str = "tabyard";
const BYTE_ORDER_MARK: &str = "\u{feff}";
/// What a browser needs of the environment, beside the settings' own variables.
const SYSTEM_VARIABLES: [&str; 7] = [
    "TABYARD_HOME",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
];
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Options {
    client: Client,
    /// Write the settings of the project in the working folder, and not your own
    #[arg(long)]
    project: bool,
}

pub(super) fn run(&Options { client, project }: &Options) -> Result<String> {
    let path = if project { client.project_settings()? } else { client.user_settings()? };
    // A desktop client has not the shell's PATH, and a project's file is shared with people whose paths differ.
    let command = if project { NAME.to_owned() } else { own_path()? };
    let unusable = |why: String| {
        Error::invalid(
            format!("{} cannot be changed, and is as it was: {why}", path.display()),
            "Correct it, and run this again",
        )
    };
    let before = match std::fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| unusable(error.to_string()))?,
    };
    let (mark, text) = before.split_at(if before.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
    let after = match client {
        Client::Codex => with_toml_entry(text, &command),
        _ => with_json_entry(text, client, &command),
    };
    let after = after.map_err(unusable)?;
    if after.lines().eq(text.lines()) {
        return Ok(format!("{} has the entry already.", path.display()));
    }
    replace_text(&path, format!("{mark}{after}"), has_only_crlf(text))
        .map_err(|error| Error::disk("write the client's settings", &path.display().to_string(), &error))?;
    Ok(format!(
        "Wrote the entry to {}. Restart the client to use it.\n\
        A client may not pass on your shell's variables, so keep tabyard's settings in its config.toml.",
        path.display()
    ))
}

/// A link on the PATH outlasts an upgrade, and the file that it leads to may not.
fn own_path() -> Result<String> {
    let own = std::env::current_exe().map_err(|error| Error::disk("find this program", "it", &error))?;
    let is_own = |path: &PathBuf| path.is_absolute() && path.canonicalize().ok() == own.canonicalize().ok();
    let folders = Vec::from_iter(std::env::var_os("PATH").iter().flat_map(std::env::split_paths));
    let on_path = folders.iter().map(|folder| folder.join(own.file_name().unwrap_or_default())).find(is_own);
    Path::to_str(on_path.as_ref().unwrap_or(&own)).map(str::to_owned).ok_or_else(|| {
        Error::new(ErrorCode::Unsupported, "This program's path is not Unicode", "Move it to another folder")
    })
}

/// An entry that runs tabyard already keeps its arguments and its environment.
fn with_json_entry(text: &str, client: Client, command: &str) -> Result<String, String> {
    let root = CstRootNode::parse(text, &JSON_WITH_COMMENTS).map_err(|error| error.to_string())?;
    let member = |object: CstObject, name: &str| {
        // A client would read the last, and this the first.
        let names = object.properties().into_iter().filter_map(|member| member.name()?.decoded_value().ok());
        if names.filter(|each| each == name).count() > 1 {
            return Err(format!("it has `{name}` twice"));
        }
        object.object_value_or_create(name).ok_or(format!("its `{name}` is no object"))
    };
    let servers = if client == Client::Vscode { "servers" } else { "mcpServers" };
    let entry = member(member(root.object_value_or_create().ok_or("it holds no object")?, servers)?, NAME)?;
    let value = |name| entry.get(name).and_then(|member| member.value()?.to_serde_value());
    require_own(
        ["url", "httpUrl"].into_iter().any(|name| value(name).is_some()),
        value("command").as_ref().map(|it| it.as_str().unwrap_or_default()),
    )?;
    let set = |name, new: CstInputValue| match entry.get(name) {
        Some(member) => member.set_value(new),
        None => drop(entry.append(name, new)),
    };
    if matches!(client, Client::ClaudeCode | Client::Vscode) {
        set("type", "stdio".into());
    }
    set("command", command.into());
    if value("args").is_none() {
        set("args", vec!["mcp"].into());
    }
    Ok(root.to_string())
}

fn with_toml_entry(text: &str, command: &str) -> Result<String, String> {
    // The error's own `Display` quotes the line, which may hold a key.
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(headless.into());
    let blank = if servers.is_inline_table() { toml_edit::InlineTable::new().into() } else { toml_edit::table() };
    let entry = servers.as_table_like_mut().ok_or("its `mcp_servers` is no table")?.entry(NAME).or_insert(blank);
    let entry = entry.as_table_like_mut().ok_or("its `tabyard` is no table")?;
    require_own(entry.contains_key("url"), entry.get("command").map(|it| it.as_str().unwrap_or_default()))?;
    match entry.get_mut("command").and_then(Item::as_value_mut) {
        Some(earlier) if earlier.as_str() == Some(command) => {}
        Some(earlier) => *earlier.decor_mut() = std::mem::replace(earlier, command.into()).decor().clone(),
        None => drop(entry.insert("command", command.into())),
    }
    entry.entry("args").or_insert(Array::from_iter(["mcp"]).into());
    // Codex passes on only the variables that are named, and a limit such as TABYARD_ALLOW_HOSTS must not vanish.
    let settings = Registry::linked().settings();
    let variables = SYSTEM_VARIABLES.iter().chain(settings.iter().flat_map(|setting| setting.env));
    let named =
        entry.entry("env_vars").or_insert(Array::new().into()).as_array_mut().ok_or("its `env_vars` is no list")?;
    for variable in variables {
        if !named.iter().any(|each| each.as_str() == Some(variable)) {
            named.push(*variable);
        }
    }
    Ok(document.to_string())
}

/// Refuses an entry of this name that a person has pointed elsewhere, such as at `tabyard serve` or a container.
fn require_own(has_address: bool, command: Option<&str>) -> Result<(), String> {
    let is_own = command.is_none_or(|command| Path::new(command).file_stem().is_some_and(|name| name == NAME));
    (is_own && !has_address)
        .then_some(())
        .ok_or(format!("its entry `{NAME}` runs something else, so remove that first"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_layout_and_other_servers_stay_as_they_are() {
        let head = "{\n\t// mine\n\t\"n\": 1.50,\n\t\"servers\": {\n\t\t\"other\": {\"command\":\"x\"},";
        let after = with_json_entry(&format!("{head}\n\t}},\n}}\n"), Client::Vscode, r#"C:\a "b"\tabyard"#).unwrap();
        let entry =
            "\n\t\t\"tabyard\": {\n\t\t\t\"type\": \"stdio\",\n\t\t\t\"command\": \"C:\\\\a \\\"b\\\"\\\\tabyard\",";
        assert!(after.starts_with(&format!("{head}{entry}")) && after.ends_with("\n\t},\n}\n"), "{after}");

        let before = "# mine\nmodel = 'a'\n\n[mcp_servers.other]\ncommand   = 'x' # why\n";
        let after = with_toml_entry(before, "/bin/tabyard").unwrap();
        assert!(after.starts_with(&format!("{before}\n[mcp_servers.tabyard]\ncommand = \"/bin/tabyard\"")), "{after}");
        assert!(after.contains("\"TABYARD_ALLOW_HOSTS\""), "{after}");
        assert_eq!(with_toml_entry(&after, "/bin/tabyard").unwrap(), after);

        let before = "[mcp_servers.tabyard]\n# why\ncommand = \"/old/tabyard\" # pinned\nenv_vars = [\"MINE\"";
        let after = with_toml_entry(&format!("{before}]"), "/new/tabyard").unwrap();
        assert!(after.starts_with(&format!("{}, \"TABYARD_HOME\"", before.replace("old", "new"))), "{after}");
    }

    #[test]
    fn an_earlier_entry_keeps_its_options_and_anothers_is_refused() {
        let with = |entry: &str| {
            with_json_entry(&format!(r#"{{"mcpServers":{{"tabyard":{entry}}}}}"#), Client::Cursor, "/new/tabyard")
        };
        let entry = r#"{"command":"/old/tabyard","args":["mcp","--live"],"env":{"A":"b"}}"#;
        assert!(with(entry).unwrap().contains(&entry.replace("old", "new")));
        for entry in [
            r#"{"command":"docker"}"#,
            r#"{"url":"http://127.0.0.1:1/mcp"}"#,
            r#"{"command":["a"]}"#,
            "[]",
            "{",
            "{a: 1}",
            r#"{}, "tabyard": {}"#,
        ] {
            assert!(with(entry).is_err(), "{entry}");
        }
    }
}
