//! The shell examples of the README and the guides give the replies that they show.

use std::fs;
use std::path::Path;

use crate::stand_in::chromium::Chromium;
use crate::support::camofox::Camofox;
use crate::support::{Home, Page, PersonsBrowser, ScriptedModel, Shell, Site, in_time, run, unfenced, workspace};

const SHOWN_SITE: &str = "localhost:3000";
const SHOWN_DEBUGGING_PORT: &str = "9222";
const SHOWN_CAMOFOX: &str = "http://localhost:9377";
/// Stands for any text.
const GAP: char = '…';

const TEAS: &str =
    "<title>Teas</title><table><tr><th>Tea<th>Price<tr><td>Sencha<td>12.50<tr><td>Gyokuro<td>31.00</table>";
const LOGIN: &str = "<title>Sign in</title><form onsubmit='outerText = `Welcome, ${user.value}.`; return false'>
    <input id=user autocomplete=username><input type=password><button>Sign in</button></form>";

#[tokio::test]
async fn each_console_block_prints_what_it_shows() {
    let (shell, site, mut model) = (Shell::new(), Site::start().await, ScriptedModel::start().await);
    let mut running = Chromium::spawn(&["--remote-debugging-port=0", "about:blank"]);
    site.serve("order", Page::bytes("{}"));
    site.serve("teas", TEAS);
    site.serve("login", LOGIN);
    let port_of = |url: &str| url::Url::parse(url).unwrap().port().unwrap().to_string();
    let host = format!("localhost:{}", port_of(&site.serve("shop", include_str!("guides.html"))));
    let (camofox, ()) = tokio::join!(Camofox::start(&[]), make_a_persons_profile(&shell.0));
    let actual = [
        // First, since another's port may hold these digits.
        (SHOWN_DEBUGGING_PORT, port_of(&running.announced_socket().await)),
        (SHOWN_SITE, host),
        (SHOWN_CAMOFOX, camofox.url()),
    ];
    let as_run =
        |shown: &str| actual.iter().fold(shown.to_owned(), |text, (shown, actual)| text.replace(shown, actual));

    let lightpanda = workspace().join("target/tools/lightpanda/lightpanda");
    let programs = [Home::binary().parent().unwrap(), &lightpanda, &shell.0.path("bin")]
        .map(|folder| folder.display().to_string())
        .join(":");
    let (path, server) = (format!("{programs}:{}", std::env::var("PATH").unwrap()), model.url.clone());
    tokio::spawn(async move { model.asked().await.finish("completed", "Sencha costs 12.50.") });

    let (mut commands, mut mismatches) = (0, Vec::new());
    let docs = fs::read_dir(workspace().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in docs.chain([workspace().join("README.md")]).filter(|page| page.extension() == Some("md".as_ref())) {
        let mut exports = String::new();
        for (command, shown) in steps_in(&page) {
            if command.starts_with("export ") {
                exports += &format!("{command}; ");
                continue;
            }
            let mut sh = shell.0.command("sh");
            sh.args(["-c", &as_run(&format!("{exports}{command}"))]).env("TABYARD_SESSION", page.file_stem().unwrap());
            sh.envs([("PATH", &path), ("OPENAI_BASE_URL", &server)]);
            let (code, printed) = in_time(&command, run(&mut sh)).await;
            if code != i32::from(shown.starts_with('[')) || !fits(unfenced(&printed).trim_end(), &as_run(&shown)) {
                mismatches.push(format!("{} ({code})\n$ {command}\n{printed}", page.display()));
            }
            commands += 1;
        }
    }
    assert!(mismatches.is_empty() && commands > 40, "{commands} commands\n{}", mismatches.join("\n"));
}

async fn make_a_persons_profile(home: &Home) {
    fs::create_dir(home.path("bin")).unwrap();
    home.script("bin/chromium", &format!(r#"exec '{}' "$@""#, PersonsBrowser::program().display())).await;
    PersonsBrowser::start(home, &["--remote-debugging-port=0"]).await.quit().await;
}

/// Each command, and what is shown after it.
fn steps_in(page: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(page).unwrap();
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    let steps = blocks.flat_map(|block| block.split("\n$ ").skip(1));
    steps
        .map(|step| step.split_once('\n').unwrap_or((step, "")))
        .map(|(command, shown)| (command.into(), shown.into()))
        .collect()
}

fn fits(printed: &str, shown: &str) -> bool {
    let Some((start, later)) = shown.split_once(GAP) else { return printed == shown };
    let Some(rest) = printed.strip_prefix(start) else { return false };
    (0..=rest.len()).any(|at| rest.get(at..).is_some_and(|rest| fits(rest, later)))
}
