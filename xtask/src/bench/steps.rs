//! One product's round. Each step is checked, in the page or at the server.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use super::client::Client;
use super::product::{Deed, Product};
use super::shop::{FIELDS, Shop};
use super::timed;

pub(super) const REPEATS: usize = 10;
const MOST_LOOKS: usize = 200;
/// A browser is busy with itself for a while after it has started.
pub(super) const WARM_UP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    ColdStart,
    Navigate,
    Snapshot,
    Click,
    Fill,
    Evaluate,
    Screenshot,
    Order,
    OpenAndFind,
    ClickAndSee,
    SeeAfterRequest,
    SeeOnRows,
    Rows,
    RowsSize,
    ToolList,
    Memory,
}

impl Step {
    /// Each with its name, and the most that tabyard's figure may be of the best peer's.
    pub(super) const TARGETS: [(Self, &str, f64); 16] = [
        (Self::ColdStart, "cold start to first snapshot (ms)", 0.7),
        (Self::Navigate, "navigate (ms)", 1.0),
        (Self::Snapshot, "snapshot of a form (ms)", 0.4),
        (Self::Click, "click (ms)", 0.55),
        (Self::Fill, "fill (ms)", 0.5),
        (Self::Evaluate, "evaluate (ms)", 0.35),
        (Self::Screenshot, "screenshot (ms)", 1.1),
        (Self::Order, "a whole order, 11 calls (ms)", 0.55),
        (Self::OpenAndFind, "open a page and get a ref (ms)", 0.7),
        (Self::ClickAndSee, "click and see the result (ms)", 0.2),
        (Self::SeeAfterRequest, "the same after a 200 ms request (ms)", 0.95),
        (Self::SeeOnRows, "the same on 2,000 rows (ms)", 0.03),
        (Self::Rows, "snapshot of 2,000 rows (ms)", 0.2),
        (Self::RowsSize, "that snapshot's size (KiB)", 0.8),
        (Self::ToolList, "tool list (KiB)", 0.8),
        (Self::Memory, "own memory (MiB)", 0.15),
    ];
}

struct Round<'a> {
    product: Product,
    client: Client,
    record: &'a mut dyn FnMut(Step, f64),
}

pub(super) fn round(command: Command, product: Product, shop: &Shop, record: &mut dyn FnMut(Step, f64)) -> Result<()> {
    let (client, took) = timed(|| {
        let mut client = Client::start(command)?;
        product.perform(&mut client, Deed::Open(&shop.url))?;
        ensure!(product.perform(&mut client, Deed::Snapshot)?.contains("Send order"), "the first snapshot is empty");
        Ok(client)
    })?;
    record(Step::ColdStart, took);
    std::thread::sleep(WARM_UP);

    let mut round = Round { product, client, record };
    round.single_steps(shop)?;
    round.time(Step::Order, 2, |round, _| round.order(shop))?;
    round.large_page(shop)?;
    round.steps_with_results(shop)?;
    let tools = round.client.request("tools/list", json!({}))?;
    (round.record)(Step::ToolList, tools["tools"].to_string().len() as f64 / 1024.0);
    (round.record)(Step::Memory, round.client.memory().0);
    Ok(())
}

impl Round<'_> {
    fn perform(&mut self, deed: Deed<'_>) -> Result<String> {
        self.product.perform(&mut self.client, deed)
    }

    /// Gives the last reply.
    fn time(&mut self, step: Step, times: usize, work: impl Fn(&mut Self, usize) -> Result<String>) -> Result<String> {
        (1..=times).try_fold(String::new(), |_, turn| {
            let (reply, took) = timed(|| work(self, turn))?;
            (self.record)(step, took);
            Ok(reply)
        })
    }

    fn single_steps(&mut self, shop: &Shop) -> Result<()> {
        self.time(Step::Navigate, REPEATS, |round, turn| round.perform(Deed::Open(&format!("{}/?{turn}", shop.url))))?;
        let query = self.perform(Deed::Evaluate("`(${location.search})`"))?;
        ensure!(query.contains(&format!("(?{REPEATS})")), "the tab is elsewhere: {query}");
        let page = self.time(Step::Snapshot, REPEATS, |round, _| round.perform(Deed::Snapshot))?;
        let (button, town) =
            (self.product.find(&page, "button", "One more")?, self.product.find(&page, "textbox", "Town")?);
        self.time(Step::Click, REPEATS, |round, _| round.perform(Deed::Click(button)))?;
        self.time(Step::Fill, REPEATS, |round, turn| round.perform(Deed::Fill(town, &format!("Town{turn}"))))?;
        let state = self.perform(Deed::Evaluate("`(${amount.textContent} ${document.forms[0].Town.value})`"))?;
        ensure!(state.contains(&format!("({REPEATS} Town{REPEATS})")), "clicks or text were lost: {state}");
        let product = self.time(Step::Evaluate, REPEATS, |round, _| round.perform(Deed::Evaluate("123 * 456")))?;
        ensure!(product.contains("56088"), "wrong result: {product}");
        self.time(Step::Screenshot, 3, |round, _| round.perform(Deed::Screenshot))?;
        ensure!(self.client.has_given_a_picture, "the screenshot's reply holds no PNG");
        Ok(())
    }

    fn order(&mut self, shop: &Shop) -> Result<String> {
        shop.orders.try_iter().for_each(drop);
        self.perform(Deed::Open(&shop.url))?;
        let (product, page) = (self.product, self.perform(Deed::Snapshot)?);
        for (name, text) in FIELDS {
            self.perform(Deed::Fill(product.find(&page, "textbox", name)?, text))?;
        }
        self.perform(Deed::Select(product.find(&page, "combobox", "Post")?, "Fast"))?;
        self.perform(Deed::Click(product.find(&page, "checkbox", "Wrap it")?))?;
        self.perform(Deed::Click(product.find(&page, "button", "Send order")?))?;
        // A product that returns before the next page has come pays for looking again.
        let is_thanked = (0..20).any(|_| self.perform(Deed::Snapshot).is_ok_and(|page| page.contains("Thank you")));
        let wanted = FIELDS.map(|(name, text)| format!("{name}={text}&")).concat() + "Post=Fast&Gift=on";
        ensure!(is_thanked && shop.orders.try_iter().eq([wanted]), "the order did not arrive as it was given");
        Ok(page)
    }

    /// A product whose reply lacks the result pays for the snapshots that it takes to find it.
    fn steps_with_results(&mut self, shop: &Shop) -> Result<()> {
        let product = self.product;
        self.time(Step::OpenAndFind, REPEATS, |round, turn| {
            let reply = round.perform(Deed::Open(&format!("{}/?{turn}", shop.url)))?;
            round.look_until(reply, |page| product.find(page, "button", "One more").is_ok())
        })?;
        for (step, query, button, times) in [
            (Step::ClickAndSee, "", "Count now", REPEATS),
            (Step::SeeAfterRequest, "", "Count later", 3),
            (Step::SeeOnRows, "?2000", "Count now", 2),
        ] {
            self.perform(Deed::Open(&format!("{}/counter{query}", shop.url)))?;
            let page = self.perform(Deed::Snapshot)?;
            let button = product.find(&page, "button", button)?;
            self.time(step, times, |round, turn| {
                let reply = round.perform(Deed::Click(button))?;
                round.look_until(reply, |page| page.contains(&format!("Counted to {turn}.")))
            })?;
        }
        Ok(())
    }

    fn look_until(&mut self, mut reply: String, has_result: impl Fn(&str) -> bool) -> Result<String> {
        for _ in 0..MOST_LOOKS {
            if has_result(&reply) {
                return Ok(reply);
            }
            reply = self.perform(Deed::Snapshot)?;
        }
        anyhow::bail!("the result never showed: {reply}")
    }

    fn large_page(&mut self, shop: &Shop) -> Result<()> {
        for load in 0..2 {
            self.perform(Deed::Open(&format!("{}/stock?2000&{load}", shop.url)))?;
            let page = self.time(Step::Rows, 1, |round, _| round.perform(Deed::Snapshot))?;
            self.product.find(&page, "button", "Take 2000")?;
            ensure!(page.contains("garden 6000"), "the snapshot lacks text");
            (self.record)(Step::RowsSize, page.len() as f64 / 1024.0);
        }
        Ok(())
    }
}
