//! The shell examples of the README and the guides give the replies that they show.

use std::fs;

use crate::support::{Home, Page, Shell, Site, in_time, run, unfenced, workspace};

const SHOWN_SITE: &str = "localhost:3000";

#[tokio::test]
async fn each_console_block_prints_what_it_shows() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let url = site.serve("shop", include_str!("guides.html"));
    site.serve("order", Page::bytes("{}"));
    site.serve(
        "teas",
        "<title>Teas</title><table><tr><th>Tea<th>Price<tr><td>Sencha<td>12.50<tr><td>Gyokuro<td>31.00</table>",
    );
    let host = url.trim_start_matches("http://").trim_end_matches("/shop");
    let path = format!("{}:{}", Home::binary().parent().unwrap().display(), std::env::var("PATH").unwrap());

    let mut pages: Vec<_> =
        fs::read_dir(workspace().join("docs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    let mut commands = 0;
    for page in pages.into_iter().chain([workspace().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        for block in text.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap()) {
            for step in block.split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let mut sh = shell.0.command("sh");
                sh.args(["-c", &command.replace(SHOWN_SITE, host)]).env("PATH", &path);
                let (code, printed) = in_time(command, run(sh.env("TABYARD_SESSION", page.file_stem().unwrap()))).await;
                let printed = unfenced(&printed).replace(host, SHOWN_SITE);
                assert_eq!((code, printed.trim_end()), (0, shown), "{}: {command}", page.display());
                commands += 1;
            }
        }
    }
    assert!(commands > 5);
}
