//! Pages that have changed since their flow was saved.

use serde_json::json;
use tabyard::ErrorCode::NotFound;
use tabyard::flow::{Flow, Replay};

use super::{failing_at, replayed, saved};
use crate::support::{Agent, assert_has, assert_lacks, value_of};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Change {
    Classes,
    Ids,
    Order,
    Layout,
    Wording,
}

const ALL_CHANGES: [Change; 5] = [Change::Classes, Change::Ids, Change::Order, Change::Layout, Change::Wording];
const ALL_DONE: &str = "billing-name=Ada, news, billing-save, edit-Bob, export";

/// Draws a page whose every target has a look-alike. Each control notes its key in `seen`.
struct Designer<'a> {
    random: fastrand::Rng,
    changes: &'a [Change],
    /// The key of a control to leave out.
    removed: &'a str,
}

impl Designer<'_> {
    fn page(changes: &[Change], seed: u64, removed: &str) -> String {
        let mut designer = Designer { random: fastrand::Rng::with_seed(seed), changes, removed };
        let mut parts = vec![designer.form("Profile"), designer.form("Billing"), designer.people(), designer.tools()];
        format!("<title>Account</title>{}", designer.arranged(&mut parts))
    }

    fn pick<'t>(&mut self, change: Change, usual: &'t str, others: &[&'t str]) -> &'t str {
        if self.changes.contains(&change) { self.random.choice(others).unwrap() } else { usual }
    }

    fn arranged(&mut self, parts: &mut [String]) -> String {
        if self.changes.contains(&Change::Order) {
            self.random.shuffle(parts);
        }
        parts.concat()
    }

    fn attributes(&mut self, key: &str) -> String {
        let class = self.pick(Change::Classes, "control", &["x-primary", "css-kqzt", "btn large"]);
        let id = self.pick(Change::Ids, key, &["a", "b", "c"]).to_owned();
        format!("class='{class}' id='{}'", if id == key { id } else { id + &self.random.u32(..).to_string() })
    }

    fn control(&mut self, key: &str, html: &str) -> String {
        let (before, after) = self
            .pick(Change::Layout, "|", &["<div><span>|</span></div>", "<div style=display:flex>|</div>"])
            .split_once('|')
            .unwrap();
        let html = html.replace("ATTRIBUTES", &self.attributes(key));
        if key == self.removed { String::new() } else { format!("{before}{html}{after}") }
    }

    fn button(&mut self, key: &str, caption: &str) -> String {
        self.control(key, &format!("<button type=button ATTRIBUTES onclick=\"event.stopPropagation(); done.push('{key}')\">{caption}</button>"))
    }

    fn form(&mut self, heading: &str) -> String {
        let (key, label) =
            (heading.to_lowercase(), self.pick(Change::Wording, "Name", &["Name:", "Your name", "name *"]));
        let field = format!("<label>{label} <input ATTRIBUTES oninput=\"done.push('{key}-name=' + value)\"></label>");
        let caption = self.pick(Change::Wording, "Save", &["Save changes", "Save now", "SAVE"]);
        let mut controls = [
            self.control(&format!("{key}-name"), &field),
            self.button(&format!("{key}-save"), caption),
            self.button(&format!("{key}-draft"), "Save draft"),
        ];
        format!("<form><h2>{heading}</h2>{}</form>", self.arranged(&mut controls))
    }

    fn people(&mut self) -> String {
        let caption = self.pick(Change::Wording, "Edit", &["Edit person", "Edit…"]);
        let shape = self.pick(Change::Layout, "<table>|<tr><td>|<td>|</table>", &["<ul>|<li><b>|</b> |</ul>"]);
        let [open, row, cell, close] = shape.split('|').collect::<Vec<_>>()[..] else { unreachable!() };
        let mut rows = ["Ada", "Bob", "Bobby"]
            .map(|name| format!("{row}{name}{cell}{}", self.button(&format!("edit-{name}"), caption)));
        format!("<section><h2>People</h2>{open}{}{close}</section>", self.arranged(&mut rows))
    }

    fn tools(&mut self) -> String {
        let news = self.pick(Change::Wording, "Send me news", &["Send me the news", "Send me your news"]);
        let checkbox = |key: &str, label: &str| {
            format!("<label><input type=checkbox ATTRIBUTES onchange=\"done.push('{key}')\"> {label}</label>")
        };
        let caption = self.pick(Change::Wording, "Export", &["Export data", "Export your data"]);
        let mut controls = [
            self.control("news", &checkbox("news", news)),
            self.control("offers", &checkbox("offers", "Send me offers")),
            self.button("export", caption),
            self.button("export-all", "Export all"),
        ];
        format!("<section><h2>Tools</h2>{}</section><script>const done = []</script>", self.arranged(&mut controls))
    }
}

async fn recorded() -> (Agent, Flow) {
    let agent = Agent::on(&Designer::page(&[], 0, "")).await;
    agent.ok("type", json!({ "selector": "#billing-name", "text": "Ada" })).await;
    for id in ["#news", "#billing-save", "#edit-Bob", "#export"] {
        agent.ok("click", json!({ "selector": id })).await;
    }
    let flow = saved(&agent, json!({})).await;
    (agent, flow)
}

async fn done(agent: &Agent) -> String {
    agent.js("done.join(', ')").await.as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_flow_passes_after_each_kind_of_change_and_is_then_updated() {
    let (agent, flow) = recorded().await;
    let (alone, together) = (ALL_CHANGES.chunks(1), [&ALL_CHANGES[..]; 3]);
    for (changes, seed) in alone.chain(together).zip(1..) {
        agent.site.serve("index", &*Designer::page(changes, seed, ""));
        let report = replayed(&agent, Replay::new(&flow)).await;
        assert!(report.has_passed(), "{changes:?}, seed {seed}:\n{report}\n{flow}");
        assert_eq!(done(&agent).await, ALL_DONE, "{changes:?}, seed {seed}:\n{report}");
    }
    let run = json!({ "action": "run", "path": "flow.json", "update": true });
    assert_has(&agent.ok("flow", run.clone()).await, r#"found, although its name "Export" is now "Export"#);
    assert_eq!(agent.ok("flow", run).await, "All 6 step(s) held.");
    assert_eq!(done(&agent).await, ALL_DONE);
}

#[tokio::test]
async fn nothing_is_done_to_the_look_alike_of_a_target_that_has_gone() {
    let (agent, flow) = recorded().await;
    let keys = Vec::from_iter(ALL_DONE.split(", "));
    for (at, key) in keys.iter().enumerate() {
        let changes = if at % 2 == 0 { &ALL_CHANGES[..] } else { &[] };
        agent.site.serve("index", &*Designer::page(changes, at as u64, key.trim_end_matches("=Ada")));
        assert_has(&failing_at(&agent, &flow, at + 2).await, "so nothing was done");
        assert_eq!(done(&agent).await, keys[..at].join(", "));
    }
}

#[tokio::test]
async fn a_model_does_the_step_that_has_stopped_a_flow_and_goes_on() {
    let agent =
        Agent::on("<button onclick=seen.push('pay')>Pay</button><button onclick=seen.push('leave')>Leave</button>")
            .await;
    agent.click("Pay").await;
    agent.click("Leave").await;
    saved(&agent, json!({})).await;
    agent.site.serve(
        "index",
        "<button onclick=seen.push('buy')>Buy</button><button onclick=seen.push('leave')>Leave</button>",
    );
    let stop = agent.fails(NotFound, "flow", json!({ "action": "run", "path": "flow.json" })).await;
    ["stopped at step 2 of 3", "from=3", "wanted: button \"Pay\""].iter().for_each(|words| assert_has(&stop, words));
    assert_lacks(&agent.seen().await, "leave");

    let nearest = stop.lines().find(|line| line.contains("button \"Buy\"")).unwrap().replace("nearest: ", "nearest=");
    agent.ok("click", json!({ "selector": value_of(&nearest, "nearest") })).await;
    agent.ok("flow", json!({ "action": "run", "path": "flow.json", "from": 3 })).await;
    assert_eq!(agent.seen().await, "buy, leave");
}

#[tokio::test]
async fn a_variable_names_its_record_exactly_and_takes_over_no_other_text() {
    let link = |name| format!("<a href=#{name} onclick=\"seen.push('{name}')\">{name}</a>, ");
    let row =
        |(number, name)| format!("<tr><td>{number}<td>{name}<td><button onclick=\"seen.push('{name}')\">Add</button>");
    let page = format!(
        "<input aria-label=Who><input aria-label=Count><p>{}</p><table>{}</table><label><input type=checkbox> I agree</label>",
        ["Ada", "Martina", "Ann Smith"].map(link).concat(),
        [(2, "Pear"), (3, "Plum")].map(row).concat()
    );
    let agent = Agent::on(&page).await;
    agent.fill("Who", "Ada").await;
    agent.fill("Count", "2").await;
    for selector in ["text=Ada", "tr:first-child button", "text=I agree"] {
        agent.ok("click", json!({ "selector": selector })).await;
    }
    let flow = saved(&agent, json!({ "who": "Ada", "count": "2" })).await;
    let report = replayed(&agent, Replay::new(&flow).var("who", "Martina").var("count", "3")).await;
    assert!(report.has_passed() && report.changed_steps() == 0, "{report}\n{flow}");
    assert_eq!(
        agent.js("[...seen, document.querySelector('[type=checkbox]').checked]").await,
        json!(["Martina", "Pear", true])
    );

    let stops = async |name| {
        let replay = Replay::new(&flow).var("who", name).from_step(4).timeout(super::BRIEF);
        assert!(!replayed(&agent, replay).await.has_passed(), "{name}");
    };
    futures_util::future::join_all(["Zoe", "Martin", "Ann"].map(stops)).await;
    assert_eq!(agent.seen().await, "Martina, Pear");
}
