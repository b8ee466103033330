//! Uploads, downloads and screenshots, and the folder that they are kept to.

use serde_json::json;
use tabyard::ErrorCode::{Blocked, InvalidArgument, NavigationFailed, NotActionable, QuotaExceeded, Timeout};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

use crate::support::{Agent, Page, assert_has, in_time, value_of};

pub(crate) const UPLOADS: &str = "<input id=direct type=file multiple><input id=picker type=file hidden>
    <button id=opener onclick=picker.click()>Attach</button><button id=idle>Idle</button><script>
    document.onchange = async ({ target }) => {
      const files = [...target.files]; target.value = '';
      for (const file of files) tell([target.id, file.name, file.type, await file.text()].join('-'));
    }</script>";

#[tokio::test]
async fn files_reach_an_input_directly_or_through_its_chooser() {
    let agent = Agent::in_full_on(UPLOADS).await;
    std::fs::write(agent.path("a.txt"), "one").unwrap();
    std::fs::write(agent.path("b"), "").unwrap();
    agent.ok("upload_file", json!({ "selector": "#direct", "paths": ["a.txt", agent.path("b")] })).await;
    agent.site.told("direct-a.txt-text/plain-one").await;
    agent.site.told("direct-b--").await;
    assert_eq!(
        agent.unobserved("upload_file", json!({ "selector": "#opener", "path": "a.txt" })).await,
        "Gave 1 file(s) of 3 bytes to #opener."
    );
    agent.site.told("picker-a.txt-text/plain-one").await;

    agent.fails(InvalidArgument, "upload_file", json!({ "selector": "#picker", "paths": ["a.txt", "b"] })).await;
    assert_has(
        &agent.gives_up(NotActionable, "upload_file", json!({ "selector": "#idle", "path": "a.txt" })).await,
        "opened no file chooser",
    );
}

#[tokio::test]
async fn paths_outside_the_project_folder_are_refused_before_anything_happens() {
    let agent = Agent::in_full_on(UPLOADS).await;
    let outside = tempfile::NamedTempFile::new().unwrap();
    std::os::unix::fs::symlink(outside.path(), agent.path("link")).unwrap();
    std::fs::create_dir(agent.path("folder")).unwrap();
    for tool in ["upload_file", "download", "screenshot"] {
        for (path, code) in [
            (outside.path().to_str().unwrap(), Blocked),
            ("link", Blocked),
            ("../x", Blocked),
            ("folder", InvalidArgument),
        ] {
            assert_has(&agent.fails(code, tool, json!({ "selector": "#opener", "path": path })).await, path);
        }
    }
    assert_has(
        &agent.fails(InvalidArgument, "upload_file", json!({ "selector": "#opener", "path": "none" })).await,
        "`none` is not an existing file",
    );
    assert_eq!((agent.seen().await, outside.as_file().metadata().unwrap().len()), (String::new(), 0));
}

#[tokio::test]
async fn downloads_are_saved_however_they_begin() {
    let agent = Agent::in_full_on(
        "<a id=link href=rows>A</a> <a id=tab href=rows target=_blank>B</a> <a id=made download=made.txt>C</a> <b id=idle>D</b>
        <script>made.href = URL.createObjectURL(new Blob(['made']))</script>",
    )
    .await;
    let rows = agent.site.serve("rows", Page::attachment("../../rows.csv", "a,b"));
    let saved = |reply: tabyard::tools::Reply| {
        assert_eq!(reply.error, None, "{}", reply.text);
        let path = &reply.files[0].path;
        assert!(
            path.parent() == Some(&agent.path(".tabyard/artifacts")) || *path == agent.path("out/made.txt"),
            "{path:?}"
        );
        std::fs::read_to_string(path).unwrap()
    };
    assert_eq!(saved(agent.call("download", json!({ "selector": "#link" })).await), "a,b");
    assert_eq!(saved(agent.call("download", json!({ "selector": "#tab" })).await), "a,b");
    assert_eq!(saved(agent.call("download", json!({ "selector": "#made", "path": "out/made.txt" })).await), "made");
    assert_eq!(saved(agent.call("navigate", json!({ "url": rows })).await), "a,b");

    agent.ok("click", json!({ "selector": "#link" })).await;
    let uri = value_of(&agent.ok("download", json!({})).await, "artifact_uri");
    assert_eq!(agent.ok("read_artifact", json!({ "uri": uri })).await, "a,b");
    assert_eq!(std::fs::read_dir(agent.path(".tabyard/artifacts")).unwrap().count(), 5);
    assert_eq!(std::fs::read_to_string(agent.path(".tabyard/artifacts/.gitignore")).unwrap(), "*\n");
    assert_has(&agent.gives_up(Timeout, "download", json!({ "selector": "#idle" })).await, "no download began");
}

/// The colour of a picture's middle, as the browser itself decodes it.
async fn middle_of(agent: &Agent, reply: &tabyard::tools::Reply) -> serde_json::Value {
    let script = format!(
        "const image = await createImageBitmap(await (await fetch('data:;base64,{}')).blob());
        const canvas = new OffscreenCanvas(1, 1).getContext('2d');
        canvas.drawImage(image, -image.width >> 1, -image.height >> 1);
        return [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)]",
        reply.images[0].bytes.to_base64()
    );
    agent.js(&script).await
}

#[tokio::test]
async fn screenshots_show_what_was_asked_for_at_the_size_reported() {
    let agent = Agent::new().await;
    agent.site.serve("inner", "<p id=red style=width:40px;height:30px;margin:400px;background:red>");
    agent.open("<body style=margin:0;height:4000px;background:blue><iframe src=$OTHER/inner style=margin-top:3000px></iframe>").await;

    let whole =
        agent.call("screenshot", json!({ "fullPage": true, "includeImage": true, "sendToChannel": true })).await;
    assert_has(&whole.text, "Image 1280x4000, pixel ratio 1; viewport 1280x720 CSS pixels.");
    assert_has(&whole.text, "It is attached as 3 tiles from the top, each 1334 CSS pixels high.");
    let sizes = whole.images.iter().map(|tile| image::load_from_memory(&tile.bytes).unwrap().into_rgb8().dimensions());
    assert_eq!(Vec::from_iter(sizes), [(1280, 1334), (1280, 1334), (1280, 1332)]);
    assert!(whole.files[0].send_to_channel);
    assert_eq!(middle_of(&agent, &whole).await, json!([0, 0, 255]));

    let element = agent.call("screenshot", json!({ "selector": "#red", "includeImage": true })).await;
    assert_has(&element.text, "Image 40x30");
    assert_eq!(middle_of(&agent, &element).await, json!([255, 0, 0]));

    agent.ok("resize", json!({ "width": 400, "height": 300 })).await;
    assert_has(&agent.ok("screenshot", json!({ "path": "small.jpg" })).await, "Image 400x300");
    assert!(std::fs::read(agent.path("small.jpg")).unwrap().starts_with(b"\xff\xd8"));
}

#[tokio::test]
async fn annotations_are_in_the_picture_and_not_left_in_the_page() {
    let agent = Agent::in_full_on("<button style=margin:50px>Go</button>").await;
    let picture =
        async |annotate| agent.call("screenshot", json!({ "annotate": annotate, "includeImage": true })).await.images;
    let (before, annotated, after) = (picture(false).await, picture(true).await, picture(false).await);
    assert!(before != annotated && before == after);
}

#[tokio::test]
async fn a_download_link_is_no_navigation_and_a_failed_one_is_told_once() {
    let agent = Agent::in_full_on(
        "<a id=good href=rows download>A</a> <a id=bad href=none download>B</a> <a id=page href=next>C</a>
        <input id=box type=checkbox>",
    )
    .await;
    agent.site.serve("rows", Page::bytes("a,b"));
    agent.site.serve("next", "");
    assert_has(&agent.ok("download", json!({ "selector": "#good" })).await, "Downloaded 3 bytes");
    assert_eq!(agent.unobserved("click", json!({ "selector": "#box" })).await, "Clicked #box.\nIt is now checked.");
    agent.fails(NavigationFailed, "download", json!({ "selector": "#bad" })).await;
    assert_eq!(agent.unobserved("click", json!({ "selector": "#box" })).await, "Clicked #box.\nIt is now unchecked.");
    assert_has(&agent.gives_up(Timeout, "download", json!({ "selector": "#page" })).await, "the tab moved to a page");
}

/// Opens a page whose `/file` the test answers itself. The task gives that request's connection.
async fn page_with_file(agent: &Agent, html: &'static str) -> JoinHandle<TcpStream> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = listener.local_addr().unwrap().to_string();
    let asked = tokio::spawn(async move {
        loop {
            let (mut browser, mut request) = (listener.accept().await.unwrap().0, [0; 4096]);
            if browser.read(&mut request).await.is_ok() && request.starts_with(b"GET /file") {
                return browser;
            }
            let _ =
                browser.write_all(format!("HTTP/1.0 200 OK\r\ncontent-type: text/html\r\n\r\n{html}").as_bytes()).await;
        }
    });
    agent.ok("navigate", json!({ "url": url })).await;
    asked
}

/// Begins a download that never ends, and returns when the browser has hung up.
async fn send_until_refused(mut browser: TcpStream, header: &str) {
    let head = format!("HTTP/1.1 200 OK\r\ncontent-type: application/zip\r\n{header}\r\n\r\n");
    let _ = browser.write_all((head + &"x".repeat(100_000)).as_bytes()).await;
    let _ = in_time("the browser to hang up", browser.read_to_end(&mut Vec::new())).await;
}

#[tokio::test]
async fn a_file_past_the_limit_is_refused_before_it_has_travelled() {
    let agent = Agent::new().await;
    let asked = page_with_file(&agent, "<input type=file><a href=file>Get</a>").await;
    let sending = async { send_until_refused(asked.await.unwrap(), "content-length: 104857601").await };
    let (refused, ()) = tokio::join!(agent.fails(QuotaExceeded, "download", json!({ "selector": "a" })), sending);
    assert_has(&refused, "larger than 100 MiB");

    std::fs::File::create(agent.path("large")).unwrap().set_len((100 << 20) + 1).unwrap();
    let refused = agent.fails(QuotaExceeded, "upload_file", json!({ "selector": "input", "path": "large" })).await;
    assert_has(&refused, "larger than 100 MiB");
}

#[tokio::test]
async fn a_download_whose_frame_has_gone_is_cancelled() {
    let agent = Agent::new().await;
    let asked = page_with_file(&agent, "<iframe id=frame srcdoc='<a href=file download>Get</a>'></iframe>").await;
    agent.ok("click", json!({ "selector": "a" })).await;
    let browser = in_time("the request", asked).await.unwrap();
    agent.js("frame.remove()").await;
    send_until_refused(browser, "connection: close").await;
}

#[tokio::test]
async fn the_systems_pickers_open_an_upload_and_save_to_a_download() {
    let agent = Agent::in_full_on(
        "<button id=edit>Edit</button><button id=keep>Keep</button><script>let text;
        edit.onclick = async () => (text = await (await (await showOpenFilePicker())[0].getFile()).text());
        keep.onclick = async () => {
            const writer = await (await showSaveFilePicker({ suggestedName: 'copy.txt' })).createWritable();
            await writer.write(text); await writer.write({ type: 'write', position: 0, data: 'T' }); await writer.truncate(3);
            await writer.close() }</script>",
    )
    .await;
    std::fs::write(agent.path("note.txt"), "teapot").unwrap();
    agent.ok("upload_file", json!({ "selector": "#edit", "path": "note.txt" })).await;
    let saved = agent.call("download", json!({ "selector": "#keep" })).await.files.remove(0).path;
    assert!(saved.ends_with("copy.txt") && std::fs::read(&saved).unwrap() == b"Tea", "{saved:?}");
    assert_eq!(agent.js("showSaveFilePicker.toString().includes('showSaveFilePicker')").await, true);
}
