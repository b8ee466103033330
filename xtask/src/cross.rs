//! Type-checks the code for systems that it cannot run on here.

use anyhow::{Context, Result};

use crate::shell::{Run, cargo, program, root};

const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub(crate) fn check() -> Result<()> {
    let compiler = program("rustc", "--version").read()?;
    let version = compiler.split(' ').nth(1).context("rustc names no version")?;
    for target in TARGETS {
        let sysroot = root().join(format!("target/tools/rust-std-{version}-{target}"));
        if !sysroot.join("lib/rustlib").join(target).exists() {
            let mut create = program("micromamba", "create -y -q --no-deps -c conda-forge");
            create.arg(format!("rust-std-{target}={version}")).arg("-p").arg(&sysroot);
            create.env("CONDA_OVERRIDE_WIN", "10").env("CONDA_OVERRIDE_OSX", "14").run()?;
        }
        let mut clippy = cargo("clippy --locked --package tabyard-cli --target");
        clippy.args([target, "--", "-D", "warnings"]);
        clippy.env("CARGO_ENCODED_RUSTFLAGS", format!("--sysroot={}", sysroot.display()));
        // Nothing is linked, so the C that dependencies bring goes to a compiler that does nothing.
        for tool in ["CC", "CXX", "AR"] {
            clippy.env(format!("{tool}_{target}"), root().join("xtask/no-compiler.sh"));
        }
        clippy.env("AWS_LC_SYS_PREBUILT_NASM", "1").run()?;
    }
    Ok(())
}
