//! Logins that outlast their session.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{ExportState, ImportState, StorageState};
use tabyard_core::{ActionKind, Error, ErrorCode, Result, named};
use url::Url;

use crate::arguments::Choice;
use crate::effects::with_effects;
use crate::saved_states::StateName;
use crate::{Context, DEFAULT_LIMIT, Draft, Job, Reach, SavedStates, Tool, ToolSet};

const MOST_HOSTS_SHOWN: usize = 5;

named! {
    enum StateAction {
        Save = "save",
        Load = "load",
        List = "list",
        Delete = "delete",
    }
}

/// Saves the session's cookies, local storage and IndexedDB under a name, or loads them, so that a login lasts until
/// another day. You never see them.
#[derive(Deserialize, JsonSchema)]
pub(super) struct State {
    action: Choice<StateAction>,
    /// Letters, digits, - and _.
    name: Option<String>,
    /// Replaces a saved state that is for other sites.
    overwrite: Option<bool>,
}

impl Tool for State {
    const NAME: &str = "browser_state";
    const NEEDS: &[ActionKind] = &[ActionKind::ExportState];
    const REACH: Reach = Reach::ChangesSession;
    const SET: Option<ToolSet> = Some(ToolSet::State);
    const USAGE: Option<&str> = Some("state action name");

    fn plan(self, context: Context) -> Result<Job> {
        let states = SavedStates::of(context.config(), context.browser.scope())?;
        let name = || self.name.as_deref().unwrap_or_default().parse::<StateName>();
        Ok(match self.action.0 {
            StateAction::Save => Box::pin(save(context, states, name()?, self.overwrite == Some(true))),
            StateAction::Load => Box::pin(load(context, states, name()?)),
            StateAction::List => Box::pin(list(context, states)),
            StateAction::Delete => {
                let name = name()?;
                Box::pin(
                    async move { states.delete(&name).await.map(|()| Draft::new().say(format!("Deleted `{name}`."))) },
                )
            }
        })
    }
}

async fn save(context: Context, states: SavedStates, name: StateName, overwrite: bool) -> Result<Draft> {
    let outcome = context.browser.run(ExportState::new()).await?;
    let state = &outcome.value;
    if *state == StorageState::new() {
        let error = Error::new(
            ErrorCode::NotFound,
            "The session has no cookies or storage, so nothing was saved",
            "Sign in first",
        );
        return Ok(with_effects(Draft::failure(&error), &outcome));
    }
    let earlier = if overwrite { None } else { states.read(&name).await? };
    if earlier.is_some_and(|earlier| hosts(&earlier).is_disjoint(&hosts(state))) {
        return Err(Error::invalid(
            format!("`{name}` holds the state of other sites"),
            "Give another name, or set `overwrite`",
        ));
    }
    states.write(&name, state).await?;
    Ok(with_effects(Draft::new().say(format!("Saved `{name}`:")).quote(summary(state)), &outcome))
}

async fn load(context: Context, states: SavedStates, name: StateName) -> Result<Draft> {
    let state = states.require(&name).await?;
    let draft = Draft::new().say(format!("Loaded `{name}`, which a page sees once it is opened or reloaded:"));
    let draft = draft.quote(summary(&state));
    Ok(with_effects(draft, &context.browser.run(ImportState::new(state)).await?))
}

async fn list(context: Context, states: SavedStates) -> Result<Draft> {
    let (names, mut lines) = (states.names().await?, Vec::new());
    for name in &names {
        let contents = states.require(name).await.map_or_else(|error| error.headline(), |state| summary(&state));
        lines.push(format!("{name}: {contents}"));
    }
    let draft = if names.is_empty() {
        Draft::new().say("No state is saved.")
    } else {
        context.quote_within(lines.join("\n"), DEFAULT_LIMIT).await
    };
    Ok(draft.with_value(Vec::from_iter(names.iter().map(StateName::to_string))))
}

fn hosts(state: &StorageState) -> BTreeSet<String> {
    let of_cookies =
        state.cookies.iter().filter_map(|cookie| Some(cookie.domain.as_ref()?.trim_start_matches('.').to_owned()));
    let of_sites =
        state.sites.iter().filter_map(|site| Some(Url::parse(site.origin.as_str()).ok()?.host_str()?.to_owned()));
    of_cookies.chain(of_sites).collect()
}

fn summary(state: &StorageState) -> String {
    let hosts = hosts(state);
    let shown = Vec::from_iter(hosts.iter().take(MOST_HOSTS_SHOWN).map(String::as_str)).join(", ");
    let more = if hosts.len() > MOST_HOSTS_SHOWN { ", …" } else { "" };
    format!("{} cookie(s) and the storage of {} site(s), for {shown}{more}", state.cookies.len(), state.sites.len())
}
