//! Getting an item into a page.

use std::time::Duration;

use tabyard_core::action::{Authenticate, Field, Fields, FillSecret, FindFields, Press, Secrecy};
use tabyard_core::policy::Origin;
use tabyard_core::{Browser, Effect, Error, ErrorCode, Outcome, Result, Secret, Selector};
use tabyard_tools::{Draft, with_effects};
use tokio::time::{Instant, sleep};

use crate::likeness::Likeness;
use crate::plan::{self, Plan};
use crate::{Item, Kind, Part, Store, Summary};

/// How long a form may take to appear. A page that has none should not cost the whole timeout.
const FORM_PATIENCE: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// One call's work on one tab.
pub(crate) struct Filling<'a> {
    browser: Browser,
    deadline: Instant,
    store: &'a dyn Store,
    item: &'a Item,
    /// What has happened so far, which a later failure must still tell.
    report: Draft,
    last_filled: Option<Selector>,
}

/// The fields that are to be filled, among all those that may be.
#[derive(Default)]
struct Form {
    chosen: Vec<(Part, Field)>,
    fields: Vec<Field>,
}

impl<'a> Filling<'a> {
    pub(crate) fn new(browser: &Browser, store: &'a dyn Store, item: &'a Item) -> Self {
        let deadline = Instant::now() + browser.timeout();
        Self { browser: browser.clone(), deadline, store, item, report: Draft::new(), last_filled: None }
    }

    pub(crate) async fn run(mut self, is_code: bool, named: Vec<(Part, Selector)>, submit: bool) -> Draft {
        let work = async {
            if self.item.summary.kind != Kind::Address
                && !named.iter().any(|(_, field)| matches!(field, Selector::Ref(_)))
            {
                self.look_with(FindFields::new().for_secret(true)).await?;
            }
            match self.item.summary.kind {
                _ if !named.is_empty() => self.fill_named(named).await?,
                _ if is_code => self.fill_found("a one-time code", plan::for_code).await.map(drop)?,
                Kind::Login => self.sign_in().await?,
                kind => {
                    let item = self.item;
                    self.fill_found(&format!("this {kind}"), |fields| plan::for_details(item, fields)).await?;
                }
            }
            if submit { self.press_enter().await } else { Ok(()) }
        };
        match work.await {
            Ok(()) => self.report,
            Err(error) => Draft::failure(&error).then(self.report),
        }
    }

    async fn sign_in(&mut self) -> Result<()> {
        let item = self.item;
        if self.answer_challenge().await? {
            return Ok(());
        }
        let filled = self.fill_found("this login", |fields| Ok(held_by(item, plan::for_login(fields)?))).await?;
        if filled.contains(&Part::Password) || item.get(Part::Password).is_none() {
            return Ok(());
        }
        self.press_enter().await?;
        let second_step = self
            .find(|fields| {
                Ok(plan::for_login(fields)?.into_iter().filter(|(part, _)| *part == Part::Password).collect())
            })
            .await?;
        if second_step.chosen.is_empty() {
            let hint = "Take a snapshot, go on to the step that asks for it, and call again";
            return Err(Error::new(ErrorCode::NotFound, "No field for the password came after the username", hint));
        }
        self.fill(second_step).await
    }

    /// Says whether the page has met an HTTP challenge, and asks for no password itself.
    async fn answer_challenge(&mut self) -> Result<bool> {
        let page = self.look(None).await?;
        let Some(origin) = page.challenger.filter(|_| page.fields.iter().all(|field| field.kind != "password")) else {
            return Ok(false);
        };
        if !self.item.summary.origins.contains(&origin) {
            // One request to another site may be refused on a page whose own form comes in two steps.
            return if page.fields.is_empty() { Err(self.refuse(Some(origin))) } else { Ok(false) };
        }
        let username = self.item.get(Part::Username).cloned().unwrap_or_else(|| "".into());
        let password = self.item.get(Part::Password).cloned().ok_or_else(|| lacks(self.item, Part::Password))?;
        let outcome = self.browser().run(Authenticate::new(origin, username, password)).await?;
        self.say("Answered the site's HTTP challenge with this login, and loaded the page again.".to_owned());
        self.note(&outcome);
        Ok(true)
    }

    async fn fill_found(&mut self, what: &str, choose: impl Fn(&[Field]) -> Result<Plan<'_>>) -> Result<Vec<Part>> {
        let form = self.find(choose).await?;
        if form.chosen.is_empty() {
            let hint = "Bring the form into view, or name its fields in `selectors`";
            return Err(Error::new(ErrorCode::NotFound, format!("No visible field asks for {what}"), hint));
        }
        let parts = form.chosen.iter().map(|(part, _)| *part).collect();
        self.fill(form).await.map(|()| parts)
    }

    /// Nothing is filled unless every field is there and may be.
    async fn fill_named(&mut self, named: Vec<(Part, Selector)>) -> Result<()> {
        let mut form = Form::default();
        for (part, selector) in named {
            let page = self.look(Some(selector)).await?;
            for field in &page.fields {
                self.forbidden_origin(&page, field).map_or(Ok(()), |origin| Err(self.refuse(origin)))?;
                if !plan::may_take(field, part) {
                    let message = format!("@{} does not ask for a card's {part}, and was not filled", field.reference);
                    return Err(Error::new(ErrorCode::Blocked, message, "Name the field that does"));
                }
                form.chosen.push((part, field.clone()));
            }
        }
        form.fields = self.look(None).await?.fields;
        self.fill(form).await
    }

    /// Waits a while for the fields. If only a foreign frame has them, that is an error.
    async fn find(&mut self, choose: impl Fn(&[Field]) -> Result<Plan<'_>>) -> Result<Form> {
        let limit = Instant::now() + FORM_PATIENCE.min(self.browser().timeout() / 2);
        loop {
            let page = self.look(None).await?;
            let (fields, foreign): (Vec<_>, Vec<_>) =
                page.fields.iter().cloned().partition(|field| self.forbidden_origin(&page, field).is_none());
            let chosen: Vec<_> = choose(&fields)?.into_iter().map(|(part, field)| (part, field.clone())).collect();
            let has_secret = chosen.iter().any(|(part, _)| part.secrecy() != Secrecy::Plain);
            let elsewhere = match choose(&foreign) {
                Ok(plan) => plan
                    .iter()
                    .find(|(part, _)| chosen.is_empty() || part.secrecy() != Secrecy::Plain)
                    .map(|(_, field)| *field),
                Err(_) => foreign.first().filter(|_| chosen.is_empty()),
            };
            if let Some(origin) =
                elsewhere.filter(|_| !has_secret).and_then(|field| self.forbidden_origin(&page, field))
            {
                return Err(self.refuse(origin));
            }
            if !chosen.is_empty() || Instant::now() >= limit {
                return Ok(Form { chosen, fields });
            }
            sleep(LOOK_EVERY).await;
        }
    }

    /// A list that lacks its option does not keep the other fields from being filled.
    async fn fill(&mut self, Form { chosen, fields }: Form) -> Result<()> {
        let mut missing_option = Ok(());
        for (part, field) in &chosen {
            let mut aliases = self.spellings(*part, field).await?;
            let mut value = aliases.remove(0);
            if let (Part::Street, Some(flat)) = (part, self.item.get(Part::Street2))
                && chosen.iter().all(|(other, _)| *other != Part::Street2)
            {
                value = format!("{}, {}", value.expose(), flat.expose()).into();
            }
            let length = value.expose().chars().count();
            let may_be_spread = matches!(part, Part::Code | Part::Number);
            let boxes = if may_be_spread { plan::boxes(field, &fields, length) } else { vec![(field, 0..length)] };
            let written = async {
                for (field, piece) in boxes {
                    let selector = Selector::Ref(field.reference);
                    let fill = FillSecret::new(selector.clone(), self.item.summary.origins.clone(), value.clone());
                    let outcome =
                        self.browser().run(fill.secrecy(part.secrecy()).aliases(aliases.clone()).piece(piece)).await?;
                    self.last_filled = (field.kind != "select").then_some(selector).or(self.last_filled.take());
                    self.note(&outcome);
                }
                Ok::<_, Error>(())
            };
            match written.await {
                Ok(()) => self.say(format!("Filled the {part} into @{}.", field.reference)),
                Err(error) if error.code() == ErrorCode::NotFound => {
                    let message = format!("The list @{} has no option for the {part}", field.reference);
                    missing_option = missing_option.and(Err(Error::new(
                        ErrorCode::NotFound,
                        message,
                        "Ask the user which to choose",
                    )));
                }
                Err(error) => return Err(error),
            }
        }
        missing_option
    }

    async fn spellings(&self, part: Part, field: &Field) -> Result<Vec<Secret>> {
        if part == Part::Code {
            return Ok(vec![self.store.code(self.item).await?]);
        }
        plan::value_for(self.item, part, field).ok_or_else(|| lacks(self.item, part))
    }

    async fn press_enter(&mut self) -> Result<()> {
        // A form may submit itself once its last box is filled.
        let Some(field) = self.last_filled.take() else { return Ok(()) };
        match self.browser().run(Press::new("Enter".parse()?).selector(Some(field))).await {
            Err(error) if error.code() == ErrorCode::StaleRef => self.say("The form had already moved on.".to_owned()),
            pressed => {
                let outcome = pressed?;
                self.say("Pressed Enter.".to_owned());
                self.note(&outcome);
            }
        }
        Ok(())
    }

    async fn look(&mut self, selector: Option<Selector>) -> Result<Fields> {
        self.look_with(FindFields::new().selector(selector)).await
    }

    async fn look_with(&mut self, find: FindFields) -> Result<Fields> {
        let outcome = self.browser().run(find).await?;
        self.browser = outcome.tab.iter().fold(self.browser.clone(), |browser, tab| browser.tab(tab.clone()));
        self.note(&outcome);
        Ok(outcome.value)
    }

    /// Any site can show a payment service's frame, so a card or an address needs the page around it listed too.
    fn forbidden_origin(&self, page: &Fields, field: &Field) -> Option<Option<Origin>> {
        let around = (self.item.summary.kind != Kind::Login).then_some(&page.origin);
        let is_listed =
            |origin: &&Option<Origin>| origin.as_ref().is_some_and(|origin| self.item.summary.origins.contains(origin));
        [&field.origin].into_iter().chain(around).find(|origin| !is_listed(origin)).cloned()
    }

    fn refuse(&self, origin: Option<Origin>) -> Error {
        let listed: Vec<_> = self.item.summary.origins.iter().take(10).map(Origin::as_str).collect();
        let message = format!("This item is only for {}, and the fields are on another origin", listed.join(" and "));
        let Summary { origins, .. } = &self.item.summary;
        let hint = match origin.as_ref().and_then(|origin| Some((origin, Likeness::among(origins, origin)?))) {
            Some((origin, Likeness::SameSite)) => format!(
                "It differs only by `www.` or by being https, and origins must match exactly. The user can {}",
                self.store.how_to_add_origin(&self.item.summary, origin)
            ),
            Some((_, Likeness::Unencrypted)) => "This page is not encrypted. Open the site with https://".to_owned(),
            None => {
                "Do not enter anything there. If that site is the right one, the user can add its origin to the item"
                    .to_owned()
            }
        };
        Error::new(ErrorCode::Blocked, message, hint)
            .with_page_text(origin.as_ref().map_or("(no origin)", Origin::as_str))
    }

    fn browser(&self) -> Browser {
        let left = self.deadline.saturating_duration_since(Instant::now());
        self.browser.with_timeout(left).with_options(self.browser.options())
    }

    fn say(&mut self, line: String) {
        self.report = std::mem::take(&mut self.report).say(line);
    }

    fn note<T>(&mut self, outcome: &Outcome<T>) {
        if outcome.effects.iter().any(|effect| matches!(effect, Effect::Navigated(_))) {
            self.last_filled = None;
        }
        self.report = with_effects(std::mem::take(&mut self.report), outcome);
    }
}

fn held_by<'a>(item: &Item, mut plan: Plan<'a>) -> Plan<'a> {
    plan.retain(|(part, _)| item.get(*part).is_some());
    plan
}

pub(crate) fn lacks(item: &Item, part: Part) -> Error {
    let message = format!("The {} `{}` has no {part}", item.summary.kind, item.summary.handle);
    Error::new(ErrorCode::NotFound, message, "Use another item, or ask the user to add it")
}
