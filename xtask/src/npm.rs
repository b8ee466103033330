//! Installs the packages that a folder of `tests/` pins, and a Node.js that is new enough for them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, program, root};

const NODE_VERSION: u32 = 24;

pub(crate) struct Installed {
    pub(crate) folder: PathBuf,
    /// A `PATH` that has that Node.js first.
    pub(crate) path: OsString,
}

/// Leaves them in `target/tools/NAME`, and Node.js in `target/tools/node` unless the machine's will do.
pub(crate) fn install(name: &str) -> Result<Installed> {
    let (node, others) = (node()?, env::var_os("PATH").unwrap_or_default());
    let path = env::join_paths(node.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&others)))?;
    let (pinned, folder) = (root().join("tests").join(name), root().join("target/tools").join(name));
    let (lock, installed) = (fs::read(pinned.join("package-lock.json"))?, folder.join("node_modules/.installed-lock"));
    if !fs::read(&installed).is_ok_and(|known| known == lock) {
        fs::create_dir_all(&folder)?;
        for name in ["package.json", "package-lock.json"] {
            fs::copy(pinned.join(name), folder.join(name))?;
        }
        // Install scripts would download browsers.
        let mut npm = program(which::which_in("npm", Some(&path), root())?, "ci --ignore-scripts --no-audit --no-fund");
        npm.env("PATH", &path).current_dir(&folder).run()?;
        fs::write(installed, lock)?;
    }
    Ok(Installed { folder, path })
}

fn node() -> Result<PathBuf> {
    let prefix = root().join("target/tools/node");
    let find = || [prefix.join("bin/node"), "node".into()].into_iter().flat_map(which::which).find(|at| is_recent(at));
    if find().is_none() {
        ensure!(
            which::which("micromamba").is_ok(),
            "Node.js {NODE_VERSION} or later is needed: install it, or micromamba to have it fetched"
        );
        program("micromamba", &format!("create -y -q -c conda-forge nodejs={NODE_VERSION} -p")).arg(&prefix).run()?;
    }
    find().context("the Node.js that micromamba installed does not run")
}

fn is_recent(node: &Path) -> bool {
    let version = program(node, "--version").read().unwrap_or_default();
    let major = version.trim_start_matches('v').split('.').next().and_then(|major| major.parse::<u32>().ok());
    major >= Some(NODE_VERSION)
}
