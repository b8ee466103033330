//! `browser_handoff`.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::{ActionKind, Browser, Error, ErrorCode, Result, Scope};
use tabyard_tools::internal::start_of;
use tabyard_tools::{Activity, Context, Control, Draft, Help, HelpRequest, Impact, Job, Reach, Tool, within};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::state::POLL;
use crate::{LiveView, Options};

tabyard_tools::register_tools!(Handoff);

/// Less than an MCP call may take before it is answered as still running.
const USUAL_WAIT_MS: u64 = 45_000;
const LONGEST_WAIT_MS: u64 = 1_800_000;
const LONGEST_REASON: usize = 500;
/// A request that no call waits for and nobody looks at is withdrawn after this long.
const UNATTENDED: Duration = Duration::from_mins(10);
/// Once a request is over, its view outlasts a reload by someone who was watching.
const RELOAD: Duration = Duration::from_secs(10);

/// Asks the user to take over the page, as for a login or a CAPTCHA, and waits until they hand back.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Handoff {
    reason: String,
    timeout_ms: Option<u64>,
}

/// Each session's own view, so that a call that is repeated leads to the same address.
#[derive(Default)]
struct Views(Mutex<HashMap<Scope, Weak<LiveView>>>);

impl Tool for Handoff {
    const NAME: &str = "browser_handoff";
    const NEEDS: &[ActionKind] = &[ActionKind::Glance];
    const REACH: Reach = Reach::Aside;
    const IMPACT: Impact = Impact::Harmless;

    fn plan(self, context: Context) -> Result<Job> {
        let wait = within("timeoutMs", self.timeout_ms.unwrap_or(USUAL_WAIT_MS), 1, LONGEST_WAIT_MS)?;
        let reason = start_of(self.reason.replace(char::is_control, " ").trim(), LONGEST_REASON);
        if reason.is_empty() {
            return Err(Error::invalid("`reason` is empty", "Say what the person is to do"));
        }
        Ok(Box::pin(async move {
            let (browser, activity) = (context.browser(), context.toolbox().activity(context.browser()));
            if activity.subscribe().borrow().is_running_a_step() {
                return Err(Error::invalid(
                    "Nobody can take control while another call runs",
                    "Make this call by itself",
                ));
            }
            if browser.is_unopened() {
                return Err(Error::new(ErrorCode::NotFound, "This session has no page", "Open the page first"));
            }
            let _kept_open = browser.keep_open();
            // This wakes a session that is asleep.
            browser.tabs().await?;
            let is_new = activity.ask_for_help(&browser.redact(&reason));
            match timeout(Duration::from_millis(wait), answer(&context, &activity, is_new)).await {
                Ok(Ok(())) => conclude(&context, &activity).await,
                Ok(Err(error)) => {
                    activity.end_request_for_help();
                    Err(error)
                }
                Err(_) => Err(overdue(&activity)),
            }
        }))
    }
}

/// Tells a person unless one is watching or has been told, and waits until the request is no longer open.
async fn answer(context: &Context, activity: &Activity, is_new: bool) -> Result<()> {
    let mut changes = activity.subscribe();
    let unseen = changes.borrow().help_wanted().map(str::to_owned).filter(|_| changes.borrow().viewers == 0);
    let failure = async {
        let _view = match unseen {
            Some(reason) => {
                let views = context.toolbox().service(|_| Ok(Views::default()))?;
                let (view, is_new_view) = views.of(context, activity).await?;
                let request = HelpRequest::new(reason, view.url(Some(&context.browser().scope().session)));
                if is_new || is_new_view {
                    context.toolbox().notifier().notify(&request, context.config()).await?;
                }
                Some(view)
            }
            None => None,
        };
        while context.browser().is_open() {
            sleep(POLL).await;
        }
        Err(Error::new(ErrorCode::SessionLost, "The session has ended meanwhile", "Open the page again"))
    };
    tokio::select! {
        biased;
        _ = changes.wait_for(|now| now.help_wanted().is_none()) => Ok(()),
        failure = failure => failure,
    }
}

async fn conclude(context: &Context, activity: &Activity) -> Result<Draft> {
    match activity.end_request_for_help() {
        Some(Help::Given) => {
            activity.turn().await;
            let page = context.look_afresh().await.unwrap_or_else(|error| Draft::new().mention(&error));
            Ok(Draft::new().say("The person has handed back. Check that it is done:").then(page))
        }
        Some(Help::Declined) => Err(HelpRequest::declined()),
        _ => Err(Error::new(ErrorCode::StaleRef, "Another call has gone on without the person", "Look at the page")),
    }
}

fn overdue(activity: &Activity) -> Error {
    match activity.subscribe().borrow().control() {
        Control::Agent => {
            let hint = "Call again with the same reason to wait on, or tell the user what you need";
            Error::new(ErrorCode::Timeout, "Nobody has taken control yet, and the request stays open", hint)
        }
        _ => {
            Error::new(ErrorCode::Timeout, "The person still has control", "Call again with the same reason to wait on")
        }
    }
}

impl Views {
    /// Also says whether it has just been started.
    async fn of(&self, context: &Context, activity: &Activity) -> Result<(Arc<LiveView>, bool)> {
        let (browser, mut all) = (context.browser(), self.0.lock().await);
        all.retain(|_, view| view.strong_count() > 0);
        if let Some(view) = all.get(&browser.scope().identity()).and_then(Weak::upgrade) {
            return Ok((view, false));
        }
        let (toolbox, options) =
            (context.toolbox().confined_to(browser.clone()), Options::from_config(context.config())?);
        let view = Arc::new(match LiveView::start(&toolbox, options).await {
            Ok(view) => view,
            // The view of all sessions may have that port.
            Err(_) => LiveView::start(&toolbox, Options { port: 0, ..options }).await?,
        });
        all.insert(browser.scope().identity(), Arc::downgrade(&view));
        tokio::spawn(keep_while_needed(view.clone(), browser.clone(), activity.clone()));
        Ok((view, true))
    }
}

/// The person may come after the call has run out of time, and may stay after they have handed back.
async fn keep_while_needed(view: Arc<LiveView>, browser: Browser, activity: Activity) {
    let (state, mut attended, mut grace) = (activity.subscribe(), Instant::now(), Duration::ZERO);
    loop {
        sleep(POLL).await;
        if view.is_watched() {
            grace = RELOAD;
        }
        let patience = if state.borrow().help_wanted().is_some() { UNATTENDED } else { grace };
        if view.is_watched() || Arc::strong_count(&view) > 1 {
            attended = Instant::now();
        } else if browser.is_unopened() || attended.elapsed() > patience {
            if state.borrow().viewers == 0 && state.borrow().help_wanted().is_some() {
                activity.end_request_for_help();
            }
            return;
        }
    }
}
