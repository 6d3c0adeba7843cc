//! Why a model gave no answer.

use std::path::PathBuf;
use std::time::Duration;

use regreen_core::config_file;

use crate::Endpoint;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Cancelled,
    /// The repair's calls, tokens or time, in a sentence.
    OutOfBudget(String),
    /// A replay has no reply to the prompt that belongs in this file.
    Unanswered(PathBuf),
    /// The cause and the remedy.
    Failed(String),
}

/// What went wrong with one request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trouble {
    Key,
    Quota,
    /// Moderation has stopped the prompt.
    Flagged,
    UnknownModel,
    /// With the size of the context, if the server names it.
    TooLong(Option<usize>),
    /// The server does not take this optional parameter.
    Parameter(Parameter),
    /// Worth another try, after so long if the server says.
    Busy(Option<Duration>),
    Timeout,
    Unreachable,
    /// The user has not let the editor ask its model.
    Declined,
    /// The editor has asked its model in vain.
    InTheEditor,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parameter {
    Temperature,
    /// The newer name of the limit on a reply.
    CompletionTokens,
    /// Its older name.
    MaxTokens,
    Stream,
    StreamOptions,
    Store,
    CacheControl,
    Think,
    /// OpenAI's route for chat completions, in whose place the Responses API is used.
    ChatRoute,
}

impl Parameter {
    pub const OPTIONAL: [Self; 8] = [
        Self::Temperature,
        Self::CompletionTokens,
        Self::MaxTokens,
        Self::Stream,
        Self::StreamOptions,
        Self::Store,
        Self::CacheControl,
        Self::Think,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Temperature => "temperature",
            Self::CompletionTokens => "max_completion_tokens",
            Self::MaxTokens => "max_tokens",
            Self::Stream => "stream",
            Self::StreamOptions => "stream_options",
            Self::Store => "store",
            Self::CacheControl => "cache_control",
            Self::Think => "think",
            Self::ChatRoute => "chat/completions",
        }
    }
}

impl Trouble {
    /// `said` are the server's own words, or the connection's.
    pub fn explain(&self, endpoint: &Endpoint, said: &str) -> String {
        let Endpoint { name, provider, model, .. } = endpoint;
        let table = format!("[providers.{provider}] in {}", config_file().display());
        let said = if said.is_empty() { String::new() } else { format!(" ({})", said.trim_end_matches('.')) };
        match self {
            Self::Key => match endpoint.key_variable() {
                Some(variable) if endpoint.key().is_some() => {
                    format!("{name} refused the key{said}. Check {variable}.")
                }
                Some(variable) => format!("{name} needs a key{said}. Set {variable}."),
                None => {
                    format!("{name} needs a key{said}. Name its variable as `key-variable` under {table}.")
                }
            },
            Self::Quota => {
                format!("The quota for {name} is used up{said}. Add credit, or choose another model.")
            }
            Self::Flagged => {
                format!("The moderation of {name} stopped the prompt{said}. Choose another model.")
            }
            Self::UnknownModel => format!(
                "{} does not know the model `{model}`{said}. Check its name and the address{}.",
                endpoint.server(),
                if provider == "ollama" { ", or fetch it with `ollama pull`" } else { "" }
            ),
            Self::TooLong(_) => format!(
                "The prompt is too long for {name}, even cut down{said}. Give the model a larger context, or \
                 choose another."
            ),
            Self::Busy(Some(wait)) => {
                format!("{name} is busy, and asks to wait {wait:.0?}{said}. Try again later.")
            }
            Self::Busy(None) => format!("{name} kept failing{said}. Try again later."),
            Self::Timeout => format!("{name} was silent for too long. Raise `timeout` under {table}."),
            Self::Unreachable => format!(
                "{name} could not be reached at {}{said}. Check that the server runs, and its address.",
                endpoint.server()
            ),
            Self::Declined => {
                format!(
                    "The editor gave no answer from {name}{said}. Allow regreen to use it, or choose another model."
                )
            }
            Self::InTheEditor => {
                format!(
                    "The editor gave no answer from {name}{said}. Try again later, or choose another model."
                )
            }
            Self::Parameter(_) | Self::Other => {
                format!("{name} failed{said}. Check the model's name, and the address {}.", endpoint.server())
            }
        }
    }

    /// Whether any other request would fare the same.
    pub fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::Key
                | Self::Quota
                | Self::UnknownModel
                | Self::Unreachable
                | Self::Declined
                | Self::Busy(Some(_))
        )
    }
}
