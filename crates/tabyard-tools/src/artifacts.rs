//! Everything that the tools read from or write to the caller's disk.

use std::collections::VecDeque;
use std::fs;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use tabyard_core::action::{Bytes, File, MAX_FILE_BYTES};
use tabyard_core::{Browser, Error, ErrorCode, Result, Scope};

use crate::reply::random_id;

const FOLDER: &str = ".tabyard/artifacts";
const PROJECT: &str = "the project folder";
const TEMPORARY: &str = "the temporary folder";
const KEPT_FOR: Duration = Duration::from_hours(14 * 24);
const MOST_KEPT: usize = 100;
/// Holds for the folder, and again for what `browser_read_artifact` can read.
const MOST_BYTES: u64 = 1 << 30;

/// What `browser_read_artifact` can read, newest first.
#[derive(Debug, Default)]
pub(crate) struct Artifacts(Mutex<VecDeque<Artifact>>);

#[derive(Debug)]
struct Artifact {
    uri: String,
    owner: Scope,
    size: u64,
    contents: Arc<Mutex<fs::File>>,
}

impl Artifacts {
    /// Keeps text in a file that has no name, so that no other session can reach it by path and
    /// nothing is left when the process ends. Gives its URI.
    pub(crate) async fn keep_text(&self, browser: &Browser, text: String) -> Result<String> {
        let write = move || tempfile::tempfile().and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file));
        Ok(self.add(browser, on_disk("keep the whole output", TEMPORARY, write).await?))
    }

    /// Makes a saved file readable. Gives its URI.
    pub(crate) async fn keep_file(&self, browser: &Browser, path: PathBuf) -> Result<String> {
        Ok(self.add(browser, on_disk("open the saved file", PROJECT, || fs::File::open(path)).await?))
    }

    pub(crate) async fn read(&self, browser: &Browser, uri: &str) -> Result<String> {
        let owner = browser.scope().identity();
        let found = self
            .all()
            .iter()
            .find(|each| each.uri == uri.trim() && each.owner == owner)
            .map(|each| each.contents.clone());
        let contents = found.ok_or_else(|| {
            Error::new(
                ErrorCode::NotFound,
                format!("This session has no artifact `{uri}`"),
                format!("Give an artifact_uri from one of its replies; only the newest {MOST_KEPT} are kept"),
            )
        })?;
        let bytes = on_disk("read the artifact", TEMPORARY, move || {
            let (mut file, mut bytes) = (contents.lock().unwrap_or_else(PoisonError::into_inner), Vec::new());
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        });
        String::from_utf8(bytes.await?)
            .map_err(|_| Error::invalid(format!("`{uri}` is not UTF-8 text"), "Open the saved file with another tool"))
    }

    fn add(&self, browser: &Browser, file: fs::File) -> String {
        let uri = format!("artifact://{}", random_id());
        let mut all = self.all();
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        let kept = room_for([size].into_iter().chain(all.iter().map(|each| each.size)));
        all.truncate(kept - 1);
        all.push_front(Artifact {
            uri: uri.clone(),
            owner: browser.scope().identity(),
            size,
            contents: Arc::new(Mutex::new(file)),
        });
        uri
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<Artifact>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A place to save to, checked before the browser does anything.
pub(crate) enum Destination {
    /// A file that the caller named, which is replaced if it exists.
    Named(PathBuf),
    /// The artifact folder, in which nothing is replaced.
    Folder(PathBuf),
}

impl Destination {
    pub(crate) fn check(browser: &Browser, given: Option<&str>) -> Result<Self> {
        let Some(given) = given.filter(|given| !given.is_empty()) else {
            return browser.policy().check_path(Path::new(FOLDER)).map(Self::Folder);
        };
        let path = browser.policy().check_path(Path::new(given))?;
        let is_under_a_file = path.ancestors().skip(1).any(|parent| parent.exists() && !parent.is_dir());
        if given.ends_with(std::path::is_separator)
            || given.contains('\0')
            || is_under_a_file
            || (path.exists() && !path.is_file())
        {
            return Err(Error::invalid(
                format!("`{given}` cannot be a file"),
                "Give the path of a file, such as out/page.png",
            ));
        }
        Ok(Self::Named(path))
    }

    /// Writes the file whole or not at all, and gives its path.
    pub(crate) async fn save(self, file: File) -> Result<PathBuf> {
        let write = move || match self {
            Self::Named(path) => {
                let folder = path.parent().unwrap_or(&path);
                written_in(folder, &file.bytes)?.persist(&path)?;
                Ok(path)
            }
            Self::Folder(folder) => {
                let path = add_to(&folder, &file)?;
                prune(&folder, SystemTime::now());
                Ok(path)
            }
        };
        on_disk("save the file", PROJECT, write).await
    }
}

fn written_in(folder: &Path, bytes: &Bytes) -> io::Result<tempfile::NamedTempFile> {
    fs::create_dir_all(folder)?;
    // Opened like any other file, so that it gets the usual permissions.
    let mut partial = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    partial.write_all(bytes).map(|()| partial)
}

fn add_to(folder: &Path, file: &File) -> io::Result<PathBuf> {
    let mut partial = written_in(folder, &file.bytes)?;
    if let Ok(mut ignore) = fs::File::create_new(folder.join(".gitignore")) {
        ignore.write_all(b"*\n")?;
    }
    let name = file.safe_name();
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let mut path = folder.join(&name);
    for copy in 2.. {
        match partial.persist_noclobber(&path) {
            Ok(_) => break,
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => partial = taken.file,
            Err(failure) => return Err(failure.error),
        }
        path = folder.join(format!("{stem}-{copy}{extension}"));
    }
    Ok(path)
}

/// How many files of these sizes are kept, newest first. The newest always is.
fn room_for(sizes: impl Iterator<Item = u64>) -> usize {
    let totals = sizes.take(MOST_KEPT).scan(0, |total, size| {
        *total += size;
        Some(*total)
    });
    totals.take_while(|total| *total <= MOST_BYTES).count().max(1)
}

/// Removes what is too old or too much. Names that start with a dot are not artifacts.
fn prune(folder: &Path, now: SystemTime) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let artifacts = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let dated = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
        Some((metadata.modified().ok()?, entry.path(), metadata.len()))
    };
    let mut files: Vec<_> = artifacts.filter_map(dated).collect();
    files.sort_by(|a, b| b.cmp(a));
    let kept = room_for(files.iter().map(|(.., size)| *size));
    for (rank, (modified, path, _)) in files.into_iter().enumerate() {
        if rank >= kept || now.duration_since(modified).is_ok_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Reads files of the project folder for an upload.
pub(crate) async fn load(browser: &Browser, given: &[String]) -> Result<Vec<File>> {
    let (mut files, mut total) = (Vec::new(), 0);
    for given in given {
        let path = browser.policy().check_path(Path::new(given))?;
        let size = fs::metadata(&path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len());
        total += size.ok_or_else(|| {
            Error::invalid(
                format!("`{given}` is not an existing file"),
                "Give the path of a file in the project folder",
            )
        })?;
        if total > MAX_FILE_BYTES {
            return Err(Error::new(
                ErrorCode::QuotaExceeded,
                format!("With `{given}` the upload is larger than 100 MiB"),
                "Upload less at once",
            ));
        }
        let name = Path::new(given).file_name().unwrap_or_default().to_string_lossy().into_owned();
        files.push(File::new(name, on_disk("read the file to upload", PROJECT, || fs::read(path)).await?.into()));
    }
    Ok(files)
}

async fn on_disk<T: Send + 'static>(
    doing: &str,
    place: &str,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await.unwrap_or_else(|stopped| Err(io::Error::other(stopped)));
    done.map_err(|error| Error::disk(doing, place, &error))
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

    #[test]
    fn nothing_in_the_folder_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.csv", "../a.csv", ".gitignore"] {
            add_to(folder.path(), &File::new(name.into(), name.as_bytes().to_vec().into())).unwrap();
        }
        assert_eq!(names_in(folder.path()), [".gitignore", "a-2.csv", "a.csv", "gitignore"]);
        assert_eq!(fs::read_to_string(folder.path().join(".gitignore")).unwrap(), "*\n");
    }

    #[test]
    fn only_the_newest_hundred_of_the_last_fortnight_stay() {
        let (folder, now) = (tempfile::tempdir().unwrap(), SystemTime::now());
        for hours in 0..105 {
            let file = fs::File::create(folder.path().join(format!("{hours:03}"))).unwrap();
            file.set_modified(now - Duration::from_hours(hours)).unwrap();
        }
        prune(folder.path(), now);
        assert_eq!(names_in(folder.path()).last().unwrap(), "099");
        prune(folder.path(), now + KEPT_FOR - Duration::from_mins(90));
        assert_eq!(names_in(folder.path()), ["000", "001"]);
        fs::File::create(folder.path().join("big")).unwrap().set_len(MOST_BYTES).unwrap();
        fs::write(folder.path().join("001"), "x").unwrap();
        fs::File::open(folder.path().join("001")).unwrap().set_modified(now - Duration::from_hours(1)).unwrap();
        prune(folder.path(), now);
        assert_eq!(names_in(folder.path()), ["000", "big"]);
    }
}
