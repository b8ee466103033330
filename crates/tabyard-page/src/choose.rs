//! Choosing among an ARIA control's options, which takes clicks.

use std::time::Duration;

use tabyard_core::action::{SelectOption, Type};
use tokio::time::Instant;

use crate::{ActionProgress, Call, ElementId, Hands, ListState, Reason, Setback, Subject};

/// How long a list gets to open before it is searched, which would hide an option that is named by its value.
const OPENING_PATIENCE: Duration = Duration::from_millis(500);
/// How long a control gets to bring up what has been typed into it.
const SEARCH_PATIENCE: Duration = Duration::from_secs(4);

impl ActionProgress {
    /// Clicks each option, after opening or searching the control if need be, and gives their labels.
    pub async fn choose_by_clicking<H: Hands>(
        &self,
        hands: &H,
        select: &SelectOption,
        control: ElementId,
    ) -> Result<Vec<String>, H::Setback> {
        let (subject, mut labels) = (Subject::Element(&select.selector), Vec::new());
        let was_open = hands.call(Call::list_state(control)).await.map_err(|gone| subject.explain(gone))?.is_open;
        for wanted in &select.options {
            labels.push(self.choose(hands, subject, control, wanted).await?);
        }
        // It would cover whatever is acted on next.
        if !was_open && matches!(hands.verify(Call::list_state(control)).await, Ok(Some(list)) if list.needs_escape) {
            hands.strike(&"Escape".parse()?).await?;
        }
        Ok(labels)
    }

    async fn choose<H: Hands>(
        &self,
        hands: &H,
        subject: Subject<'_>,
        control: ElementId,
        wanted: &str,
    ) -> Result<String, H::Setback> {
        let find = || hands.call(Call::find_option(control, wanted));
        if find().await.is_err_and(|setback| is_for(&setback, Reason::ListClosed)) {
            self.retry(subject, |tries| hands.click(control, tries)).await?;
        }
        if let Ok(ListState { search_text: Some(before), .. }) = hands.call(Call::list_state(control)).await {
            search(hands, control, wanted, &before).await.map_err(|setback| subject.explain(setback))?;
        }
        let pick = |tries| async move {
            let option = find().await?;
            // In a list of several choices, a second click would undo this one.
            if !(option.selected && option.toggles) {
                hands.click(option.id, tries).await?;
            }
            Ok::<_, H::Setback>(option.label)
        };
        let label = self.retry(subject, pick).await?;
        self.retry(subject, |_| hands.verify(Call::confirm_choice(control, &label))).await?;
        Ok(label)
    }
}

/// A long list draws only some of its options, and a server's has none until asked. If this one does not come
/// up, the control gets back the text that it had `before`.
async fn search<H: Hands>(hands: &H, control: ElementId, wanted: &str, before: &str) -> Result<(), H::Setback> {
    let absence_after = async |patience: Duration| {
        let limit = Instant::now() + patience;
        loop {
            match hands.call(Call::find_option(control, wanted)).await.err().filter(is_unlisted) {
                Some(_) if Instant::now() < limit => hands.call(Call::changed()).await?,
                absence => return Ok::<_, H::Setback>(absence),
            }
        }
    };
    let write = async |text: &str| {
        hands.call(Call::begin_typing(control, &Type::new(text.into()))).await?;
        hands.enter(&Type::new(text.into())).await
    };
    // This one lists what there is to choose from.
    let Some(absence) = absence_after(OPENING_PATIENCE).await? else { return Ok(()) };
    write(wanted).await?;
    if absence_after(SEARCH_PATIENCE).await?.is_none() {
        return Ok(());
    }
    write(before).await.and(Err(absence))
}

fn is_unlisted(setback: &impl Setback) -> bool {
    is_for(setback, Reason::ListClosed) || is_for(setback, Reason::NoSuchOption)
}

fn is_for(setback: &impl Setback, reason: Reason) -> bool {
    setback.as_refusal().is_some_and(|refusal| refusal.reason == reason)
}
