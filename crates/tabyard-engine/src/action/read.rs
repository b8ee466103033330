//! Snapshots and content, joined across frames.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tabyard_core::Effect;
use tabyard_core::action::{ReadContent, TakeSnapshot};
use tabyard_core::outcome::{ChangeKind, Changes, Content, Snapshot};
use tabyard_core::policy::displayed_url;
use tabyard_page::{Call, ElementId, Outline, Piece};
use tokio::time::{Instant, timeout_at};

use super::ActionRun;
use crate::progress::Subject;
use crate::{Attempt, Document};

/// How long a snapshot waits for an application to draw its first content.
const DRAWING_PATIENCE: Duration = Duration::from_secs(3);
/// A page that is still empty after this long probably means to be.
const START_UP_TIME: Duration = Duration::from_secs(15);

impl ActionRun<'_> {
    pub(super) async fn snapshot(&self, options: &TakeSnapshot) -> Attempt<Snapshot> {
        let patience = Instant::now() + DRAWING_PATIENCE.min((self.deadline - Instant::now()) / 2);
        let patience = patience.min(self.tab.read(|status| status.page.since) + START_UP_TIME);
        let (mut outline, parsed) = loop {
            let (outline, parsed) = self.outline(options).await?;
            if !outline.is_drawing() || Instant::now() >= patience {
                break (outline, parsed);
            }
            let _ = timeout_at(patience, self.tab.top_document().call(Call::changed())).await;
        };
        let why_unread = if self.abilities.reaches_foreign_frames {
            "could not be read in time"
        } else {
            "are out of this provider's reach"
        };
        let messages = outline.take_messages();
        if !messages.is_empty() {
            self.tab.report([Effect::Changed(Changes::new(ChangeKind::Unknown).messages(messages).into())]);
        }
        let mut snapshot = outline.render(options, why_unread, |document, id| document.ref_of(id));
        if !parsed {
            snapshot.notes.push("The page is still arriving.".to_owned());
        }
        // A part of a frame, or an error page, would otherwise give an address that is not the tab's.
        if options.selector.is_some() || self.tab.read(|status| status.page.unreachable.is_some()) {
            snapshot.url = self.tab.read(|status| displayed_url(&status.url));
        }
        Ok(snapshot)
    }

    /// The outline with its boxes in the tab's viewport, and whether the page was wholly parsed.
    pub(super) async fn outline(&self, options: &TakeSnapshot) -> Attempt<(Outline<Arc<Document>>, bool)> {
        self.progress
            .retry(Subject::or_page(options.selector.as_ref()), |_| async {
                let parsed = self.parsed().await?;
                let (document, scope) = self.scope(options.selector.as_ref()).await?;
                let mut outline = self.outline_of(document.clone(), scope, options).await?;
                for frame in document.frames() {
                    outline.transform(frame.document.call(Call::frame_transform(frame.id)).await?);
                }
                Ok((outline, parsed))
            })
            .await
    }

    fn outline_of<'a>(
        &'a self,
        document: Arc<Document>,
        scope: Option<ElementId>,
        options: &'a TakeSnapshot,
    ) -> BoxFuture<'a, Attempt<Outline<Arc<Document>>>> {
        Box::pin(async move {
            let own = self.once_revealed(&document, || document.call(Call::snapshot(scope, options))).await?;
            let frames = own.frames();
            let inner = self.in_frames(&document, &frames, |frame| self.outline_of(frame, None, options)).await;
            let inner = frames.into_iter().zip(inner).filter_map(|(frame, outline)| Some((frame, outline?)));
            Ok(Outline::join(&document, own, inner.collect()))
        })
    }

    pub(super) async fn content(&self, options: &ReadContent) -> Attempt<Content> {
        self.progress
            .retry(Subject::or_page(options.selector.as_ref()), |_| async {
                if options.pdf
                    && let Some(file) = self.opened_pdf(options.selector.as_ref()).await?
                {
                    let url = self.tab.read(|status| displayed_url(&status.url));
                    return Ok(Content::new(url, file.name.clone()).pdf(Some(file)));
                }
                self.parsed().await?;
                let (document, scope) = self.scope(options.selector.as_ref()).await?;
                let title = self.tab.top_document().call(Call::about()).await?.title;
                let mut content = Content::new(self.tab.read(|status| displayed_url(&status.url)), title);
                if options.markdown {
                    content.markdown = Some(self.markdown_of(document.clone(), scope, options.urls).await?);
                } else {
                    self.reveal(&document).await?;
                }
                if options.html {
                    content.html = Some(document.call(Call::html(scope)).await?);
                }
                Ok(content)
            })
            .await
    }

    fn markdown_of(
        &self,
        document: Arc<Document>,
        scope: Option<ElementId>,
        urls: bool,
    ) -> BoxFuture<'_, Attempt<String>> {
        Box::pin(async move {
            self.reveal(&document).await?;
            let pieces = document.call(if urls { Call::markdown(scope) } else { Call::brief_markdown(scope) }).await?;
            let frames: Vec<_> = pieces.iter().filter_map(Piece::frame).collect();
            let mut inner =
                self.in_frames(&document, &frames, |frame| self.markdown_of(frame, None, urls)).await.into_iter();
            let text = |piece| match piece {
                Piece::Text(text) => text,
                Piece::Frame(_) => {
                    inner.next().flatten().unwrap_or_else(|| "(a frame that could not be read)".to_owned())
                }
            };
            Ok(pieces.into_iter().map(text).collect())
        })
    }
}
