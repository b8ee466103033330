//! An extension cannot choose where a download goes. So one that a client has asked for is moved out of
//! the person's folder when it is whole.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;
use tokio::fs;

use super::hub::{ClientId, Hold, Hub, SharedHub};
use super::wire::{DownloadBegan, DownloadId, DownloadWent, Target, ToExtension};

/// What a client has last asked for with `Browser.setDownloadBehavior`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct DownloadDestination {
    download_path: Option<PathBuf>,
    /// The adopted tabs that it is acting on. In any other, a download is the person's.
    adopted_targets: Vec<Target>,
}

impl Hub {
    pub(super) fn on_download_began(&mut self, DownloadBegan { id, target, name, url }: &DownloadBegan) {
        let Some(&Hold { client, is_adopted, .. }) = self.holds.get(target) else { return };
        let download_destination = self.clients.get(&client).map(|client| &client.download_destination);
        let download_destination = download_destination
            .filter(|download_destination| !is_adopted || download_destination.adopted_targets.contains(target));
        let Some(folder) =
            download_destination.and_then(|download_destination| download_destination.download_path.as_ref())
        else {
            return;
        };
        let guid = id.0.to_string();
        self.downloads.insert(*id, (client, folder.join(&guid)));
        self.announce(
            client,
            "Browser.downloadWillBegin",
            &json!({ "frameId": target, "guid": guid, "suggestedFilename": name, "url": url }),
        );
    }

    fn announce_progress(&mut self, client: ClientId, id: DownloadId, state: &str, size: u64) {
        let progress = json!({ "guid": id.0.to_string(), "state": state, "totalBytes": size, "receivedBytes": size });
        self.announce(client, "Browser.downloadProgress", &progress);
    }
}

impl SharedHub {
    pub(super) fn on_download_went(&self, DownloadWent { id, size, has_ended, path }: DownloadWent) {
        let Some((client, destination)) = self.lock().downloads.get(&id).cloned() else { return };
        if !has_ended {
            return self.lock().announce_progress(client, id, "inProgress", size);
        }
        self.lock().downloads.remove(&id);
        let hub = self.clone();
        tokio::spawn(async move {
            let (state, is_left) = match &path {
                Some(path) if move_file(path, &destination).await.is_ok() => ("completed", false),
                path => ("canceled", path.is_some()),
            };
            let mut hub = hub.lock();
            hub.announce_progress(client, id, state, size);
            if !is_left {
                hub.order(&ToExtension::ForgetDownload { id });
            }
        });
    }
}

async fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    // The two folders are often on different file systems.
    fs::copy(from, to).await?;
    fs::remove_file(from).await
}
