//! Finding fields, and filling them with secrets.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tabyard_core::Error;
use tabyard_core::action::{Fields, FillSecret, FindFields, Secrecy};
use tabyard_page::{Call, Reason, add_frame, origin_of, require_origin};

use super::ActionRun;
use crate::document::Element;
use crate::progress::Subject;
use crate::{Attempt, Document, Fault};

impl ActionRun<'_> {
    pub(super) async fn find_fields(&self, find: &FindFields) -> Attempt<Fields> {
        if find.for_secret {
            self.end_scripts().await?;
        }
        let Some(selector) = &find.selector else {
            let fields = self.progress.retry(Subject::Page, |_| self.fields_within(self.tab.top_document())).await?;
            return Ok(fields.challenger(self.tab.read(|status| status.challenger.clone())));
        };
        self.on_element(selector, |Element { document, id }, _| async move {
            let mut found = document.call(Call::list_fields(Some(id))).await?.into_fields(|id| document.ref_of(id));
            found.origin = origin_of(&self.protocol.origin(self.tab.top_document().id).await?);
            Ok(found)
        })
        .await
    }

    fn fields_within(&self, document: Arc<Document>) -> BoxFuture<'_, Attempt<Fields>> {
        Box::pin(async move {
            let own = self.once_revealed(&document, || document.call(Call::list_fields(None))).await?;
            let (frames, seen): (Vec<_>, Vec<_>) = own.frames.iter().copied().unzip();
            let mut page = own.into_fields(|id| document.ref_of(id));
            let inner = self.in_frames(&document, &frames, |frame| self.fields_within(frame)).await;
            for (frame, is_seen) in inner.into_iter().zip(seen) {
                frame.into_iter().for_each(|frame| add_frame(&mut page, frame, is_seen));
            }
            Ok(page)
        })
    }

    /// Every call goes to the document whose origin was read, and fails once that has gone.
    pub(super) async fn fill_secret(&self, fill: &FillSecret) -> Attempt<()> {
        self.on_element(&fill.selector, |field, tries| async move {
            let origin = self.protocol.origin(field.document.id).await?;
            require_origin(fill, &origin).map_err(Fault::Refused)?;
            for frame in field.document.frames() {
                frame.document.call(Call::is_seen(frame.id)).await?.then_some(()).ok_or(Reason::Hidden)?;
            }
            self.aim(&field, true, tries).await?;
            let _no_script_meanwhile = self.tab.session.filling.write().await;
            if fill.secrecy != Secrecy::Plain
                && let Some(watcher) = self.watcher_of(&field.document, &origin).await?
            {
                return Err(Error::from(watcher).into());
            }
            if self.change(&field.document, Call::fill_secret(field.id, fill)).await? == Some(false) {
                return Err(Reason::NotKept.into());
            }
            self.let_page_react(&field.document).await
        })
        .await
    }
}
