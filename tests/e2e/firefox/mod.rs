//! The `firefox` backend, on a real Firefox.

use tabyard::firefox::FirefoxBackend;
use tabyard::{ActionKind, Config, Detail};
use tabyard_conformance::Suite;

use crate::conformance::all_that_local_declares;

/// What the docs say that Firefox lacks is all that it may.
pub(crate) fn all_that_firefox_has() -> tabyard::Capabilities {
    let mut least = all_that_local_declares()
        .lacks([Detail::FileUrls, Detail::Devices, Detail::MediaFeatures, Detail::Throttling].into());
    let unserved =
        [ActionKind::SendCdp, ActionKind::ReadCdpEvents, ActionKind::ListPageTools, ActionKind::CallPageTool];
    least.actions.retain(|kind| !unserved.contains(kind));
    least
}

#[tokio::test]
async fn it_conforms() {
    let backend = FirefoxBackend::from_config(&Config::new()).unwrap();
    let mut suite = Suite::new(backend).at_least(all_that_firefox_has()).listen_on([127, 0, 0, 3].into());
    for part in std::env::var("ONLY").unwrap_or_default().split_whitespace() {
        suite = suite.only(part);
    }
    let report = suite.patience(std::time::Duration::from_secs(12)).run().await;
    assert!(report.has_passed(), "{report}");
}
