//! Another device, place or network.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use tabyard_core::action::{self, ColorScheme, Device, Emulation, Grant, NetworkSpeed, OriginHeaders, Permission};
use tabyard_core::{ActionKind, Error, Output, Result};

use crate::arguments::Choice;
use crate::{Context, Draft, Job, Reach, Tool, ToolSet};

/// Makes the session's tabs, later ones too, see another device, theme, place or network. What is not given stays.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Emulate {
    /// Sets the viewport, pixel ratio, touch and user agent.
    device: Option<Choice<Device>>,
    color_scheme: Option<Choice<ColorScheme>>,
    reduced_motion: Option<bool>,
    /// Such as de-CH.
    locale: Option<String>,
    /// Such as Asia/Tokyo.
    timezone: Option<String>,
    /// Latitude and longitude, such as 48.86,2.35. Pages may then ask for it.
    geolocation: Option<String>,
    offline: Option<bool>,
    network: Option<Choice<NetworkSpeed>>,
    /// How many times slower scripts run, from 1 to 20.
    cpu_slowdown: Option<f64>,
    /// Grants these.
    permissions: Option<Vec<Choice<Permission>>>,
    denied_permissions: Option<Vec<Choice<Permission>>>,
    /// Added to each request to `origin`, and to no other.
    headers: Option<BTreeMap<String, String>>,
    /// Without `headers`, ends them.
    origin: Option<String>,
    /// First ends all that earlier calls have set.
    reset: Option<bool>,
}

impl Tool for Emulate {
    const NAME: &str = "browser_emulate";
    const NEEDS: &[ActionKind] = &[ActionKind::Emulate];
    const REACH: Reach = Reach::ActsOnPage;
    const SET: Option<ToolSet> = Some(ToolSet::Devtools);
    const USAGE: Option<&str> = Some("emulate device");

    fn plan(self, context: Context) -> Result<Job> {
        let (reset, changes) = (self.reset == Some(true), self.changes()?);
        let shapes_requests = changes.device.is_some() || changes.locale.is_some() || changes.headers.is_some();
        let needs_reload = shapes_requests && context.browser.is_open();
        context.act(action::Emulate::new(changes).reset(reset), move |output| {
            let parts = if let Output::Emulation(emulation) = output { parts_of(emulation) } else { Vec::new() };
            let all = if parts.is_empty() { "nothing".to_owned() } else { parts.join(", ") };
            let draft = Draft::new().say(format!("The session emulates {all}."));
            if needs_reload {
                draft.say("What a page or its server chose while loading changes only with a reload.")
            } else {
                draft
            }
        })
    }
}

impl Emulate {
    fn changes(self) -> Result<Emulation> {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let headers: BTreeMap<_, _> =
            self.headers.into_iter().flatten().map(|(name, value)| (name, value.into())).collect();
        let headers = match given(self.origin) {
            Some(origin) => Some(OriginHeaders::new(origin.parse()?, headers)),
            None if headers.is_empty() => None,
            None => return Err(Error::invalid("`headers` go to one origin only", "Name it in `origin`")),
        };
        let all =
            |named: Option<Vec<Choice<Permission>>>, grant| named.into_iter().flatten().map(move |it| (it.0, grant));
        let permissions = all(self.permissions, Grant::Granted).chain(all(self.denied_permissions, Grant::Denied));
        Ok(Emulation::new()
            .device(self.device.map(|choice| choice.0))
            .color_scheme(self.color_scheme.map(|choice| choice.0))
            .reduced_motion(self.reduced_motion)
            .locale(given(self.locale))
            .timezone(given(self.timezone))
            .geolocation(given(self.geolocation).map(|text| text.parse()).transpose()?)
            .offline(self.offline)
            .network(self.network.map(|choice| choice.0))
            .cpu_slowdown(self.cpu_slowdown)
            .permissions(permissions.collect())
            .headers(headers))
    }
}

/// Each thing that differs from the browser's own.
fn parts_of(emulation: &Emulation) -> Vec<String> {
    let Emulation { device, color_scheme, locale, timezone, geolocation, network, cpu_slowdown, headers, .. } =
        emulation;
    let parts = [
        device.filter(|device| *device != Device::Desktop).map(|device| device.to_string()),
        color_scheme.map(|scheme| format!("{scheme} mode")),
        (emulation.reduced_motion == Some(true)).then(|| "reduced motion".to_owned()),
        locale.as_ref().map(|locale| format!("locale {locale}")),
        timezone.as_ref().map(|timezone| format!("timezone {timezone}")),
        geolocation.map(|at| format!("position {},{}", at.latitude, at.longitude)),
        (emulation.offline == Some(true)).then(|| "being offline".to_owned()),
        network.filter(|speed| *speed != NetworkSpeed::Full).map(|speed| format!("a {speed} network")),
        cpu_slowdown.filter(|times| *times > 1.0).map(|times| format!("a CPU {times} times slower")),
        headers.as_ref().map(|added| format!("{} header(s) for {}", added.headers.len(), added.origin)),
    ];
    let permissions = emulation.permissions.iter().map(|(permission, grant)| format!("{permission} {grant}"));
    parts.into_iter().flatten().chain(permissions).collect()
}
