//! The npm package's launcher and client, around the program that the tests have built.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::support::{Home, Shell, Site, assert_has, in_time, run, run_with_input, workspace};

fn install_launcher(home: &Home) {
    let folder = home.path("node_modules/tabyard");
    fs::create_dir_all(&folder).unwrap();
    for file in fs::read_dir(workspace().join("packages/npm")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
}

async fn install_program(home: &Home) {
    let (_, platform) = run(home.command("node").args(["-p", "`${process.platform}-${process.arch}`"])).await;
    let folder = home.path(&format!("node_modules/tabyard-{}", platform.trim()));
    fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(Home::binary(), folder.join("tabyard")).unwrap();
}

fn launcher(home: &Home, words: &[&str]) -> Command {
    let mut node = home.command("node");
    node.arg("node_modules/tabyard/launcher.js").args(words);
    node
}

#[tokio::test]
async fn the_launcher_passes_on_input_and_the_exit_code_and_its_program_ends_with_it() {
    let home = Home::new();
    install_launcher(&home);
    assert_has(&run(&mut launcher(&home, &["doctor"])).await.1, "which holds the program, is not installed");
    install_program(&home).await;
    let (code, said) = run_with_input(&mut launcher(&home, &["call", "browser_tabs", "-"]), "nonsense").await;
    assert_eq!((code, said.contains("JSON")), (2, true), "{said}");

    for (signal, code) in [(Signal::TERM, Some(0)), (Signal::KILL, None)] {
        let mut server = launcher(&home, &["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        input.write_all(b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\n").await.unwrap();
        in_time("an answer", output.read_line(&mut String::new())).await.unwrap();
        kill_process(Pid::from_raw(server.id().unwrap().cast_signed()).unwrap(), signal).unwrap();
        // Its input is still open, and its output closes only once the program too has ended.
        in_time("the program's end", output.read_to_end(&mut Vec::new())).await.unwrap();
        assert_eq!(server.wait().await.unwrap().code(), code);
    }
}

#[tokio::test]
async fn the_guides_program_runs_and_a_call_can_fail_be_cancelled_and_outlast_its_host() {
    let (shell, site) = (Shell::new(), Site::start().await);
    install_launcher(&shell.0);
    install_program(&shell.0).await;
    let url =
        site.serve("shop", "<title>Shop</title><button onclick=\"document.title = 'Thé 🍵'\">Place order</button>");
    let guide = fs::read_to_string(workspace().join("docs/scripts.md")).unwrap();
    let example = guide.split("```ts\n").nth(1).unwrap().split("```").next().unwrap().replace("localhost:3000", &url);
    let more = "import { execFileSync } from 'node:child_process';
        const said = (call) => call.then(({ value }) => value, ({ name, code }) => name === 'TabyardError' ? code : name);
        const stop = new AbortController(), endless = browser.call('browser_evaluate', { expression: 'new Promise(() => {})' }, stop);
        stop.abort();
        console.log(await said(endless), await said(browser.call('browser_click', {})));
        execFileSync('node', ['node_modules/tabyard/launcher.js', 'stop']);
        await browser.call('browser_navigate', { url: 'about:blank#ours' });
        console.log((await said(browser.call('browser_evaluate', { expression: `'é'.repeat(location.hash === '#ours' && 200000)`, session: undefined }))).length);";
    fs::write(shell.0.path("main.mjs"), example + more).unwrap();
    let ran = in_time("the program", run(shell.0.command("node").arg("main.mjs"))).await;
    assert_eq!(ran, (0, "Thé 🍵\nAbortError INVALID_ARGUMENT\n200000\n".to_owned()));
}
