//! Gemini's `streamGenerateContent`.

use serde_json::{Value as Json, json};

use super::stream::items;
use super::{Completion, Request};
use crate::Ending;
use crate::http::Post;

/// It has no temperature: below their own, models from version 3 on loop and reason worse.
pub(super) fn post(request: &Request) -> Post {
    let turn = |(speaker, text)| json!({ "role": if speaker == "user" { "user" } else { "model" }, "parts": [{ "text": text }] });
    let body = json!({
        "systemInstruction": { "parts": [{ "text": request.conversation.system }] },
        "contents": request.conversation.turns().map(turn).collect::<Json>(),
        "generationConfig": { "maxOutputTokens": request.max_output },
    });
    let method = format!("{}:streamGenerateContent", request.endpoint.model.trim_start_matches("models/"));
    let mut url = request.url(&["v1beta", "models", &method]);
    url.query_pairs_mut().append_pair("alt", "sse");
    Post { url, headers: request.key_as("x-goog-api-key", ""), body }
}

pub(super) fn read(event: &Json, reply: &mut Completion) {
    let (candidate, usage) = (&event["candidates"][0], &event["usageMetadata"]);
    let output = ["candidatesTokenCount", "thoughtsTokenCount"];
    reply.count(usage, &["promptTokenCount"], &output, &usage["cachedContentTokenCount"]);
    for part in items(&candidate["content"]["parts"]) {
        if part["thought"] == true { reply.think(&part["text"]) } else { reply.write(&part["text"]) }
    }
    let blocked = event["promptFeedback"]["blockReason"].as_str();
    reply.has_begun |= blocked.is_some() || candidate.is_object();
    reply.ending = Some(match (blocked, candidate["finishReason"].as_str()) {
        (Some(reason), _) => Ending::Refused(format!("it blocked the prompt: {reason}")),
        (_, None | Some("FINISH_REASON_UNSPECIFIED")) => return,
        (_, Some("STOP")) => Ending::Complete,
        (_, Some("MAX_TOKENS" | "CONTINUATION")) => Ending::CutOff,
        (_, Some(reason)) => Ending::Refused(format!("it stopped the reply: {reason}")),
    });
}
