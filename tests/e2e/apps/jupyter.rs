//! JupyterLab, checked in the notebook's file.

use serde_json::{Value, json};

use super::{Model, Running, free_port, installed};
use crate::support::{Home, eventually};

const CELL: &str = "def double(n):\n    if n:\n        return [n * 2]\n\nprint('twice', double(21))";

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn a_notebook_is_made_run_renamed_and_saved() {
    let (home, port, model) = (Home::new(), free_port(), Model::new().await);
    let mut jupyter = home.command(installed("jupyter/bin/jupyter-lab"));
    jupyter.args([
        "--allow-root",
        "--no-browser",
        "--ip=127.0.0.1",
        "--IdentityProvider.token=test",
        &format!("--port={port}"),
    ]);
    // These would ask the internet.
    jupyter.args(["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]);
    let _jupyter =
        Running::on(port, jupyter.arg("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")).await;

    model.open(&format!("127.0.0.1:{port}/lab?token=test")).await;
    model.click("button \"Python 3").await;
    model.sees("| Idle").await;
    model.write("- textbox [focused] [ref", CELL).await;
    model.click("Run this cell").await;
    model.sees("twice [42]").await;

    model.act("click", "]: Untitled.ipynb", json!({ "button": "right" })).await;
    model.click("menuitem \"Rename").await;
    model.0.ok("type", json!({ "text": "Doubling.ipynb", "submit": true })).await;
    model.sees("tab \"Doubling.ipynb").await;
    model.click("button \"Save").await;

    let saved = || serde_json::from_slice::<Value>(&std::fs::read(home.path("Doubling.ipynb")).ok()?).ok();
    let has_output =
        async || saved().is_some_and(|book| book["cells"][0]["outputs"][0]["text"] == json!(["twice [42]\n"]));
    eventually("the notebook to be saved", has_output).await;
    assert_eq!(saved().unwrap()["cells"][0]["source"], json!(CELL.split_inclusive('\n').collect::<Vec<_>>()));
    assert!(!home.path("Untitled.ipynb").exists());
}
