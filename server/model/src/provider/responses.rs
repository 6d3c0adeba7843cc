//! OpenAI's Responses API, on which alone some of its models answer.

use serde_json::{Value as Json, json};

use super::openai::key_header;
use super::stream::items;
use super::{Completion, Request};
use crate::Ending;
use crate::fault::Parameter;
use crate::http::Post;

/// It has no temperature, which the models that think refuse.
pub(super) fn post(request: &Request) -> Post {
    let mut body = json!({
        "model": request.endpoint.model,
        "instructions": request.conversation.system,
        "input": request.turns().collect::<Json>(),
        "max_output_tokens": request.max_output,
        // Else the prompt is kept for a month.
        "store": false,
    });
    request.offer(&mut body, Parameter::Stream, true);
    Post { url: request.url(&["responses"]), headers: key_header(request), body }
}

pub(super) fn read(event: &Json, reply: &mut Completion) {
    match event["type"].as_str() {
        Some("response.output_text.delta") => reply.write(&event["delta"]),
        Some("response.reasoning_text.delta" | "response.reasoning_summary_text.delta") => {
            reply.think(&event["delta"])
        }
        Some("error") => reply.error = Some(event.clone()),
        _ => read_the_response(event.get("response").unwrap_or(event), reply),
    }
}

/// The last event repeats the whole reply.
fn read_the_response(response: &Json, reply: &mut Completion) {
    reply.has_begun |= response["output"].is_array();
    reply.ending =
        Some(match (response["status"].as_str(), response["incomplete_details"]["reason"].as_str()) {
            (Some("completed"), _) => Ending::Complete,
            (Some("incomplete"), Some("content_filter")) => Ending::filtered(),
            (Some("incomplete" | "cancelled"), _) => Ending::CutOff,
            (Some("failed"), _) => {
                reply.error = Some(json!({ "error": response["error"] }));
                return;
            }
            _ => return,
        });
    let messages = items(&response["output"]).filter(|it| it["type"] == "message");
    let parts = Vec::from_iter(messages.flat_map(|it| items(&it["content"])));
    if !parts.is_empty() {
        reply.text = parts.iter().filter_map(|it| it["text"].as_str()).collect();
        reply.refusal = parts.iter().filter_map(|it| it["refusal"].as_str()).collect();
    }
    let usage = &response["usage"];
    reply.count(
        usage,
        &["input_tokens"],
        &["output_tokens"],
        &usage["input_tokens_details"]["cached_tokens"],
    );
}
