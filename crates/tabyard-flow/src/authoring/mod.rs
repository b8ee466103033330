//! From a session's record to a flow.

mod targets;

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use tabyard_core::internal::{REDACTED, without_credentials};
use tabyard_core::policy::parse_url;
use tabyard_core::{Effect, Error, ErrorCode, Result, Selector, TabId};
use url::{Position, Url};

use self::targets::is_blank;
pub(crate) use self::targets::{lasting_description, with_variables};
use crate::flow::is_a_number;
use crate::flow::template::{self, Place, Values};
use crate::record::{RecordedCall, Recording, Typed};
use crate::replay::refusal_in;
use crate::{Flow, Step, Then};

/// These say how to reply, or belong to the session that was recorded.
const NOT_KEPT: [&str; 7] = ["session", "targetId", "observe", "show", "dialogId", "includeImage", "overwrite"];
/// These are steps only where they write a file.
const LOOKS_WITHOUT_A_PATH: [&str; 3] = ["screenshot", "pdf", "extract"];
/// A flow may need these, but cannot know.
const WORTH_A_NOTE: [&str; 4] = ["evaluate", "set_cookies", "cdp", "agent"];

impl Recording {
    /// The steps that have worked as a flow, and a sentence for each thing that had to be left out. Each pair is a
    /// variable's name and a typed text that it is to stand for.
    pub fn to_flow(&self, variables: &[(String, String)]) -> Result<(Flow, Vec<String>)> {
        let skipped = self.before_flow.checked_sub(self.dropped).ok_or_else(|| {
            let message = "The record no longer has the flow's first steps";
            Error::new(ErrorCode::QuotaExceeded, message, "Begin with `flow start`, and save before 1,000 calls")
        })?;
        let mut author = Author::new(self, variables);
        for (call, number) in self.calls.iter().zip(self.dropped + 1..).skip(skipped) {
            author.add(call, number);
        }
        author.finish()
    }
}

struct Author<'a> {
    recording: &'a Recording,
    given: &'a [(String, String)],
    steps: Vec<Step>,
    /// The number of each tab so far, and of the one that was acted on last.
    tabs: BTreeMap<String, usize>,
    tab: usize,
    /// The texts that have been typed, by which later steps may know their rows.
    typed: Vec<String>,
    /// The numbers in the addresses that steps have led to, which may be others in each run.
    new_numbers: Vec<String>,
    secrets: Values,
    /// The step, the place among its arguments and the variable of each secret.
    secret_places: Vec<(usize, String, String)>,
    notes: Vec<String>,
}

impl<'a> Author<'a> {
    fn new(recording: &'a Recording, given: &'a [(String, String)]) -> Self {
        let (steps, tabs, typed, new_numbers, secrets, secret_places, notes) = Default::default();
        Self { recording, given, steps, tabs, tab: 1, typed, new_numbers, secrets, secret_places, notes }
    }

    fn add(&mut self, call: &RecordedCall, number: usize) {
        let (tool, first) = (call.tool.as_str(), self.steps.len());
        let tab = self.follow_tabs(call);
        let added = match tool {
            // The fields before the one that has failed are set.
            "fill_form" => self.add_fields(call),
            _ if call.error.is_some() || is_a_look(call) => Ok(()),
            _ if WORTH_A_NOTE.contains(&tool) => Err("a flow cannot tell whether it needs that"),
            _ if Step::is_allowed(tool) => self.add_call(call),
            _ => Ok(()),
        };
        if let Err(why) = added {
            self.notes.push(format!("Call {number}, `{tool}`, is left out: {why}."));
        }
        self.steps[first..].iter_mut().for_each(|step| step.tab = (tab > 1).then_some(tab));
        if let Some(last) = self.steps[first..].last_mut().filter(|_| call.error.is_none()) {
            last.then = led_to(call);
            let segments = last.then.page.iter().flat_map(|path| path.split('/'));
            self.new_numbers.extend(segments.filter(|segment| is_a_number(segment)).map(str::to_owned));
            if last.then.may_be_refused {
                let step = self.steps.len();
                self.notes.push(format!(
                    "The form or the site refused step {step}, so a run allows that too. Remove the step if it was a failed try."
                ));
            }
        }
    }

    /// Gives the number of the call's tab. One that no call has opened has taken the place of the one before.
    fn follow_tabs(&mut self, call: &RecordedCall) -> usize {
        let mut count = self.tabs.values().copied().max().unwrap_or(0);
        let named = call.arguments["targetId"].as_str().map(|id| id.trim().trim_start_matches("targetId="));
        if let Some(id) = call.tab.as_ref().map(TabId::as_str).or(named).filter(|_| call.error.is_none()) {
            let unknown = if call.tool == "tab_open" { count + 1 } else { self.tab };
            self.tab = *self.tabs.entry(id.to_owned()).or_insert(unknown);
            count = count.max(self.tab);
        }
        for effect in &call.effects {
            if let Effect::TabOpened(opened) = effect {
                count += 1;
                self.tabs.insert(opened.id.to_string(), count);
            }
        }
        self.tab
    }

    fn add_call(&mut self, call: &RecordedCall) -> Result<(), &'static str> {
        let mut step = Step::new(&call.tool);
        step.arguments = call.arguments.as_object().cloned().unwrap_or_default();
        step.arguments.retain(|name, value| !NOT_KEPT.contains(&name.as_str()) && !value.is_null());
        self.describe_targets(call, &mut step)?;
        for typed in call.typed() {
            self.note_typed(&typed, &typed.pointer);
        }
        for name in ["url", "promptText"] {
            if let Some(text) = step
                .text(name)
                .filter(|text| self.holds_a_secret(text) || (name == "url" && without_credentials(text) != *text))
            {
                self.note_secret(if name == "url" { "url" } else { "answer" }, text, &format!("/{name}"));
            }
        }
        self.steps.push(step);
        Ok(())
    }

    fn add_fields(&mut self, call: &RecordedCall) -> Result<(), &'static str> {
        let (typed, first) = (call.typed(), self.steps.len());
        for (field, at) in call.arguments["fields"].as_array().into_iter().flatten().zip(0..) {
            if call.error.is_some() && call.target_of(&field["selector"]).is_none() {
                return Ok(());
            }
            let mut step = Step { arguments: field.as_object().cloned().unwrap_or_default(), ..Step::new("fill") };
            self.describe_targets(call, &mut step)?;
            let own = typed.iter().filter(|typed| typed.pointer == format!("/fields/{at}/value"));
            own.for_each(|typed| self.note_typed(typed, "/value"));
            self.steps.push(step);
        }
        let submit = &call.arguments["submit"];
        match submit.as_str().unwrap_or(if *submit == true { "true" } else { "" }) {
            _ if call.error.is_some() => {}
            "" | "false" => {}
            "true" => self.steps[first..]
                .last_mut()
                .into_iter()
                .for_each(|last| _ = last.arguments.insert("submit".into(), true.into())),
            _ => {
                let mut step =
                    Step { arguments: Map::from_iter([("selector".into(), submit.clone())]), ..Step::new("click") };
                self.describe_targets(call, &mut step)?;
                self.steps.push(step);
            }
        }
        Ok(())
    }

    /// Puts descriptions in place of selectors. A selector that is no ref stays where there is no description.
    fn describe_targets(&self, call: &RecordedCall, step: &mut Step) -> Result<(), &'static str> {
        let is_a_ref = |argument: &Value| matches!(argument.as_str().map(str::parse), Some(Ok(Selector::Ref(_))));
        // These are about all that a selector matches, or about its matching nothing.
        let is_about_many =
            step.arguments.contains_key("count") || step.text("state") == Some("hidden") || step.tool == "extract";
        let checked = step.text("text").filter(|_| step.tool == "assert").map(str::to_owned);
        for (name, place) in [("selector", &mut step.target), ("to", &mut step.onto)] {
            let argument = step.arguments.get(name).cloned().unwrap_or_default();
            // A key such as Escape is for whatever has the focus.
            let is_named =
                argument.as_str().is_some_and(|text| !text.is_empty()) || (name == "selector" && step.tool == "type");
            let found = call.target_of(&argument).filter(|_| is_named && (!is_about_many || is_a_ref(&argument)));
            let found =
                found.filter(|target| !is_blank(&target.description) || !argument.is_string() || is_a_ref(&argument));
            *place = found.map(|target| lasting_description(&target.description, &self.typed, checked.as_deref()));
            if let Some(target) = place {
                target.section = without_numbers(&target.section, &self.new_numbers);
                step.arguments.shift_remove(name);
            }
        }
        if let Some(pager) = step.arguments.get_mut("next").filter(|next| is_a_ref(next))
            && let Some(target) = call.target_of(pager)
        {
            *pager = format!("text={}", target.description.caption()).into();
        }
        let selectors = step.arguments.get("selectors").and_then(Value::as_object).into_iter().flat_map(Map::values);
        if selectors.into_iter().any(is_a_ref) {
            step.arguments.shift_remove("selectors");
        }
        let named = ["selector", "to", "next"].into_iter().filter_map(|name| step.arguments.get(name));
        if named.into_iter().any(is_a_ref) { Err("nothing but a ref names its element") } else { Ok(()) }
    }

    fn note_typed(&mut self, typed: &Typed<'_>, pointer: &str) {
        let may_be_secret = typed.is_secret || typed.target.is_none() || self.holds_a_secret(&typed.text);
        if may_be_secret && !typed.text.is_empty() {
            let called = typed.target.map(|target| target.description.caption());
            self.note_secret(called.unwrap_or(pointer.rsplit('/').next().unwrap_or_default()), &typed.text, pointer);
        } else {
            self.typed.push(typed.text.clone());
        }
    }

    fn holds_a_secret(&self, text: &str) -> bool {
        let has_login = parse_url(text).is_ok_and(|url| url.password().is_some());
        let has_token = text.contains("://") && without_credentials(text) != text;
        has_login || has_token || text.contains(REDACTED) || self.recording.secrets.cleaned(text) != text
    }

    /// Makes a variable of the text at this place of the next step, named after its field unless the caller has named it.
    fn note_secret(&mut self, called: &str, text: &str, pointer: &str) {
        let words = called.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem = Some(Vec::from_iter(words.take(3)).join("_").to_lowercase()).filter(|stem| !stem.is_empty());
        let stem = stem.unwrap_or("secret".to_owned());
        let is_free = |name: &String| !self.secrets.contains_key(name) && self.given.iter().all(|(own, _)| own != name);
        let known =
            self.given.iter().map(|(name, value)| (name, value)).chain(&self.secrets).find(|(_, value)| *value == text);
        let name = known
            .map(|(name, _)| name.clone())
            .or_else(|| [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}"))).find(is_free));
        let name = name.unwrap_or(stem);
        self.secrets.insert(name.clone(), text.to_owned());
        self.secret_places.push((self.steps.len(), pointer.to_owned(), name));
    }

    fn finish(mut self) -> Result<(Flow, Vec<String>)> {
        if self.steps.is_empty() {
            let message = format!("The session `{}` has taken no step that a flow could hold", self.recording.session);
            return Err(Error::new(ErrorCode::NotFound, message, "Do the task first, or name its session"));
        }
        let mut flow = Flow::new(std::mem::take(&mut self.steps));
        // Before the origin is taken from them, since they may hold a login.
        self.put_secrets(&mut flow, |_| String::new());
        flow.url = make_addresses_relative(&mut flow.steps);
        let values: Values = self.given.iter().filter(|(name, _)| !self.secrets.contains_key(name)).cloned().collect();
        // A page has a variable's value only once that has been typed.
        let mut typed = Values::new();
        for step in &mut flow.steps {
            let mut targets = [step.target.take(), step.onto.take()];
            for target in targets.iter_mut().flatten() {
                target.texts_mut().into_iter().for_each(|text| *text = self.recording.secrets.cleaned(text));
                with_variables(target, &typed);
            }
            step.then.page = step.then.page.as_deref().map(|path| page_pattern(path, &values));
            for (place, text) in step.texts_mut() {
                *text = template::from_text(&self.recording.secrets.cleaned(text), place, &values);
                typed.extend(
                    template::names_in(text).filter_map(|name| Some((name.to_owned(), values.get(name)?.clone()))),
                );
            }
            [step.target, step.onto] = targets;
        }
        self.put_secrets(&mut flow, |name| format!("{{{{{name}}}}}"));
        flow.variables.extend(self.secrets.keys().map(|name| (name.clone(), None)));
        for (name, value) in values {
            template::require_name(&name)?;
            let is_used = |(place, text): (Place, &mut String)| {
                place != Place::Target && template::names_in(text).any(|it| it == name)
            };
            if !flow.steps.iter_mut().flat_map(Step::texts_mut).any(is_used) {
                return Err(Error::invalid(
                    format!("No step has typed the text of `{name}`"),
                    "Give it exactly as it was typed",
                ));
            }
            flow.variables.insert(name, Some(value));
        }
        flow.validate().map(|()| (flow, self.notes))
    }

    fn put_secrets(&self, flow: &mut Flow, written: fn(&str) -> String) {
        for (step, pointer, name) in &self.secret_places {
            let mut arguments = Value::Object(std::mem::take(&mut flow.steps[*step].arguments));
            arguments.pointer_mut(pointer).into_iter().for_each(|place| *place = written(name).into());
            flow.steps[*step].arguments = serde_json::from_value(arguments).unwrap_or_default();
        }
    }
}

fn is_a_look(call: &RecordedCall) -> bool {
    let (tool, arguments) = (call.tool.as_str(), &call.arguments);
    let has = |name: &str| arguments[name].as_str().is_some_and(|text| !text.is_empty());
    match tool {
        "vault" => !matches!(arguments["action"].as_str(), Some("fill" | "enter_code")),
        "state" => arguments["action"] != "load",
        "mock" => !has("url") && arguments["clear"] != true,
        "page_tools" => !has("name"),
        _ => LOOKS_WITHOUT_A_PATH.contains(&tool) && !has("path"),
    }
}

fn led_to(call: &RecordedCall) -> Then {
    let mut then = Then { modal: call.has_opened_a_modal, ..Then::default() };
    for effect in &call.effects {
        match effect {
            Effect::Navigated(page) => {
                then.page = Url::parse(&page.url).ok().filter(Url::has_host).map(|url| url.path().to_owned())
            }
            Effect::Checked(is_checked) => then.checked = Some(*is_checked),
            Effect::DialogOpened(_) => then.dialog = true,
            Effect::TabOpened(_) => then.new_tab = true,
            Effect::DownloadStarted(_) => then.download = true,
            _ => {}
        }
    }
    // The step itself names the page that it opens.
    let opened = call.arguments["url"].as_str().and_then(|url| parse_url(url).ok());
    then.page.take_if(|path| opened.is_some_and(|url| url.path() == path) || call.tool == "reload");
    then.may_be_refused = call.effects.iter().any(|effect| refusal_in(effect).is_some());
    then
}

/// A segment that a run makes anew, from a number or from a variable's words, may be any.
fn page_pattern(path: &str, values: &Values) -> String {
    let letters = |text: &str| text.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
    let segment = |segment: &str| {
        let segment = percent_decode_str(segment).decode_utf8_lossy().into_owned();
        let is_made_of = |value: &String| !letters(value).is_empty() && letters(&segment).contains(&letters(value));
        if is_a_number(&segment) {
            Then::ANY_NUMBER.to_owned()
        } else if segment.contains(char::is_numeric) || segment.contains('/') || values.values().any(is_made_of) {
            "*".to_owned()
        } else {
            segment
        }
    };
    Vec::from_iter(path.split('/').map(segment)).join("/")
}

fn without_numbers(text: &str, numbers: &[String]) -> String {
    let is_kept = |word: &&str| !numbers.iter().any(|number| template::has_words(word, number));
    Vec::from_iter(text.split(' ').filter(is_kept)).join(" ")
}

/// Leaves only the paths of the addresses on the first origin, and gives that.
fn make_addresses_relative(steps: &mut [Step]) -> Option<String> {
    let mut origin = None;
    for step in steps.iter_mut().filter(|step| ["navigate", "tab_open"].contains(&step.tool.as_str())) {
        let Some(url) = step.text("url").and_then(|url| parse_url(url).ok()).filter(Url::has_host) else { continue };
        if *origin.get_or_insert(url.origin()) == url.origin() {
            step.arguments["url"] = url[Position::BeforePath..].into();
        }
    }
    origin.map(|origin| origin.ascii_serialization())
}
