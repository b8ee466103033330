//! Several calls in one.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tabyard_core::{ActionKind, Error, ErrorCode, Observe, Result};
use tokio::time::{Instant, timeout_at};

use crate::{Context, Draft, Job, Reach, Tool};

const MAX_STEPS: usize = 25;
/// A step gives up a little before its deadline, so that its reason arrives in time.
const NEARLY_OVER: Duration = Duration::from_millis(250);

/// Runs up to 25 calls in order. All are checked first, and it stops at the first failure. They share timeoutMs.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Batch {
    steps: Vec<BatchStep>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BatchStep {
    tool: String,
    arguments: Option<Map<String, Value>>,
}

impl Tool for Batch {
    const NAME: &str = "browser_batch";
    const NEEDS: &[ActionKind] = &[];
    const REACH: Reach = Reach::ActsOnPage;

    fn plan(self, context: Context) -> Result<Job> {
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            return Err(Error::invalid(
                format!("`steps` has {} entries", self.steps.len()),
                format!("Give 1 to {MAX_STEPS}"),
            ));
        }
        for (step, number) in self.steps.iter().zip(1..) {
            step.plan(&context).map(drop).map_err(|error| {
                Error::new(error.code(), format!("No step ran. Step {number}: {}", error.message()), error.hint())
            })?;
        }
        Ok(Box::pin(run(self.steps, context)))
    }
}

impl BatchStep {
    fn plan(&self, context: &Context) -> Result<Job> {
        if self.tool == Batch::NAME {
            return Err(Error::invalid("A batch cannot hold a batch", "List its steps directly"));
        }
        context.toolbox.plan_part(&self.tool, self.arguments.clone().into(), context)
    }

    /// Plans the step anew, since only now is it known how much time it has.
    async fn run(&self, context: &Context, deadline: Instant) -> Result<Draft> {
        let late = |message, hint| Err(Error::new(ErrorCode::Timeout, message, hint));
        if Instant::now() >= deadline {
            return late("The time ran out before the step began", "Send the remaining steps again");
        }
        timeout_at(deadline, self.plan(context)?).await.unwrap_or_else(|_| {
            late("The time ran out, and the step may or may not have happened", "Look at the page before repeating it")
        })
    }
}

async fn run(steps: Vec<BatchStep>, mut context: Context) -> Result<Draft> {
    let deadline = *context.deadline.get_or_insert_with(|| Instant::now() + context.browser.timeout());
    let (total, mut done, mut values) = (steps.len(), Draft::new(), Vec::new());
    // The page is observed over all the steps, and the changes are told once.
    let mut observe = if context.observe.begins() { Observe::Begin } else { Observe::Off };
    for (step, number) in steps.iter().zip(1..) {
        let tool = &step.tool;
        context.observe = std::mem::replace(&mut observe, Observe::Off);
        done.needs_no_look = false;
        match step.run(&context, deadline).await {
            // A script that fails still has its output to show.
            Ok(draft) if draft.error.is_some() => {
                let summary = format!("Step {number} of {total}, {tool}, failed. None after it ran.");
                return Ok(draft.say(summary).then(done).with_value(values));
            }
            Ok(mut draft) => {
                values.push(draft.value.take());
                done = done.say(format!("Step {number}, {tool}:")).then(draft);
            }
            Err(error) => {
                let mut summary = format!(
                    "Step {number} of {total}, {tool}, failed. The {} before it ran, and none after.",
                    number - 1
                );
                if Instant::now() + NEARLY_OVER >= deadline {
                    summary += " The steps share the batch's `timeoutMs`, which is used up.";
                }
                return Ok(Draft::failure(&error).say(summary).then(done).with_value(values));
            }
        }
    }
    // The steps may have been on several tabs, so `observe` goes by the batch's own.
    done.tab = None;
    Ok(Draft::new().say(format!("All {total} steps ran.")).then(done).with_value(values))
}
