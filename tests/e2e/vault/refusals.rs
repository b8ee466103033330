//! The rule on origins.

use serde_json::json;
use tabyard::ErrorCode::{Blocked, NotActionable, NotFound, StaleRef};
use tabyard::vault::{Item, Part, Store, Summary, Vault};
use tabyard::{Browser, Result, Secret, async_trait};

use super::{CODE_KEY, LOGIN_FORM, agent_with_items, fill, provide};
use crate::support::{Agent, Page, Site, assert_has};

#[tokio::test]
async fn a_look_alike_origin_and_a_foreign_frame_get_nothing() {
    let mut agent = agent_with_items().await;
    let (site, other_port) = (agent.site.clone(), Site::start().await);
    let named = json!({ "action": "fill", "handle": "login", "selectors": { "password": "#pass" } });
    site.serve("form", LOGIN_FORM);
    site.serve("liar", format!("<script>origin = '$HOME'</script>{LOGIN_FORM}").as_str());
    let sandboxed = Page::html(LOGIN_FORM).header("content-security-policy", "sandbox allow-scripts");
    for url in [
        other_port.serve("form", LOGIN_FORM),
        format!("{}/liar?{}", site.other, site.home),
        site.serve("sandboxed", sandboxed),
        site.serve("framed", "<iframe src=$OTHER/form></iframe>"),
    ] {
        agent.ok("navigate", json!({ "url": url, "waitUntil": "load" })).await;
        for arguments in [fill("login"), named.clone()] {
            assert_has(&agent.fails(Blocked, "vault", arguments).await, &format!("only for {}", site.home));
        }
    }

    // Any site can show a payment service's frame.
    provide(&mut agent, std::slice::from_ref(&site.other));
    site.serve("payment", "<input autocomplete=cc-number oninput='tell(`filled`)'>");
    agent.open("<iframe src=$OTHER/payment></iframe>").await;
    agent.fails(Blocked, "vault", fill("card")).await;
    assert_eq!([site.hits("told/filled"), other_port.hits("told/filled")], [0, 0]);
}

#[tokio::test]
async fn no_field_that_a_person_cannot_see_is_filled() {
    let agent = agent_with_items().await;
    agent.site.serve("form", LOGIN_FORM);
    let styles = [
        "display:none",
        "visibility:hidden",
        "opacity:0.01",
        "filter:opacity(0)",
        "position:fixed;left:-999px",
        "position:fixed;top:-999px",
        "width:1px;height:1px;padding:0;border:0",
        "position:absolute;clip:rect(0,0,0,0)",
        "clip-path:inset(50%)",
    ];
    let traps = styles.map(|style| format!("<input type=password style={style} oninput='tell(`filled`)'>")).concat();
    agent.open(format!("{traps}<iframe src=form style=opacity:0></iframe>").as_str()).await;
    agent.gives_up(NotFound, "vault", fill("login")).await;
    let named = json!({ "action": "fill", "handle": "login", "selectors": { "password": "input[style^=opacity]" } });
    agent.gives_up(NotActionable, "vault", named).await;

    agent.open("<input type=password onfocus='style.opacity = 0' oninput='tell(`filled`)'>").await;
    // A deadline could fall inside a try, which then may have happened.
    agent.fails(NotActionable, "vault", fill("login")).await;
    assert_eq!(agent.site.hits("told/filled"), 0);
}

/// A store is asked for a code after the field has been checked, and before it is filled.
struct Redirecting {
    login: Item,
    browser: Browser,
    url: String,
}

#[async_trait]
impl Store for Redirecting {
    async fn list(&self) -> Result<Vec<Summary>> {
        Ok(vec![self.login.summary.clone()])
    }

    async fn get(&self, _: &str) -> Result<Option<Item>> {
        Ok(Some(self.login.clone()))
    }

    async fn code(&self, _: &Item) -> Result<Secret> {
        self.browser.navigate(&self.url).await.map(|_| "123456".into())
    }
}

#[tokio::test]
async fn a_redirect_between_check_and_fill_gets_nothing() {
    let mut agent = Agent::new().await;
    let form = agent.site.serve("form", "<input id=code autocomplete=one-time-code oninput='tell(`filled`)'>");
    let store = Redirecting {
        login: Item::login(form.parse().unwrap(), "ada".into(), "hers".into()).with(Part::Code, CODE_KEY),
        browser: agent.browser.clone(),
        url: agent.site.serve("away", Page::redirect("$OTHER/form")),
    };
    agent.tools = Vault::new(store).install(agent.tools.clone());
    for selectors in [json!({}), json!({ "code": "#code" })] {
        agent.ok("navigate", json!({ "url": form })).await;
        agent
            .fails(StaleRef, "vault", json!({ "action": "enter_code", "handle": "any", "selectors": selectors }))
            .await;
    }
    assert_eq!(agent.site.hits("told/filled"), 0);
}

#[tokio::test]
async fn an_origin_that_differs_by_www_or_its_scheme_is_refused_with_the_next_step() {
    let mut agent = Agent::new().await;
    let page = agent.site.home.replace("127.0.0.1", "localhost");
    agent.ok("navigate", json!({ "url": agent.site.serve("form", LOGIN_FORM).replace(&agent.site.home, &page) })).await;
    for (listed, advice) in [
        (page.replace("//", "//www."), format!("The user can add {page} to the item")),
        (page.replace("http:", "https:"), "Open the site with https://".to_owned()),
    ] {
        provide(&mut agent, &[listed]);
        assert_has(&agent.fails(Blocked, "vault", fill("login")).await, &advice);
    }
    assert_eq!(agent.site.hits("told/filled"), 0);
}
