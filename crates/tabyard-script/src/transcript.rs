//! What a script has printed and pictured, kept within bounds.

use std::path::Path;

use tabyard_core::Error;
use tabyard_tools::{Context, DEFAULT_LIMIT, Draft, HIGHEST_LIMIT};

const MOST_PICTURES: usize = 10;

#[derive(Default)]
pub(crate) struct Transcript {
    printed: Vec<u8>,
    dropped_bytes: usize,
    pictures: Vec<Draft>,
    dropped_pictures: usize,
}

impl Transcript {
    pub(crate) fn print(&mut self, bytes: &[u8]) {
        let (kept, dropped) = bytes.split_at(bytes.len().min(HIGHEST_LIMIT - self.printed.len()));
        self.printed.extend(kept);
        self.dropped_bytes += dropped.len();
    }

    /// The latest pictures show best where the script has got to.
    pub(crate) fn show(&mut self, picture: Draft) {
        if self.pictures.len() == MOST_PICTURES {
            drop(self.pictures.remove(0));
            self.dropped_pictures += 1;
        }
        self.pictures.push(picture);
    }

    /// All that a script prints may have come from a page.
    pub(crate) async fn into_draft(self, context: &Context, failure: Option<Error>, workspace: &Path) -> Draft {
        let printed = context.browser().redact(String::from_utf8_lossy(&self.printed).trim_end());
        let mut draft = failure.as_ref().map_or_else(Draft::new, Draft::failure);
        draft = draft.with_value(serde_json::json!({ "output": printed, "workspace": workspace.to_string_lossy() }));
        draft = match (printed.is_empty(), &failure) {
            (true, None) => draft.say("The script ended without output."),
            (true, Some(_)) => draft,
            (false, None) => draft.then(context.quote_within(printed, DEFAULT_LIMIT).await),
            (false, Some(_)) => {
                draft.say("Its output until then:").then(context.quote_within(printed, DEFAULT_LIMIT).await)
            }
        };
        if self.dropped_bytes > 0 {
            draft = draft.say(format!(
                "The last {} bytes of output are not kept. Write such output to a file.",
                self.dropped_bytes
            ));
        }
        if self.dropped_pictures > 0 {
            draft = draft.say(format!("{} earlier screenshot(s) are saved, but not attached.", self.dropped_pictures));
        }
        self.pictures.into_iter().fold(draft, Draft::then).say(format!("Workspace: {}", workspace.display()))
    }
}
