//! Type-checks the code for systems that it cannot run on here.

use std::env;

use anyhow::Result;

use crate::shell::{Run, program, root};

const TARGETS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
/// The nearest to ours for which conda-forge has both standard libraries.
const RUST: &str = "1.96.0";

pub(crate) fn check() -> Result<()> {
    let toolchain = root().join(format!("target/tools/rust-{RUST}"));
    if !toolchain.join("bin/cargo").exists() {
        let mut create = program("micromamba", "create -y -q -c conda-forge");
        create.arg(format!("rust={RUST}")).args(TARGETS.map(|target| format!("rust-std-{target}={RUST}")));
        create.arg("-p").arg(&toolchain).env("CONDA_OVERRIDE_WIN", "10").run()?;
    }
    let usual = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([toolchain.join("bin")].into_iter().chain(env::split_paths(&usual)))?;
    for target in TARGETS {
        let mut check =
            program(toolchain.join("bin/cargo"), "check --locked --package tabyard-cli --target-dir target/cross");
        check.args(["--target", target]).env("PATH", &path).env("RUSTFLAGS", "-D warnings");
        // Nothing is linked, so the C that dependencies bring goes to a compiler that does nothing.
        for tool in ["CC", "CXX", "AR"] {
            check.env(format!("{tool}_{target}"), root().join("xtask/no-compiler.sh"));
        }
        check.env("AWS_LC_SYS_PREBUILT_NASM", "1").run()?;
    }
    Ok(())
}
