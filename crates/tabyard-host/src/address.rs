//! Where a home's host is found.

use std::fs::File;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tabyard_core::config::Home;
use tabyard_core::policy::real_path;
use tabyard_core::{Config, Error, ErrorCode, Result};

use crate::system;

/// macOS has room for 103 bytes.
const LONGEST_SOCKET_PATH: usize = 100;

/// The place of the one host that a home has.
#[derive(Debug, Clone)]
pub struct Address {
    pub(crate) home: Home,
    pub(crate) folder: PathBuf,
    socket: PathBuf,
}

impl Address {
    /// The address for the home that these settings name. Its folder is made, for this user alone.
    pub fn of(config: &Config) -> Result<Self> {
        let home = config.home().ok_or_else(|| {
            Error::new(ErrorCode::Unavailable, "This user has no home folder for the host", "Set TABYARD_HOME")
        })?;
        let failed = |place: &Path, error| Error::disk("make the host's folder", &place.display().to_string(), &error);
        let folder =
            real_path(&home.state_folder().join("host")).map_err(|error| failed(home.state_folder(), error))?;
        let mut socket = folder.join("socket");
        if cfg!(unix) && socket.as_os_str().len() > LONGEST_SOCKET_PATH {
            // Not the temporary folder, which may differ from one shell to the next.
            socket = Path::new("/tmp")
                .join(format!("tabyard-host-{}/socket", digest(folder.as_os_str().as_encoded_bytes())));
        }
        for place in [&folder].into_iter().map(PathBuf::as_path).chain(socket.parent()) {
            system::make_private_folder(place).map_err(|error| failed(place, error))?;
        }
        Ok(Self { home, folder, socket })
    }

    /// The socket's path. On Windows, it is that of a file which holds the name of the host's pipe.
    pub fn socket(&self) -> &Path {
        &self.socket
    }

    /// Where a host in the background writes its log.
    pub fn log(&self) -> PathBuf {
        self.folder.join("log")
    }

    /// Takes the socket unless a host has it. Of several who try at once, one gets it.
    pub(crate) async fn claim(&self) -> Result<Option<system::Bound>> {
        let (lock, socket) = (self.folder.join("lock"), self.socket.clone());
        let claim = move || {
            let turn = File::create(lock)?;
            turn.lock()?;
            system::bind_unless_taken(&socket)
        };
        let claimed = tokio::task::spawn_blocking(claim).await.unwrap_or_else(|ended| Err(ended.into()));
        claimed.map_err(|error| Error::disk("make the host's socket", &self.folder.display().to_string(), &error))
    }
}

/// A short file name that stands for these bytes.
pub(crate) fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().take(12).map(|byte| format!("{byte:02x}")).collect()
}
