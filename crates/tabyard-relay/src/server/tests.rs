//! The hub, with its messages in orders that a real browser gives only now and then.

use futures_util::FutureExt;
use serde_json::{Value, from_value, json};

use super::hub::{ClientId, Hub, SharedHub, SocketId};
use super::mailbox::Inbox;

/// A hub with an extension, and a client that has opened the tab `OURS`.
struct Scene {
    hub: SharedHub,
    socket_id: SocketId,
    calls: Inbox,
    client: ClientId,
    replies: Inbox,
}

fn greet(hub: &SharedHub, targets: &[&str]) -> (SocketId, Inbox) {
    let hello = json!({ "instance": "one", "browser": "Chromium", "userAgent": "", "targets": targets });
    hub.lock().extension_connected(from_value(hello).unwrap()).unwrap()
}

fn drain(inbox: &mut Inbox) -> Vec<Value> {
    std::iter::from_fn(|| serde_json::from_str(&inbox.next().now_or_never()??).ok()).collect()
}

impl Scene {
    fn new() -> Self {
        let hub = Hub::shared().0;
        let (socket_id, calls) = greet(&hub, &[]);
        let (client, replies, _) = hub.lock().client_connected().unwrap();
        let mut scene = Self { hub, socket_id, calls, client, replies };
        scene.command("Target.createTarget", json!({ "url": "about:blank" }));
        scene.answer("open", json!("OURS"));
        scene.command("Target.attachToTarget", json!({ "targetId": "OURS" }));
        drain(&mut scene.replies);
        scene
    }

    fn command(&self, method: &str, params: Value) {
        self.hub.lock().take_command(self.client, &json!({ "id": 1, "method": method, "params": params }).to_string());
    }

    fn report(&self, report: Value) {
        self.hub.take_report(&report.to_string());
    }

    fn only_call(&mut self) -> Value {
        let [call] = drain(&mut self.calls).try_into().unwrap();
        call
    }

    fn answer(&mut self, expected: &str, result: Value) {
        let call = self.only_call();
        assert_eq!(call["call"], expected);
        self.report(json!({ "kind": "answer", "id": call["id"], "result": result }));
    }

    fn adopt(&mut self, target: &str) {
        self.command("Target.attachToTarget", json!({ "targetId": target }));
        self.answer("attach", Value::Null);
    }

    fn last_reply(&mut self) -> Value {
        drain(&mut self.replies).pop().unwrap()
    }
}

#[test]
fn sessions_outlive_a_worker_whose_successor_overtakes_its_farewell() {
    let mut scene = Scene::new();
    scene.command("Target.getTargets", json!({}));
    scene.calls = greet(&scene.hub, &["OURS"]).1;
    scene.hub.lock().extension_disconnected(scene.socket_id);
    assert_eq!(scene.last_reply()["error"]["message"], "the extension was restarted before it answered");

    scene.command("Target.closeTarget", json!({ "targetId": "OURS" }));
    scene.answer("release", Value::Null);
    assert_eq!(scene.last_reply()["result"], json!({}));
}

#[test]
fn a_tab_that_is_adopted_while_the_worker_is_stopped_is_held_by_the_next() {
    let mut scene = Scene::new();
    assert!(
        scene
            .hub
            .lock()
            .worker_stopped(scene.socket_id, std::mem::replace(&mut scene.calls, super::mailbox::mailbox().1))
    );
    scene.command("Target.attachToTarget", json!({ "targetId": "THEIRS" }));
    scene.calls = greet(&scene.hub, &["OURS"]).1;
    scene.answer("attach", Value::Null);
    assert!(scene.last_reply()["result"]["sessionId"].is_string());
}

#[test]
fn a_popup_of_an_opened_tab_closes_with_its_client_whichever_goes_first() {
    let mut scene = Scene::new();
    let popup = |target| json!({ "kind": "popup", "opener": "OURS", "target": target, "url": "", "isHeld": true });
    scene.report(popup("EARLY"));
    assert_eq!(scene.last_reply()["params"]["targetInfo"]["openerId"], "OURS");
    scene.hub.lock().client_disconnected(scene.client);
    scene.report(popup("LATE"));

    let calls = drain(&mut scene.calls).into_iter().filter(|call| call["call"] == "release");
    let mut released: Vec<_> = calls.map(|call| call["args"]["target"].as_str().unwrap().to_owned()).collect();
    released.sort();
    assert_eq!(released, ["EARLY", "LATE", "OURS"]);
}

#[test]
fn a_persons_tab_cannot_be_passed_off_as_a_popup() {
    let mut scene = Scene::new();
    scene.adopt("ADOPTED");
    scene.report(json!({ "kind": "popup", "opener": "ADOPTED", "target": "POPUP", "url": "", "isHeld": false }));
    for opener in ["OURS", "ADOPTED"] {
        scene.command("Target.attachToTarget", json!({ "targetId": "THEIRS", "openerId": opener }));
        assert_eq!(scene.last_reply()["error"]["message"], "that tab was not offered as a popup");
    }
    scene.command("Target.attachToTarget", json!({ "targetId": "POPUP", "openerId": "ADOPTED" }));
    assert_eq!(scene.only_call()["args"], json!({ "target": "POPUP", "isPopup": true }));
}
