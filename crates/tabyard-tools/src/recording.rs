//! How a linked crate hears of every call.

use serde_json::Value;
use tabyard_core::Describe;

use crate::{Context, Definition, Job};

/// What keeps a record of calls. The first that is submitted to `inventory` serves.
#[derive(Debug)]
pub struct Recorder {
    /// What a call's actions are to tell of their targets.
    pub describe: fn(&Definition, &Context) -> Describe,
    /// The job, which now also records itself. The parts of a batch, a script or a flow each come here too.
    pub record: fn(&Definition, Value, Job, Context) -> Job,
}

inventory::collect!(Recorder);

pub(crate) fn recorder() -> Option<&'static Recorder> {
    inventory::iter::<Recorder>().next()
}
