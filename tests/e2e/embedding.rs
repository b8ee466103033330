//! A crate outside the workspace, built as its author would build it.

use std::process::Output;

use serde_json::json;
use tabyard::tools::Toolbox;
use tabyard::{
    ActionKind, Browser, BrowserBackend, BrowserSession, Capabilities, Config, ErrorCode, Outcome, Output as Value,
    Readiness, Request, Result, SessionSpec, async_trait,
};
use tokio::process::Command;

use crate::support::{Home, Site, assert_has, assert_lacks, is_running, workspace};

const GUIDE: &str = include_str!("../../docs/embedding.md");
const BACKEND_GUIDE: &str = include_str!("../../docs/writing-a-backend.md");

fn first_program(guide: &str) -> &str {
    guide.split_once("```rust\n").unwrap().1.split_once("```").unwrap().0
}

/// The programs are those of the guides, so the guides cannot go stale.
#[tokio::test]
#[ignore = "run `cargo xtask thorough`"]
async fn thorough_the_guides_programs_work_with_core_and_local_alone() {
    let (home, site) = (Home::new(), Site::start().await);
    let dependency = |name: &str| format!("{name} = {{ path = {:?} }}", workspace().join("crates").join(name));
    let manifest = format!(
        "[package]\nname = 'outsider'\nedition = '2024'\n[workspace]\n[profile.dev]\ndebug = false\ndebug-assertions = false\n[dependencies]\n{}\n{}\n\
        tokio = {{ version = '1', features = ['macros', 'rt-multi-thread'] }}",
        dependency("tabyard-core"),
        dependency("tabyard-local"),
    );
    std::fs::write(home.path("Cargo.toml"), manifest).unwrap();
    std::fs::copy(workspace().join("Cargo.lock"), home.path("Cargo.lock")).unwrap();
    std::fs::create_dir(home.path("src")).unwrap();
    // Ours, where most of its dependencies are built already.
    let target = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let cargo = async |program: &str, arguments: &[&str]| -> Output {
        std::fs::write(home.path("src/main.rs"), program).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(arguments)
            .arg("--offline")
            .current_dir(home.path(""))
            .env("CARGO_TARGET_DIR", target)
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .output()
            .await
            .unwrap()
    };
    let run = async |program: &str| {
        let built = cargo(program, &["build"]).await;
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        assert_lacks(&String::from_utf8_lossy(&built.stderr), "warning");
        let output = home.command(target.join("debug/outsider")).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };

    // Its settings may be those of the whole command.
    let keys: Vec<_> = tabyard::Registry::linked().settings().into_iter().map(|setting| setting.key).collect();
    let unknown = format!(
        "use tabyard_local as _; fn main() {{ for key in {keys:?} {{
            let checked = tabyard_core::Registry::linked().check(&tabyard_core::Config::new().set(key, ' '.to_string()));
            checked.err().into_iter().for_each(|error| println!(\"{{error}}\")); }} }}"
    );
    assert_eq!(run(&unknown).await, "");

    let program = first_program(GUIDE);
    assert!(program.lines().count() < 15);
    let url =
        site.serve("index", "<input id=search><button onclick=\"outerText = 'Found ' + search.value\">Go</button>");
    assert_has(
        &run(&program.replace("localhost:3000", &url).replace("browser.close().await", "Ok(())")).await,
        "- text: Found teapot",
    );
    assert_eq!(
        (is_running(home.path("tmp").to_str().unwrap()), home.temporary_files()),
        (false, vec![]),
        "exiting did not release it"
    );

    let tree = String::from_utf8(cargo(program, &["tree", "--prefix", "none"]).await.stdout).unwrap();
    assert_has(&tree, "tabyard-driver");
    ["reqwest", "rmcp", "axum", "tungstenite"].iter().for_each(|heavy| assert_lacks(&tree, heavy));

    let backend = first_program(BACKEND_GUIDE);
    assert_eq!(run(backend).await, "hello from acme\n");
    let refused = cargo(&backend.replace("\"acme\"", "\"local\""), &["build"]).await;
    assert_has(&String::from_utf8_lossy(&refused.stderr), "this backend id is reserved by tabyard");
    assert!(!refused.status.success());
}

/// A backend that can do one thing.
struct Calculator;

#[async_trait]
impl BrowserBackend for Calculator {
    fn id(&self) -> &str {
        "calculator"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::of([ActionKind::Evaluate])
    }

    async fn probe(&self) -> Readiness {
        Readiness::ready("It needs nothing.")
    }

    async fn open(&self, _: SessionSpec) -> Result<Box<dyn BrowserSession>> {
        Ok(Box::new(Self))
    }
}

#[async_trait]
impl BrowserSession for Calculator {
    async fn perform(&self, _: Request) -> Result<Outcome> {
        Ok(Outcome::new(Value::Value(2.into())))
    }

    async fn close(&self) -> Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn a_tool_that_the_backend_cannot_serve_is_not_listed() {
    let toolbox = Toolbox::new(Browser::with_config(Calculator, &Config::new()).unwrap());
    let names: Vec<_> = toolbox.definitions().into_iter().map(|tool| tool.name).collect();
    assert_eq!(names, ["browser_evaluate", "browser_read_artifact", "browser_batch", "browser_more"]);
    assert_eq!(toolbox.call("browser_evaluate", json!({ "expression": "1 + 1" })).await.error, None);
    assert_eq!(toolbox.call("browser_snapshot", json!({})).await.error, Some(ErrorCode::Unsupported));
}

#[test]
fn a_backend_that_is_given_by_hand_has_its_settings_checked_too() {
    let with = |key| Browser::with_config(Calculator, &Config::new().set(key, "a.test")).map(drop);
    assert_eq!(with("calculator.host"), Ok(()));
    assert_has(with("allowed_hosts").unwrap_err().hint(), "Did you mean `allow_hosts`?");
}
