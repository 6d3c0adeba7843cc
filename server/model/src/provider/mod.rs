//! The providers' protocols: what each is sent, and what its answers mean.

mod anthropic;
mod gemini;
mod ollama;
mod openai;
mod relay;
mod trouble;

use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::budget::Usage;
use crate::endpoint::variable;
use crate::fault::Parameter;
use crate::http::Post;
use crate::prompt::Conversation;
use crate::protocol::Protocol;
use crate::{Ending, Endpoint};

pub(crate) use trouble::trouble_in;

pub(crate) struct Request<'r> {
    pub endpoint: &'r Endpoint,
    pub conversation: &'r Conversation,
    pub temperature: f64,
    pub context: usize,
    pub max_output: usize,
    /// What this model has refused before.
    pub refused: &'r [Parameter],
}

pub(crate) struct Completion {
    pub text: String,
    pub ending: Ending,
    pub usage: Option<Usage>,
}

impl Protocol {
    pub fn named(name: &str) -> Option<Self> {
        Self::deserialize(json!(name)).ok()
    }

    pub fn home(self) -> &'static str {
        match self {
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/",
            Self::Gemini => "https://generativelanguage.googleapis.com/",
            Self::Ollama => "http://127.0.0.1:11434/",
        }
    }

    pub fn url_variable(self) -> &'static str {
        match self {
            Self::OpenAi => "OPENAI_BASE_URL",
            Self::Anthropic => "ANTHROPIC_BASE_URL",
            Self::Gemini => "GOOGLE_GEMINI_BASE_URL",
            Self::Ollama => "OLLAMA_HOST",
        }
    }

    pub fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::OpenAi => Some("OPENAI_API_KEY"),
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
            Self::Ollama => None,
        }
    }

    pub fn usual_url(self) -> String {
        match variable(self.url_variable()) {
            Some(host) if self == Self::Ollama => ollama::url_of(&host),
            url => url.unwrap_or_else(|| self.home().into()),
        }
    }

    pub fn post(self, request: &Request) -> Post {
        match self {
            Self::OpenAi => openai::post(request),
            Self::Anthropic => anthropic::post(request),
            Self::Gemini => gemini::post(request),
            Self::Ollama => ollama::post(request),
        }
    }

    /// `None` for a body that is not this protocol's answer.
    pub fn read(self, body: &Json) -> Option<Completion> {
        match self {
            Self::OpenAi => openai::read(body),
            Self::Anthropic => anthropic::read(body),
            Self::Gemini => gemini::read(body),
            Self::Ollama => ollama::read(body),
        }
    }
}

impl Request<'_> {
    /// `route` below the endpoint's address, which may end in the route's first part already.
    fn url(&self, route: &[&str]) -> Url {
        let mut url = self.endpoint.url.clone();
        let has_first = url.path().trim_end_matches('/').rsplit('/').next() == route.first().copied();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(&route[usize::from(has_first)..]);
        }
        url
    }

    /// The header that carries the key, if there is a key.
    fn key_as(&self, header: &'static str, prefix: &str) -> Vec<(&'static str, String)> {
        self.endpoint.key().map(|key| (header, format!("{prefix}{key}"))).into_iter().collect()
    }

    fn may_send(&self, parameter: Parameter) -> bool {
        !self.refused.contains(&parameter)
    }

    fn turns(&self) -> impl Iterator<Item = Json> {
        self.conversation.turns().map(|(speaker, text)| json!({ "role": speaker, "content": text }))
    }

    fn system_and_turns(&self) -> Json {
        [json!({ "role": "system", "content": self.conversation.system })]
            .into_iter()
            .chain(self.turns())
            .collect()
    }
}

/// `None` if the server reported nothing. Each list's fields are summed.
fn usage(counts: &Json, input: &[&str], output: &[&str]) -> Option<Usage> {
    let count = |name: &&str| counts[*name].as_u64().map(|count| count.min(u32::MAX.into()) as usize);
    let sum = |names: &[&str]| names.iter().filter_map(count).sum::<usize>();
    Some(Usage { input: sum(input), output: sum(output), is_estimate: false }).filter(|usage| usage.input > 0)
}

/// The text of those parts of a list that are the answer.
fn joined(parts: &Json, is_answer: impl Fn(&Json) -> bool) -> String {
    let parts = parts.as_array().into_iter().flatten().filter(|part| is_answer(part));
    parts.filter_map(|part| part["text"].as_str()).collect()
}
