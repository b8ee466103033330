//! The order desk of `tests/apps`: MUI over an API that takes half a second, checked through that API.

use serde_json::{Value, json};

use super::{ReplyReader, Running, free_port, installed};
use crate::support::{Home, assert_has, workspace};

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn each_reply_has_the_outcome_of_its_own_step() {
    let (home, port) = (Home::new(), free_port());
    let mut api = home.command("python3");
    api.arg(workspace().join("tests/apps/orders_api.py")).arg(port.to_string()).arg(installed("apps/built/orders.js"));
    let _api = Running::on(port, &mut api).await;
    let mut model = ReplyReader::at(&format!("http://127.0.0.1:{port}/")).await;
    assert_has(&model.told, "1001 | Alder Works");
    assert_has(&model.click("Go to next page").await, "1011 |");
    assert_has(&model.fill(&[("textbox \"Search", "1036")], None).await, "1036 | Maple Works");

    model.click("1036 | Maple Works").await;
    model.click("menuitem \"Edit").await;
    let order = [("combobox \"Status", "Shipped"), ("checkbox \"Express", "true"), ("spinbutton \"Quantity", "9")];
    assert_has(&model.fill(&order, Some("button \"Save")).await, "Only 7 are in stock");
    let saved = model.fill(&[("spinbutton \"Quantity", "7")], Some("button \"Save")).await;
    assert_has(&saved, "Order 1036 saved");
    assert_has(&saved, "7 | Shipped");

    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let state: Value =
        client.get(format!("http://127.0.0.1:{port}/api/state")).send().await.unwrap().json().await.unwrap();
    let order = &state["orders"][35];
    assert_eq!(json!([order["status"], order["express"], order["quantity"]]), json!(["Shipped", true, "7"]));
}
