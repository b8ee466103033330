//! Snapshots and content, joined across frames.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;

use tabyard_core::action::{ReadContent, TakeSnapshot};
use tabyard_core::outcome::{Content, Snapshot};
use tabyard_core::policy::displayed_url;
use tabyard_page::{Call, ElementId, Outline, Piece, Subject};

use super::ActionRun;
use super::locate::readable;
use crate::fault::Step;
use crate::host::{Document, Stage};

/// A step that may take another of its own kind.
type Recursive<'a, T> = Pin<Box<dyn Future<Output = Step<T>> + Send + 'a>>;

impl ActionRun<'_> {
    pub(super) async fn snapshot(&self, options: &TakeSnapshot) -> Step<Snapshot> {
        self.progress
            .retry(Subject::or_page(options.selector.as_ref()), |_| async {
                let state = self.look().await?;
                let (document, scope) = self.scope(options.selector.as_ref()).await?;
                let mut outline = self.outline_of(document.clone(), scope, options).await?;
                for frame in document.frames() {
                    outline.transform(self.call(&frame.document, Call::frame_transform(frame.id)).await?);
                }
                let mut snapshot = outline
                    .render(options, "are out of this provider's reach", |document, id| self.ref_of(document, id));
                if document.owner.is_some() {
                    snapshot.url = displayed_url(&state.about.url);
                }
                if state.stage == Stage::Loading {
                    snapshot.notes.push("The page is still arriving.".to_owned());
                }
                Ok(snapshot)
            })
            .await
    }

    fn outline_of<'a>(
        &'a self,
        document: Arc<Document>,
        scope: Option<ElementId>,
        options: &'a TakeSnapshot,
    ) -> Recursive<'a, Outline<Arc<Document>>> {
        Box::pin(async move {
            let own = self.call(&document, Call::snapshot(scope, options)).await?;
            let mut frames = HashMap::new();
            for frame in own.frames() {
                if let Some(inner) = self.enter(&document.element(frame)).await?
                    && let Some(outline) = readable(self.outline_of(inner, None, options).await)?
                {
                    frames.insert(frame, outline);
                }
            }
            Ok(Outline::join(&document, own, frames))
        })
    }

    pub(super) async fn content(&self, options: &ReadContent) -> Step<Content> {
        self.progress
            .retry(Subject::or_page(options.selector.as_ref()), |_| async {
                let (document, scope) = self.scope(options.selector.as_ref()).await?;
                let markdown =
                    if options.markdown { Some(self.markdown_of(document.clone(), scope).await?) } else { None };
                let html = if options.html { Some(self.call(&document, Call::html(scope)).await?) } else { None };
                // Asked last, so that the policy checks no earlier address than the text's.
                let about = self.look().await?.about;
                Ok(Content::new(displayed_url(&about.url), about.title).markdown(markdown).html(html))
            })
            .await
    }

    fn markdown_of(&self, document: Arc<Document>, scope: Option<ElementId>) -> Recursive<'_, String> {
        Box::pin(async move {
            let mut markdown = String::new();
            for piece in self.call(&document, Call::markdown(scope)).await? {
                let text = match piece {
                    Piece::Text(text) => Some(text),
                    Piece::Frame(frame) => match self.enter(&document.element(frame)).await? {
                        Some(inner) => readable(self.markdown_of(inner, None).await)?,
                        None => None,
                    },
                };
                markdown.push_str(text.as_deref().unwrap_or("(a frame that could not be read)"));
            }
            Ok(markdown)
        })
    }
}
