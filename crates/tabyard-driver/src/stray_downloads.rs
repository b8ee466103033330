//! Removes downloads that are no session's, since no limit would hold for them. The browser does not even
//! announce one whose frame has gone, so the folder itself is watched.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Weak;
use std::time::Duration;

use serde_json::json;
use tabyard_core::internal::lock;

use crate::connection::Link;

const INTERVAL: Duration = Duration::from_secs(1);

/// Runs until the connection ends.
pub(crate) async fn keep_removing(link: Weak<Link>) -> Option<()> {
    loop {
        tokio::time::sleep(INTERVAL).await;
        let link = link.upgrade()?;
        let is_stray = |(guid, _): &(String, PathBuf)| !lock(&link.downloads).contains(guid);
        let strays: Vec<_> = downloads_in(&link.staging).filter(is_stray).collect();
        if strays.is_empty() {
            continue;
        }
        // The answer comes behind any announcement that is still on its way.
        link.browser.send("Browser.getVersion", json!({})).await.ok()?;
        for (guid, file) in strays.into_iter().filter(is_stray) {
            // Its name does not say in whose context it is.
            link.sessions.all().iter().for_each(|session| session.shared.cancel_download(&guid));
            let _ = fs::remove_file(file);
        }
    }
}

/// Each is named by its id, with an ending while it arrives. Uploads are in folders.
fn downloads_in(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| file.is_file()).filter_map(|file| Some((file.file_stem()?.to_str()?.to_owned(), file)))
}
