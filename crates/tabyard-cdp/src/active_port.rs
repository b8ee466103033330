//! `DevToolsActivePort`, in which a browser names its port and socket.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::SystemTime;

const FILE: &str = "DevToolsActivePort";
/// Exists while a browser has the folder open.
const LOCK: &str = if cfg!(windows) { "lockfile" } else { "SingletonLock" };
pub(crate) const BROWSER_PATH: &str = "/devtools/browser";

pub(crate) struct ActivePort {
    pub(crate) port: u16,
    pub(crate) path: String,
    pub(crate) written: Option<SystemTime>,
}

impl ActivePort {
    /// That of the browser which runs on this data folder, or why there is none.
    pub(crate) fn read(folder: &Path) -> Result<Self, String> {
        // The file outlives its browser, and the port may since have gone to another.
        if folder.join(LOCK).symlink_metadata().is_err() {
            return Err("no browser is running on it".to_owned());
        }
        let file = folder.join(FILE);
        let text = fs::read_to_string(&file).map_err(|error| match error.kind() {
            ErrorKind::NotFound => "its browser has remote debugging off".to_owned(),
            _ => format!("its {FILE} cannot be read: {error}"),
        })?;
        let mut words = text.split_whitespace();
        match (words.next().and_then(|port| port.parse().ok()), words.next()) {
            (Some(port @ 1..), Some(path)) if path.starts_with(BROWSER_PATH) => {
                let written = file.metadata().and_then(|file| file.modified()).ok();
                Ok(Self { port, path: path.to_owned(), written })
            }
            _ => Err(format!("its {FILE} does not hold a port and a socket's path")),
        }
    }

    pub(crate) fn socket(&self) -> String {
        format!("ws://127.0.0.1:{}{}", self.port, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_running_browsers_whole_file_names_a_socket() {
        let folder = tempfile::tempdir().unwrap();
        let read = |text: &str| {
            fs::write(folder.path().join(FILE), text).unwrap();
            ActivePort::read(folder.path()).map(|active| active.socket())
        };
        assert_eq!(read("7\n/devtools/browser/a").unwrap_err(), "no browser is running on it");
        fs::write(folder.path().join(LOCK), "").unwrap();
        for text in ["7\n/devtools/browser/a", "7\r\n/devtools/browser/a\r\n"] {
            assert_eq!(read(text).unwrap(), "ws://127.0.0.1:7/devtools/browser/a");
        }
        for text in ["", "7", "0\n/devtools/browser", "70000\n/devtools/browser", "7\n@elsewhere.test/"] {
            assert!(read(text).unwrap_err().contains("does not hold a port"), "{text}");
        }
    }
}
