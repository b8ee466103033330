//! A setting whose range a vendor fixes.

use std::time::Duration;

use serde_json::Value;
use tabyard_core::config::SettingValue;

/// Whole seconds from `LEAST` to `MOST`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seconds<const LEAST: u16, const MOST: u16>(u16);

impl<const LEAST: u16, const MOST: u16> SettingValue for Seconds<LEAST, MOST> {
    fn expected() -> String {
        format!("whole seconds from {LEAST} to {MOST}")
    }

    fn parse(raw: &Value) -> Option<Self> {
        u16::parse(raw).filter(|seconds| (LEAST..=MOST).contains(seconds)).map(Self)
    }
}

impl<const LEAST: u16, const MOST: u16> From<Seconds<LEAST, MOST>> for Duration {
    fn from(seconds: Seconds<LEAST, MOST>) -> Self {
        Self::from_secs(seconds.0.into())
    }
}
