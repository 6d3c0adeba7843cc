//! OpenAI's chat completions, which most other servers speak too.

use serde_json::{Value as Json, json};

use super::stream::items;
use super::{Completion, Request};
use crate::Ending;
use crate::fault::Parameter;
use crate::http::{Post, is_loopback};

pub(super) fn post(request: &Request) -> Post {
    let endpoint = request.endpoint;
    let mut body = json!({ "model": endpoint.model, "messages": request.system_and_turns() });
    let mut limits = [Parameter::CompletionTokens, Parameter::MaxTokens];
    // Ollama and LM Studio ignore the newer name in silence.
    if endpoint.provider != "openai" && is_loopback(&endpoint.url) {
        limits.reverse();
    }
    if let Some(limit) = limits.into_iter().find(|it| request.may_send(*it)) {
        body[limit.name()] = request.max_output.into();
    }
    request.offer(&mut body, Parameter::Temperature, request.temperature);
    request.offer(&mut body, Parameter::Store, false);
    if request.may_send(Parameter::Stream) {
        body["stream"] = true.into();
        request.offer(&mut body, Parameter::StreamOptions, json!({ "include_usage": true }));
    }
    Post { url: request.url(&["chat", "completions"]), headers: key_header(request), body }
}

pub(super) fn key_header(request: &Request) -> Vec<(&'static str, String)> {
    if request.endpoint.is_azure() {
        request.key_as("api-key", "")
    } else {
        request.key_as("authorization", "Bearer ")
    }
}

pub(super) fn read(event: &Json, reply: &mut Completion) {
    let usage = &event["usage"];
    reply.count(
        usage,
        &["prompt_tokens"],
        &["completion_tokens"],
        &usage["prompt_tokens_details"]["cached_tokens"],
    );
    let Some(choice) = event["choices"].get(0) else { return };
    let message = choice.get("delta").filter(|it| it.is_object()).unwrap_or(&choice["message"]);
    reply.has_begun = true;
    reply.write(&message["content"]);
    for part in items(&message["content"]).filter(|part| part["type"] == "text") {
        reply.write(&part["text"]);
    }
    reply.think(message.get("reasoning_content").unwrap_or(&message["reasoning"]));
    reply.refusal.extend(message["refusal"].as_str());
    match choice["finish_reason"].as_str() {
        None | Some("") => {}
        Some("content_filter") => reply.ending = Some(Ending::filtered()),
        Some("length") => reply.ending = Some(Ending::CutOff),
        // OpenRouter's, when the provider behind it fails.
        Some("error") => {
            let unexplained = json!({ "code": 502, "message": "the provider failed during its reply" });
            reply.error.get_or_insert(json!({ "error": choice.get("error").unwrap_or(&unexplained) }));
        }
        Some(_) => reply.ending = Some(Ending::Complete),
    }
}
