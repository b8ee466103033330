//! What a person who looks on, or takes over, needs.

use tabyard_core::Effect;
use tabyard_core::action::{AnswerPicker, Glance, KeyboardInput, MouseButton, MouseEvent, UseKeyboard, UseMouse, View};
use tabyard_core::outcome::Point;
use tokio::time::Instant;

use crate::trial::{Checked, Trial, demand, same};

cases! {
    a_glance_shows_the_tab_and_no_secret: [Glance];
    the_mouse_presses_moves_and_turns_its_wheel: [UseMouse];
    a_persons_text_goes_to_the_caret: [UseKeyboard];
    a_list_that_a_person_opens_is_reported_and_answered: [UseMouse, AnswerPicker];
}

/// A page that has only just loaded may give no picture yet.
async fn view_with_a_picture(trial: &Trial<'_>) -> Checked<View> {
    let deadline = Instant::now() + trial.suite.patience;
    loop {
        let view = trial.run(Glance::new()).await?.value;
        if view.image.is_some() {
            return Ok(view);
        }
        demand!(Instant::now() < deadline, "no glance had a picture");
    }
}

async fn a_glance_shows_the_tab_and_no_secret(trial: &Trial<'_>) -> Checked {
    let view_of = async |secret: &str, plain: &str| {
        let field = format!("<input autocomplete='cc-number' value='{secret}'>");
        let page = format!("<title>Till</title>{field}<input value='{plain}'><iframe srcdoc=\"{field}\"></iframe>");
        trial.open(&page).await?;
        view_with_a_picture(trial).await
    };
    let first = view_of("", "a").await?;
    let shown: Vec<_> = first.tabs.iter().filter(|tab| tab.active).map(|tab| tab.title.as_str()).collect();
    same("the tab that is shown", shown, ["Till"])?;
    demand!(view_of("2020", "a").await?.image == first.image, "a picture changes with what sensitive fields hold");
    demand!(view_of("", "b").await?.image != first.image, "a picture does not show what an ordinary field holds");
    Ok(())
}

async fn the_mouse_presses_moves_and_turns_its_wheel(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<script>onmousedown = onmousemove = onmouseup = onwheel = event =>
                tell([event.type, event.clientX, event.buttons, event.deltaY].join(' ').trim())</script>",
        )
        .await?;
    let at = |event, x| UseMouse::new(event, Point::new(x, 20.0));
    for (mouse, fact) in [
        (at(MouseEvent::Down, 10.0), "mousedown 10 1"),
        (at(MouseEvent::Move, 30.0).button(Some(MouseButton::Left)), "mousemove 30 1"),
        (at(MouseEvent::Up, 30.0), "mouseup 30 0"),
        (at(MouseEvent::Wheel, 40.0).delta(Point::new(0.0, 120.0)), "wheel 40 0 120"),
    ] {
        trial.run(mouse).await?;
        trial.told(fact).await?;
    }
    Ok(())
}

async fn a_persons_text_goes_to_the_caret(trial: &Trial<'_>) -> Checked {
    trial.open("<input value='a old z' oninput='tell(value)' onfocus='setSelectionRange(2, 5)'>").await?;
    trial.browser.evaluate("document.querySelector('input').focus()").await?;
    for input in
        [KeyboardInput::Paste("new".into()), KeyboardInput::Text("新".into()), KeyboardInput::Chord("x".parse()?)]
    {
        trial.run(UseKeyboard::new(input)).await?;
    }
    trial.told("a new新x z").await
}

async fn a_list_that_a_person_opens_is_reported_and_answered(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<select style='width: 200px; height: 50px' onchange='tell(value)'><option>Austria<option>Canada</select>",
        )
        .await?;
    trial.run(UseMouse::new(MouseEvent::Down, Point::new(40.0, 30.0))).await?;
    let effects = trial.run(UseMouse::new(MouseEvent::Up, Point::new(40.0, 30.0))).await?.effects;
    let is_the_list = |effect: &Effect| matches!(effect, Effect::PickerOpened(picker) if picker.options.len() == 2);
    demand!(effects.iter().any(is_the_list), "the effects are {effects:?}");
    trial.run(AnswerPicker::new("1".to_owned())).await?;
    trial.told("Canada").await
}
