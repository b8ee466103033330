//! Covering sensitive fields for a screenshot.

use std::sync::atomic::{AtomicU32, Ordering};

/// Names what one screenshot covers, so that its end does not uncover another's.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Veil(u32);

impl Veil {
    /// One that no other screenshot has.
    pub fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}
