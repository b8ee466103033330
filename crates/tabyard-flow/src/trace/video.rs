//! A record's pictures as a video.

use std::io::{self, Write};
use std::process::Stdio;
use std::time::Duration;

use tabyard_core::{Error, ErrorCode, Result};
use tokio::process::Command;
use tokio::time::timeout;

use crate::Recording;

const PATIENCE: Duration = Duration::from_mins(2);

impl Recording {
    /// Its pictures as WebM, a second each, made by the `ffmpeg` on the `PATH`. `None` if it has no picture.
    pub async fn to_video(&self) -> Result<Option<Vec<u8>>> {
        let images = Vec::from_iter(self.calls.iter().flat_map(|call| &call.pictures).map(|picture| &picture.image));
        let Some(first) = images.first() else { return Ok(None) };
        let on_disk = |error: io::Error| Error::disk("make the video", "the temporary folder", &error);
        let folder = tabyard_system::private_temp_folder("tabyard-video-", &std::env::temp_dir()).map_err(on_disk)?;
        let mut frames = std::fs::File::create(folder.path().join("frames")).map_err(on_disk)?;
        images.iter().try_for_each(|image| frames.write_all(&image.bytes)).map_err(on_disk)?;

        // The encoder takes only even sides, and the viewport may change between steps.
        let [width, height] = [first.size.width, first.size.height].map(|side| side.next_multiple_of(2));
        let fit = format!(
            "scale={width}:{height}:force_original_aspect_ratio=decrease,pad={width}:{height}:-1:-1,format=yuv420p"
        );
        let mut ffmpeg = Command::from(tabyard_system::command("ffmpeg"));
        ffmpeg.args(
            "-v error -f image2pipe -framerate 1 -i frames -c:v libvpx -deadline realtime -crf 10 -b:v 2M -vf"
                .split(' '),
        );
        ffmpeg.args([&fit, "video.webm"]).current_dir(&folder).stdin(Stdio::null()).kill_on_drop(true);
        let failed =
            |cause: &str| Error::new(ErrorCode::Unavailable, format!("ffmpeg {cause}"), "Install one that has libvpx");
        let output = timeout(PATIENCE, ffmpeg.output()).await.map_err(|_| failed("did not end in two minutes"))?;
        let output = output.map_err(|error| failed(&format!("cannot be run: {error}")))?;
        if !output.status.success() {
            let words = String::from_utf8_lossy(&output.stderr);
            return Err(failed(&format!("has failed: {}", words.lines().last().unwrap_or_default())));
        }
        std::fs::read(folder.path().join("video.webm")).map(Some).map_err(on_disk)
    }
}
