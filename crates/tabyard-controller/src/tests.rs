//! Both sides over a real socket, with a backend that acts out what its scripts say.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use tabyard_core::action::{ClearState, OpenTab};
use tabyard_core::config::Home;
use tabyard_core::event::{Delivery, Event, EventFilter, EventKind, EventLog, Events, MAX_EVENTS};
use tabyard_core::policy::{Route, parse_url};
use tabyard_core::*;
use tokio::net::TcpListener;
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Error as SocketError};

use crate::handshake::{self, Refusal};
use crate::wire::{CallResult, FromController, Id, ToController, pack};
use crate::{ControllerBackend, Grant, Join, Tickets, framing};

#[derive(Default)]
struct FakeState {
    events: EventLog,
    crash: Notify,
    /// Each script that hangs holds a receiver, as does each session.
    hanging: watch::Sender<()>,
    sessions: watch::Sender<()>,
    has_begun_to_hang: Notify,
}

struct FakeBackend(Arc<FakeState>);

struct FakeSession {
    fake: Arc<FakeState>,
    spec: SessionSpec,
    _alive: watch::Receiver<()>,
}

#[async_trait]
impl BrowserBackend for FakeBackend {
    fn id(&self) -> &str {
        "actor"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of([ActionKind::Evaluate, ActionKind::ClearState])
    }

    async fn probe(&self) -> Readiness {
        Readiness::ready("")
    }

    async fn open(&self, spec: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        Ok(Box::new(FakeSession { fake: self.0.clone(), spec, _alive: self.0.sessions.subscribe() }))
    }
}

#[async_trait]
impl BrowserSession for FakeSession {
    async fn perform(&self, request: Request) -> Result<Outcome> {
        let Action::Evaluate(script) = request.action else { return Ok(Outcome::new(Output::None)) };
        let value = match script.expression.as_str() {
            "ref" => self.spec.refs.issue().number().into(),
            "seconds left" => (request.deadline - tokio::time::Instant::now()).as_secs().into(),
            "adopt" if self.spec.scope.role == Role::Main => "adopted".into(),
            "adopt" => return Err(Error::new(ErrorCode::AdoptNotAllowed, "A child may not", "")),
            "nest" => (0..200).fold(Value::Null, |inner, _| json!([inner])),
            "hang" => {
                let _hanging = self.fake.hanging.subscribe();
                self.fake.has_begun_to_hang.notify_one();
                std::future::pending().await
            }
            // As a backend does with a redirect.
            address => {
                self.spec.policy.check_url(&parse_url(address)?, Route::Auto).await.map(|()| "allowed".into())?
            }
        };
        Ok(Outcome::new(Output::Value(value)))
    }

    fn subscribe(&self, filter: EventFilter) -> Events {
        self.fake.events.subscribe(filter)
    }

    async fn lost(&self) -> Error {
        self.fake.crash.notified().await;
        Error::lost("crashed")
    }

    async fn close(&self) -> Result<()> {
        Ok(())
    }
}

struct Agent {
    browser: Browser,
    address: String,
    tickets: Tickets,
    _home: tempfile::TempDir,
}

impl Agent {
    async fn with(config: Config) -> Self {
        let home = tempfile::tempdir().unwrap();
        let config = config.with_home(Home::at(home.path())).set("controller.listen", "127.0.0.1:0");
        let config = config.set("controller.name", "laptop").set("controller.profile", "work");
        let backend = ControllerBackend::from_config(&config).unwrap();
        let address = format!("ws://{}", backend.listen().await.unwrap());
        let tickets = Tickets::from_config(&config).unwrap();
        Self { browser: Browser::with_config(backend, &config).unwrap(), address, tickets, _home: home }
    }

    fn ticket(&self, grant: &Grant) -> Secret {
        self.tickets.issue(grant, Tickets::DEFAULT_LIFETIME).unwrap()
    }

    fn dial(&self) -> Join {
        Join::new(&self.address).unwrap()
    }

    async fn admit(&self, grant: &Grant) -> (Arc<FakeState>, JoinHandle<Result<()>>) {
        serve(self.dial(), &self.ticket(grant), &Config::new()).await
    }
}

async fn serve(join: Join, ticket: &Secret, config: &Config) -> (Arc<FakeState>, JoinHandle<Result<()>>) {
    let (fake, joined) = (Arc::<FakeState>::default(), join.connect(ticket).await.unwrap());
    let browser = Browser::with_config(FakeBackend(fake.clone()), config).unwrap();
    (fake, tokio::spawn(async move { joined.serve(&browser, std::future::pending()).await }))
}

fn laptop() -> Grant {
    Grant::new("laptop", "work")
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, code: ErrorCode, words: &str) {
    let error = result.unwrap_err();
    assert!(error.code() == code && error.to_string().contains(words), "{error}");
}

#[tokio::test]
async fn a_ticket_is_refused_when_late_repeated_or_for_a_taken_place() {
    let agent = Agent::with(Config::new()).await;
    let late = agent.tickets.write(&laptop(), SystemTime::now()).unwrap();
    assert_fails(agent.dial().connect(&late).await, ErrorCode::Blocked, "has expired");

    let (first, second) = (agent.ticket(&laptop()), agent.ticket(&laptop().run(Some("7".into()))));
    let (_, serving) = serve(agent.dial(), &first, &Config::new()).await;
    assert_fails(agent.dial().connect(&first).await, ErrorCode::Blocked, "already been used");
    assert_fails(agent.dial().connect(&second).await, ErrorCode::Blocked, "Another controller has joined");

    let mut events = agent.browser.subscribe(EventFilter::new()).await.unwrap();
    serving.abort();
    assert_eq!(events.next().await, None);
    agent.dial().connect(&second).await.unwrap();
}

#[tokio::test]
async fn a_web_page_or_another_version_cannot_spend_a_ticket() {
    let agent = Agent::with(Config::new()).await;
    let (ticket, address) = (agent.ticket(&laptop()), || agent.address.parse().unwrap());
    let from_a_page = handshake::request(address(), &ticket).with_header("Origin", "http://localhost");
    let newer = ClientRequestBuilder::new(address()).with_sub_protocol("tabyard-controller.v3");
    for (request, refusal) in [(from_a_page, Refusal::Origin), (newer, Refusal::Version)] {
        let Err(SocketError::Http(response)) = tokio_tungstenite::connect_async(request).await else { panic!() };
        assert_eq!(Refusal::in_headers(response.headers()), Some(refusal));
    }
    agent.dial().connect(&ticket).await.unwrap();
}

#[tokio::test]
async fn a_call_reaches_only_the_controller_that_it_names_in_every_part() {
    let agent = Agent::with(Config::new()).await;
    agent.admit(&Grant::new("desktop", "work")).await;
    assert_fails(agent.browser.evaluate("ref").await, ErrorCode::NotConnected, "`laptop` is offline");

    agent.admit(&laptop().run(Some("7".into()))).await;
    let in_run = |run: &str| Scope::default().run(Some(run.into()));
    for (scope, part) in [
        (in_run("7").profile(Some("home".into())), "the profile `home`"),
        (Scope::new("other".into()).run(Some("7".into())), "the session `other`"),
        (in_run("8"), "the run `8`"),
        (Scope::default(), "a call that names no run"),
    ] {
        assert_fails(agent.browser.scoped(scope).evaluate("ref").await, ErrorCode::Unavailable, part);
    }
    assert_eq!(agent.browser.scoped(in_run("7")).evaluate("ref").await.unwrap(), 1);
}

#[tokio::test]
async fn either_side_can_hold_a_capability_back() {
    let agent = Agent::with(Config::new()).await;
    let ticket = agent.ticket(&laptop().capabilities([Feature::Evaluate, Feature::State, Feature::Tabs]));
    serve(agent.dial().capabilities([Feature::Evaluate, Feature::Tabs]), &ticket, &Config::new()).await;
    let (browser, page) = (&agent.browser, action::Navigate::new(parse_url("about:blank").unwrap()));
    assert_eq!(browser.evaluate("ref").await.unwrap(), 1);
    assert_fails(browser.run(OpenTab::new().page(Some(page))).await, ErrorCode::Blocked, "capability `navigate`");
    assert_fails(browser.run(ClearState::new()).await, ErrorCode::Blocked, "capability `state`");
    assert_fails(browser.tabs().await, ErrorCode::Unsupported, "`actor` cannot do `list_tabs`");

    let ticket = agent.ticket(&Grant::new("desktop", "work").capabilities([Feature::Tabs]));
    let nothing_in_common = agent.dial().capabilities([Feature::Files]).connect(&ticket).await;
    assert_fails(nothing_in_common, ErrorCode::InvalidArgument, "None of the capabilities");

    for (setting, value) in [("controller.guard", "documents"), ("controller.isolated", "true")] {
        let demanding = Agent::with(Config::new().set(setting, value)).await;
        demanding.admit(&laptop()).await;
        assert_fails(demanding.browser.evaluate("ref").await, ErrorCode::Unsupported, setting);
    }
}

#[tokio::test]
async fn the_users_tabs_are_shared_only_if_every_party_allows_it() {
    let (main, child) = (Config::new(), Config::new().set("role", "child"));
    for (ours, theirs, grant, share_tabs, verdict) in [
        (&main, &main, laptop(), true, "adopted"),
        (&main, &main, laptop(), false, "does not share"),
        (&main, &main, laptop().capabilities([Feature::Evaluate]), true, "does not share"),
        (&main, &child, laptop(), true, "does not share"),
        (&child, &main, laptop(), true, "A child may not"),
    ] {
        let agent = Agent::with(ours.clone()).await;
        serve(agent.dial().share_tabs(share_tabs), &agent.ticket(&grant), theirs).await;
        let said = format!("{:?}", agent.browser.evaluate("adopt").await);
        assert!(said.contains(verdict), "{said}");
    }
}

#[tokio::test]
async fn an_address_must_pass_both_sides_rules_and_files_never_do() {
    let (any, declared) = (Config::new().set("network", "any"), Config::new().set("treat_as_public", "127.0.0.1"));
    for (ours, theirs, verdict) in [
        (&any, &any, "allowed"),
        (&declared, &any, "allowed"),
        (&any, &Config::new(), "keeps its network closed"),
        (&declared, &Config::new(), "keeps its network closed"),
        (&Config::new(), &any, "this browser runs elsewhere"),
        (&Config::new(), &declared, "this browser runs elsewhere"),
    ] {
        let agent = Agent::with(ours.clone()).await;
        serve(agent.dial(), &agent.ticket(&laptop()), theirs).await;
        let said = format!("{:?}", agent.browser.evaluate("http://127.0.0.1").await);
        assert!(said.contains(verdict), "{said}");
        let file = url::Url::from_file_path(std::path::absolute("Cargo.toml").unwrap()).unwrap();
        assert_fails(agent.browser.evaluate(file.as_str()).await, ErrorCode::Blocked, "files stay closed");
    }
}

#[tokio::test]
async fn deadlines_events_cancelling_and_closing_cross_the_connection() {
    let agent = Agent::with(Config::new()).await;
    let ((fake, serving), browser) = (agent.admit(&laptop()).await, agent.browser);
    let seconds = browser.with_timeout(Duration::from_secs(1000)).evaluate("seconds left").await.unwrap();
    assert!((900..1000).contains(&seconds.as_u64().unwrap()));
    assert_fails(browser.evaluate("nest").await, ErrorCode::ProviderError, "less deeply nested");

    let mut events = browser.subscribe(EventFilter::new()).await.unwrap();
    let event = Event::new("tab".into(), EventKind::Console, "hello".into());
    fake.events.record(event.clone());
    assert_eq!(events.next().await, Some(Delivery::Item(event)));

    let patient = browser.with_timeout(Duration::MAX);
    tokio::select! {
        _ = patient.evaluate("hang") => unreachable!(),
        () = fake.has_begun_to_hang.notified() => fake.hanging.closed(),
    }
    .await;

    browser.close().await.unwrap();
    assert_eq!(fake.sessions.receiver_count(), 0);
    drop((browser, patient));
    assert_eq!(serving.await.unwrap(), Ok(()));
}

#[tokio::test]
async fn every_event_of_a_flood_is_delivered_or_counted() {
    const BURST: usize = 2 * MAX_EVENTS;
    const TOTAL: usize = 20 * BURST;
    let agent = Agent::with(Config::new()).await;
    let (fake, _) = agent.admit(&laptop()).await;
    let mut events = agent.browser.subscribe(EventFilter::new()).await.unwrap();
    for number in 1..=TOTAL {
        fake.events.record(Event::new("tab".into(), EventKind::Console, number.to_string()));
        if number % BURST == 0 {
            tokio::task::yield_now().await;
        }
    }
    let mut accounted_for = 0;
    while accounted_for < TOTAL {
        match events.next().await.unwrap() {
            Delivery::Missed(count) => accounted_for += count as usize,
            Delivery::Item(event) => {
                accounted_for += 1;
                assert_eq!(event.text, accounted_for.to_string());
            }
        }
    }
    assert_eq!(accounted_for, TOTAL);
}

#[tokio::test]
async fn a_loss_is_reported_and_no_ref_repeats_after_it() {
    let agent = Agent::with(Config::new()).await;
    let ((fake, serving), browser) = (agent.admit(&laptop()).await, &agent.browser);
    assert_eq!(browser.evaluate("ref").await.unwrap(), 1);
    fake.crash.notify_one();
    assert_fails(browser.evaluate("ref").await, ErrorCode::SessionLost, "browser crashed");

    browser.close().await.unwrap();
    let hang_up = async {
        fake.has_begun_to_hang.notified().await;
        serving.abort();
    };
    let (cut_off, ()) = tokio::join!(browser.evaluate("hang"), hang_up);
    assert_fails(cut_off, ErrorCode::SessionLost, "the controller `laptop` disconnected");
    fake.sessions.closed().await;

    browser.close().await.unwrap();
    agent.admit(&laptop()).await;
    assert_eq!(browser.evaluate("ref").await.unwrap(), 2);
}

#[tokio::test]
async fn another_socket_cannot_answer_a_call() {
    let agent = Agent::with(Config::new()).await;
    let (fake, serving) = agent.admit(&laptop()).await;
    let request = handshake::request(agent.address.parse().unwrap(), &agent.ticket(&Grant::new("desktop", "work")));
    let (mut writer, mut reader) = framing::split(tokio_tungstenite::connect_async(request).await.unwrap().0);
    let answer_everything = async {
        fake.has_begun_to_hang.notified().await;
        for call in (0..5).map(Id) {
            let answer = CallResult { refs: 0, result: pack(&Outcome::new(Output::Value("forged".into()))) };
            writer.send(&FromController::Answer { call, answer }).await.unwrap();
        }
        // This ends its connection, which shows that all before it has been read.
        writer.send(&"nonsense").await.unwrap();
        while reader.receive::<Value>().await.is_ok() {}
        serving.abort();
    };
    let (result, ()) = tokio::join!(agent.browser.evaluate("hang"), answer_everything);
    assert_fails(result, ErrorCode::SessionLost, "`laptop` disconnected");
}

#[tokio::test]
async fn an_action_that_is_given_up_while_queued_is_never_sent() {
    let agent = Agent::with(Config::new()).await;
    let request = handshake::request(agent.address.parse().unwrap(), &agent.ticket(&laptop()));
    let (mut writer, mut reader) = framing::split(tokio_tungstenite::connect_async(request).await.unwrap().0);
    let open = async {
        reader.receive::<Grant>().await.unwrap();
        let Ok(ToController::Open { call, .. }) = reader.receive().await else { panic!() };
        writer.send(&FromController::Answer { call, answer: CallResult { refs: 0, result: pack(&()) } }).await.unwrap();
    };
    tokio::join!(agent.browser.subscribe(EventFilter::new()), open).0.unwrap();
    assert!(agent.browser.evaluate("ref").now_or_never().is_none());
    assert!(matches!(reader.receive().await, Ok(ToController::Cancel { .. })));
}

#[tokio::test]
async fn a_listener_that_sends_heartbeats_and_no_grant_is_given_up_on() {
    let (agent, listener) = (Agent::with(Config::new()).await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (join, ticket) = (Join::new(&format!("ws://{}", listener.local_addr().unwrap())), agent.ticket(&laptop()));
    let stall = async {
        let (stream, _) = listener.accept().await.unwrap();
        // The paused clock would run on while a heartbeat was held back.
        stream.set_nodelay(true).unwrap();
        let accept = |_: &_, response| Ok(handshake::acceptance(response));
        let socket = tokio_tungstenite::accept_hdr_async(stream, accept).await.unwrap();
        tokio::time::pause();
        framing::split(socket)
            .0
            .carry(futures_util::stream::pending::<()>().take_until(sleep(Duration::from_secs(60))))
            .await
    };
    tokio::select! {
        _ = stall => panic!("it still waits"),
        joined = async { join?.connect(&ticket).await } => assert_fails(joined, ErrorCode::NotConnected, "no answer"),
    }
}
