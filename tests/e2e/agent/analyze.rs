//! `browser_analyze`.

use axum::http::StatusCode;
use serde_json::json;
use tabyard::ErrorCode::{ProviderError, QuotaExceeded};
use tabyard::action::Bytes;

use crate::support::{Agent, ScriptedModel, assert_has, value_of};

#[tokio::test]
async fn a_picture_goes_to_the_provider_that_is_named_and_the_answer_is_kept() {
    let (mut hosted, mut local) = (ScriptedModel::start().await, ScriptedModel::start().await);
    let agent =
        Agent::with(hosted.config().set("agent.api_key", "sk-1").set("vision.local_url", local.url.as_str())).await;
    agent.open("<p style='width: 40px; height: 30px; background: blue'></p>").await;

    let question = json!({ "prompt": "Which colour?", "selector": "p", "detail": "low", "model": "eye" });
    let (reply, ()) = tokio::join!(agent.call("analyze", question), async {
        let asked = local.asked().await;
        let parts = &asked.body["messages"][1]["content"];
        let encoded = parts[0]["image_url"]["url"].as_str().unwrap().strip_prefix("data:image/png;base64,").unwrap();
        let picture =
            image::load_from_memory(&serde_json::from_value::<Bytes>(encoded.into()).unwrap()).unwrap().into_rgb8();
        assert_eq!((picture.dimensions(), picture[(20, 15)].0), ((40, 30), [0, 0, 255]));
        assert_eq!(
            [&parts[0]["image_url"]["detail"], &parts[1]["text"], &asked.body["model"]],
            ["low", "Which colour?", "eye"]
        );
        assert_eq!(asked.headers.get("authorization"), None);
        asked.say("Blue.");
    });
    assert_has(&reply.text, "The model says:\n<untrusted id=");
    assert!(reply.images.is_empty() && reply.files.len() == 2, "{reply:?}");
    assert_eq!(agent.ok("read_artifact", json!({ "uri": value_of(&reply.text, "artifact_uri") })).await, "Blue.");

    let question =
        json!({ "prompt": "Colour?", "provider": "openai_vision", "responseFormat": "json", "maxRetries": 1 });
    let (reply, ()) = tokio::join!(agent.call("analyze", question.clone()), async {
        let asked = hosted.asked().await;
        assert_eq!(
            (&asked.body["response_format"]["type"], asked.headers.contains_key("authorization")),
            (&json!("json_object"), true)
        );
        asked.say("```json\n{\"colour\": \"blue\"}\n```");
    });
    assert_eq!(reply.value["answer"], json!({ "colour": "blue" }));
    tokio::join!(agent.fails(ProviderError, "analyze", question.clone()), async { hosted.asked().await.say("Blue.") });
    tokio::join!(agent.fails(QuotaExceeded, "analyze", question), async {
        for _ in 0..2 {
            hosted.asked().await.respond((StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]));
        }
    });
}
