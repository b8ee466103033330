//! The commands that make one of a tab's processes see what its session emulates.

use futures_util::future::{BoxFuture, join_all};
use serde_json::{Value, json};
use tabyard_core::action::Emulation;
use tabyard_core::internal::lock;
use tabyard_core::outcome::Size;
use tabyard_core::{Error, Named};
use tabyard_engine::{Attempt, DeviceProfile, DeviceSystem, Fault, TabOwnership, Throttle, default_viewport};

use super::CdpTab;
use crate::cdp::Channel;

const TIMEZONE: &str = "Emulation.setTimezoneOverride";
const TOUCH: &str = "Emulation.setTouchEmulationEnabled";

type Command = (&'static str, Value);

/// The same commands in the same order for any emulation, so that two lists can be compared.
fn commands(emulation: &Emulation, chrome_version: &str) -> [Command; 8] {
    let device = emulation.device.and_then(DeviceProfile::of);
    let motion = emulation.reduced_motion.map(|is_reduced| if is_reduced { "reduce" } else { "no-preference" });
    let features =
        [("prefers-color-scheme", emulation.color_scheme.map(Named::name)), ("prefers-reduced-motion", motion)];
    let features = features.map(|(name, value)| json!({ "name": name, "value": value.unwrap_or_default() }));
    let position =
        emulation.geolocation.map(|at| json!({ "latitude": at.latitude, "longitude": at.longitude, "accuracy": 10 }));
    let throttle = emulation.network.and_then(Throttle::of);
    let conditions = json!({
        "offline": emulation.offline == Some(true),
        "latency": throttle.map_or(0, |slow| slow.latency_ms),
        "downloadThroughput": throttle.map_or(-1, |slow| i64::from(slow.download)),
        "uploadThroughput": throttle.map_or(-1, |slow| i64::from(slow.upload)),
    });
    [
        (TIMEZONE, json!({ "timezoneId": emulation.timezone.as_deref().unwrap_or_default() })),
        ("Emulation.setLocaleOverride", json!({ "locale": emulation.locale.as_deref().unwrap_or_default() })),
        ("Emulation.setUserAgentOverride", user_agent(device, emulation.locale.as_deref(), chrome_version)),
        (TOUCH, json!({ "enabled": device.is_some(), "maxTouchPoints": 5 })),
        ("Emulation.setEmulatedMedia", json!({ "features": features })),
        position
            .map_or(("Emulation.clearGeolocationOverride", json!({})), |at| ("Emulation.setGeolocationOverride", at)),
        ("Network.emulateNetworkConditions", conditions),
        ("Emulation.setCPUThrottlingRate", json!({ "rate": emulation.cpu_slowdown.unwrap_or(1.0) })),
    ]
}

fn user_agent(device: Option<DeviceProfile>, locale: Option<&str>, chrome_version: &str) -> Value {
    let mut params = json!({ "userAgent": device.map(|it| it.system.user_agent(chrome_version)).unwrap_or_default() });
    if let Some(locale) = locale {
        params["acceptLanguage"] =
            locale.split_once('-').map_or(locale.to_owned(), |(language, _)| format!("{locale},{language}")).into();
    }
    if let Some(DeviceProfile { system, .. }) = device {
        params["platform"] = system.platform().into();
    }
    // Safari sends no client hints.
    if device.is_some_and(|device| device.system == DeviceSystem::Android) {
        params["userAgentMetadata"] = json!({ "platform": "Android", "platformVersion": "14.0.0", "architecture": "", "model": "", "mobile": true });
    }
    params
}

impl CdpTab {
    /// What this tab emulates. A person's own tab is left as it is.
    fn emulation(&self) -> Emulation {
        match self.state.ownership {
            TabOwnership::Opened => lock(&self.shared.memory.engine.emulation).clone(),
            TabOwnership::Adopted => Emulation::default(),
        }
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.emulation().offline == Some(true)
    }

    fn changed_commands(&self, before: &Emulation) -> impl Iterator<Item = Command> + use<> {
        let version = &self.shared.link.major_version;
        let pairs = commands(&self.emulation(), version).into_iter().zip(commands(before, version));
        pairs.filter_map(|(now, before)| (now != before).then_some(now))
    }

    /// For a process that emulates nothing yet, or may have lost some of it.
    pub(super) fn begin_emulating(&self, channel: &Channel) {
        self.changed_commands(&Emulation::default()).for_each(|(method, params)| channel.post(method, params));
    }

    /// A locale and a timezone belong to a process, and end with the tab that has set them first.
    pub(crate) fn renew_emulation(&self) {
        self.channels().iter().for_each(|channel| self.begin_emulating(channel));
    }

    /// Follows a change to what the session emulates. The commands are sent at once.
    pub(crate) fn emulate_instead_of(&self, before: &Emulation) -> BoxFuture<'static, Attempt<()>> {
        let (had_device, has_device) = (before.device.and_then(DeviceProfile::of), self.shared.memory.engine.device());
        let resized = (had_device != has_device).then(|| self.resize(self.usual_size()));
        let send = |(method, params): Command| {
            // The browser checks a timezone's name only while it has none.
            if method == TIMEZONE && before.timezone.is_some() {
                self.channels().iter().for_each(|channel| channel.post(method, json!({ "timezoneId": "" })));
            }
            let answers = join_all(self.channels().iter().map(|channel| channel.send(method, params.clone())));
            async move { answers.await.into_iter().try_for_each(|answer| answer.or_else(|fault| explain(method, fault))) }
        };
        let answers = join_all(self.changed_commands(before).map(send));
        // Ending touch leaves a headless browser without the mouse that its switches gave it. A picture beyond the
        // viewport has them applied again.
        let clip = json!({ "x": 0, "y": 0, "width": 1, "height": 1, "scale": 1 });
        let needs_mouse = had_device.is_some() && has_device.is_none() && self.shared.link.traits.may_raise_tabs;
        let tab = self.itself.upgrade();
        Box::pin(async move {
            let result = answers.await.into_iter().collect();
            if let Some(resized) = resized {
                let _ = resized.await;
            }
            if let Some(tab) = tab.filter(|_| needs_mouse) {
                let _drawing = tab.keep_drawing(false);
                let _ = tab
                    .channel
                    .send("Page.captureScreenshot", json!({ "captureBeyondViewport": true, "clip": clip }))
                    .await;
            }
            result
        })
    }

    /// Drawing beyond the viewport applies the browser's switches again, and those may give it a mouse.
    pub(super) fn keep_touch(&self) {
        if self.shared.memory.engine.device().is_some() {
            let touch = self.changed_commands(&Emulation::default()).filter(|(method, _)| *method == TOUCH);
            touch
                .for_each(|(method, params)| self.channels().iter().for_each(|each| each.post(method, params.clone())));
        }
    }

    /// The size of a tab that nobody has resized.
    pub(super) fn usual_size(&self) -> Size {
        self.shared.memory.engine.device().map_or_else(default_viewport, |device| device.screen)
    }

    /// The command is sent at once.
    pub(super) fn resize(&self, Size { width, height, .. }: Size) -> impl Future<Output = Attempt<()>> + use<> {
        let metrics = match self.emulation().device.and_then(DeviceProfile::of) {
            Some(device) => json!({
                "width": width, "height": height, "deviceScaleFactor": device.pixel_ratio, "mobile": true,
                "screenWidth": width, "screenHeight": height,
                "screenOrientation": match width > height {
                    true => json!({ "type": "landscapePrimary", "angle": 90 }),
                    false => json!({ "type": "portraitPrimary", "angle": 0 }),
                },
            }),
            // This keeps the screen's own pixel ratio.
            None => json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false }),
        };
        self.channel.send("Emulation.setDeviceMetricsOverride", metrics)
    }
}

fn explain(method: &str, fault: Fault) -> Attempt<()> {
    match fault {
        // Another tab or frame of the same process sets it for all.
        Fault::Rejected(rejection) if rejection.text.contains("already in effect") => Ok(()),
        Fault::Rejected(_) if method == TIMEZONE => {
            Err(Error::invalid("The browser knows no such timezone", "Give an IANA name such as America/New_York")
                .into())
        }
        // A tab or frame that has gone needs nothing.
        Fault::Detached => Ok(()),
        fault => Err(fault),
    }
}
