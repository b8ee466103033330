//! What a case works with, and how it says that something is wrong.

use std::fmt::Debug;
use std::time::Duration;

use tabyard_core::action::{Command, Navigate};
use tabyard_core::outcome::Page;
use tabyard_core::policy::parse_url;
use tabyard_core::{Action, Browser, Config, Error, ErrorCode, Outcome};
use tokio::time::timeout;

use crate::Suite;
use crate::fixture::{Fixture, Heard};
use crate::spy::HURRIED;

/// How a backend fell short.
pub(crate) struct Failure(pub(crate) String);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

pub(crate) type Checked<T = ()> = Result<T, Failure>;

/// Fails the case with this message unless the condition holds.
macro_rules! demand {
    ($holds:expr, $($message:tt)+) => {
        if $holds {
        } else {
            return Err($crate::trial::Failure(format!($($message)+)));
        }
    };
}
pub(crate) use demand;

pub(crate) fn same<T: PartialEq<U> + Debug, U: Debug>(what: &str, found: T, expected: U) -> Checked {
    demand!(found == expected, "{what} is {found:?}, not {expected:?}");
    Ok(())
}

pub(crate) fn contains(text: &str, parts: &[&str]) -> Checked {
    for part in parts {
        demand!(text.contains(part), "expected {part:?} in {text:?}");
    }
    Ok(())
}

pub(crate) fn fails_with<T: Debug>(code: ErrorCode, result: tabyard_core::Result<T>) -> Checked<Error> {
    match result {
        Err(error) if error.code() == code => Ok(error),
        other => Err(Failure(format!("expected {code}, got {other:?}"))),
    }
}

pub(crate) struct Trial<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) browser: Browser,
    pub(crate) fixture: Fixture,
}

impl<'a> Trial<'a> {
    pub(crate) async fn begin(suite: &'a Suite) -> Checked<Self> {
        let fixture = Fixture::start(suite.address).await.map_err(|error| Failure(error.to_string()))?;
        Ok(Self { suite, browser: Self::browser_for(suite)?, fixture })
    }

    /// The fixture counts as public, so that hosted backends may load it.
    pub(crate) fn browser_for(suite: &Suite) -> Checked<Browser> {
        let config = Config::new().set("treat_as_public", suite.address.to_string());
        Ok(Browser::with_config(suite.spy.clone(), &config)?.with_timeout(suite.patience))
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("{}{path}", self.fixture.home)
    }

    pub(crate) fn navigation(&self, path: &str) -> Checked<Navigate> {
        Ok(Navigate::new(parse_url(&self.url(path))?))
    }

    /// Forgets what the server has heard, and loads a page with this HTML.
    pub(crate) async fn open(&self, html: &str) -> Checked<Page> {
        self.fixture.heard().send_modify(|heard| (heard.facts, heard.is_released) = (Vec::new(), false));
        Ok(self.browser.navigate(&self.url(&self.fixture.page(html))).await?)
    }

    pub(crate) async fn run<C: Command>(&self, command: C) -> Checked<Outcome<C::Value>> {
        Ok(self.browser.run(command).await?)
    }

    /// Performs an action that cannot work, and gives the obstacle that it names at its deadline. On a slow machine
    /// that may come before the first try has ended, so a mere timeout is given more time.
    pub(crate) async fn obstacle(&self, action: impl Into<Action>) -> Checked<ErrorCode> {
        let (action, mut time) = (action.into(), HURRIED / 4);
        loop {
            match self.gives_up_after(time, action.clone()).await? {
                ErrorCode::Timeout if time < self.suite.patience / 4 => time *= 3,
                code => return Ok(code),
            }
        }
    }

    /// Performs an action that waits until its deadline, and gives the code that it then fails with.
    pub(crate) async fn gives_up_after(&self, time: Duration, action: impl Into<Action>) -> Checked<ErrorCode> {
        self.suite.spy.hurry_next(time);
        match self.browser.perform(action.into()).await {
            Ok(outcome) => Err(Failure(format!("an action that cannot work gave {outcome:?}"))),
            Err(error) => Ok(error.code()),
        }
    }

    pub(crate) async fn outline(&self) -> Checked<String> {
        Ok(self.browser.snapshot().await?.outline)
    }

    /// The ref of the element of this name in a new snapshot.
    pub(crate) async fn ref_of(&self, name: &str) -> Checked<String> {
        let outline = self.outline().await?;
        let mut named = outline.lines().filter(|line| line.contains(&format!("\"{name}\"")));
        let found = named.find_map(|line| line.split_once("[ref=")?.1.split_once(']'));
        found
            .map(|(found, _)| format!("@{found}"))
            .ok_or_else(|| Failure(format!("no ref for {name:?} in {outline:?}")))
    }

    /// Waits until the server has heard this.
    pub(crate) async fn told(&self, fact: &str) -> Checked {
        self.until(&format!("hear {fact:?}"), |heard| heard.facts.iter().any(|known| known == fact)).await
    }

    /// How often the server has heard this so far.
    pub(crate) fn times_told(&self, fact: &str) -> usize {
        self.fixture.heard().borrow().facts.iter().filter(|known| *known == fact).count()
    }

    pub(crate) async fn until(&self, what: &str, holds: impl FnMut(&Heard) -> bool) -> Checked {
        let mut heard = self.fixture.heard().subscribe();
        let has_held = timeout(self.suite.patience, heard.wait_for(holds)).await.is_ok();
        demand!(has_held, "the server did not {what}; it heard {:?}", heard.borrow().facts);
        Ok(())
    }
}
