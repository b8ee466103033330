//! `browser_assert`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{ElementReading, ReadElement, UrlGlob};
use tabyard_core::{ActionKind, Error, ErrorCode, Result, Selector, named};
use tabyard_tools::internal::start_of;
use tabyard_tools::{Choice, Context, Draft, Job, Reach, Tool, ToolSet, with_effects};
use tokio::time::{Instant, sleep};

/// As long as an action waits for its element on a page at rest.
const USUAL_PATIENCE: Duration = Duration::from_secs(5);
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(50);
/// Kept back from a caller's timeout, so that the last look is not cut short.
const TIME_FOR_A_LOOK: Duration = Duration::from_millis(500);
const LONGEST_QUOTE: usize = 500;

named! {
    enum State {
        Visible = "visible",
        Hidden = "hidden",
        Checked = "checked",
        Unchecked = "unchecked",
        Enabled = "enabled",
        Disabled = "disabled",
        Expanded = "expanded",
        Collapsed = "collapsed",
        Selected = "selected",
        Focused = "focused",
        Invalid = "invalid",
    }
}

/// Waits until the page is as stated, and fails otherwise. A saved flow checks it again.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Assert {
    /// Alone, it must be visible.
    selector: Option<String>,
    /// The element, or else the page, shows this, in any letter case.
    text: Option<String>,
    /// The element shows nothing but `text`.
    exact: Option<bool>,
    /// The field holds exactly this.
    value: Option<String>,
    state: Option<Choice<State>>,
    /// So many visible elements match.
    count: Option<usize>,
    /// A glob for the address, such as /orders/*.
    url: Option<String>,
}

enum Check {
    Url(UrlGlob),
    Count(usize),
    State(State),
    Text { text: String, is_exact: bool },
    Value(String),
}

impl Tool for Assert {
    const NAME: &str = "browser_assert";
    const NEEDS: &[ActionKind] = &[ActionKind::ReadElement];
    const REACH: Reach = Reach::ReadsPage;
    const SET: Option<ToolSet> = Some(ToolSet::Flow);
    const USAGE: Option<&str> = Some("assert selector");

    fn plan(self, context: Context) -> Result<Job> {
        let (selector, checks) = self.into_checks()?;
        Ok(Box::pin(async move {
            let (limit, mut remarks) = (patience(&context), Draft::new());
            loop {
                let mut outcome = context.browser().run(ReadElement::new().selector(selector.clone())).await?;
                let failure = checks.iter().find_map(|check| check.failure(selector.as_ref(), &outcome.value));
                match failure {
                    None => return Ok(with_effects(Draft::new().say("It holds.").then(remarks), &outcome)),
                    Some(error) if Instant::now() >= limit || error.code() != ErrorCode::CheckFailed => {
                        return Ok(with_effects(Draft::failure(&error).then(remarks), &outcome));
                    }
                    Some(_) => outcome.effects.retain(|effect| !matches!(effect, tabyard_core::Effect::Targeted(_))),
                }
                remarks = with_effects(remarks, &outcome);
                sleep(LOOK_EVERY).await;
            }
        }))
    }
}

/// Until when to wait for something to hold.
pub(crate) fn patience(context: &Context) -> Instant {
    let browser = context.browser();
    let all = browser.timeout().saturating_sub(TIME_FOR_A_LOOK.min(browser.timeout() / 4));
    Instant::now() + if browser.options().waits_in_full { all } else { all.min(USUAL_PATIENCE) }
}

impl Assert {
    fn into_checks(self) -> Result<(Option<Selector>, Vec<Check>)> {
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let (mut text, state) = (given(self.text), self.state.map(|choice| choice.0));
        let named = given(self.selector).map(|selector| selector.parse()).transpose()?;
        let is_exact = self.exact == Some(true);
        // Without a selector, the text is what is looked for.
        let selector = named.or_else(|| if is_exact { text.clone() } else { text.take() }.map(Selector::Text));
        let mut checks = Vec::from_iter(self.count.map(Check::Count).into_iter().chain(state.map(Check::State)));
        checks.extend(text.map(|text| Check::Text { text, is_exact }).into_iter().chain(self.value.map(Check::Value)));
        match (&selector, checks.is_empty()) {
            (Some(_), true) => checks.push(Check::State(State::Visible)),
            (None, false) => {
                return Err(Error::invalid("`value`, `state` and `count` are about an element", "Give its `selector`"));
            }
            _ => {}
        }
        checks.extend(given(self.url).map(|glob| Check::Url(glob.as_str().into())));
        if checks.is_empty() {
            return Err(Error::invalid("There is nothing to check", "Give a `selector`, a `text` or a `url`"));
        }
        Ok((selector, checks))
    }
}

impl Check {
    fn failure(&self, selector: Option<&Selector>, read: &ElementReading) -> Option<Error> {
        let subject = selector.map(|selector| format!("`{selector}`")).unwrap_or_default();
        let failed =
            |message: String| Error::new(ErrorCode::CheckFailed, message, "Look at the page, or allow more time");
        let unless = |holds: bool, message: String, found: &str| {
            (!holds).then(|| failed(message).with_page_text(start_of(found, LONGEST_QUOTE)))
        };
        match (self, read.count) {
            (Self::Url(glob), _) => {
                unless(glob.matches(&read.url), format!("The address does not match `{glob}`"), &read.url)
            }
            (Self::Count(wanted), count) => (count != *wanted)
                .then(|| failed(format!("{subject} matches {count} visible element(s), not {wanted}"))),
            (Self::State(State::Hidden), count) => (count > 0).then(|| failed(format!("{subject} is still visible"))),
            (_, 0) => Some(failed(format!("Nothing that is visible matches {subject}"))),
            (Self::State(State::Visible), _) => None,
            (_, count @ 2..) => {
                Some(failed(format!("{subject} matches {count} visible elements, where the check is about one")))
            }
            (Self::State(state), _) => unless(
                state.is_among(&read.states),
                format!("{subject} is not {state}"),
                &format!("states: {}", read.states.join(", ")),
            ),
            (Self::Text { text, is_exact }, _) => {
                let [shown, wanted] =
                    [&read.text, text].map(|text| Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase());
                unless(
                    if *is_exact { shown == wanted } else { shown.contains(&wanted) },
                    format!("{subject} shows another text"),
                    &read.text,
                )
            }
            (Self::Value(wanted), _) => match &read.value {
                Some(value) => unless(value == wanted, format!("{subject} holds another value"), value),
                None => Some(Error::invalid(
                    format!("{subject} is no field, or a sensitive one"),
                    "Check its `text` or `state` instead",
                )),
            },
        }
    }
}

impl State {
    fn is_among(self, states: &[String]) -> bool {
        let has = |name: &str| states.iter().any(|state| state == name);
        match self {
            Self::Checked => has("checked") || has("pressed"),
            Self::Unchecked => !(has("checked") || has("checked=mixed") || has("pressed")),
            Self::Enabled => !has("disabled"),
            _ => has(&self.to_string()),
        }
    }
}
