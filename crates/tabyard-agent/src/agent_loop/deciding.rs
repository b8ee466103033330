//! Asking the model until its answer can be used.

use serde_json::json;
use tabyard_tools::Reply;

use super::AgentLoop;
use crate::decision::{DATA, Decision};
use crate::memory::in_words;
use crate::report::RunEnd;
use crate::{Answer, Prompt, Shortfall, StopReason, Usage};

const MOST_REPAIRS: usize = 3;
/// A conversation is summarized once it is as long as this many pages.
const PAGES_A_CONVERSATION: usize = 4;
const BYTES_A_TOKEN: u64 = 4;

impl AgentLoop {
    pub(super) async fn decide(
        &mut self,
        prompt: &mut Prompt,
        lead: &str,
        page: &Reply,
    ) -> Result<(Answer, Decision), RunEnd> {
        if self.memory.bytes() > PAGES_A_CONVERSATION * self.log.limits.page_chars {
            self.memory.restart(&self.log.history().history);
        }
        self.memory.show(lead, page);
        let (mut repairs, mut was_cut_off) = (0, false);
        loop {
            let answer = self.ask(prompt).await?;
            let problem = match answer.shortfall {
                Some(Shortfall::Overflow) if self.memory.has_calls() => {
                    self.memory.restart(&self.log.history().history);
                    self.memory.show(lead, page);
                    continue;
                }
                // Each such try costs as much as an answer can, so there is one more and no third.
                Some(Shortfall::CutOff) if !std::mem::replace(&mut was_cut_off, true) => {
                    "Your answer was too long, and was cut off".to_owned()
                }
                _ => {
                    answer.require_whole().map_err(|error| StopReason::ModelError.because(error))?;
                    match self.read(&answer, prompt) {
                        Ok(decision) => return Ok((answer, decision)),
                        Err(problem) => problem,
                    }
                }
            };
            if repairs == MOST_REPAIRS {
                let hint = "Try another model, or another `agent.tool_calls`";
                let words =
                    format!("The model gave {} unusable answers in a row. The last: {problem}. {hint}.", repairs + 1);
                return Err(StopReason::ModelError.because(words));
            }
            self.require_tokens()?;
            repairs += 1;
            self.memory.reject(&answer, &problem);
        }
    }

    async fn ask(&mut self, prompt: &mut Prompt) -> Result<Answer, RunEnd> {
        prompt.messages = self.memory.messages().to_vec();
        let answer = self.model.answer(prompt).await.map_err(|error| StopReason::ModelError.because(error))?;
        self.log.usage.add(answer.usage.unwrap_or_else(|| self.estimate(prompt, &answer)));
        Ok(answer)
    }

    /// With a schema, the result of a completed task is its data as JSON.
    fn read(&self, answer: &Answer, prompt: &Prompt) -> Result<Decision, String> {
        let mut decision = Decision::read(answer, &prompt.tools)?;
        if let (Some(RunEnd(StopReason::Completed, result)), Some(schema)) = (&mut decision.ending, &self.task.schema) {
            *result = schema.accept(decision.call.arguments.get(DATA))?.to_string();
            if self.browser.redact(result) != *result {
                return Err("`data` holds a secret, which no answer may".to_owned());
            }
        }
        Ok(decision)
    }

    /// So that the cap on tokens also holds for a server that counts none.
    fn estimate(&self, prompt: &Prompt, answer: &Answer) -> Usage {
        let input = prompt.instructions.len() + json!(prompt.tools).to_string().len() + self.memory.bytes();
        let [input, output] = [input, in_words(answer).len()].map(|bytes| (bytes as u64).div_ceil(BYTES_A_TOKEN));
        Usage { estimated: true, ..Usage::new(input, output) }
    }
}
