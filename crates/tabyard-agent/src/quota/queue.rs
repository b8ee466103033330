//! The queue. Each run that has not ended holds a lock on an empty file `NUMBER.USER.run`, with the user's name in
//! hexadecimal. A killed process leaves its file unlocked, and the next reader removes it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result};

use super::Quota;
use crate::settings::Limits;

const LONGEST_QUEUE: usize = 100;
const LONGEST_USER: usize = 100;
/// Nothing tells of the end of another process's run.
const POLL: Duration = Duration::from_millis(200);

/// A run's place, until it is dropped.
pub(crate) struct QueueSlot {
    quota: Quota,
    position: Position,
    path: PathBuf,
    _lock: File,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    number: u64,
    user: String,
}

impl Quota {
    pub(crate) async fn enqueue(&self, user: &str) -> Result<QueueSlot> {
        if user.len() > LONGEST_USER {
            return Err(Error::invalid(format!("The user's name is over {LONGEST_USER} bytes"), "Give a shorter one"));
        }
        let (quota, user) = (self.clone(), user.bytes().map(|byte| format!("{byte:02x}")).collect::<String>());
        let join = move |folder: &Path| {
            let positions = positions_in(folder)?;
            if positions.len() >= LONGEST_QUEUE {
                return Ok(None);
            }
            let number = positions.last().map_or(0, |last| last.number.saturating_add(1));
            let path = folder.join(format!("{number}.{user}.run"));
            let lock = File::create_new(&path)?;
            lock.lock().map(|()| Some(QueueSlot { quota, position: Position { number, user }, path, _lock: lock }))
        };
        self.locked(join).await?.ok_or_else(|| {
            Error::new(ErrorCode::QuotaExceeded, format!("{LONGEST_QUEUE} runs are queued"), "Wait for some to end")
        })
    }
}

impl QueueSlot {
    /// Waits until the run may begin, and meanwhile tells how many are ahead of it.
    pub(crate) async fn wait_for_turn(&self, limits: &Limits, tell: impl Fn(usize)) -> Result<()> {
        loop {
            let mut ahead = self.quota.locked(positions_in).await?;
            ahead.retain(|other| *other < self.position);
            if may_begin(&ahead, &self.position.user, limits) {
                return Ok(());
            }
            tell(ahead.len());
            tokio::time::sleep(POLL).await;
        }
    }
}

impl Drop for QueueSlot {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// A run that only waits for its own user's holds up nobody else's.
fn may_begin(ahead: &[Position], user: &str, limits: &Limits) -> bool {
    let mut by_user = HashMap::<&str, usize>::new();
    ahead.iter().for_each(|position| *by_user.entry(&position.user).or_default() += 1);
    let running: usize = by_user.values().map(|runs| limits.runs_per_user.min(*runs)).sum();
    running < limits.runs && by_user.get(user).is_none_or(|runs| *runs < limits.runs_per_user)
}

/// In order.
fn positions_in(folder: &Path) -> io::Result<Vec<Position>> {
    let mut positions = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".run")?.split_once('.'));
        let position =
            name.and_then(|(number, user)| Some(Position { number: number.parse().ok()?, user: user.to_owned() }));
        match position.zip(File::open(&path).ok()) {
            Some((_, file)) if file.try_lock().is_ok() => drop(fs::remove_file(&path)),
            Some((position, _)) => positions.push(position),
            None => {}
        }
    }
    positions.sort();
    Ok(positions)
}

#[cfg(test)]
mod tests {
    use tabyard_core::Config;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn runs_begin_in_order_within_both_limits_and_a_killed_one_holds_up_none() {
        let folder = tempfile::tempdir().unwrap();
        let quota = Quota { folder: folder.path().into() };
        let limits = Limits::read(&Config::new().set("agent.max_runs", 2)).unwrap();
        fs::write(folder.path().join("7.616461.run"), "").unwrap();
        let mut tickets = Vec::new();
        for user in ["ada", "ada", "../bob", ""] {
            tickets.push(quota.enqueue(user).await.unwrap());
        }
        for expected in [&[true, false, true, false][..], &[true, true, false], &[true, true]] {
            let mut begun = Vec::new();
            for slot in &tickets {
                begun.push(tokio::time::timeout(POLL * 3, slot.wait_for_turn(&limits, drop)).await.is_ok());
            }
            assert_eq!(begun, expected);
            tickets.remove(0);
        }
    }
}
