//! What a sleeping session keeps of its pages, and the words on what came back.

use std::fmt::Write;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabyard_core::outcome::Point;
use tabyard_core::{Secret, TabId};
use tokio::time::Instant;

use crate::{Call, ElementId, Hands};

/// How long an application gets to draw the controls that its drafts are for.
const CONTROL_PATIENCE: Duration = Duration::from_secs(3);

/// What one origin has stored.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SiteStorage {
    /// Whose it is.
    pub origin: String,
    /// Its local storage, if that holds anything.
    pub local: Option<Secret>,
    /// Its IndexedDB databases, if it has any.
    pub databases: Option<Secret>,
    /// Whether no database was left out.
    pub is_whole: bool,
}

/// What has been typed and chosen in one document.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentDrafts {
    address: Secret,
    drafts: Vec<Value>,
    /// Sensitive fields, chosen files and code editors.
    left_out: usize,
    /// The place of the control that has the focus.
    focus: Secret,
    scroll: Point,
    /// Its frames, in order.
    #[serde(skip_serializing)]
    pub frames: Vec<ElementId>,
}

/// The drafts that have found no control.
#[derive(Debug, Deserialize)]
pub struct LeftDrafts {
    drafts: Vec<Value>,
    frames: Vec<ElementId>,
}

/// A document's drafts with those of its frames.
#[derive(Debug)]
pub struct Drafts {
    own: DocumentDrafts,
    /// `None` for a frame that could not be read.
    inner: Vec<Option<Self>>,
}

impl Drafts {
    /// Joins them. `inner` is in the order of `own.frames`.
    pub fn new(own: DocumentDrafts, inner: Vec<Option<Self>>) -> Self {
        Self { own, inner }
    }

    /// How many fields had been changed, whether or not they were kept.
    pub fn changed_fields(&self) -> usize {
        self.own.drafts.len() + self.own.left_out + self.inner.iter().flatten().map(Self::changed_fields).sum::<usize>()
    }

    /// Enters the document's own. Gives how many that worked for, and each frame that has drafts with those.
    pub async fn restore<H: Hands>(self, hands: &H) -> Result<(usize, Vec<(ElementId, Self)>), H::Setback> {
        let Self { mut own, inner } = self;
        let has_drafts = |frame: &Option<Self>| frame.as_ref().is_some_and(|frame| frame.changed_fields() > 0);
        let needed_frames = inner.iter().rposition(has_drafts).map_or(0, |last| last + 1);
        let (wanted, limit) = (own.drafts.len(), Instant::now() + CONTROL_PATIENCE);
        loop {
            let LeftDrafts { drafts, frames } = hands.call(Call::restore_drafts(&own)).await?;
            own.drafts = drafts;
            if (own.drafts.is_empty() && frames.len() >= needed_frames) || Instant::now() >= limit {
                let inner = frames.into_iter().zip(inner).filter(|(_, drafts)| has_drafts(drafts));
                let inner = inner.filter_map(|(frame, drafts)| Some((frame, drafts?))).collect();
                return Ok((wanted.saturating_sub(own.drafts.len()), inner));
            }
            hands.call(Call::changed()).await?;
        }
    }
}

/// What became of one tab when its session woke.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TabRestored {
    /// Its page was loaded again.
    Loaded {
        /// The fields that hold again what was entered.
        fields: usize,
        /// Those that do not.
        missing: usize,
    },
    /// Its page was loaded again. It had not answered when it was asked what was entered in it.
    Unread,
    /// It is blank, since loading its page would have sent a form again.
    NotResent,
    /// It is blank, since its address held a secret.
    SecretAddress,
    /// Its page did not load.
    Failed,
    /// It is a user's, and is driven again as it is now.
    Adopted,
    /// It is gone.
    Closed,
}

/// What a reply says of the tabs that a session has woken with.
pub fn words_of_waking(tabs: &[(TabId, TabRestored)]) -> String {
    let mut words = "The session was asleep, and has woken.".to_owned();
    for (id, restored) in tabs {
        let fate = match *restored {
            TabRestored::Loaded { fields: 0, missing: 0 } => "was loaded again".to_owned(),
            TabRestored::Loaded { missing: 0, .. } => "was loaded again, with what was entered".to_owned(),
            TabRestored::Loaded { fields, missing } => format!(
                "was loaded again, but {missing} of {} changed fields must be entered anew (secrets and files always must)",
                fields + missing
            ),
            TabRestored::Unread => "was loaded again, without anything that was entered".to_owned(),
            TabRestored::NotResent => "is blank, since loading its page would have sent a form again".to_owned(),
            TabRestored::SecretAddress => "is blank, since its address held a secret".to_owned(),
            TabRestored::Failed => "did not load again".to_owned(),
            TabRestored::Adopted => "is the user's, and is as they have left it".to_owned(),
            TabRestored::Closed => "is gone".to_owned(),
        };
        let _ = write!(words, " targetId={id} {fate}.");
    }
    if !tabs.is_empty() {
        words += " Refs, history, dialogs and what pages held only in memory are gone.";
    }
    words
}
