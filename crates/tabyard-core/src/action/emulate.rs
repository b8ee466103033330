//! Making a session's pages see another device, place or network.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::headers::validate_request_headers;
use super::{Header, require_within};
use crate::policy::Origin;
use crate::{Error, ErrorCode, Result, Secret};

record! {
    /// Changes what the session's tabs emulate, later tabs and frames included, and gives all that they then do.
    pub struct Emulate {
        /// What is set here changes, and the rest stays.
        changes: Emulation,
    }
    with {
        /// Whether to go back to the `emulate.*` settings first.
        reset: bool = false,
    }
}

impl Emulate {
    pub(super) fn validate(&self) -> Result<()> {
        self.changes.validate()
    }

    /// The action as a caller may ask for it, with a reset spelled out as the settings have it.
    pub(crate) fn under_settings(self, settings: &Emulation) -> Result<Self> {
        let is_granted =
            |emulation: &Emulation, permission| emulation.permissions.get(permission) == Some(&Grant::Granted);
        let mut asked = self.changes.permissions.keys().filter(|permission| is_granted(&self.changes, permission));
        let reaches_the_machine = |permission: &&Permission| match permission {
            Permission::Camera | Permission::Microphone | Permission::ClipboardRead => true,
            Permission::Geolocation => self.changes.geolocation.is_none(),
            Permission::Notifications | Permission::PersistentStorage => false,
        };
        match asked.find(|permission| reaches_the_machine(permission) && !is_granted(settings, permission)) {
            Some(permission) => Err(Error::new(
                ErrorCode::Blocked,
                format!("Granting `{permission}` would give pages this machine's own"),
                match permission {
                    Permission::Geolocation => "Give a `geolocation`, which grants it",
                    _ => "The user can grant it in the setting `emulate.permissions`",
                },
            )),
            None if self.reset => Ok(Self { changes: settings.clone().merged(self.changes), ..self }),
            None => Ok(self),
        }
    }
}

record! {
    /// What pages see in place of the browser's own. A field that is not set is the browser's own.
    #[derive(Default)]
    pub struct Emulation {}
    with {
        /// The screen, the pointer and the user agent.
        device: Option<Device> = None,
        /// What `prefers-color-scheme` says.
        color_scheme: Option<ColorScheme> = None,
        /// What `prefers-reduced-motion` says.
        reduced_motion: Option<bool> = None,
        /// A language tag such as `de-CH`, for formats, `navigator.language` and `Accept-Language`.
        locale: Option<String> = None,
        /// An IANA name such as `Asia/Tokyo`.
        timezone: Option<String> = None,
        /// Where the device is. Pages may then ask for it, unless `permissions` says otherwise.
        geolocation: Option<Position> = None,
        /// Whether the network is gone.
        offline: Option<bool> = None,
        /// How slow the network is.
        network: Option<NetworkSpeed> = None,
        /// How many times slower scripts run, from 1 to 20.
        cpu_slowdown: Option<f64> = None,
        /// What pages are told when they ask for a permission.
        permissions: BTreeMap<Permission, Grant> = BTreeMap::new(),
        /// The headers that are added to each request to one origin.
        headers: Option<OriginHeaders> = None,
    }
}

impl Emulation {
    /// This with whatever `changes` sets.
    #[must_use]
    pub fn merged(mut self, changes: Self) -> Self {
        self.permissions.extend(changes.permissions);
        Self {
            device: changes.device.or(self.device),
            color_scheme: changes.color_scheme.or(self.color_scheme),
            reduced_motion: changes.reduced_motion.or(self.reduced_motion),
            locale: changes.locale.or(self.locale),
            timezone: changes.timezone.or(self.timezone),
            geolocation: changes.geolocation.or(self.geolocation),
            offline: changes.offline.or(self.offline),
            network: changes.network.or(self.network),
            cpu_slowdown: changes.cpu_slowdown.or(self.cpu_slowdown),
            permissions: self.permissions,
            headers: changes.headers.or(self.headers).filter(|added| !added.headers.is_empty()),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let is_subtag =
            |part: &str| (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let is_a_tag = |tag: &String| {
            let language = tag.split('-').next().unwrap_or_default();
            tag.len() <= 35 && (2..=3).contains(&language.len()) && tag.split('-').all(is_subtag)
        };
        if !self.locale.iter().all(is_a_tag) {
            return Err(Error::invalid("The locale is no language tag", "Give one such as de, de-CH or zh-Hant-TW"));
        }
        let is_a_zone = |name: &String| {
            (1..=50).contains(&name.len())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/_+-".contains(&byte))
        };
        if !self.timezone.iter().all(is_a_zone) {
            return Err(Error::invalid("The timezone is no IANA name", "Give one such as America/New_York or UTC"));
        }
        self.geolocation.iter().try_for_each(Position::validate)?;
        self.cpu_slowdown.iter().try_for_each(|rate| require_within("The CPU slowdown", *rate, 1.0, 20.0))?;
        self.headers.iter().try_for_each(|added| validate_request_headers(&added.exposed()))
    }
}

named! {
    /// A device's screen, pointer and user agent.
    pub enum Device {
        /// The browser as it is.
        Desktop = "desktop",
        /// A small iPhone.
        IphoneSe = "iPhone SE",
        /// An iPhone.
        Iphone15 = "iPhone 15",
        /// A large iPhone.
        Iphone15ProMax = "iPhone 15 Pro Max",
        /// An Android phone.
        Pixel7 = "Pixel 7",
        /// A narrow Android phone.
        GalaxyS24 = "Galaxy S24",
        /// A small tablet.
        IpadMini = "iPad Mini",
        /// A large tablet.
        IpadPro11 = "iPad Pro 11",
    }
}

named! {
    /// A value of `prefers-color-scheme`.
    pub enum ColorScheme {
        /// Dark on light.
        Light = "light",
        /// Light on dark.
        Dark = "dark",
    }
}

named! {
    /// A network's speed, as Chrome's DevTools name it.
    pub enum NetworkSpeed {
        /// As fast as it is.
        Full = "full",
        /// 8 Mbit/s, with 165 ms for each request.
        Fast4g = "fast-4g",
        /// 1.4 Mbit/s, with 560 ms for each request.
        Slow4g = "slow-4g",
        /// 400 kbit/s, with 2 s for each request.
        Slow3g = "3g",
    }
}

named! {
    /// Something that a page must ask for.
    pub enum Permission {
        /// The position.
        Geolocation = "geolocation",
        /// Showing notifications.
        Notifications = "notifications",
        /// Storage that is never evicted.
        PersistentStorage = "persistent-storage",
        /// The camera. Only the settings can grant it.
        Camera = "camera",
        /// The microphone. Only the settings can grant it.
        Microphone = "microphone",
        /// Reading the clipboard. Only the settings can grant it.
        ClipboardRead = "clipboard-read",
    }
}

named! {
    /// The state of a [`Permission`].
    pub enum Grant {
        /// Pages have it.
        Granted = "granted",
        /// Pages are refused it.
        Denied = "denied",
        /// It has not been decided.
        Prompt = "prompt",
    }
}

record! {
    /// A place on earth. Parse one from `48.86,2.35`.
    #[derive(Copy)]
    pub struct Position {
        /// Degrees north.
        latitude: f64,
        /// Degrees east.
        longitude: f64,
    }
}

impl Position {
    fn validate(&self) -> Result<()> {
        require_within("The latitude", self.latitude, -90.0, 90.0)?;
        require_within("The longitude", self.longitude, -180.0, 180.0)
    }
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |(north, east): (&str, &str)| Some(Self::new(north.trim().parse().ok()?, east.trim().parse().ok()?));
        let position = text.split_once(',').and_then(read).ok_or_else(|| {
            Error::invalid("The geolocation is not two numbers", "Give a latitude and a longitude, such as 48.86,2.35")
        })?;
        position.validate().map(|()| position)
    }
}

record! {
    /// Headers for the requests to one origin. No other is sent them, also not after a redirect.
    pub struct OriginHeaders {
        /// The origin.
        origin: Origin,
        /// Their values by name. None ends an earlier setting.
        #[serde(serialize_with = "Secret::serialize_map")]
        headers: BTreeMap<String, Secret>,
    }
}

impl OriginHeaders {
    /// The headers with their values in the clear.
    pub fn exposed(&self) -> Vec<Header> {
        self.headers.iter().map(|(name, value)| (name.clone(), value.expose().to_owned())).collect()
    }
}
