//! Asking at the process's own terminal, whatever its standard streams are used for.

use std::io;
use std::sync::Mutex;

use rpassword::{ConfigBuilder, prompt_password_with_config};
use tabyard_core::{Result, Secret, async_trait};

use super::{Prompt, Question, declined, nobody_to_ask};

/// A read cannot be cancelled, so an unanswered question keeps the terminal until its line is ended.
static IN_USE: Mutex<()> = Mutex::new(());

/// Asks at the controlling terminal. Without one, it fails at once.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Terminal {}

#[async_trait]
impl Prompt for Terminal {
    async fn ask(&self, question: &Question) -> Result<Vec<Secret>> {
        let question = question.clone();
        let answers = tokio::task::spawn_blocking(move || ask_now(&question)).await;
        answers.unwrap_or_else(|ended| Err(ended.into())).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof | io::ErrorKind::Interrupted => declined(),
            _ => nobody_to_ask(format!("no terminal is free ({error})")),
        })
    }
}

fn ask_now(Question { heading, blanks }: &Question) -> io::Result<Vec<Secret>> {
    let _turn = IN_USE.try_lock().map_err(|_| io::Error::other("an earlier question is still open"))?;
    let mut lead = format!("{} (within two minutes)\n", heading.replace(char::is_control, " "));
    let ask = |blank: &super::Blank| {
        let shown = if blank.masked { 0 } else { usize::MAX };
        let config = ConfigBuilder::new().password_feedback_partial_mask('*', shown).build();
        prompt_password_with_config(format!("{}{}: ", std::mem::take(&mut lead), blank.label), config).map(Secret::from)
    };
    blanks.iter().map(ask).collect()
}
