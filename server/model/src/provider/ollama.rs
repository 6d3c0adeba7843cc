//! Ollama's own chat. Unlike its route for OpenAI, it can be told not to cut a long prompt in silence.

use serde_json::{Value as Json, json};

use super::{Completion, Request};
use crate::Ending;
use crate::fault::Parameter;
use crate::http::Post;

pub(super) fn post(request: &Request) -> Post {
    let mut body = json!({
        "model": request.endpoint.model,
        "messages": request.system_and_turns(),
        "stream": true,
        "truncate": false,
        "shift": false,
        "options": {
            "num_ctx": request.context,
            "num_predict": request.max_output,
            "temperature": request.temperature,
        },
    });
    // A model that can think does so unless it is told not to, and uses up the reply's tokens on that.
    request.offer(&mut body, Parameter::Think, json!(request.endpoint.think));
    Post { url: request.url(&["api", "chat"]), headers: request.key_as("authorization", "Bearer "), body }
}

pub(super) fn read(event: &Json, reply: &mut Completion) {
    reply.has_begun |= event["message"]["content"].is_string();
    reply.write(&event["message"]["content"]);
    reply.think(&event["message"]["thinking"]);
    reply.count(event, &["prompt_eval_count"], &["eval_count"], &Json::Null);
    if event["done"] == true {
        reply.ending = Some(if event["done_reason"] == "length" { Ending::CutOff } else { Ending::Complete });
    }
}

/// `OLLAMA_HOST` may be in quotes, and may leave out the scheme, the host or the port.
pub(super) fn url_of(host: &str) -> String {
    let host = host.trim_matches(['"', '\'']);
    if host.contains("://") {
        return host.into();
    }
    let (host, path) = host.split_once('/').unwrap_or((host, ""));
    if host.parse::<std::net::Ipv6Addr>().is_ok() {
        return format!("http://[{host}]:11434/{path}");
    }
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
        assert_eq!(super::url_of("::1"), "http://[::1]:11434/");
        assert_eq!(super::url_of("\"box:80\""), "http://box:80/");
        assert_eq!(super::url_of("https://example.com"), "https://example.com");
    }
}
