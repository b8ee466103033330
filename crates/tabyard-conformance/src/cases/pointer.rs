//! Clicking, hovering, dragging and scrolling.

use tabyard_core::action::{
    Aim, Click, Drag, DragTarget, Modifier, MouseButton, MouseStep, OperateMouse, Scroll, ScrollMotion,
};
use tabyard_core::outcome::Point;
use tabyard_core::{Effect, ErrorCode};

use crate::trial::{Checked, Trial, demand, fails_with, same};

cases! {
    click_reaches_its_element_once_as_real_input: [Click];
    click_ticks_a_box_and_says_so: [Click];
    click_refuses_what_is_missing_ambiguous_or_disabled: [Click];
    click_refuses_what_is_covered: [Click] with Layout;
    click_lands_on_a_point: [Click] with Points;
    click_takes_a_button_a_count_and_modifiers: [Click] with ClickOptions;
    hover_moves_the_pointer_onto_its_element: [Hover];
    drag_drops_on_its_target: [Drag];
    drag_goes_by_a_distance_or_to_a_point: [Drag];
    mouse_follows_a_path_within_an_element_and_turns_its_wheel: [OperateMouse];
    scroll_moves_the_page_and_says_how_far: [Scroll];
}

fn click(selector: &str) -> Checked<Click> {
    Ok(Click::new(Aim::Element(selector.parse()?)))
}

async fn click_reaches_its_element_once_as_real_input(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<script>let clicks = 0</script><button id='report' onclick=\"tell('clicks: ' + clicks)\">Report</button>
            <p style='margin-top: 3000px'><button onclick='clicks += event.isTrusted'>Far below</button></p>",
        )
        .await?;
    trial.browser.click("text=Far below").await?;
    trial.browser.click("#report").await?;
    trial.told("clicks: 1").await
}

async fn click_ticks_a_box_and_says_so(trial: &Trial<'_>) -> Checked {
    trial.open("<input type='checkbox' onchange=\"tell('checked: ' + this.checked)\">").await?;
    let effects = trial.browser.click("input").await?;
    trial.told("checked: true").await?;
    same("the list of effects", effects, [Effect::Checked(true)])
}

async fn click_refuses_what_is_missing_ambiguous_or_disabled(trial: &Trial<'_>) -> Checked {
    trial.open("<button>One</button><button id='off' disabled>Two</button>").await?;
    fails_with(ErrorCode::Ambiguous, trial.browser.click("button").await)?;
    fails_with(ErrorCode::InvalidArgument, trial.browser.click("button[[").await)?;
    same("the error for a missing element", trial.obstacle(click("#none")?).await?, ErrorCode::NotFound)?;
    same("the error for a disabled one", trial.obstacle(click("#off")?).await?, ErrorCode::NotActionable)
}

async fn click_refuses_what_is_covered(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<body onclick=\"tell('clicked')\"><button>Under</button><div style='position: fixed; inset: 0'>Over</div>",
        )
        .await?;
    same("the error", trial.obstacle(click("button")?).await?, ErrorCode::NotActionable)?;
    same("the number of clicks", trial.times_told("clicked"), 0)
}

async fn click_lands_on_a_point(trial: &Trial<'_>) -> Checked {
    trial.open("<script>onclick = (event) => tell(event.clientX + ',' + event.clientY)</script>").await?;
    trial.run(Click::new(Aim::Point(Point::new(120.0, 45.0)))).await?;
    trial.told("120,45").await
}

async fn click_takes_a_button_a_count_and_modifiers(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<button ondblclick=\"tell('double')\" oncontextmenu=\"tell('menu'); return false\"
            onclick=\"tell('shift: ' + event.shiftKey)\">It</button>",
        )
        .await?;
    for (click, fact) in [
        (click("button")?.count(2), "double"),
        (click("button")?.button(MouseButton::Right), "menu"),
        (click("button")?.modifiers(vec![Modifier::Shift]), "shift: true"),
    ] {
        trial.run(click).await?;
        trial.told(fact).await?;
    }
    Ok(())
}

async fn hover_moves_the_pointer_onto_its_element(trial: &Trial<'_>) -> Checked {
    trial.open("<p style='margin: 300px' onmouseover=\"tell('trusted: ' + event.isTrusted)\">Menu</p>").await?;
    trial.browser.hover("p").await?;
    trial.told("trusted: true").await
}

async fn drag_drops_on_its_target(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<p id='card' draggable='true' ondragstart=\"event.dataTransfer.setData('text', 'card')\">Card</p>
            <p id='lane' style='padding: 50px' ondragover='return false'
            ondrop=\"tell('dropped ' + event.dataTransfer.getData('text')); return false\">Lane</p>",
        )
        .await?;
    trial.browser.drag("#card", "#lane").await?;
    trial.told("dropped card").await
}

/// Its middle is at 200,150.
const PAD: &str = "<div style='position: fixed; left: 100px; top: 100px; width: 200px; height: 100px'>Pad</div><script>
    let start;
    onmousedown = (event) => { start = event.x + ',' + event.y; return false; };
    onmouseup = (event) => tell(start + ' to ' + event.x + ',' + event.y);
    onwheel = (event) => tell('wheel ' + Math.sign(event.deltaY) + ' at ' + event.x + ',' + event.y);
    </script>";

async fn drag_goes_by_a_distance_or_to_a_point(trial: &Trial<'_>) -> Checked {
    trial.open(PAD).await?;
    trial.run(Drag::new("div".parse()?, DragTarget::By(Point::new(40.0, -30.0)))).await?;
    trial.told("200,150 to 240,120").await?;
    trial.run(Drag::new("div".parse()?, DragTarget::Within("div".parse()?, Point::new(10.0, 20.0)))).await?;
    trial.told("200,150 to 110,120").await
}

async fn mouse_follows_a_path_within_an_element_and_turns_its_wheel(trial: &Trial<'_>) -> Checked {
    trial.open(PAD).await?;
    let path = OperateMouse::new(MouseStep::Path(vec![Point::new(50.0, 60.0)])).at(Some(Point::new(5.0, 6.0)));
    same("the pointer", trial.run(path.within(Some("div".parse()?))).await?.value, Point::new(150.0, 160.0))?;
    trial.told("105,106 to 150,160").await?;
    trial.run(OperateMouse::new(MouseStep::Wheel(Point::new(0.0, -100.0)))).await?;
    trial.told("wheel -1 at 150,160").await
}

async fn scroll_moves_the_page_and_says_how_far(trial: &Trial<'_>) -> Checked {
    let script = "<script>let scrollY = 0; when(() => pageYOffset === 300, 'at 300')</script>";
    trial.open(&format!("<p style='height: 5000px'>Long</p>{script}")).await?;
    let scrolled = trial.run(Scroll::new(ScrollMotion::By(Point::new(0.0, 300.0)))).await?.value;
    demand!(scrolled.moved == Point::new(0.0, 300.0), "it reports {scrolled:?}");
    trial.told("at 300").await
}
