//! The providers' protocols: what each is sent, and what its answers mean.

mod anthropic;
mod gemini;
mod ollama;
mod openai;
mod relay;
mod responses;
mod stream;
mod trouble;

use reqwest::Url;
use serde_json::{Value as Json, json};

use crate::Endpoint;
use crate::conversation::Conversation;
use crate::endpoint::variable;
use crate::fault::Parameter;
use crate::http::Post;
use crate::protocol::Protocol;

pub(crate) use stream::Completion;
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

impl Protocol {
    pub fn usual_url(self) -> String {
        match variable(self.url_variable()) {
            Some(host) if self == Self::Ollama => ollama::url_of(&host),
            url => url.unwrap_or_else(|| self.home().into()),
        }
    }
}

impl Request<'_> {
    pub fn protocol(&self) -> Protocol {
        match self.endpoint.protocol {
            Protocol::OpenAi if !self.may_send(Parameter::ChatRoute) => Protocol::Responses,
            own => own,
        }
    }

    pub fn post(&self) -> Post {
        match self.protocol() {
            Protocol::OpenAi => openai::post(self),
            Protocol::Responses => responses::post(self),
            Protocol::Anthropic => anthropic::post(self),
            Protocol::Gemini => gemini::post(self),
            Protocol::Ollama => ollama::post(self),
        }
    }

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

    /// Adds a parameter that this model has not refused.
    fn offer(&self, body: &mut Json, parameter: Parameter, value: impl Into<Json>) {
        if self.may_send(parameter) {
            body[parameter.name()] = value.into();
        }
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
