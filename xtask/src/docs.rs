//! Keeps the generated parts of the docs in step with the code.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::compile::Build;
use crate::shell::{Run, program, root};

/// All that follows the line with these words is generated.
const MARKER: &str = "The rest is written by `cargo xtask docs`.";
/// Each topic of `tabyard reference`, and the file that ends with it.
const FILES: [(&str, &str); 4] = [
    ("tools", "docs/tools.md"),
    ("settings", "docs/settings.md"),
    ("backends", "docs/backends.md"),
    ("typescript", "packages/npm/tools.d.ts"),
];

pub(crate) fn generate(build: &Build, check: bool) -> Result<()> {
    let tabyard = build.target("bin", "tabyard")?.file();
    for (topic, file) in FILES {
        let path = root().join(file);
        let page = fs::read_to_string(&path)?;
        let marked = page.lines().position(|line| line.contains(MARKER));
        let marked = marked.with_context(|| format!("{file} lacks the line {MARKER}"))?;
        let introduction: String = page.split_inclusive('\n').take(marked + 1).collect();
        let current = format!("{introduction}\n{}", program(tabyard, "reference").arg(topic).read()?);
        if check {
            ensure!(page == current, "{file} is out of date: run `cargo xtask docs`");
        } else {
            fs::write(path, current)?;
        }
    }
    Ok(())
}
