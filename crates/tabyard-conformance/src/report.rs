//! What came of a run.

use std::fmt;

/// What came of one case.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The backend behaved as it must.
    Passed,
    /// It did not, in this way.
    Failed(String),
    /// The case needs something that the backend does not declare.
    NotApplicable,
}

/// Each case's verdict. `Display` lists them.
#[derive(Debug, Clone)]
#[must_use = "a run asserts nothing until its report is read"]
pub struct Report {
    pub(crate) backend: String,
    pub(crate) verdicts: Vec<(&'static str, Verdict)>,
}

impl Report {
    /// Each case's name and verdict, in the order run.
    pub fn verdicts(&self) -> &[(&'static str, Verdict)] {
        &self.verdicts
    }

    /// Whether at least one case passed and none failed.
    pub fn has_passed(&self) -> bool {
        let mut applied = self.verdicts.iter().filter(|(_, verdict)| *verdict != Verdict::NotApplicable).peekable();
        applied.peek().is_some() && applied.all(|(_, verdict)| *verdict == Verdict::Passed)
    }

    /// Panics with the report unless it [`has_passed`](Self::has_passed).
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.has_passed(), "{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Conformance of `{}`:", self.backend)?;
        self.verdicts.iter().try_for_each(|(name, verdict)| match verdict {
            Verdict::Passed => write!(f, "\n  passed  {name}"),
            Verdict::NotApplicable => write!(f, "\n  n/a     {name}"),
            Verdict::Failed(why) => write!(f, "\n  FAILED  {name}: {why}"),
        })
    }
}
