//! Uploads and downloads, each larger than a protocol's usual message.

use axum::http::header;
use tabyard_core::action::{Download, File, Upload};

use crate::trial::{Checked, Trial, demand, same};

cases! {
    upload_carries_each_files_name_and_bytes: [Upload];
    download_carries_the_files_name_and_bytes: [Download];
    download_takes_a_file_that_the_page_made: [Download];
}

/// Bytes that are no text, and whose pattern shows a part that is lost, repeated or out of order.
fn awkward_bytes() -> Vec<u8> {
    (0..3_000_001_u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect()
}

fn digest(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |digest, &byte| (digest * 31 + u32::from(byte)) % 1_000_003)
}

async fn upload_carries_each_files_name_and_bytes(trial: &Trial<'_>) -> Checked {
    trial
        .open(
            "<input type='file' onchange=\"tell('the wrong input')\"><input id='it' type='file' multiple><script>
            document.getElementById('it').addEventListener('change', async (event) => {
              for (const file of [...event.target.files]) {
                const bytes = new Uint8Array(await file.arrayBuffer());
                tell([file.name, bytes.length, bytes.reduce((digest, byte) => (digest * 31 + byte) % 1000003, 0)].join());
              }
            })</script>",
        )
        .await?;
    let files = vec![
        File::new("résumé 1.bin".to_owned(), awkward_bytes().into()),
        File::new("empty.txt".to_owned(), Vec::new().into()),
    ];
    trial.run(Upload::new("#it".parse()?, files.clone())).await?;
    for file in files {
        trial.told(&format!("{},{},{}", file.name, file.bytes.len(), digest(&file.bytes))).await?;
    }
    Ok(())
}

async fn download(trial: &Trial<'_>, html: &str) -> Checked<File> {
    trial.open(html).await?;
    Ok(trial.run(Download::new().selector(Some("a".parse()?))).await?.value)
}

async fn download_carries_the_files_name_and_bytes(trial: &Trial<'_>) -> Checked {
    let bytes = awkward_bytes();
    let path =
        trial.fixture.serve(([(header::CONTENT_DISPOSITION, "attachment; filename=\"data.bin\"")], bytes.clone()));
    let file = download(trial, &format!("<a href='{path}'>Get</a>")).await?;
    demand!(*file.bytes == *bytes, "the {} bytes that came differ from the {} served", file.bytes.len(), bytes.len());
    same("the name", &*file.name, "data.bin")?;
    same("the number of requests", trial.times_told(&format!("GET {path}")), 1)
}

async fn download_takes_a_file_that_the_page_made(trial: &Trial<'_>) -> Checked {
    let html = "<a download='made.txt'>Get</a>
        <script>document.querySelector('a').href = URL.createObjectURL(new Blob(['made']))</script>";
    let file = download(trial, html).await?;
    same("the file", (&*file.name, &*file.bytes), ("made.txt", b"made".as_slice()))
}
