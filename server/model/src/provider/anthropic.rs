//! Anthropic's messages. This version of them takes no temperature.

use serde_json::{Value as Json, json};

use super::{Completion, Request, joined, usage};
use crate::Ending;
use crate::http::Post;

const VERSION: &str = "2026-10-21";
/// Cached input is counted apart.
const INPUT: [&str; 3] = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

pub(super) fn post(request: &Request) -> Post {
    let mut headers = request.key_as("x-api-key", "");
    headers.push(("anthropic-version", VERSION.into()));
    let body = json!({
        "model": request.endpoint.model,
        "max_tokens": request.max_output,
        "system": request.conversation.system,
        "messages": request.turns().collect::<Json>(),
    });
    Post { url: request.url(&["v1", "messages"]), headers, body }
}

pub(super) fn read(body: &Json) -> Option<Completion> {
    body["content"].as_array()?;
    let ending = match body["stop_reason"].as_str() {
        Some("refusal") => Ending::Refused(
            body["stop_details"]["explanation"].as_str().unwrap_or("it gave no reason").into(),
        ),
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Ending::CutOff,
        _ => Ending::Complete,
    };
    Some(Completion {
        text: joined(&body["content"], |block| block["type"] == "text"),
        ending,
        usage: usage(&body["usage"], &INPUT, &["output_tokens"]),
    })
}
