//! Ollama's own chat. Unlike its route for OpenAI, it can be told not to cut a long prompt in silence.

use serde_json::{Value as Json, json};

use super::{Completion, Request, usage};
use crate::Ending;
use crate::http::Post;

pub(super) fn post(request: &Request) -> Post {
    let body = json!({
        "model": request.endpoint.model,
        "messages": request.system_and_turns(),
        "stream": false,
        "truncate": false,
        "shift": false,
        "options": {
            "num_ctx": request.context,
            "num_predict": request.max_output,
            "temperature": request.temperature,
        },
    });
    Post { url: request.url(&["api", "chat"]), headers: request.key_as("authorization", "Bearer "), body }
}

pub(super) fn read(body: &Json) -> Option<Completion> {
    let is_cut_off = body["done_reason"] == "length" || body["done"] == false;
    Some(Completion {
        text: body["message"]["content"].as_str()?.into(),
        ending: if is_cut_off { Ending::CutOff } else { Ending::Complete },
        usage: usage(body, &["prompt_eval_count"], &["eval_count"]),
    })
}

/// `OLLAMA_HOST` may leave out the scheme, the host or the port.
pub(super) fn url_of(host: &str) -> String {
    if host.contains("://") {
        return host.into();
    }
    let (host, path) = host.split_once('/').unwrap_or((host, ""));
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, "11434"));
    format!("http://{}:{port}/{path}", if name.is_empty() { "127.0.0.1" } else { name })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_host_is_read_as_ollama_reads_it() {
        assert_eq!(super::url_of("0.0.0.0"), "http://0.0.0.0:11434/");
        assert_eq!(super::url_of(":8000"), "http://127.0.0.1:8000/");
        assert_eq!(super::url_of("[::1]"), "http://[::1]:11434/");
        assert_eq!(super::url_of("https://example.com"), "https://example.com");
    }
}
