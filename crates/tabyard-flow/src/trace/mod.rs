//! A session's record as one page that works offline.

mod video;

use jiff::Timestamp;
use serde_json::Value;
use tabyard_core::internal::{escape_html, without_credentials};
use tabyard_core::outcome::Point;
use tabyard_core::policy::displayed_url;
use tabyard_tools::internal::{request_line, start_of};

use crate::record::{Picture, RecordedCall, Recording};

const STYLE: &str = include_str!("../../page/style.css");
const SCRIPT: &str = include_str!("../../page/trace.js");
const HIDDEN: &str = "[hidden]";
const LONGEST_ARGUMENT: usize = 2000;
const LONGEST_SUBJECT: usize = 160;
const LONGEST_URL: usize = 300;
/// These say how to reply, or whose the trace is.
const NOT_SHOWN: [&str; 4] = ["session", "targetId", "observe", "step"];

impl Recording {
    /// One page with a timeline of the calls and each one's pictures, reply, requests and errors. It loads nothing.
    pub fn to_html(&self) -> String {
        let numbered = || self.calls.iter().zip(self.dropped + 1..);
        let failed = Vec::from_iter(numbered().filter(|(call, _)| call.error.is_some()).map(|(_, number)| number));
        let verdict = match failed.last() {
            Some(last) => format!(
                r##"<a class="verdict failed" href="#step-{last}">{} failed: go to step {last}</a>"##,
                failed.len()
            ),
            None => r#"<span class="verdict">No step failed</span>"#.to_owned(),
        };
        let start_ms = self.calls.front().map_or(0, |call| call.started_ms);
        let began = i64::try_from(start_ms / 1000).ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
        let time =
            duration(self.calls.back().map_or(0, |call| (call.started_ms + call.duration_ms).saturating_sub(start_ms)));
        let dropped =
            if self.dropped > 0 { format!(" · {} earlier ones were dropped", self.dropped) } else { String::new() };
        let longest = self.calls.iter().map(|call| call.duration_ms).max().unwrap_or(0).max(1);
        let timeline = String::from_iter(numbered().map(|(call, number)| self.timeline_entry(call, number, longest)));
        let steps = String::from_iter(numbered().map(|(call, number)| self.section(call, number, start_ms)));
        let (session, count, began) =
            (self.text(&self.session), self.calls.len(), began.unwrap_or_default().strftime("%Y-%m-%d %H:%M UTC"));
        let hash =
            tabyard_core::action::Bytes::from(<sha2::Sha256 as sha2::Digest>::digest(SCRIPT).to_vec()).to_base64();
        format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{hash}'">
<title>Trace of {session}</title>
<link rel="icon" href="data:,">
<style>{STYLE}</style>
<header><h1>Trace of {session}</h1><p>{count} steps in {time} · {began}{dropped}</p>{verdict}</header>
<nav aria-label="Timeline"><ol>{timeline}</ol><p class="keys"><kbd>j</kbd> next · <kbd>k</kbd> previous · <kbd>f</kbd> next failure</p></nav>
<main>{steps}</main>
<script type="module">{SCRIPT}</script>
</html>
"#
        )
    }

    /// Every text of the page passes through here.
    fn text(&self, text: &str) -> String {
        escape_html(&without_credentials(&self.secrets.cleaned(text)))
    }

    fn timeline_entry(&self, call: &RecordedCall, number: usize, longest: u64) -> String {
        let (heading, time, share) =
            (self.heading(call, number), duration(call.duration_ms), 100 * call.duration_ms / longest);
        format!(
            r##"<li><a href="#step-{number}" class="{}" style="--share: {share}%">{heading}<time>{time}</time></a></li>"##,
            class_of(call)
        )
    }

    fn heading(&self, call: &RecordedCall, number: usize) -> String {
        let arguments = shown_arguments(call);
        let named =
            ["step", "url", "selector", "text", "action", "path"].into_iter().find_map(|name| arguments[name].as_str());
        let targets = Vec::from_iter(call.targets().map(|target| target.description.to_string())).join(", ");
        let subject = self.secrets.cleaned(if targets.is_empty() { named.unwrap_or_default() } else { &targets });
        let failure = call.error.map(|code| format!(r#" <em>{code}</em>"#)).unwrap_or_default();
        let (tool, subject) = (self.text(&call.tool), self.text(&start_of(&subject, LONGEST_SUBJECT)));
        format!(r#"<span class="number">{number}</span> <span class="words"><b>{tool}</b> {subject}{failure}</span>"#)
    }

    fn section(&self, call: &RecordedCall, number: usize, start_ms: u64) -> String {
        let arguments = shown_arguments(call);
        let argument = |(name, value): (&String, &Value)| {
            let value = self.secrets.cleaned(&value.as_str().map_or_else(|| value.to_string(), str::to_owned));
            format!(
                "<div><dt>{}</dt><dd>{}</dd></div>",
                self.text(name),
                self.text(&start_of(&value, LONGEST_ARGUMENT))
            )
        };
        let fields = arguments.as_object().into_iter().flatten();
        let arguments = String::from_iter(
            fields.filter(|(name, value)| !NOT_SHOWN.contains(&name.as_str()) && !value.is_null()).map(argument),
        );
        let pictures = String::from_iter(call.pictures.iter().map(|picture| self.figure(picture)));
        let part = |(text, is_quoted): &(String, bool)| match is_quoted {
            true => format!("<pre>{}</pre>", self.text(text)),
            false => format!("<p>{}</p>", self.text(text)),
        };
        let reply = String::from_iter(call.reply.iter().map(part));
        let requests =
            self.list("Requests", call.requests.iter().map(|it| (request_line(it, LONGEST_URL), it.has_failed())));
        let errors = self.list("Errors", call.errors.iter().map(|error| (error.text.clone(), true)));
        let (heading, at, time) = (
            self.heading(call, number),
            duration(call.started_ms.saturating_sub(start_ms)),
            duration(call.duration_ms),
        );
        format!(
            r#"
<section id="step-{number}" class="{}" tabindex="-1"><h2>{heading}</h2><p class="when">at {at}, for {time}</p><dl>{arguments}</dl>
<div class="pictures">{pictures}</div><div class="reply">{reply}</div>{requests}{errors}</section>"#,
            class_of(call)
        )
    }

    fn figure(&self, Picture { image, mark }: &Picture) -> String {
        let (width, height) = (f64::from(image.viewport.width.max(1)), f64::from(image.viewport.height.max(1)));
        let outline = mark.as_ref().map(|(_, [Point { x, y, .. }, end])| {
            let [left, top, across, down] = [x / width, y / height, (end.x - x) / width, (end.y - y) / height].map(|share| 100.0 * share);
            format!(r#"<span class="mark" style="left: {left:.2}%; top: {top:.2}%; width: {across:.2}%; height: {down:.2}%"></span>"#)
        });
        let caption = mark.as_ref().map_or("Afterwards".to_owned(), |(target, _)| self.text(target));
        let (format, data, size) = (image.format, image.bytes.to_base64(), image.size);
        format!(
            r#"<figure><button aria-pressed="false" title="Enlarge"><img alt="{caption}" width="{}" height="{}" loading="lazy" src="data:image/{format};base64,{data}">{}</button><figcaption>{caption}</figcaption></figure>"#,
            size.width,
            size.height,
            outline.unwrap_or_default()
        )
    }

    /// It is open if one of its lines tells of a failure.
    fn list(&self, title: &str, lines: impl Iterator<Item = (String, bool)>) -> String {
        let lines = Vec::from_iter(lines);
        if lines.is_empty() {
            return String::new();
        }
        let item = |(line, has_failed): &(String, bool)| {
            format!(r#"<li{}>{}</li>"#, if *has_failed { r#" class="failed""# } else { "" }, self.text(line))
        };
        let open = if lines.iter().any(|(_, has_failed)| *has_failed) { " open" } else { "" };
        format!(
            "<details{open}><summary>{title} ({})</summary><ul>{}</ul></details>",
            lines.len(),
            String::from_iter(lines.iter().map(item))
        )
    }
}

/// What was typed is shown only if its field is known to be an ordinary one.
fn shown_arguments(call: &RecordedCall) -> Value {
    let mut arguments = call.arguments.clone();
    for typed in call.typed().into_iter().filter(|typed| typed.is_secret || typed.target.is_none()) {
        arguments.pointer_mut(&typed.pointer).into_iter().for_each(|place| *place = HIDDEN.into());
    }
    if let Some(Value::String(url)) = arguments.get_mut("url") {
        let whole = tabyard_core::policy::parse_url(url).ok().filter(|parsed| parsed.password().is_some());
        *url = whole.map_or(url.clone(), |parsed| displayed_url(parsed.as_str()));
    }
    arguments
}

fn class_of(call: &RecordedCall) -> &'static str {
    match call.error {
        Some(_) => "failed",
        None if !call.errors.is_empty() => "troubled",
        None => "held",
    }
}

fn duration(ms: u64) -> String {
    if ms < 1000 { format!("{ms} ms") } else { format!("{:.1} s", ms as f64 / 1000.0) }
}
