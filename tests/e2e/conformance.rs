//! The conformance suite on `local`, and on backends that are wrong in ways that it must notice.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tabyard::local::LocalBackend;
use tabyard::{
    Action, ActionKind, BrowserBackend, BrowserSession, Capabilities, Outcome, Output, Readiness, Request, Result,
    SessionSpec, async_trait,
};
use tabyard_conformance::{Suite, Verdict};

use crate::support::{Home, QUIET_SWITCH, assert_has, processes_with, quiet};

/// What every backend on a full Chromium must declare.
pub(crate) fn all_that_local_declares() -> Capabilities {
    // Only a browser that we launch has a gate.
    LocalBackend::default().capabilities().guard(tabyard::GuardDepth::Requests)
}

/// A person's own profile is never given a saved state.
pub(crate) fn all_on_a_persons_profile() -> Capabilities {
    let mut least = all_that_local_declares().isolated_cookies(false);
    least.actions.remove(&ActionKind::ImportState);
    least
}

/// Parts of the names of the cases that the way to a browser can bear on: what is declared, how files and dialogs travel, large
/// messages, further tabs and browsers, and the release. All else is the same code for every backend.
pub(crate) const PARTICULAR: [&str; 10] = [
    "declare",
    "is_ready",
    "upload",
    "download",
    "dialog",
    "screenshot_shows_the_viewport",
    "popup",
    "sessions_share",
    "deadline",
    "releases",
];

/// The least of those, for a backend whose way to its browser another backend's test covers.
pub(crate) const LIFETIME: [&str; 3] = ["declare", "is_ready", "releases"];

/// With no parts of names, the suite runs every case.
pub(crate) fn only(parts: &[&str], suite: Suite) -> Suite {
    parts.iter().copied().fold(suite, Suite::only)
}

#[tokio::test]
async fn relay_conforms_as_the_commands_set_it_up_on_a_browser_with_no_debugging_flag() {
    crate::shared::relay::conform(&[&PARTICULAR[..], &["forbidden", "tab", "cookies", "state"]].concat()).await;
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_relay_conforms() {
    crate::shared::relay::conform(&[]).await;
}

#[tokio::test]
async fn local_conforms() {
    passes_every_case(quiet()).await;
}

/// Most other tests run on it.
#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_the_headless_shell_conforms() {
    passes_every_case(crate::support::on_the_shell().await).await;
}

async fn passes_every_case(config: tabyard::Config) {
    let home = Home::new();
    let mark = format!("--test-mark={}", home.path("").display());
    let backend = LocalBackend::from_config(&config.set("local.chromium_args", [QUIET_SWITCH, &mark].as_slice()));
    let suite = Suite::new(backend.unwrap()).listen_on([127, 0, 0, 3].into());
    let report = suite.holdings(move || processes_with(&mark).len()).run().await;
    assert!(report.verdicts().iter().all(|(_, verdict)| *verdict == Verdict::Passed), "{report}");
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    FakesClicks,
    IgnoresDeadlines,
    LeaksItsBrowser,
    DeclaresNoHover,
}

/// `local`, with one flaw.
struct Flawed {
    flaw: Flaw,
    local: LocalBackend,
    /// Leaked sessions, which do end with the test.
    kept: Mutex<Vec<Arc<dyn BrowserSession>>>,
}

#[async_trait]
impl BrowserBackend for Flawed {
    fn id(&self) -> &str {
        "flawed"
    }

    fn capabilities(&self) -> Capabilities {
        let mut capabilities = self.local.capabilities();
        capabilities.actions.retain(|kind| self.flaw != Flaw::DeclaresNoHover || *kind != ActionKind::Hover);
        capabilities
    }

    async fn probe(&self) -> Readiness {
        self.local.probe().await
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        let session: Arc<dyn BrowserSession> = self.local.open(spec).await?.into();
        self.kept.lock().unwrap().push(session.clone());
        Ok(Box::new(FlawedSession(self.flaw, session)))
    }
}

struct FlawedSession(Flaw, Arc<dyn BrowserSession>);

#[async_trait]
impl BrowserSession for FlawedSession {
    async fn perform(&self, mut request: Request) -> Result<Outcome> {
        match (self.0, &request.action) {
            (Flaw::FakesClicks, Action::Click(_)) => return Ok(Outcome::new(Output::None)),
            (Flaw::IgnoresDeadlines, _) => request.deadline += Duration::from_secs(600),
            _ => {}
        }
        self.1.perform(request).await
    }

    async fn close(&self) -> Result<()> {
        if self.0 == Flaw::LeaksItsBrowser { Ok(()) } else { self.1.close().await }
    }
}

#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_the_suite_fails_a_flawed_backend_for_its_flaw() {
    let failure = async |flaw, case: &str| {
        let backend = Flawed { flaw, local: LocalBackend::from_config(&quiet()).unwrap(), kept: Mutex::default() };
        let suite = Suite::new(backend).at_least(all_that_local_declares()).patience(Duration::from_secs(15));
        let report = suite.only(case).run().await;
        assert!(!report.has_passed());
        report.to_string()
    };
    let (clicks, deadlines, leak, declaration, nothing) = tokio::join!(
        failure(Flaw::FakesClicks, "click_reaches"),
        failure(Flaw::IgnoresDeadlines, "deadline"),
        failure(Flaw::LeaksItsBrowser, "close_releases"),
        failure(Flaw::DeclaresNoHover, "declare"),
        failure(Flaw::DeclaresNoHover, "hover"),
    );
    assert_has(&clicks, "did not hear \"clicks: 1\"");
    assert_has(&deadlines, "ran on past its deadline");
    assert_has(&leak, "did not see the page end");
    assert_has(&declaration, "it must also declare {Hover}");
    assert_has(&declaration, "passed  what_is_undeclared_is_refused_before_any_request");
    assert_has(&nothing, "n/a     hover");
}
