//! The commands that go to the host: one for each tool, and `call`, `status`, `watch`, `close` and `stop`.

pub(crate) mod host;
mod tools;

use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Value, json};
use tabyard::host::{Address, Call, Caller, Client, Host, Request, SESSION};
use tabyard::tools::{Draft, Reply};
use tabyard::{Config, Error, Result};

/// The tools' commands come before it.
pub(crate) const FIRST_OWN_COMMAND: &str = "status";

pub(crate) fn augment(root: Command) -> Command {
    let call = Command::new("call")
        .about("Call any tool with its arguments as JSON")
        .arg(
            Arg::new("tool")
                .value_name("TOOL")
                .required(true)
                .help("Such as browser_click; `browser_` may be left out"),
        )
        .arg(Arg::new("arguments").value_name("JSON").help("An object, or - to read it from standard input"));
    let for_a_session = tools::commands().chain([call]).map(|command| command.arg(session()));
    let own = [
        Command::new(FIRST_OWN_COMMAND).about("Show the host's sessions, tabs, counters and last error"),
        Command::new("watch")
            .about("Print the address of a page on which to watch, and to take control")
            .arg(session()),
        Command::new("close").about("End a session and release its browser").arg(session()),
        Command::new("stop").about("End every session, and the host"),
    ];
    root.args([session(), as_json()]).subcommands(for_a_session.chain(own).map(|command| command.arg(as_json())))
}

fn session() -> Arg {
    Arg::new("session")
        .long("session")
        .value_name("NAME")
        .help("The session, which has its own tabs [env: TABYARD_SESSION]")
}

fn as_json() -> Arg {
    Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print the whole reply as JSON")
}

/// Refuses the shell's options on any other command. clap accepts them there, and they would be ignored.
pub(crate) fn refuse_its_options(root: &ArgMatches) -> Result<()> {
    if root.contains_id("session") || root.get_flag("json") {
        let message =
            format!("`{}` takes no --session or --json before its name", root.subcommand_name().unwrap_or_default());
        return Err(Error::invalid(message, "See its --help"));
    }
    Ok(())
}

pub(crate) async fn run(root: &ArgMatches, config: Result<Config>, caller: Result<Caller>) -> ExitCode {
    let (name, matches) = root.subcommand().unwrap_or(("", root));
    let session = [matches, root].into_iter().find_map(|each| each.try_get_one::<String>("session").ok()?.cloned());
    let reply = async { ask(name, matches, session, &config?, caller?).await }.await;
    let reply = reply.unwrap_or_else(|error| Draft::failure(&error).finish());
    match reply.error {
        _ if root.get_flag("json") || matches.get_flag("json") => crate::print(json!(reply).to_string()),
        None => crate::print(reply.text),
        Some(_) => crate::tell(&reply.text),
    }
    crate::exit_code(reply.error)
}

async fn ask(
    name: &str,
    matches: &ArgMatches,
    session: Option<String>,
    config: &Config,
    caller: Caller,
) -> Result<Reply> {
    let request = match name {
        "status" => Request::Status,
        "watch" => {
            let session = session.or(config.get(&SESSION)?.filter(|_| config.is_set(&SESSION)));
            return host::start(config).await?.1.send(&Request::watch(session, caller)).await;
        }
        "close" => Request::close(session.map_or_else(|| config.require(&SESSION), Ok)?),
        "stop" => Request::Stop,
        _ => {
            let (tool, mut arguments) = if name == "call" { any_call(matches)? } else { tools::call(name, matches)? };
            if let Some((session, arguments)) = session.zip(arguments.as_object_mut())
                && arguments.entry("session").or_insert(session.as_str().into()) != session.as_str()
            {
                return Err(Error::invalid("--session and the JSON name different sessions", "Give one of the two"));
            }
            return host::start(config).await?.1.send(&Request::Call(Call::new(tool, arguments, caller))).await;
        }
    };
    let address = Address::of(config)?;
    if let Some(client) = Client::connect(&address).await? {
        return client.send(&request).await;
    }
    let draft = Draft::new().say("No host is running, so no session is open.");
    Ok(match &request {
        Request::Status => {
            let provider = config.require(&tabyard::config::PROVIDER)?;
            let line = format!("The first command starts one, with the provider `{provider}`.");
            draft.say(line).with_value(json!({ "running": false, "sessions": [] }))
        }
        _ => {
            Host::forget(&address, if let Request::Close { session, .. } = &request { Some(session) } else { None });
            draft
        }
    }
    .finish())
}

fn any_call(matches: &ArgMatches) -> Result<(String, Value)> {
    let text = |name| matches.get_one::<String>(name).map(String::as_str);
    let tool = text("tool").unwrap_or_default();
    let full = format!("browser_{tool}");
    let is_short = tabyard::tools::Toolbox::catalogue().iter().any(|known| known.name == full);
    let arguments = tools::parse_json("The arguments", &tools::or_standard_input(text("arguments").unwrap_or("{}"))?)?;
    Ok((if is_short { full } else { tool.to_owned() }, arguments))
}
