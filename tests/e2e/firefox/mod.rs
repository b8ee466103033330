//! The `firefox` backend, on a real Firefox.

mod launch;
mod pages;

use tabyard::firefox::FirefoxBackend;
use tabyard::{ActionKind, Capabilities, Detail, GuardDepth};
use tabyard_conformance::Suite;

use crate::conformance::all_that_local_declares;
use crate::support::on_firefox;

/// What the docs say that Firefox lacks is all that it may.
pub(crate) fn all_that_firefox_has() -> Capabilities {
    let mut least = all_that_local_declares()
        .lacks([Detail::FileUrls, Detail::Devices, Detail::MediaFeatures, Detail::Throttling].into());
    let unserved =
        [ActionKind::SendCdp, ActionKind::ReadCdpEvents, ActionKind::ListPageTools, ActionKind::CallPageTool];
    least.actions.retain(|kind| !unserved.contains(kind));
    least
}

#[tokio::test]
async fn it_conforms() {
    let suite = Suite::new(FirefoxBackend::from_config(&on_firefox()).unwrap());
    suite
        .at_least(all_that_firefox_has().guard(GuardDepth::Connections))
        .listen_on([127, 0, 0, 3].into())
        .run()
        .await
        .assert_passed();
}
