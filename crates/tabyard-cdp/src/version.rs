//! `/json/version`, in which a browser names itself and its socket.

use reqwest::{Response, StatusCode};
use serde::Deserialize;
use url::Url;

const LONGEST_ANSWER: usize = 64 << 10;

#[derive(Deserialize)]
pub(crate) struct Version {
    #[serde(rename = "Browser", default)]
    pub(crate) product: String,
    #[serde(rename = "webSocketDebuggerUrl")]
    pub(crate) socket: Url,
}

pub(crate) enum VersionReply {
    Open(Version),
    /// It tells nothing. Since a person approves each connection, it takes its socket's path without an id.
    AsksFirst,
    Refused(StatusCode),
    Foreign,
}

impl VersionReply {
    pub(crate) async fn read(mut response: Response) -> reqwest::Result<Self> {
        match (response.status(), response.content_length()) {
            (StatusCode::NOT_FOUND, Some(0)) => return Ok(Self::AsksFirst),
            (status, _) if !status.is_success() => return Ok(Self::Refused(status)),
            _ => {}
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > LONGEST_ANSWER {
                return Ok(Self::Foreign);
            }
        }
        Ok(serde_json::from_slice(&body).map_or(Self::Foreign, Self::Open))
    }
}

#[cfg(test)]
mod tests {
    use tokio_tungstenite::tungstenite::http;

    use super::*;

    #[tokio::test]
    async fn only_a_short_answer_is_read() {
        let padded = async |spaces| {
            let body = format!(r#"{{"webSocketDebuggerUrl": "ws://a/b"{}}}"#, " ".repeat(spaces));
            VersionReply::read(http::Response::new(body).into()).await.unwrap()
        };
        assert!(matches!(padded(1).await, VersionReply::Open(version) if version.socket.path() == "/b"));
        assert!(matches!(padded(LONGEST_ANSWER).await, VersionReply::Foreign));
    }
}
