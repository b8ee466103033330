//! Finding fields, and filling them with secrets.

use tabyard_core::Error;
use tabyard_core::action::{Fields, FillSecret, FindFields, Secrecy};
use tabyard_page::{Call, Reason, Subject, add_frame, require_origin};

use super::ActionRun;
use super::locate::readable;
use crate::fault::{Fault, Step};
use crate::host::{self, Element, Operation};

impl ActionRun<'_> {
    pub(super) async fn find_fields(&self, find: &FindFields) -> Step<Fields> {
        let Some(selector) = &find.selector else {
            return self.progress.retry(Subject::Page, |_| self.all_fields()).await;
        };
        self.on_element(selector, |Element { document, id }, _| async move {
            Ok(self.call(&document, Call::list_fields(Some(id))).await?.into_fields(|id| self.ref_of(&document, id)))
        })
        .await
    }

    async fn all_fields(&self) -> Step<Fields> {
        let (mut page, mut unread) = (None, vec![(self.top().await?, true)]);
        while let Some((document, is_seen)) = unread.pop() {
            let read = self.call(&document, Call::list_fields(None)).await;
            let Some(own) = (if page.is_some() { readable(read)? } else { Some(read?) }) else { continue };
            for (frame, is_seen_within) in own.frames.iter().rev() {
                unread.extend(self.enter(&document.element(*frame)).await?.zip(Some(is_seen && *is_seen_within)));
            }
            let own = own.into_fields(|id| self.ref_of(&document, id));
            match &mut page {
                Some(page) => add_frame(page, own, is_seen),
                None => page = Some(own),
            }
        }
        Ok(page.ok_or(Reason::Gone)?)
    }

    /// The frames that can be reached here all have the page's origin.
    pub(super) async fn fill_secret(&self, fill: &FillSecret) -> Step<()> {
        self.on_element(&fill.selector, |Element { document, id }, tries| async move {
            let origin = host::origin(self.tab).await?;
            require_origin(fill, &origin).map_err(Fault::Refused)?;
            let alignment = tries.checked_sub(1).filter(|_| document.owner.is_some());
            let mut point = self.call(&document, Call::aim(id, true, alignment)).await?;
            for frame in document.frames() {
                self.call(&frame.document, Call::is_seen(frame.id)).await?.then_some(()).ok_or(Reason::Hidden)?;
                point = self.call(&frame.document, Call::aim_through(frame.id, point)).await?;
            }
            let _no_script_meanwhile = self.session.filling.write().await;
            if fill.secrecy != Secrecy::Plain
                && let Some(watcher) = self.watcher(&origin).await?
            {
                return Err(Error::from(watcher).into());
            }
            let write = Operation::from(Call::fill_secret(id, fill)).only_at(origin);
            match self.change(&document, write).await {
                // The page has taken the value and moved on.
                Err(Fault::Overtaken(_)) => Ok(()),
                is_kept => Ok(is_kept?.then_some(()).ok_or(Reason::NotKept)?),
            }
        })
        .await
    }
}
