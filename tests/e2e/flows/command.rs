//! `tabyard flow`, `tabyard trace` and the agent's flags for them.

use std::fs;

use serde_json::json;

use crate::support::{Home, ScriptedModel, Shell, Site, assert_has, assert_lacks, in_time, run};

/// It reads differently in an address, in HTML and in JSON.
const PASSWORD: &str = "canary <&\"ä";
const LOGIN: &str = "<form action=in><label>Name <input name=user></label><label>Password <input name=word type=password
    style='font-size: 60px' oninput='type = `text`; console.error(value); fetch(`log?${encodeURIComponent(value)}`)'></label><button>Sign in</button></form>";

#[tokio::test]
async fn a_password_is_in_no_flow_trace_video_export_or_report() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let read = |name: &str| fs::read_to_string(shell.0.path(name)).unwrap();
    site.serve("log", "");
    site.serve("in", "<h1>Welcome</h1>");
    shell.ok(&["trace", "start"]).await;
    shell.ok(&["open", &site.serve("index", LOGIN)]).await;
    shell.ok(&["fill", "label=Name", "Ada", "label=Password", PASSWORD, "--submit", "text=Sign in"]).await;
    shell.ok(&["assert", "h1", "--text", "Welcome"]).await;
    let mut all = shell.ok(&["flow", "save", "login.json", "--var", "name=Ada"]).await;
    all += &shell.ok(&["trace", "save", "recorded.html"]).await;
    all += &shell.ok(&["flow", "export", "login.json"]).await;
    assert_has(&read("login.json"), r#""variables": {"name": "Ada", "password": null}"#);
    assert_has(&shell.exits(2, &["flow", "run", "login.json"]).await, "TABYARD_VAR_PASSWORD");

    let replay = async |password: &str, name: &str| {
        let [junit, trace] = ["xml", "html"].map(|ending| format!("{name}.{ending}"));
        let mut command = shell.command(&["flow", "run", "login.json", "--junit", &junit, "--trace", &trace]);
        in_time("the replay", run(command.env("TABYARD_VAR_PASSWORD", password))).await
    };
    let (code, said) = replay(PASSWORD, "passed").await;
    assert!(
        code == 0 && said.starts_with("1 of 1 passed.") && said.contains("  4. click button \"Sign in\""),
        "{said}"
    );
    assert_has(&read("passed.xml"), r#"<testsuites tests="1" failures="0""#);
    all += &said;

    // The field shows its text, so only a mask makes the videos of two passwords alike.
    replay("WWWWWWWWWWWW", "other").await;
    assert_eq!(frames_of(&shell.0, "passed.webm").await, frames_of(&shell.0, "other.webm").await);

    site.serve("in", "<script>alert(new URLSearchParams(location.search).get('word') + ' is <wrong>')</script>");
    let (code, said) = replay(PASSWORD, "failed").await;
    assert!(code == 1 && said.contains("--session flow-") && said.contains("--from 5"), "{said}");
    assert_has(&read("failed.xml"), "[redacted] is &lt;wrong&gt;");
    all += &said;
    all.extend(["login.json", "recorded.html", "passed.html", "passed.xml", "failed.html", "failed.xml"].map(read));
    assert_lacks(&all, "canary");
}

/// The brightness of a video's frames, too coarse to tell a caret from none, but not a word from another.
async fn frames_of(home: &Home, name: &str) -> Vec<u8> {
    let words = ["-v", "error", "-i", name, "-vf", "scale=32:18:flags=area,format=gray", "-f", "rawvideo", "-"];
    let frames = home.command("ffmpeg").args(words).output().await.expect("`cargo xtask test` installs ffmpeg").stdout;
    assert!(frames.len() >= 5 * 32 * 18, "{name} has {} bytes of frames", frames.len());
    frames.iter().map(|shade| shade / 64).collect()
}

#[tokio::test]
async fn the_agent_leaves_a_trace_and_a_flow_that_needs_no_model() {
    let (shell, site, mut model) = (Shell::new(), Site::start().await, ScriptedModel::start().await);
    let url = site.serve("index", "<input aria-label=Search onchange=\"fetch('told/' + value)\">");
    let words =
        ["run", "Find {{what}}", "--var", "what=tea", "--url", &url, "--trace", "run.html", "--save-flow", "find.json"];
    let mut command = shell.command(&words);
    let ((code, said), ()) = tokio::join!(run(command.envs(model.variables())), async {
        let asked = model.asked().await;
        let field = asked.find("Search");
        asked.call("browser_type", json!({ "note": "Search", "selector": field, "text": "tea", "submit": true }));
        model.asked().await.finish("completed", "Found.");
    });
    assert_eq!(code, 0, "{said}");
    assert_has(&fs::read_to_string(shell.0.path("run.html")).unwrap(), "class=\"mark\"");
    shell.ok(&["flow", "run", "find.json", "--var", "what=figs"]).await;
    assert_eq!([site.hits("told/tea"), site.hits("told/figs")], [1, 1]);
    assert_has(&shell.exits(2, &words).await, "find.json exists");
}
