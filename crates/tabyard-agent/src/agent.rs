//! Starting runs, and seeing each from the queue to the release of its browser.

use std::fmt;
use std::sync::Arc;

use tabyard_core::{Config, Result, Secret};
use tabyard_tools::Toolbox;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use crate::agent_loop::{AgentLoop, CHECK, Log};
use crate::client::{Client, Server};
use crate::hold::Holds;
use crate::quota::{QueueSlot, Quota, user_of};
use crate::report::RunEnd;
use crate::settings::{Limits, MODEL};
use crate::{Model, Phase, Run, Status, StopReason, Task};

/// A model, and the limits on its runs. Clones share their held pages.
#[derive(Clone)]
pub struct Agent {
    model: Arc<dyn Model>,
    pub(crate) limits: Limits,
    quota: Quota,
    holds: Arc<Holds>,
}

impl Agent {
    /// This model, with the limits in the settings.
    pub fn new(model: impl Model, config: &Config) -> Result<Self> {
        Ok(Self {
            model: Arc::new(model),
            limits: Limits::read(config)?,
            quota: Quota::of(config)?,
            holds: Arc::default(),
        })
    }

    /// The model and the limits in the settings.
    pub fn from_config(config: &Config) -> Result<Self> {
        Self::new(Client::new(Server::of(config.require(&MODEL)?, config)?, config)?, config)
    }

    /// Queues a run with these tools, in a session of its own. Only a wrong task or a full queue is an error:
    /// whatever goes wrong later is in the run's report.
    pub async fn start(&self, toolbox: &Toolbox, task: Task) -> Result<Run> {
        let (checked, id) = (task.check(self.limits.steps)?, format!("run-{}", &Secret::random()?.expose()[..8]));
        let (status, aborted) = (watch::Sender::new(Status::default()), watch::Sender::new(false));
        let mut run = Run { id, browser: None, status: status.subscribe(), aborted };
        let mut log = Log::new(status, self.limits);
        let root = match toolbox.connect().await {
            Ok(root) => root,
            Err(error) => {
                log.end(StopReason::BrowserError.because(error), Phase::Over);
                return Ok(run);
            }
        };
        for check in &checked.checks {
            toolbox.for_programs().validate(CHECK, check.clone()).await?;
        }
        let own = root.session(&run.id);
        let browser = own.scoped(own.scope().clone().user(task.user.or_else(|| root.scope().user.clone())));
        let slot = self.quota.enqueue(user_of(&browser)).await?;
        run.browser = Some(browser.clone());
        let agent_loop = AgentLoop::new(self.model.clone(), self.quota.clone(), checked, toolbox, browser, log);
        let (agent, busy, aborted) = (self.clone(), toolbox.mark_busy(), run.aborted.subscribe());
        tokio::spawn(async move {
            agent.supervise(agent_loop, slot, aborted).await;
            drop(busy);
        });
        Ok(run)
    }

    async fn supervise(&self, mut agent_loop: AgentLoop, slot: QueueSlot, mut aborted: watch::Receiver<bool>) {
        let (browser, activity) = (agent_loop.browser.clone(), agent_loop.activity.clone());
        let _kept_open = browser.keep_open();
        let RunEnd(reason, words) = tokio::select! {
            biased;
            _ = aborted.wait_for(|aborted| *aborted) => StopReason::Aborted.because("The run was aborted."),
            ending = self.queue_and_run(&mut agent_loop, &slot) => ending,
        };
        let ending = reason.because(browser.redact(&words));
        activity.remark(&format!("{reason}: {}", ending.1));
        agent_loop.note_address().await;
        if activity.subscribe().borrow().viewers == 0 || !browser.is_open() {
            let _ = browser.close().await;
            drop(slot);
            return agent_loop.log.end(ending, Phase::Over);
        }
        drop(slot);
        let hold = self.holds.begin(user_of(&browser), activity);
        agent_loop.log.end(ending, Phase::Held);
        hold.await;
        let _ = browser.close().await;
    }

    async fn queue_and_run(&self, agent_loop: &mut AgentLoop, slot: &QueueSlot) -> RunEnd {
        let queued = Instant::now();
        if let Err(error) = slot.wait_for_turn(&self.limits, |ahead| agent_loop.log.enter(Phase::Queued(ahead))).await {
            return StopReason::BrowserError.because(error);
        }
        let time_left = self.limits.time_left(queued.elapsed());
        timeout(time_left, agent_loop.run(time_left)).await.unwrap_or_else(|_| {
            let seconds = self.limits.timeout.as_secs_f32();
            StopReason::Timeout
                .because(format!("The run's {seconds} s are up. Split the task, or raise `agent.timeout`."))
        })
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").field("limits", &self.limits).finish_non_exhaustive()
    }
}
