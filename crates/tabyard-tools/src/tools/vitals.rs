//! How fast and how steady a page has been.

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{self, Measure, ReadVitals};
use tabyard_core::{ActionKind, Output, Result};

use crate::text::start_of;
use crate::{Context, Draft, Job, Reach, Tool, ToolSet};

const LONGEST_CAUSE: usize = 200;

/// Gives the page's LCP, CLS, INP, long tasks and slowest requests since it began to load, each with what is to blame.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Vitals {}

impl Tool for Vitals {
    const NAME: &str = "browser_vitals";
    const NEEDS: &[ActionKind] = &[ActionKind::ReadVitals];
    const REACH: Reach = Reach::ReadsPage;
    const SET: Option<ToolSet> = Some(ToolSet::Devtools);

    fn plan(self, context: Context) -> Result<Job> {
        context.act(ReadVitals::new(), |output| match output {
            Output::Vitals(vitals) => Draft::new().quote(lines(vitals).join("\n")),
            _ => Draft::new().say("The page interrupted the measuring."),
        })
    }
}

const UNMEASURED: &str = "not measured by this browser";

fn lines(vitals: &action::Vitals) -> Vec<String> {
    let without_inp = match vitals.interactions {
        0 => "not measured, since the page has had no input".to_owned(),
        _ => format!("under {} ms (good)", action::Vitals::SLOW_INPUT_MS),
    };
    let rated = |measure: &Option<Measure>, figure: fn(f64) -> String, limits| {
        measure.as_ref().map(|it| format!("{} ({}){}", figure(it.value), rating(it.value, limits), blame(it)))
    };
    let mut lines = vec![
        format!("LCP {}", rated(&vitals.lcp, time, [2500.0, 4000.0]).as_deref().unwrap_or("not measured")),
        format!(
            "CLS {}",
            rated(&vitals.cls, |score| format!("{score:.3}"), [0.1, 0.25])
                .as_deref()
                .unwrap_or(if vitals.lacks_shifts_and_tasks { UNMEASURED } else { "0 (good)" })
        ),
        format!("INP {}", rated(&vitals.inp, time, [200.0, 500.0]).unwrap_or(without_inp)),
    ];
    lines.extend(vitals.first_byte.map(|ms| format!("TTFB {}", time(ms))));
    lines.extend(vitals.first_paint.map(|ms| format!("FCP {}", time(ms))));
    let item = |measure: &Measure| format!("  {}{}", time(measure.value), blame(measure));
    let long_tasks =
        if vitals.lacks_shifts_and_tasks { UNMEASURED.to_owned() } else { vitals.long_task_count.to_string() };
    lines.push(format!("Long tasks: {long_tasks}"));
    lines.extend(vitals.long_tasks.iter().map(item));
    lines.extend(vitals.slowest_requests.first().map(|_| "Slowest requests:".to_owned()));
    lines.extend(vitals.slowest_requests.iter().map(item));
    lines
}

/// By the limits that the Web Vitals define.
fn rating(value: f64, [good, fair]: [f64; 2]) -> &'static str {
    match value {
        _ if value <= good => "good",
        _ if value <= fair => "needs improvement",
        _ => "poor",
    }
}

fn time(ms: f64) -> String {
    format!("{ms:.0} ms")
}

fn blame(Measure { cause, .. }: &Measure) -> String {
    if cause.is_empty() { String::new() } else { format!(": {}", start_of(cause, LONGEST_CAUSE)) }
}
