//! Gets the real applications that `tests/e2e/apps` works in, and runs those tests.

use std::fs;

use anyhow::{Context, Result};

use crate::shell::{Run, program, root};
use crate::{npm, python, setup, tests};

const GITEA: &str = "gitea=1.25.5";
const BITWARDEN: &str = "@bitwarden/cli@2026.9.0";
const NSS: &str = "nss";
const DJANGO: &str = "django==5.2.20";
const JUPYTER: &str = "jupyterlab==4.7.0";
const SDKS: &str = "anthropic==2.25.0 google-genai==3.12.0 mistralai==3.14.0 openai==3.77.0";

pub(crate) fn run(filter: Option<String>) -> Result<()> {
    setup::browser()?;
    let tools = root().join("target/tools");
    for (name, command, package) in [("gitea", "gitea", GITEA), ("nss", "certutil", NSS)] {
        if !tools.join(name).join("bin").join(command).exists() {
            let mut create = program("micromamba", "create -y -q -c conda-forge");
            create.args([package, "-p"]).arg(tools.join(name)).run().context("it is installed with micromamba")?;
        }
    }
    for (name, packages) in [("jupyter", JUPYTER), ("django", DJANGO), ("sdks", SDKS)] {
        python::install_in(name, &packages.replace(' ', "\n"))?;
    }
    let packages = npm::install("apps")?;
    bundle_widgets(&packages)?;
    if !tools.join("bw/node_modules/.bin/bw").exists() {
        let mut npm = program("npm", "install --ignore-scripts --no-audit --no-fund --prefix");
        npm.arg(tools.join("bw")).arg(BITWARDEN).env("PATH", &packages.path).run()?;
    }
    let filter = format!("apps::{}", filter.unwrap_or_default());
    tests::cargo_test("--test e2e -- --ignored --test-threads 1").arg(filter).env("PATH", packages.path).run()
}

fn bundle_widgets(npm::Installed { folder, path }: &npm::Installed) -> Result<()> {
    let pages = ["mui.mjs", "editors.mjs", "orders.mjs", "element.mjs", "grid.mjs", "map.mjs", "calendar.mjs"];
    for page in pages.into_iter().chain(["with-playwright.mjs"]) {
        fs::copy(root().join("tests/apps").join(page), folder.join(page))?;
    }
    let words = "worker=node_modules/monaco-editor/esm/vs/editor/editor.worker.js \
        --bundle --minify --format=esm --outdir=built --loader:.ttf=dataurl --loader:.png=dataurl --log-level=warning";
    program(folder.join("node_modules/.bin/esbuild"), words).args(pages).env("PATH", path).current_dir(folder).run()
}
