//! Raw commands and events of the Chrome DevTools Protocol, as JSON.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, ErrorCode, Result};

record! {
    /// Sends one command to a tab. [`Browser`](crate::Browser) refuses those that would end the browser or
    /// get round the policy, and serves those about tabs with its own actions.
    pub struct SendCdp {
        /// Such as `DOM.getDocument`.
        method: String,
    }
    with {
        /// Its parameters.
        params: Map<String, Value> = Map::new(),
        /// The id of the frame that it is for, if not the top one.
        frame: Option<String> = None,
    }
}

record! {
    /// What a command gave.
    pub struct CdpAnswer {
        /// Its result, or `null` if it was rejected.
        result: Value,
    }
    with {
        /// Why the browser rejected it.
        rejection: Option<CdpRejection> = None,
    }
}

record! {
    /// A protocol error, in the browser's own terms.
    pub struct CdpRejection {
        /// Such as -32601 for an unknown method.
        code: i64,
        /// What was wrong.
        message: String,
        /// Further detail.
        data: Option<Value>,
    }
}

impl CdpAnswer {
    /// The result, with a rejection as an [`ErrorCode::CdpError`].
    pub fn into_result(self) -> Result<Value> {
        let Some(CdpRejection { code, message, data }) = self.rejection else { return Ok(self.result) };
        let detail = data.map(|data| format!(" ({})", data.as_str().map_or_else(|| data.to_string(), str::to_owned)));
        let headline = format!("The browser rejected the command with code {code}");
        Err(Error::new(ErrorCode::CdpError, headline, "Check the method and its parameters")
            .with_page_text(message + &detail.unwrap_or_default()))
    }
}

/// A place among a tab's events.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum CdpCursor {
    /// After those that the last reading from this place gave.
    Unread,
    /// After the event of this number.
    After(u64),
    /// After all that have arrived.
    End,
}

record! {
    /// Reads the events that a tab has kept, other than those of the `Fetch` and `Target` domains.
    pub struct ReadCdpEvents {
        /// Where to start.
        from: CdpCursor,
    }
    with {
        /// Waits for the first event of this name, and gives only that.
        awaited: Option<String> = None,
    }
}

record! {
    /// One event.
    pub struct CdpEvent {
        /// Its place among the tab's events, from 1.
        number: u64,
        /// Such as `Page.loadEventFired`.
        method: String,
        /// Its parameters. Untrusted.
        params: Value,
    }
}

record! {
    /// A stretch of a tab's events.
    pub struct CdpEvents {
        /// Oldest first.
        events: Vec<CdpEvent>,
        /// How many of that stretch are no longer kept.
        missed: u64,
        /// The number of the tab's latest event.
        latest: u64,
    }
}
