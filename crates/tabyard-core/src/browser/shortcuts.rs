//! The common actions with their default options. [`Browser::run`] takes the rest.

use serde_json::Value;

use crate::action::{
    Aim, AnswerDialog, Click, Drag, Evaluate, Hover, ListTabs, Navigate, Press, ReadContent, Screenshot, SelectOption,
    TakeSnapshot, Traverse, Type, WaitFor,
};
use crate::outcome::{Image, Page, Snapshot, Tab};
use crate::policy::parse_url;
use crate::{Browser, Effect, Result};

impl Browser {
    /// Loads a page and waits until it is usable. A bare `example.com` or `localhost:3000` works.
    pub async fn navigate(&self, url: &str) -> Result<Page> {
        Ok(self.run(Navigate::new(parse_url(url)?)).await?.value)
    }

    /// Goes back one page.
    pub async fn back(&self) -> Result<Page> {
        Ok(self.run(Traverse::new()).await?.value)
    }

    /// Lists this session's tabs.
    pub async fn tabs(&self) -> Result<Vec<Tab>> {
        Ok(self.run(ListTabs::new()).await?.value)
    }

    /// Outlines the page, with a ref for whatever can be acted on.
    pub async fn snapshot(&self) -> Result<Snapshot> {
        Ok(self.run(TakeSnapshot::new()).await?.value)
    }

    /// Reads the page as Markdown.
    pub async fn markdown(&self) -> Result<String> {
        Ok(self.run(ReadContent::new()).await?.value.markdown.unwrap_or_default())
    }

    /// Clicks an element. See [`Selector`](crate::Selector) for how to name one.
    pub async fn click(&self, selector: &str) -> Result<Vec<Effect>> {
        Ok(self.run(Click::new(Aim::Element(selector.parse()?))).await?.effects)
    }

    /// Replaces a field's text.
    pub async fn fill(&self, selector: &str, text: &str) -> Result<Vec<Effect>> {
        Ok(self.run(Type::new(text.into()).selector(Some(selector.parse()?))).await?.effects)
    }

    /// Presses a key or chord, such as `Enter` or `Control+a`.
    pub async fn press(&self, chord: &str) -> Result<Vec<Effect>> {
        Ok(self.run(Press::new(chord.parse()?)).await?.effects)
    }

    /// Moves the pointer onto an element.
    pub async fn hover(&self, selector: &str) -> Result<Vec<Effect>> {
        Ok(self.run(Hover::new(selector.parse()?)).await?.effects)
    }

    /// Drags one element onto another.
    pub async fn drag(&self, from: &str, to: &str) -> Result<Vec<Effect>> {
        Ok(self.run(Drag::new(from.parse()?, to.parse()?)).await?.effects)
    }

    /// Chooses an option by its label or value.
    pub async fn select(&self, selector: &str, option: &str) -> Result<Vec<Effect>> {
        Ok(self.perform(SelectOption::new(selector.parse()?, vec![option.to_owned()]).into()).await?.effects)
    }

    /// Waits until an element is visible.
    pub async fn wait_for(&self, selector: &str) -> Result<()> {
        self.run(WaitFor::new(selector.parse()?)).await.map(drop)
    }

    /// Accepts or dismisses the open dialog.
    pub async fn answer_dialog(&self, accept: bool) -> Result<Vec<Effect>> {
        Ok(self.run(AnswerDialog::new(accept)).await?.effects)
    }

    /// Runs JavaScript in the page and gives its value.
    pub async fn evaluate(&self, expression: &str) -> Result<Value> {
        Ok(self.run(Evaluate::new(expression.to_owned())).await?.value)
    }

    /// Takes a PNG of the viewport.
    pub async fn screenshot(&self) -> Result<Image> {
        Ok(self.run(Screenshot::new()).await?.value)
    }
}
