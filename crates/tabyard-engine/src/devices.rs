//! The figures behind the names of devices, networks and papers.

use tabyard_core::action::{Device, NetworkSpeed, Paper};
use tabyard_core::outcome::Size;

/// The size of a tab that nobody has resized, and that emulates no device.
pub fn default_viewport() -> Size {
    Size::new(1280, 720)
}

/// A phone or a tablet. Each has a touch screen, and lays a page out by its viewport tag.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DeviceProfile {
    /// Its screen in CSS pixels, all of which is the viewport.
    pub screen: Size,
    /// Its pixels to one CSS pixel.
    pub pixel_ratio: f64,
    /// What its user agent says that it is.
    pub system: DeviceSystem,
}

/// A device's operating system.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeviceSystem {
    /// iOS on a phone.
    Iphone,
    /// iPadOS.
    Ipad,
    /// Android on a phone.
    Android,
}

impl DeviceProfile {
    /// `None` for the browser as it is.
    pub fn of(device: Device) -> Option<Self> {
        let (width, height, pixel_ratio, system) = match device {
            Device::IphoneSe => (375, 667, 2.0, DeviceSystem::Iphone),
            Device::Iphone15 => (393, 852, 3.0, DeviceSystem::Iphone),
            Device::Iphone15ProMax => (430, 932, 3.0, DeviceSystem::Iphone),
            Device::Pixel7 => (412, 915, 2.625, DeviceSystem::Android),
            Device::GalaxyS24 => (360, 780, 3.0, DeviceSystem::Android),
            Device::IpadMini => (768, 1024, 2.0, DeviceSystem::Ipad),
            Device::IpadPro11 => (834, 1194, 2.0, DeviceSystem::Ipad),
            _ => return None,
        };
        Some(Self { screen: Size::new(width, height), pixel_ratio, system })
    }
}

impl DeviceSystem {
    /// The user agent of its usual browser. Android's names this major version of Chrome.
    pub fn user_agent(self, chrome_version: &str) -> String {
        const SAFARI: &str = "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1";
        match self {
            Self::Iphone => format!("Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) {SAFARI}"),
            Self::Ipad => format!("Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X) {SAFARI}"),
            Self::Android => format!(
                "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{chrome_version}.0.0.0 \
                 Mobile Safari/537.36"
            ),
        }
    }

    /// Its `navigator.platform`.
    pub fn platform(self) -> &'static str {
        match self {
            Self::Iphone => "iPhone",
            Self::Ipad => "iPad",
            Self::Android => "Linux armv81",
        }
    }
}

/// A slow network.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Throttle {
    /// The least time to an answer.
    pub latency_ms: u32,
    /// Bytes a second to the browser.
    pub download: u32,
    /// Bytes a second from it.
    pub upload: u32,
}

impl Throttle {
    /// `None` for a network as fast as it is.
    pub fn of(speed: NetworkSpeed) -> Option<Self> {
        let (latency_ms, download, upload) = match speed {
            NetworkSpeed::Fast4g => (165, 1_012_500, 168_750),
            NetworkSpeed::Slow4g => (562, 180_000, 84_375),
            NetworkSpeed::Slow3g => (2000, 50_000, 50_000),
            _ => return None,
        };
        Some(Self { latency_ms, download, upload })
    }
}

/// A paper's width and height.
pub fn inches_of(paper: Paper) -> [f64; 2] {
    match paper {
        Paper::Letter => [8.5, 11.0],
        Paper::Legal => [8.5, 14.0],
        Paper::A3 => [11.69, 16.54],
        _ => [8.27, 11.69],
    }
}
