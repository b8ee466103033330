//! A flow as a test for Playwright.

mod locator;

use serde_json::Value;
use tabyard_core::{Error, ErrorCode, Result};

use self::locator::{expression, literal};
use crate::flow::template::Place;
use crate::{Flow, Step};

/// Functions with an empty line between them. A test gets those that it calls.
const HELPERS: &str = include_str!("helpers.txt");

impl Flow {
    /// A file for `@playwright/test` with one test of this name. Variables are read from the environment, and the
    /// site from `BASE_URL`. A step that Playwright has no equal of is an error.
    pub fn to_playwright(&self, name: &str) -> Result<String> {
        let variable = |(name, default): (&String, &Option<String>)| {
            let source = Self::environment_variable(name);
            let value = default
                .as_ref()
                .map_or(format!("secret('{source}')"), |it| format!("process.env.{source} ?? {}", literal(it)));
            format!("    {}: {value},", literal(name))
        };
        let mut lines = Vec::from_iter(
            self.url.iter().map(|url| format!("  const base = process.env.BASE_URL ?? {};", literal(url))),
        );
        if !self.variables.is_empty() {
            lines.extend(
                ["  const vars = {".to_owned()]
                    .into_iter()
                    .chain(self.variables.iter().map(variable))
                    .chain(["  };".to_owned()]),
            );
        }
        if self.steps.iter().any(|step| step.tab.is_some()) {
            lines
                .push("  const tabs = [page];\n  page.context().on('page', (opened) => tabs.push(opened));".to_owned());
        }
        let mut tab = None;
        for (at, step) in self.steps.iter().enumerate() {
            if std::mem::replace(&mut tab, step.tab) != step.tab && step.tool != "tab_open" {
                lines.push(format!("  page = await tab(tabs, {});", step.tab.unwrap_or(1)));
            }
            let follows_a_modal = self.steps[..at].iter().any(|earlier| earlier.then.modal);
            let statements = statements(step, at, &self.steps[at + 1..], follows_a_modal).ok_or_else(|| {
                let message = format!("Step {}, `{}`, has no equal in an exported test", at + 1, step.tool);
                Error::new(ErrorCode::Unsupported, message, "Export a copy of the flow without it, and add it there")
            })?;
            lines.extend(statements.iter().map(|statement| format!("  {statement};")));
        }
        let body = lines.join("\n");
        let is_called = |helper: &&str| {
            let name = helper.split_once("function ").and_then(|(_, rest)| rest.split_once('('));
            name.is_some_and(|(name, _)| {
                body.contains(&format!("{name}(")) || (name == "words" && body.contains("button("))
            })
        };
        let helpers =
            String::from_iter(HELPERS.trim_end().split("\n\n").filter(is_called).map(|helper| format!("\n{helper}\n")));
        Ok(format!(
            "import {{ expect, test }} from '@playwright/test';\n\ntest({}, async ({{ page }}) => {{\n{body}\n}});\n{helpers}",
            literal(name)
        ))
    }
}

/// The step's action, between what must be made ready for it and the checks of what it leads to.
fn statements(step: &Step, at: usize, later: &[Step], follows_a_modal: bool) -> Option<Vec<String>> {
    let mut statements = Vec::new();
    // Playwright answers a dialog from a listener, which has to be there beforehand.
    let answers =
        later.iter().take_while(|next| next.tool == "dialog").filter(|_| step.then.dialog && step.tool != "dialog");
    let answer = |next: &Step| match next.text("action") {
        Some("accept") => format!("(it) => it.accept({})", argument(next, "promptText").unwrap_or_default()),
        _ => "(it) => it.dismiss()".to_owned(),
    };
    if let answers @ [_, ..] = &Vec::from_iter(answers.map(answer))[..] {
        statements.push(format!("const answers{at} = [{}]", answers.join(", ")));
        statements.push(format!("page.on('dialog', (it) => answers{at}.shift()?.(it))"));
    }
    if step.then.download || (step.tool == "download" && element(step).is_some()) {
        statements.push("var downloading = page.waitForEvent('download')".to_owned());
    }
    let in_front =
        |it| if follows_a_modal && step.target.is_some() { format!("(await inFront(page, {it}))") } else { it };
    statements.extend(action(step, element(step).map(in_front))?);
    if step.then.download {
        statements.push("await downloading".to_owned());
    }
    statements.extend(
        step.then
            .page
            .iter()
            .map(|page| format!("await expect(page).toHaveURL(matches({}))", expression(page, Place::Input))),
    );
    Some(statements)
}

fn element(step: &Step) -> Option<String> {
    step.target.as_ref().map(locator::of_target).or_else(|| locator::of_selector(step.text("selector")?))
}

fn argument(step: &Step, name: &str) -> Option<String> {
    let one = |value: &Value| {
        value.as_str().map_or_else(|| literal(&value.to_string()), |text| expression(text, Place::of_parameter(name)))
    };
    let value = step.arguments.get(name)?;
    Some(value.as_array().map_or_else(|| one(value), |items| Vec::from_iter(items.iter().map(one)).join(", ")))
}

fn action(step: &Step, it: Option<String>) -> Option<Vec<String>> {
    let given = |name| argument(step, name);
    let (value, has) =
        (|name: &str| step.arguments.get(name).unwrap_or(&Value::Null), |name: &str| step.arguments.contains_key(name));
    let address =
        || Some(format!("{}{}", if step.text("url")?.starts_with('/') { "base + " } else { "" }, given("url")?));
    let mut calls = match step.tool.as_str() {
        "assert" => return checks(step),
        "navigate" => vec![format!("page.goto({})", address()?)],
        "tab_open" => {
            let opening = ["page = await page.context().newPage()".to_owned()].into_iter();
            return Some(opening.chain(address().map(|url| format!("await page.goto({url})"))).collect());
        }
        "tab_close" => vec!["page.close()".to_owned()],
        "back" => vec![if *value("forward") == true { "page.goForward()" } else { "page.goBack()" }.to_owned()],
        "reload" => vec!["page.reload()".to_owned()],
        "dialog" => Vec::new(),
        "click" if it.is_none() => {
            vec![format!("page.mouse.click({}, {})", value("x").as_f64()?, value("y").as_f64()?)]
        }
        "click" => {
            let options = step
                .arguments
                .iter()
                .filter(|(name, _)| ["button", "clickCount", "modifiers"].contains(&name.as_str()));
            let options =
                Value::Object(options.map(|(name, value)| (name.clone(), value.clone())).collect()).to_string();
            vec![format!("{}.click({})", it?, options.trim_start_matches("{}"))]
        }
        "hover" => vec![format!("{}.hover()", it?)],
        "type" if *value("clear") == false => {
            vec![format!("{}.press('End')", it.as_ref()?), format!("page.keyboard.type({})", given("text")?)]
        }
        "type" if *value("useFill") == false || has("delayMs") => {
            vec![format!("{}.clear()", it.as_ref()?), format!("page.keyboard.type({})", given("text")?)]
        }
        "type" => vec![format!("{}.fill({})", it?, given("text")?)],
        "fill" => vec![match (step.target.as_ref().map_or("", |target| &target.role), given("value")?) {
            ("checkbox" | "switch", value) => format!("{}.setChecked({value} === 'true')", it?),
            ("radio", value) if value == literal("true") => format!("{}.check()", it?),
            ("radio" | "radiogroup" | "group", name) => {
                let group = step.target.as_ref().and_then(|target| target.field.split_once('='));
                let of_group = |(field, _)| format!("page.locator({})", literal(&format!("[name={}]", literal(field))));
                let siblings = group.map(of_group).or(it.map(|it| format!("{it}.locator('*')")))?;
                format!("page.getByRole('radio', {{ name: {name}, exact: true }}).and({siblings}).check()")
            }
            ("combobox" | "listbox", labels) => format!("choose({}, {labels})", it?),
            (_, value) => format!("{}.fill({value})", it?),
        }],
        "select_option" => vec![format!("choose({}, {})", it?, given("value").or(given("values"))?)],
        "press" => vec![format!("{}.press({})", it.as_deref().unwrap_or("page.keyboard"), given("key")?)],
        "drag" if !(has("x") || has("deltaX") || has("deltaY")) => {
            let onto = step.onto.as_ref().map(locator::of_target).or_else(|| locator::of_selector(step.text("to")?));
            vec![format!("{}.dragTo({})", it?, onto?)]
        }
        "scroll" => vec![match it {
            Some(it) => format!("{it}.scrollIntoViewIfNeeded()"),
            None => {
                format!("page.mouse.wheel(0, {})", value("deltaY").as_f64().or(value("y").as_f64()).unwrap_or(600.0))
            }
        }],
        "upload_file" => vec![format!("upload({}, {})", it?, given("path").or(given("paths"))?)],
        "download" => {
            let saving =
                given("path").map_or("downloading".to_owned(), |path| format!("(await downloading).saveAs({path})"));
            it.map(|it| format!("{it}.click()")).into_iter().chain([saving]).collect()
        }
        "wait_for_selector" => {
            let is_gone = matches!(step.text("state"), Some("hidden" | "detached"));
            vec![format!("{}.first().waitFor({{ state: '{}' }})", it?, if is_gone { "hidden" } else { "visible" })]
        }
        "resize" => vec![format!(
            "page.setViewportSize({{ width: {}, height: {} }})",
            value("width").as_u64()?,
            value("height").as_u64()?
        )],
        "screenshot" => vec![format!("{}.screenshot({{ path: {} }})", it.as_deref().unwrap_or("page"), given("path")?)],
        "pdf" => vec![format!("page.pdf({{ path: {} }})", given("path")?)],
        "evaluate" => vec![format!("page.evaluate({})", given("expression")?)],
        "vault" if step.text("action") == Some("fill") => {
            let handle = step.text("handle")?.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
            let [username, password] =
                ["username", "password"].map(|part| Flow::environment_variable(&format!("{handle}_{part}")));
            return Some(vec![format!(
                "await signIn(page, secret('{username}'), secret('{password}'), {})",
                *value("submit") == true
            )]);
        }
        _ => return None,
    };
    calls.extend((*value("submit") == true).then(|| "page.keyboard.press('Enter')".to_owned()));
    Some(calls.into_iter().map(|call| format!("await {call}")).collect())
}

fn checks(step: &Step) -> Option<Vec<String>> {
    let (given, is_exact) = (|name| argument(step, name), step.arguments.get("exact") == Some(&true.into()));
    let (named, mut text) = (element(step), given("text"));
    let it = named.or_else(|| Some(format!("page.getByText({}).filter({{ visible: true }})", text.take()?)));
    let mut matchers = Vec::from_iter(
        step.arguments.get("count").and_then(Value::as_u64).map(|count| format!("toHaveCount({count})")),
    );
    let has_text = if is_exact { "toHaveText" } else { "toContainText" };
    matchers.extend(text.map(|text| format!("{has_text}({text}, {{ ignoreCase: true, useInnerText: true }})")));
    matchers.extend(given("value").map(|value| format!("toHaveValue({value})")));
    matchers.extend(match step.text("state") {
        None if !matchers.is_empty() => None,
        None | Some("visible") => Some("not.toHaveCount(0)".to_owned()),
        Some("hidden") => Some("toHaveCount(0)".to_owned()),
        Some("checked") => Some("toBeChecked()".to_owned()),
        Some("unchecked") => Some("not.toBeChecked()".to_owned()),
        Some("enabled") => Some("toBeEnabled()".to_owned()),
        Some("disabled") => Some("toBeDisabled()".to_owned()),
        Some("focused") => Some("toBeFocused()".to_owned()),
        Some(state @ ("expanded" | "collapsed")) => {
            Some(format!("toHaveAttribute('aria-expanded', '{}')", state == "expanded"))
        }
        Some(state @ ("selected" | "invalid")) => Some(format!("toHaveAttribute('aria-{state}', 'true')")),
        Some(_) => return None,
    });
    let of_element =
        it.iter().flat_map(|it| matchers.iter().map(move |matcher| format!("await expect({it}).{matcher}")));
    let of_page = step
        .text("url")
        .map(|glob| format!("await expect(page).toHaveURL(matches({}))", expression(glob, Place::Input)));
    Some(of_element.chain(of_page).collect())
}
