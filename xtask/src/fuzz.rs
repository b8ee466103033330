//! Runs a target of `tests/fuzz` under libFuzzer, on the stable compiler.

use std::fs;

use anyhow::Result;

use crate::shell::{Run, cargo, root};

/// What lets libFuzzer see which branches an input takes.
const FLAGS: &str = "-Cdebug-assertions -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

pub(crate) fn run(target: &str, seconds: u32) -> Result<()> {
    let folder = root().join("target/fuzz");
    let corpus = folder.join(target);
    fs::create_dir_all(&corpus)?;
    let end = if target == "envelope" { "\0" } else { "" };
    for (number, seed) in fs::read_to_string(root().join(format!("tests/fuzz/{target}.seeds")))?.lines().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), [seed, end].concat())?;
    }
    // With a target named, the flags are kept from build scripts.
    cargo("run --release --locked --target host-tuple --package tabyard-fuzz --features engine --bin")
        .args([target, "--target-dir"])
        .arg(&folder)
        .args(["--", "-max_len=1024", "-timeout=5", "-verbosity=0", "-print_final_stats=1"])
        .args([format!("-max_total_time={seconds}"), format!("-artifact_prefix={}/", folder.display())])
        .arg(corpus)
        .env("RUSTFLAGS", FLAGS)
        .env("CARGO_PROFILE_RELEASE_LTO", "off")
        .env("CARGO_PROFILE_RELEASE_STRIP", "none")
        .run()
}
