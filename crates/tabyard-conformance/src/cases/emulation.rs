//! Another device and place.

use tabyard_core::action::{ColorScheme, Device, Emulate, Emulation};

use crate::trial::{Checked, Trial};

cases! {
    emulation_holds_for_later_pages_until_it_is_reset: [Emulate];
}

async fn emulation_holds_for_later_pages_until_it_is_reset(trial: &Trial<'_>) -> Checked {
    let emulation = Emulation::new()
        .device(Some(Device::Pixel7))
        .color_scheme(Some(ColorScheme::Dark))
        .locale(Some("de-CH".to_owned()))
        .timezone(Some("Asia/Tokyo".to_owned()));
    let page = "<meta name='viewport' content='width=device-width'><script>
        tell(['width ' + screen.width, 'android ' + /Android/.test(navigator.userAgent), navigator.language,
            'dark ' + matchMedia('(prefers-color-scheme: dark)').matches, new Date(0).getHours() + ' h'].join());
        tell('touch ' + (navigator.maxTouchPoints === 5));
        </script>";
    trial.run(Emulate::new(emulation)).await?;
    trial.open(page).await?;
    trial.told("width 412,android true,de-CH,dark true,9 h").await?;
    trial.told("touch true").await?;
    trial.run(Emulate::new(Emulation::new()).reset(true)).await?;
    trial.open(page).await?;
    trial.told("touch false").await
}
