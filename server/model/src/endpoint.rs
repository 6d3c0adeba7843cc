//! Where a model's name leads.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use regreen_core::{Error, Result, config_file, optional_seconds};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::Relay;
use crate::http::is_loopback;
use crate::protocol::Protocol;
use crate::relay::EDITOR;

const HOSTED_TIMEOUT: Duration = Duration::from_secs(180);
const HOSTED_CONTEXT: usize = 128_000;
const LOCAL_CONTEXT: usize = 16_384;
/// Room for a model that thinks before it answers.
const MOST_OUTPUT: usize = 16_000;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ProviderSettings {
    pub protocol: Option<Protocol>,
    pub url: Option<String>,
    pub key_variable: Option<String>,
    context: Option<NonZeroUsize>,
    max_output: Option<NonZeroUsize>,
    #[serde(deserialize_with = "optional_seconds")]
    timeout: Option<Duration>,
    parallel: Option<NonZeroUsize>,
    think: Option<Think>,
}

/// Ollama's setting.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "true, false, or a level such as \"low\"")]
pub(crate) enum Think {
    Switch(bool),
    Level(String),
}

/// One model on one server. It holds no key, so it can be printed.
#[derive(Clone, Debug)]
pub struct Endpoint {
    /// `PROVIDER/NAME`.
    pub name: String,
    /// The most requests at once.
    pub parallel: usize,
    pub(crate) provider: String,
    pub(crate) model: String,
    pub(crate) protocol: Protocol,
    pub(crate) url: Url,
    /// The first that is set holds its key.
    key_variables: Vec<String>,
    /// In tokens, the reply's included.
    pub(crate) context: usize,
    max_output: Option<usize>,
    pub(crate) think: Think,
    /// The longest silence. `None` leaves it to the repair's budget: a local server is slow, and queues its requests.
    pub(crate) timeout: Option<Duration>,
    /// Takes the place of the protocol and the address.
    pub(crate) relay: Option<Relay>,
}

impl Endpoint {
    pub(crate) fn named(
        name: &str,
        providers: &BTreeMap<String, ProviderSettings>,
        relay: Option<&Relay>,
    ) -> Result<Self> {
        let file = config_file().display().to_string();
        let (provider, model) = name.split_once('/').unwrap_or_default();
        let (usual, own) = (Protocol::of_provider(provider), providers.get(provider));
        if provider == EDITOR && own.is_none() {
            let unoffered = format!(
                "`{name}` is a model of VS Code, which only its extension can ask. Choose another here."
            );
            return relay.map(|relay| Self::relayed(name, model, relay)).ok_or(Error::Usage(unoffered));
        } else if model.is_empty() || (usual.is_none() && own.is_none()) {
            return Err(Error::Usage(format!(
                "`{name}` is no model. Write PROVIDER/NAME, where PROVIDER is openai, anthropic, gemini, ollama \
                 or a table of `providers` in {file}."
            )));
        }
        let own = own.cloned().unwrap_or_default();
        // It may be the key itself, which no message may hold.
        if own
            .key_variable
            .as_ref()
            .is_some_and(|it| !it.chars().all(|it| it.is_ascii_alphanumeric() || it == '_'))
        {
            return Err(Error::Usage(format!(
                "`key-variable` under [providers.{provider}] in {file} is no name of a variable. Put the key in \
                 an environment variable, and give its name there."
            )));
        }
        // A provider of the user's own must never be sent another's key, or stand for another's server.
        let usual = usual.filter(|usual| own.protocol.is_none_or(|protocol| protocol.home() == usual.home()));
        let url = own.url.or_else(|| usual.map(Protocol::usual_url));
        let url = url.and_then(|url| Url::parse(&url).ok()).filter(|url| url.scheme().starts_with("http"));
        let url = url.ok_or_else(|| {
            let or = usual.map(|usual| format!("{}, or as ", usual.url_variable())).unwrap_or_default();
            Error::Usage(format!(
                "The provider `{provider}` has no valid address. Give one that begins with http:// or https:// \
                 as {or}`url` under [providers.{provider}] in {file}."
            ))
        })?;
        let protocol = own.protocol.unwrap_or(match usual.unwrap_or(Protocol::OpenAi) {
            Protocol::OpenAi if url.as_str().starts_with(Protocol::OpenAi.home()) => Protocol::Responses,
            usual => usual,
        });
        let usual_keys = || usual.iter().flat_map(|it| it.key_variables()).map(|it| (*it).into()).collect();
        let is_local = protocol == Protocol::Ollama || is_loopback(&url);
        Ok(Self {
            name: name.into(),
            parallel: own.parallel.map_or(usize::MAX, usize::from),
            provider: provider.into(),
            model: model.into(),
            protocol,
            url,
            key_variables: own.key_variable.map_or_else(usual_keys, |own| vec![own]),
            think: own.think.unwrap_or(Think::Switch(false)),
            context: own.context.map_or(if is_local { LOCAL_CONTEXT } else { HOSTED_CONTEXT }, usize::from),
            max_output: own.max_output.map(usize::from),
            timeout: own.timeout.or((!is_local).then_some(HOSTED_TIMEOUT)),
            relay: None,
        })
    }

    fn relayed(name: &str, model: &str, relay: &Relay) -> Self {
        Self {
            name: name.into(),
            parallel: usize::MAX,
            provider: EDITOR.into(),
            model: model.into(),
            protocol: Protocol::OpenAi,
            url: Url::parse("editor:").expect("a scheme alone is an address"),
            key_variables: Vec::new(),
            think: Think::Switch(false),
            context: relay.context.unwrap_or(LOCAL_CONTEXT),
            max_output: None,
            timeout: None,
            relay: Some(relay.clone()),
        }
    }

    /// Without any credentials that the address holds.
    pub fn server(&self) -> String {
        if self.relay.is_some() { "your editor".into() } else { self.url.origin().ascii_serialization() }
    }

    /// The variable that should hold its key, if that is empty and the server is known to need one.
    pub fn missing_key(&self) -> Option<&str> {
        let is_hosted =
            self.protocol != Protocol::Ollama && self.url.as_str().starts_with(self.protocol.home());
        self.key_variable().filter(|_| is_hosted && self.key().is_none())
    }

    /// The one that is set, or else the one to set.
    pub(crate) fn key_variable(&self) -> Option<&str> {
        let set = self.key_variables.iter().find(|name| variable(name).is_some());
        set.or(self.key_variables.first()).map(String::as_str)
    }

    pub(crate) fn key(&self) -> Option<String> {
        variable(self.key_variable()?)
    }

    /// Azure takes the key in a header of its own.
    pub(crate) fn is_azure(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        self.provider == "azure"
            || self.url.path().contains("/openai/deployments/")
            || [".azure.com", ".azure.us", ".azure.cn", ".azure-api.net"].iter().any(|it| host.ends_with(it))
    }

    /// The most tokens of a reply, in a context of this size.
    pub(crate) fn output_within(&self, context: usize) -> usize {
        self.max_output.map_or(MOST_OUTPUT.min(context / 4), |most| most.min(context / 2))
    }
}

/// `None` if it is empty too.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
