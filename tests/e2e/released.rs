//! The programs that the first release's docs show. Only their addresses and refs are filled in, and nothing else here
//! may change. Its whole Rust programs are in `crates/tabyard/examples`.

use serde_json::json;
use tabyard::{Browser, Config, Result};

use crate::stand_in::chromium::Chromium;
use crate::support::{Shell, Site, assert_has, run, unfenced};

const SHOWN_SITE: &str = "localhost:3000";
const PAGE: &str = "<title>Teas</title><a href=teas>More</a>
    <form onsubmit='outerHTML = `<h2>Found ${search.value}</h2>`; return false'><input id=search><button>Go</button></form>
    <button onclick='tell(`ordered`)'>Place order</button>";

const EXEC: &str = r##"
goto_url("localhost:3000")
fill_input("#search", "teapot", submit=True)
print(js("[...document.querySelectorAll('h2')].map(h => h.textContent)"))
capture_screenshot()
"##;

const NOTEBOOK: &str = r#"
from tabyard import browser

await browser.goto_url("localhost:3000")
page = await browser.dom()
print(browser.grep_dom(page, "order"))
await browser.click_index(4)
"#;

const EXECUTE: &str = "
await session.Page.navigate({ url: 'http://localhost:3000' });
await session.waitFor('Page.loadEventFired');
const { result } = await session.Runtime.evaluate({ expression: 'document.title' });
await session.Page.captureScreenshot();
return result.value;
";

#[tokio::test]
async fn its_rust_works() -> Result<()> {
    use tabyard::Effect;
    use tabyard::action::{Aim, Click, MouseButton};

    let (site, mut running) = (Site::start().await, Chromium::spawn(&["--remote-debugging-port=0", "about:blank"]));
    let config = Config::new().set("provider", "cdp").set("cdp.endpoint", running.announced_socket().await);
    let browser = Browser::from_config(&config).await?;
    browser.navigate(&site.serve("teas", PAGE)).await?;
    browser.fill("#search", "teapot").await?;
    browser.click("text=Go").await?;
    assert_has(&format!("{}", browser.snapshot().await?), "Found teapot");

    let mut opened = String::new();
    let outcome = browser.run(Click::new(Aim::Element("@e1".parse()?)).button(MouseButton::Middle)).await?;
    for effect in outcome.effects {
        if let Effect::TabOpened(tab) = effect {
            opened = format!("{}", browser.tab(tab.id).snapshot().await?);
        }
    }
    assert_has(&opened, "button \"Go\"");

    let toolbox = tabyard::tools::Toolbox::new(browser);
    let definitions = toolbox.definitions();
    let reply = toolbox.call("browser_snapshot", json!({})).await;
    assert!(definitions.iter().any(|tool| tool.name == "browser_snapshot") && reply.error.is_none(), "{}", reply.text);
    Ok(())
}

#[tokio::test]
async fn its_python_and_javascript_work() {
    let (shell, site) = (Shell::new(), Site::start().await);
    let url = site.serve("teas", PAGE);
    let at_the_site = |program: &str| program.replace(SHOWN_SITE, url.trim_start_matches("http://"));
    for (command, program, result) in [("exec", EXEC, "['Found teapot']"), ("execute", EXECUTE, "Teas")] {
        let mut command = shell.command(&[command, &at_the_site(program)]);
        let (code, printed) = run(command.env("TABYARD_ALLOW_EXEC", "1").env("TABYARD_DEVELOPER_MODE", "1")).await;
        assert!(code == 0 && unfenced(&printed).contains(result), "{printed}");
    }

    std::fs::write(shell.0.path("cells.py"), at_the_site(NOTEBOOK)).unwrap();
    let mut notebook = shell.python("tests/python/run_cells.py");
    let (code, printed) = run(notebook.arg(shell.0.path("cells.py")).arg(&url).current_dir(shell.0.path("tmp"))).await;
    assert!(code == 0 && printed.contains("[4] button \"Place order\""), "{printed}");
    site.told("ordered").await;
}
