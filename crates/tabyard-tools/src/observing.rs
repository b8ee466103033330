//! What a page shows after an action, in words.

use tabyard_core::action::{ElementState, WaitFor};
use tabyard_core::outcome::{ChangeKind, Changes, Differences};
use tabyard_core::{ErrorCode, Observe, Result};

use crate::effects::with_effects;
use crate::text::start_of;
use crate::{Context, Draft, Job, tools};

pub(crate) fn tell_changes(mut draft: Draft, changes: &Changes) -> Draft {
    let Changes { kind, now, earlier, messages, earlier_action, .. } = changes;
    let (has_earlier, has_news) = (*earlier != Differences::new(), *now != Differences::new() || !messages.is_empty());
    if has_earlier {
        let cause =
            earlier_action.as_ref().map_or("the last reply".to_owned(), |action| format!("the earlier `{action}`"));
        draft = draft.say(format!("Changed since {cause}, and before this action:"));
        draft = tell_differences(draft, ChangeKind::Changes, earlier, &[]);
    }
    draft.has_opened_a_modal |= *kind == ChangeKind::ModalOpened;
    let lead = match kind {
        ChangeKind::ModalOpened => Some("A modal covers the page:"),
        ChangeKind::ModalClosed if has_news => Some("The modal has closed. Changes:"),
        ChangeKind::ModalClosed => Some("The modal has closed, and the page is as it was."),
        ChangeKind::Changes if !has_news => Some("No text or control changed."),
        _ => (has_earlier && has_news).then_some("After this action:"),
    };
    tell_differences(lead.into_iter().fold(draft, Draft::say), *kind, now, messages)
}

fn tell_differences(mut draft: Draft, kind: ChangeKind, differences: &Differences, messages: &[String]) -> Draft {
    let Differences { lines, omitted, gone, gone_count, .. } = differences;
    let mut lines: Vec<_> = lines.iter().map(|line| shortened(line)).collect();
    lines.extend(messages.iter().map(|message| format!("shown for a moment: {message}")));
    match gone_count.saturating_sub(gone.len()) {
        0 if gone.is_empty() => {}
        all if gone.is_empty() => lines.push(format!("gone: {all} lines")),
        0 => lines.push(format!("gone: {}", gone.join(", "))),
        more => lines.push(format!("gone: {} and {more} more", gone.join(", "))),
    }
    if !lines.is_empty() {
        draft = draft.quote(lines.join("\n"));
    }
    match (kind, omitted) {
        (ChangeKind::ScreenAgain, _) => draft.say("Most of what this page had before is left out."),
        (_, 0) => draft,
        (ChangeKind::Screen, _) => draft.say("For the rest, grep a snapshot."),
        _ => draft.say(format!("{omitted} more lines changed: a snapshot has them.")),
    }
}

/// Cuts a long line, but never before a ref.
fn shortened(line: &str) -> String {
    let after_ref = line.rfind("[ref=").and_then(|start| Some(start + line[start..].find(']')? + 1)).unwrap_or(0);
    start_of(line, Changes::LONGEST_LINE.max(line[..after_ref].chars().count() + 1))
}

/// Runs a tool, and adds the page's changes unless its reply has them. It has worked even if looking fails.
///
/// A backend that does not observe is asked for a snapshot to compare, but only if the call `insists`.
pub(crate) async fn observed(job: Job, context: Context, insists: bool) -> Result<Draft> {
    let draft = job.await?;
    let observes = context.browser.capabilities().observes;
    if draft.needs_no_look || !(insists || (observes && context.browser.is_open())) {
        return Ok(draft);
    }
    let context = after(&draft, context);
    let changes = if observes { changes_so_far(&context).await } else { tools::changes_since_snapshot(&context).await };
    Ok(with_look(draft, changes))
}

/// Runs a tool, and adds the lines of the whole page that match.
pub(crate) async fn searched(job: Job, context: Context, pattern: String) -> Result<Draft> {
    let draft = job.await?;
    if draft.needs_no_look {
        return Ok(draft);
    }
    let lines = tools::matches_and_alerts(&after(&draft, context), &pattern).await;
    Ok(with_look(draft, lines))
}

fn after(draft: &Draft, context: Context) -> Context {
    draft.tab.iter().fold(context, |context, tab| context.on_tab(tab.as_str())).with_time_left()
}

fn with_look(draft: Draft, look: Result<Draft>) -> Draft {
    match look {
        Ok(look) => draft.then(look.with_value(())),
        // The tool's own reply has told of these.
        Err(error) if matches!(error.code(), ErrorCode::DialogOpen | ErrorCode::TabDestroyed) => draft,
        Err(_) if draft.error.is_some() => draft,
        Err(error) => draft.say("The page could not be observed afterwards:").mention(&error),
    }
}

async fn changes_so_far(context: &Context) -> Result<Draft> {
    let any_page = WaitFor::new(":root".parse()?).state(ElementState::Attached);
    Ok(with_effects(Draft::new(), &context.browser.observing(Observe::End).run(any_page).await?))
}
