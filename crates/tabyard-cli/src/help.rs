//! The first page of `--help`. With a line for each command, it would fill three screens.

use clap::Command;

use crate::shell;

const WIDTH: usize = 79;
const INDENT: usize = 10;
const EXAMPLES: &str = "\
  tabyard open example.com           the first command starts a browser
  tabyard snapshot                   outline the page, with refs such as e5
  tabyard type @e3 'green tea' --submit
  tabyard open a.org --session two   each session has its own tabs and cookies
  tabyard call browser_scroll '{\"deltaY\": 400}' --json
  tabyard run 'Find the price of sencha' --url localhost:3000 --live";
const OPTIONS: &str = "\
Options:  --session NAME  --json  --provider ID  --set KEY=VALUE  --version
Exits with 0, with 1 if the call failed, or with 2 if it was given wrongly.
More: tabyard COMMAND --help, or tabyard skill";

pub(crate) fn summarize(root: Command) -> Command {
    let names: Vec<_> = root.get_subcommands().map(Command::get_name).collect();
    let (tools, others) = names.split_at(names.iter().position(|name| *name == shell::FIRST_OWN_COMMAND).unwrap_or(0));
    let (tools, others) = (wrap("Browser:", tools), wrap("Other:", others));
    let page = format!("A browser for AI agents.\n\n  {EXAMPLES}\n\n{tools}\n{others}\n{OPTIONS}\n");
    root.override_help(page)
}

fn wrap(heading: &str, names: &[&str]) -> String {
    let mut lines = vec![format!("{heading:0$}", INDENT - 1)];
    for name in names {
        match lines.last_mut().filter(|line| line.len() + name.len() < WIDTH) {
            Some(line) => line.extend([" ", name]),
            None => lines.push(format!("{:INDENT$}{name}", "")),
        }
    }
    lines.join("\n")
}
