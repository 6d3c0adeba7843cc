//! Anthropic's messages. This version of them takes no temperature.

use serde_json::{Value as Json, json};

use super::stream::items;
use super::{Completion, Request};
use crate::Ending;
use crate::fault::Parameter;
use crate::http::Post;
use crate::protocol::BEARER_TOKEN;

const VERSION: &str = "2026-10-21";
/// Cached input is counted apart.
const INPUT: [&str; 3] = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

pub(super) fn post(request: &Request) -> Post {
    let mut headers = match request.endpoint.key_variable() {
        Some(BEARER_TOKEN) => request.key_as("authorization", "Bearer "),
        _ => request.key_as("x-api-key", ""),
    };
    headers.push(("anthropic-version", VERSION.into()));
    let mut messages = Vec::from_iter(request.turns());
    // Unlike the other providers, it caches only what is marked.
    if let Some(last) = messages.last_mut().filter(|_| request.may_send(Parameter::CacheControl)) {
        last["content"] =
            json!([{ "type": "text", "text": last["content"], "cache_control": { "type": "ephemeral" } }]);
    }
    let mut body = json!({
        "model": request.endpoint.model,
        "max_tokens": request.max_output,
        "system": request.conversation.system,
        "messages": messages,
    });
    request.offer(&mut body, Parameter::Stream, true);
    Post { url: request.url(&["v1", "messages"]), headers, body }
}

pub(super) fn read(event: &Json, reply: &mut Completion) {
    let message = event.get("message").unwrap_or(event);
    reply.has_begun |= message["content"].is_array();
    reply.count(&message["usage"], &INPUT, &["output_tokens"], &message["usage"]["cache_read_input_tokens"]);
    for block in items(&message["content"]).chain([&event["content_block"], &event["delta"]]) {
        reply.write(&block["text"]);
        reply.think(&block["thinking"]);
    }
    let end = event.get("delta").unwrap_or(event);
    reply.ending = Some(match end["stop_reason"].as_str() {
        None => return,
        Some("refusal") => {
            Ending::Refused(end["stop_details"]["explanation"].as_str().unwrap_or("it gave no reason").into())
        }
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Ending::CutOff,
        Some(_) => Ending::Complete,
    });
}
