//! Finding the fields.

use serde_json::json;
use tabyard::ErrorCode::{Ambiguous, Blocked, NotActionable, NotFound};

use super::{LOGIN_FORM, PASSWORD, agent_with_items, fill, provide};
use crate::support::{Agent, assert_has, assert_lacks};

/// Shows the top page each value as its field gets it, with a dot after each character so that nothing is scrubbed.
const WITNESS: &str = "<script>
    const witness = ({ target }) => top.postMessage(`${target.id}=${target.value.replace(/./g, '$&.')}`, '*');
    addEventListener('change', witness);
    addEventListener('message', ({ data }) => document.body.append(Object.assign(document.createElement('p'), { textContent: data })));
</script>";

async fn assert_got(agent: &Agent, values: &[(&str, &str)]) {
    for (field, value) in values {
        let line = format!("text={field}={}", value.chars().map(|c| format!("{c}.")).collect::<String>());
        agent.ok("wait_for_selector", json!({ "selector": line })).await;
    }
    assert_eq!(agent.outline(json!({})).await.matches(".\n").count() + 1, values.len());
}

#[tokio::test]
async fn a_login_reaches_a_closed_root_in_a_listed_frame_and_is_masked_there() {
    let mut agent = Agent::new().await;
    let origins = [agent.site.other.clone()];
    provide(&mut agent, &origins);
    let inner = format!(
        "{WITNESS}<body style=margin:0><div id=host></div><script>const root = host.attachShadow({{ mode: 'closed' }});
        root.innerHTML = `<input id=user name=login style=position:fixed;top:100px>
            <input id=pass type=password style='width:200px;height:60px;background:red' oninput='type = \"text\"'>`;
        root.addEventListener('change', witness)</script>"
    );
    agent.site.serve("inner", inner.as_str());
    agent
        .open(format!("{WITNESS}<body style=margin:0><iframe src=$OTHER/inner style=border:0></iframe>").as_str())
        .await;
    agent.ok("vault", fill("login")).await;
    assert_got(&agent, &[("user", "ada"), ("pass", PASSWORD)]).await;

    let picture = agent.call("screenshot", json!({ "includeImage": true })).await;
    let picture = image::load_from_memory(&picture.images[0].bytes).unwrap().into_rgb8();
    let shades: std::collections::HashSet<_> =
        (10..190).flat_map(|x| (10..50).map(move |y| (x, y))).map(|(x, y)| picture[(x, y)].0).collect();
    assert!(shades.len() == 1 && shades.iter().all(|[red, green, _]| red == green), "{shades:?}");

    let (first, script) = (agent.call("snapshot", json!({})).await.target_id, json!({ "expression": "1" }));
    agent.fails(Blocked, "evaluate", script.clone()).await;
    agent.ok("tab_open", json!({})).await;
    agent.ok("evaluate", script).await;
    agent.fails(Blocked, "evaluate", json!({ "expression": "1", "targetId": first })).await;
}

#[tokio::test]
async fn a_card_and_an_address_go_into_their_own_fields_in_the_form_that_each_wants() {
    let mut agent = Agent::new().await;
    let origins = [agent.site.home.clone(), agent.site.other.clone()];
    provide(&mut agent, &origins);
    let payment = format!(
        "{WITNESS}<input id=pan autocomplete=cc-number oninput='value = value.replace(/.{{4}}(?=.)/g, `$& `)'>
        <label>CVC <input id=cvc></label>"
    );
    agent.site.serve("payment", payment.as_str());
    let checkout = format!(
        "{WITNESS}<form><label>First name <input id=first></label><label>Last name <input id=last></label>
        <input id=street placeholder='Street address'><input id=zip autocomplete='shipping postal-code'>
        <label>Country <select id=land><option>France<option value=ch>Switzerland</select></label>
        <label>Gift card <input id=gift></label><label>Name on card <input id=holder></label>
        <label>Expires <select id=from><option><option value=2>March</select></label>
        <select id=until name=exp_year><option><option>29</select></form><iframe src=$OTHER/payment></iframe>"
    );
    agent.open(checkout.as_str()).await;
    agent.ok("vault", fill("address")).await;
    agent.ok("vault", fill("card")).await;
    let address = [("first", "Ada"), ("last", "Byron"), ("street", "1 Loop Road"), ("zip", "8001"), ("land", "ch")];
    let card =
        [("holder", "Ada Byron"), ("from", "2"), ("until", "29"), ("pan", "4242 4242 4242 4242"), ("cvc", "737")];
    assert_got(&agent, &[address, card].concat()).await;
    let page = agent.outline(json!({})).await;
    assert_has(&page, "1 Loop Road");
    ["4242", "737"].iter().for_each(|secret| assert_lacks(&page, secret));
}

#[tokio::test]
async fn a_secret_is_never_put_into_a_guess_and_selectors_settle_it() {
    let agent = agent_with_items().await;
    agent.open(format!("{WITNESS}{LOGIN_FORM}<form><input id=name><input id=key type=password></form>").as_str()).await;
    assert_has(&agent.fails(Ambiguous, "vault", fill("login")).await, "2 fields could take the password");
    let named = |password| json!({ "action": "fill", "handle": "login", "selectors": { "password": password } });
    assert_has(&agent.fails(Blocked, "vault", named("#name")).await, "is not a field for such a secret");
    agent.ok("vault", named("#key")).await;
    assert_got(&agent, &[("key", PASSWORD)]).await;
    agent.ok("type", json!({ "selector": "#key", "text": "" })).await;
    assert_eq!(agent.js("6 * 7").await, 42);

    agent.open("<form action=sent><input name=pass type=password></form><input id=review>").await;
    let elsewhere = json!({ "action": "fill", "handle": "card", "selectors": { "number": "#review" } });
    assert_has(&agent.fails(Blocked, "vault", elsewhere).await, "does not ask for a card's number");
    agent.ok("vault", fill("login")).await;
    agent.ok("press", json!({ "key": "ArrowLeft" })).await;
    agent.ok("press", json!({ "key": "x" })).await;
    assert!(agent.unobserved("press", json!({ "key": "Enter" })).await.ends_with("/sent?pass=x"));

    agent.open("<form><input name=card></form><form><input name=cardNumber></form>").await;
    agent.fails(Ambiguous, "vault", fill("card")).await;
    agent.open("<fieldset><legend>Security code</legend><input maxlength=1 value=7></fieldset>").await;
    assert_has(&agent.outline(json!({})).await, "[hidden]");

    agent.open("<input type=password oninput='value = value.slice(0, 3)'>").await;
    assert_has(&agent.fails(NotActionable, "vault", fill("login")).await, "does not hold the value");
    agent.fails(NotFound, "vault", fill("nobody")).await;
    agent.fails(NotFound, "vault", json!({ "action": "enter_code", "handle": "card" })).await;
}
