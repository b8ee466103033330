//! Gets the real applications that `tests/e2e/apps` works in, and runs those tests.

use std::fs;

use anyhow::{Context, Result};

use crate::shell::{Run, program, root};
use crate::{npm, setup, tests};

const GITEA: &str = "gitea=1.25.5";
const DJANGO: &str = "django==5.2.20";
const JUPYTER: &str = "jupyterlab==4.7.0";

pub(crate) fn run(filter: Option<String>) -> Result<()> {
    setup::browser()?;
    let tools = root().join("target/tools");
    if !tools.join("gitea/bin/gitea").exists() {
        let mut create = program("micromamba", "create -y -q -c conda-forge");
        create.args([GITEA, "-p"]).arg(tools.join("gitea")).run().context("Gitea is installed with micromamba")?;
    }
    for (name, command, package) in [("jupyter", "jupyter-lab", JUPYTER), ("django", "django-admin", DJANGO)] {
        let programs = tools.join(name).join("bin");
        if !programs.join(command).exists() {
            program("python3", "-m venv").arg(tools.join(name)).run()?;
            program(programs.join("pip"), "install --quiet").arg(package).run()?;
        }
    }
    bundle_widgets()?;
    let filter = format!("apps::{}", filter.unwrap_or_default());
    tests::cargo_test("--test e2e -- --ignored --test-threads 1").arg(filter).run()
}

fn bundle_widgets() -> Result<()> {
    let npm::Installed { folder, path } = npm::install("apps")?;
    let pages = ["mui.mjs", "editors.mjs", "orders.mjs", "element.mjs", "grid.mjs"];
    for page in pages {
        fs::copy(root().join("tests/apps").join(page), folder.join(page))?;
    }
    let words = "worker=node_modules/monaco-editor/esm/vs/editor/editor.worker.js \
        --bundle --minify --format=esm --outdir=built --loader:.ttf=dataurl --log-level=warning";
    program(folder.join("node_modules/.bin/esbuild"), words).args(pages).env("PATH", path).current_dir(&folder).run()
}
