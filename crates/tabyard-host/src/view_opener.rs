//! How a host lets a person watch, without knowing how that is done.

use tabyard_core::{Config, Error, ErrorCode, Result, Secret, async_trait};

/// Answers [`Request::Watch`](crate::Request::Watch), usually with a view of the host's
/// [toolboxes](crate::Host::toolboxes).
#[async_trait]
pub trait ViewOpener: Sync {
    /// The address at which to watch this session, or any.
    async fn open(&self, config: &Config, session: Option<&str>) -> Result<Secret>;

    /// Whether anyone is watching, which keeps the host from exiting.
    fn is_watched(&self) -> bool;
}

/// For a host that cannot be watched.
#[async_trait]
impl ViewOpener for () {
    async fn open(&self, _: &Config, _: Option<&str>) -> Result<Secret> {
        Err(Error::new(ErrorCode::Unsupported, "This program has no live view", "Use a build with the feature `live`"))
    }

    fn is_watched(&self) -> bool {
        false
    }
}
