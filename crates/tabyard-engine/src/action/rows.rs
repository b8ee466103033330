//! Gathering the rows of a table or a list, as its page draws them.

use std::sync::Arc;
use std::time::Duration;

use tabyard_core::Selector;
use tabyard_core::action::{NextPage, ReadRows, Rows};
use tabyard_page::{Call, Reason, RowsWait};
use tokio::time::Instant;

use super::ActionRun;
use crate::document::Element;
use crate::matches::first_match;
use crate::progress::Subject;
use crate::{Attempt, Document};

/// Kept back from the deadline, so that what has been gathered is not lost.
const RETURN_TIME: Duration = Duration::from_secs(2);

impl ActionRun<'_> {
    pub(super) async fn read_rows(&self, ReadRows { selector, next, max_rows, .. }: &ReadRows) -> Attempt<Rows> {
        let (subject, limit) = (Subject::or_page(selector.as_ref()), self.deadline - RETURN_TIME);
        let document = self.progress.retry(subject, |_| self.begin_rows(selector.as_ref())).await?;
        let gather = async {
            let mut scrolled_at = Instant::now();
            loop {
                let wait = document.call(Call::more_rows(*max_rows, next.is_some())).await?;
                match wait.filter(|_| Instant::now() < limit) {
                    Some(RowsWait::Paint) => document.call(Call::painted()).await?,
                    Some(RowsWait::Work) => {
                        let since = std::mem::replace(&mut scrolled_at, Instant::now());
                        self.let_rows_come(&document, since, limit).await?;
                    }
                    None => break,
                }
            }
            document.call(Call::end_rows()).await
        };
        let rows = gather.await.map_err(|fault| subject.explain(fault))?;
        let Some(next) = next else { return Ok(rows) };
        Ok(rows.next(self.next_page(next).await.map_err(|fault| Subject::Element(next).explain(fault))?))
    }

    async fn let_rows_come(&self, document: &Arc<Document>, scrolled_at: Instant, limit: Instant) -> Attempt<()> {
        self.follow_work(true).await;
        // Steady scrolling brings requests that look like a poll's, and those are not followed.
        let is_waiting = || self.tab.read(|status| status.has_open_script_request(scrolled_at));
        let limit = limit.min(self.work_limit());
        while is_waiting() && Instant::now() < limit {
            document.call(Call::changed()).await?;
        }
        // A watch follows only so many frames and timers.
        self.work.end();
        self.begin_work_watch().await;
        self.watch_work_in(document).await;
        Ok(())
    }

    async fn begin_rows(&self, selector: Option<&Selector>) -> Attempt<Arc<Document>> {
        self.parsed().await?;
        let (element, ambiguity) = match selector {
            None => (None, None),
            Some(selector) => match self.find(selector).await {
                Ok(element) => (Some(element), None),
                // It may name each item of the list.
                Err(fault)
                    if !fault.is_for(Reason::Missing)
                        && let Ok(Some(first)) = self.first_of(selector).await =>
                {
                    (Some(first), Some(fault))
                }
                Err(fault) => return Err(fault),
            },
        };
        let document = element.as_ref().map_or_else(|| self.tab.top_document(), |element| element.document.clone());
        self.reveal(&document).await?;
        let css = if let Some(Selector::Css(css)) = selector { Some(css.as_str()) } else { None };
        let begun = document.call(Call::begin_rows(element.map(|element| element.id), ambiguity.is_some(), css)).await;
        begun.map(|()| document).map_err(|fault| ambiguity.unwrap_or(fault))
    }

    /// A page often has the same pager above and below its rows.
    async fn next_page(&self, selector: &Selector) -> Attempt<Option<NextPage>> {
        let Some(Element { document, id }) = self.first_of(selector).await? else { return Ok(None) };
        let words = match selector {
            Selector::Text(words) | Selector::Role { name: Some(words), .. } => Some(words.as_str()),
            _ => None,
        };
        let control = document.call(Call::next_page_of(id, words)).await?;
        Ok(control.map(|(id, name)| NextPage::new(document.ref_of(id), name)))
    }

    async fn first_of(&self, selector: &Selector) -> Attempt<Option<Element>> {
        match selector {
            Selector::Ref(_) => self.find(selector).await.map(Some),
            _ => Ok(first_match(&self.search(self.tab.top_document(), selector).await?)),
        }
    }
}
