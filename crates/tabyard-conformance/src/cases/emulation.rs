//! Another device and place.

use tabyard_core::action::{ColorScheme, Device, Emulate, Emulation, NetworkSpeed};

use crate::trial::{Checked, Trial};

cases! {
    emulation_holds_for_later_pages_until_it_is_reset: [Emulate];
    a_phone_has_its_screen_and_touch: [Emulate] with Devices;
    a_colour_scheme_is_matched: [Emulate] with MediaFeatures;
    a_slow_network_holds_a_request_up: [Emulate] with Throttling;
}

/// Demands that the expression has this value in a later page, and no longer after a reset.
async fn holds_until_reset(trial: &Trial<'_>, emulation: Emulation, expression: &str, value: &str) -> Checked {
    let page = format!(
        "<meta name='viewport' content='width=device-width'>
        <script type='module'>tell('{value}: ' + (String({expression}) === '{value}'))</script>"
    );
    trial.run(Emulate::new(emulation)).await?;
    trial.open(&page).await?;
    trial.told(&format!("{value}: true")).await?;
    trial.run(Emulate::new(Emulation::new()).reset(true)).await?;
    trial.open(&page).await?;
    trial.told(&format!("{value}: false")).await
}

async fn emulation_holds_for_later_pages_until_it_is_reset(trial: &Trial<'_>) -> Checked {
    let place = Emulation::new().locale(Some("de-CH".to_owned())).timezone(Some("Asia/Tokyo".to_owned()));
    holds_until_reset(trial, place, "[navigator.language, new Date(0).getHours()]", "de-CH,9").await
}

async fn a_phone_has_its_screen_and_touch(trial: &Trial<'_>) -> Checked {
    let phone = Emulation::new().device(Some(Device::Pixel7));
    holds_until_reset(trial, phone.clone(), "[screen.width, /Android/.test(navigator.userAgent)]", "412,true").await?;
    holds_until_reset(trial, phone, "navigator.maxTouchPoints + ' fingers'", "5 fingers").await
}

async fn a_colour_scheme_is_matched(trial: &Trial<'_>) -> Checked {
    let dark = Emulation::new().color_scheme(Some(ColorScheme::Dark));
    holds_until_reset(trial, dark, "matchMedia('(prefers-color-scheme: dark)').matches && 'dark'", "dark").await
}

async fn a_slow_network_holds_a_request_up(trial: &Trial<'_>) -> Checked {
    trial.run(Emulate::new(Emulation::new().network(Some(NetworkSpeed::Fast4g)))).await?;
    trial.open("<script>const began = Date.now(); fetch('/none').then(() => tell('held up: ' + (Date.now() - began > 150)))</script>").await?;
    trial.told("held up: true").await?;
    trial.run(Emulate::new(Emulation::new()).reset(true)).await.map(drop)
}
