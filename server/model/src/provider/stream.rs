//! Putting a reply together from the events of a stream. A server that does not stream sends one event.

use serde_json::Value as Json;

use super::{anthropic, gemini, ollama, openai, responses};
use crate::Ending;
use crate::budget::Usage;
use crate::protocol::Protocol;

#[derive(Default)]
pub(crate) struct Completion {
    pub text: String,
    /// The bytes of thinking, which is not kept.
    pub thought: usize,
    pub refusal: String,
    /// `None` until the server says that the reply is over.
    pub ending: Option<Ending>,
    pub usage: Usage,
    /// Some event was in the provider's format.
    pub has_begun: bool,
    /// An error that came after the status 200.
    pub error: Option<Json>,
}

impl Completion {
    /// Takes a server-sent event's line, or a line of JSON.
    pub fn hear_a_line(&mut self, protocol: Protocol, line: &str) {
        let data = line.strip_prefix("data:").unwrap_or(line).trim();
        if data == "[DONE]" {
            self.ending.get_or_insert_default();
        } else if let Ok(event) = serde_json::from_str(data) {
            self.hear(protocol, &event);
        }
    }

    /// A reply that came in one piece is over, whatever it says.
    pub fn of_a_body(protocol: Protocol, body: &Json) -> Self {
        let mut whole = Self::default();
        whole.hear(protocol, body);
        whole.ending.get_or_insert(if body["done"] == false { Ending::CutOff } else { Ending::Complete });
        whole
    }

    fn hear(&mut self, protocol: Protocol, event: &Json) {
        if !event["error"].is_null() {
            self.error = Some(event.clone());
        }
        match protocol {
            Protocol::OpenAi => openai::read(event, self),
            Protocol::Responses => responses::read(event, self),
            Protocol::Anthropic => anthropic::read(event, self),
            Protocol::Gemini => gemini::read(event, self),
            Protocol::Ollama => ollama::read(event, self),
        }
    }

    pub(super) fn write(&mut self, text: &Json) {
        self.text.extend(text.as_str());
    }

    pub(super) fn think(&mut self, text: &Json) {
        self.thought += text.as_str().map_or(0, str::len);
    }

    /// Each list's fields are summed. Counts only grow, and an event may repeat some and leave out others.
    pub(super) fn count(&mut self, counts: &Json, input: &[&str], output: &[&str], cached: &Json) {
        let number = |count: &Json| count.as_u64().map_or(0, |count| count.min(u32::MAX.into()) as usize);
        let sum = |names: &[&str]| names.iter().map(|name| number(&counts[*name])).sum::<usize>();
        self.usage.input = self.usage.input.max(sum(input));
        self.usage.output = self.usage.output.max(sum(output));
        self.usage.cached = self.usage.cached.max(number(cached));
    }
}

pub(super) fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its text, its ending, and its tokens: in, cached and out.
    fn streamed(protocol: Protocol, lines: &str) -> (String, Option<Ending>, [usize; 3]) {
        let mut reply = Completion::default();
        lines.lines().for_each(|line| reply.hear_a_line(protocol, line.trim_start()));
        assert!(reply.has_begun && reply.error.is_none() && reply.thought > 0);
        (reply.text, reply.ending, [reply.usage.input, reply.usage.cached, reply.usage.output])
    }

    #[test]
    fn each_protocols_events_add_up_to_one_reply_and_only_its_last_ends_it() {
        for (protocol, events, last) in [
            (
                Protocol::OpenAi,
                r#": keep-alive
                data: {"choices":[{"delta":{"reasoning_content":"hm"}}]}
                data: {"choices":[{"delta":{"content":"a"},"finish_reason":null}]}
                data:{"choices":[{"delta":{"content":"b"}}]}"#,
                r#"data: {"choices":[{"delta":{},"finish_reason":"stop"}]}
                data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}}"#,
            ),
            (
                Protocol::Responses,
                r#"event: response.created
                data: {"type":"response.created","response":{"status":"in_progress","output":[],"error":null}}
                data: {"type":"response.reasoning_summary_text.delta","delta":"hm"}
                data: {"type":"response.output_text.delta","delta":"ab"}"#,
                r#"data: {"type":"response.completed","response":{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"ab"}]}],"usage":{"input_tokens":9,"output_tokens":2,"input_tokens_details":{"cached_tokens":4}}}}"#,
            ),
            (
                Protocol::Anthropic,
                r#"data: {"type":"message_start","message":{"content":[],"usage":{"input_tokens":5,"cache_read_input_tokens":4,"output_tokens":1}}}
                data: {"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":"hm"}}
                data: {"type":"content_block_start","content_block":{"type":"text","text":"a"}}
                data: {"type":"content_block_delta","delta":{"type":"text_delta","text":"b"}}"#,
                r#"data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2}}"#,
            ),
            (
                Protocol::Gemini,
                r#"data: {"candidates":[{"content":{"parts":[{"thought":true,"text":"hm"},{"text":"ab"}]}}]}"#,
                r#"data: {"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9,"cachedContentTokenCount":4,"candidatesTokenCount":1,"thoughtsTokenCount":1}}"#,
            ),
            (
                Protocol::Ollama,
                r#"{"message":{"content":"","thinking":"hm"},"done":false}
                {"message":{"content":"ab"},"done":false}"#,
                r#"{"message":{"content":""},"done":true,"done_reason":"stop","prompt_eval_count":9,"eval_count":2}"#,
            ),
        ] {
            assert_eq!(streamed(protocol, events).1, None, "{protocol:?}");
            let tokens = [9, if protocol == Protocol::Ollama { 0 } else { 4 }, 2];
            let whole = streamed(protocol, &format!("{events}\n{last}"));
            assert_eq!(whole, ("ab".into(), Some(Ending::Complete), tokens), "{protocol:?}");
        }
    }
}
