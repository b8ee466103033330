//! Browsers that are snaps, as Ubuntu's Chromium is. One has a `/tmp` of its own, and sees no hidden folder of the home.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tabyard_system::Scratch;

use crate::brand::folder_in_environment;

const PROGRAMS: &str = "/snap/bin/";
const COMMON: &str = "common/tabyard";
const LONGEST_LAUNCHER: u64 = 8 << 10;

/// The snap that this program is, or is a script for.
pub(crate) fn name_of(program: &Path) -> Option<String> {
    // Each of a snap's programs is a link to `snap` itself.
    let runs_snap = program.canonicalize().ok()?.ends_with("snap");
    if runs_snap {
        return Some(program.file_stem()?.to_str()?.to_owned());
    }
    name_in_launcher(&io::read_to_string(File::open(program).ok()?.take(LONGEST_LAUNCHER)).ok()?)
}

fn name_in_launcher(script: &str) -> Option<String> {
    let command = script.lines().find_map(|line| line.trim().strip_prefix("exec ")?.strip_prefix(PROGRAMS))?;
    command.split([' ', '.']).next().map(str::to_owned)
}

/// A folder that both we and the program see, if it is a snap.
pub(crate) fn common_folder(program: &Path) -> Option<PathBuf> {
    Some(folder_in_environment("HOME")?.join("snap").join(name_of(program)?).join(COMMON))
}

/// Removes what killed processes have left, in the temporary folder and in each snap's.
pub(crate) async fn sweep_scratch() {
    Scratch::sweep().await;
    let sweep = || {
        let snaps = folder_in_environment("HOME").into_iter().flat_map(|home| home.join("snap").read_dir()).flatten();
        snaps.flatten().for_each(|snap| Scratch::sweep_in(&snap.path().join(COMMON)));
    };
    let _ = tokio::task::spawn_blocking(sweep).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launcher_is_known_by_what_it_runs() {
        let script = "#!/bin/sh\nif ! [ -x /snap/bin/chromium ]; then exit 1; fi\nexec /snap/bin/chromium \"$@\"\n";
        assert_eq!(name_in_launcher(script).as_deref(), Some("chromium"));
        assert_eq!(name_in_launcher("#!/bin/sh\n# Not /snap/bin/chromium\nexec /usr/lib/chromium/chromium\n"), None);
    }
}
