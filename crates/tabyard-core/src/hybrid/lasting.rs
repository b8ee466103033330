//! Emulation and mock rules, which hold on both sides but must not open a browser that may be paid for.

use std::collections::VecDeque;

use super::Side;
use super::call::RoutedCall;
use crate::action::{ActiveMock, Emulate, Mock, MockChange, OriginHeaders};
use crate::policy::parse_url;
use crate::{Action, Outcome, Output, Result};

/// The lasting actions that a side without a browser has missed, oldest first.
#[derive(Default)]
pub(super) struct Backlog(VecDeque<Action>);

impl Backlog {
    /// Leaves out what the new action undoes, so that the backlog stays as small as the state that it stands for.
    fn add(&mut self, action: Action) {
        self.0.retain(|earlier| match (&action, earlier) {
            (Action::Emulate(new), Action::Emulate(_)) => !new.reset,
            (Action::Mock(new), Action::Mock(Mock { change: MockChange::Add(old) })) => match &new.change {
                MockChange::Add(rule) => (&rule.url, &rule.method) != (&old.url, &old.method),
                MockChange::Remove(glob) => *glob != old.url,
                change => *change != MockChange::Clear,
            },
            _ => true,
        });
        if matches!(action, Action::Emulate(_) | Action::Mock(Mock { change: MockChange::Add(_) })) {
            self.0.push_back(action);
        }
    }
}

impl RoutedCall<'_> {
    pub(super) async fn on_each_side(&self, action: Action) -> Result<Outcome> {
        let (mut merged, mut missed) = (Outcome::new(Output::None), Vec::new());
        let public_substitute = self.public_substitute(&action).await;
        let first = self.session.side_without_tab();
        let first = if public_substitute.is_some() { Side::Local } else { first };
        for side in [first, first.other()] {
            let action = public_substitute.clone().filter(|_| side == Side::Public).unwrap_or_else(|| action.clone());
            if !self.serves(side, action.kind()) {
                let provider = &self.session.backend(side).gateway.provider;
                merged.notices.push(format!("`{provider}` cannot do `{}`, so its side is left out.", action.kind()));
            } else if self.session.is_live(side) || merged.value == Output::None {
                let outcome = self.send(side, None, action).await?;
                merged.notices.extend(outcome.notices);
                match (&mut merged.value, outcome.value) {
                    (Output::Mocks(rules), Output::Mocks(more)) => add_hits(rules, more),
                    (first @ Output::None, value) => *first = value,
                    _ => {}
                }
            } else {
                missed.push((side, action));
            }
        }
        for (side, action) in missed {
            self.session.backend(side).backlog.lock().await.add(action);
        }
        merged.notices.dedup();
        Ok(merged)
    }

    /// Gives a side what it has missed, and says what it has said of that.
    pub(super) async fn send_backlog(&self, side: Side) -> Result<Vec<String>> {
        let (backend, mut notices) = (self.session.backend(side), Vec::new());
        let mut backlog = backend.backlog.lock().await;
        while let Some(action) = backlog.0.front() {
            notices.extend(backend.gateway.perform(self.context(side), None, action.clone()).await?.notices);
            backlog.0.pop_front();
        }
        Ok(notices)
    }

    /// For an action that names a private address, what the public side is sent instead.
    async fn public_substitute(&self, action: &Action) -> Option<Action> {
        let (address, instead) = match action {
            Action::Mock(mock) => (mock.glob()?.fixed_start(), Mock::new(MockChange::None).into()),
            Action::Emulate(Emulate { changes, reset }) => {
                let none = OriginHeaders::new("https://invalid".parse().ok()?, Default::default());
                let instead = Emulate { changes: changes.clone().headers(Some(none)), reset: *reset };
                (changes.headers.as_ref()?.origin.as_str(), instead.into())
            }
            _ => return None,
        };
        // The first word of `api/orders` is no host.
        let url = parse_url(address).ok().filter(|url| url.port().is_some() || address.contains("://"))?;
        (self.session.routing == super::Routing::ByAddress && self.session.side_of(&url).await == Side::Local)
            .then_some(instead)
    }
}

fn add_hits(rules: &mut Vec<ActiveMock>, more: Vec<ActiveMock>) {
    for other in more {
        match rules.iter_mut().find(|own| own.rule == other.rule) {
            Some(own) => own.hits = own.hits.saturating_add(other.hits),
            None => rules.push(other),
        }
    }
}
