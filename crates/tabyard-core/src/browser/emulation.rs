//! The settings on what every session emulates.

use std::collections::BTreeMap;

use crate::action::{ColorScheme, Device, Emulation, Grant, NetworkSpeed, OriginHeaders, Permission, Position};
use crate::config::Setting;
use crate::policy::Origin;
use crate::{Config, Error, Named, Result, Secret, suggest};

static DEVICE: Setting<Device> =
    Setting::new("emulate.device", "The device that sessions emulate.").env(&["TABYARD_EMULATE_DEVICE"]);
static COLOR_SCHEME: Setting<ColorScheme> =
    Setting::new("emulate.color_scheme", "What `prefers-color-scheme` says.").env(&["TABYARD_EMULATE_COLOR_SCHEME"]);
static REDUCED_MOTION: Setting<bool> = Setting::new("emulate.reduced_motion", "What `prefers-reduced-motion` says.")
    .env(&["TABYARD_EMULATE_REDUCED_MOTION"]);
static LOCALE: Setting<String> =
    Setting::new("emulate.locale", "A language tag such as `de-CH`.").env(&["TABYARD_EMULATE_LOCALE"]);
static TIMEZONE: Setting<String> =
    Setting::new("emulate.timezone", "An IANA name such as `Asia/Tokyo`.").env(&["TABYARD_EMULATE_TIMEZONE"]);
static GEOLOCATION: Setting<Position> =
    Setting::new("emulate.geolocation", "The position that pages are given.").env(&["TABYARD_EMULATE_GEOLOCATION"]);
static OFFLINE: Setting<bool> =
    Setting::new("emulate.offline", "Whether sessions start without a network.").env(&["TABYARD_EMULATE_OFFLINE"]);
static NETWORK: Setting<NetworkSpeed> =
    Setting::new("emulate.network", "How slow the network is.").env(&["TABYARD_EMULATE_NETWORK"]);
static CPU_SLOWDOWN: Setting<f64> =
    Setting::new("emulate.cpu_slowdown", "How many times slower scripts run, up to 20.")
        .env(&["TABYARD_EMULATE_CPU_SLOWDOWN"]);
static PERMISSIONS: Setting<BTreeMap<String, Grant>> = Setting::new(
    "emulate.permissions",
    "The state of each permission. Only this can grant `camera`, `microphone` and `clipboard-read`.",
)
.env(&["TABYARD_EMULATE_PERMISSIONS"]);
static HEADERS: Setting<BTreeMap<String, Secret>> =
    Setting::new("emulate.headers", "Headers to add to each request to `emulate.origin`.")
        .env(&["TABYARD_EMULATE_HEADERS"]);
static ORIGIN: Setting<Origin> =
    Setting::new("emulate.origin", "The one origin that is sent `emulate.headers`.").env(&["TABYARD_EMULATE_ORIGIN"]);

crate::register_settings!(
    DEVICE,
    COLOR_SCHEME,
    REDUCED_MOTION,
    LOCALE,
    TIMEZONE,
    GEOLOCATION,
    OFFLINE,
    NETWORK,
    CPU_SLOWDOWN,
    PERMISSIONS,
    HEADERS,
    ORIGIN
);

pub(super) fn from_config(config: &Config) -> Result<Emulation> {
    let permission = |(name, grant): (String, Grant)| {
        let unknown =
            || Error::invalid(format!("`emulate.permissions` has no `{name}`"), suggest(&name, &Permission::names()));
        Ok((Permission::from_name(&name).ok_or_else(unknown)?, grant))
    };
    let for_origin = |headers| config.require(&ORIGIN).map(|origin| OriginHeaders::new(origin, headers));
    let emulation = Emulation {
        device: config.get(&DEVICE)?,
        color_scheme: config.get(&COLOR_SCHEME)?,
        reduced_motion: config.get(&REDUCED_MOTION)?,
        locale: config.get(&LOCALE)?,
        timezone: config.get(&TIMEZONE)?,
        geolocation: config.get(&GEOLOCATION)?,
        offline: config.get(&OFFLINE)?,
        network: config.get(&NETWORK)?,
        cpu_slowdown: config.get(&CPU_SLOWDOWN)?,
        permissions: config.get(&PERMISSIONS)?.into_iter().flatten().map(permission).collect::<Result<_>>()?,
        headers: config.get(&HEADERS)?.map(for_origin).transpose()?,
    };
    emulation.validate().map_err(blame_settings).map(|()| emulation)
}

pub(crate) fn blame_settings(error: Error) -> Error {
    Error::new(error.code(), format!("The `emulate.*` settings cannot be followed. {}", error.message()), error.hint())
}
