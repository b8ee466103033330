//! Gets the Lightpanda that the tests run. It is under the AGPL, and no part of what tabyard ships.

use anyhow::{Context, Result};

use crate::shell::{Run, program, root};

const VERSION: &str = "1.0.2";

/// Puts it where `tests/e2e/lightpanda.rs` looks.
pub(crate) fn install() -> Result<()> {
    let folder = root().join("target/tools/lightpanda");
    if folder.join(format!("lightpanda-{VERSION}.dist-info")).exists() {
        return Ok(());
    }
    if folder.exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    program("python3", "-m pip install --quiet --no-deps --only-binary :all: --target")
        .arg(folder)
        .arg(format!("lightpanda=={VERSION}"))
        .run()
        .context("the tests need Python 3 with pip to get Lightpanda")
}
