//! Gemini's `generateContent`.

use serde_json::{Value as Json, json};

use super::{Completion, Request, joined, usage};
use crate::Ending;
use crate::fault::Parameter;
use crate::http::Post;

pub(super) fn post(request: &Request) -> Post {
    let turn = |(speaker, text)| json!({ "role": if speaker == "user" { "user" } else { "model" }, "parts": [{ "text": text }] });
    let mut body = json!({
        "systemInstruction": { "parts": [{ "text": request.conversation.system }] },
        "contents": request.conversation.turns().map(turn).collect::<Json>(),
        "generationConfig": { "maxOutputTokens": request.max_output },
    });
    if request.may_send(Parameter::Temperature) {
        body["generationConfig"]["temperature"] = request.temperature.into();
    }
    let method = format!("{}:generateContent", request.endpoint.model.trim_start_matches("models/"));
    Post {
        url: request.url(&["v1beta", "models", &method]),
        headers: request.key_as("x-goog-api-key", ""),
        body,
    }
}

pub(super) fn read(body: &Json) -> Option<Completion> {
    let candidate = &body["candidates"][0];
    let ending = match (body["promptFeedback"]["blockReason"].as_str(), candidate["finishReason"].as_str()) {
        (Some(reason), _) => Ending::Refused(format!("it blocked the prompt: {reason}")),
        _ if candidate.is_null() => return None,
        (_, None | Some("STOP" | "FINISH_REASON_UNSPECIFIED")) => Ending::Complete,
        (_, Some("MAX_TOKENS" | "CONTINUATION")) => Ending::CutOff,
        (_, Some(reason)) => Ending::Refused(format!("it stopped the reply: {reason}")),
    };
    Some(Completion {
        text: joined(&candidate["content"]["parts"], |part| part["thought"] != true),
        ending,
        usage: usage(
            &body["usageMetadata"],
            &["promptTokenCount"],
            &["candidatesTokenCount", "thoughtsTokenCount"],
        ),
    })
}
