//! Keeps the generated parts of the docs in step with the code.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::compile::Build;
use crate::shell::{Run, program, root};

/// All that follows this line in a page is generated.
const MARKER: &str = "<!-- The rest is written by `cargo xtask docs`. -->";

pub(crate) fn generate(build: &Build, check: bool) -> Result<()> {
    let tabyard = build.target("bin", "tabyard")?.file();
    for topic in ["tools", "settings", "backends"] {
        let path = root().join(format!("docs/{topic}.md"));
        let page = fs::read_to_string(&path)?;
        let (introduction, _) =
            page.split_once(MARKER).with_context(|| format!("docs/{topic}.md lacks the line {MARKER}"))?;
        let current = format!("{introduction}{MARKER}\n\n{}", program(tabyard, "reference").arg(topic).read()?);
        if check {
            ensure!(page == current, "docs/{topic}.md is out of date: run `cargo xtask docs`");
        } else {
            fs::write(path, current)?;
        }
    }
    Ok(())
}
