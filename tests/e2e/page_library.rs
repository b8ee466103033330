//! The page library's data tests: HTML in, text out, all in one browser.
//!
//! A case in `tests/page/*.txt` is a line `=== name`, its HTML, and steps. A step is a line `--- script` and the script,
//! or a line `--- TOOL [ARGUMENTS]` and the reply that is expected. Each case counts its refs from `e1`.
//! `UPDATE_EXPECT=1` writes the replies into the files.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Agent, unfenced, workspace};

#[tokio::test]
async fn each_case_gives_the_text_in_its_file() {
    let agent = Agent::light().await;
    let (mut cases, mut failures) = (0, String::new());
    for entry in fs::read_dir(workspace().join("tests/page")).unwrap() {
        let path = entry.unwrap().path();
        let mut updated = Vec::new();
        for expected in sections(&fs::read_to_string(&path).unwrap(), "=== ") {
            let found = check(&agent, expected).await;
            if found != expected {
                failures += &format!("\n{} expects\n{expected}\n\nbut the page gave\n{found}\n", path.display());
            }
            updated.push(found);
            cases += 1;
        }
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(path, updated.join("\n\n") + "\n").unwrap();
        }
    }
    assert!(cases > 0 && failures.is_empty(), "{failures}");
}

/// Runs a case, and gives its text with the replies as they are now.
async fn check(agent: &Agent, case: &str) -> String {
    let parts = sections(case, "--- ");
    assert!(parts.len() > 1, "this case has no step:\n{case}");
    agent.open(parts[0].split_once('\n').unwrap().1).await;
    let (mut refs, mut found) = (Refs::default(), vec![parts[0].to_owned()]);
    for step in &parts[1..] {
        let (heading, body) = step.split_once('\n').unwrap_or((step, ""));
        let call = heading.trim_start_matches("--- ");
        let (tool, arguments) = call.split_once(' ').unwrap_or((call, "{}"));
        if tool == "script" {
            agent.js(&format!("{body}; null")).await;
            found.push((*step).to_owned());
        } else {
            let reply = reply_to(agent, tool, refs.number_for_session(serde_json::from_str(arguments).unwrap())).await;
            found.push(format!("{heading}\n{}", refs.number_for_case(&reply)).trim_end().to_owned());
        }
    }
    found.join("\n")
}

/// The reply's words, without what differs from run to run.
async fn reply_to(agent: &Agent, tool: &str, arguments: Value) -> String {
    let reply = unfenced(&agent.call(tool, arguments).await.text).replace(&agent.site.home, "$HOME");
    let lines = reply.lines().filter(|line| !line.contains("$HOME/index"));
    lines.map(str::trim_end).collect::<Vec<_>>().join("\n")
}

/// Splits before each line that starts with the marker.
fn sections<'a>(text: &'a str, marker: &str) -> Vec<&'a str> {
    let starts = text.match_indices(&format!("\n{marker}")).map(|(at, _)| at + 1).collect::<Vec<_>>();
    let bounds = [&[0], &starts[..], &[text.len()]].concat();
    bounds.windows(2).map(|pair| text[pair[0]..pair[1]].trim_end()).collect()
}

/// The session's numbers for a case's refs, in the order in which they first appeared.
#[derive(Default)]
struct Refs(Vec<String>);

impl Refs {
    fn number_for_case(&mut self, reply: &str) -> String {
        ["ref=e", "@e"].into_iter().fold(reply.to_owned(), |text, prefix| {
            let mut pieces = text.split(prefix);
            let first = pieces.next().unwrap().to_owned();
            pieces.fold(first, |done, piece| done + prefix + &self.renumbered(piece))
        })
    }

    /// The text with the case's number in place of the one that it starts with.
    fn renumbered(&mut self, text: &str) -> String {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = &text[..text.len() - rest.len()];
        if number.is_empty() {
            return text.to_owned();
        }
        if !self.0.iter().any(|known| known == number) {
            self.0.push(number.to_owned());
        }
        format!("{}{rest}", self.0.iter().position(|known| known == number).unwrap() + 1)
    }

    fn number_for_session(&self, mut arguments: Value) -> Value {
        if let Some(number) = arguments["selector"].as_str().and_then(|selector| selector.strip_prefix("@e")) {
            arguments["selector"] = json!(format!("@e{}", self.0[number.parse::<usize>().unwrap() - 1]));
        }
        arguments
    }
}
