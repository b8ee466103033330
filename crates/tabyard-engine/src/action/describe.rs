//! Describing what an action finds, and finding what a description may mean.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use tabyard_core::action::{Candidates, ElementReading, FindCandidates, Glance, Target};
use tabyard_core::internal::lock;
use tabyard_core::outcome::{Image, Point};
use tabyard_core::policy::displayed_url;
use tabyard_core::{Describe, Effect, Selector};
use tabyard_page::{Area, Call};
use tokio::time::timeout;

use super::ActionRun;
use crate::document::Element;
use crate::matches::{Presence, count_shown};
use crate::progress::Subject;
use crate::{Attempt, Document};

/// An action goes without a description or a picture that takes longer.
const PATIENCE: Duration = Duration::from_secs(2);

/// A description that has been asked for.
pub(super) struct Describing {
    selector: Option<Selector>,
    element: Element,
    answer: BoxFuture<'static, Option<Target>>,
    picture: Option<(Image, [Point; 2])>,
}

impl ActionRun<'_> {
    /// Asks for the element's description. The action does not wait for it, since a page answers calls in their order.
    pub(super) async fn note_target(&self, selector: Option<&Selector>, element: &Element) {
        let is_same = |other: &Element| (other.document.id, other.id) == (element.document.id, element.id);
        let is_noted = |noted: &Describing| {
            noted.selector.as_ref() == selector && (is_same(&noted.element) || self.progress.has_delivered())
        };
        if self.options.describe == Describe::Off || lock(&self.targets).iter().any(is_noted) {
            return;
        }
        let call = Call::describe(element.id, !matches!(selector, Some(Selector::Ref(_)) | None));
        let document = element.document.clone();
        let mut asking = async move { document.call(call).await.ok() }.boxed();
        let answer = match (&mut asking).now_or_never() {
            Some(answer) => ready(answer).boxed(),
            // Its calls are requests of their own, which could overtake one another.
            None if self.abilities.is_polled => ready(asking.await).boxed(),
            None => tokio::spawn(asking).map(|answer| answer.ok().flatten()).boxed(),
        };
        let picture = if self.pictures_targets { self.picture_with(element).await } else { None };
        let mut targets = lock(&self.targets);
        targets.retain(|noted| noted.selector.as_ref() != selector);
        targets.push(Describing { selector: selector.cloned(), element: element.clone(), answer, picture });
    }

    async fn picture_with(&self, element: &Element) -> Option<(Image, [Point; 2])> {
        let take = async {
            let Area { x, y, width, height } = self.in_viewport(element, Call::part_in_view).await.ok()?;
            Some((
                self.captured_view(&Glance::new()).await.ok()??.image?,
                [Point::new(x, y), Point::new(x + width, y + height)],
            ))
        };
        timeout(PATIENCE, take).await.ok()?
    }

    pub(super) async fn target_effects(&self) -> Vec<Effect> {
        let (noted, mut effects) = (std::mem::take(&mut *lock(&self.targets)), Vec::new());
        for Describing { selector, element, answer, picture } in noted {
            if let Ok(Some(mut target)) = timeout(PATIENCE, answer).await {
                target.description.in_frame = element.document.owner.is_some();
                effects.push(Effect::Targeted(target.selector(selector).picture(picture).into()));
            }
        }
        effects
    }

    pub(super) async fn find_candidates(&self, find: &FindCandidates) -> Attempt<Candidates> {
        self.progress.retry(Subject::Page, |_| self.candidates_in(self.tab.top_document(), find)).await
    }

    fn candidates_in<'a>(
        &'a self,
        document: Arc<Document>,
        find: &'a FindCandidates,
    ) -> BoxFuture<'a, Attempt<Candidates>> {
        Box::pin(async move {
            if find.is_wide {
                self.reveal(&document).await?;
            }
            let own = document.call(Call::candidates(find)).await?;
            let mut elements = Vec::new();
            for (id, mut description) in own.elements {
                description.in_frame = document.owner.is_some();
                elements.push((document.ref_of(id), description));
            }
            let inner = self.in_frames(&document, &own.frames, |frame| self.candidates_in(frame, find)).await;
            elements.extend(inner.into_iter().flatten().flat_map(|inner| inner.elements));
            Ok(Candidates::new(elements, own.has_modal))
        })
    }

    pub(super) async fn read_element(&self, selector: Option<&Selector>) -> Attempt<ElementReading> {
        let read = |_| async {
            let count = match selector {
                None => 0,
                Some(selector @ Selector::Ref(_)) => usize::from(self.presence(selector).await? == Presence::Visible),
                Some(selector) => count_shown(&self.search(self.tab.top_document(), selector).await?),
            };
            let reading = match selector.filter(|_| count == 1) {
                Some(selector) => {
                    let Element { document, id } = self.locate(selector).await?;
                    document.call(Call::read_element(id)).await?
                }
                None => ElementReading::new(),
            };
            let url = self.tab.top_document().call(Call::about()).await?.url;
            Ok(reading.count(count).url(displayed_url(&url)))
        };
        self.progress.retry(Subject::or_page(selector), read).await
    }
}
