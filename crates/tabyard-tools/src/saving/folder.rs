//! The artifact folder, where a file goes that the caller gave no path for.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tabyard_core::action::File;

use super::written_in;
use crate::artifacts::room_for;
use crate::reply::random_id;

pub(super) const PATH: &str = ".tabyard/artifacts";
const KEPT_FOR: Duration = Duration::from_hours(14 * 24);
/// Only a file with this in its name is ever pruned, so every process can tell them from downloads.
const PRUNABLE_MARK: &str = ".tabyard-";

/// How long a file stays in the folder.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Retention {
    /// Until the user removes it: a download, which may not be had again.
    Forever,
    /// Until it is too old or too many follow it, as a screenshot.
    UntilPruned,
}

/// Saves the file under a name that is not taken, and gives its path.
pub(super) fn add(folder: &Path, file: &File, retention: Retention) -> io::Result<PathBuf> {
    let mut partial = written_in(folder, &file.bytes)?;
    if let Ok(mut ignore) = fs::File::create_new(folder.join(".gitignore")) {
        ignore.write_all(b"*\n")?;
    }
    let name = file.safe_name();
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let mut copy = 0;
    let path = loop {
        copy += 1;
        let path = folder.join(match retention {
            Retention::Forever if copy == 1 => unmarked(&name),
            Retention::Forever => unmarked(&format!("{stem}-{copy}{extension}")),
            Retention::UntilPruned => format!("{stem}{PRUNABLE_MARK}{}{extension}", random_id()),
        });
        match partial.persist_noclobber(&path) {
            Ok(_) => break path,
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => partial = taken.file,
            Err(failure) => return Err(failure.error),
        }
    };
    prune(folder, SystemTime::now());
    Ok(path)
}

fn unmarked(name: &str) -> String {
    name.replace(PRUNABLE_MARK, &PRUNABLE_MARK.replace('.', "-"))
}

/// Removes the prunable files that are too old or too many.
fn prune(folder: &Path, now: SystemTime) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let prunable = entries.filter(|entry| entry.file_name().to_string_lossy().contains(PRUNABLE_MARK));
    let dated = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
        Some((metadata.modified().ok()?, entry.path(), metadata.len()))
    };
    let mut files: Vec<_> = prunable.filter_map(dated).collect();
    files.sort_by(|a, b| b.cmp(a));
    let kept = room_for(files.iter().map(|(.., size)| *size));
    for (rank, (modified, path, _)) in files.into_iter().enumerate() {
        if rank >= kept || now.duration_since(modified).is_ok_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(folder: &Path) -> Vec<String> {
        let mut names: Vec<_> =
            fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn add_named(folder: &Path, name: &str, retention: Retention) -> PathBuf {
        add(folder, &File::new(name.into(), name.as_bytes().to_vec().into()), retention).unwrap()
    }

    #[test]
    fn nothing_in_the_folder_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.csv", "../a.csv", ".gitignore"] {
            add_named(folder.path(), name, Retention::Forever);
        }
        assert_eq!(names_in(folder.path()), [".gitignore", "a-2.csv", "a.csv", "gitignore"]);
        assert_eq!(fs::read_to_string(folder.path().join(".gitignore")).unwrap(), "*\n");
    }

    #[test]
    fn a_download_is_never_pruned_whatever_its_name() {
        let folder = tempfile::tempdir().unwrap();
        let screenshot = add_named(folder.path(), "screenshot.png", Retention::UntilPruned);
        let names = ["screenshot.png", "a.tabyard.csv", "a.tabyard.csv", screenshot.to_str().unwrap()];
        let downloads = names.map(|name| add_named(folder.path(), name, Retention::Forever));
        prune(folder.path(), SystemTime::now() + 2 * KEPT_FOR);
        assert!(downloads.iter().all(|path| path.exists()) && !screenshot.exists());
    }

    #[test]
    fn of_the_rest_only_the_newest_hundred_of_the_last_fortnight_stay() {
        let (folder, now) = (tempfile::tempdir().unwrap(), SystemTime::now());
        let name = |hours: u64| format!("{hours:03}{PRUNABLE_MARK}");
        let create = |hours, size| {
            let file = fs::File::create(folder.path().join(name(hours))).unwrap();
            file.set_len(size).and_then(|()| file.set_modified(now - Duration::from_hours(hours))).unwrap();
        };
        (0..105).for_each(|hours| create(hours, 1));
        prune(folder.path(), now);
        assert_eq!(names_in(folder.path()).pop(), Some(name(99)));
        prune(folder.path(), now + KEPT_FOR - Duration::from_mins(90));
        assert_eq!(names_in(folder.path()), [name(0), name(1)]);
        create(0, 1 << 30);
        prune(folder.path(), now);
        assert_eq!(names_in(folder.path()), [name(0)]);
    }
}
