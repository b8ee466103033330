//! What an action caused, in words.

use tabyard_core::outcome::{LateRequest, NoReload, Page};
use tabyard_core::{Effect, Outcome};

use crate::Draft;
use crate::observing::tell_changes;

/// The tool's own words on an outcome, followed by its effects and notices.
pub fn with_effects<T>(mut draft: Draft, outcome: &Outcome<T>) -> Draft {
    draft.tab.clone_from(&outcome.tab);
    let ends_the_look = |effect: &Effect| {
        matches!(effect, Effect::Changed(_) | Effect::DialogOpened(_) | Effect::NavigationPending | Effect::TabClosed)
    };
    draft.needs_no_look |= outcome.effects.iter().any(ends_the_look);
    // The changes come last, so that a new page's lines share the quote of its title.
    let (changes, others): (Vec<_>, Vec<_>) = outcome.effects.iter().partition(|it| matches!(it, Effect::Changed(_)));
    draft.effects.extend(others.iter().copied().cloned());
    let draft = outcome.notices.iter().fold(others.into_iter().fold(draft, tell), Draft::say);
    changes.into_iter().fold(draft, tell)
}

fn tell(draft: Draft, effect: &Effect) -> Draft {
    match effect {
        Effect::Navigated(page) => draft.then(arrival("The tab moved to this page", page)),
        Effect::Reloaded => draft.say("The page was loaded again, so that no script of yours can see the secret."),
Effect::NavigationPending => draft.say("A navigation began, and its server has not answered yet."),
        Effect::NotReloaded(reason) => draft.say(match reason {
            NoReload::KeyTaken => "The page took the key for itself, so it was not reloaded. browser_reload does that.",
            NoReload::Posted => "The page was not reloaded, since that would send its form again.",
            _ => "The page was not reloaded, since the address has a fragment. browser_reload does that.",
        }),
        Effect::CertificateAccepted(origin) => draft
            .say("An untrusted certificate was accepted, since its host is on loopback or in `trust_hosts`:")
            .quote(origin),
        Effect::CredentialsNeeded(origin) => draft
            .say("This origin asks for an HTTP login. Fill one from browser_vault, or put USER:PASSWORD@ into the URL:")
            .quote(origin),
        Effect::CredentialsRefused(origin) => draft.say("This origin has refused the HTTP login:").quote(origin),
        Effect::NavigationFailed(url) => {
            draft.say("The tab shows an error page: this address did not load.").quote(url)
        }
        Effect::Blocked(refusal) => draft.say("A navigation was stopped:").mention(refusal),
        Effect::DialogOpened(dialog) => draft
            .say(format!("A dialog is open and blocks the page. Answer it with browser_dialog: dialogId={}", dialog.id))
            .quote(dialog.to_string()),
        Effect::DialogAccepted(dialog) => draft
            .say("A dialog was accepted without you: by `dialog_policy`, a person or the browser's host.")
            .quote(dialog.to_string()),
        Effect::DialogDismissed(dialog) => draft
            .say("A dialog was dismissed without you: by `dialog_policy`, a person or the browser's host.")
            .quote(dialog.to_string()),
        Effect::TabOpened(tab) => {
            draft.say(format!("A new tab opened, and is not the active one: targetId={}", tab.id)).quote(&tab.url)
        }
        Effect::TabClosed => draft.say("The tab closed itself."),
        Effect::TabReleased => draft.say("The tab is the user's, so it was given back and stays open."),
        Effect::DownloadLeftToOwner(name) => draft
            .say("A download began, and goes to the user's own folder. To get the file, give browser_download a selector.")
            .quote(name),
        Effect::DownloadStarted(name) if crate::pdf::CAN_BE_READ && name.to_lowercase().ends_with(".pdf") => {
            draft.say("A download began. Save it with browser_download, or read it with browser_get_content.").quote(name)
        }
        Effect::DownloadStarted(name) => draft.say("A download began. Save it with browser_download.").quote(name),
        Effect::ValueAltered(value) => draft.say("The page altered the text. The field now holds:").quote(value),
        Effect::Checked(true) => draft.say("It is now checked."),
        Effect::Checked(false) => draft.say("It is now unchecked."),
        Effect::StillChecked(true) => draft.say("It is still checked."),
        Effect::StillChecked(false) => draft.say("It is still unchecked."),
        Effect::ValueUnknown => draft.say("The editor does not tell what it holds, so check its text with a snapshot."),
        Effect::FilesDropped => draft.say("No chooser opened, so they were dropped on it. Check that the page took them."),
        Effect::SubmitStopped(why) => draft.say("The form was not submitted, because a field is invalid:").quote(why),
        Effect::RequestFailed(status, url) => draft.say(format!("A request of the page's got HTTP status {status}:")).quote(url),
        Effect::RequestUnanswered(url) => draft.say("A request of the page's got no answer:").quote(url),
        Effect::LateRequest(LateRequest { action, url, status, .. }) => {
            let ending = status.map_or("no answer".to_owned(), |status| format!("HTTP status {status}"));
            draft.say(format!("A request made after the earlier `{action}` has ended with {ending}:")).quote(url)
        }
        Effect::Pending(requests) if requests.is_empty() => draft.say("Its result is still pending: the page is busy."),
        Effect::Pending(requests) => draft
            .say("Its result is still pending, so wait for that and do not repeat it. Unanswered:")
            .quote(requests.join("\n")),
        Effect::Changed(changes) => tell_changes(draft, changes),
        _ => draft,
    }
}

/// Says where a tab is, with its status if that is an error.
pub(crate) fn arrival(lead: &str, page: &Page) -> Draft {
    let status = page.status.filter(|status| *status >= 400).map(|status| format!(", with HTTP status {status}"));
    let loading = if page.loading { " It is still loading." } else { "" };
    Draft::new()
        .say(format!("{lead}{}.{loading}", status.unwrap_or_default()))
        .quote(format!("{} | {}", page.title, page.url))
}
