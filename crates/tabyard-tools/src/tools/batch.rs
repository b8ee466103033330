//! Several calls in one.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tabyard_core::{ActionKind, Error, Result};

use crate::{Context, Draft, Job, Reach, Tool};

const MAX_STEPS: usize = 25;

/// Runs up to 25 calls in order. All are checked first, and it stops at the first failure.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Batch {
    steps: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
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
        let plan = |(step, number): (Step, usize)| {
            let job = if step.tool == Self::NAME {
                Err(Error::invalid("A batch cannot hold a batch", "List its steps directly"))
            } else {
                context.toolbox.plan(&step.tool, step.arguments.into(), context.browser.clone())
            };
            let refusal = |error: Error| {
                Error::new(error.code(), format!("No step ran. Step {number}: {}", error.message()), error.hint())
            };
            Ok((step.tool, job.map_err(refusal)?))
        };
        Ok(Box::pin(run(self.steps.into_iter().zip(1..).map(plan).collect::<Result<_>>()?)))
    }
}

async fn run(jobs: Vec<(String, Job)>) -> Result<Draft> {
    let (total, mut done) = (jobs.len(), Draft::new());
    for ((tool, job), number) in jobs.into_iter().zip(1..) {
        match job.await {
            Ok(draft) => done = done.say(format!("Step {number}, {tool}:")).then(draft),
            Err(error) => {
                let summary = format!(
                    "Step {number} of {total}, {tool}, failed. The {} before it ran, and none after.",
                    number - 1
                );
                return Ok(Draft::failure(&error).say(summary).then(done));
            }
        }
    }
    // The steps may have been on several tabs, so `observe` goes by the batch's own.
    done.tab = None;
    Ok(Draft::new().say(format!("All {total} steps ran.")).then(done))
}
