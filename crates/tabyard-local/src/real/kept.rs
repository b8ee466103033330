//! The last copy of each profile's cookies, for when its browser has them locked.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use tabyard_system::create_private_folder;
use tempfile::NamedTempFile;

const LAYOUT: &str = "v2";

pub(super) struct KeptCookies {
    folder: PathBuf,
    file: PathBuf,
    /// When the profile's folder was made, where the file system knows.
    profile_made: Option<SystemTime>,
}

impl KeptCookies {
    /// A profile goes by its whole path, since one brand can have several data folders. The
    /// folder is made at once: it is how a later process knows that there may be copies to delete.
    pub(super) fn of(profile: &Path, root: &Path) -> io::Result<Self> {
        let digest = Sha256::digest(profile.canonicalize()?.as_os_str().as_encoded_bytes());
        let name: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        let folder = root.join(LAYOUT);
        create_private_folder(&folder)?;
        Ok(Self { file: folder.join(name), folder, profile_made: profile.metadata()?.created().ok() })
    }

    /// Replaces the kept copy in one step, since another process may be reading it.
    pub(super) fn replace_with(&self, cookies: &Path) -> io::Result<()> {
        let mut draft = NamedTempFile::new_in(&self.folder)?;
        io::copy(&mut File::open(cookies)?, &mut draft)?;
        draft.as_file().sync_all()?;
        draft.persist(&self.file)?;
        Ok(())
    }

    /// Puts the kept copy in place, and gives its age.
    pub(super) fn restore_to(&self, cookies: &Path) -> io::Result<Duration> {
        let made = self.file.metadata()?.modified()?;
        // It is that of a profile which has been deleted since, and whose folder's name was used again.
        if Some(made) < self.profile_made {
            return Err(ErrorKind::NotFound.into());
        }
        fs::copy(&self.file, cookies)?;
        Ok(made.elapsed().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn a_copy_in_layout_2_is_found() {
        let home = tempfile::tempdir().unwrap();
        let digest_of_root = "8a5edab282632443219e051e4ade2d1d5bbc671c781051bf1437897cbdfea0f1";
        fs::create_dir(home.path().join("v2")).unwrap();
        fs::write(home.path().join("v2").join(digest_of_root), "ada").unwrap();
        KeptCookies::of(Path::new("/"), home.path()).unwrap().restore_to(&home.path().join("restored")).unwrap();
        assert_eq!(fs::read_to_string(home.path().join("restored")).unwrap(), "ada");
    }

    #[test]
    fn a_copy_serves_only_the_profile_that_it_was_made_of() {
        let home = tempfile::tempdir().unwrap();
        let at = |path| home.path().join(path);
        let [ours, namesake] = ["a/chromium/Default", "b/chromium/Default"].map(|profile| {
            fs::create_dir_all(at(profile)).unwrap();
            KeptCookies::of(&at(profile), &at("kept")).unwrap()
        });
        fs::write(at("Cookies"), "ada").unwrap();
        ours.replace_with(&at("Cookies")).unwrap();
        ours.restore_to(&at("restored")).unwrap();
        assert_eq!(fs::read_to_string(at("restored")).unwrap(), "ada");

        let successor = KeptCookies { profile_made: Some(SystemTime::now() + Duration::from_secs(60)), ..ours };
        for other in [namesake, successor] {
            assert!(other.restore_to(&at("wrong")).is_err() && !at("wrong").exists());
        }
    }
}
