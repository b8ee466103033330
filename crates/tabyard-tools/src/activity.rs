//! What goes on in one session: its steps, who looks on, and who has control.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabyard_core::internal::lock;
use tabyard_core::{Browser, Scope};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use crate::Step;

const KEPT_STEPS: usize = 100;
/// From this many on, those of ended sessions are forgotten.
const KEPT_SESSIONS: usize = 256;

/// One session's feed of steps, and the pause between them. Clones share it.
///
/// While a person has control, the [`Toolbox`](crate::Toolbox) lets no call into the session.
#[derive(Debug, Clone, Default)]
pub struct Activity(Arc<watch::Sender<ActivityState>>);

/// An [`Activity`] at one moment.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ActivityState {
    /// The latest 100, oldest first.
    pub steps: VecDeque<Step>,
    /// How many people look on.
    pub viewers: usize,
    /// When one of them last did something.
    pub last_input: Option<Instant>,
    /// How the latest request for their help stands, until the model has heard of its end.
    pub help: Option<Help>,
    /// The reason of that request, also once it has an answer.
    reason: String,
    is_taken: bool,
    /// Whether whoever drives has yet to learn that a person had control.
    was_taken: bool,
    running: usize,
    begun: u64,
}

tabyard_core::named! {
    /// Whose input reaches a session's pages.
    pub enum Control {
        /// That of whoever calls the tools.
        Agent = "agent",
        /// A person has asked for it, and a step is still running.
        Pausing = "pausing",
        /// The person's.
        Person = "person",
    }
}

/// A model's request for a person's help.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Help {
    /// It is open, for this reason.
    Wanted(String),
    /// A person has had control, and handed back.
    Given,
    /// A person has refused it.
    Declined,
}

/// Counts as a person who looks on, until it is dropped.
#[derive(Debug)]
#[must_use]
pub struct Viewer(Activity);

/// A step that is running. If it is dropped before it ends, it was cancelled.
pub(crate) struct RunningStep {
    activity: Activity,
    number: u64,
    pub(crate) follows_a_person: bool,
}

impl ActivityState {
    /// Whose input reaches the pages.
    pub fn control(&self) -> Control {
        match (self.is_taken, self.running) {
            (false, _) => Control::Agent,
            (true, 0) => Control::Person,
            (true, _) => Control::Pausing,
        }
    }

    /// Whether a call is under way, so that nobody can have control yet.
    pub fn is_running_a_step(&self) -> bool {
        self.running > 0
    }

    /// The reason for which help is wanted.
    pub fn help_wanted(&self) -> Option<&str> {
        if let Some(Help::Wanted(reason)) = &self.help { Some(reason) } else { None }
    }

    fn end_control(&mut self, words: &str) {
        if std::mem::take(&mut self.is_taken) {
            self.add(Step::remark(words));
        }
    }

    fn add(&mut self, step: Step) -> u64 {
        self.begun += 1;
        self.steps.drain(..(self.steps.len() + 1).saturating_sub(KEPT_STEPS));
        self.steps.push_back(step.numbered(self.begun));
        self.begun
    }
}

impl Activity {
    /// How long a person keeps control without input.
    pub const PATIENCE: Duration = Duration::from_mins(5);

    /// How things stand, and each change.
    pub fn subscribe(&self) -> watch::Receiver<ActivityState> {
        self.0.subscribe()
    }

    /// Adds words for those who look on, such as a model's reason for its next step.
    pub fn remark(&self, text: &str) {
        self.0.send_modify(|now| _ = now.add(Step::remark(text)));
    }

    /// Counts one more person as looking on.
    pub fn attend(&self) -> Viewer {
        self.0.send_modify(|now| now.viewers += 1);
        Viewer(self.clone())
    }

    /// Ends a person's control of a session that has closed. The next one starts afresh, and is not told of it.
    pub fn forget_control(&self) {
        self.0.send_modify(|now| (now.is_taken, now.was_taken, now.help) = (false, false, None));
    }

    /// Shows those who look on that help is wanted. Says whether that is news: the same request may be open, or have an
    /// answer that is yet to be taken.
    pub fn ask_for_help(&self, reason: &str) -> bool {
        self.0.send_if_modified(|now| {
            let is_new = now.help.is_none() || now.reason != reason;
            if is_new {
                now.add(Step::remark(&format!("Asked for help: {reason}")));
                (now.help, now.reason) = (Some(Help::Wanted(reason.to_owned())), reason.to_owned());
            }
            is_new
        })
    }

    /// Ends the request for help, and gives how it stood.
    pub fn end_request_for_help(&self) -> Option<Help> {
        let mut help = None;
        self.0.send_if_modified(|now| {
            help = now.help.take();
            help.is_some()
        });
        help
    }

    /// Waits until no person has control.
    pub async fn handed_back(&self) {
        let mut changes = self.subscribe();
        loop {
            let taken_since = |now: &ActivityState| now.last_input.filter(|_| now.is_taken);
            let Some(last_input) = taken_since(&changes.borrow_and_update()) else { return };
            if timeout_at(last_input + Self::PATIENCE, changes.changed()).await.is_err() {
                self.0.send_modify(|now| {
                    if now.last_input == Some(last_input) {
                        now.end_control("Control went back to the agent after five minutes without input.");
                    }
                });
            }
        }
    }

    /// Waits as [`handed_back`](Self::handed_back) does, and says whether a person has had control since the last call.
    pub async fn turn(&self) -> bool {
        self.once_free(|now| std::mem::take(&mut now.was_taken)).await
    }

    /// A step that changes something shows that the model has gone on without help.
    pub(crate) async fn begin(&self, step: Step, only_reads: bool) -> RunningStep {
        let begin = |now: &mut ActivityState| {
            now.help.take_if(|help| !only_reads || *help == Help::Given);
            now.running += 1;
            (now.add(step.clone()), std::mem::take(&mut now.was_taken))
        };
        let (number, follows_a_person) = self.once_free(begin).await;
        RunningStep { activity: self.clone(), number, follows_a_person }
    }

    async fn once_free<T>(&self, change: impl Fn(&mut ActivityState) -> T) -> T {
        loop {
            let mut result = None;
            self.0.send_if_modified(|now| {
                result = (!now.is_taken).then(|| change(now));
                result.is_some()
            });
            match result {
                Some(result) => return result,
                None => self.handed_back().await,
            }
        }
    }
}

impl Viewer {
    /// Pauses whoever drives, once the step that is running has ended.
    pub fn take_control(&self) {
        self.0.0.send_modify(|now| {
            if !now.is_taken {
                now.add(Step::remark("A person took control."));
            }
            (now.is_taken, now.was_taken, now.last_input) = (true, true, Some(Instant::now()));
        });
    }

    /// Notes an input, and says whether it may go to the page.
    pub fn may_act(&self) -> bool {
        self.0.0.send_if_modified(|now| {
            let has_control = now.control() == Control::Person;
            now.last_input = has_control.then(Instant::now).or(now.last_input);
            has_control
        })
    }

    /// Lets the calls in again, whichever viewer has taken control.
    pub fn hand_back(&self) {
        self.0.0.send_modify(|now| {
            if now.is_taken && now.help.is_some() {
                now.help = Some(Help::Given);
            }
            now.end_control("The person handed back.");
        });
    }

    /// Refuses the request for help, and hands back.
    pub fn decline(&self) {
        self.0.0.send_modify(|now| {
            if now.help_wanted().is_some() {
                now.add(Step::remark("The person declined to help."));
                (now.help, now.is_taken) = (Some(Help::Declined), false);
            }
        });
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.0.0.send_modify(|now| now.viewers -= 1);
    }
}

impl RunningStep {
    pub(crate) fn update(&self, change: impl FnOnce(&mut Step)) {
        self.activity.0.send_modify(|now| {
            now.steps.iter_mut().rfind(|step| step.number == self.number).map(change);
        });
    }
}

impl Drop for RunningStep {
    fn drop(&mut self) {
        let mut has_replied = true;
        self.update(|step| {
            has_replied = step.outcome.is_some();
            step.outcome.get_or_insert_with(|| "Cancelled.".to_owned());
        });
        self.activity.0.send_modify(|now| {
            now.running -= 1;
            now.was_taken |= self.follows_a_person && !has_replied;
        });
    }
}

#[derive(Debug, Default)]
pub(crate) struct Activities(Mutex<HashMap<Scope, Activity>>);

impl Activities {
    pub(crate) fn of(&self, browser: &Browser) -> Activity {
        let (mut all, scope) = (lock(&self.0), browser.scope().identity());
        if all.len() >= KEPT_SESSIONS && !all.contains_key(&scope) {
            let open: HashSet<_> = browser.open_sessions().into_iter().collect();
            all.retain(|scope, activity| Arc::strong_count(&activity.0) > 1 || open.contains(scope));
        }
        all.entry(scope).or_default().clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn control_begins_between_steps_and_lapses_five_minutes_after_the_last_input() {
        let activity = Activity::default();
        let (viewer, step) = (activity.attend(), activity.begin(Step::remark("first"), true).await);
        viewer.take_control();
        assert!(!viewer.may_act());
        drop(step);

        let began = Instant::now();
        let type_later = async {
            tokio::time::sleep(Duration::from_mins(4)).await;
            viewer.may_act()
        };
        assert_eq!(tokio::join!(activity.turn(), type_later), (true, true));
        assert_eq!(began.elapsed(), Duration::from_mins(9));
        assert!(!viewer.may_act() && !activity.turn().await);
    }
}
