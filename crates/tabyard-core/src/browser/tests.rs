//! The rules above the trait, on a paused clock, against a backend that only counts.

use std::sync::Mutex;

use tokio::time::sleep;

use super::*;
use crate::Output;
use crate::action::{Cookie, GetCookies, Navigate};
use crate::event::Delivery;
use crate::outcome::Page;
use crate::{ActionKind, BrowserSession, Readiness, Request, SessionSpec, async_trait};

const OPENING: Duration = Duration::from_secs(2);
const BLANK: &str = "about:blank";

#[derive(Clone, Default)]
struct Counting {
    log: Arc<Mutex<Vec<&'static str>>>,
    refuses: bool,
    is_hosted: bool,
    /// Whether it keeps something, so that its sessions sleep.
    keeps: bool,
}

impl Counting {
    fn note(&self, what: &'static str) {
        self.log.lock().unwrap().push(what);
    }

    fn log(&self) -> String {
        self.log.lock().unwrap().join(" ")
    }
}

#[async_trait]
impl BrowserBackend for Counting {
    fn id(&self) -> &str {
        "counting"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of([ActionKind::Navigate, ActionKind::Evaluate, ActionKind::GetCookies]).hosted(self.is_hosted)
    }

    async fn probe(&self) -> Readiness {
        Readiness::ready("")
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        self.note(if spec.kept.get::<()>().is_some() { "wake" } else { "open" });
        if self.keeps {
            spec.kept.set(Arc::new(()));
        }
        sleep(OPENING).await;
        if self.refuses { Err(Error::new(ErrorCode::Unavailable, "No", "")) } else { Ok(Box::new(self.clone())) }
    }
}

#[async_trait]
impl BrowserSession for Counting {
    /// An expression is the number of seconds to take, ignoring the deadline, or else a crash.
    async fn perform(&self, request: Request) -> Result<Outcome> {
        Ok(Outcome::new(match request.action {
            Action::Evaluate(evaluate) => {
                let seconds =
                    evaluate.expression.parse().map_err(|_| Error::new(ErrorCode::SessionLost, "Crash", ""))?;
                sleep(Duration::from_secs(seconds)).await;
                Output::Value(seconds.into())
            }
            Action::GetCookies(_) => Output::Cookies(vec![Cookie::new("id".into(), "canary".into())]),
            _ => Output::Page(Page::new(String::new(), String::new())),
        }))
    }

    async fn close(&self) -> Result<()> {
        self.note("close");
        Ok(())
    }
}

fn counted() -> (Browser, Counting) {
    let backend = Counting::default();
    (Browser::new(backend.clone()), backend)
}

async fn fifty_first_calls(browser: &Browser) -> Vec<Result<serde_json::Value>> {
    let calls = (0..50).map(|_| browser.clone()).map(|browser| async move { browser.evaluate("0").await });
    calls.collect::<tokio::task::JoinSet<_>>().join_all().await
}

#[tokio::test(start_paused = true)]
async fn a_session_opens_lazily_and_once() {
    let (browser, backend) = counted();
    assert_eq!(backend.log(), "");
    assert!(fifty_first_calls(&browser).await.iter().all(Result::is_ok));
    assert_eq!(backend.log(), "open");

    browser.session("other").evaluate("0").await.unwrap();
    browser.scoped(Scope::default().user(Some("someone".into()))).evaluate("0").await.unwrap();
    browser.scoped(Scope::default().folder("elsewhere".into())).evaluate("0").await.unwrap();
    assert_eq!(backend.log(), "open open open");
}

#[tokio::test(start_paused = true)]
async fn waiting_calls_share_a_failure_to_open_and_the_next_tries_again() {
    let backend = Counting { refuses: true, ..Counting::default() };
    let browser = Browser::new(backend.clone());
    assert!(
        fifty_first_calls(&browser).await.into_iter().all(|call| call.unwrap_err().code() == ErrorCode::Unavailable)
    );
    assert_eq!(backend.log(), "open");
    browser.evaluate("0").await.unwrap_err();
    assert_eq!(backend.log(), "open open");
}

#[tokio::test(start_paused = true)]
async fn a_caller_that_gives_up_does_not_abort_the_opening() {
    let (browser, backend) = counted();
    assert_eq!(browser.with_timeout(OPENING / 2).evaluate("0").await.unwrap_err().code(), ErrorCode::Timeout);
    browser.close().await.unwrap();
    assert_eq!(backend.log(), "open close");
}

#[tokio::test(start_paused = true)]
async fn an_idle_session_is_released_and_a_running_call_is_activity() {
    let (browser, backend) = counted();
    browser.with_timeout(Duration::from_secs(600)).evaluate("500").await.unwrap();
    sleep(Duration::from_secs(3599)).await;
    assert_eq!(backend.log(), "open");
    sleep(Duration::from_secs(2)).await;
    assert_eq!(backend.log(), "open close");

    let error = browser.evaluate("0").await.unwrap_err();
    assert!(
        error.to_string().starts_with("[SESSION_LOST] This session's browser was released after `idle_timeout`"),
        "{error}"
    );
    let navigate = || browser.run(Navigate::new(BLANK.parse().unwrap()));
    assert!(navigate().await.unwrap().notices[0].ends_with("A new one was started, without its cookies and storage."));
    assert!(navigate().await.unwrap().notices.is_empty());
    assert_eq!(backend.log(), "open close open");
}

#[tokio::test(start_paused = true)]
async fn any_call_wakes_a_session_until_it_is_closed() {
    let backend = Counting { keeps: true, is_hosted: true, ..Counting::default() };
    let browser = Browser::new(backend.clone());
    let kept_open = browser.keep_open();
    browser.evaluate("0").await.unwrap();
    sleep(Duration::from_secs(500)).await;
    drop(kept_open);
    sleep(Duration::from_secs(119)).await;
    assert_eq!(backend.log(), "open");
    sleep(Duration::from_secs(2)).await;
    assert_eq!(browser.sleeping_sessions(), [(browser.scope().identity(), Duration::from_secs(121))]);

    browser.evaluate("0").await.unwrap();
    sleep(Duration::from_secs(121)).await;
    browser.close().await.unwrap();
    assert_eq!(browser.sleeping_sessions(), []);
    browser.evaluate("0").await.unwrap();
    assert_eq!(backend.log(), "open close wake close open");
}

#[tokio::test(start_paused = true)]
async fn each_side_of_a_router_sleeps_after_its_own_time_of_the_wholes_idleness() {
    let (local, public) = (
        Counting { keeps: true, ..Counting::default() },
        Counting { keeps: true, is_hosted: true, ..Counting::default() },
    );
    let browser = Browser::new(crate::Hybrid::new(local.clone(), public.clone()).unwrap());
    browser.navigate("198.51.100.7").await.unwrap();
    for _ in 0..3 {
        browser.navigate("localhost").await.unwrap();
        sleep(Duration::from_secs(100)).await;
    }
    let logs = || [local.log(), public.log()];
    assert_eq!(logs(), ["open", "open"]);
    sleep(Duration::from_secs(100)).await;
    assert_eq!(logs(), ["open", "open close"]);
    sleep(Duration::from_hours(1)).await;
    browser.navigate("198.51.100.7").await.unwrap();
    assert_eq!(logs(), ["open close", "open close wake"]);
}

#[tokio::test(start_paused = true)]
async fn at_the_limit_a_session_that_has_been_idle_for_two_minutes_gives_way() {
    let backend = Counting { keeps: true, ..Counting::default() };
    let browser = Browser::with_config(backend, &Config::new().set("max_sessions", 1)).unwrap();
    browser.navigate(BLANK).await.unwrap();
    sleep(Duration::from_secs(120)).await;
    browser.session("next").navigate(BLANK).await.unwrap();
    assert_eq!(browser.sleeping_sessions().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_crashed_browser_is_released_before_its_successor_opens() {
    let (browser, backend) = counted();
    browser.evaluate("crash").await.unwrap_err();
    assert_eq!(browser.evaluate("0").await.unwrap_err().code(), ErrorCode::SessionLost);
    browser.navigate(BLANK).await.unwrap();
    assert_eq!(backend.log(), "open close open");
}

#[tokio::test(start_paused = true)]
async fn dropping_the_last_handle_releases_every_session() {
    let (browser, backend) = counted();
    let other = browser.session("other");
    browser.navigate(BLANK).await.unwrap();
    other.navigate(BLANK).await.unwrap();
    drop(browser);
    sleep(OPENING).await;
    assert_eq!(backend.log(), "open open");
    drop(other);
    sleep(OPENING).await;
    assert_eq!(backend.log(), "open open close close");
}

#[tokio::test(start_paused = true)]
async fn a_backend_that_ignores_its_deadline_is_cut_off() {
    let (browser, _) = counted();
    let began = Instant::now();
    assert_eq!(browser.evaluate("9999").await.unwrap_err().code(), ErrorCode::Timeout);
    assert_eq!(began.elapsed(), Browser::DEFAULT_TIMEOUT);
    assert_eq!(browser.evaluate("1").await.unwrap(), 1);
}

#[tokio::test(start_paused = true)]
async fn what_is_refused_never_reaches_the_backend() {
    let (browser, backend) = counted();
    assert_eq!(browser.click("a").await.unwrap_err().code(), ErrorCode::Unsupported);
    assert_eq!(browser.evaluate(" ").await.unwrap_err().code(), ErrorCode::InvalidArgument);
    assert_eq!(browser.session("").evaluate("0").await.unwrap_err().code(), ErrorCode::InvalidArgument);
    assert_eq!(browser.navigate("169.254.169.254").await.unwrap_err().code(), ErrorCode::Blocked);
    assert_eq!(backend.log(), "");
}

#[tokio::test(start_paused = true)]
async fn cookie_values_are_given_only_when_asked_for() {
    let (browser, _) = counted();
    for (include_values, value) in [(false, "[redacted]"), (true, "canary")] {
        let cookies = browser.run(GetCookies::new().include_values(include_values)).await.unwrap().value;
        assert_eq!(cookies[0].value.expose(), value);
    }
}

#[tokio::test(start_paused = true)]
async fn progress_tells_each_start_and_end_but_no_address() {
    let (browser, _) = counted();
    let mut feed = browser.progress();
    browser.navigate("http://canary.localhost/canary").await.unwrap();
    browser.click("#canary").await.unwrap_err();
    tokio::time::timeout(OPENING, browser.evaluate("9")).await.unwrap_err();
    drop(browser);

    let mut seen = Vec::new();
    while let Some(Delivery::Item(progress)) = feed.next().await {
        seen.push(progress);
    }
    let ends: Vec<_> = seen.iter().map(|progress| progress.stage).filter(|stage| *stage != Stage::Started).collect();
    assert_eq!(
        (seen.len(), ends),
        (6, vec![Stage::Succeeded, Stage::Failed(ErrorCode::Unsupported), Stage::Cancelled])
    );
    assert!(seen[0].host.is_some() && !format!("{seen:?}").contains("canary"));
}

#[tokio::test(start_paused = true)]
async fn a_borrower_without_rules_gets_no_file_either() {
    let browser = Browser::with_config(Counting::default(), &Config::new().set("network", "any")).unwrap();
    let file = Navigate::new(url::Url::from_file_path(std::path::absolute("Cargo.toml").unwrap()).unwrap());
    browser.run(file.clone()).await.unwrap();
    let lent = browser.lend(Scope::default(), crate::DialogPolicy::MustRespond, Vec::new(), Default::default());
    let refusal = lent.run(file).await.unwrap_err();
    assert!(refusal.message().contains("files stay closed"), "{refusal}");
}

#[tokio::test(start_paused = true)]
async fn a_session_past_the_limit_is_refused_until_one_has_ended() {
    let backend = Counting::default();
    let browser = Browser::with_config(backend.clone(), &Config::new().set("max_sessions", 2)).unwrap();
    let visit = async |name: &str| browser.session(name).navigate(BLANK).await.map(drop).map_err(|error| error.code());
    assert_eq!(
        tokio::join!(visit("a"), visit("b"), visit("c"), visit("a")),
        (Ok(()), Ok(()), Err(ErrorCode::QuotaExceeded), Ok(()))
    );
    browser.session("b").close().await.unwrap();
    assert_eq!((visit("c").await, &*backend.log()), (Ok(()), "open open close open"));
}
