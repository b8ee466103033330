//! Gets the real applications that `tests/e2e/apps` works in, and runs those tests.

use std::fs;

use anyhow::{Context, Result};

use crate::shell::{Run, program, root};
use crate::{npm, setup, tests};

const GITEA: &str = "gitea=1.25.5";
const JUPYTER: &str = "jupyterlab==4.7.0";

pub(crate) fn run(filter: Option<String>) -> Result<()> {
    setup::browser()?;
    let tools = root().join("target/tools");
    if !tools.join("gitea/bin/gitea").exists() {
        let mut create = program("micromamba", "create -y -q -c conda-forge");
        create.args([GITEA, "-p"]).arg(tools.join("gitea")).run().context("Gitea is installed with micromamba")?;
    }
    if !tools.join("jupyter/bin/jupyter-lab").exists() {
        program("python3", "-m venv").arg(tools.join("jupyter")).run()?;
        program(tools.join("jupyter/bin/pip"), "install --quiet").arg(JUPYTER).run()?;
    }
    bundle_widgets()?;
    let filter = format!("apps::{}", filter.unwrap_or_default());
    tests::cargo_test("--test e2e -- --ignored --test-threads 1").arg(filter).run()
}

fn bundle_widgets() -> Result<()> {
    let npm::Installed { folder, path } = npm::install("apps")?;
    for page in ["mui.mjs", "editors.mjs"] {
        fs::copy(root().join("tests/apps").join(page), folder.join(page))?;
    }
    let words = "mui.mjs editors.mjs worker=node_modules/monaco-editor/esm/vs/editor/editor.worker.js \
        --bundle --minify --format=esm --outdir=built --loader:.ttf=dataurl --log-level=warning";
    program(folder.join("node_modules/.bin/esbuild"), words).env("PATH", path).current_dir(&folder).run()
}
