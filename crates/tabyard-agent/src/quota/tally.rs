//! Each user's steps of today, in `steps.json`: `{"version": 1, "day": DAYS_SINCE_1970, "steps": {USER: COUNT}}`.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::UNIX_EPOCH;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tabyard_core::{Error, ErrorCode, Result};

use super::Quota;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct DailySteps {
    version: u32,
    day: u64,
    steps: BTreeMap<String, u32>,
}

impl Quota {
    /// Counts one more step, unless the user has had the most that a day allows.
    pub(crate) async fn charge(&self, user: &str, most: u32) -> Result<()> {
        let (user, today) = (user.to_owned(), UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / 86_400);
        self.locked(move |folder| charge(&folder.join("steps.json"), user, today, most)).await?
    }
}

fn charge(path: &Path, user: String, day: u64, most: u32) -> io::Result<Result<()>> {
    let refuse = |message: String, hint: &str| Ok(Err(Error::new(ErrorCode::QuotaExceeded, message, hint)));
    let mut steps = match fs::read(path).map(|bytes| serde_json::from_slice::<DailySteps>(&bytes)) {
        Ok(Ok(tally)) if tally.version == VERSION && tally.day == day => tally.steps,
        Ok(Ok(tally)) if tally.version == VERSION => BTreeMap::new(),
        Ok(_) => {
            let message = format!("Today's steps are not known: {} is damaged or of a newer format", path.display());
            return refuse(message, "Upgrade tabyard, or remove the file to count from zero");
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => BTreeMap::new(),
        Err(error) => return Err(error),
    };
    let taken = steps.entry(user).or_default();
    if *taken >= most {
        let hint = "Wait for midnight UTC, or raise `agent.daily_steps`";
        return refuse(format!("This user has had today's {most} steps"), hint);
    }
    *taken += 1;
    let draft = path.with_extension("new");
    fs::write(&draft, serde_json::to_vec(&DailySteps { version: VERSION, day, steps })?)?;
    fs::rename(draft, path).map(Ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_1_file_counts_for_its_day_and_its_users() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("steps.json");
        let may_step = |user: &str, day| charge(&path, user.to_owned(), day, 2).unwrap().is_ok();
        fs::write(&path, r#"{"version":1,"day":20000,"steps":{"ada":1}}"#).unwrap();
        let steps = [("ada", 20000), ("ada", 20000), ("bob", 20000), ("ada", 20001)];
        assert_eq!(steps.map(|(user, day)| may_step(user, day)), [true, false, true, true]);
        fs::write(&path, r#"{"version":2,"day":20001,"steps":{}}"#).unwrap();
        assert!(!may_step("bob", 20001));
    }
}
