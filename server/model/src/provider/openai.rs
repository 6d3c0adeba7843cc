//! OpenAI's chat completions, which most other servers speak too.

use serde_json::{Value as Json, json};

use super::{Completion, Request, joined, usage};
use crate::Ending;
use crate::fault::Parameter;
use crate::http::Post;

pub(super) fn post(request: &Request) -> Post {
    let mut body = json!({ "model": request.endpoint.model, "messages": request.system_and_turns() });
    let limits =
        [(Parameter::CompletionTokens, "max_completion_tokens"), (Parameter::MaxTokens, "max_tokens")];
    if let Some((_, name)) = limits.into_iter().find(|(limit, _)| request.may_send(*limit)) {
        body[name] = request.max_output.into();
    }
    if request.may_send(Parameter::Temperature) {
        body["temperature"] = request.temperature.into();
    }
    Post {
        url: request.url(&["chat", "completions"]),
        headers: request.key_as("authorization", "Bearer "),
        body,
    }
}

pub(super) fn read(body: &Json) -> Option<Completion> {
    let choice = body["choices"].get(0)?;
    let (content, refusal) = (&choice["message"]["content"], choice["message"]["refusal"].as_str());
    let ending = match (choice["finish_reason"].as_str(), refusal.filter(|why| !why.is_empty())) {
        (_, Some(why)) => Ending::Refused(why.into()),
        (Some("content_filter"), _) => Ending::Refused("its content filter stopped the reply".into()),
        (Some("length"), _) => Ending::CutOff,
        _ => Ending::Complete,
    };
    Some(Completion {
        text: content.as_str().map_or_else(|| joined(content, |part| part["type"] == "text"), String::from),
        ending,
        usage: usage(&body["usage"], &["prompt_tokens"], &["completion_tokens"]),
    })
}
