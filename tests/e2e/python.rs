//! `browser_exec`, and the module for notebooks.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tabyard::ErrorCode::{InvalidArgument, ScriptError, Timeout, Unavailable};

use crate::raw::refused_methods;
use crate::support::{
    Agent, Home, Server, Shell, Shop, Site, assert_has, assert_lacks, assert_ordered, eventually, is_running, quiet,
    run, workspace,
};

async fn scripter() -> Agent {
    Agent::with(quiet().set("allow_exec", true)).await
}

fn code(source: &str) -> Value {
    json!({ "code": source })
}

/// Leaves a child, and a grandchild that has left both its parent and its group. Each has `mark` in its command line.
fn spawner(mark: &str) -> String {
    format!(
        "import subprocess, sys\n\
        linger = [sys.executable, '-c', 'import signal; signal.pause()', {mark:?}]\n\
        subprocess.Popen(linger)\n\
        subprocess.run([sys.executable, '-c', f'import subprocess; subprocess.Popen({{linger}}, start_new_session=True)'])\n"
    )
}

#[tokio::test]
async fn a_script_orders_from_the_demo_shop_even_as_the_only_tool() {
    let (agent, shop) = (
        Agent::with(quiet().set("allow_exec", true).set("tools.only", "browser_exec")).await,
        Shop::open().await.unwrap(),
    );
    let reply = agent
        .call("exec", code(&format!("SHOP = {:?}\n{}", shop.url, include_str!("../python/order_in_exec.py"))))
        .await;
    assert_eq!((reply.error, &reply.value["output"]), (None, &json!("Order received")), "{}", reply.text);
    assert!(reply.images.len() == 1 && reply.images[0].bytes.starts_with(b"\x89PNG"));
    assert_ordered(&shop);
    assert_eq!(agent.js("document.title").await, "Thank you");
}

#[tokio::test]
async fn the_browser_and_the_workspace_persist_for_each_session_and_the_process_does_not() {
    let agent = scripter().await;
    let url =
        agent.site.serve("tall", "<title>Tall</title><p style='height: 5000px'><script>console.log('loaded')</script>");
    let first = format!(
        "import os, pathlib\nkept = 1\ngoto_url({url:?})\nblank = new_tab()\n\
        pathlib.Path(os.environ['BH_AGENT_WORKSPACE'], 'mine.py').write_text('NAME = \"東京\"', 'utf-8')"
    );
    assert_has(
        &agent.ok("exec", code(&first)).await,
        &format!("Workspace: {}", agent.path(".tabyard/workspaces/default").display()),
    );

    let second = "import mine\nprint(mine.NAME, 'kept' in globals(), ensure_real_tab()['title'])\n\
        print([event['params']['args'][0]['value'] for event in drain_events() if event['method'] == 'Runtime.consoleAPICalled'])\n\
        print(scroll(dy=250)['moved']['y'], 'Runtime.consoleAPICalled' in str(drain_events()))\n\
        switch_tab(list_tabs()[1]); close_tab(); print(len(list_tabs()))";
    assert_has(&agent.ok("exec", code(second)).await, "東京 False Tall\n['loaded']\n250.0 False\n1\n");
    let elsewhere = json!({ "code": "print(list_tabs()); import mine", "session": "other" });
    let failure = agent.fails(ScriptError, "exec", elsewhere).await;
    assert!(failure.contains("No module named 'mine'") && failure.contains("until then:\n[]"), "{failure}");

    let refusals = format!(
        "for method in {:?}:\n  try: cdp(method)\n  except TabyardError as error: print(error.code)",
        refused_methods()
    );
    assert_eq!(agent.ok("exec", code(&refusals)).await.matches("BLOCKED").count(), refused_methods().len());
}

#[tokio::test]
async fn a_failure_points_at_the_callers_line_and_keeps_the_output() {
    let agent = scripter().await;
    // Neither may stand in for the module of its name.
    ["json.py", "select.py"].iter().for_each(|name| std::fs::write(agent.path(name), "raise SystemExit(9)").unwrap());
    let failure = agent
        .fails(ScriptError, "exec", code("print('x' * 99_999)\ndef go():\n    goto_url('chrome://version')\ngo()"))
        .await;
    for part in [
        "line 4, in <module>",
        "line 3, in go\n    goto_url('chrome://version')",
        "tabyard.TabyardError: [BLOCKED]",
        "artifact_uri=",
    ] {
        assert_has(&failure, part);
    }
    assert_lacks(&failure, ".py");
    assert_has(&agent.fails(ScriptError, "exec", code("x = 1\nif x\n")).await, "line 2\n    if x");
    assert_has(&agent.fails(ScriptError, "exec", code("input()")).await, "EOFError");
    assert_has(&agent.fails(ScriptError, "exec", code("import sys; sys.exit(3)")).await, "exited with status 3");
    assert_has(
        &agent
            .ok("exec", code("import os, sys; os.write(1, b'\\xff'); print('err', file=sys.stderr); sys.exit()"))
            .await,
        "\u{fffd}err",
    );
    assert_has(
        &agent.ok("exec", code("for _ in range(20): print('x' * 999_999)")).await,
        "The last 15000000 bytes of output are not kept.",
    );
    agent.fails(InvalidArgument, "exec", json!({ "code": "1", "timeout_s": 1801 })).await;
    agent.fails(InvalidArgument, "exec", code(" ")).await;
    let without = Agent::with(quiet().set("allow_exec", true).set("exec.python", "no-such-python")).await;
    assert_has(&without.fails(Unavailable, "exec", code("1")).await, "TABYARD_PYTHON");
}

#[tokio::test]
async fn however_a_script_ends_its_processes_do_too() {
    let agent = scripter().await;
    let mark = agent.path("mark").to_str().unwrap().to_owned();
    agent.open("<title>Kept</title>").await;
    agent.ok("exec", code(&spawner(&mark))).await;
    assert!(!is_running(&mark));

    // The last line never gives up the interpreter's lock.
    let endless = spawner(&mark) + "print('so far', end='')\nimport re; re.match('(a*)*b', 'a' * 99)";
    assert_has(&agent.fails(Timeout, "exec", json!({ "code": endless, "timeout_s": 5 })).await, "so far");
    assert!(!is_running(&mark));
    assert_eq!(agent.js("document.title").await, "Kept");

    let (home, site) = (Home::new(), Site::start().await);
    let mut server = Server::start(home.tabyard(&["mcp"]).env("TABYARD_ALLOW_EXEC", "1")).await;
    let waiting = spawner(&mark)
        + &format!(
            "import signal, urllib.request; urllib.request.urlopen('{}/told/spawned'); signal.pause()",
            site.home
        );
    server.write(json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "browser_exec", "arguments": code(&waiting) } })).await;
    site.told("spawned").await;
    kill_process(Pid::from_raw(server.process.id().unwrap() as i32).unwrap(), Signal::KILL).unwrap();
    eventually("the script's processes to end", async || !is_running(&mark)).await;
    assert_eq!(home.temporary_files(), [] as [std::path::PathBuf; 0]);
}

#[tokio::test]
async fn our_keys_are_not_in_a_scripts_environment() {
    let home = Home::new();
    let mut command = home.tabyard(&["mcp"]);
    for name in [
        "BROWSERBASE_API_KEY",
        "BROWSER_USE_API_KEY",
        "FIRECRAWL_API_KEY",
        "TABYARD_RELAY_TOKEN",
        "TABYARD_SERVE_TOKEN",
    ] {
        command.env(name, "canary-canary-canary");
    }
    let mut server = Server::start(command.env("TABYARD_ALLOW_EXEC", "1").env("THEIRS", "kept")).await;
    let script = "import os; print([name for name, value in os.environ.items() if 'canary' in value], os.environ['THEIRS'], 'canary-' * 3)";
    assert_has(&server.say("exec", code(script)).await, "[] kept [redacted]-");
}

#[tokio::test]
async fn the_installed_module_orders_from_the_demo_shop_in_an_ipython_kernel() {
    let (shell, shop) = (Shell::new(), Shop::open().await.unwrap());
    let (python, packages) = (workspace().join("target/tools/python/bin/python"), shell.0.path("packages"));
    assert!(python.exists(), "`cargo xtask test` installs Jupyter's kernel");
    let mut pip = shell.0.command(&python);
    pip.args("-m pip install --no-index --no-build-isolation --disable-pip-version-check --target".split(' '));
    let (code, printed) = run(pip.arg(&packages).arg(workspace().join("crates/tabyard-script/python"))).await;
    assert!(code == 0 && packages.join("tabyard/py.typed").exists(), "{printed}");

    let mut notebook = shell.0.command(&python);
    let path = format!("{}:{}", Home::binary().parent().unwrap().display(), std::env::var("PATH").unwrap());
    notebook.env("PATH", path).env("PYTHONPATH", packages).env("REFUSED", refused_methods().join(" "));
    notebook.args(["run_cells.py", "order_in_notebook.py"].map(|name| workspace().join("tests/python").join(name)));
    // The test's own `tabyard` folder would be taken for the package.
    let (code, printed) = run(notebook.arg(&shop.url).current_dir(shell.0.path("tmp"))).await;
    assert!(code == 0 && printed.contains("all cells ran"), "{printed}");
    assert_ordered(&shop);
}
