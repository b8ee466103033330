//! What the two sides say to each other. The agent's side begins with the ticket's `Grant`.
//!
//! Actions and outcomes stay raw until their call is known, so that one which cannot be read fails
//! that call and not the connection.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tabyard_core::event::Event;
use tabyard_core::{Error, ErrorCode, GuardDepth, Result, TabId};

use crate::framing::MAX_MESSAGE_BYTES;
use crate::lent_session::Borrower;

/// Names a call on its own connection. A session goes by the id of the call that opened it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Id(pub(crate) u64);

/// From the agent's side. Deadlines travel as the time left, since the clocks differ.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum ToController {
    Open {
        call: Id,
        borrower: Borrower,
        demands: Demands,
        time_left: Duration,
    },
    Perform {
        call: Id,
        session: Id,
        tab: Option<TabId>,
        time_left: Duration,
        options: tabyard_core::CallOptions,
        refs: u64,
        action: Box<RawValue>,
    },
    Cancel {
        call: Id,
    },
    Close {
        call: Id,
        session: Id,
    },
}

/// From the controller.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum FromController {
    Answer {
        call: Id,
        answer: CallResult,
    },
    Event {
        session: Id,
        event: Event,
        /// How many were dropped just before it.
        #[serde(default)]
        missed: u64,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CallResult {
    /// How many refs the session has issued by now.
    pub(crate) refs: u64,
    pub(crate) result: Result<Box<RawValue>>,
}

/// What the agent's side has promised its callers, and so asks of the controller's backend.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Demands {
    pub(crate) guard: GuardDepth,
    pub(crate) isolated_cookies: bool,
}

/// An action or outcome, with room left for the message around it.
pub(crate) fn pack(value: &impl Serialize) -> Result<Box<RawValue>> {
    const ENVELOPE: usize = 1 << 20;
    let packed = serde_json::value::to_raw_value(value).map_err(|error| garbled(&error))?;
    if packed.get().len() > MAX_MESSAGE_BYTES - ENVELOPE {
        let message = format!("A message to or from a controller holds less than {} MiB", MAX_MESSAGE_BYTES >> 20);
        return Err(Error::new(ErrorCode::QuotaExceeded, message, "Send or ask for less at a time"));
    }
    Ok(packed)
}

pub(crate) fn unpack<T: DeserializeOwned>(packed: &RawValue) -> Result<T> {
    serde_json::from_str(packed.get()).map_err(|error| garbled(&error))
}

/// The error's own words may quote typed text or a cookie.
fn garbled(error: &serde_json::Error) -> Error {
    Error::new(
        ErrorCode::ProviderError,
        format!("An action or its result cannot cross the controller's line ({:?} error)", error.classify()),
        "Use the same tabyard on both machines, and have scripts return less deeply nested values",
    )
}
