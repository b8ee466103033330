//! The four APIs, and what their JSON has in common.

use serde_json::Value;
use url::Url;

use super::request::Request;
use super::{anthropic, chat, gemini, responses};
use crate::Answer;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Api {
    /// OpenAI's chat completions, which most servers speak.
    #[default]
    Chat,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Anthropic,
    /// Gemini's `generateContent`.
    Gemini,
}

impl Api {
    /// The vendors' own models spend thousands on reasoning. Others may refuse a limit as high.
    pub(super) fn usual_answer_tokens(self) -> u32 {
        if self == Self::Chat { 4096 } else { 16_000 }
    }

    pub(super) fn endpoint(self, mut base: Url, model: Option<&str>) -> Url {
        if let Ok(mut path) = base.path_segments_mut() {
            let name = model.unwrap_or_default().trim_start_matches("models/");
            match self {
                Self::Chat => path.pop_if_empty().extend(["chat", "completions"]),
                Self::Responses => path.pop_if_empty().push("responses"),
                Self::Anthropic => path.pop_if_empty().extend(["v1", "messages"]),
                Self::Gemini => path.pop_if_empty().extend(["v1beta", "models", &format!("{name}:generateContent")]),
            };
        }
        base
    }

    pub(super) fn body(self, request: &Request<'_>) -> Value {
        without_nulls(match self {
            Self::Chat => chat::body(request),
            Self::Responses => responses::body(request),
            Self::Anthropic => anthropic::body(request),
            Self::Gemini => gemini::body(request),
        })
    }

    /// `None` if the reply is not of this API's form.
    pub(super) fn answer(self, reply: &Value) -> Option<Answer> {
        match self {
            Self::Chat => chat::answer(reply),
            Self::Responses => responses::answer(reply),
            Self::Anthropic => anthropic::answer(reply),
            Self::Gemini => gemini::answer(reply),
        }
    }
}

/// An object less its members that are null, which strict servers refuse.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// The items of what should be an array.
pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
