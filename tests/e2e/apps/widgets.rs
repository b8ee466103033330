//! The pages of `tests/apps`: React with MUI, Vue with Element Plus, AG Grid, five editors, Leaflet and FullCalendar.

use serde_json::json;
use tabyard::ErrorCode::{NotActionable, StaleRef};

use super::{CODE, Model, installed};
use crate::support::{Page, assert_has, assert_lacks, eventually, value_of};

async fn on(page: &str) -> Model {
    let model = Model::new().await;
    for file in std::fs::read_dir(installed("apps/built")).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        let kind = if name.ends_with("css") { "text/css" } else { "text/javascript" };
        model.0.site.serve(&name, Page::bytes(std::fs::read(file.path()).unwrap()).header("content-type", kind));
    }
    model
        .0
        .open(&*format!("<link rel=stylesheet href={page}.css><body><script type=module src={page}.js></script>"))
        .await;
    model
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn a_form_of_mui_controls() {
    let model = on("mui").await;
    let first = model.0.outline(json!({})).await;
    assert!(first.contains("Customer") || first.contains("still be drawing"), "{first}");
    assert_eq!(model.sees("Customer").await.lines().filter(|line| line.contains("Fruit")).count(), 1);

    assert_has(&model.click("button \"Order").await, "not submitted, because a field is invalid:\ntextbox \"Customer");
    model.write("textbox \"Customer", "Buyer").await;
    for (field, choices) in [
        ("Fruit", json!(["Banana"])),
        ("Basket", json!(["Apple", "Cherry"])),
        ("City", json!(["City 321"])),
        ("Depot", json!(["City 77"])),
        ("Tags", json!(["Pineapple", "Apple"])),
    ] {
        model.act("select_option", &format!("combobox \"{field}"), json!({ "values": choices })).await;
    }
    model.click("Choose date").await;
    model.click("]: 14\n").await;
    assert_eq!(model.0.js("state.delivery").await, "2027-03-14");
    model.write("group \"Delivery", "1/2/2028").await;
    assert_has(&model.click("Newsletter").await, "now unchecked");
    assert_has(&model.click("Express").await, "now checked");
    model.upload("[type=file]", "receipt.txt", "paid").await;
    model.upload("Drop a photo", "photo.txt", "smile").await;

    let order = value_of(&model.sees("button \"Order").await, "ref");
    model.click("button \"Order").await;
    model.write("textbox \"Note", "Ring twice\nthen wait").await;
    assert_lacks(&model.0.outline(json!({})).await, "Customer");
    let covered = model.0.gives_up(NotActionable, "click", json!({ "selector": order })).await;
    assert_has(&covered, "Place this order?");
    model.click("Confirm").await;
    model.sees("alert: Ordered").await;
    let wanted = json!({
        "customer": "Buyer", "fruit": "Banana", "basket": ["Apple", "Cherry"], "city": "City 321", "depot": "City 77",
        "tags": ["Pineapple", "Apple"], "delivery": "2028-01-02", "news": false, "express": true,
        "receipts": ["receipt.txt: paid"], "photos": ["photo.txt: smile"], "note": "Ring twice\nthen wait", "isOrdered": true,
    });
    let state = model.0.js("state").await;
    wanted.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(state[key], *value, "{key}"));
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn a_data_grid_that_draws_only_some_rows() {
    let model = on("mui").await;
    let first_box = value_of(&model.sees("checkbox \"Select row").await, "ref");
    model.act("click", ": Part 2", json!({ "clickCount": 2 })).await;
    model.act("type", "]: Part 2", json!({ "text": "Gasket", "submit": true })).await;
    eventually("the edit", async || {
        model.0.js("state.edited").await == json!({ "id": 2, "name": "Gasket", "stock": 74 })
    })
    .await;

    model.0.ok("click", json!({ "selector": model.around("Stock").await })).await;
    assert_eq!(model.0.js("state.sort").await, json!([{ "field": "stock", "sort": "asc" }]));
    model.act("scroll", "[scrollable]", json!({ "deltaY": 10_000 })).await;
    model.sees(": Part 27\n").await;
    model.0.fails(StaleRef, "click", json!({ "selector": first_box })).await;
    let page = model.0.outline(json!({})).await;
    let (before, _) = page.split_once(": Part 27\n").unwrap();
    let its_box = value_of(before.rsplit_once("Select row").unwrap().1, "ref");
    model.0.ok("click", json!({ "selector": its_box })).await;
    assert_eq!(model.0.js("state.rows").await, json!([27]));
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn editors_take_exactly_the_text_or_refuse() {
    let model = on("editors").await;
    assert_has(&model.sees("textbox \"Monaco").await, ": old(0);\\n  old(1);");
    let long = "step(1,\n  2);\n".repeat(500);
    for editor in ["Monaco", "Classic Monaco", "CodeMirror", "Tiptap", "Quill"] {
        let (words, held) = (format!("textbox \"{editor}"), async || model.0.js("texts()").await[editor].take());
        for text in [CODE, "(", &long, "", "x = ["] {
            model.write(&words, text).await;
            assert_eq!(held().await, text, "{editor}");
        }
        model.act("type", &words, json!({ "text": "1]", "clear": false })).await;
        assert_eq!(held().await, "x = [1]", "{editor}");
    }
    let locked = json!({ "selector": value_of(&model.sees("textbox \"Locked").await, "ref"), "text": "x" });
    model.0.fails(NotActionable, "type", locked).await;
    assert_eq!(model.0.js("texts()['Locked Monaco'].split('\\n').length").await, 400);
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn element_plus_switches_read_as_they_are_and_its_selects_take_exactly_the_choices() {
    let model = on("element").await;
    assert_has(model.sees("switch \"Active").await.trim_start().lines().next().unwrap(), "[checked]");
    assert_has(&model.click("switch \"Active").await, "now unchecked");
    assert_has(&model.click("switch \"Alerts").await, "now checked");
    let fields = json!([{ "selector": "label=Alerts", "value": true }, { "selector": "role=slider", "value": 73 }]);
    model.0.ok("fill_form", json!({ "fields": fields })).await;
    assert_has(model.sees("switch \"Alerts").await.trim_start().lines().next().unwrap(), "[checked]");
    model.act("select_option", "combobox \"Towns", json!({ "values": ["Town 2", "Town 55"] })).await;
    model.act("select_option", "combobox \"Size", json!({ "value": "Large" })).await;
    let wanted =
        json!({ "active": false, "alerts": true, "size": "Large", "towns": ["Town 2", "Town 55"], "level": 73 });
    assert_eq!(model.0.js("JSON.parse(JSON.stringify(state))").await, wanted);
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn every_row_and_column_of_an_ag_grid_is_extracted() {
    let model = on("grid").await;
    let drawn = model.sees("[rows=501] [columns=20]").await;
    assert!(!drawn.contains("K499") && !drawn.contains("M18"), "{drawn}");
    assert_has(&model.0.ok("extract", json!({ "path": "stock.json" })).await, "Got 500 rows. The page claims 500.");
    let saved: serde_json::Value = serde_json::from_slice(&std::fs::read(model.0.path("stock.json")).unwrap()).unwrap();
    assert_eq!(saved, model.0.js("state.rows").await);
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn a_leaflet_map_is_panned_by_a_distance_and_zoomed_at_a_point() {
    let model = on("map").await;
    let place_at = async |x: i32, y: i32| model.0.js(&format!("state.containerPointToLatLng([{x}, {y}])")).await;
    let point_of = async |place| model.0.js(&format!("Object.values(state.latLngToContainerPoint({place}))")).await;
    let middle = place_at(400, 250).await;
    model.act("drag", "Depots", json!({ "deltaX": -200, "deltaY": 100 })).await;
    assert_eq!(point_of(&middle).await, json!([200, 350]));
    model.act("mouse", "Depots", json!({ "action": "path", "points": [[200, 350], [300, 300], [500, 200]] })).await;
    assert_eq!(point_of(&middle).await, json!([500, 200]));

    model.act("mouse", "Depots", json!({ "action": "wheel", "x": 500, "y": 200, "deltaY": -50 })).await;
    assert_eq!((model.0.js("state.getZoom()").await, point_of(&middle).await), (json!(11), json!([500, 200])));
}

#[tokio::test]
#[ignore = "run `cargo xtask apps`"]
async fn a_fullcalendar_event_is_dropped_on_a_day_and_an_hour() {
    let model = on("calendar").await;
    let start = async || model.0.js("state.getEventById('review').startStr").await;
    let height_of = async |hour: &str| {
        let line = model.0.outline(json!({ "boxes": true })).await;
        value_of(line.split_once(hour).unwrap().1, "at").split_once(',').unwrap().1.parse::<f64>().unwrap()
    };
    model.act("drag", "Review", json!({ "deltaY": height_of("\"11am").await - height_of("\"9am").await })).await;
    assert_eq!(start().await, "2027-03-15T11:00:00Z");

    let day = model.0.call("mouse", json!({ "action": "move", "selector": "text=Thu 18" })).await.value;
    let reply = model.act("drag", "Review", json!({ "x": day["x"], "y": height_of("\"2pm").await })).await;
    assert_has(&reply, "2:00");
    assert_eq!(start().await, "2027-03-18T14:00:00Z");
}
