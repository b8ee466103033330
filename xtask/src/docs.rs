//! Keeps the generated parts of the docs in step with the code.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, cargo, root};

/// All that follows this line in a page is generated.
const MARKER: &str = "<!-- The rest is written by `cargo xtask docs`. -->";

pub(crate) fn generate(check: bool) -> Result<()> {
    // The same build as the tests', so that nothing is compiled twice.
    let built = cargo("build --quiet --workspace --all-targets --message-format json-render-diagnostics").read()?;
    let messages = built.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let mut programs =
        messages.filter(|message| message["target"]["name"] == "tabyard" && message["profile"]["test"] == false);
    let tabyard = programs
        .find_map(|message| message["executable"].as_str().map(str::to_owned))
        .context("tabyard was not built")?;

    for topic in ["tools", "settings", "backends"] {
        let path = root().join(format!("docs/{topic}.md"));
        let page = fs::read_to_string(&path)?;
        let (introduction, _) =
            page.split_once(MARKER).with_context(|| format!("docs/{topic}.md lacks the line {MARKER}"))?;
        let current =
            format!("{introduction}{MARKER}\n\n{}", crate::shell::program(&tabyard, "reference").arg(topic).read()?);
        if check {
            ensure!(page == current, "docs/{topic}.md is out of date: run `cargo xtask docs`");
        } else {
            fs::write(path, current)?;
        }
    }
    Ok(())
}
