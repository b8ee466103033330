//! The loop: look at the page, ask the model, do what it says.

mod deciding;
mod log;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use log::Log;
use serde_json::json;
use tabyard_core::outcome::Tab;
use tabyard_core::{Browser, ErrorCode};
use tabyard_tools::{Activity, Control, Draft, Reply, Step, Toolbox};
use tokio::time::Instant;

use crate::decision::{Decision, WITHHELD, offers};
use crate::memory::{Memory, shorten};
use crate::quota::{Quota, user_of};
use crate::report::RunEnd;
use crate::task::CheckedTask;
use crate::{Answer, Entry, Model, Phase, Prompt, StopReason};

const OPEN_A_PAGE: [&str; 3] = ["browser_back", "browser_navigate", "browser_tab_open"];
pub(crate) const CHECK: &str = "browser_assert";
/// So often the model may say in vain that the task is done.
const MOST_FAILED_CHECKS: usize = 3;
/// A step that has gone the same way on the same page this often is pointed out, and later ends the run.
const SUSPICIOUS_REPEATS: usize = 2;
const HOPELESS_REPEATS: usize = 5;
const LISTING_PATIENCE: Duration = Duration::from_secs(2);
const TIME_TO_END: Duration = Duration::from_secs(3);
/// For a reply's own words around the page's.
const WRAPPING_CHARS: usize = 1000;

pub(crate) struct AgentLoop {
    model: Arc<dyn Model>,
    quota: Quota,
    task: CheckedTask,
    toolbox: Toolbox,
    /// For a person who is asked to help, and who may enter secrets.
    persons_toolbox: Toolbox,
    /// Set once the run has left the queue.
    deadline: Option<Instant>,
    pub(crate) browser: Browser,
    pub(crate) activity: Activity,
    pub(crate) log: Log,
    memory: Memory,
    /// What the model is told along with the next page.
    notices: Vec<&'static str>,
    failed_checks: usize,
}

impl AgentLoop {
    pub(crate) fn new(
        model: Arc<dyn Model>,
        quota: Quota,
        task: CheckedTask,
        toolbox: &Toolbox,
        browser: Browser,
        mut log: Log,
    ) -> Self {
        log.has_schema = task.schema.is_some();
        let persons_toolbox = toolbox.confined_to(browser.clone());
        let (activity, toolbox) = (toolbox.activity(&browser), toolbox.confined_to(browser.sparing_secrets()));
        let (toolbox, memory) = (toolbox.without(WITHHELD), Memory::default());
        Self {
            model,
            quota,
            task,
            toolbox,
            persons_toolbox,
            deadline: None,
            browser,
            activity,
            log,
            memory,
            notices: Vec::new(),
            failed_checks: 0,
        }
    }

    pub(crate) async fn run(&mut self, time_left: Duration) -> RunEnd {
        self.deadline = Some(Instant::now() + time_left);
        let Err(ending) = self.steps().await;
        ending
    }

    async fn steps(&mut self) -> Result<Infallible, RunEnd> {
        self.log.enter(Phase::Running);
        self.activity.remark(&self.task.words);
        let opened = match &self.task.url {
            Some(url) => self.toolbox.for_programs().call("browser_navigate", json!({ "url": url })).await,
            None => self.look().await,
        };
        if opened.error.is_some() {
            return Err(StopReason::BrowserError.because(opened.text));
        }
        let mut prompt = Prompt {
            model: self.task.model.clone(),
            // A server that drops messages to fit its context, as Ollama does, keeps the instructions.
            instructions: format!("{}\nThe task:\n{}", include_str!("instructions.txt"), self.task.words),
            tools: offers(&self.toolbox, self.task.schema.as_ref()),
            ..Prompt::default()
        };
        loop {
            self.step(&mut prompt).await?;
        }
    }

    async fn step(&mut self, prompt: &mut Prompt) -> Result<(), RunEnd> {
        let (number, most) = (self.log.steps() + 1, self.task.steps);
        if number > most {
            return Err(
                StopReason::MaxSteps.because(format!("The task is not done after {most} steps, the most allowed."))
            );
        }
        self.require_tokens()?;
        self.wait_for_person().await;
        self.require_browser(None)?;
        let page = self.look().await;
        self.require_browser(Some(&page))?;
        let tabs = self.note_address().await;
        let lead = self.lead(number, &tabs);

        let charged = self.quota.charge(user_of(&self.browser), self.log.limits.daily_steps).await;
        charged.map_err(|error| StopReason::BudgetExhausted.because(error))?;
        let (answer, decision) = self.decide(prompt, &lead, &page).await?;
        if self.wait_for_person().await {
            // The decision was made for the page as it was before the person took control.
            return Ok(());
        }
        self.act(number, answer, decision, &page).await
    }

    fn require_tokens(&self) -> Result<(), RunEnd> {
        let (used, most) = (self.log.usage.total(), self.log.limits.tokens);
        if used < most {
            return Ok(());
        }
        let hint = "Split the task, or raise `agent.max_tokens`";
        Err(StopReason::BudgetExhausted.because(format!("The run has used {used} of its {most} tokens. {hint}.")))
    }

    /// Says whether a person has had control.
    async fn wait_for_person(&mut self) -> bool {
        if self.activity.subscribe().borrow().control() != Control::Agent {
            self.log.enter(Phase::Paused);
        }
        let was_taken = self.activity.turn().await;
        self.log.enter(Phase::Running);
        self.notices
            .extend(was_taken.then_some("A person has just used the browser, and may have done part of the task."));
        was_taken
    }

    /// Asks a person, if one can be reached. The wait ends before the run's time does, so that its reason stays the model's.
    async fn is_helped(&mut self, reason: &str) -> bool {
        let time_left = self.deadline.map_or(Duration::MAX, |end| end - Instant::now()).saturating_sub(TIME_TO_END);
        let request = json!({ "reason": reason, "timeoutMs": time_left.min(Activity::PATIENCE).as_millis() as u64 });
        self.log.enter(Phase::Paused);
        let reply = self.persons_toolbox.call("browser_handoff", request).await;
        let is_helped =
            reply.error.is_none() || (reply.error == Some(ErrorCode::Timeout) && self.wait_for_person().await);
        self.activity.end_request_for_help();
        is_helped
    }

    /// Takes a snapshot without listing it as a step, or half of the session's feed would be snapshots.
    async fn look(&self) -> Reply {
        let arguments = json!({ "maxChars": self.log.limits.page_chars });
        self.toolbox.for_programs().unannounced().call("browser_snapshot", arguments).await
    }

    /// A new browser would have none of the state that the steps so far have built.
    fn require_browser(&self, reply: Option<&Reply>) -> Result<(), RunEnd> {
        let is_fatal = |code| matches!(code, ErrorCode::SessionLost | ErrorCode::NotConnected);
        match reply.filter(|reply| reply.error.is_some_and(is_fatal)) {
            Some(reply) => Err(StopReason::BrowserError.because(&reply.text)),
            None if self.browser.is_open() => Ok(()),
            None => Err(StopReason::BrowserError.because("The run's browser has crashed, expired or been closed.")),
        }
    }

    /// Gives the session's tabs, as far as they can be had.
    pub(crate) async fn note_address(&mut self) -> Vec<Tab> {
        if !self.browser.is_open() {
            return Vec::new();
        }
        let tabs = self.browser.with_timeout(LISTING_PATIENCE).tabs().await.unwrap_or_default();
        tabs.iter().filter(|tab| tab.active).for_each(|tab| self.log.visit(&tab.url));
        tabs
    }

    /// What the model is told before the page.
    fn lead(&mut self, number: u32, tabs: &[Tab]) -> String {
        let others = match tabs.len() {
            0 | 1 => String::new(),
            count => format!(" {count} tabs are open."),
        };
        let notices: String = self.notices.drain(..).map(|line| format!("{line}\n")).collect();
        format!("{notices}Step {number} of at most {}.{others}", self.task.steps)
    }

    async fn act(&mut self, number: u32, answer: Answer, mut decision: Decision, page: &Reply) -> Result<(), RunEnd> {
        let step = Step::of(&decision.call.name, &decision.call.arguments).numbered(number.into());
        let mut entry = Entry { step, note: self.browser.redact(&decision.note) };
        if !entry.note.is_empty() {
            self.activity.remark(&entry.note);
        }
        if let Some(ending) = decision.ending.take() {
            let reply = self.finish(entry, ending).await?;
            self.memory.add(answer, decision.with_note(), reply);
            return Ok(());
        }
        self.log.write(&entry);
        self.require_browser(None)?;
        let mut arguments = decision.call.arguments.clone();
        // The next step shows the whole page, so a new page's first screen would only repeat that.
        if let Some(arguments) =
            arguments.as_object_mut().filter(|_| OPEN_A_PAGE.contains(&decision.call.name.as_str()))
        {
            arguments.insert("observe".to_owned(), false.into());
        }
        let reply = self.toolbox.call(&decision.call.name, arguments).await;
        entry.step.end(&reply);
        self.log.write(&entry);
        self.log.files.extend(reply.files.iter().map(|file| file.path.clone()));
        self.require_browser(Some(&reply))?;

        let repeats = self.memory.count(page, &decision.call, &reply);
        // A key may scroll or move a caret, which no snapshot shows.
        if repeats >= HOPELESS_REPEATS && (decision.call.name != "browser_press" || reply.error.is_some()) {
            let words = format!("The model made the same {} call {repeats} times, to no effect.", decision.call.name);
            return Err(StopReason::GaveUp.because(words));
        }
        let repeated = "You have made that call on this same page before, with the same result. Do something else.";
        self.notices.extend((repeats >= SUSPICIOUS_REPEATS).then_some(repeated));
        let is_partly_made = answer.calls.len() > 1 && answer.original.is_none();
        self.notices.extend(is_partly_made.then_some("Only the first of your calls was made."));
        self.memory.add(
            answer,
            decision.with_note(),
            shorten(&reply.text, self.log.limits.page_chars + WRAPPING_CHARS),
        );
        Ok(())
    }

    /// Ends the run, or gives the reply with which the model goes on.
    async fn finish(&mut self, mut entry: Entry, ending: RunEnd) -> Result<String, RunEnd> {
        let failure = if ending.0 == StopReason::Completed { self.failed_check().await? } else { None };
        entry.step.end(failure.as_ref().unwrap_or(&Draft::new().say(ending.0.to_string()).finish()));
        self.log.write(&entry);
        self.failed_checks += usize::from(failure.is_some());
        match failure {
            Some(failure) if self.failed_checks == MOST_FAILED_CHECKS => Err(StopReason::CheckFailed.because(format!(
                "The model says that the task is done, but a check does not hold.\n{}",
                failure.text
            ))),
            Some(failure) => Ok(format!("The task is not done, since a check of its result fails.\n{}", failure.text)),
            None if ending.0 == StopReason::NeedsHuman && self.is_helped(&ending.1).await => {
                Ok("A person has helped, and handed back. Go on with the task.".to_owned())
            }
            None => Err(ending),
        }
    }

    /// The reply of the first of the task's checks that does not hold.
    async fn failed_check(&self) -> Result<Option<Reply>, RunEnd> {
        for check in &self.task.checks {
            let reply = self.toolbox.for_programs().call(CHECK, check.clone()).await;
            self.require_browser(Some(&reply))?;
            match reply.error {
                None => {}
                // The model could only do the task a second time.
                Some(ErrorCode::InvalidArgument) => {
                    let lead = "The model says that the task is done, but a check cannot be made.";
                    return Err(StopReason::CheckFailed.because(format!("{lead}\n{}", reply.text)));
                }
                Some(_) => return Ok(Some(reply)),
            }
        }
        Ok(None)
    }
}
