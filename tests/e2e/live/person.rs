//! A person at the view's page, in a browser of their own.

use serde_json::{Value, json};
use tabyard::action::SendCdp;
use tabyard::live::LiveView;

use super::view_of;
use crate::support::{Agent, eventually};

pub(super) struct Person(pub(super) Agent);

impl Person {
    pub(super) async fn at(url: &str) -> Self {
        Self(Agent::light().await).opening(url).await
    }

    /// One who has taken control of the agent's session.
    pub(super) async fn in_control_of(agent: &Agent) -> (Self, LiveView) {
        let (view, url) = view_of(&agent.tools).await;
        let person = Self::at(&url).await;
        person.take_control().await;
        (person, view)
    }

    pub(super) async fn opening(self, url: &str) -> Self {
        self.0.unobserved("navigate", json!({ "url": url.trim() })).await;
        self
    }

    pub(super) async fn take_control(&self) {
        self.sees("canvas[data-drawn]").await;
        self.click("#take").await;
        if self.0.js("document.querySelector('#confirm').open").await == true {
            self.click("text=Pause and take over").await;
        }
        self.sees("text=You have control").await;
    }

    pub(super) async fn sees(&self, selector: &str) {
        self.0.unobserved("wait_for_selector", json!({ "selector": selector, "timeoutMs": 60_000 })).await;
    }

    pub(super) async fn until(&self, expression: &str) {
        eventually(expression, async || self.0.js(expression).await == true).await;
    }

    pub(super) async fn click(&self, selector: &str) {
        self.0.unobserved("click", json!({ "selector": selector })).await;
    }

    /// Where this point of the watched page is on the person's screen.
    pub(super) async fn place_of(&self, x: u32, y: u32) -> Value {
        let place = format!("({{ x: box.x + box.width * {x} / 1280, y: box.y + box.height * {y} / 720 }})");
        self.0.js(&format!("((box) => {place})(document.querySelector('canvas').getBoundingClientRect())")).await
    }

    pub(super) async fn click_at(&self, x: u32, y: u32) {
        self.0.unobserved("click", self.place_of(x, y).await).await;
    }

    /// Keys with spaces between them.
    pub(super) async fn press(&self, keys: &str) {
        for key in keys.split(' ') {
            self.0.unobserved("press", json!({ "key": key })).await;
        }
    }

    /// For input that no tool gives, such as fingers and an input method.
    pub(super) async fn send(&self, method: &str, params: Value) {
        let command = SendCdp::new(method.to_owned()).params(params.as_object().unwrap().clone());
        self.0.browser.run(command).await.unwrap();
    }
}
