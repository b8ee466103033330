//! Answering a server that asks for HTTP credentials.

use tabyard_core::Effect;
use tabyard_core::policy::Origin;

use super::TabState;
use crate::Login;

/// More than a page has challenged at once.
const MOST_ANSWERED: usize = 256;

/// What the browser is to do about a challenge.
#[derive(Debug)]
pub enum ChallengeAnswer {
    /// It sends this.
    Login(Login),
    /// It gives up, since the server has refused the session's login.
    Cancel,
    /// It does what it would by itself, since the session has no login.
    Unknown,
}

impl TabState {
    /// Decides on a challenge to the request of this id. A second one to the same request is a refusal.
    pub fn answer_challenge(&self, request: &str, origin: Origin, scheme: &str) -> ChallengeAnswer {
        let logins = &self.session.memory.logins;
        if self.read(|status| status.answered_challenges.iter().any(|answered| answered == request)) {
            logins.note_refusal(&origin);
            self.report_challenge(origin);
            return ChallengeAnswer::Cancel;
        }
        let login = logins.answer(&origin, scheme);
        self.update(|status| match login {
            Some(login) => {
                status.answered_challenges.truncate(MOST_ANSWERED);
                status.answered_challenges.push_front(request.to_owned());
                ChallengeAnswer::Login(login)
            }
            None => {
                status.challenger = Some(origin);
                ChallengeAnswer::Unknown
            }
        })
    }

    /// Tells of an origin that has got no credentials which it accepts, once for each page.
    pub fn report_challenge(&self, origin: Origin) {
        let has_login = self.session.memory.logins.origins().contains(&origin);
        let effect = if has_login { Effect::CredentialsRefused } else { Effect::CredentialsNeeded };
        self.update(|status| {
            if status.told_challenger.replace(origin.clone()).as_ref() != Some(&origin) {
                status.report(effect(origin.to_string()));
            }
            status.challenger = Some(origin);
        });
    }
}
