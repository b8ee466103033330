//! Console messages, uncaught errors and failed requests, on their way to the event log.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tabyard_core::event::{EventKind, Level};
use tabyard_core::policy::displayed_url;
use tabyard_core::{Error, ErrorCode, Result};
use tabyard_engine::Traffic;

use super::BidiTab;
use super::network::Request;
use crate::remote::{Remote, StackTrace};

/// What Firefox says of any connection that a gate has not made.
const THROUGH_A_GATE: [&str; 5] =
    ["CONNECTION_REFUSED", "UNKNOWN_HOST", "NET_RESET", "NET_INTERRUPT", "NET_EMPTY_RESPONSE"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    level: String,
    text: Option<String>,
    /// Absent for an uncaught error.
    method: Option<String>,
    /// They may be nested too deeply to be read.
    args: Option<Box<RawValue>>,
    #[serde(default)]
    stack_trace: StackTrace,
}

impl BidiTab {
    pub(super) fn on_log_entry(&self, Entry { level, text, method, args, stack_trace }: Entry) {
        let text = text.unwrap_or_default();
        let Some(method) = method else { return self.state.log(EventKind::PageError, stack_trace.after(text)) };
        let args: Vec<Remote> = args.and_then(|args| serde_json::from_str(args.get()).ok()).unwrap_or_default();
        // Firefox's own text says no more of an object than how many fields it has.
        let is_data = |argument: &Remote| matches!(argument.kind.as_str(), "object" | "array");
        let word = |argument: Remote| match argument.into_json() {
            Value::String(text) => text,
            value => value.to_string(),
        };
        let shows_data = args.iter().any(is_data) && args.iter().all(|argument| argument.kind != "error");
        let words = if shows_data { args.into_iter().map(word).collect::<Vec<_>>().join(" ") } else { text };
        let (level, name) = match level.as_str() {
            "debug" => (Level::Debug, method.as_str()),
            "warn" => (Level::Warning, "warning"),
            "error" => (Level::Error, method.as_str()),
            _ => (Level::Info, method.as_str()),
        };
        let words = if level == Level::Error || method == "trace" { stack_trace.after(words) } else { words };
        self.state.log_console(level, format!("{name}: {words}"));
    }

    pub(super) fn log_failure(&self, request: &Request, time: f64, code: &str) {
        let cause = self.cause_of_failure(&request.url, code);
        // The gate or the guard has told of it.
        let is_blocked =
            code == "NS_ERROR_ABORT" || cause.as_ref().is_err_and(|refusal| refusal.code() == ErrorCode::Blocked);
        let words = cause.unwrap_or_else(|refusal| refusal.headline());
        if !is_blocked {
            self.state.log(EventKind::RequestFailed, format!("{} {words}", displayed_url(&request.url)));
        }
        self.state.log_traffic(&request.id, Some(time), Traffic::Failed(words));
    }

    /// Firefox's code for a failed request as it would be without a gate, or the gate's refusal.
    pub(super) fn cause_of_failure(&self, address: &str, code: &str) -> Result<String> {
        if code.contains("CERT") || code.starts_with("SEC_ERROR") || code.starts_with("MOZILLA_PKIX") {
            let message = format!("Firefox does not trust the site's certificate: {code}");
            let hint = "It can make no exception for one host. Trust the authority in its profile, or use the provider `local`";
            return Err(Error::new(ErrorCode::NavigationFailed, message, hint));
        }
        let may_be_the_gates = code.is_empty() || THROUGH_A_GATE.iter().any(|end| code.ends_with(end));
        let cause = if may_be_the_gates { self.shared.guard.cause_of_failure(address)? } else { None };
        Ok(cause.unwrap_or(code).to_owned())
    }
}
