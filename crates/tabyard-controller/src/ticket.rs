//! Tickets, and their records on disk.
//!
//! A ticket is `tyt1-ID-SECRET`. `ID.json` holds its hash and its grant, and `ID.used` appears when
//! it is redeemed. Only one process can create that file, which is what makes a ticket single-use.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tabyard_core::{Config, Error, ErrorCode, Result, Secret};
use tabyard_system::{create_private_folder, private_file};
use tempfile::NamedTempFile;

use crate::Grant;
use crate::handshake::Refusal;

const FORMAT_VERSION: u64 = 1;
const PREFIX: &str = "tyt1";
const ID_BYTES: usize = 8;
const SECRET_BYTES: usize = 32;
/// For this long a late or repeated ticket is told so, rather than taken for unknown.
const KEPT_FOR: Duration = Duration::from_hours(24);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TicketRecord {
    version: u64,
    sha256: String,
    /// In Unix seconds.
    expires_at: u64,
    grant: Grant,
}

/// The tickets of one tabyard home, shared by all of its processes.
#[derive(Debug, Clone)]
pub struct Tickets {
    folder: PathBuf,
}

/// A ticket that is good and not yet spent.
pub(crate) struct Unspent {
    pub(crate) grant: Grant,
    mark: PathBuf,
}

impl Tickets {
    /// Time enough to carry a ticket to another machine.
    pub const DEFAULT_LIFETIME: Duration = Duration::from_mins(5);
    /// The longest that a ticket may wait to be redeemed.
    const LONGEST_LIFETIME: Duration = Duration::from_hours(1);

    /// The tickets in this config's home.
    pub fn from_config(config: &Config) -> Result<Self> {
        let home = config.home().ok_or_else(|| {
            Error::new(ErrorCode::Unavailable, "There is no home folder to keep tickets in", "Set TABYARD_HOME")
        })?;
        Ok(Self { folder: home.state_folder().join("tickets") })
    }

    /// Makes a ticket that lets one controller join, once, within `lifetime`, which is an hour at most. Only its
    /// hash is kept.
    pub fn issue(&self, grant: &Grant, lifetime: Duration) -> Result<Secret> {
        grant.validate()?;
        if !(Duration::from_secs(1)..=Self::LONGEST_LIFETIME).contains(&lifetime) {
            return Err(Error::invalid(
                format!("A ticket cannot last {} s", lifetime.as_secs_f32()),
                format!("Give 1 to {} seconds", Self::LONGEST_LIFETIME.as_secs()),
            ));
        }
        self.forget_old();
        self.write(grant, SystemTime::now() + lifetime).map_err(|error| {
            let message = format!("No ticket can be written to {}: {error}", self.folder.display());
            Error::new(ErrorCode::Unavailable, message, "Make that folder writable, or set TABYARD_HOME")
        })
    }

    pub(crate) fn write(&self, grant: &Grant, expiry: SystemTime) -> io::Result<Secret> {
        let id = random_hex::<ID_BYTES>()?;
        let ticket = format!("{PREFIX}-{id}-{}", random_hex::<SECRET_BYTES>()?);
        let record = TicketRecord {
            version: FORMAT_VERSION,
            sha256: hex(&Sha256::digest(&ticket)),
            expires_at: unix_seconds(expiry),
            grant: grant.clone(),
        };
        create_private_folder(&self.folder)?;
        // A temporary file is its owner's alone, and gets its name only when it is whole.
        let mut draft = NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&serde_json::to_vec(&record)?)?;
        draft.persist_noclobber(self.folder.join(id).with_extension("json"))?;
        Ok(ticket.into())
    }

    /// Only the ticket's holder learns more than that it is unknown.
    pub(crate) fn check(&self, ticket: &str) -> Result<Unspent, Refusal> {
        let path = self.folder.join(id_of(ticket).ok_or(Refusal::Unknown)?).with_extension("json");
        let record = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Refusal::Unknown),
            bytes => bytes.and_then(|bytes| TicketRecord::read(&bytes)).map_err(|error| {
                tracing::warn!("The ticket record {} cannot be read: {error}", path.display());
                Refusal::Unreadable
            })?,
        };
        let mark = path.with_extension("used");
        if !bool::from(hex(&Sha256::digest(ticket)).as_bytes().ct_eq(record.sha256.as_bytes())) {
            Err(Refusal::Unknown)
        } else if mark.exists() {
            Err(Refusal::Replayed)
        } else if unix_seconds(SystemTime::now()) >= record.expires_at {
            Err(Refusal::Expired)
        } else {
            Ok(Unspent { grant: record.grant, mark })
        }
    }

    /// No file goes before its ticket has expired, so a spent one cannot come back to life.
    fn forget_old(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

impl TicketRecord {
    fn read(bytes: &[u8]) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        match serde_json::from_slice(bytes)? {
            Versioned { version: FORMAT_VERSION } => Ok(serde_json::from_slice(bytes)?),
            Versioned { version } => {
                Err(io::Error::other(format!("it has version {version}, and this tabyard reads {FORMAT_VERSION}")))
            }
        }
    }
}

impl Unspent {
    pub(crate) fn spend(self) -> Result<Grant, Refusal> {
        match private_file().create_new(true).open(&self.mark).and_then(|mark| mark.sync_all()) {
            Ok(()) => Ok(self.grant),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(Refusal::Replayed),
            Err(error) => {
                tracing::warn!("A ticket cannot be marked as used at {}: {error}", self.mark.display());
                Err(Refusal::Unreadable)
            }
        }
    }
}

/// The id of a well-formed ticket, which is safe as a file's name.
pub(crate) fn id_of(ticket: &str) -> Option<&str> {
    let is_hex = |text: &str, bytes| text.len() == 2 * bytes && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    let (id, secret) = ticket.strip_prefix(PREFIX)?.strip_prefix('-')?.split_once('-')?;
    (is_hex(id, ID_BYTES) && is_hex(secret, SECRET_BYTES)).then_some(id)
}

fn random_hex<const BYTES: usize>() -> io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex(&bytes))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    fn issued() -> (Tickets, Secret, PathBuf, tempfile::TempDir) {
        let home = tempfile::tempdir().unwrap();
        let tickets = Tickets { folder: home.path().join("tickets") };
        let ticket = tickets.issue(&Grant::new("laptop", "work"), Tickets::DEFAULT_LIFETIME).unwrap();
        let record = tickets.folder.join(id_of(ticket.expose()).unwrap()).with_extension("json");
        (tickets, ticket, record, home)
    }

    #[test]
    fn of_many_who_found_a_ticket_good_one_spends_it() {
        let (tickets, ticket, _, _home) = issued();
        let all_have_checked = Barrier::new(8);
        let redeem = || {
            let unspent = tickets.check(ticket.expose());
            all_have_checked.wait();
            unspent.unwrap().spend().err()
        };
        let refusals: Vec<_> = std::thread::scope(|threads| {
            [(); 8].map(|()| threads.spawn(redeem)).into_iter().filter_map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(refusals, [Refusal::Replayed; 7]);
    }

    #[test]
    fn the_disk_holds_no_ticket_and_the_id_alone_opens_nothing() {
        let (tickets, ticket, record, _home) = issued();
        let (head, secret) = ticket.expose().rsplit_once('-').unwrap();
        assert!(!fs::read_to_string(&record).unwrap().contains(secret));
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&record.metadata().unwrap()) & 0o777, 0o600);
        for wrong in [format!("{head}-{}", "0".repeat(64)), format!("tyt1-../../etc/passwd-{secret}"), String::new()] {
            assert_eq!(tickets.check(&wrong).err(), Some(Refusal::Unknown));
        }
    }

    #[test]
    fn version_1_opens_and_no_other_file_does() {
        let (tickets, ticket, record, _home) = issued();
        let stored = format!(
            r#"{{"version":1,"sha256":"{}","expiresAt":99999999999,"grant":{{"controller":"a","profile":"b",
            "sessions":["default"],"run":null,"capabilities":["inspect"]}}}}"#,
            hex(&Sha256::digest(ticket.expose()))
        );
        let read = |text: &str| {
            fs::write(&record, text).unwrap();
            tickets.check(ticket.expose()).map(|unspent| unspent.grant)
        };
        assert_eq!(read(&stored), Ok(Grant::new("a", "b").capabilities([tabyard_core::Feature::Inspect])));
        assert_eq!(read(&stored.replace(r#""version":1"#, r#""version":2"#)), Err(Refusal::Unreadable));
        assert_eq!(read(&stored.replace(r#""run":null,"#, "")), Err(Refusal::Unreadable));
        assert_eq!(read(&stored[..40]), Err(Refusal::Unreadable));
    }

    #[test]
    fn issuing_clears_out_old_records_and_refuses_a_long_life() {
        let (tickets, _, record, _home) = issued();
        fs::File::options().write(true).open(&record).unwrap().set_modified(SystemTime::now() - 2 * KEPT_FOR).unwrap();
        let issue = |lifetime| tickets.issue(&Grant::new("laptop", "work"), lifetime);
        assert!(issue(Tickets::LONGEST_LIFETIME).is_ok() && !record.exists());
        assert_eq!(issue(Duration::MAX).unwrap_err().hint(), "Give 1 to 3600 seconds.");
    }
}
