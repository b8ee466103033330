//! Getting text into a field that is ready for it, and finding out what the field then holds.

use std::time::Duration;

use tabyard_core::Effect;
use tabyard_core::action::Type;

use crate::{ActionProgress, Call, Hands, Reason, TypingMethod};

/// How often an editor is read before its text counts as final, since some take a paste in steps.
const READINGS: usize = 3;
const LONGEST_QUOTE: usize = 500;

impl ActionProgress {
    /// Sends the text in the way that [`Call::begin_typing`] has named. Gives what there is to say of it.
    pub async fn fill<H: Hands>(
        &self,
        hands: &H,
        method: TypingMethod,
        typing: &Type,
    ) -> Result<Option<Effect>, H::Setback> {
        self.deliver();
        let ending = match method {
            TypingMethod::Code => {
                let written = write_code(hands, typing).await;
                // The library takes what has changed up to here for the text's own effect.
                return hands.verify(Call::reaction()).await.and(written);
            }
            TypingMethod::Assigned => hands.verify(Call::assign_value()).await.map(|_| Call::end_typing())?,
            TypingMethod::Sections(count) => {
                for at in 0..count {
                    let keys = hands.call(Call::enter_section(at)).await?;
                    hands.enter(&Type::new(keys.into()).key_by_key(Some(Duration::ZERO))).await?;
                }
                Call::end_sections()
            }
            TypingMethod::Input | TypingMethod::Editor => {
                if method == TypingMethod::Editor && typing.clear {
                    select_all(hands).await?;
                }
                hands.enter(typing).await.map(|()| Call::end_typing())?
            }
        };
        Ok(hands.verify(ending).await?.flatten().map(Effect::ValueAltered))
    }
}

/// An editor with a model of its own follows the shortcut, not the document's selection.
async fn select_all<H: Hands>(hands: &H) -> Result<(), H::Setback> {
    hands.strike(&"ControlOrMeta+a".parse()?).await
}

async fn write_code<H: Hands>(hands: &H, typing: &Type) -> Result<Option<Effect>, H::Setback> {
    let (text, to_the_end) = (typing.text.expose(), "ArrowRight".parse()?);
    let get_ready = async || {
        let held = read_code(hands).await?;
        if !typing.clear {
            hands.strike(&to_the_end).await?;
        }
        Ok::<_, H::Setback>(held)
    };
    let before = get_ready().await?;
    let needs_keys = if text.is_empty() || typing.key_by_key.is_some() {
        true
    } else {
        // An editor may take a paste without saying so.
        !hands.call(Call::paste_code(text)).await? && get_ready().await? == before
    };
    if needs_keys {
        hands.enter(typing).await?;
    }
    let kept = before.as_deref().filter(|_| !typing.clear).unwrap_or_default();
    let (wanted, mut held) = (kept.to_owned() + &text.replace("\r\n", "\n"), None);
    for _ in 0..READINGS {
        // Selecting would cancel a paste that is still under way.
        hands.verify(Call::painted()).await?;
        held = read_code(hands).await?;
        hands.strike(&to_the_end).await?;
        if held.as_ref() == Some(&wanted) {
            return Ok(None);
        }
    }
    match held {
        None => Ok(Some(Effect::ValueUnknown)),
        held if held == before => Err(Reason::Rejected.into()),
        Some(held) => Ok(Some(Effect::ValueAltered(held.chars().take(LONGEST_QUOTE).collect()))),
    }
}

/// Leaves all of it selected.
async fn read_code<H: Hands>(hands: &H) -> Result<Option<String>, H::Setback> {
    select_all(hands).await?;
    Ok(hands.verify(Call::copy_code()).await?.flatten())
}
